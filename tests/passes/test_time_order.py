"""Times of day go on past midnight only where the rows are in order."""

import numpy as np
import pytest

from pca_cli.passes.time_order import days_passed

HOURS = {
    "a night": np.arange(20, 30, 0.5),
    "day shifts": np.concatenate([24 * day + np.arange(8, 17) for day in range(3)]),
    "a late record": np.array([*np.arange(20, 24.2, 0.1), 23.95, *np.arange(24.3, 27, 0.1)]) + 0.01,
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("case", HOURS)
def test_the_days_are_recovered(case, step):
    days, clock = np.divmod(HOURS[case][::step] / 24, 1)
    assert days_passed(clock).tolist() == (days - days[0]).tolist()


def test_shuffled_times_are_of_one_day():
    assert not days_passed(np.random.default_rng(0).random(100)).any()
