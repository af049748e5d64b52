"""Python callers get the command's answers, in the shapes that they expect."""

import csv
import io
import pickle
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

import pca_cli
from pca_cli import PcaError, fit, load
from pca_cli.core.monitoring import calibration
from pca_cli.errors import UsageError
from pca_cli.running.threads import one_blas_thread
from pca_cli.wording import as_option
from tests.helpers import (
    SAMPLES,
    WINE,
    assert_close,
    assert_same_directions,
    correlated,
    pca,
    save,
    svd,
    to_json,
    write,
)

MATRIX = correlated(30, 12)
FRAME = pd.DataFrame(MATRIX, columns=list("abcdefghijkl"))
SCORES = (MATRIX - MATRIX.mean(axis=0)) @ svd(MATRIX)[1][:2].T


@pytest.mark.parametrize(
    "data", [lambda: Path(save(MATRIX)), MATRIX.copy, FRAME.copy, MATRIX.tolist, lambda: pl.from_pandas(FRAME)]
)
def test_files_frames_and_arrays_give_one_model_and_stay_as_they_were(data):
    given = data()
    model = fit(given, k=np.int64(2))
    assert_same_directions(model.components, svd(MATRIX)[1][:2])
    assert_same_directions(model.scores(given).T, SCORES.T)
    assert np.array_equal(given, data())


# Each group holds options that cannot go with each other.
FITTING_OPTIONS = [
    [
        {"k": 2},
        {"k": 3, "rotate": "promax"},
        {"variance": 0.8},
        {"k": "auto"},
        {"k": "cv"},
        {"k": 2, "solver": "plain"},
    ],
    [{}, {"scale": True}, {"top": 4}, {"categorical": "dose"}, {"row_weights": "w"}, {"robust": True}, {"seed": 3}],
    [{}, {"log1p": True}, {"transform": "clr"}, {"transform": "log,pareto"}, {"transform": "snv,savgol:3:1:0"}],
    [{"missing": policy, "na": -999} for policy in ("drop", "mean", "iterative")],
    [{}, {"exclude": "v1"}, {"columns": "v0:v4"}, {"drop_rows": "s1*"}, {"rows": "s*,t3"}],
    [{}, {"below_limit": "half"}, {"accept": "rows"}, {"jobs": 1}, {"tol": 1e-9}, {"meta": "meta.csv"}],
]
USING_OPTIONS = [
    {},
    {"whiten": True},
    {"reconstruct": True},
    {"explain": 2, "alpha": 0.2},
    {"keep": "none"},
    {"diagnostics": True},
]


def study(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(np.exp(correlated(rows, 6, seed=1, rank=2) / 8 + random.normal(0, 0.05, (rows, 6))))
    frame = frame.add_prefix("v").assign(dose=np.arange(rows) % 3 + 1.0, w=random.uniform(1, 2, rows))
    frame.insert(0, "name", [f"{'st'[i % 7 == 3]}{i}" for i in range(rows)])
    frame.loc[4, "v2"] = -999
    return frame


def as_flags(options):
    return [
        as_option(name) + ("" if value is True else f"={value}").replace("=", "=" * (name != "k"))
        for name, value in options.items()
    ]


def outcome_of(call):
    try:
        return call()
    except PcaError as error:
        return error


@settings(max_examples=40)
@given(st.tuples(*map(st.sampled_from, FITTING_OPTIONS)), st.sampled_from(USING_OPTIONS), st.booleans())
def test_every_option_gives_the_commands_answer(groups, using, on_new_rows):
    options = {name: value for group in groups for name, value in group.items()}
    old, new = study(60, 0), study(25, 1)
    old.to_csv("old.csv", index=False)
    new.astype({"dose": int}).to_csv("new.csv", index=False)
    old[["name"]].assign(batch="b").to_csv("meta.csv", index=False)
    model = outcome_of(lambda: fit(old, **options))
    if isinstance(model, PcaError):
        pca("project", "old.csv", *as_flags(options), status=model.status)
        return
    pca("project", "old.csv", *as_flags(options), "-o", "unused.csv")
    fit("old.csv", **options).save("m.json")
    assert Path("m.json").read_bytes() == to_json(model)
    ours = outcome_of(lambda: model.project(*[new] * on_new_rows, **using))
    arguments = ["new.csv", "-m", "m.json"] if on_new_rows else ["old.csv", *as_flags(options)]
    done = pca("project", *arguments, *as_flags(using), status=ours.status if isinstance(ours, PcaError) else 0)
    if not isinstance(ours, PcaError):
        theirs = pd.read_csv(io.BytesIO(done.stdout), skip_blank_lines=False)
        written = pd.read_csv(io.StringIO(ours.to_csv(index=False)), skip_blank_lines=False)
        pd.testing.assert_frame_equal(written, theirs, check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("name", ["variance", "top", "loadings", "communalities", "adequacy", "supplementary"])
def test_a_table_is_the_commands_csv(name):
    printed = pca("components", WINE, "--scale", "-k", 3, "--rotate", "varimax", "--show", name, "--format", "csv")
    ours = fit(WINE, scale=True, k=3, rotate="varimax").table(name)
    expected = pd.read_csv(io.BytesIO(printed.stdout))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(ours.to_csv())), expected)


def test_a_frame_has_text_gaps_and_labelled_rows():
    frame = FRAME.assign(kind="x", when=pd.Timestamp("2020-01-01"), a=FRAME.a.mask(FRAME.index == 4).astype("Float64"))
    frame = frame.set_axis([f"s{i}" for i in range(30)])
    with pytest.raises(PcaError, match=r"the frame, row 5, column 'a': the value is missing. Choose missing='drop'"):
        fit(frame)
    frame.loc["Total", list(FRAME)] = frame[list(FRAME)].sum()
    model = fit(frame, missing="drop")
    assert_close(model.explained_variance, svd(np.delete(MATRIX, 4, axis=0))[0][:10])
    assert np.isnan(model.scores(frame)[:, 0]).tolist() == [i in (4, 30) for i in range(31)]
    projected = model.project(frame.assign(kind="=1+1"), k=1)
    pd.testing.assert_frame_equal(projected[["kind", "when"]], frame.assign(kind="=1+1")[["kind", "when"]][:30])


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(30) ** 3, name="mass"),
        pd.date_range("2020", periods=30),
        pd.MultiIndex.from_product([[10, 500], range(15)], names=["plot", None]),
    ],
)
def test_an_index_is_kept_and_never_analysed(index):
    projected = fit(FRAME.set_axis(index), k=2).project(FRAME.set_axis(index)[::-1])
    assert projected.index.equals(index[::-1])
    assert_same_directions(projected.to_numpy().T, SCORES[::-1].T)


def test_categories_and_periods_are_carried():
    frame = FRAME.assign(
        plot=pd.Categorical(np.arange(30) % 3 * 100), when=pd.period_range("1990", periods=30, freq="Y")
    )
    assert fit(frame).columns == tuple(FRAME)
    assert fit(
        pl.from_pandas(FRAME).with_columns(plot=pl.Series(["1", "2"] * 15, dtype=pl.Categorical))
    ).columns == tuple(FRAME)


def test_new_rows_keep_the_conventions_of_the_fit():
    marked = MATRIX.copy()
    marked[0, 0] = -999
    model = fit(marked, k=2, na=-999, missing="mean")
    filled = np.where(marked == -999, MATRIX[1:, 0].mean(), marked)
    expected = (filled - filled.mean(axis=0)) @ model.components.T
    assert_close(model.scores(marked), expected, atol=1e-12)
    assert_close(model.scores(np.ma.masked_array(MATRIX, marked == -999)), expected, atol=1e-12)
    written = FRAME.map(lambda value: repr(value).replace(".", ","))
    assert_same_directions(fit(written, k=2, decimal=",").scores(written).T, SCORES.T)


def test_scores_go_by_name_and_by_width():
    model = fit(FRAME, k=2)
    expected = (MATRIX - MATRIX.mean(axis=0)) @ model.components.T
    assert_close(model.scores(FRAME.iloc[:, ::-1].assign(note="x")), expected)
    assert_close(model.scores(pl.from_pandas(FRAME.iloc[:, ::-1])), expected)
    assert_close(model.scores(FRAME.iloc[3][::-1]), expected[3])
    assert_close(model.scores(MATRIX[3]), expected[3])
    for rows in (np.ones((1, 1)), FRAME.drop(columns="c"), FRAME.assign(c="text"), MATRIX * np.nan, [[1], [1, 2]]):
        with pytest.raises(PcaError):
            model.scores(rows)


def test_an_array_is_all_measurements():
    counted = np.column_stack([np.arange(30), MATRIX])
    assert_close(fit(counted, k=2).scores(counted).var(axis=0, ddof=1), svd(counted)[0][:2])


def test_an_index_names_the_variables_when_transposed():
    genes = FRAME.set_axis([f"g{i}" for i in range(30)])
    model = fit(genes, k=2, transpose=True)
    assert model.columns == tuple(genes.index)
    assert model.project(genes[::-1])["sample"].tolist() == list(FRAME)
    assert_close(model.scores(genes[::-1]).var(axis=0, ddof=1), svd(MATRIX.T)[0][:2])


def test_a_rotated_model_is_one_solution():
    model = fit(FRAME, k=3, rotate="varimax")
    centred = MATRIX - MATRIX.mean(axis=0)
    assert_close(model.scores(FRAME), centred @ model.components.T, atol=1e-12)
    loadings = np.cov(centred.T, model.scores().T)[:12, 12:]
    assert_close(model.explained_variance, (loadings**2).sum(axis=0))
    assert_close(model.shares, model.explained_variance / centred.var(axis=0, ddof=1).sum())


def test_figures_and_pages_come_back():
    model = fit(SAMPLES / "genes.csv", transpose=True, log1p=True, k=2)
    figure = model.plot(kind="biplot", color="treatment", meta=SAMPLES / "samples.csv", names="symbol", size=(6, 5))
    assert isinstance(figure, Figure)
    assert figure.axes[0].get_legend().get_title().get_text() == "treatment"
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "transpose=True" in model.report(title="Genes")
    assert repr(model).startswith("<PcaModel: 2 components")
    with pytest.raises(UsageError, match="drop_rows= would change the fitted rows"):
        model.plot(drop_rows="S01")


def test_calibration_waits_until_it_is_needed_and_runs_once():
    with mock.patch.object(calibration, "cross_validate_q", wraps=calibration.cross_validate_q) as calibrate:
        model = fit(FRAME, k=2)
        model.project(FRAME)
        model.table("loadings")
        assert calibrate.call_count == 0
        model.project(FRAME, diagnostics=True)
        model.save("m.json")
    assert calibrate.call_count == 1


def test_a_pickle_is_the_saved_model_without_the_rows():
    model = fit(FRAME.assign(name="secret"), k=2)
    assert b"secret" not in pickle.dumps(model)
    assert to_json(pickle.loads(pickle.dumps(model))) == to_json(model)


def test_reading_fitting_and_solver_keywords_reach_the_saved_model():
    path = write("a\tb\n1\t2\n-9\t5\n3\t7\n4\t4\n")
    model = fit(path, delimiter="tab", na=-9, missing="drop", solver="plain", k=1)
    assert_close(model.mean, [8 / 3, 13 / 3])
    model.save(Path("m.json"))
    assert b'"name":"plain"' in Path("m.json").read_bytes()
    assert np.array_equal(load(Path("m.json")).components, model.components)


@pytest.mark.parametrize("exclude", ["12", 12, ["l"], np.array(["l"])])
def test_one_name_is_not_a_list_of_letters(exclude):
    assert fit(FRAME, exclude=exclude).columns == tuple("abcdefghijk")


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("k", 0.9),
        ("k", True),
        ("k", "3"),
        ("missing", "median"),
        ("scale", "no"),
        ("top", 2.5),
        ("decimal", ";"),
        ("header", 0),
        ("scale", 0),
        ("solver", "fast"),
    ],
)
def test_a_wrong_setting_is_named(keyword, value):
    with pytest.raises(UsageError, match=f"{keyword}( must be|= takes) .*not {value!r}"):
        fit(FRAME, **{keyword: value})


def test_a_misspelt_keyword_is_named():
    with pytest.raises(UsageError, match=r"no keyword 'scal'. Did you mean scale"):
        fit(FRAME, scal=True)


def test_the_estimator_passes_scikit_learns_checks():
    results = check_estimator(pca_cli.PCA(), on_fail=None, on_skip=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("options", [{"n_components": 3}, {"n_components": 0.9, "whiten": True}, {}])
def test_the_estimator_agrees_with_scikit_learns(options):
    coded = FRAME.assign(year=np.arange(1990, 2020), a=FRAME.a.mask(FRAME.index == 3, -999))
    ours, theirs = pca_cli.PCA(**options).fit(coded), PCA(svd_solver="full", **options).fit(coded)
    for name in ("explained_variance_", "explained_variance_ratio_", "singular_values_", "mean_", "noise_variance_"):
        assert_close(getattr(ours, name), getattr(theirs, name), rtol=1e-8)
    assert_same_directions(ours.transform(coded).T, theirs.transform(coded).T)
    assert_close(ours.inverse_transform(ours.transform(coded)), theirs.inverse_transform(theirs.transform(coded)), 1e-7)


def test_the_estimator_works_in_a_pipeline():
    wines = pd.read_csv(WINE)
    cultivars = wines.pop("cultivar")
    ours = make_pipeline(pca_cli.PCA(2, scale=True), LogisticRegression()).set_output(transform="pandas")
    ours = pickle.loads(pickle.dumps(clone(ours).fit(wines, cultivars)))
    theirs = make_pipeline(StandardScaler(), PCA(2), LogisticRegression()).fit(wines, cultivars)
    assert list(ours[0].transform(wines)) == ["PC1", "PC2"]
    assert (ours.predict(wines) == theirs.predict(wines)).all()
    with pytest.raises(ValueError, match="n_components must be"):
        pca_cli.PCA(0).fit(wines)


def test_overlapping_fits_give_blas_its_threads_back():
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        one_blas_thread.__enter__()  # a fit that starts first, and ends first
        with one_blas_thread:
            one_blas_thread.__exit__()
            assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}
        assert threadpool_info() == before


def test_the_csv_module_is_left_as_it_was():
    path = save(MATRIX, note=["x" * 200_000] + ["y"] * 29)
    script = f"import csv, pca_cli; print(pca_cli.fit({path!r}).n_samples, csv.field_size_limit())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"30 {csv.field_size_limit()}\n"
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize(
    ("values", "written"),
    [
        (pd.to_datetime(["2024-01-02", None, "2024-01-02"]), ["2024-01-02", "", "2024-01-02"]),
        (
            pd.to_datetime(["2024-01-02 00:00", "2024-01-02 03:04", None]),
            ["2024-01-02 00:00:00", "2024-01-02 03:04:00", ""],
        ),
        (pd.to_datetime([0, 500, None], unit="ms"), ["1970-01-01 00:00:00", "1970-01-01 00:00:00.500000", ""]),
        (pd.to_datetime(["2024-01-02 03:04"] * 3).tz_localize("UTC"), ["2024-01-02 03:04:00+00:00"] * 3),
        (pd.Categorical([20, None, 10]), ["20", "", "10"]),
        (pd.array(["b", None, "b"], "string"), ["b", "", "b"]),
        (np.array([1, True, None], object), ["1", "True", ""]),
    ],
)
def test_a_frames_labels_read_as_they_would_in_a_file(values, written):
    table = fit(pd.DataFrame({"label": values, "a": [1.5, 2, 4], "b": [3, 1.5, 2]}), exclude="label").analysis.table
    assert table.head_of("label").texts == written
