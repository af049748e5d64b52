"""Learns what preprocessing needs from all the rows: category levels, effects to remove, and the columns of --top."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.steps.categories import learn_categories
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import Covariate, RemoveEffects
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Rows, Step, SumOverBlocks
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.sparse import sparse_moments
from pca_cli.errors import PcaError
from pca_cli.passes.annotations import chosen_annotation, offer_annotations
from pca_cli.passes.checks import check_rows
from pca_cli.passes.columns import ColumnRoles
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import PassCounts, Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.passes.sparse_rows import can_stay_sparse, refuse_what_needs_dense_rows
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.roles import having
from pca_cli.tables.names import type_option
from pca_cli.tables.scan import add_up
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import column_phrase


def learn_preprocessing(columns: ColumnRoles, fitting: FitSettings, transforms: Sequence[Step]) -> Preprocessing:
    """Return the preprocessing of a fit, with every step learned.

    Each step learns from the output of the earlier steps. Most fits have nothing to learn, and so need no pass here.
    """
    dataset = columns.dataset
    table = dataset.table
    preparation = Preparation(columns.analysed, missing=fitting.missing, row_weights=columns.row_weights)
    steps = [step.for_columns(preparation.inputs) for step in (*transforms, *_steps_on_other_columns(columns))]
    offer_annotations(dataset.files.first, columns.analysed, fitting)
    annotation = (
        chosen_annotation(dataset.files.first, columns.analysed, fitting.top) if isinstance(fitting.top, str) else None
    )
    refuse_what_needs_dense_rows(table, preparation, steps, fitting)
    # Every pass asks for the same columns, so that the later ones can be served from the first one's blocks.
    others = [*columns.categorical, *(name for step in steps for name in step.needs)]
    # True and false count as numbers only in the columns that the user chose, or gave a type.
    boolean_columns = None if fitting.columns else table.columns_with_given_types()
    preprocessing = Preprocessing(preparation, others, boolean_columns=boolean_columns, is_robust=fitting.robust)
    # Columns are ranked before incomplete rows are dropped, so a missing value in a discarded column drops no row.
    ranks_first = bool(fitting.top) and fitting.missing == "drop" and not any(step.is_row_wise for step in steps)
    drops_rows = fitting.missing == "drop" and not ranks_first

    if columns.categorical:
        markers = {name: table.column(name).missing_markers for name in columns.categorical}
        categories = learn_categories(markers, _sum_over_blocks(dataset, preprocessing, drops_rows), drops_rows)
        preparation = replace(preparation, categories=categories)
    for step in steps:
        sum_over_blocks = _sum_over_blocks(dataset, replace(preprocessing, preparation=preparation), drops_rows)
        learned = step.learn(sum_over_blocks, fitting.missing)
        preparation = replace(preparation, steps=(*preparation.steps, learned))
    if annotation:
        preparation = preparation.with_top(np.flatnonzero([name in annotation.columns for name in preparation.columns]))
        preparation = replace(preparation, top_mark=annotation.name)
    # Usually --top chooses later, from the covariance, but that would make all the columns of sparse rows dense.
    elif ranks_first or (fitting.top and can_stay_sparse(table, preparation)):
        ranking = replace(preprocessing, preparation=preparation, dense_width=0)
        moments: ColumnMoments = read_rows(dataset, ranking, _column_moments, add_up, will_reread=True).total
        preparation = preparation.with_top(most_variable(moments.variances, fitting.top_count))
    return Preprocessing(preparation, boolean_columns=boolean_columns, is_robust=fitting.robust)


def _steps_on_other_columns(columns: ColumnRoles) -> list[Step]:
    """Return the steps of --diff and --remove, which read columns that are not analysed."""
    table = columns.dataset.table
    steps: list[Step] = [Difference(name) for name in having(columns.roles, Role.DIFF_ORDER)]
    removed = tuple(_covariate(table, name) for name in having(columns.roles, Role.REMOVED))
    protected = tuple(_covariate(table, name) for name in having(columns.roles, Role.PROTECTED))
    return [*steps, RemoveEffects(removed, protected)] if removed else steps


def _covariate(table: Table, name: str) -> Covariate:
    """Return a column as a covariate. A numeric column gets a slope, and any other gets an effect for each group."""
    column = table.column(name)
    if column.type != "number":
        return Covariate(name, gaps=column.missing_markers)
    values = column.profile.values
    if column.needs_a_given_type:
        group, number = (type_option([name], type) for type in ("group", "number"))
        raise PcaError(
            f"The {column_phrase(name)} has {len(values)} whole numbers, from {values[0]:g} to {values[-1]:g}, which "
            f"could be groups or amounts. Give {group} to fit an effect for each, "
            f"or {number} to fit a slope."
        )
    numbers = table.head_of(name).numbers
    return Covariate(name, centre=float(next(iter(numbers[np.isfinite(numbers)]), 0)))


def _sum_over_blocks(dataset: Dataset, preprocessing: Preprocessing, drops_rows: bool) -> SumOverBlocks:
    """Return the function that a step calls to apply a measure to every block and add up the results."""
    preparation = preprocessing.preparation

    def sum_over_blocks(measure: Callable[[Rows], Any]) -> Any:
        work = partial(_measure_block, measure, drops_rows, preparation.inputs)
        outcome = read_rows(dataset, preprocessing, work, add_up, will_reread=True)
        pass_counts = PassCounts(outcome.notes)
        usable_rows = pass_counts.rows - (pass_counts.dropped if drops_rows else 0)
        if usable_rows < 2:  # the step would fail without naming the cause
            check_rows(dataset, preparation, pass_counts)
        return outcome.total

    return sum_over_blocks


def _measure_block(measure: Callable[[Rows], Any], drops_rows: bool, inputs: Sequence[str], block: Block) -> Any:
    """Apply `measure` to the input columns of the block's fitted rows.

    A missing category can drop a row, but the measure does not see the indicator columns, which are added after the
    steps.
    """
    block = fitted_rows("drop" if drops_rows else "mean", block)
    return measure(block.with_values(inputs, block.values[:, : len(inputs)]))


def _column_moments(block: Block) -> ColumnMoments:
    if block.sparse is not None:
        return sparse_moments(block.sparse)
    block = fitted_rows("mean", block)
    return ColumnMoments.of(block.values, block.row_weights)
