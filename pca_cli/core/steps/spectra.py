"""Steps for spectra, whose columns are wavelengths in order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, less_row_means
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.step import Rows, Step
from pca_cli.core.steps.wavelengths import NUMBERED, band_starts, positions_of
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require
from pca_cli.values import replace
from pca_cli.wording import counted, option, quoted


class StandardNormalVariate(Step, tag="snv"):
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
        return np.asarray(less_row_means(rows.values) / rows.values.std(axis=1, ddof=1, keepdims=True))

    def refused_rows(self, values: Matrix) -> Mask:
        return np.asarray(np.ptp(values, axis=1) < 1e-150)


class SavitzkyGolay(Step, tag="savgol"):
    is_row_wise = True
    is_for_spectra = True
    window: int
    degree: int
    derivative: int
    band_starts: tuple[int, ...] = ()  # each unbroken band of wavelengths is filtered by itself

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        usage = (
            f"{option('transform', 'savgol:W:P:D')} needs an odd window W, "
            "a degree P below it, and a derivative D of at most P"
        )
        require(len(arguments) == 3 and all(text.isdecimal() and len(text) < 9 for text in arguments), f"{usage}.")
        window, degree, derivative = map(int, arguments)
        step = cls(window, degree, derivative)
        require(step.fits(step.window), f"{usage}, as in savgol:11:2:1.")
        return step

    @property
    def caption(self) -> str:
        names = {0: "smoothing", 1: "first derivatives", 2: "second derivatives"}
        result = names.get(self.derivative, f"derivatives of order {self.derivative}")
        return f"Savitzky–Golay {result} ({self.window} points, degree {self.degree})"

    def for_columns(self, columns: Sequence[str]) -> Self:
        positions = positions_of(columns)
        if np.isnan(positions).all():
            positions = positions_of(columns, NUMBERED)
        step = replace(self, band_starts=band_starts(positions))
        for band in step._bands(len(columns)):
            names = columns[band]
            if len(names) < self.window:
                raise PcaError(
                    f"The window of {self.name}, {self.window} points, is wider than "
                    f"the {counted(len(names), 'column')} from "
                    f"{quoted(names[0])} to {quoted(names[-1])}. "
                    f"Narrow it, or leave those out with {option('exclude')}."
                )
        return step

    def apply(self, rows: Rows) -> Matrix:
        from scipy.signal import savgol_filter  # slow to load

        smooth = np.full_like(rows.values, np.nan)
        whole = is_complete(rows.values)
        if whole.any():
            for band in self._bands(len(rows.columns)):
                smooth[whole, band] = savgol_filter(rows.values[whole, band], self.window, self.degree, self.derivative)
        return smooth

    def fits(self, width: int) -> bool:
        narrowest = min(band.stop - band.start for band in self._bands(width))
        return self.window % 2 == 1 and 0 <= self.derivative <= self.degree < self.window <= narrowest

    def _bands(self, width: int) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *self.band_starts, width])]
