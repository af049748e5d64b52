"""Columns whose names are places on an axis, such as wavelengths or years."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector

WAVELENGTH = re.compile(r"(X|Y|YR|wl|nm|NIR|spc)?[_ .]?(\d+(?:[.,]\d+)?)[ .]?(nm|[uµ]m|cm-1|Hz|ppm)?", re.IGNORECASE)
NUMBERED = re.compile(r"(\D*)(\d+(?:[.,]\d+)?)()")


def positions_of(names: Sequence[str], pattern: re.Pattern[str] = WAVELENGTH) -> Vector:
    """NaN for a name that is none."""
    matches = map(pattern.fullmatch, names)
    return np.array([float(match[2].replace(",", ".")) if match else np.nan for match in matches])


def band_starts(positions: Vector) -> tuple[int, ...]:
    """Where the positions leap, as they do over a band that was left out. A name that is no position stands alone."""
    steps = np.abs(np.diff(positions))
    if np.isfinite(steps).sum() <= len(steps) / 2:
        return ()
    # The steps of a real axis grow or shrink slowly, and rounded names make them uneven.
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(np.nan_to_num(steps), 5, mode="reflect"), 11)
    usual = np.sort(nearby, axis=1)[:, -4]
    return tuple((np.flatnonzero(~(steps <= 1.75 * usual)) + 1).tolist())
