"""What can be done to the rows before they are demeaned. Each step is one class."""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_room_for_scipy
from pca_cli.settings import require
from pca_cli.values import Value

# A pass over the rows that a step takes, through a function of them.
Measure = Callable[["Step", Callable[[Matrix], Matrix]], ColumnMoments]


class Step(Value):
    """Its fields are what the model file keeps of it."""

    name: ClassVar[str]
    is_row_wise: ClassVar[bool] = False  # so that it needs whole rows
    is_learned: ClassVar[bool] = False
    cell_complaint: ClassVar[str] = ""  # about a refused value, with the remedy
    row_complaint: ClassVar[str] = ""

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        require(not arguments, f"--transform {cls.name} takes nothing after a colon.")
        return cls()

    @property
    def caption(self) -> str:
        return self.name

    def learn(self, measure: Measure) -> Self:
        return self

    def apply(self, rows: Matrix) -> Matrix:
        raise NotImplementedError

    def invert(self, rows: Matrix) -> Matrix:
        """Asked only of a step that is not row-wise: those lose a row's size, or its level, for good."""
        raise TypeError(f"{self.name} cannot be undone")

    def refused_cells(self, rows: Matrix) -> Mask | None:
        return None

    def refused_rows(self, rows: Matrix) -> Mask | None:
        return None

    def of_columns(self, columns: Indices) -> Self:
        """The same step for some of the columns, unless it is row-wise."""
        return self

    def fits(self, width: int) -> bool:
        """Whether what it has learned is sound, for rows of this width."""
        return True


class Log1p(Step):
    name = "log1p"
    cell_complaint = "is −1 or less, so log1p cannot take it. Correct it, or mark it as missing with --na."

    @property
    def caption(self) -> str:
        return "log(1 + x)"

    def apply(self, rows: Matrix) -> Matrix:
        return np.log1p(rows)

    def invert(self, rows: Matrix) -> Matrix:
        return np.expm1(rows)

    def refused_cells(self, rows: Matrix) -> Mask:
        return rows <= -1


class Log(Step):
    name = "log"
    cell_complaint = "is not above 0, so log cannot take it. Correct it, or fit with log1p if 0 is a real value."

    def apply(self, rows: Matrix) -> Matrix:
        return np.log(rows)

    def invert(self, rows: Matrix) -> Matrix:
        return np.exp(rows)

    def refused_cells(self, rows: Matrix) -> Mask:
        return rows <= 0


class OfCounts(Step):
    is_row_wise = True
    cell_complaint = "is negative, so it is no count or amount. Correct it, or mark it as missing with --na."
    row_complaint = "the row is all zeros, so it has no total to go by. Leave it out with --drop-rows."

    def refused_cells(self, rows: Matrix) -> Mask:
        return rows < 0

    def refused_rows(self, rows: Matrix) -> Mask:
        return np.asarray(~rows.any(axis=1))


class CountsPerMillion(OfCounts):
    name = "cpm"

    def apply(self, rows: Matrix) -> Matrix:
        return np.asarray(1e6 * rows / rows.sum(axis=1, keepdims=True))


class Hellinger(OfCounts):
    name = "hellinger"

    def apply(self, rows: Matrix) -> Matrix:
        return np.asarray(np.sqrt(rows / rows.sum(axis=1, keepdims=True)))


class CentredLogRatio(Step):
    name = "clr"
    is_row_wise = True
    cell_complaint = "is not above 0, so clr cannot take it. Replace zeros by a detection limit, or fit with hellinger."

    def apply(self, rows: Matrix) -> Matrix:
        return _less_row_means(np.log(rows))

    def refused_cells(self, rows: Matrix) -> Mask:
        return rows <= 0


class StandardNormalVariate(Step):
    name = "snv"
    is_row_wise = True
    row_complaint = "the row is constant, so snv cannot scale it. Leave it out with --drop-rows."

    def apply(self, rows: Matrix) -> Matrix:
        return np.asarray(_less_row_means(rows) / rows.std(axis=1, ddof=1, keepdims=True))

    def refused_rows(self, rows: Matrix) -> Mask:
        return np.asarray(np.ptp(rows, axis=1) < 1e-150)


class SavitzkyGolay(Step):
    name = "savgol"
    is_row_wise = True
    window: int
    degree: int
    derivative: int

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        usage = "--transform savgol:W:P:D needs an odd window W, a degree P below it, and a derivative D of at most P"
        require(len(arguments) == 3 and all(text.isdecimal() and len(text) < 9 for text in arguments), f"{usage}.")
        step = cls(*map(int, arguments))
        require(step.fits(step.window), f"{usage}, as in savgol:11:2:1.")
        return step

    @property
    def caption(self) -> str:
        return f"savgol:{self.window}:{self.degree}:{self.derivative}"

    def apply(self, rows: Matrix) -> Matrix:
        require_room_for_scipy()
        from scipy.signal import savgol_filter  # slow to load

        if not self.fits(rows.shape[1]):
            raise PcaError(f"The window of {self.caption} is wider than the {rows.shape[1]} columns. Narrow it.")
        smooth = np.full_like(rows, np.nan)
        whole = is_complete(rows)
        if whole.any():
            smooth[whole] = savgol_filter(rows[whole], self.window, self.degree, self.derivative)
        return smooth

    def fits(self, width: int) -> bool:
        return self.window % 2 == 1 and 0 <= self.derivative <= self.degree < self.window <= width


class Pareto(Step):
    name = "pareto"
    is_learned = True
    divisors: Vector | None = None

    def learn(self, measure: Measure) -> Self:
        variances = measure(self, np.asarray).variances
        return type(self)(np.where(variances > 0, variances, 1) ** 0.25)

    def apply(self, rows: Matrix) -> Matrix:
        return np.asarray(rows / np.asarray(self.divisors))

    def invert(self, rows: Matrix) -> Matrix:
        return np.asarray(rows * np.asarray(self.divisors))

    def of_columns(self, columns: Indices) -> Self:
        return type(self)(np.asarray(self.divisors)[columns])

    def fits(self, width: int) -> bool:
        return self.divisors is not None and self.divisors.shape == (width,) and bool((self.divisors > 0).all())


def _less_row_means(rows: Matrix) -> Matrix:
    """Twice, or the rounding of the mean would pass for one more component."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))
