"""The bounded sample of windows of consecutive rows."""

from functools import reduce
from operator import add

import numpy as np
import pytest

from pca_cli.core.monitoring.sample import MAX_CAPACITY, MAX_OVERFILL, RowSample


def numbered_rows(n, d):
    """Rows in which each cell holds the row's position."""
    return np.repeat(np.arange(n, dtype=float)[:, None], d, axis=1)


def sampled_in_blocks(rows, blocks):
    return reduce(add, map(RowSample.of, np.array_split(rows, blocks)))


@pytest.mark.parametrize(("n", "d", "blocks"), [(20, 2, 1), (20, 2, 3), (300, 400, 2), (30_000, 1, 7)])
def test_each_window_is_three_consecutive_rows_from_the_position_that_is_recorded(n, d, blocks):
    sample = sampled_in_blocks(numbered_rows(n, d), blocks).thinned()
    (piece,) = sample.pieces
    assert sample.rows == n
    assert (piece.windows[:, :, 0] == [piece.starts, piece.starts + 1, piece.starts + 2]).all()
    assert (np.diff(piece.starts) > 0).all()


def test_a_small_table_keeps_every_window():
    assert RowSample.positions(n=5, d=2).T.tolist() == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
    assert sampled_in_blocks(numbered_rows(4000, 2), blocks=4).count == 4 * 998  # no window spans two blocks


def test_the_sample_of_a_long_table_stays_bounded_and_covers_it_evenly():
    sample = sampled_in_blocks(numbered_rows(40_000, 1), blocks=8)
    assert sample.count <= MAX_OVERFILL * MAX_CAPACITY
    starts = sample.thinned().pieces[0].starts
    assert len(starts) == 4000
    assert (np.abs(np.bincount(starts // 1000) - 100) <= 5).all()


@pytest.mark.parametrize("period", [2, 7, 24])
def test_the_sample_does_not_line_up_with_a_period_in_the_data(period):
    starts = RowSample.positions(n=40_000, d=2)[0]
    assert np.bincount(starts % period, minlength=period).min() > 0.9 * len(starts) / period


def test_blocks_that_are_too_short_for_a_window_still_count_towards_the_positions():
    rows = numbered_rows(7, 2)
    sample = RowSample.of(rows[:2]) + RowSample.of(rows[2:4]) + RowSample.of(rows[4:])
    assert sample.thinned().pieces[0].starts.tolist() == [4]
