"""Gathering the rows to draw: their numbers and groups, the sample of a large table, and the rows that are named."""

import numpy as np
import pytest

from pca_cli.core.statistics import thinning
from pca_cli.errors import PcaError
from pca_cli.results.plots import points as gathering
from pca_cli.results.plots.points import PointGroups, gather
from pca_cli.settings.plots import PlotSettings
from pca_cli.values import replace
from tests.helpers import analyse, assert_close, correlated, save, small_blocks
from tests.results.plots.helpers import numbered, points_of, table


@pytest.fixture
def small_sample(monkeypatch):
    """Sample any table of over 30 rows."""
    monkeypatch.setattr(thinning, "MAX_DRAWN_POINTS", 30)
    monkeypatch.setattr(gathering, "MAX_DRAWN_POINTS", 30)


@pytest.fixture
def with_a_gap():
    """Eight named rows, of which the third has no scores."""
    matrix = correlated(8, 3)
    matrix[2, 0] = np.nan
    with small_blocks(130):
        yield table(matrix, {"missing": "drop"}, name=list("abcdefgh"))


def test_a_row_keeps_its_number_when_an_earlier_row_has_no_scores(with_a_gap):
    points = points_of(with_a_gap, row="b, g..h")
    assert points.rows.numbers.tolist() == [1, 2, 4, 5, 6, 7, 8]
    assert points.labels() == list("abdefgh")
    assert points.named == (2, 7, 8)
    assert not points.sampling_note


@pytest.mark.parametrize(("row", "complaint"), [("c", "'c' has missing values"), (",", "no row is labelled ','")])
def test_a_row_that_cannot_be_drawn_cannot_be_named(with_a_gap, row, complaint):
    with pytest.raises(PcaError, match=complaint):
        points_of(with_a_gap, row=row)


def test_up_to_120_rows_can_be_named():
    analysis = table(correlated(121, 2))
    assert len(points_of(analysis, row="1..120").named) == 120
    with pytest.raises(PcaError, match="more than the 120"):
        points_of(analysis, row="1..121")


@pytest.mark.parametrize(("label", "expected"), [(None, list("abcd")), ("G", list("uvuv")), ("none", [""] * 4)])
def test_the_labels_come_from_the_column_that_is_asked_for(label, expected):
    assert points_of(table(name=list("abcd"), g=list("uvuv")), label=label).labels() == expected


def test_groups_beyond_the_limit_are_not_counted(monkeypatch):
    monkeypatch.setattr(gathering, "MAX_GROUPS", 2)
    groups = PointGroups()
    assert groups.add(["a", "b", "a"]).tolist() == [0, 1, 0]
    assert groups.add(["b", "c"]).tolist() == [1, -1]
    assert groups.add(["d"]).tolist() == [-1]
    assert groups.sizes == {"a": 2, "b": 2}


def test_points_can_be_coloured_again_by_another_column_or_by_none():
    points = points_of(table(g=list("abab"), h=list("uuuv")), color="g", shape="h")
    assert points.coloured_by("h").groups.sizes == {"u": 3, "v": 1}
    assert points.coloured_by(None).groups.sizes == {"": 4}


def test_numbers_and_class_codes_have_amounts_and_words_have_none():
    analysis = table(fit={"type": "code=group"}, dose=[0.5, 1.5, 2.5], code=[7, 8, 7], word=list("abc"))
    points = points_of(analysis, color="dose", x="code", shape="word")
    assert_close(points.amounts("dose"), [0.5, 1.5, 2.5])
    assert_close(points.amounts("code"), [7, 8, 7])
    assert np.isnan(points.amounts("word")).all()


def rare_rows_kept(points):
    return np.count_nonzero(points.rows.numbers <= 40)


@pytest.mark.parametrize(
    ("options", "keeps_all"),
    [
        ({"color": "g"}, True),
        ({"x": "g"}, True),
        ({"x": "g", "color": "same"}, False),
        ({"x": "g", "kind": "control"}, False),
    ],
)
def test_a_sample_keeps_the_rare_groups_of_the_colours_or_else_of_the_boxes(small_sample, options, keeps_all):
    points = points_of(table(correlated(240, 2), g=["rare"] * 40 + ["usual"] * 200, same=["a"] * 240), **options)
    assert (rare_rows_kept(points) == 40) == keeps_all
    assert points.count == 240
    assert f"{len(points.rows.xy)} is drawn, which keeps the extremes" in points.sampling_note
    assert "worst outliers" in replace(points, rows=replace(points.rows, excess=points.rows.numbers)).sampling_note


def test_a_column_with_too_many_groups_does_not_stop_the_sampling(small_sample, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_GROUPS", 190)
    assert len(points_of(table(correlated(200, 2), g=numbered("g", 200)), color="g").rows.xy) < 190


def test_a_sample_does_not_depend_on_the_units(small_sample):
    analysis = table(correlated(200, 2))

    def sample(unit):
        return gather(analysis, PlotSettings(), lambda rows: unit * rows.scores, np.full(2, unit)).rows.numbers

    assert sample(1).tolist() == sample(1024).tolist()


def test_a_sample_that_happens_to_keep_every_row_is_not_mentioned(small_sample):
    assert not points_of(table(correlated(40, 2))).sampling_note


def test_colouring_by_an_analysed_column_gets_a_warning(caplog):
    points_of(analyse(save(correlated(6, 3))), color="v1")
    assert "'v1' colours the points" in caplog.text


def test_a_row_can_be_named_by_a_column_that_does_not_label_it():
    assert points_of(table(name=list("abcd")), label="none", row="c").named == (3,)
