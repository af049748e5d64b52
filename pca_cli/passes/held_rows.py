"""Forms the covariance from the result of a pass. Iterative imputation and the robust fit run here, on all the rows."""

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Mapper, Mask, Matrix
from pca_cli.core.gaps.filling import fill_with
from pca_cli.core.gaps.imputation import impute_iteratively
from pca_cli.core.monitoring.robust import find_inliers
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

MAX_ROWS_NAMED = 30
MAX_EXCLUDED_SHARE = 0.3  # a robust fit that excludes more of the rows gets a warning


class ExcludedOutliers(Value):
    """The rows that a robust fit left out."""

    lines: tuple[tuple[int, Indices], ...] = ()  # pairs of a file's number and lines in that file

    def __len__(self) -> int:
        return sum(len(lines) for _, lines in self.lines)

    def among(self, block: Block) -> Mask:
        """Return a mask of the block's rows that are excluded."""
        lines = [line for number, lines in self.lines if number == block.origin.number for line in lines]
        return np.isin(block.lines, lines)


class FitInput(Value):
    """What a fit and its calibration need from the rows: their covariance, and a sample of them."""

    covariance: Covariance
    sample: RowSample
    excluded_outliers: ExcludedOutliers = ExcludedOutliers()
    low_weight: float = 0  # a row that weighs less has so little influence that it gets the limits of a new row
    target: Target | None = None  # set if imputation has already had to choose k
    saved: Summary | None = None  # the summary that the model saves for a later update

    @classmethod
    def of_summary(cls, summary: Summary, sample: RowSample, fitting: FitSettings, mapper: Mapper) -> "FitInput":
        if len(summary) < 2:
            raise PcaError(
                f"Fewer than two rows have a weight above 0 in {quoted(fitting.row_weights or '')}. PCA needs two."
            )
        weight = sum(part.weight for part in summary.parts)
        typical_weight = sum(part.squared_weight for part in summary.parts) / weight
        # The fit uses the summary in its saved form, so that an update gives the same result as a single fit.
        saved = summary.folded() if fitting.updatable else None
        return cls((saved or summary).covariance(mapper), sample, low_weight=typical_weight / 2, saved=saved)

    @classmethod
    def of_sparse_rows(cls, blocks: list[Block], mapper: Mapper) -> "FitInput":
        covariance = SparseCovariance.of([block.sparse for block in blocks], mapper)
        windows = covariance.rows(RowSample.positions(covariance.n_samples, covariance.n_columns))
        return cls(covariance, RowSample.of_windows(windows, covariance.n_samples))


def form_covariance(outcome: Outcome[Gathered], fitting: FitSettings, solver: Solver, mapper: Mapper) -> FitInput:
    """Return the covariance and a sample of the rows, after any iterative imputation or exclusion of outliers."""
    gathered = outcome.total
    if isinstance(gathered, Summary):
        return FitInput.of_summary(gathered, outcome.notes[RowSample], fitting, mapper)
    if gathered[0].sparse is not None:
        return FitInput.of_sparse_rows(gathered, mapper)
    pieces = [block.values for block in gathered]
    target = Target(fitting.k, fitting.variance)
    if not fitting.robust:
        filled, target = _impute(list(filter(len, pieces)), target, fitting, solver, mapper)
        covariance = Summary.of_pieces(filled, mapper).covariance(mapper)
        samples = (RowSample.of(piece, may_have_gaps=True) for piece in pieces)
        return FitInput(covariance, sum(samples, RowSample()), target=target)
    is_inlier = find_inliers(np.vstack(pieces), target, fitting.scale, solver.seed, mapper)
    borders = np.cumsum([len(block) for block in gathered[:-1]], dtype=np.intp)
    outlier_masks = np.split(~is_inlier, borders)
    _log_excluded_outliers(gathered, outlier_masks)
    lines = tuple(
        (block.origin.number, block.lines[is_outlier])
        for block, is_outlier in zip(gathered, outlier_masks, strict=True)
    )
    kept = [piece[~is_outlier] for piece, is_outlier in zip(pieces, outlier_masks, strict=True)]
    covariance = Summary.of_pieces(kept, mapper).covariance(mapper)
    return FitInput(covariance, sum(map(RowSample.of, kept), RowSample()), ExcludedOutliers(lines))


def _impute(
    pieces: list[Matrix], target: Target, fitting: FitSettings, solver: Solver, mapper: Mapper
) -> tuple[list[Matrix], Target]:
    """Fill the missing values iteratively, and return the rows with the target that imputation chose.

    Under --top, only the most variable columns are imputed, without regard to the rest. The rest are filled with their
    means.
    """
    if fitting.top_count is None:
        return impute_iteratively(pieces, target, fitting.scale, solver, mapper)
    moments = ColumnMoments.of_pieces(pieces)
    top = most_variable(moments.squares, fitting.top_count)
    filled = [fill_with(piece, moments.mean) for piece in pieces]
    filled_tops, target = impute_iteratively([piece[:, top] for piece in pieces], target, fitting.scale, solver, mapper)
    for whole, part in zip(filled, filled_tops, strict=True):
        whole[:, top] = part
    return filled, target


def _log_excluded_outliers(blocks: list[Block], outlier_masks: list[Mask]) -> None:
    has_several_files = blocks[-1].origin.number > 0
    names: list[str] = []
    for block, is_outlier in zip(blocks, outlier_masks, strict=True):
        first_column = next(iter(block.cells.values()), TextCells.blank(len(block)))
        labels = [label.strip() for label in first_column.take(is_outlier).texts]
        if all(labels) and len(set(labels)) == len(labels):
            names += labels
        else:
            names += map(block.origin.place if has_several_files else block.origin.line_name, block.lines[is_outlier])
    count = sum(map(len, blocks))
    if not names:
        log.info(f"None of the {count:,} rows is an outlier, so the robust fit is the ordinary one.")
    else:
        share = f"{len(names):,} of {count:,}"
        listed_names = listed(names, MAX_ROWS_NAMED)
        log.info(f"The robust fit left out {share} rows, which are judged as new rows: {listed_names}.")
    if len(names) > MAX_EXCLUDED_SHARE * count:
        log.warning(
            f"Over {MAX_EXCLUDED_SHARE:.0%} of the rows were excluded as outliers. "
            "The table may hold two groups, or need a larger k."
        )
