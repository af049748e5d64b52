"""The methods that need the rows themselves: filling gaps from the components, and the robust fit."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Mapper, Mask, Matrix
from pca_cli.core.gaps.filling import fill_with
from pca_cli.core.gaps.imputation import imputed
from pca_cli.core.model import Model
from pca_cli.core.modelling import modelled, with_residual_norm
from pca_cli.core.monitoring.robust import rows_that_belong
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.summary import Summary
from pca_cli.passes.summarising import Gathered
from pca_cli.settings import Fitting, Solver
from pca_cli.tables.blocks import Block
from pca_cli.values import Value
from pca_cli.wording import listed

MOST_NAMED = 30


class Outsiders(Value):
    """The rows of a table that took no part in its fit."""

    lines: tuple[tuple[int, Indices], ...] = ()  # with the number of their file
    lightest: float = 0  # a row that weighs less has too little say to count as fitted

    def __len__(self) -> int:
        return sum(len(lines) for _, lines in self.lines)

    def among(self, block: Block) -> Mask:
        lines = [line for number, lines in self.lines if number == block.origin.number for line in lines]
        weightless = False if block.row_weights is None else block.row_weights < self.lightest
        return np.isin(block.lines, lines) | weightless


def summary_of(
    gathered: Gathered, preparation: Preparation, fitting: Fitting, solver: Solver, mapper: Mapper
) -> tuple[Summary, Outsiders]:
    if isinstance(gathered, Summary):
        weight = sum(part.weight for part in gathered.parts)
        squares = sum(part.squared_weight for part in gathered.parts)
        return gathered, Outsiders(lightest=squares / weight / 2 if weight else 0)
    pieces = [block.values for block in gathered]
    if not fitting.robust:
        return Summary.of_pieces(_filled(list(filter(len, pieces)), fitting, solver, mapper), mapper), Outsiders()
    belong = belonging(np.vstack(pieces), fitting, solver, mapper)
    marks = np.split(~belong, np.cumsum([len(block) for block in gathered[:-1]], dtype=np.intp))
    _tell_outsiders(gathered, marks)
    lines = tuple((block.origin.number, block.lines[mark]) for block, mark in zip(gathered, marks, strict=True))
    kept = (piece[~mark] for piece, mark in zip(pieces, marks, strict=True))
    return Summary.of_pieces(kept, mapper), Outsiders(lines)


def _filled(pieces: list[Matrix], fitting: Fitting, solver: Solver, mapper: Mapper) -> list[Matrix]:
    if fitting.top is None:
        return imputed(pieces, fitting, solver, mapper)
    moments = ColumnMoments.of_pieces(pieces)
    filled = [fill_with(piece, moments.mean) for piece in pieces]
    top = most_variable(moments.squares, fitting.top)
    for whole, part in zip(filled, imputed([piece[:, top] for piece in pieces], fitting, solver, mapper), strict=True):
        whole[:, top] = part
    return filled


def belonging(rows: Matrix, fitting: Fitting, solver: Solver, mapper: Mapper) -> Mask:
    plain = Fitting(k=fitting.k, variance=fitting.variance)
    rough = Solver(tol=1e-4, seed=solver.seed)

    def fit(pieces: Iterable[Matrix]) -> Model:
        summary = Summary.of_pieces(pieces, mapper)
        names = tuple(f"x{j + 1}" for j in range(len(summary.parts[0].origin)))
        return with_residual_norm(*modelled(summary, Preparation(names), plain, rough, mapper))

    return rows_that_belong(rows, fitting.scale, solver.seed, fit, mapper)


def _tell_outsiders(blocks: list[Block], marks: list[Mask]) -> None:
    names: list[str] = []
    for block, mark in zip(blocks, marks, strict=True):
        labels = [label.strip() for label in compress(next(iter(block.text.values()), [""] * len(block)), mark)]
        are_names = all(labels) and len(set(labels)) == len(labels)
        place = block.origin.place if blocks[-1].origin.number else block.origin.line_name
        names += labels if are_names else map(place, block.lines[mark])
    count = sum(map(len, blocks))
    if not names:
        log.info(f"All {count:,} rows belong, so the robust fit is the ordinary one.")
    else:
        share = f"{len(names):,} of {count:,}"
        log.info(f"Left out of the robust fit, and judged as new rows, {share}: {listed(names, MOST_NAMED)}.")
    if len(names) > 0.3 * count:
        log.warning(
            "Over 30% of the rows do not belong with the rest. The table may hold two groups, or need a larger k."
        )
