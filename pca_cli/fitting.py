"""Data and settings in, a model out. `fit` is the function for Python callers."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from pca_cli import account
from pca_cli.core.arrays import Indices, Mapper, Matrix, Vector
from pca_cli.core.choosing import kept_components
from pca_cli.core.components import Component
from pca_cli.core.covariance import Covariance
from pca_cli.core.folding import covariance_of, hold_or_fold
from pca_cli.core.imputation import impute
from pca_cli.core.missing import fill_with, observed_mean
from pca_cli.core.model import Convergence, Model, Preparation, signed
from pca_cli.core.scaling import most_variable, rescaled
from pca_cli.errors import PcaError
from pca_cli.files.roles import Role, having
from pca_cli.files.table import Table
from pca_cli.machine import hold_blas_to_one_thread
from pca_cli.settings import DEFAULT_K, Fitting, Reading, Solver
from pca_cli.survey import Survey, survey_table
from pca_cli.wording import quoted

log = logging.getLogger(__name__)

SMALLEST_SPREAD = 1e-140  # the squares of anything smaller lose their digits


@dataclass(frozen=True)
class Fit:
    model: Model
    covariance: Covariance  # as the ascent saw it
    roles: dict[str, Role]


def fit(
    *paths: str | os.PathLike[str],
    fitting: Fitting | None = None,
    reading: Reading | None = None,
    solver: Solver | None = None,
) -> Model:
    """Fit CSV files as `pca fit` does. The account goes to the logger `pca_cli`; failures are `PcaError`s."""
    fitting = fitting or Fitting()
    table = Table([os.fspath(path) for path in paths], reading or Reading(), exclude=fitting.exclude)
    with hold_blas_to_one_thread():
        return fit_table(table, fitting, solver or Solver()).model


def fit_table(table: Table, fitting: Fitting, solver: Solver, key: str | None = None, keep: bool = False) -> Fit:
    """`key` names an id column to carry. Set `keep` if the table is to be read again."""
    survey = survey_table(table, fitting, key, keep)
    account.tell_survey(table, survey, fitting)
    names = survey.analysed
    covariance = _unscaled_covariance(survey, fitting, solver, table.threads)
    _check_spread(covariance, names)
    chosen = most_variable(covariance.variances, fitting.top)
    mean = covariance.mean[chosen]
    covariance, scale = rescaled(covariance, chosen, fitting.scale)
    kept = _at_least_one(covariance, fitting, solver, table.threads)

    columns = tuple(names[j] for j in chosen)
    below_top = tuple(filterfalse(set(columns).__contains__, having(survey.roles, Role.ANALYSED)))
    reading, comma = table.reading, table.head.layout.numbers.decimal == ","
    preparation = Preparation(fitting.missing, reading.na, fitting.log1p, reading.transpose, below_top, comma)
    model = _model(covariance, kept, columns, mean, scale if fitting.scale else None, preparation, solver)
    account.tell_fit(model, kept, fitting)
    if fitting.variance is not None:
        fell_short = model.shares.sum() < fitting.variance - 1e-9
    else:
        fell_short = fitting.k != "auto" and model.k < (fitting.k or DEFAULT_K)
    if fell_short:
        account.tell_shortfall(model, asked_for_more=(fitting.k or fitting.variance) is not None)
    return Fit(model, covariance, survey.roles)


def _unscaled_covariance(survey: Survey, fitting: Fitting, solver: Solver, mapper: Mapper) -> Covariance:
    summary, survey.summary = survey.summary, []  # so that held rows are freed once they are rescaled
    if fitting.missing == "iterative" and isinstance(summary, list):
        rows = np.vstack(summary)
        summary.clear()
        summary = hold_or_fold([_filled_iteratively(rows, fitting, solver, mapper)], False, map)
    return covariance_of(summary, fitting.missing == "mean", mapper)


def _filled_iteratively(rows: Matrix, fitting: Fitting, solver: Solver, mapper: Mapper) -> Matrix:
    """Where a rule chooses k, it depends on the filling in turn, so both are repeated until k recurs."""
    filled = fill_with(rows, observed_mean(rows))
    top: Indices = most_variable(filled.var(axis=0), fitting.top)
    tried = set[int]()
    while np.isnan(rows[:, top]).any():
        k = fitting.k
        if not isinstance(k, int):
            unscaled = covariance_of(hold_or_fold([filled.copy()], False, map), False)
            covariance = rescaled(unscaled, top, fitting.scale)[0]
            k = min(len(kept_components(covariance, fitting, solver, mapper)), covariance.most_components - 1) or 1
        if k in tried:
            break
        tried.add(k)
        filled[:, top] = impute(rows[:, top], k, fitting.scale, solver)
    return filled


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


def _at_least_one(covariance: Covariance, fitting: Fitting, solver: Solver, mapper: Mapper) -> list[Component]:
    kept = kept_components(covariance, fitting, solver, mapper)
    if not kept and fitting.k == "auto":
        log.warning("No component has more variance than chance gives. PC1 is kept, but may be noise.")
        kept = kept_components(covariance, replace(fitting, k=1), solver)
    if not kept:
        raise PcaError(
            "The columns vary only in their last digit, which is rounding noise. Subtract their offsets first."
        )
    return kept


def _model(
    covariance: Covariance,
    kept: list[Component],
    columns: tuple[str, ...],
    mean: Vector,
    scale: Vector | None,
    preparation: Preparation,
    solver: Solver,
) -> Model:
    components = np.array([signed(component.weights, columns) for component in kept])
    model = Model(
        columns=columns,
        n_samples=covariance.count,
        mean=mean,
        scale=scale,
        column_variance=covariance.variances,
        components=components,
        explained_variance=np.array([component.variance for component in kept]),
        residual_variance=0.0,
        residual_norm=0.0,
        preparation=preparation,
        convergence=Convergence(solver, tuple(c.steps for c in kept), tuple(c.residual for c in kept)),
    )
    if model.k == covariance.most_components:
        return model
    trace, norm = covariance.residual(model.weights)
    is_rounding = trace < 1e-14 * model.total_variance and not model.unexplained_columns()
    return model if trace <= 0 or is_rounding else replace(model, residual_variance=trace, residual_norm=norm)
