"""What a step is: it gets rows with named columns, may learn from them first, and gives new values."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.steps.levels import ColumnCells
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value
from pca_cli.wording import option


class Rows(Protocol):
    """Some rows of a table, as the steps before have left them."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def values(self) -> Matrix:
        """With NaN for a gap."""

    @property
    def cells(self) -> Mapping[str, ColumnCells]:
        """The other columns that a step `needs`."""

    @property
    def row_weights(self) -> Vector | None: ...

    def place(self, row: int, column: str | None = None) -> object:
        """Where a row or one of its cells is, for a message."""

    def with_values(self, columns: Sequence[str], values: Matrix) -> Self: ...


# One pass over the fitted rows. It measures each block, and adds the results up with +.
Survey = Callable[[Callable[[Rows], Any]], Any]


class Step(Value, tag_field="name"):
    """Its tag and its fields are what the model file keeps of it."""

    is_row_wise: ClassVar[bool] = False  # then it needs whole rows
    is_learned: ClassVar[bool] = False
    is_reversible: ClassVar[bool] = False
    is_for_counts: ClassVar[bool] = False
    is_for_spectra: ClassVar[bool] = False
    centres_rows: ClassVar[bool] = False  # which takes one dimension away
    keeps_zeros: ClassVar[bool] = False  # then it has `of_entries`, and a sparse table stays sparse

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        """From what follows its name in --transform."""
        require(not arguments, f"{option('transform', cls.__struct_config__.tag)} takes nothing after a colon.")
        return cls()

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def caption(self) -> str:
        """The step in words, for a figure's caption or to follow "after" in a sentence."""
        return self.name

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that it reads beside the analysed ones."""
        return ()

    def for_columns(self, columns: Sequence[str]) -> Self:
        """With what the names alone can tell it."""
        return self

    @property
    def lost_rows(self) -> int:
        """The degrees of freedom that it takes from the rows."""
        return 0

    def learn(self, survey: Survey, missing: MissingPolicy) -> Self:
        return self

    def apply(self, rows: Rows) -> Matrix:
        raise NotImplementedError

    def of_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        """Asked only of a step that `keeps_zeros`. The totals are for one that `is_row_wise`."""
        raise NotImplementedError

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        return columns

    def invert(self, values: Matrix) -> Matrix:
        """Asked only of a step that `is_reversible`."""
        raise NotImplementedError

    def of_columns(self, columns: Indices) -> Self:
        """The same step for some of the columns. It is not asked of one that is row-wise."""
        return self

    def fits(self, width: int) -> bool:
        """Whether what it has learned is sound, for rows of this width."""
        return True

    @property
    def cell_complaint(self) -> str:
        """About a refused value, with the remedy."""
        return ""

    @property
    def row_complaint(self) -> str:
        return ""

    def refused_cells(self, values: Matrix) -> Mask | None:
        return None

    def refused_rows(self, values: Matrix) -> Mask | None:
        return None

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: "Step | None" = None) -> None:
        """Name the first cell or row that it cannot take."""
        earlier = f"after {after.caption}, " if after else ""
        cells = self.refused_cells(rows.values)
        if cells is not None and cells.any():
            i, j = np.argwhere(cells)[0]
            raise PcaError(f"{rows.place(i, rows.columns[j])}: {earlier}{rows.values[i, j]:g} {self.cell_complaint}")
        whole_rows = self.refused_rows(rows.values)
        if whole_rows is not None and whole_rows.any():
            raise PcaError(f"{rows.place(int(whole_rows.argmax()))}: {earlier}{self.row_complaint}")

    def column_moments(self, survey: Survey, function: Callable[[Matrix], Matrix]) -> ColumnMoments:
        """The mean and the variance of each column of some function of the values."""
        moments: ColumnMoments = survey(partial(self._block_moments, function))
        return moments

    def _block_moments(self, function: Callable[[Matrix], Matrix], rows: Rows) -> ColumnMoments:
        self.check(rows)
        return ColumnMoments.of(function(rows.values), rows.row_weights)
