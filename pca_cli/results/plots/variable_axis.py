"""Recognising variables that lie along an axis, such as wavelengths, years or maturities.

The weights of such variables are drawn as a curve.
"""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.model import Model
from pca_cli.core.steps.wavelengths import NUMBERED, WAVELENGTH, axis_positions, band_starts
from pca_cli.values import Value, replace

MIN_COLUMNS = 6  # for an axis of wavelengths, years or other numbers
MIN_MATURITIES = 4
MIN_SPECTRUM_COLUMNS = 21  # for merely numbered columns to form an axis, and for an axis to be split into bands
MAX_NON_ANNUAL_YEARS = 45  # a longer axis is taken as years only if most of its steps are 1
MIN_NEIGHBOUR_CORRELATION = 0.8  # numbered columns are a spectrum if neighbouring weights are more correlated

_MATURITY = re.compile(
    r"\D*?(\d+(?:\.\d+)?)[ _.-]?(d|days?|w|wks?|weeks?|m|mo|mos|months?|y|yrs?|years?)", re.IGNORECASE
)
_DATABANK_YEAR = re.compile(r"^(\d{4}) \[YR\1\]$")  # the World Bank writes "1995 [YR1995]"
_YEARS_PER_UNIT = {"d": 1 / 365, "w": 7 / 365, "m": 1 / 12, "y": 1.0}


class VariableAxis(Value):
    """The positions of the variables along an axis, and the name of that axis."""

    positions: Vector
    name: str
    band_starts: tuple[int, ...] = ()  # the indices of the variables that follow an unmeasured band
    ticks: Sequence[str] = ()  # a label for each position; if there are any, the axis is logarithmic


def variable_axis(model: Model) -> VariableAxis | None:
    """Return the axis that the names of the columns form, or None.

    If the new names from --rename form no axis, the original names are tried.
    """
    for columns in dict.fromkeys([model.columns, model.aliases or model.preparation.columns]):
        names = [_DATABANK_YEAR.sub(r"YR\1", name) for name in columns]
        axis = _maturity_axis(names) or _numeric_axis(names, model.decomposition.components[0])
        if axis:
            return replace(axis, ticks=model.columns) if axis.ticks else axis
    return None


def _maturity_axis(names: Sequence[str]) -> VariableAxis | None:
    """Return an axis in years if the names are maturities in order, such as 3M, 6M, 1Y and 10Y."""
    matches = [match for match in map(_MATURITY.fullmatch, names) if match]
    years = np.array([float(match[1]) * _YEARS_PER_UNIT[match[2][0].lower()] for match in matches])
    has_years = any(match[2][0] in "yY" for match in matches)  # without any years, 5m might mean metres
    if len(matches) < max(len(names), MIN_MATURITIES) or not has_years:
        return None
    if years.min() <= 0 or not _is_ordered(years):
        return None
    return VariableAxis(years, "Maturity", ticks=names)


def _numeric_axis(names: Sequence[str], weights: Vector) -> VariableAxis | None:
    """Return an axis if the names hold numbers in order. Merely numbered columns also need smooth `weights`."""
    first = WAVELENGTH.fullmatch(names[0])
    positions = axis_positions(names)
    if np.isnan(positions).any() or (first and first[1] == "x"):  # x1, x2, … are the names of nameless columns
        prefixes = {match[1] for match in map(NUMBERED.fullmatch, names) if match}
        if len(names) < MIN_SPECTRUM_COLUMNS or len(prefixes) != 1 or not _is_smooth(weights):
            return None
        positions = axis_positions(names, NUMBERED)
    if len(names) < MIN_COLUMNS or not _is_ordered(positions):
        return None
    unit = first and first[3]
    name = "Year" if _are_years(positions, (first and first[1]) or "") else "Variable"
    if unit:
        name = f"{'Wavelength' if unit[1:].lower() == 'm' else 'Variable'} ({unit})"
    return VariableAxis(positions, name, band_starts(positions) if len(names) >= MIN_SPECTRUM_COLUMNS else ())


def _are_years(positions: Vector, prefix: str) -> bool:
    """Return True if the positions look like calendar years.

    Near-infrared wavelengths lie in the same range, but there are many of them and their step is seldom 1.
    """
    could_be_years = ((positions >= 1700) & (positions <= 2100) & (positions % 1 == 0)).all()
    is_annual = (np.abs(np.diff(positions)) == 1).mean() > 0.5
    is_spectral = prefix.lower() in ("wl", "nm", "nir", "spc")
    return bool(could_be_years and not is_spectral and (is_annual or len(positions) <= MAX_NON_ANNUAL_YEARS))


def _is_ordered(positions: Vector) -> bool:
    return bool((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all())


def _is_smooth(weights: Vector) -> bool:
    """Return True if neighbouring weights are alike, as in a spectrum and unlike numbered genes or questions."""
    return bool(np.square(np.diff(weights)).mean() < 2 * (1 - MIN_NEIGHBOUR_CORRELATION) * weights.var())
