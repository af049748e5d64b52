"""Data and settings in, a model out: fitted afresh, or with more rows added."""

from collections.abc import Sequence
from typing import Any

from pca_cli import log
from pca_cli.core.fitting import fit_model
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Monitoring, calibrate
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import steps_of
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes import account
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.held_rows import Outsiders, summary_of
from pca_cli.passes.intake import Facts, Intake
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.passes.roles import ColumnRoles
from pca_cli.passes.summarising import summarise
from pca_cli.passes.summing import sum_up
from pca_cli.running.threads import Threads, one_blas_thread
from pca_cli.settings.checks import require_one_place
from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import Reading
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.repeats import repeated_file_doubts
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted


class Fit(Value):
    """A model that was fitted just now, with what its calibration will need."""

    model: Model
    covariance: Covariance  # as the ascent saw it
    outsiders: Outsiders = Outsiders()

    @cached
    def monitoring(self) -> Monitoring:
        """It can cost as much as the fit, so it waits until the model is saved or rows are judged."""
        with one_blas_thread:
            return calibrate(self.model.decomposition, self.covariance, self.model.provenance.solver.seed)


def fit_data(data: Sequence[Any], plan: FitPlan, keep: bool = False) -> tuple[Fit, ColumnRoles]:
    """Set `keep` if the table is to be read again."""
    fitting = plan.fitting
    if fitting.holds_rows:
        require_one_place(plan.reading.scheduler, "--robust" if fitting.robust else "--missing iterative")
    steps_of(fitting)  # a fault in them needs no data to show
    columns = ColumnRoles.opened(data, plan.reading, fitting)
    stop_for(repeated_file_doubts(columns.dataset.files), plan.reading.accept)
    return fit_columns(columns, fitting, plan.solver, keep)


def fit_columns(guessed: ColumnRoles, fitting: Fitting, solver: Solver, keep: bool = False) -> tuple[Fit, ColumnRoles]:
    threads = guessed.dataset.threads
    read, gathered = summarise(guessed, fitting, steps_of(fitting), keep)
    account.tell_table(read.columns, read.preparation, read.facts)
    summary, outsiders = summary_of(gathered, fitting, solver, threads)
    del gathered
    model, covariance = _fit_summary(summary, read.preparation, fitting, solver, threads)
    left_out = len(outsiders) if fitting.robust else None
    model = replace(model, provenance=replace(model.provenance, conventions=read.conventions, outsiders=left_out))
    account.tell_fit(model)
    account.tell_of_depth(model, covariance, read.facts)
    return Fit(model, covariance, outsiders), read.columns


def update_model(model: Model, data: Sequence[Any], reading: Reading) -> Fit:
    """The model that one fit of its rows and these would give."""
    earlier = model.provenance
    if earlier.summary is None:
        raise PcaError("This model holds no summary of its rows to add to. Fit it once with --updatable.")
    dataset, _ = open_new_rows(model, data, reading)
    stop_for(repeated_file_doubts(dataset.files), reading.accept)
    fitting = _fitting_of(model)
    summary = earlier.summary + _summary_of_new_rows(model, dataset, fitting)
    updated, covariance = _fit_summary(summary, model.preparation, fitting, earlier.solver, dataset.threads)
    updated = replace(updated, provenance=replace(updated.provenance, conventions=earlier.conventions))
    before = model.decomposition.n_samples
    log.info(f"Added {counted(updated.decomposition.n_samples - before, 'row')} to the model's {before:,}.")
    account.tell_fit(updated)
    return Fit(updated, covariance)


def _summary_of_new_rows(model: Model, dataset: Dataset, fitting: Fitting) -> Summary:
    dataset.table.locate(list(filter(None, [model.preparation.row_weights])))
    added = sum_up(dataset, Intake(model.preparation, is_new=True), fitting)
    check_new_rows(model, dataset, Facts(added.notes))
    assert isinstance(added.total, Summary), "no method that holds rows can be updated"
    return added.total


def _fit_summary(
    summary: Summary, preparation: Preparation, fitting: Fitting, solver: Solver, threads: Threads
) -> tuple[Model, Covariance]:
    saved = summary.folded() if fitting.updatable else None  # and fitted as saved, so that an update gives the same
    model, covariance = fit_model((saved or summary).covariance(threads), preparation, fitting, solver)
    return replace(model, provenance=replace(model.provenance, summary=saved)), covariance


def _fitting_of(model: Model) -> Fitting:
    """The settings that fit it again from a summary."""
    rotation = model.decomposition.rotation
    return Fitting(
        k=model.provenance.target.k,
        variance=model.provenance.target.variance,
        scale=model.decomposition.scale is not None,
        missing=model.preparation.missing,
        updatable=True,
        rotate=rotation.name if rotation else None,
    )
