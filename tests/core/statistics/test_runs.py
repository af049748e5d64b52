"""Sustained runs of alarms."""

import numpy as np
import pytest

from pca_cli.core.statistics.runs import may_start_a_run, sustained_starts


def starts(alarms, rows=200, effective_share=1.0):
    return sustained_starts(np.isin(np.arange(rows), alarms), 0.02, effective_share).tolist()


@pytest.mark.parametrize(
    ("alarms", "expected"),
    [
        ([], []),
        ([40], []),
        ([40, 41, 42], []),
        ([40, 41, 42, 43], [40]),
        ([40, 43, 46, 49], [40]),
        ([40, 44, 48, 52], []),
        ([10, 58, *range(60, 90)], [60]),
        ([*range(10), *range(15, 30), *range(150, 200)], [0, 150]),
        ([*range(40, 90), *range(109, 120)], [40]),
        ([*range(40, 90), *range(110, 120)], [40, 110]),
    ],
)
def test_a_start_needs_a_sustained_run(alarms, expected):
    assert starts(alarms) == expected


def test_long_or_autocorrelated_files_need_longer_runs():
    assert starts(range(40, 45), rows=100_000) == starts(range(40, 45), effective_share=0.2) == []
    assert starts(range(40, 60), rows=100_000) == starts(range(40, 60), effective_share=0.2) == [40]


def test_good_files_rarely_have_a_start():
    files = np.random.default_rng(0).random((1000, 500)) < 0.02
    assert sum(len(sustained_starts(flags, 0.02, 1)) > 0 for flags in files) <= 10


def test_every_start_is_a_candidate_of_its_block():
    random = np.random.default_rng(1)
    for flags in random.random((300, 120)) < np.linspace(0.05, 0.9, 300)[:, None]:
        blocks = np.split(flags, np.sort(random.integers(0, 120, 5)))
        candidates = np.concatenate(list(map(may_start_a_run, blocks)))
        assert candidates[sustained_starts(flags, 0.02, 1)].all()
        assert candidates[::-1][sustained_starts(flags[::-1], 0.02, 1)].all()
