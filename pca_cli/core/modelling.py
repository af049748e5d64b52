"""From a summary of the rows to a model."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix, Vector
from pca_cli.core.model import Convergence, Model, Target, signed
from pca_cli.core.monitoring.calibration import Calibration, calibrated
from pca_cli.core.solver.choosing import kept_components
from pca_cli.core.solver.shortcuts import are_many, fewest_for
from pca_cli.core.steps.categories import indicator_scale
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import CLEAR_SHARE, Covariance, most_variable
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.settings import Conventions, Fitting, Solver
from pca_cli.values import replace
from pca_cli.wording import quoted

SMALLEST_SPREAD = 1e-140  # the squares of anything smaller lose their digits


def modelled(
    summary: Summary, preparation: Preparation, fitting: Fitting, solver: Solver, mapper: Mapper
) -> tuple[Model, Covariance]:
    """The model, and the covariance that its ascent saw."""
    saved = summary.folded() if fitting.updatable else None  # and fitted as saved, so that an update gives the same
    covariance = (saved or summary).covariance(mapper)
    _check_spread(covariance, preparation.columns)
    top = most_variable(covariance.variances, fitting.top)
    preparation = preparation.with_top(top)
    covariance = covariance.of_columns(top)
    mean = covariance.mean
    scale = _scale(covariance, preparation) if fitting.scale else None
    covariance = covariance if scale is None else covariance.divided_by(scale)

    likely = _likely_k(covariance, fitting, solver)
    likely_left = 1 - (fitting.variance or likely / covariance.most_components)
    early = _calibrating(covariance, fitting, likely_left, solver) if are_many(likely, covariance) else None
    asked = Target(fitting.k, fitting.variance)
    kept, target = kept_components(covariance, asked, solver, fitting.scale, fitting.min_k, likely)
    if not kept:
        raise PcaError(
            "The columns vary only in their last digit, which is rounding noise. Subtract their offsets first."
        )
    weights = np.array([signed(component.weights, preparation.columns) for component in kept])
    variances = np.array([component.variance for component in kept])
    rest = _residual_variance(covariance, weights, variances)
    left = rest / covariance.variances.sum()
    if left <= CLEAR_SHARE < likely_left:
        early = None  # it took savings that so faint a residual does not allow
    calibration = next(early) if early else calibrated(covariance, len(kept), fitting.scale, left, solver.seed)
    model = Model(
        columns=preparation.columns,
        n_samples=covariance.n_samples,
        effective_rows=covariance.count,
        mean=mean,
        scale=scale,
        column_variance=covariance.variances,
        components=weights,
        explained_variance=variances,
        residual_variance=rest,
        residual_norm=None if rest else 0.0,
        calibration=calibration and calibration.first(len(kept)),
        preparation=preparation,
        conventions=Conventions(),
        target=target,
        convergence=Convergence(solver, tuple(c.steps for c in kept), tuple(c.residual for c in kept)),
        summary=saved,
    )
    if model.calibration is None or covariance.has_quick_norm:
        model = with_residual_norm(model, covariance)
    return model.rotated(fitting.rotate) if fitting.rotate else model, covariance


def _likely_k(covariance: Covariance, fitting: Fitting, solver: Solver) -> int:
    if fitting.variance:
        return fewest_for(fitting.variance, covariance, solver.seed)
    return fitting.k if isinstance(fitting.k, int) else 0


def _calibrating(covariance: Covariance, fitting: Fitting, left: float, solver: Solver) -> Iterator[Calibration | None]:
    """For any k that the fit may keep. With many components a fit takes only one core, so its refit takes another."""
    k = min(fitting.k if isinstance(fitting.k, int) else len(covariance.mean), covariance.most_components)
    calibrate = partial(calibrated, k=k, is_scaled=fitting.scale, residual_share=left, seed=solver.seed)
    return covariance.mapper(calibrate, [replace(covariance, mapper=map)])


def _scale(covariance: Covariance, preparation: Preparation) -> Vector:
    numbers = len(preparation.columns) - sum(len(category.levels) for category in preparation.categories)
    return np.append(covariance.deviations[:numbers], indicator_scale(covariance.mean[numbers:], covariance.count))


def _check_spread(covariance: Covariance, names: Sequence[str]) -> None:
    variances = covariance.variances
    size = np.abs(covariance.mean)
    too_small = (variances < SMALLEST_SPREAD**2) & ((variances > 0) | ((size > 0) & (size < SMALLEST_SPREAD)))
    if too_small.any():
        raise PcaError(
            f"Column {quoted(names[int(too_small.argmax())])} varies by less than the limit of {SMALLEST_SPREAD:g}. "
            "Write it in larger units, or leave it out with --exclude."
        )
    if not variances.any():
        raise PcaError("Every column is constant, so there is no variance to analyse. Check the data and --columns.")


def _residual_variance(covariance: Covariance, weights: Matrix, variances: Vector) -> float:
    rest = covariance.residual_variance(weights.T, variances) if len(variances) < covariance.most_components else 0
    return rest if rest > covariance.noise else 0.0


def with_residual_norm(model: Model, covariance: Covariance) -> Model:
    """On a large table it costs more than the fit, and only the limit for fitted rows cannot do without it."""
    if model.residual_norm is not None:
        return model
    norm = covariance.residual_norm(model.weights, model.explained_variance, model.residual_variance)
    return replace(model, residual_norm=norm)
