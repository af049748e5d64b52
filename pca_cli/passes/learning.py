"""What must be known of all the rows before any can be summed up: levels, effects, and the columns of --top."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.steps.categories import learn_categories
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import Covariate, RemoveEffects
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Rows, Step, Survey
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.sparse import sparse_moments
from pca_cli.errors import PcaError
from pca_cli.passes.checks import check_rows
from pca_cli.passes.columns import ColumnRoles
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import Facts, Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.passes.sparse_rows import can_stay_sparse, refuse_what_needs_dense_rows
from pca_cli.settings.fitting import Fitting, MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.roles import having
from pca_cli.tables.names import type_option
from pca_cli.tables.scan import add_up
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import column_phrase


def learn_preparation(columns: ColumnRoles, fitting: Fitting, transforms: Sequence[Step]) -> Preprocessing:
    """Each step learns from the rows as the earlier ones leave them. Most fits have nothing to learn, and no pass."""
    dataset = columns.dataset
    table = dataset.table
    preparation = Preparation(columns.analysed, missing=fitting.missing, row_weights=columns.row_weights)
    steps = [step.for_columns(preparation.inputs) for step in (*transforms, *_steps_on_other_columns(columns))]
    refuse_what_needs_dense_rows(table, preparation, steps, fitting)
    # Every pass asks for the same columns, so that the later ones can be served from the first one's blocks.
    others = [*columns.categorical, *(name for step in steps for name in step.needs)]
    reads_truth = bool(fitting.columns or table.columns_with_given_types())
    preprocessing = Preprocessing(preparation, others, reads_truth=reads_truth)
    # Only the top columns may cost a row its place, so no row is dropped before they are known.
    ranks_first = bool(fitting.top) and fitting.missing == "drop" and not any(step.is_row_wise for step in steps)
    policy = "mean" if ranks_first else fitting.missing

    if columns.categorical:
        gaps = {name: table.column(name).gaps for name in columns.categorical}
        categories = learn_categories(gaps, _survey(dataset, preprocessing, policy), policy == "drop")
        preparation = replace(preparation, categories=categories)
    for step in steps:
        learned = step.learn(_survey(dataset, replace(preprocessing, preparation=preparation), policy), fitting.missing)
        preparation = replace(preparation, steps=(*preparation.steps, learned))
    # Otherwise --top chooses from the covariance. For sparse rows, that would make all the columns dense.
    if ranks_first or (fitting.top and can_stay_sparse(table, preparation)):
        ranking = replace(preprocessing, preparation=preparation, dense_width=0)
        moments: ColumnMoments = read_rows(dataset, ranking, _column_moments, add_up, keep=True).total
        preparation = preparation.with_top(most_variable(moments.variances, fitting.top))
    return Preprocessing(preparation, reads_truth=reads_truth)


def _steps_on_other_columns(columns: ColumnRoles) -> list[Step]:
    """Those of --diff and --remove."""
    table = columns.dataset.table
    steps: list[Step] = [Difference(name) for name in having(columns.roles, Role.TIME)]
    removed = tuple(_covariate(table, name) for name in having(columns.roles, Role.REMOVED))
    protected = tuple(_covariate(table, name) for name in having(columns.roles, Role.PROTECTED))
    return [*steps, RemoveEffects(removed, protected)] if removed else steps


def _covariate(table: Table, name: str) -> Covariate:
    """A number is a slope, and a column of any other type is groups."""
    column = table.column(name)
    if column.type != "number":
        return Covariate(name, gaps=column.gaps)
    values = column.profile.values
    if column.may_be_groups and len(values) > 2:  # two groups and a slope give the same fit
        group, number = (type_option([name], type) for type in ("group", "number"))
        raise PcaError(
            f"The {column_phrase(name)} has {len(values)} whole numbers, from {values[0]:g} to {values[-1]:g}, which "
            f"could be groups or amounts. Give {group} to fit an effect for each, "
            f"or {number} to fit a slope."
        )
    numbers = table.head_of(name).numbers
    return Covariate(name, centre=float(next(iter(numbers[np.isfinite(numbers)]), 0)))


def _survey(dataset: Dataset, preprocessing: Preprocessing, policy: MissingPolicy) -> Survey:
    """What a step calls to measure all the rows."""
    preparation = preprocessing.preparation

    def survey(measure: Callable[[Rows], Any]) -> Any:
        work = partial(_measure_block, measure, policy, preparation.inputs)
        outcome = read_rows(dataset, preprocessing, work, add_up, keep=True)
        facts = Facts(outcome.notes)
        if facts.rows - facts.dropped * (policy == "drop") < 2:  # the step would fail without naming the cause
            check_rows(dataset, preparation, facts)
        return outcome.total

    return survey


def _measure_block(measure: Callable[[Rows], Any], policy: MissingPolicy, inputs: Sequence[str], block: Block) -> Any:
    """A gap in a category can cost a row its place, but the categories' own columns come after the steps."""
    block = fitted_rows(policy, block)
    return measure(block.with_values(inputs, block.values[:, : len(inputs)]))


def _column_moments(block: Block) -> ColumnMoments:
    if block.sparse is not None:
        return sparse_moments(block.sparse)
    block = fitted_rows("mean", block)
    return ColumnMoments.of(block.values, block.row_weights)
