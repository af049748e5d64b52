"""Preparing blocks for the fit, and counting what they held."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.files.blocks import Block
from pca_cli.files.roles import Tally
from pca_cli.settings import Fitting, MissingPolicy
from pca_cli.wording import listed


@dataclass(frozen=True)
class Census:
    rows: int = 0
    dropped: int = 0
    gaps: Vector | float = 0.0  # in each analysed column
    tallies: dict[str, Tally] = field(default_factory=dict)  # of the columns that were read as text

    def gappiest(self, columns: Sequence[str]) -> str:
        gaps = np.broadcast_to(self.gaps, len(columns))
        return listed((f"{columns[j]} ({gaps[j]:,.0f})" for j in np.argsort(-gaps, kind="stable") if gaps[j]), most=5)

    def __add__(self, other: "Census") -> "Census":
        names = self.tallies | other.tallies
        tallies = {name: self.tallies.get(name, Tally()) + other.tallies.get(name, Tally()) for name in names}
        return Census(self.rows + other.rows, self.dropped + other.dropped, self.gaps + other.gaps, tallies)


def count_gaps(rows: Matrix, policy: MissingPolicy) -> Census:
    if policy == "error":  # any gap has been refused already
        return Census(len(rows))
    missing = np.isnan(rows)
    dropped = int(missing.any(axis=1).sum()) if policy == "drop" else 0
    return Census(len(rows), dropped, missing.sum(axis=0))


def prepare(block: Block, fitting: Fitting) -> tuple[Census, Matrix]:
    """The rows to fit: logged if that was asked for, and without gaps if those are dropped."""
    rows, census = block.values, count_gaps(block.values, fitting.missing)
    if census.dropped:
        rows = rows[~np.isnan(rows).any(axis=1)]
    tallies = {name: Tally.of(cells, block.numbers) for name, cells in block.text.items()}
    return replace(census, tallies=tallies), np.log1p(rows) if fitting.log1p else rows
