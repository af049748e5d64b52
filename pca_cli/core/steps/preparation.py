"""Turns the columns that are read into the columns that are analysed: first the steps, then --top, then categories."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise, starmap, takewhile
from typing import TypeVar

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.steps.categories import Category
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.step import Rows, Step
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached, replace

AnyRows = TypeVar("AnyRows", bound=Rows)


class Top(Step):
    """Keeps the columns that --top chose, after a row-wise step that needed all the columns."""

    kept: Indices
    names: tuple[str, ...]

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        return self.names

    def apply(self, rows: Rows) -> Matrix:
        return rows.values[:, self.kept]


class Preparation(Value):
    """All the preprocessing that a model applies to rows before it centres and scales them."""

    inputs: tuple[str, ...]  # the numeric columns that are read
    steps: tuple[Step, ...] = ()
    missing: MissingPolicy = "error"
    below_top: tuple[str, ...] = ()  # the columns that --top dropped; they stay inputs if a step is row-wise
    top_mark: str | None = None  # the annotation by which --top chose the columns, if not by their variance
    categories: tuple[Category, ...] = ()
    row_weights: str | None = None  # the name of the column of row weights

    @cached
    def all_steps(self) -> tuple[Step, ...]:
        return (*self.steps, *filter(None, [self._top]), *self.categories)

    @cached
    def columns(self) -> tuple[str, ...]:
        """The names of the analysed columns."""
        columns: Sequence[str] = self.inputs
        for step in self.all_steps:
            columns = step.columns_after(columns)
        return tuple(columns)

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that the steps read besides the inputs."""
        return tuple(dict.fromkeys(name for step in self.all_steps for name in step.needs))

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of the table from which the analysed columns are computed."""
        return (*self.inputs, *(category.column for category in self.categories))

    @property
    def indicator_count(self) -> int:
        return sum(len(category.levels) for category in self.categories)

    @property
    def indicator_columns(self) -> tuple[range, ...]:
        """The positions of each category's indicators among the analysed columns."""
        counts = (len(category.levels) for category in self.categories)
        borders = accumulate(counts, initial=len(self.columns) - self.indicator_count)
        return tuple(starmap(range, pairwise(borders)))

    @property
    def is_row_wise(self) -> bool:
        return any(step.is_row_wise for step in self.steps)

    @property
    def lost_dimensions(self) -> int:
        """1 if a step makes the analysed values of each row sum to zero, which lowers the rank; otherwise 0."""
        return int(any(step.centres_rows for step in self.steps) and not self.below_top)

    @property
    def irreversible_steps(self) -> tuple[Step, ...]:
        """The steps that `invert` does not undo: the last irreversible step, and all the steps before it."""
        steps = list(self.steps)
        while steps and steps[-1].is_reversible:
            steps.pop()
        return tuple(steps)

    @property
    def keeps_zeros(self) -> bool:
        """True if every zero stays a zero, so that sparse rows can be prepared without making them dense."""
        is_plain = self.missing == "error" and not self.categories and not self.row_weights
        return is_plain and all(step.keeps_zeros for step in self.steps)

    @property
    def kept_inputs(self) -> Indices | None:
        """The positions of the inputs that are analysed, or None if all of them are."""
        return self._top.kept if self._top else None

    @property
    def lost_rows(self) -> int:
        """The degrees of freedom that the steps use up."""
        return sum(step.lost_rows for step in self.steps)

    @property
    def difference(self) -> Difference | None:
        return next((step for step in self.steps if isinstance(step, Difference)), None)

    def apply_before_difference(self, rows: AnyRows) -> AnyRows:
        """Apply the steps that come before the differences of --diff."""
        return self._apply(takewhile(lambda step: step is not self.difference, self.all_steps), rows)

    def apply(self, rows: AnyRows) -> AnyRows:
        """Apply the steps to rows that have the columns `inputs`.

        With --diff, the rows must already be differences, and only the later steps are applied.
        """
        start = [step is self.difference for step in self.steps].index(True) + 1 if self.difference else 0
        return self._apply(self.all_steps[start:], rows)

    def _apply(self, steps: Iterable[Step], rows: AnyRows) -> AnyRows:
        """Check and apply each step. A missing value stays missing, and a row-wise step spreads it over its row."""
        previous = None
        for step in steps:
            step.check(rows, self.missing, after=previous)
            rows = rows.with_values(step.columns_after(rows.columns), step.apply(rows))
            previous = step
        return rows

    def invert(self, values: Matrix) -> Matrix:
        """Undo the steps on `values` (n × d) in reverse order, stopping at the first step that is not reversible."""
        numbers, indicators = np.split(values, [values.shape[-1] - self.indicator_count], axis=-1)
        for step in reversed(self.steps[len(self.irreversible_steps) :]):
            step_for_kept = step.of_columns(self._top.kept) if self._top else step
            numbers = step_for_kept.invert(numbers)
        return np.concatenate([numbers, indicators], axis=-1)

    def with_top(self, kept: Indices) -> "Preparation":
        """Return a preparation that produces only the analysed columns at the positions `kept`."""
        if len(kept) == len(self.columns):
            return self
        dropped = np.delete(np.array(self.columns, object), kept)
        preparation = replace(self, below_top=(*self.below_top, *dropped))
        if self.is_row_wise:
            return preparation
        steps = tuple(step.of_columns(kept) for step in self.steps)
        return replace(preparation, inputs=tuple(self.inputs[j] for j in kept), steps=steps)

    @cached
    def _top(self) -> Top | None:
        if not self.below_top or not self.is_row_wise:
            return None
        dropped = set(self.below_top)
        kept = np.flatnonzero([name not in dropped for name in self.inputs])
        return Top(kept, tuple(self.inputs[j] for j in kept))
