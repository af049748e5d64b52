"""The rows, index and types of the frames and arrays that a model returns."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import fit
from tests.helpers import assert_close, correlated, save


def frame_with(**columns):
    frame = pd.DataFrame(correlated(6, 3), columns=list("abc"), index=list("uvwxyz"))
    return frame.assign(**columns)


def test_a_row_that_is_filtered_out_leaves_the_frame_and_is_nan_in_the_array():
    frame = frame_with(g=pd.Categorical(list("pqpppq")), h=pd.Categorical(list("ddeedd")))
    model = fit(frame, where="g == 'p'")
    projected = model.project()
    assert list(projected.index) == list("uwxy")
    pd.testing.assert_frame_equal(projected[["g", "h"]], frame.loc[list("uwxy"), ["g", "h"]])
    assert np.isnan(model.scores()[:, 0]).tolist() == [False, True, False, False, False, True]


@pytest.mark.parametrize(
    ("options", "expected"), [({"rename": {"p": "plain"}}, ["plain", "q"]), ({"type": {"g": "text"}}, ["p", "q"])]
)
def test_a_column_that_an_option_changes_is_not_copied_from_the_callers_frame(options, expected):
    column = fit(frame_with(g=pd.Categorical(list("pq") * 3)), **options).project()["g"]
    assert column.tolist() == expected * 3
    assert column.dtype != "category"


def test_a_named_index_stays_the_index_even_if_it_is_given_a_type():
    frame = frame_with().rename_axis("id")
    assert list(fit(frame, type={"id": "text"}).project(k=1).columns) == ["PC1"]


def test_columns_from_a_file_have_the_types_that_read_csv_gives():
    others = {"count": [1, 2, 3] * 2, "gappy": [1, "", 3] * 2, "flag": ["true", "false"] * 3, "dose": [0.5, 1.5] * 3}
    projected = fit(save(correlated(6, 3), **others), exclude=list(others)).project()
    assert projected.dtypes[list(others)].astype(str).tolist() == ["int64", "Int64", "bool", "float64"]


def test_a_flag_is_nullable_only_if_a_row_cannot_be_checked():
    model = fit(correlated(30, 3), k=1, missing="drop")
    rows = correlated(3, 3)
    assert model.project(rows, diagnostics=True)["outlier"].dtype == bool
    rows[1, 0] = np.nan
    assert model.project(rows, diagnostics=True)["outlier"].dtype == "boolean"


def test_scores_are_rebuilt_from_a_frame_by_name_and_from_an_array_by_position():
    frame = frame_with(g=list("pq") * 3)
    model = fit(frame)
    rows = frame[list("abc")].to_numpy()
    assert_close(model.reconstruct(model.project()), rows)
    assert_close(model.reconstruct(model.scores(rows)), rows)
    assert_close(model.reconstruct(model.scores(rows[0])), rows[0])


@pytest.mark.parametrize(("rotate", "words"), [(None, "2 components"), ("varimax", "2 varimax components")])
def test_a_model_describes_its_rotation(rotate, words):
    assert words in repr(fit(correlated(8, 3), k=2, rotate=rotate))
