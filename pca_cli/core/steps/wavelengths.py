"""Reads column names as positions on an axis, such as wavelengths or years."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector

# Both patterns capture a prefix, a number and a unit. NUMBERED accepts any prefix without digits, but no unit.
WAVELENGTH = re.compile(r"(X|Y|YR|wl|nm|NIR|spc)?[_ .]?(\d+(?:[.,]\d+)?)[ .]?(nm|[uµ]m|cm-1|Hz|ppm)?", re.IGNORECASE)
NUMBERED = re.compile(r"(\D*)(\d+(?:[.,]\d+)?)()")

# The spacing of a real axis changes slowly, and rounded names make it uneven. So the usual spacing is estimated
# locally: among a spacing and its NEIGHBOURS on each side, it is the one with this rank from the top.
NEIGHBOURS = 5
USUAL_SPACING_RANK = 4
MAX_SPACING_RATIO = 1.75  # a spacing above this multiple of the usual spacing starts a new band


def axis_positions(names: Sequence[str], pattern: re.Pattern[str] = WAVELENGTH) -> Vector:
    """Return the number in each of d column names (d), or NaN for a name that does not match the pattern."""
    matches = map(pattern.fullmatch, names)
    return np.array([float(match[2].replace(",", ".")) if match else np.nan for match in matches])


def band_starts(positions: Vector) -> tuple[int, ...]:
    """Return the columns at which the `positions` (d) jump, as they do where a band of wavelengths was left out.

    A column whose position is NaN is a band of its own.
    If half of the spacings or more are unknown, there are no jumps.
    """
    spacings = np.abs(np.diff(positions))
    if np.isfinite(spacings).sum() <= len(spacings) / 2:
        return ()
    padded = np.pad(np.nan_to_num(spacings), NEIGHBOURS, mode="reflect")
    nearby = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1)
    usual = np.sort(nearby, axis=1)[:, -USUAL_SPACING_RANK]
    is_jump = ~(spacings <= MAX_SPACING_RATIO * usual)  # True for NaN too
    return tuple((np.flatnonzero(is_jump) + 1).tolist())
