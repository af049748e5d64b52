from dataclasses import replace

import numpy as np
import pytest

from pca_cli import machine
from pca_cli.comparison import compare, preprocessed_rows
from pca_cli.errors import PcaError
from tests.helpers import analyse, assert_close, correlated, save


def fitted(matrix, **options):
    analysis = analyse(save(matrix), **options)
    return analysis.model, preprocessed_rows(analysis)


@pytest.mark.parametrize(
    ("matrix", "options"),
    [
        (correlated(50, 6) * np.logspace(-2, 12, 6), {}),
        (correlated(50, 4) + 1e11, {}),
        (correlated(6, 50), {"scale": True}),
        *(
            (np.where(np.eye(50, 5) > 0, np.nan, correlated(50, 5)), {"missing": policy, "k": 2, "top": 4})
            for policy in ("drop", "mean", "iterative")
        ),
    ],
)
def test_agreement(matrix, options):
    assert all(one.agrees for one in compare(*fitted(matrix, **options), 1e-6))


def test_ties_are_compared_as_a_subspace_even_across_the_cut():
    (one,) = compare(*fitted(np.vstack([np.eye(3), -np.eye(3)]), k=1), 1e-6)
    assert (one.tied, one.agrees) == (True, True)


def test_a_turned_direction_is_caught_and_a_flipped_one_is_harmless():
    model, rows = fitted(correlated(50, 3))
    turn = np.array([[np.cos(1e-4), np.sin(1e-4), 0], [-np.sin(1e-4), np.cos(1e-4), 0], [0, 0, -1]])
    results = compare(replace(model, components=turn @ model.components), rows, 1e-6)
    assert [(one.agrees, one.opposite_sign) for one in results] == [(False, False), (False, False), (True, True)]
    assert_close(results[0].angle, 1e-4, rtol=1e-5)


def test_data_too_big_for_the_reference_is_refused(monkeypatch):
    analysis = analyse(save(correlated(5000, 10)))
    monkeypatch.setattr(machine, "memory_limit", lambda: 301e6)
    with pytest.raises(PcaError, match="SVD of 5,000 rows of 10 columns needs about 302 MB"):
        preprocessed_rows(analysis)
