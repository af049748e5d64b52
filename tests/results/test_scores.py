"""The columns and rows that `project` writes."""

import pytest

from pca_cli import PcaError, fit
from pca_cli.results.scores import Projector
from pca_cli.settings.projection import ProjectSettings
from pca_cli.settings.reading import ReadSettings
from tests.helpers import assert_close, warnings_in, write
from tests.passes.measurements import as_file, measurements


@pytest.fixture(scope="module")
def model():
    return fit(measurements(), k=2)


def test_whitened_scores_have_variance_one(model):
    assert_close(model.project(whiten=True).var(), [1, 1])


def test_rotated_scores_cannot_be_whitened():
    with pytest.raises(PcaError, match="changes nothing"):
        fit(measurements(), k=2, rotate="varimax").project(whiten=True)


def test_computed_columns_keep_their_names_in_a_clash(model, caplog):
    rows = as_file(measurements(PC1=["x"], Q=["y"], source=["z"], site=["w"]))
    header = ["source", "PC1_2", "Q_2", "source_2", "site", "PC1", "PC2", "T2", "Q", "outlier"]
    assert model.project(rows, diagnostics=True, source=True).columns.tolist() == header
    assert warnings_in(caplog, "distinct: PC1_2, Q_2")


UNLABELLED = "a,b,c,d\n20,20,20,20\n,,,\n21,21,21,21\n"
LABELLED = "name,a,b,c,d\nx,20,20,20,20\n,,,,\ny,21,21,21,21\n"


@pytest.mark.parametrize(
    ("text", "missing", "is_blank", "is_warned"),
    [
        (UNLABELLED, "drop", [False, True, False], False),
        (UNLABELLED, "error", [False, False], True),
        (LABELLED, "drop", [False, False], False),
        (LABELLED, "error", [False, False], False),
        ("a,b,c,d\n20,20,20,20\n", "error", [False], False),
    ],
)
def test_unlabelled_scores_line_up_with_their_rows_or_get_a_warning(model, text, missing, is_blank, is_warned, caplog):
    scores = model.project(write(text), missing=missing, source=True)
    assert scores["PC1"].isna().tolist() == is_blank
    assert set(scores["source"]) == {"data.csv"}
    assert [("line up" in warning) for warning in warnings_in(caplog)] == [True] * is_warned


def test_an_empty_row_is_blank_in_every_kind_of_column():
    model = fit(measurements(), k=2, missing="drop")
    scores = model.project(write(UNLABELLED.replace("21", "90")), explain=1)
    assert scores.drop(columns="causes").loc[1].isna().all()
    assert scores["outlier"][2]
    assert [bool(cause) for cause in scores["causes"][1:]] == [False, True]


def test_keep_chooses_among_the_other_columns(model):
    rows = measurements(site=["x"], none=["y"])
    assert model.project(rows, keep="none").columns.tolist() == ["none", "PC1", "PC2"]
    assert model.project(rows.drop(columns="none"), keep="none").columns.tolist() == ["PC1", "PC2"]
    with pytest.raises(PcaError, match="Those are: site, none"):
        model.project(rows, keep="a")


def test_keep_leaves_out_the_groups_only_of_new_rows():
    model = fit(measurements(), k=1, quantiles=2)
    assert "quantile" in model.project(keep="none")
    assert "quantile" not in model.project(measurements(), keep="none")


@pytest.mark.parametrize("option", [{"max_outliers": 0.1}, {"summary": "s.json"}, {}])
def test_labels_and_times_are_read_only_to_say_where_a_fault_starts(model, option):
    rows = measurements(3, name=["Ann", "Bo", "Cy"], day=["2024-01-31"])
    analysis = model.analysis.on_new_rows([as_file(rows)], ReadSettings())
    projector = Projector.of(analysis, ProjectSettings(keep=("none",), **option), "csv")
    assert projector.needed == (["name", "day"] if option else [])
