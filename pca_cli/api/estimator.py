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

_AS_IT_IS = ReadSettings(accept=get_args(CheckName))


class EstimatorError(PcaError, ValueError):
    """scikit-learn's tools expect a ValueError for bad data and bad parameters."""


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
        rows = self._validated(X, reset=True, ensure_min_samples=2, ensure_min_features=2)
        names = [str(name) for name in getattr(self, "feature_names_in_", ())]
        with self._in_its_own_terms(rows):
            plan = FitPlan(_AS_IT_IS, self._fitting(rows.shape), Solver())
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
        rows = self._validated(X, reset=False)
        with self._in_its_own_terms(rows):
            scores = score_array(Analysis(self._model).on_new_rows([rows], _AS_IT_IS))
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

    def _validated(self, X: Any, **checks: Any) -> Matrix:
        """The cells are checked as they are read, which saves a pass over them here."""
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        rows: Matrix = validate_data(
            self, X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False, **checks
        )
        return rows

    @contextmanager
    def _in_its_own_terms(self, rows: Matrix) -> Iterator[None]:
        try:
            with python_call(front=ESTIMATOR):
                yield
        except PcaError as error:
            # Where NaN or infinity is the fault, scikit-learn's tools expect its own words for that.
            assert_all_finite(rows, allow_nan=self.missing != "error", input_name="X")
            raise EstimatorError(str(error)) from None

    def _fitting(self, shape: tuple[int, ...]) -> FitSettings:
        wanted = self.n_components
        is_share = isinstance(wanted, Real) and not isinstance(wanted, Integral)
        if wanted is None:
            n, d = shape
            wanted = min(n - 1, d)
        options = {"variance" if is_share else "k": wanted, "transform": self.steps}
        return FitSettings.from_options(options | {"scale": self.scale, "missing": self.missing, "rotate": self.rotate})
