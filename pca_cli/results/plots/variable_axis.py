"""Columns that lie along an axis, as wavelengths, years and maturities do. Their weights are a curve."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.model import Model
from pca_cli.core.steps.wavelengths import NUMBERED, WAVELENGTH, band_starts, positions_of
from pca_cli.values import Value, replace

FEWEST = 6
FEWEST_MATURITIES = 4
FEWEST_NUMBERED = 21
MOST_SPACED_YEARS = 45
SMOOTH = 0.8  # the correlation of neighbouring weights, from which numbered columns are a spectrum

_MATURITY = re.compile(
    r"\D*?(\d+(?:\.\d+)?)[ _.-]?(d|days?|w|wks?|weeks?|m|mo|mos|months?|y|yrs?|years?)", re.IGNORECASE
)
_DATABANK_YEAR = re.compile(r"^(\d{4}) \[YR\1\]$")  # the World Bank writes "1995 [YR1995]"
_YEARS = {"d": 1 / 365, "w": 7 / 365, "m": 1 / 12, "y": 1.0}


class VariableAxis(Value):
    positions: Vector
    name: str
    band_starts: tuple[int, ...] = ()
    ticks: Sequence[str] = ()  # for each position, on a logarithmic axis


def variable_axis(model: Model) -> VariableAxis | None:
    """If the new names of --rename form no axis, the old ones still may."""
    for columns in dict.fromkeys([model.columns, model.aliases or model.preparation.columns]):
        names = [_DATABANK_YEAR.sub(r"YR\1", name) for name in columns]
        axis = _maturities(names) or _numbers(names, model.decomposition.components[0])
        if axis:
            return replace(axis, ticks=model.columns) if axis.ticks else axis
    return None


def _maturities(names: Sequence[str]) -> VariableAxis | None:
    matches = [match for match in map(_MATURITY.fullmatch, names) if match]
    years = np.array([float(match[1]) * _YEARS[match[2][0].lower()] for match in matches])
    has_years = any(match[2][0] in "yY" for match in matches)  # or 5m might be metres
    if len(matches) < max(len(names), FEWEST_MATURITIES) or not has_years or years.min() <= 0 or not _is_ordered(years):
        return None
    return VariableAxis(years, "Maturity", ticks=names)


def _numbers(names: Sequence[str], weights: Vector) -> VariableAxis | None:
    first = WAVELENGTH.fullmatch(names[0])
    positions = positions_of(names)
    if np.isnan(positions).any() or (first and first[1] == "x"):  # x1, x2, … are the names of nameless columns
        prefixes = {match[1] for match in map(NUMBERED.fullmatch, names) if match}
        if len(names) < FEWEST_NUMBERED or len(prefixes) != 1 or not _is_smooth(weights):
            return None
        positions = positions_of(names, NUMBERED)
    if len(names) < FEWEST or not _is_ordered(positions):
        return None
    unit = first and first[3]
    name = "Year" if _are_years(positions, (first and first[1]) or "") else "Variable"
    if unit:
        name = f"{'Wavelength' if unit[1:].lower() == 'm' else 'Variable'} ({unit})"
    return VariableAxis(positions, name, band_starts(positions) if len(names) >= FEWEST_NUMBERED else ())


def _are_years(positions: Vector, prefix: str) -> bool:
    """Near-infrared wavelengths lie in the same range, but there are many of them and their step is seldom 1."""
    could_be = ((positions >= 1700) & (positions <= 2100) & (positions % 1 == 0)).all()
    is_annual = (np.abs(np.diff(positions)) == 1).mean() > 0.5
    is_spectral = prefix.lower() in ("wl", "nm", "nir", "spc")
    return bool(could_be and not is_spectral and (is_annual or len(positions) <= MOST_SPACED_YEARS))


def _is_ordered(positions: Vector) -> bool:
    return bool((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all())


def _is_smooth(weights: Vector) -> bool:
    """As a spectrum's are, and those of numbered genes or questions are not."""
    return bool(np.square(np.diff(weights)).mean() < 2 * (1 - SMOOTH) * weights.var())
