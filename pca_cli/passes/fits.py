"""Data and settings in, a model out."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.fitting import fit_model
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Calibrator
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import steps_of
from pca_cli.core.summary.summary import Summary
from pca_cli.passes import account
from pca_cli.passes.covariates import steps_on_covariates
from pca_cli.passes.dataset import Dataset, grouping_columns
from pca_cli.passes.digests import Digests
from pca_cli.passes.held_rows import Outsiders, Sampled, summary_of
from pca_cli.passes.roles import ColumnRoles
from pca_cli.passes.settling import Settling
from pca_cli.passes.summarising import summarise
from pca_cli.running.threads import Threads
from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.options import FitPlan
from pca_cli.tables.doubts.counts import count_doubts
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.names import Names
from pca_cli.values import Value, replace


class Fit(Value):
    """A model that was fitted just now. It is calibrated only when it is saved, or when rows are judged."""

    model: Model
    calibrator: Calibrator
    outsiders: Outsiders = Outsiders()

    def recording(self, **provenance: Any) -> "Fit":
        return replace(self, model=replace(self.model, provenance=replace(self.model.provenance, **provenance)))


def fit_data(data: Sequence[Any], plan: FitPlan, keep: bool = False) -> tuple[Fit, ColumnRoles]:
    """Set `keep` if the table is to be read again."""
    fitting = plan.fitting
    steps = steps_of(fitting)  # a fault in them needs no data to show
    columns = ColumnRoles.opened(data, plan.reading, fitting)
    stop_for(count_doubts(columns.dataset.files, steps), plan.reading.accept)
    shaping = fitting.shaping(plan.reading.set)
    if fitting.by:
        by, pivot = grouping_columns(columns.dataset.table.schema, shaping)
        shaping = replace(shaping, by=tuple(by), pivot="=".join(pivot) or None)  # a place or a glob may not last
        columns = ColumnRoles.of_groups(Settling.run(columns, "error", partial(_grouped, fitting)), fitting)
    fit, columns = fit_columns(columns, fitting, plan.solver, keep)
    return fit.recording(shaping=shaping), columns


def _grouped(fitting: Fitting, settling: Settling) -> Dataset:
    from pca_cli.passes.grouped import grouped

    columns = settling.columns
    columns.require_two()
    keep = columns.may_change and columns.dataset.table.outline.size is None
    return grouped(columns.dataset, fitting.shaping(), columns.analysed, fitting.missing, settling.read, keep=keep)


def fit_columns(guessed: ColumnRoles, fitting: Fitting, solver: Solver, keep: bool = False) -> tuple[Fit, ColumnRoles]:
    threads = guessed.dataset.threads
    read, gathered = summarise(guessed, fitting, [*steps_of(fitting), *steps_on_covariates(guessed)], keep)
    account.tell_table(read.columns, read.preparation, read.facts)
    sampled = summary_of(gathered, read.facts.notes, fitting, solver, threads)
    del gathered
    fit = fit_summary(sampled, read.preparation, fitting, solver, threads).recording(
        conventions=read.conventions,
        outsiders=len(sampled.outsiders) if fitting.robust else None,
        digests=read.facts.notes[Digests].texts if fitting.updatable else (),
    )
    account.tell_fit(fit.model)
    account.tell_of_depth(fit.model, fit.calibrator.covariance, read.facts)
    return fit, read.columns


def fit_summary(sampled: Sampled, preparation: Preparation, fitting: Fitting, solver: Solver, threads: Threads) -> Fit:
    summary = sampled.summary
    saved = None
    if isinstance(summary, Summary) and fitting.updatable:
        summary = saved = summary.folded()  # and fitted as saved, so that an update gives the same
    whole = summary.covariance(threads) if isinstance(summary, Summary) else summary
    model, covariance = fit_model(whole, preparation, fitting, solver, sampled.target)
    sample = sampled.sample
    if model.columns != preparation.columns:
        sample = sample.of_columns(np.array(Names(preparation.columns).find_all(model.columns)))
    left_out = len(sampled.outsiders) / (len(sampled.outsiders) + model.decomposition.n_samples)
    calibrator = Calibrator(
        model.decomposition, covariance, sample, preparation.missing, solver.seed, left_out, mapper=threads
    )
    return Fit(model, calibrator, sampled.outsiders).recording(summary=saved)
