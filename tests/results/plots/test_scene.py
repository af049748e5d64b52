"""What the plots of rows share: the x axis, the choice of labels, and the size of the figure and its marks."""

import numpy as np
import pytest
from matplotlib import dates

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.scene import mark_scale
from pca_cli.settings.plots import PlotSettings
from tests.helpers import assert_close, correlated
from tests.results.plots.helpers import blank_axes, caption, numbered, scene_of, table, texts, without_layout

NIGHT = ["22:00", "23:00", "00:00", "01:00"]


def caption_of(scene, **options):
    figure = scene.figure()
    with without_layout():
        scene.finish(figure, **options)
    return caption(figure)


@pytest.mark.parametrize(
    ("rows", "label", "labelled"), [(60, None, 60), (61, None, 0), (120, "name", 120), (121, "name", 60)]
)
def test_few_rows_are_labelled_by_default_and_more_on_request(rows, label, labelled):
    scene = scene_of(table(name=numbered("n", rows)), label=label)
    assert len(scene.labels(scene.points.rows.xy)) == labelled
    assert ("60 outermost" in caption_of(scene)) == (rows == 121)
    assert "outermost" not in caption_of(scene, uses_scene_labels=False)


def test_labels_run_from_the_centre_outwards_whatever_the_units_of_the_axes():
    scene = scene_of(table(fit={"rename": "top=summit"}, name=["top", "bottom", "left", "right", "centre"]))
    xy = np.array([(1000, 7), (1000, 4), (1200, 5), (800, 5), (1000, 5)])
    labels = scene.labels(xy)
    assert (labels[0].text, labels[-1].text) == ("centre", "summit")


def test_named_rows_replace_the_usual_labels_and_get_rings():
    scene = scene_of(table(name=list("abcd")), row="c")
    (label,) = scene.labels(np.arange(8).reshape(4, 2))
    assert (label.x, label.y, label.text, label.is_ringed) == (4, 5, "c", True)
    assert not scene.has_labels


def test_the_figure_grows_by_up_to_a_half_for_many_long_labels_except_in_the_report():
    analysis = table(name=numbered("a rather long name ", 50))
    assert scene_of(analysis).label_room == 1.5
    assert scene_of(analysis, is_for_report=True).label_room == 1
    assert scene_of(table(name=list("abcd"))).label_room == 1


@pytest.mark.parametrize(("width", "scale"), [(12, 1), (6, 1), (4.5, 0.75), (2, 0.5)])
def test_marks_shrink_in_a_figure_under_six_inches_wide(width, scale):
    axes = blank_axes(width)
    assert mark_scale(Canvas(None, PlotSettings()), axes.figure) == scale


def test_marks_in_the_callers_figure_follow_the_width_of_its_panel():
    axes = blank_axes(9)
    axes.set_position([0, 0, axes.get_position().width / 2, 1])
    assert mark_scale(Canvas(None, PlotSettings(), ax=axes), axes.figure) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("height", "limit", "is_stretched"),
    [(13, None, False), (12, None, True), (1e-8, None, False), (1, np.diag([1, 13**2]), False)],
)
def test_a_flat_plane_is_stretched_unless_its_height_is_rounding_or_the_limit_fills_it(height, limit, is_stretched):
    scene = scene_of(table(correlated(4, 2)))
    scene.points.rows.xy[:] = [(-100, 0), (100, 0), (0, -height), (0, height)]
    scene.draw_plane(blank_axes(), (0, 1), limit=limit)
    assert scene.is_stretched == is_stretched
    assert ("stretched" in caption_of(scene)) == is_stretched


def test_an_ellipse_needs_groups():
    assert scene_of(table(g=list("aab")), color="g", ellipse=True).points.groups.moments
    with pytest.raises(UsageError, match="dose=group"):
        scene_of(table(dose=[0.5, 1.5, 2.5]), color="dose", ellipse=True)


def test_without_a_column_the_x_axis_counts_the_rows():
    axes = blank_axes()
    assert_close(scene_of(table(correlated(3, 2))).set_up_x_axis(axes), [1, 2, 3])
    assert axes.get_xlabel() == "Row"


def test_names_only_label_the_order_of_the_rows():
    axes = blank_axes()
    scene = scene_of(table(name=list("dcba")), x="name")
    assert_close(scene.set_up_x_axis(axes), [1, 2, 3, 4])
    assert texts(axes.get_xticklabels()) == list("dcba")
    assert "Not drawn" not in caption_of(scene)


def test_rows_without_an_x_are_left_out_and_counted():
    scene = scene_of(table(depth=[0.5, "", 2.5, "", 7.5]), x="depth")
    axes = blank_axes()
    assert_close(scene.set_up_x_axis(axes), [0.5, 2.5, 7.5])
    assert not isinstance(axes.xaxis.get_major_locator(), dates.AutoDateLocator)
    assert "missing depth: 2 rows" in caption_of(scene)


def test_a_cell_that_is_no_number_cannot_be_placed():
    scene = scene_of(table(depth=[0.5, 1.5, "inf", 7.5]), x="depth")
    with pytest.raises(PcaError, match="row 3 has 'inf'"):
        scene.set_up_x_axis(blank_axes())


@pytest.mark.parametrize(
    ("options", "is_one_process", "hours"),
    [
        ({}, False, [22, 23, 24, 25]),
        ({"color": "g"}, False, [22, 23, 0, 1]),
        ({"shape": "g"}, False, [22, 23, 0, 1]),
        ({"color": "g"}, True, [22, 23, 24, 25]),
    ],
)
def test_times_of_day_continue_past_midnight_unless_groups_may_be_separate_series(options, is_one_process, hours):
    scene = scene_of(table(t=NIGHT, g=list("aabb")), x="t", **options)
    assert_close(24 * scene.set_up_x_axis(blank_axes(), is_one_process), hours)


def test_numbers_do_not_wrap_around_as_times_of_day_do():
    assert not scene_of(table(t=[0.8, 0.9, 0.0, 0.1]), x="t").days_passed().any()


@pytest.mark.parametrize(("width", "color", "angle"), [(6.1, None, 0), (5.9, None, 90), (6.1, "g", 90)])
def test_times_are_turned_if_the_legend_leaves_under_six_inches(width, color, angle):
    axes = blank_axes(width)
    scene_of(table(t=NIGHT, g=list("aabb")), x="t", color=color).set_up_x_axis(axes)
    assert axes.xaxis.get_tick_params().get("rotation", 0) == angle
