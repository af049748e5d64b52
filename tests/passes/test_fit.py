import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pca_cli.errors import PcaError
from pca_cli.tables.scan import add_up
from tests.helpers import (
    analyse,
    assert_close,
    correlated,
    fitted,
    save,
    small_blocks,
    standardised,
    svd,
    to_json,
    write,
)

seeds = st.integers(0, 10_000)
tables = st.builds(correlated, st.integers(8, 30), st.integers(2, 6), seeds)


def model_of(matrix, names=None, **options):
    return fitted(save(matrix, names=names), **options)


@given(tables, seeds)
def test_row_and_column_order_do_not_matter(matrix, seed):
    random = np.random.default_rng(seed)
    rows, columns = random.permutation(len(matrix)), random.permutation(matrix.shape[1])
    model, shuffled = (
        model_of(matrix, scale=True),
        model_of(matrix[rows][:, columns], [f"v{j}" for j in columns], scale=True),
    )
    assert_close(shuffled.explained_variance, model.explained_variance)
    assert_close(shuffled.components, model.components[:, columns], atol=1e-7)


@given(tables, st.integers(-(10**9), 10**9))
def test_a_shift_changes_only_the_mean(matrix, shift):
    matrix = np.round(matrix * 1024) / 1024  # so that the shift is exact
    model, shifted = model_of(matrix), model_of(matrix + shift)
    assert_close(shifted.explained_variance, model.explained_variance)
    assert_close(shifted.mean - shift, model.mean, atol=1e-6)


@given(tables, st.lists(st.integers(-30, 30), min_size=6, max_size=6))
def test_units_do_not_matter_once_scaled(matrix, powers):
    converted = matrix * 10.0 ** np.array(powers[: matrix.shape[1]])
    assert_close(model_of(converted, scale=True).explained_variance, svd(standardised(matrix))[0])


@given(tables, st.integers(1, 6))
def test_kept_variance_plus_reconstruction_error_is_the_total(matrix, k):
    model = model_of(matrix, k=k)
    error = np.sum((matrix - model.reconstruct(model.scores(matrix))) ** 2) / (len(matrix) - 1)
    assert_close(model.explained_variance.sum() + error, matrix.var(axis=0, ddof=1).sum())
    assert_close(model.analysis.model.decomposition.residual_variance, error, atol=1e-12)


def test_fewer_components_from_a_model_equal_a_fit_of_fewer():
    matrix = correlated(30, 6)
    cut, fewer = model_of(matrix, k=5).first(2), model_of(matrix, k=2)
    documents = [json.loads(to_json(model)) for model in (cut, fewer)]
    rest = svd(matrix)[0][2:]
    for document in documents:
        assert_close([document["residual_variance"], document["residual_norm"]], [rest.sum(), np.linalg.norm(rest)])


@pytest.mark.parametrize(("share", "k"), [(0.8, 1), (0.81, 2), (1, 2)])
def test_variance_keeps_the_fewest_that_reach_it(share, k):
    assert fitted(write("a,b\n2,1\n2,-1\n-2,1\n-2,-1\n"), variance=share).k == k


@pytest.mark.parametrize(("rows", "columns", "k"), [(200, 12, 3), (40, 300, 4), (400, 60, 13)])
def test_auto_finds_the_planted_components(rows, columns, k):
    random = np.random.default_rng(0)
    signal = random.normal(size=(rows, k))[:, np.arange(columns) % k]
    assert model_of(signal + random.normal(0, 0.3, signal.shape), k="auto", scale=True).k == k


def test_auto_says_when_nothing_beats_chance(caplog):
    assert model_of(np.linalg.qr(standardised(correlated(50, 4)))[0], k="auto").k == 1
    assert "chance" in caplog.text


def test_k_above_the_rank_gives_the_real_ones(caplog):
    model = model_of(correlated(30, 5, rank=2), k=4)
    assert (model.k, model.analysis.model.decomposition.residual_variance) == (2, 0)
    assert "rank 2" in caplog.text


def test_components_lost_in_rounding_are_reported(caplog):
    large = np.round(correlated(30, 2) * 1e14)
    model = model_of(np.column_stack([large, large.sum(axis=1), correlated(30, 1, seed=1) * 1e-4]))
    assert model.k == 2
    assert "leaves part of v3 unexplained" in caplog.text


@pytest.mark.parametrize("missing", ["error", "mean"])
def test_length_hides_no_component(missing, caplog):
    random = np.random.default_rng(0)
    start = 1.7e9 + np.sort(random.integers(0, 3e7, 60_000))
    matrix = np.c_[start, start + random.integers(1, 5, 60_000), random.normal(size=(60_000, 2)).round(3) * [2, 0.25]]
    with small_blocks(100_000):
        assert_close(model_of(matrix, missing=missing).explained_variance, svd(matrix)[0], rtol=1e-7)
    assert "rank" not in caplog.text


@pytest.mark.parametrize("change", [lambda text: text[: len(text) // 2], lambda text: text.replace("1", "2")])
def test_a_file_that_changes_between_the_passes_is_noticed(change):
    analysis = analyse(save(correlated(50, 3)))
    os.replace(write(change(Path("data.csv").read_text()), "new.csv"), "data.csv")
    with pytest.raises(PcaError, match="changed while it was being read"):
        analysis.scan((), lambda block, rows: len(rows.scores), add_up)


def test_account_names_constant_and_dominant_columns(caplog):
    analyse(write("mass,width,flat\n1000,1,7\n3000,2,7\n2500,4,7\n"))
    assert "weight 0: flat" in caplog.text
    assert all(word in caplog.records[-1].message for word in ("'mass'", "--scale", "--exclude"))


@pytest.mark.parametrize(("text", "complaint"), [("a,b\n1,2\n1,2\n", "constant"), ("a,b\n1,1e-200\n2,3e-200\n", "'b'")])
def test_no_usable_variance_is_refused(text, complaint):
    with pytest.raises(PcaError, match=complaint):
        analyse(write(text))


def test_top_chooses_after_the_log_and_before_scaling():
    counts = np.random.default_rng(0).poisson([5000, 3, 4000, 1, 8], (30, 5))
    model, logged = model_of(counts, top=3, log1p=True, scale=True), np.log1p(counts)
    assert (model.columns, model.preparation.below_top) == (("v1", "v3", "v4"), ("v0", "v2"))
    assert_close(model.explained_variance, svd(standardised(logged[:, [1, 3, 4]]))[0])


def test_a_gap_outside_the_top_columns_drops_no_row():
    matrix = correlated(30, 3) * [100, 0.01, 100]
    matrix[:20, 1] = matrix[25, 0] = np.nan
    model = model_of(matrix, top=2, missing="drop")
    assert_close(model.explained_variance, svd(np.delete(matrix, 25, axis=0)[:, [0, 2]])[0])


@pytest.fixture
def gappy():
    random = np.random.default_rng(0)
    whole = correlated(200, 8, rank=2) + random.normal(0, 0.05, (200, 8))
    return whole, np.where(random.random(whole.shape) < 0.1, np.nan, whole)


def test_drop_counts_rows_and_names_the_columns_at_fault(gappy, caplog):
    complete = gappy[1][~np.isnan(gappy[1]).any(axis=1)]
    assert_close(model_of(gappy[1], missing="drop").explained_variance, svd(complete)[0])
    worst = np.isnan(gappy[1]).sum(axis=0)
    assert (
        f"Dropped {200 - len(complete)} of 200 rows for missing values, in v{worst.argmax()} ({worst.max()})"
        in caplog.text
    )


@pytest.mark.parametrize("copies", [1, 200])
def test_mean_filling_held_or_folded(gappy, copies, caplog):
    holes = np.tile(gappy[1], (copies, 1))
    with small_blocks(200_000):
        model = model_of(holes, missing="mean")
    assert_close(model.explained_variance, svd(np.where(np.isnan(holes), np.nanmean(holes, axis=0), holes))[0])
    assert f"Imputed {np.isnan(holes).sum():,} missing values" in caplog.text


@pytest.mark.parametrize("rule", [{"k": 2}, {"k": "auto", "scale": True}, {"variance": 0.99}])
def test_iterative_filling_recovers_the_gaps_of_new_rows(gappy, rule):
    whole, holes = gappy
    model = model_of(holes[:150], missing="iterative", **rule)
    errors = (model.reconstruct(model.scores(holes[150:])) - whole[150:])[np.isnan(holes[150:])]
    assert model.k == 2
    assert np.linalg.norm(errors) < 0.15 * np.linalg.norm((whole.mean(axis=0) - whole[150:])[np.isnan(holes[150:])])


def test_the_top_columns_are_filled_as_if_they_stood_alone(gappy):
    holes = gappy[1] * [1, 0.01, 1, 1, 0.01, 1, 1, 1]
    top, alone = (model_of(rows, missing="iterative", k=2, top=6) for rows in (holes, np.delete(holes, [1, 4], axis=1)))
    assert_close(top.explained_variance, alone.explained_variance, rtol=1e-6)


def test_iterative_filling_at_full_rank_is_refused(gappy):
    with pytest.raises(PcaError, match="Lower k"):
        model_of(gappy[1], missing="iterative", k=8)
