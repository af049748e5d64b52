"""From the cells of a table to the columns that are analysed."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.steps.categories import Category
from pca_cli.core.steps.step import Step
from pca_cli.errors import PcaError
from pca_cli.settings import MissingPolicy
from pca_cli.values import Value, cached, replace

Place = Callable[[int, str | None], object]  # where a row or one of its cells is, for a message


class Preparation(Value):
    inputs: tuple[str, ...]  # the columns of numbers that are read
    steps: tuple[Step, ...] = ()
    missing: MissingPolicy = "error"
    below_top: tuple[str, ...] = ()  # the columns that --top passed over; a row-wise step keeps them as inputs
    categories: tuple[Category, ...] = ()
    row_weights: str | None = None  # the column that held them

    @cached
    def columns(self) -> tuple[str, ...]:
        numbers = self.inputs if self._top is None else tuple(self.inputs[j] for j in self._top)
        return (*numbers, *(name for category in self.categories for name in category.indicator_names))

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of a table that the analysed ones are made from."""
        return (*self.inputs, *(category.column for category in self.categories))

    @property
    def is_row_wise(self) -> bool:
        return any(step.is_row_wise for step in self.steps)

    @property
    def lasting_steps(self) -> tuple[Step, ...]:
        """Those that `invert` does not undo."""
        return self.steps[: max((i + 1 for i, step in enumerate(self.steps) if step.is_row_wise), default=0)]

    def apply(self, rows: Matrix, text: Mapping[str, Sequence[str]], place: Place) -> Matrix:
        """`rows` has the columns `inputs`. A gap stays a gap, and a row-wise step spreads it over its row."""
        for number, step in enumerate(self.steps):
            self.check(step, rows, place, after=self.steps[number - 1] if number else None)
            rows = step.apply(rows)
        if self._top is not None:
            rows = rows[:, self._top]
        if not self.categories:
            return rows
        allows_gaps = self.missing != "error"
        return np.hstack([rows, *(one.indicators(text[one.column], allows_gaps, place) for one in self.categories)])

    def check(self, step: Step, rows: Matrix, place: Place, after: Step | None = None) -> None:
        earlier = f"after {after.caption}, " if after else ""
        cells = step.refused_cells(rows)
        if cells is not None and cells.any():
            i, j = np.argwhere(cells)[0]
            raise PcaError(f"{place(i, self.inputs[j])}: {earlier}{rows[i, j]:g} {step.cell_complaint}")
        whole = step.refused_rows(rows)
        if whole is not None and whole.any():
            raise PcaError(f"{place(int(whole.argmax()), None)}: {earlier}{step.row_complaint}")

    def with_top(self, chosen: Indices) -> "Preparation":
        """With only these of the columns that it now gives."""
        if len(chosen) == len(self.columns):
            return self
        narrowed = replace(self, below_top=(*self.below_top, *np.delete(np.array(self.columns, object), chosen)))
        if self.is_row_wise:
            return narrowed
        steps = tuple(step.of_columns(chosen) for step in self.steps)
        return replace(narrowed, inputs=tuple(self.inputs[j] for j in chosen), steps=steps)

    def invert(self, rows: Matrix) -> Matrix:
        """Undo the steps from the last, as far back as they can be undone."""
        width = rows.shape[-1] - sum(len(category.levels) for category in self.categories)
        numbers = rows[..., :width]
        for step in reversed(self.steps[len(self.lasting_steps) :]):
            numbers = (step if self._top is None else step.of_columns(self._top)).invert(numbers)
        return np.concatenate([numbers, rows[..., width:]], axis=-1)

    @cached
    def _top(self) -> Indices | None:
        passed_over = set(self.below_top)
        if not passed_over or not self.is_row_wise:
            return None
        return np.flatnonzero([name not in passed_over for name in self.inputs])
