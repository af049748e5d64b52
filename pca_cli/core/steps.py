"""What can be done to the rows before they are demeaned. Each step is one class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pca_cli.core.arrays import Mask, Matrix


@dataclass(frozen=True)
class Step(ABC):
    """Its fields are what the model file keeps of it."""

    name: ClassVar[str]
    caption: ClassVar[str]
    complaint: ClassVar[str] = ""  # about a refused value, with the remedy
    is_row_wise: ClassVar[bool] = False  # so that it needs whole rows

    @abstractmethod
    def apply(self, rows: Matrix) -> Matrix: ...

    def invert(self, rows: Matrix) -> Matrix | None:
        """None if the step cannot be undone."""
        return None

    def refuses(self, rows: Matrix) -> Mask | None:
        return None


@dataclass(frozen=True)
class Log1p(Step):
    name, caption = "log1p", "log(1 + x)"
    complaint = "is −1 or less, so --log1p cannot take its logarithm. Correct it, or leave out --log1p."

    def apply(self, rows: Matrix) -> Matrix:
        return np.log1p(rows)

    def invert(self, rows: Matrix) -> Matrix:
        return np.expm1(rows)

    def refuses(self, rows: Matrix) -> Mask:
        return rows <= -1


STEPS: dict[str, type[Step]] = {step.name: step for step in (Log1p,)}
