"""The passes of a fit that keeps a sparse table sparse."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pca_cli.core.steps.step import Step
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.sparse import SparseCovariance, sparse_moments
from pca_cli.passes.intake import Intake, read_rows
from pca_cli.passes.settling import Settling
from pca_cli.passes.sparse_rows import WIDEST_DENSE, can_stay_sparse
from pca_cli.running.machine import require_memory
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.fitting import Fitting
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import Outcome, add_up
from pca_cli.values import replace

LARGEST_DENSE = 2**26  # cells, of a wide table that may be made dense after all


def with_sparse_top(settling: Settling, intake: Intake, fitting: Fitting) -> Intake:
    """--top takes a pass of its own, so that only the chosen columns are ever dense."""
    dataset = settling.columns.dataset
    if not fitting.top or not can_stay_sparse(dataset.table, intake.preparation):
        return intake
    read = partial(read_rows, dataset, work=_moments, gather=add_up, keep=True)
    moments = settling.read(replace(intake, dense_width=0), read).total
    return replace(intake, preparation=intake.preparation.with_top(most_variable(moments.variances, fitting.top)))


def stays_sparse(settling: Settling, intake: Intake, fitting: Fitting) -> bool:
    is_wide = len(intake.preparation.columns) > WIDEST_DENSE
    is_plain = not fitting.robust and not fitting.updatable
    return is_wide and is_plain and can_stay_sparse(settling.columns.dataset.table, intake.preparation)


def refuse_what_needs_dense_rows(settling: Settling, steps: Sequence[Step], fitting: Fitting) -> None:
    rows = settling.columns.dataset.table.outline.likely_rows
    d = len(settling.columns.analysed)
    if d <= WIDEST_DENSE or rows * d <= LARGEST_DENSE:
        return
    needs = {
        **{f"The step {step.name}": not step.keeps_zeros for step in steps},
        f"--missing {fitting.missing}": fitting.missing != "error",
        "--categorical": fitting.categorical,
        "--row-weights": fitting.row_weights,
        "--robust": fitting.robust,
        "--updatable": fitting.updatable,
    }
    for option, is_given in needs.items():
        size = f"{rows:,} × {d:,}"
        require(
            not is_given,
            f"{option} would make this sparse table of {size} dense. "
            f"Leave it out, or choose up to {WIDEST_DENSE:,} --columns.",
        )


def held_sparse(settling: Settling, intake: Intake, keep: bool) -> Outcome[SparseCovariance]:
    dataset = settling.columns.dataset
    require_one_place(dataset.reading.scheduler, f"A sparse fit of over {WIDEST_DENSE:,} columns, without --top,")
    read = partial(read_rows, dataset, work=lambda block: block.sparse, gather=_hold, keep=keep)
    outcome = settling.read(replace(intake, dense_width=0), read)
    return Outcome(outcome.notes, SparseCovariance.of(outcome.total, dataset.threads))


def _moments(block: Block) -> Any:
    return sparse_moments(block.sparse)


def _hold(blocks: Iterator[Any], share: int) -> list[Any]:
    held = []
    entries = 0
    for block in blocks:
        entries += block.nnz
        require_memory(12 * entries, f"Holding {entries:,} entries", "Choose the most variable columns with --top.")
        held.append(block)
    return held
