"""A column of categories as one column of 0 and 1 for each level, as in FactoMineR's FAMD."""

import unicodedata
from collections.abc import Callable, Collection, Sequence

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.values import Value
from pca_cli.wording import listed, quoted

NO_LEVEL = ("", "na", "n/a", "nan", "null", "?", "#n/a")


class Category(Value):
    column: str
    levels: tuple[str, ...]

    @property
    def indicator_names(self) -> list[str]:
        return [f"{self.column}={level}" for level in self.levels]

    def indicators(self, cells: Sequence[str], allows_gaps: bool, place: Callable[[int, str], object]) -> Matrix:
        """A cell with no level, or with one that the fit did not see, is a gap in them all."""
        position = {level: j for j, level in enumerate(self.levels)}
        code_of = {cell: position.get(level_of(cell) or "", -1) for cell in set(cells)}
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
        if not allows_gaps and (codes < 0).any():
            fault = "the value is missing"
            row = int(codes.argmin())
            level = level_of(cells[row])
            if level:
                fault = f"{quoted(level)} is a level that the fit did not see ({listed(self.levels)}), so it is missing"
            raise PcaError(f"{place(row, self.column)}: {fault}. Correct it, or choose --missing drop or mean.")
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(self.levels)))


def level_of(cell: str, markers: Collection[str] = ()) -> str | None:
    level = unicodedata.normalize("NFC", cell.strip())
    return None if level.lower() in NO_LEVEL or level in markers else level


def indicator_scale(shares: Vector, rows: float) -> Vector:
    """So that a column of categories weighs as much, in any one direction, as a scaled column of numbers."""
    return np.sqrt(np.where(shares > 0, shares, 1) * rows / (rows - 1))
