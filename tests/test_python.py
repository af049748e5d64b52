"""Python callers get what they ask for."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pca_cli.errors import PcaError, UsageError
from pca_cli.files.model_json import load_model, save_model
from pca_cli.fitting import fit
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings import Fitting, Reading, Solver
from tests.helpers import assert_close, assert_same_directions, correlated, save, svd, write

MATRIX = correlated(30, 12)
FRAME = pd.DataFrame(MATRIX, columns=list("abcdefghijkl"))


@pytest.mark.parametrize("data", [lambda: Path(save(MATRIX)), MATRIX.copy, FRAME.copy, MATRIX.tolist])
def test_files_frames_and_arrays_give_one_model_and_stay_as_they_were(data):
    model = fit(given := data(), fitting=Fitting(k=np.int64(3)))
    assert_same_directions(model.components, svd(MATRIX)[1][:3])
    assert np.array_equal(given, data())


def test_a_frame_has_text_gaps_and_labelled_rows():
    frame = FRAME.assign(kind="x", when=pd.Timestamp("2020-01-01"), a=FRAME.a.mask(FRAME.index == 4).astype("Float64"))
    frame = frame.set_axis([f"s{i}" for i in range(30)])
    with pytest.raises(PcaError, match="the frame, row 5, column 'a': the value is missing"):
        fit(frame)
    frame.loc["Total", list(FRAME)] = frame[list(FRAME)].sum()
    model = fit(frame, fitting=Fitting(missing="drop"))
    assert_close(model.explained_variance, svd(np.delete(MATRIX, 4, axis=0))[0][:10])
    assert np.isnan(model.scores(frame)[:, 0]).tolist() == [i == 4 for i in range(31)]


@pytest.mark.parametrize("exclude", ["12", 12, ["l"], np.array(["l"])])
def test_one_name_is_not_a_list_of_letters(exclude):
    assert fit(FRAME, fitting=Fitting(exclude=exclude)).columns == tuple("abcdefghijk")


def test_reading_takes_the_words_of_the_options():
    model = fit(
        write("a\tb\n1\t2\n-9\t5\n3\t7\n"), reading=Reading(delimiter="tab", na=-9), fitting=Fitting(missing="drop")
    )
    assert_close(model.mean, [2, 4.5])


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        (Fitting, "k", 0.9),
        (Fitting, "k", True),
        (Fitting, "k", "3"),
        (Fitting, "missing", "median"),
        (Fitting, "scale", "no"),
        (Fitting, "top", 2.5),
        (Reading, "decimal", ";"),
        (Reading, "header", 0),  # which to pandas means the first row
        (Solver, "name", "svd"),
    ],
)
def test_a_wrong_setting_is_named(kind, field, value):
    with pytest.raises(UsageError, match=f"{field} must be .*not {value!r}"):
        kind(**{field: value})


def test_scores_go_by_name_and_by_width():
    model = fit(FRAME, fitting=Fitting(k=2))
    assert_close(model.scores(FRAME.iloc[:, ::-1].assign(note="x")), (MATRIX - MATRIX.mean(axis=0)) @ model.weights)
    assert model.scores(MATRIX[0]).shape == (2,)
    for rows in (np.ones((1, 1)), FRAME.drop(columns="c"), FRAME.assign(c="text"), MATRIX * np.nan):
        with pytest.raises(PcaError):
            model.scores(rows)


def test_a_model_goes_to_a_path():
    save_model(model := fit(MATRIX), Path("m.json"))
    assert np.array_equal(load_model(Path("m.json")).components, model.components)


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
    script = f"import csv, pca_cli.fitting as f; print(f.fit({path!r}).n_samples, csv.field_size_limit())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"30 {csv.field_size_limit()}\n"
    assert csv.field_size_limit() == 131_072
