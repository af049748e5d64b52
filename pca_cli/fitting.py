"""Data and settings in, a model out. `fit` and `update` are the functions for Python callers."""

from collections.abc import Sequence
from typing import Any

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.modelling import modelled
from pca_cli.core.steps.registry import steps_of
from pca_cli.core.summary.covariance import Covariance
from pca_cli.errors import PcaError
from pca_cli.passes import account
from pca_cli.passes.columns import Columns
from pca_cli.passes.held_rows import Outsiders, summary_of
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.passes.rows import Intake
from pca_cli.passes.summarising import sum_up, summarise
from pca_cli.running.threads import one_blas_thread
from pca_cli.running.tuning import prime_allocator
from pca_cli.settings import Fitting, Reading, Solver, require_one_place
from pca_cli.tables.opening import Expected, open_table
from pca_cli.tables.screening import Screen
from pca_cli.values import Value, replace
from pca_cli.wording import counted


class Fit(Value):
    model: Model
    covariance: Covariance  # as the ascent saw it
    columns: Columns
    outsiders: Outsiders


def fit(
    *data: Any, fitting: Fitting | None = None, reading: Reading | None = None, solver: Solver | None = None
) -> Model:
    """Fit files, a DataFrame or an array as `pca fit` does. The account goes to the logger `pca_cli`."""
    prime_allocator()
    with one_blas_thread:
        return fit_data(data, reading or Reading(), fitting or Fitting(), solver or Solver()).model


def fit_data(
    data: Sequence[Any], reading: Reading, fitting: Fitting, solver: Solver, key: str | None = None, keep: bool = False
) -> Fit:
    """`key` names an id column to carry. Set `keep` if the table is to be read again."""
    if fitting.holds_rows:
        require_one_place(reading.scheduler, "--robust" if fitting.robust else "--missing iterative")
    steps = steps_of(fitting)
    table = open_table(data, reading, Expected(exclude=fitting.exclude, allows_others=bool(fitting.columns)))
    read, gathered = summarise(table, fitting, steps, key, keep)
    account.tell_table(read)
    summary, outsiders = summary_of(gathered, read.preparation, fitting, solver, table.threads)
    model, covariance = modelled(summary, read.preparation, fitting, solver, table.threads)
    model = replace(model, conventions=read.conventions, outsiders=len(outsiders) if fitting.robust else None)
    account.tell_fit(model)
    account.tell_of_depth(model, covariance, read.facts)
    return Fit(model, covariance, read.columns, outsiders)


def update(model: Model, *data: Any, reading: Reading | None = None) -> Model:
    """The model that one fit of its rows and these would give. It must have been fitted as updatable."""
    if model.summary is None:
        raise PcaError("This model holds no summary of its rows to add to. Fit it once with --updatable.")
    with one_blas_thread:
        table, carried = open_new_rows(model, data, reading or Reading())
        table.first.locate(list(filter(None, [model.preparation.row_weights])))
        fitting = model.fitting
        screen = Screen.of(table, carried)
        added = sum_up(table, Intake(model.preparation, screen, is_new=True, weighs=True), fitting)
        check_new_rows(model, table, screen, added.facts)
        solver = model.convergence.solver
        summary = model.summary + summary_of(added.total, model.preparation, fitting, solver, table.threads)[0]
        updated = modelled(summary, model.preparation, fitting, solver, table.threads)[0]
    log.info(f"Added {counted(updated.n_samples - model.n_samples, 'row')} to the model's {model.n_samples:,}.")
    account.tell_fit(updated)
    return replace(updated, conventions=model.conventions)
