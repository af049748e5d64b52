"""Distinguishing a header of numbers, such as years or wavelengths, from a first row of data."""

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector

LONG_RUN = 8  # this many numbers are unlikely to be in order by chance
MIN_ROWS_PER_REPEAT = 3  # if the row recurs below, the other rows must outnumber its copies by more than this factor
MIN_UNORDERED_SHARE = 0.9  # of the rows below, which must be out of order for an ordered row to stand out
MAX_YEAR_SHARE = 0.25  # of the values below, which may look like years under a header of years
MIN_SIZE_RATIO = 10  # a row is out of range if all its values exceed the largest value below by this factor
FIRST_YEAR = 1800
LAST_YEAR = 2200


def is_numeric_header(row: Vector, below: Matrix) -> bool:
    """Return True if the row is 0, 1, 2, …, or is an ordered sequence that is unlike the rows below."""
    if len(row) < 2 or not np.isfinite(row).all():
        return False
    repeats = (below == row).all(axis=1)
    if (row == np.arange(len(row))).all():
        return not repeats.any()
    below = np.where(np.isfinite(below), below, np.nan)[~repeats]  # the parser reports a repeated header
    order = -1 if len(row) >= LONG_RUN and row[0] > row[-1] else 1  # wavenumbers are listed in descending order
    if not (order * np.diff(row) > 0).all() or len(below) <= MIN_ROWS_PER_REPEAT * repeats.sum():
        return False
    is_only_ordered_row = (
        len(row) >= LONG_RUN and (order * np.diff(below) <= 0).any(axis=1).mean() > MIN_UNORDERED_SHARE
    )
    return bool(is_only_ordered_row) or _is_header_of_years(row, below) or _is_out_of_range(row, below)


def _is_header_of_years(row: Vector, below: Matrix) -> bool:
    """Return True if the row holds years, while the rows below hold few years or lack its even spacing."""
    is_only_evenly_spaced_row = len(row) > 2 and not np.diff(row, 2).any() and np.diff(below, 2).any(axis=1).all()
    return bool(_are_years(row).all() and (is_only_evenly_spaced_row or _are_years(below).mean() < MAX_YEAR_SHARE))


def _are_years(values: Matrix) -> Mask:
    return np.isin(values, np.arange(FIRST_YEAR, LAST_YEAR + 1))


def _is_out_of_range(row: Vector, below: Matrix) -> bool:
    """Return True if the row lies outside the range of the rows below in every column, and far outside in most."""
    if (np.abs(row) > MIN_SIZE_RATIO * np.fmax.reduce(np.abs(below), axis=None)).all():
        return True
    low = np.fmin.reduce(below)
    high = np.fmax.reduce(below)
    beyond = np.maximum(low - row, row - high)
    margin = max(0.5, 4 / len(below))  # as a share of the range; wider for few rows, which say little about the range
    far = beyond > (high - low) * margin
    return bool(len(below) > 1 and not (beyond <= 0).any() and far.mean() > 0.5)
