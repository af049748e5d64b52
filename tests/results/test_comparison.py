import json

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.results.comparison import compare, preprocessed_rows
from pca_cli.running import machine
from pca_cli.values import replace
from tests.helpers import analyse, assert_close, correlated, pca, save, standardised, svd, write


def fitted(matrix, **options):
    analysis = analyse(save(matrix), **options)
    return analysis.model, preprocessed_rows(analysis)


@pytest.mark.parametrize(
    ("matrix", "options"),
    [
        (correlated(50, 4) + 1e11, {}),
        (correlated(6, 50), {"scale": True}),
        *(
            (np.where(np.eye(50, 5) > 0, np.nan, correlated(50, 5)), {"missing": policy, "k": 2})
            for policy in ("drop", "mean")
        ),
    ],
)
def test_the_reference_is_an_svd_of_the_prepared_rows(matrix, options):
    results, prepared = compare(*fitted(matrix, **options), 1e-6), matrix
    if options.get("missing") == "drop":
        prepared = matrix[~np.isnan(matrix).any(axis=1)]
    elif options.get("missing") == "mean":
        prepared = np.where(np.isnan(matrix), np.nanmean(matrix, axis=0), matrix)
    expected = svd(standardised(prepared) if options.get("scale") else prepared)[0][: len(results)]
    assert_close([(one.variance, one.sklearn_variance) for one in results], np.c_[expected, expected], rtol=1e-7)
    assert [one.agrees for one in results] == [True] * len(expected)


def test_what_is_below_the_references_rounding_is_not_called_checked():
    matrix = correlated(50, 6) * np.logspace(12, -2.5, 6)
    model = json.loads(pca("fit", save(matrix)).stdout)
    for key in ("explained_variance", "explained_variance_ratio"):
        model[key][-1] *= 0.67
    done = pca("compare-sklearn", "data.csv", "-m", write(json.dumps(model), "m.json"))
    assert done.stdout.splitlines()[-1].endswith(b"cannot check")
    assert "cannot check PC6" in done.stderr
    assert "every component" not in done.stderr


def test_a_component_that_was_asked_for_and_is_missing_fails():
    pca("fit", save(correlated(50, 4)), "-k", 2, "-o", "m.json")
    pca("compare-sklearn", "data.csv", "-m", "m.json")
    assert "PC3" in pca("compare-sklearn", "data.csv", "-m", "m.json", "-k", 3, status=4).stderr
    pca("compare-sklearn", save(correlated(50, 4, rank=2) + 1e9), "-k", 3)


def test_ties_are_compared_as_a_subspace_even_across_the_cut():
    (one,) = compare(*fitted(np.vstack([np.eye(3), -np.eye(3)]), k=1), 1e-6)
    assert (one.tied, one.agrees) == (True, True)


def test_a_turned_direction_is_caught_and_a_flipped_one_is_harmless():
    model, rows = fitted(correlated(50, 3))
    turn = np.array([[np.cos(1e-4), np.sin(1e-4), 0], [-np.sin(1e-4), np.cos(1e-4), 0], [0, 0, -1]])
    results = compare(with_parts(model, components=turn @ model.decomposition.components), rows, 1e-6)
    assert [(one.agrees, one.opposite_sign) for one in results] == [(False, False), (False, False), (True, True)]
    assert_close(results[0].angle, 1e-4, rtol=1e-5)


def test_data_too_big_for_the_reference_is_refused(monkeypatch):
    analysis = analyse(save(correlated(5000, 10)))
    monkeypatch.setattr(machine, "memory_limit", lambda: 301e6)
    with pytest.raises(PcaError, match=r"SVD of 5,000 rows of 10 columns needs about \d+ MB .* limit here is 301 MB"):
        preprocessed_rows(analysis)


def with_parts(model, **parts):
    return replace(model, decomposition=replace(model.decomposition, **parts))
