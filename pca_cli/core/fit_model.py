"""From the covariance of the prepared rows to a model."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition, signed
from pca_cli.core.model import Model, Provenance
from pca_cli.core.solver.choosing import Target, kept_components
from pca_cli.core.steps.categories import indicator_scale
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import Covariance, deviations, most_components, most_variable, rounding_noise
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.wording import option, quoted

SMALLEST_SPREAD = 1e-140  # the squares of anything smaller lose their digits


def fit_model(
    covariance: Covariance, preparation: Preparation, fitting: FitSettings, solver: Solver, target: Target | None = None
) -> tuple[Model, Covariance]:
    """The model, not yet calibrated, and the covariance that its ascent saw. `target` is for a k that is settled."""
    _check_spread(covariance, preparation.columns)
    top = most_variable(covariance.variances, fitting.top_count)
    preparation = preparation.with_top(top)
    covariance = covariance.of_columns(top).counting(
        max(covariance.count - preparation.lost_rows, min(covariance.count, 2))
    )
    mean = covariance.mean
    scale = _scale(covariance, preparation) if fitting.scale else None
    if scale is not None:
        covariance = covariance.divided_by(scale)

    target = target or Target(fitting.k, fitting.variance)
    kept, target = kept_components(
        covariance, target, solver, fitting.scale, fitting.min_k, preparation.lost_dimensions
    )
    if not kept:
        raise PcaError(
            "The columns vary only in their last digit, which is rounding noise. Subtract their offsets first."
        )
    components = np.array([signed(component.weights, preparation.columns) for component in kept])
    variances = np.array([component.variance for component in kept])
    decomposition = Decomposition(
        n_samples=covariance.n_samples,
        effective_rows=covariance.count,
        mean=mean,
        scale=scale,
        column_variance=covariance.variances,
        components=components,
        explained_variance=variances,
        residual_variance=_residual_variance(covariance, components, variances),
        lost_rows=preparation.lost_rows,
    )
    if fitting.rotate:
        decomposition = decomposition.rotated(fitting.rotate)
    decomposition = decomposition.flipped(fitting.flip)
    iterations = tuple(component.steps for component in kept)
    residuals = tuple(component.residual for component in kept)
    provenance = Provenance(target, solver, iterations, residuals, flipped=fitting.flip)
    return Model(preparation, decomposition, provenance), covariance


def _scale(covariance: Covariance, preparation: Preparation) -> Vector:
    numbers = len(preparation.columns) - preparation.indicator_count
    return np.append(deviations(covariance)[:numbers], indicator_scale(covariance.mean[numbers:], covariance.count))


def _check_spread(covariance: Covariance, names: Sequence[str]) -> None:
    variances = covariance.variances
    size = np.abs(covariance.mean)
    is_tiny = (size > 0) & (size < SMALLEST_SPREAD)  # then its variance may have underflowed to zero
    too_small = (variances < SMALLEST_SPREAD**2) & ((variances > 0) | is_tiny)
    if too_small.any():
        raise PcaError(
            f"Column {quoted(names[int(too_small.argmax())])} varies by less than the limit of {SMALLEST_SPREAD:g}. "
            f"Write it in larger units, or leave it out with {option('exclude')}."
        )
    if not variances.any():
        raise PcaError(
            f"Every column is constant, so there is no variance to analyse. Check the data and {option('columns')}."
        )


def _residual_variance(covariance: Covariance, components: Matrix, variances: Vector) -> float:
    if len(variances) >= most_components(covariance):
        return 0.0
    rest = covariance.residual_variance(components.T, variances)
    return rest if rest > rounding_noise(covariance) else 0.0
