"""Steps for spectra, whose columns are wavelengths in order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, centre_each_row
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.step import Rows, Step
from pca_cli.core.steps.wavelengths import NUMBERED, axis_positions, band_starts
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require
from pca_cli.values import replace
from pca_cli.wording import counted, option, quoted

MIN_ROW_RANGE = 1e-150  # a row with a smaller range counts as constant, since its variance could underflow
MAX_ARGUMENT_DIGITS = 8  # in each of the numbers of savgol:W:P:D


class StandardNormalVariate(Step, tag="snv"):
    """The standard normal variate (SNV): centres each row, and divides it by its own standard deviation."""

    is_for_spectra = True
    centres_rows = True
    is_row_wise = True

    @property
    def caption(self) -> str:
        return "standard normal variate scaling"

    @property
    def row_complaint(self) -> str:
        return f"the row is constant, so snv cannot scale it. Leave it out with {option('drop_rows')}."

    def apply(self, rows: Rows) -> Matrix:
        return np.asarray(centre_each_row(rows.values) / rows.values.std(axis=1, ddof=1, keepdims=True))

    def refused_rows(self, values: Matrix) -> Mask:
        return np.asarray(np.ptp(values, axis=1) < MIN_ROW_RANGE)


class SavitzkyGolay(Step, tag="savgol"):
    """The Savitzky–Golay filter: smooths or differentiates each row with a polynomial fitted in a moving window."""

    is_row_wise = True
    is_for_spectra = True
    window: int
    degree: int
    derivative: int
    band_starts: tuple[int, ...] = ()  # the columns at which a new band starts; each band is filtered separately

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        usage = (
            f"{option('transform', 'savgol:W:P:D')} needs an odd window W, "
            "a degree P below it, and a derivative D of at most P"
        )
        are_numbers = all(text.isdecimal() and len(text) <= MAX_ARGUMENT_DIGITS for text in arguments)
        require(len(arguments) == 3 and are_numbers, f"{usage}.")
        window, degree, derivative = map(int, arguments)
        step = cls(window, degree, derivative)
        require(step.is_valid(step.window), f"{usage}, as in savgol:11:2:1.")
        return step

    @property
    def caption(self) -> str:
        names = {0: "smoothing", 1: "first derivatives", 2: "second derivatives"}
        result = names.get(self.derivative, f"derivatives of order {self.derivative}")
        return f"Savitzky–Golay {result} ({self.window} points, degree {self.degree})"

    def for_columns(self, columns: Sequence[str]) -> Self:
        """Find the unbroken bands of wavelengths. Raise PcaError if a band is narrower than the window."""
        positions = axis_positions(columns)
        if np.isnan(positions).all():
            positions = axis_positions(columns, NUMBERED)
        step = replace(self, band_starts=band_starts(positions))
        for band in step._bands(len(columns)):
            names = columns[band]
            if len(names) < self.window:
                raise PcaError(
                    f"The window of {self.name}, {self.window} points, is wider than "
                    f"the {counted(len(names), 'column')} from "
                    f"{quoted(names[0])} to {quoted(names[-1])}. "
                    f"Choose a smaller window, or leave those columns out with {option('exclude')}."
                )
        return step

    def apply(self, rows: Rows) -> Matrix:
        from scipy.signal import savgol_filter  # imported late, because it is slow to load

        filtered = np.full_like(rows.values, np.nan)
        complete_rows = is_complete(rows.values)
        if complete_rows.any():
            for band in self._bands(len(rows.columns)):
                filtered[complete_rows, band] = savgol_filter(
                    rows.values[complete_rows, band], self.window, self.degree, self.derivative
                )
        return filtered

    def is_valid(self, width: int) -> bool:
        narrowest = min(band.stop - band.start for band in self._bands(width))
        return self.window % 2 == 1 and 0 <= self.derivative <= self.degree < self.window <= narrowest

    def _bands(self, width: int) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *self.band_starts, width])]
