"""From the cells of a table to the columns that are analysed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.steps import Step
from pca_cli.errors import PcaError
from pca_cli.settings import MissingPolicy

Place = Callable[[int, str | None], object]  # where a row or one of its cells is, for a message


@dataclass(frozen=True)
class Preparation:
    inputs: tuple[str, ...]  # the columns of numbers that are read
    steps: tuple[Step, ...] = ()
    missing: MissingPolicy = "error"
    below_top: tuple[str, ...] = ()  # the columns that --top passed over

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inputs

    def apply(self, rows: Matrix, place: Place) -> Matrix:
        """`rows` has the columns `inputs`. Gaps stay gaps."""
        for step in self.steps:
            if (refused := step.refuses(rows)) is not None and refused.any():
                i, j = np.argwhere(refused)[0]
                raise PcaError(f"{place(i, self.inputs[j])}: {rows[i, j]:g} {step.complaint}")
            rows = step.apply(rows)
        return rows

    def with_top(self, chosen: Indices) -> "Preparation":
        """With only these of the columns that it now gives."""
        names = tuple(self.inputs[j] for j in chosen)
        return replace(
            self, inputs=names, below_top=(*self.below_top, *np.delete(np.array(self.inputs, object), chosen))
        )

    def invert(self, rows: Matrix) -> Matrix:
        """Undo the steps from the last, as far back as they can be undone."""
        for step in reversed(self.steps):
            if (before := step.invert(rows)) is None:
                break
            rows = before
        return rows
