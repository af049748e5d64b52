"""The scores along a column: as a series, or as a box for each group."""

import numpy as np
import pytest

from pca_cli.results.plots import along_plots
from tests.helpers import assert_close, correlated, tagged
from tests.results.plots.helpers import (
    caption,
    drawn_points,
    labels,
    marker_area,
    numbered,
    scores_of,
    sketch,
    table,
    texts,
)


def joining_lines(axes):
    """The lines other than the one at zero, and those of the boxes."""
    return [line for line in axes.lines if len(line.get_xdata()) > 5]


def test_a_large_group_gets_a_box_and_a_small_one_only_its_median():
    matrix = correlated(9, 3)
    analysis = table(matrix, g=["a"] * 5 + [""] * 4)
    figure = sketch(analysis, pcs=(1,), x="g")
    (axes,) = figure.axes
    scores = scores_of(analysis, matrix)[:, 0]
    short_line, line_in_box = tagged(axes, "median")
    ((left, right),) = short_line.get_segments()
    assert texts(axes.get_xticklabels()) == ["(missing)", "a"]
    assert left[0] == -right[0] < 0
    assert left[1] == pytest.approx(np.median(scores[5:]))
    assert_close(line_in_box.get_ydata(), [np.median(scores[:5])] * 2)
    assert "Boxes" in caption(figure)
    assert "Short lines" in caption(figure)


@pytest.mark.parametrize(("size", "has_boxes"), [(5, True), (4, False)])
def test_the_points_of_a_group_are_spread_around_its_name(size, has_boxes):
    figure = sketch(table(g=["b", "a"] * size), pcs=(1,), x="g")
    (axes,) = figure.axes
    x = drawn_points(axes)[:, 0]
    assert_close(x, [1, 0] * size, rtol=0, atol=0.3)
    assert len(set(x)) == len(x)
    assert np.mean(axes.get_xlim()) == pytest.approx(0.5)
    assert axes.get_xlabel() == "g"
    assert not joining_lines(axes)
    assert ("Boxes" in caption(figure)) == has_boxes
    assert ("Short lines" in caption(figure)) != has_boxes


@pytest.mark.parametrize(("overall", "in_each_group"), [(8, 1), (1, 8)])
def test_a_box_uses_only_the_random_part_of_a_sample(overall, in_each_group, monkeypatch):
    monkeypatch.setattr(along_plots, "MAX_DRAWN_POINTS", overall)
    monkeypatch.setattr(along_plots, "MIN_POINTS_PER_GROUP", in_each_group)
    (axes,) = sketch(table(g=["a"] * 20), pcs=(1,), x="g").axes
    (median,) = tagged(axes, "median")
    assert median.get_ydata()[0] != pytest.approx(np.median(drawn_points(axes)[:, 1]))


def test_many_long_names_are_slanted_in_a_wider_figure():
    few, many = (sketch(table(g=numbered("station ", count) * 2), pcs=(1,), x="g") for count in (3, 8))
    level, slanted = (figure.axes[0].get_xticklabels()[0] for figure in (few, many))
    assert (level.get_rotation(), level.get_ha()) == (0, "center")
    assert slanted.get_rotation() > 0
    assert slanted.get_ha() == "right"
    assert many.get_figwidth() > few.get_figwidth()


@pytest.mark.parametrize(
    ("values", "is_joined"),
    [
        pytest.param([5.5, 1.5, 2.5, 3.5, 4.5, 0.5], True, id="distinct numbers"),
        pytest.param([0.5, 1.5, 2.5] * 2, False, id="repeated numbers"),
        pytest.param(["2024-01-15", "2024-02-15"] * 3, False, id="repeated dates"),
        pytest.param(list("uvwxyz"), True, id="names"),
    ],
)
def test_other_columns_get_no_boxes_and_are_joined_if_no_value_repeats(values, is_joined):
    (axes,) = sketch(table(t=values), pcs=(1,), x="t").axes
    assert not tagged(axes, "median")
    assert not labels(axes)  # the axis gives the names already
    assert len(joining_lines(axes)) == is_joined
    assert all((np.diff(line.get_xdata()) > 0).all() for line in joining_lines(axes))


def test_rows_in_their_own_order_are_not_joined_and_have_larger_markers():
    analysis = table(t=[0.5, 1.5, 2.5, 3.5, 4.5, 5.5])
    in_order, series = sketch(analysis, pcs=(1,)), sketch(analysis, pcs=(1,), x="t")
    assert not joining_lines(in_order.axes[0])
    assert marker_area(in_order.axes[0]) > marker_area(series.axes[0])
    assert in_order.get_figwidth() > 1.5 * in_order.get_figheight()


def test_each_component_has_a_panel_and_only_one_panel_is_labelled_by_default():
    analysis = table(name=list("uvwxyz"), t=[0.5, 1.5, 2.5] * 2)
    one, three = (sketch(analysis, pcs=pcs, x="t") for pcs in [(1,), (1, 2, 3)])
    assert [axes.get_ylabel()[:3] for axes in three.axes] == ["PC1", "PC2", "PC3"]
    assert [axes.get_xlabel() for axes in three.axes] == ["", "", "t"]
    assert three.get_figheight() > one.get_figheight()
    assert marker_area(three.axes[0]) < marker_area(one.axes[0])
    assert sorted(labels(one.axes[0])) == list("uvwxyz")
    assert not labels(three.axes[0])
