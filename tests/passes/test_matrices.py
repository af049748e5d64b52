"""A fit from a matrix of correlations or covariances."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit
from tests.helpers import assert_close, warnings_in, write
from tests.passes.measurements import measurements


@pytest.mark.parametrize("kind", ["correlation", "covariance"])
def test_correlations_are_told_from_covariances_and_count_as_scaled(kind, caplog):
    matrix = measurements().corr() if kind == "correlation" else measurements().cov()
    model = fit(matrix, matrix=24)
    assert_close(model.explained_variance, np.linalg.eigvalsh(matrix)[::-1])
    assert f"the {kind} matrix of 24 rows" in caplog.text
    assert (model.scale is not None) == (kind == "correlation")
    assert not warnings_in(caplog)


def test_columns_and_exclude_choose_among_the_variables():
    assert fit(measurements().corr(), matrix=24, columns="a,b,d", exclude="b").columns == ("a", "d")


def correlations(ab, ac, bc):
    return pd.DataFrame([[1, ab, ac], [ab, 1, bc], [ac, bc, 1]], list("abc"), list("abc"))


def test_a_singular_matrix_is_no_cause_for_a_warning(caplog):
    assert fit(correlations(0.6, 0.8, 0), matrix=50).k == 2
    assert not warnings_in(caplog, "negative")


def test_a_negative_eigenvalue_is_forgiven_only_if_rounding_explains_it(caplog):
    fit(correlations(0.71, 0.71, 0), matrix=50)  # √½, to two places
    assert warnings_in(caplog, "negative eigenvalue (-0.0041)")
    with pytest.raises(PcaError, match="cannot come from real data"):
        fit(correlations(0.75, 0.75, 0), matrix=50)


@pytest.mark.parametrize("count", [80, 50])
def test_the_count_in_an_spss_matrix_is_compared_with_the_given_one(count, caplog):
    fit(write("ROWTYPE_,VARNAME_,a,b\nN,,80,80\nCORR,a,1,0.5\nCORR,b,0.5,1\n"), matrix=count)
    assert bool(warnings_in(caplog, "gives N as 80")) == (count != 80)
