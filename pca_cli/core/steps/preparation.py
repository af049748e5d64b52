"""From the columns that are read to the columns that are analysed: the steps, then --top, then the categories."""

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
    """Keeps some of the columns, after a step that needed them all."""

    kept: Indices
    names: tuple[str, ...]

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        return self.names

    def apply(self, rows: Rows) -> Matrix:
        return rows.values[:, self.kept]


class Preparation(Value):
    inputs: tuple[str, ...]  # the columns of numbers that are read
    steps: tuple[Step, ...] = ()
    missing: MissingPolicy = "error"
    below_top: tuple[str, ...] = ()  # the columns that --top passed over; a row-wise step keeps them as inputs
    top_mark: str | None = None  # the annotation that --top went by, in place of the variance
    categories: tuple[Category, ...] = ()
    row_weights: str | None = None  # the column that held them

    @cached
    def all_steps(self) -> tuple[Step, ...]:
        return (*self.steps, *filter(None, [self._top]), *self.categories)

    @cached
    def columns(self) -> tuple[str, ...]:
        columns: Sequence[str] = self.inputs
        for step in self.all_steps:
            columns = step.columns_after(columns)
        return tuple(columns)

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that the steps read beside the inputs."""
        return tuple(dict.fromkeys(name for step in self.all_steps for name in step.needs))

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of a table that the analysed ones are made from."""
        return (*self.inputs, *(category.column for category in self.categories))

    @property
    def indicator_count(self) -> int:
        return sum(len(category.levels) for category in self.categories)

    @property
    def indicator_columns(self) -> tuple[range, ...]:
        """Those of each category."""
        counts = (len(category.levels) for category in self.categories)
        borders = accumulate(counts, initial=len(self.columns) - self.indicator_count)
        return tuple(starmap(range, pairwise(borders)))

    @property
    def is_row_wise(self) -> bool:
        return any(step.is_row_wise for step in self.steps)

    @property
    def lost_dimensions(self) -> int:
        return int(any(step.centres_rows for step in self.steps) and not self.below_top)

    @property
    def lasting_steps(self) -> tuple[Step, ...]:
        """Those that `invert` does not undo."""
        lasting = list(self.steps)
        while lasting and lasting[-1].is_reversible:
            lasting.pop()
        return tuple(lasting)

    @property
    def keeps_zeros(self) -> bool:
        """Whether it can be done to sparse rows."""
        is_plain = self.missing == "error" and not self.categories and not self.row_weights
        return is_plain and all(step.keeps_zeros for step in self.steps)

    @property
    def kept_inputs(self) -> Indices | None:
        """The positions of those that are analysed, if that is not all."""
        return self._top.kept if self._top else None

    @property
    def lost_rows(self) -> int:
        return sum(step.lost_rows for step in self.steps)

    @property
    def difference(self) -> Difference | None:
        return next((step for step in self.steps if isinstance(step, Difference)), None)

    def apply_before_difference(self, rows: AnyRows) -> AnyRows:
        return self._apply(takewhile(lambda step: step is not self.difference, self.all_steps), rows)

    def apply(self, rows: AnyRows) -> AnyRows:
        """`rows` has the columns `inputs`, with any differences taken."""
        start = [step is self.difference for step in self.steps].index(True) + 1 if self.difference else 0
        return self._apply(self.all_steps[start:], rows)

    def _apply(self, steps: Iterable[Step], rows: AnyRows) -> AnyRows:
        """A gap stays a gap, and a row-wise step spreads it over its row."""
        previous = None
        for step in steps:
            step.check(rows, self.missing, after=previous)
            rows = rows.with_values(step.columns_after(rows.columns), step.apply(rows))
            previous = step
        return rows

    def invert(self, values: Matrix) -> Matrix:
        """Undo the steps from the last, as far back as they can be undone."""
        numbers, indicators = np.split(values, [values.shape[-1] - self.indicator_count], axis=-1)
        for step in reversed(self.steps[len(self.lasting_steps) :]):
            narrowed = step.of_columns(self._top.kept) if self._top else step
            numbers = narrowed.invert(numbers)
        return np.concatenate([numbers, indicators], axis=-1)

    def with_top(self, kept: Indices) -> "Preparation":
        """With only these of the columns that it now gives."""
        if len(kept) == len(self.columns):
            return self
        passed_over = np.delete(np.array(self.columns, object), kept)
        narrowed = replace(self, below_top=(*self.below_top, *passed_over))
        if self.is_row_wise:
            return narrowed
        steps = tuple(step.of_columns(kept) for step in self.steps)
        return replace(narrowed, inputs=tuple(self.inputs[j] for j in kept), steps=steps)

    @cached
    def _top(self) -> Top | None:
        if not self.below_top or not self.is_row_wise:
            return None
        passed_over = set(self.below_top)
        kept = np.flatnonzero([name not in passed_over for name in self.inputs])
        return Top(kept, tuple(self.inputs[j] for j in kept))
