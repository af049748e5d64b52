"""Data and settings in, a model out. `fit` is the function for Python callers."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pca_cli.core.choosing import kept_components
from pca_cli.core.components import Component
from pca_cli.core.covariance import Covariance, most_variable
from pca_cli.core.imputation import imputed
from pca_cli.core.missing import fill_with, observed_mean
from pca_cli.core.model import Convergence, Model, Target, signed
from pca_cli.core.steps import Log1p
from pca_cli.core.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes import account
from pca_cli.passes.columns import Columns
from pca_cli.passes.summarising import Gathered, summarise
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings import Fitting, Reading, Solver, require
from pca_cli.tables.opening import Expected, open_table
from pca_cli.wording import quoted

log = logging.getLogger(__name__)

SMALLEST_SPREAD = 1e-140  # the squares of anything smaller lose their digits


@dataclass(frozen=True)
class Fit:
    model: Model
    covariance: Covariance  # as the ascent saw it
    columns: Columns


def fit(
    *data: Any, fitting: Fitting | None = None, reading: Reading | None = None, solver: Solver | None = None
) -> Model:
    """Fit files, a DataFrame or an array as `pca fit` does. The account goes to the logger `pca_cli`."""
    with one_blas_thread:
        return fit_data(data, reading or Reading(), fitting or Fitting(), solver or Solver()).model


def fit_data(
    data: Sequence[Any], reading: Reading, fitting: Fitting, solver: Solver, key: str | None = None, keep: bool = False
) -> Fit:
    """`key` names an id column to carry. Set `keep` if the table is to be read again."""
    in_one_place = not (fitting.holds_rows and reading.scheduler)
    require(in_one_place, "--missing iterative needs all rows in one place. Run it without --scheduler.")
    table = open_table(data, reading, Expected(exclude=fitting.exclude))
    read, gathered = summarise(table, fitting, [Log1p()] if fitting.log1p else [], key, keep)
    account.tell_table(read)

    covariance = _summary(gathered, fitting, solver).covariance(table.threads)
    del gathered  # so that held rows are freed once they are rescaled
    _check_spread(covariance, read.preparation.inputs)
    top = most_variable(covariance.variances, fitting.top)
    preparation, covariance = read.preparation.with_top(top), covariance.of_columns(top)
    mean, scale = covariance.mean, covariance.deviations if fitting.scale else None
    covariance = covariance.rescaled(fitting.scale)

    kept = _at_least_one(covariance, fitting, solver)
    model = Model(
        columns=preparation.inputs,
        n_samples=covariance.n_samples,
        mean=mean,
        scale=scale,
        column_variance=covariance.variances,
        components=np.array([signed(component.weights, preparation.inputs) for component in kept]),
        explained_variance=np.array([component.variance for component in kept]),
        residual_variance=0.0,
        residual_norm=0.0,
        preparation=preparation,
        conventions=read.conventions,
        target=Target(fitting.k, fitting.variance),
        convergence=Convergence(solver, tuple(c.steps for c in kept), tuple(c.residual for c in kept)),
    )
    model = _with_residual(model, covariance)
    account.tell_fit(model)
    account.tell_of_depth(model, covariance, read.facts)
    return Fit(model, covariance, read.columns)


def _summary(gathered: Gathered, fitting: Fitting, solver: Solver) -> Summary:
    if isinstance(gathered, Summary):
        return gathered
    rows = np.vstack([block.values for block in gathered])
    filled = fill_with(rows, observed_mean(rows))
    top = most_variable(filled.var(axis=0), fitting.top)
    filled[:, top] = imputed(rows[:, top], fitting, solver)
    return Summary.of(filled)


def _check_spread(covariance: Covariance, names: Sequence[str]) -> None:
    variances, size = covariance.variances, np.abs(covariance.mean)
    too_small = (variances < SMALLEST_SPREAD**2) & ((variances > 0) | ((size > 0) & (size < SMALLEST_SPREAD)))
    if too_small.any():
        raise PcaError(
            f"Column {quoted(names[int(too_small.argmax())])} varies by less than the limit of {SMALLEST_SPREAD:g}. "
            "Write it in larger units, or leave it out with --exclude."
        )
    if not variances.any():
        raise PcaError("Every column is constant, so there is no variance to analyse. Check the data and --columns.")


def _at_least_one(covariance: Covariance, fitting: Fitting, solver: Solver) -> list[Component]:
    kept = kept_components(covariance, fitting, solver)
    if not kept and fitting.k == "auto":
        log.warning("No component has more variance than chance gives. PC1 is kept, but may be noise.")
        kept = kept_components(covariance, replace(fitting, k=1), solver)
    if not kept:
        raise PcaError(
            "The columns vary only in their last digit, which is rounding noise. Subtract their offsets first."
        )
    return kept


def _with_residual(model: Model, covariance: Covariance) -> Model:
    if model.k == covariance.most_components:
        return model
    trace, norm = covariance.residual(model.weights)
    return model if trace <= covariance.noise else replace(model, residual_variance=trace, residual_norm=norm)
