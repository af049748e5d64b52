"""The fit as a scikit-learn transformer."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted, validate_data

from pca_cli.api.frames import score_array
from pca_cli.api.keywords import python_call
from pca_cli.core.arrays import Matrix
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import CheckName, ReadSettings
from pca_cli.wording import ESTIMATOR

# An estimator analyses whatever it is given, so no check of the data may stop it.
_ACCEPT_ALL = ReadSettings(accept=get_args(CheckName))


class EstimatorError(PcaError, ValueError):
    """An error that is also a ValueError, which scikit-learn's tools expect for bad data or parameters."""


class PCA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Principal component analysis by gradient ascent. It analyses every column that it is given.

    Parameters
    ----------
    n_components : a count, a share of the variance, the name of a rule such as "auto", or None for all.
    whiten : whether to give the scores variance 1.
    scale : whether to standardise the columns first, which is PCA of the correlation matrix.
    steps : what `--transform` takes, such as "log1p" or "snv,savgol:11:2:1".
    missing : what to do with NaN: "error", "drop", "mean" or "iterative".
    rotate : a rotation such as "varimax", or None.
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        whiten: bool = False,
        scale: bool = False,
        steps: Any = None,
        missing: str = "error",
        rotate: str | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.scale = scale
        self.steps = steps
        self.missing = missing
        self.rotate = rotate

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = self._validate_rows(X, reset=True, ensure_min_samples=2, ensure_min_features=2)
        names = [str(name) for name in getattr(self, "feature_names_in_", ())]
        with self._sklearn_errors(rows):
            plan = FitPlan(_ACCEPT_ALL, self._fit_settings(rows.shape), Solver())
            self._model = Analysis.fitted([rows], plan, names=names).model
        decomposition = self._model.decomposition
        self.components_ = decomposition.view.weights.T
        self.explained_variance_ = decomposition.view.variances
        self.explained_variance_ratio_ = decomposition.view.shares
        self.singular_values_ = np.sqrt(self.explained_variance_ * (decomposition.n_samples - 1))
        self.mean_ = decomposition.mean
        self.scale_ = decomposition.scale
        self.n_components_ = decomposition.k
        self.n_samples_ = decomposition.n_samples
        self.noise_variance_ = decomposition.residual_variance / max(min(rows.shape) - decomposition.k, 1)
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        fit = self._model.decomposition
        rows = self._validate_rows(X, reset=False)
        with self._sklearn_errors(rows):
            scores = score_array(Analysis(self._model).on_new_rows([rows], _ACCEPT_ALL))
        return scores / fit.view.score_deviations if self.whiten else scores

    def inverse_transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        scores = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        if scores.shape[1] != self.n_components_:
            raise EstimatorError(f"X has {scores.shape[1]} columns, but there are {self.n_components_} components.")
        return self._model.reconstruct(scores * self._model.view.score_deviations if self.whiten else scores)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        _check_feature_names_in(self, input_features)
        return np.array(self._model.view.names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    def _validate_rows(self, X: Any, **checks: Any) -> Matrix:
        """Return X as a validated matrix. NaN and infinity are found later, as the rows are read, to save a pass."""
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        rows: Matrix = validate_data(
            self, X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False, **checks
        )
        return rows

    @contextmanager
    def _sklearn_errors(self, rows: Matrix) -> Iterator[None]:
        """Run the body so that its errors have the types and the parameter names that scikit-learn users expect."""
        try:
            with python_call(interface=ESTIMATOR):
                yield
        except PcaError as error:
            # If the data holds NaN or infinity, scikit-learn's tools expect scikit-learn's own error message.
            assert_all_finite(rows, allow_nan=self.missing != "error", input_name="X")
            raise EstimatorError(str(error)) from None

    def _fit_settings(self, shape: tuple[int, ...]) -> FitSettings:
        """Translate the estimator's parameters into the settings for data of this shape."""
        n_components = self.n_components
        is_share = isinstance(n_components, Real) and not isinstance(n_components, Integral)
        if n_components is None:
            n, d = shape
            n_components = min(n - 1, d)
        options = {"variance" if is_share else "k": n_components, "transform": self.steps}
        return FitSettings.from_options(options | {"scale": self.scale, "missing": self.missing, "rotate": self.rotate})
