"""The attributes and errors of the scikit-learn estimator, on tiny tables."""

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.utils import get_tags

from pca_cli.api.estimator import PCA, EstimatorError
from tests.helpers import assert_close, correlated


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_components", [2, 0.8])
def test_the_estimator_has_the_numbers_of_scikit_learns(n_components, whiten):
    rows = correlated(12, 5)
    ours, theirs = (kind(n_components, whiten=whiten).fit(rows) for kind in (PCA, decomposition.PCA))
    assert_close(ours.singular_values_, theirs.singular_values_)
    assert_close(ours.noise_variance_, theirs.noise_variance_)
    assert_close(np.abs(ours.transform(rows)), np.abs(theirs.transform(rows)), atol=1e-7)
    assert_close(ours.inverse_transform(ours.transform(rows)), theirs.inverse_transform(theirs.transform(rows)), 1e-7)


def test_by_default_a_wide_table_gets_one_component_fewer_than_its_rows(caplog):
    assert PCA().fit(correlated(4, 6)).n_components_ == 3
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_nan_is_blamed_for_an_error_only_if_it_is_not_allowed():
    rows = correlated(8, 3)
    rows[0, 0] = np.nan
    assert [get_tags(PCA(missing=policy)).input_tags.allow_nan for policy in ("error", "mean")] == [False, True]
    with pytest.raises(ValueError, match="Input X contains NaN"):
        PCA().fit(rows)
    with pytest.raises(EstimatorError, match="rotate"):
        PCA(missing="mean", rotate="sideways").fit(rows)
