"""Quantiles and tail probabilities, against scipy.stats."""

from math import inf

import pytest
from scipy import stats

from pca_cli.core.statistics import distributions
from tests.helpers import assert_close


@pytest.mark.parametrize("alpha", [0.4, 0.01, 1e-6])
def test_each_quantile_is_exceeded_with_the_probability_alpha(alpha):
    assert_close(stats.f.sf(distributions.f_quantile(3, 17.5, alpha), 3, 17.5), alpha)
    assert_close(stats.beta.sf(distributions.beta_quantile(1.5, 8, alpha), 1.5, 8), alpha)
    assert_close(stats.chi2.sf(distributions.chi2_quantile(2.5, alpha), 2.5), alpha)
    assert_close(stats.t.sf(distributions.student_quantile(7, alpha), 7), alpha)


def test_an_f_quantile_that_is_too_large_to_compute_is_infinite():
    assert distributions.f_quantile(3, 1, 1e-30) == inf


@pytest.mark.parametrize("count", [0, 1, 4, 20])
def test_the_binomial_tail_includes_the_count_itself(count):
    assert_close(distributions.binomial_tail(count, 20, 0.1), stats.binom.sf(count - 1, 20, 0.1))


def test_no_successes_are_certain_even_if_a_success_is_impossible():
    assert distributions.binomial_tail(0, 20, 0.0) == 1
