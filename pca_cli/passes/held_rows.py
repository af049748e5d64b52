"""From the rows of a pass to their covariance. Iterative imputation and the robust fit need the rows themselves."""

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Mapper, Mask, Matrix
from pca_cli.core.gaps.filling import fill_with
from pca_cli.core.gaps.imputation import imputed
from pca_cli.core.monitoring.robust import rows_that_belong
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.solver.choosing import Target
from pca_cli.core.summary.covariance import Covariance, most_variable
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.sparse import SparseCovariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes.summing import Gathered
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.scan import Outcome
from pca_cli.values import Value
from pca_cli.wording import listed, quoted

MOST_NAMED = 30


class ExcludedOutliers(Value):
    """The rows of a table that took no part in its fit."""

    lines: tuple[tuple[int, Indices], ...] = ()  # with the number of their file
    lightest: float = 0  # a row that weighs less has too little say to count as fitted

    def __len__(self) -> int:
        return sum(len(lines) for _, lines in self.lines)

    def among(self, block: Block) -> Mask:
        lines = [line for number, lines in self.lines if number == block.origin.number for line in lines]
        is_too_light = False if block.row_weights is None else block.row_weights < self.lightest
        return np.isin(block.lines, lines) | is_too_light


class Sampled(Value):
    """What a fit and its calibration need of the rows."""

    covariance: Covariance
    sample: RowSample
    excluded_outliers: ExcludedOutliers = ExcludedOutliers()
    target: Target | None = None  # if k had to be chosen already
    saved: Summary | None = None  # for a later update

    @classmethod
    def of_summary(cls, summary: Summary, sample: RowSample, fitting: FitSettings, mapper: Mapper) -> "Sampled":
        if len(summary) < 2:
            raise PcaError(
                f"Fewer than two rows have a weight above 0 in {quoted(fitting.row_weights or '')}. PCA needs two."
            )
        weight = sum(part.weight for part in summary.parts)
        typical_weight = sum(part.squared_weight for part in summary.parts) / weight
        saved = summary.folded() if fitting.updatable else None  # and fitted as saved, so that an update gives the same
        return cls(
            (saved or summary).covariance(mapper), sample, ExcludedOutliers(lightest=typical_weight / 2), saved=saved
        )

    @classmethod
    def of_sparse_rows(cls, blocks: list[Block], mapper: Mapper) -> "Sampled":
        covariance = SparseCovariance.of([block.sparse for block in blocks], mapper)
        runs = covariance.rows(RowSample.positions(covariance.n_samples, len(covariance.mean)))
        return cls(covariance, RowSample.of_runs(runs, covariance.n_samples))


def covariance_of(outcome: Outcome[Gathered], fitting: FitSettings, solver: Solver, mapper: Mapper) -> Sampled:
    gathered = outcome.total
    if isinstance(gathered, Summary):
        return Sampled.of_summary(gathered, outcome.notes[RowSample], fitting, mapper)
    if gathered[0].sparse is not None:
        return Sampled.of_sparse_rows(gathered, mapper)
    pieces = [block.values for block in gathered]
    target = Target(fitting.k, fitting.variance)
    if not fitting.robust:
        filled, target = _filled(list(filter(len, pieces)), target, fitting, solver, mapper)
        covariance = Summary.of_pieces(filled, mapper).covariance(mapper)
        return Sampled(covariance, sum(map(RowSample.of, pieces), RowSample()), target=target)
    belong = rows_that_belong(np.vstack(pieces), target, fitting.scale, solver.seed, mapper)
    borders = np.cumsum([len(block) for block in gathered[:-1]], dtype=np.intp)
    are_outside = np.split(~belong, borders)
    _log_excluded_outliers(gathered, are_outside)
    lines = tuple((block.origin.number, block.lines[out]) for block, out in zip(gathered, are_outside, strict=True))
    kept = [piece[~out] for piece, out in zip(pieces, are_outside, strict=True)]
    covariance = Summary.of_pieces(kept, mapper).covariance(mapper)
    return Sampled(covariance, sum(map(RowSample.of, kept), RowSample()), ExcludedOutliers(lines))


def _filled(
    pieces: list[Matrix], target: Target, fitting: FitSettings, solver: Solver, mapper: Mapper
) -> tuple[list[Matrix], Target]:
    """Under --top, the columns that will be analysed are filled as if they stood alone."""
    if fitting.top_count is None:
        return imputed(pieces, target, fitting.scale, solver, mapper)
    moments = ColumnMoments.of_pieces(pieces)
    top = most_variable(moments.squares, fitting.top_count)
    filled = [fill_with(piece, moments.mean) for piece in pieces]
    filled_tops, target = imputed([piece[:, top] for piece in pieces], target, fitting.scale, solver, mapper)
    for whole, part in zip(filled, filled_tops, strict=True):
        whole[:, top] = part
    return filled, target


def _log_excluded_outliers(blocks: list[Block], are_outside: list[Mask]) -> None:
    has_several_files = blocks[-1].origin.number > 0
    names: list[str] = []
    for block, is_outside in zip(blocks, are_outside, strict=True):
        first_column = next(iter(block.cells.values()), TextCells.blank(len(block)))
        labels = [label.strip() for label in first_column.take(is_outside).texts]
        if all(labels) and len(set(labels)) == len(labels):
            names += labels
        else:
            names += map(block.origin.place if has_several_files else block.origin.line_name, block.lines[is_outside])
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
