"""Fits a model to the covariance of the prepared rows."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition, with_standard_sign
from pca_cli.core.model import Model, Provenance
from pca_cli.core.solver.choosing import Target, choose_components
from pca_cli.core.steps.categories import indicator_scale
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import (
    Covariance,
    deviations_for_scaling,
    max_components,
    most_variable,
    rounding_noise,
)
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.wording import option, quoted

MIN_DEVIATION = 1e-140  # the square of a smaller standard deviation would lose digits to underflow


def fit_model(
    covariance: Covariance, preparation: Preparation, fitting: FitSettings, solver: Solver, target: Target | None = None
) -> tuple[Model, Covariance]:
    """Select the columns, scale them, find the components, and rotate them if that was asked for.

    Return the model, whose outlier limits are not yet calibrated, and the selected and scaled covariance that the
    solver used. Pass `target` if the number of components has been chosen already.
    """
    _check_spread(covariance, preparation.columns)
    top = most_variable(covariance.variances, fitting.top_count)
    preparation = preparation.with_top(top)
    # Removed effects use up degrees of freedom, but never bring the count below the two rows that a variance needs.
    effective_rows = max(covariance.count - preparation.lost_rows, min(covariance.count, 2))
    covariance = covariance.of_columns(top).with_count(effective_rows)
    mean = covariance.mean
    scale = _column_scale(covariance, preparation) if fitting.scale else None
    if scale is not None:
        covariance = covariance.divided_by(scale)

    target = target or Target(fitting.k, fitting.variance)
    kept, target = choose_components(
        covariance, target, solver, fitting.scale, fitting.min_k, preparation.lost_dimensions
    )
    if not kept:
        raise PcaError(
            "The columns vary only in their last digit, which is rounding noise. Subtract their offsets first."
        )
    components = np.array([with_standard_sign(component.weights, preparation.columns) for component in kept])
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


def _column_scale(covariance: Covariance, preparation: Preparation) -> Vector:
    """Return the divisor of each column (d). The numeric columns come first, and then the indicators of categories."""
    n_numeric = len(preparation.columns) - preparation.indicator_count
    numeric_scale = deviations_for_scaling(covariance)[:n_numeric]
    category_scale = indicator_scale(covariance.mean[n_numeric:], covariance.count)
    return np.append(numeric_scale, category_scale)


def _check_spread(covariance: Covariance, names: Sequence[str]) -> None:
    """Raise PcaError if a column varies too little for floating-point arithmetic, or if every column is constant."""
    variances = covariance.variances
    magnitude = np.abs(covariance.mean)
    # The variance of a column with tiny values may have underflowed to zero.
    is_tiny = (magnitude > 0) & (magnitude < MIN_DEVIATION)
    too_small = (variances < MIN_DEVIATION**2) & ((variances > 0) | is_tiny)
    if too_small.any():
        raise PcaError(
            f"Column {quoted(names[int(too_small.argmax())])} varies by less than the limit of {MIN_DEVIATION:g}. "
            f"Multiply it by a large constant, or leave it out with {option('exclude')}."
        )
    if not variances.any():
        raise PcaError(
            f"Every column is constant, so there is no variance to analyse. Check the data and {option('columns')}."
        )


def _residual_variance(covariance: Covariance, components: Matrix, variances: Vector) -> float:
    """Return the variance that the `components` (k × d) leave unexplained, or 0 if it is only rounding noise."""
    if len(variances) >= max_components(covariance):
        return 0.0
    unexplained = covariance.residual_variance(components.T, variances)
    return unexplained if unexplained > rounding_noise(covariance) else 0.0
