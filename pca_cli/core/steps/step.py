"""The base class of the preprocessing steps. A step may learn from the fitted rows, and then transforms any rows."""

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
    """A block of n rows of a table, after the earlier steps have been applied."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def values(self) -> Matrix:
        """The values (n × d), with NaN for a missing value."""

    @property
    def cells(self) -> Mapping[str, ColumnCells]:
        """The other columns that a step `needs`, by name."""

    @property
    def row_weights(self) -> Vector | None: ...

    def place(self, row: int, column: str | None = None) -> object:
        """Return the location of a row or a cell, for use in a message."""

    def with_values(self, columns: Sequence[str], values: Matrix) -> Self: ...


# Makes one pass over the fitted rows: calls the given function on each block, and returns the sum of the results.
SumOverBlocks = Callable[[Callable[[Rows], Any]], Any]


class Step(Value, tag_field="name"):
    """A preprocessing step. The model file stores its tag, which is its name, and its fields."""

    is_row_wise: ClassVar[bool] = False  # each result depends on the whole row, so the row must be complete
    is_learned: ClassVar[bool] = False  # the step has parameters that are estimated from the fitted rows
    is_reversible: ClassVar[bool] = False  # the step implements `invert`
    is_for_counts: ClassVar[bool] = False
    is_for_spectra: ClassVar[bool] = False
    centres_rows: ClassVar[bool] = False  # each row of the result sums to zero, which lowers the rank by one
    keeps_zeros: ClassVar[bool] = False  # the step can be applied to the stored entries of a sparse table alone

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        """Create the step from the arguments that follow its name in --transform, separated by colons."""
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
        """The columns that the step reads besides the analysed columns."""
        return ()

    def for_columns(self, columns: Sequence[str]) -> Self:
        """Return the step adapted to these column names, before any rows are read."""
        return self

    @property
    def lost_rows(self) -> int:
        """The degrees of freedom that the step uses up."""
        return 0

    def learn(self, sum_over_blocks: SumOverBlocks, missing: MissingPolicy) -> Self:
        """Return the step with its parameters estimated from the fitted rows."""
        return self

    def apply(self, rows: Rows) -> Matrix:
        """Return the transformed values, with n rows and the columns that `columns_after` names."""
        raise NotImplementedError

    def apply_to_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        """Transform individual entries, such as those of a sparse table. A step that `keeps_zeros` implements this.

        `row_totals` holds the total of each entry's row. Only a row-wise step uses it.
        """
        raise NotImplementedError

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        """Return the names of the columns that the step produces from these columns."""
        return columns

    def invert(self, values: Matrix) -> Matrix:
        """Undo the step on `values` (n × d). A step that `is_reversible` implements this."""
        raise NotImplementedError

    def of_columns(self, columns: Indices) -> Self:
        """Return the same step for the columns at these positions. This is never called on a row-wise step."""
        return self

    def is_valid(self, width: int) -> bool:
        """Return True if the step's parameters are valid for rows with `width` columns."""
        return True

    @property
    def cell_complaint(self) -> str:
        """The text that follows a refused value in an error message: the reason and the remedy."""
        return ""

    @property
    def row_complaint(self) -> str:
        """The reason and the remedy for a refused row."""
        return ""

    def refused_cells(self, values: Matrix) -> Mask | None:
        """Mark the cells (n × d) that the step cannot transform, or return None if it accepts any value."""
        return None

    def refused_rows(self, values: Matrix) -> Mask | None:
        """Mark the rows (n) that the step cannot transform, or return None if it accepts any row."""
        return None

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: "Step | None" = None) -> None:
        """Raise PcaError at the first cell or row that the step cannot transform. `after` is the previous step."""
        earlier = f"after {after.caption}, " if after else ""
        is_refused_cell = self.refused_cells(rows.values)
        if is_refused_cell is not None and is_refused_cell.any():
            i, j = np.argwhere(is_refused_cell)[0]
            raise PcaError(f"{rows.place(i, rows.columns[j])}: {earlier}{rows.values[i, j]:g} {self.cell_complaint}")
        is_refused_row = self.refused_rows(rows.values)
        if is_refused_row is not None and is_refused_row.any():
            raise PcaError(f"{rows.place(int(is_refused_row.argmax()))}: {earlier}{self.row_complaint}")

    def column_moments(self, sum_over_blocks: SumOverBlocks, function: Callable[[Matrix], Matrix]) -> ColumnMoments:
        """Return the mean and the variance of each column of `function(values)`, from one pass over the fitted rows."""
        moments: ColumnMoments = sum_over_blocks(partial(self._block_moments, function))
        return moments

    def _block_moments(self, function: Callable[[Matrix], Matrix], rows: Rows) -> ColumnMoments:
        self.check(rows)
        return ColumnMoments.of(function(rows.values), rows.row_weights)
