"""Times of day go on past midnight only where the rows are in order."""

import numpy as np
import pytest

from pca_cli.passes.time_order import TimeTrend, days_passed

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


@pytest.mark.parametrize(
    ("days", "is_clock", "directions"),
    [
        ([0.8, 0.9, 0.05, 0.1], True, {1}),  # a clock passes midnight
        ([0.8, 0.9, 0.05, 0.1], False, {1, -1}),
        ([9, 7, np.nan, 7, 3], False, {-1}),
        ([1, 2, 5, 4, 6], False, {1, -1}),
        ([1, 2, 3, 4, 5], False, {1}),
    ],
)
def test_a_trend_is_the_same_wherever_the_blocks_end(days, is_clock, directions):
    for border in range(len(days) + 1):
        earlier, later = (TimeTrend.of(part, is_clock) for part in np.split(np.array(days, float), [border]))
        assert (earlier + later).directions == directions
        assert (earlier + later).ends == (days[0], days[-1])
