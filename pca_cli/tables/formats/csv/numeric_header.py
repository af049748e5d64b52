"""Telling a header of numbers, such as years or wavelengths, from a first row of data."""

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector

LONG_RUN = 8  # so many numbers in order are no accident


def is_axis(row: Vector, below: Matrix) -> bool:
    """Whether the row is 0, 1, 2, …, or a run in order that is unlike the rows below."""
    if len(row) < 2 or not np.isfinite(row).all():
        return False
    repeats = (below == row).all(axis=1)
    if (row == np.arange(len(row))).all():
        return not repeats.any()
    below = np.where(np.isfinite(below), below, np.nan)[~repeats]  # a repeated header is for the parser to report
    order = -1 if len(row) >= LONG_RUN and row[0] > row[-1] else 1  # wavenumbers are listed from the top
    if not (order * np.diff(row) > 0).all() or len(below) <= 3 * repeats.sum():
        return False
    alone_in_order = len(row) >= LONG_RUN and (order * np.diff(below) <= 0).any(axis=1).mean() > 0.9
    return bool(alone_in_order) or _alone_years(row, below) or _out_of_range(row, below)


def _alone_years(row: Vector, below: Matrix) -> bool:
    alone_in_step = len(row) > 2 and not np.diff(row, 2).any() and np.diff(below, 2).any(axis=1).all()
    return bool(_are_years(row).all() and (alone_in_step or _are_years(below).mean() < 0.25))


def _are_years(values: Matrix) -> Mask:
    return np.isin(values, np.arange(1800, 2201))


def _out_of_range(row: Vector, below: Matrix) -> bool:
    if (np.abs(row) > 10 * np.fmax.reduce(np.abs(below), axis=None)).all():
        return True
    low = np.fmin.reduce(below)
    high = np.fmax.reduce(below)
    beyond = np.maximum(low - row, row - high)
    far = beyond > (high - low) * max(0.5, 4 / len(below))  # few rows say little about the range
    return bool(len(below) > 1 and not (beyond <= 0).any() and far.mean() > 0.5)
