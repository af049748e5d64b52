"""The association of a supplementary column with the scores, and the allowance for the order of the rows."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from pca_cli.core.statistics import association
from pca_cli.core.statistics.association import Correlation, CorrelationRatio, effective_share_for_test
from pca_cli.core.statistics.correlations import block_order
from tests.helpers import assert_close


def ratio_of(labels, scores=None, blocks=2):
    scores = np.arange(len(labels), dtype=float) if scores is None else np.array(scores, dtype=float)
    ratio = CorrelationRatio(k=1)
    for rows in np.array_split(np.arange(len(labels)), blocks):
        ratio.add([labels[i] for i in rows], scores[rows, None], np.ones(len(rows)))
    return ratio


def test_a_constant_column_has_no_correlation():
    correlation = Correlation()
    correlation.add(np.full(3, 7.0), np.array([[1.0], [2], [4]]), np.ones(3))
    assert correlation.result() is None


def test_group_means_are_measured_from_the_first_row():
    assert ratio_of("aabb", [10, 12, 20, 24]).means.tolist() == [[1], [12]]


@pytest.mark.parametrize("run", [1, 3, 50])
def test_the_autocorrelation_of_groups_is_cohens_kappa_between_adjacent_rows(run):
    labels = np.repeat(np.random.default_rng(0).choice(list("aabc"), 600 // run), run).tolist()
    assert_close(ratio_of(labels).autocorrelation, cohen_kappa_score(labels[:-1], labels[1:]), atol=0.01)


def test_rows_are_ignored_once_a_column_has_too_many_groups(monkeypatch):
    monkeypatch.setattr(association, "MAX_GROUPS", 2)
    assert ratio_of("abcdefgh", blocks=4).rows == 4


@pytest.mark.parametrize(
    ("first", "second", "share"), [(0.19, 0.9, 1), (0.9, -0.5, 1), (0.25, 0.8, (1 - 0.2) / (1 + 0.2))]
)
def test_a_test_of_100_rows_allows_for_autocorrelation_only_if_both_series_show_it(first, second, share):
    assert_close(effective_share_for_test(first, second, rows=100), share)  # two standard errors are 0.2


def test_the_block_order_puts_each_column_beside_those_most_like_it_whatever_their_sign():
    place = np.array([3, 0, 5, 1, 7, 4, 2, 6])  # along a chain, in which correlations fall with distance
    signs = np.array([1, -1, 1, 1, -1, 1, -1, 1])
    correlations = 0.8 ** np.abs(place[:, None] - place) * np.outer(signs, signs)
    assert place[block_order(correlations)].tolist() in ([*range(8)], [*range(8)][::-1])
