"""The check against scikit-learn catches real differences, and allows for ties and rounding."""

import json

import numpy as np
import pytest

from pca_cli import fit
from pca_cli.errors import PcaError
from pca_cli.results.comparison import compare, preprocessed_rows, report_agreement
from pca_cli.running import machine
from pca_cli.settings.reading import ReadSettings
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


def with_deviations(*deviations):
    """Six rows whose components are the columns, with these standard deviations."""
    return np.sqrt(2.5) * np.vstack([np.diag(deviations), -np.diag(deviations)])


@pytest.fixture(scope="module")
def model_of():
    """A model whose components are the three columns, with the given standard deviations."""
    model = fit(with_deviations(3, 2, 1)).analysis.model
    return lambda *deviations, **parts: with_parts(model, explained_variance=np.square(deviations), **parts)


def turned(angle):
    return np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


@pytest.mark.parametrize("unit", [1e-3, 1e3])
@pytest.mark.parametrize(("gap", "is_tied"), [(0.9e-4, True), (1.1e-4, False)])
def test_components_may_mix_only_if_their_variances_differ_by_under_a_ten_thousandth(model_of, gap, is_tied, unit):
    deviations = unit * np.sqrt([1 + gap, 1, 0.25])
    first = compare(model_of(*deviations, components=-turned(0.3)), with_deviations(*deviations), 1e-6)[0]
    assert (first.tied, first.agrees) == (is_tied, is_tied)
    assert first.shown[5] == ("tied" if is_tied else "opposite")
    assert first.opposite_sign != is_tied


def test_the_allowance_is_what_the_svds_rounding_does_to_a_variance(model_of):
    last = compare(model_of(1e8, 1e4, 10), with_deviations(1e8, 1e4, 10), 1e-6)[2]
    error = 20 * np.finfo(float).eps * 1e8
    assert last.allowance == pytest.approx(((10 + error) ** 2 - 100) / 100, rel=1e-6)
    assert last.shown[1:3] + last.shown[5:] == ("100", "100", "same", "yes")


def test_a_small_turn_cannot_be_checked_if_the_svds_rounding_could_cause_it(model_of):
    mixes_the_small_ones = turned(1e-4)[::-1, ::-1]
    model = model_of(1e8, 2e-3, 1e-3, components=mixes_the_small_ones)
    assert [one.agrees for one in compare(model, with_deviations(1e8, 2e-3, 1e-3), 1e-6)] == [True, None, None]


@pytest.mark.parametrize(("deviation", "is_missed"), [(1e-9, False), (1e-7, True)])
def test_a_missing_component_must_stand_above_the_rounding_of_the_data(model_of, deviation, is_missed):
    # Floats near 1e10 are 2e-6 apart, which is 2e-9 of the scale.
    model = model_of(3, 2, components=np.eye(3)[:2], mean=np.full(3, 1e10), scale=np.full(3, 1e3))
    missing = compare(model, with_deviations(3, 2, deviation), 1e-6)[2:]
    assert [(one.shown[1], np.degrees(one.angle)) for one in missing] == [("missing", 90)] * is_missed


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"scale": True, "row_weights": "v0"}])
def test_standard_scaler_is_mentioned_only_where_it_could_be_used(options, caplog):
    report_agreement(analyse(save(correlated(9, 3)), **options), [], 1e-6)
    assert ("StandardScaler" in caplog.text) == (options == {"scale": True})


def test_new_rows_with_weights_are_centred_on_their_own_mean():
    rows = correlated(9, 3)
    analysis = analyse(save(rows), row_weights="v0")
    shifted = preprocessed_rows(analysis.on_new_rows([save(rows + np.array([0, 5, 5]), "new.csv")], ReadSettings()))
    assert_close(np.cov(shifted.T), np.cov(rows[:, 1:].T, aweights=rows[:, 0]))


def test_only_a_robust_model_leaves_rows_out_of_a_longer_table():
    rows = correlated(30, 3)
    rows[-1] += 100
    analysis = fit(rows[:20], k=1).analysis
    assert len(preprocessed_rows(analysis.on_new_rows([rows], ReadSettings()))) == 30


def test_the_svd_needs_room_for_five_copies_of_the_rows_and_of_their_square(monkeypatch):
    rows = correlated(20, 10)
    analysis = fit(rows, k=1).analysis
    needed = 5 * rows.nbytes + 5 * rows[:10].nbytes
    monkeypatch.setattr(machine, "memory_limit", lambda: machine.BASE_MEMORY + 0.9 * needed)
    with pytest.raises(PcaError, match="SVD of 20 rows"):
        preprocessed_rows(analysis)
    assert len(preprocessed_rows(analysis.on_new_rows([rows[:10]], ReadSettings()))) == 10
