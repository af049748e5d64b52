"""The colours, shapes and sizes of the points, and their legend."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy import stats

from pca_cli.results.plots.colouring import Colouring
from tests.helpers import assert_close, correlated, tagged
from tests.results.plots.helpers import blank_axes, marker_area, numbered, points_of, scores_of, table, texts

CROWD = ["a"] * 1000 + ["b"] * 1000 + ["rare"] * 10


def colouring_of(analysis, **options):
    return Colouring(points_of(analysis, **options))


def drawn(colouring, shrink=1, **axes_options):
    axes = blank_axes(**axes_options)
    colouring.draw(axes, colouring.points.rows.xy, shrink)
    return axes


def legend_of(colouring, is_inside=False, **axes_options):
    axes = drawn(colouring, **axes_options)
    colouring.draw_legend_and_bar(axes.figure, is_inside)
    return axes.get_legend()


def markers(legend):
    return [handle.get_marker() for handle in legend.legend_handles]


def columns_of(legend):
    return [column.tolist() for column in np.array_split(texts(legend.get_texts()), legend._ncols)]


def test_more_points_are_smaller_and_fainter():
    few, many = (tagged(drawn(colouring_of(table(correlated(rows, 2)))), "rows")[0] for rows in (20, 600))
    assert many.get_sizes()[0] < few.get_sizes()[0]
    assert many.get_alpha() < few.get_alpha()


def test_shrinking_scales_the_area_of_a_marker_or_its_width():
    colouring = colouring_of(table(correlated(20, 2)))
    usual = marker_area(drawn(colouring))
    assert marker_area(drawn(colouring, shrink=0.5)) == pytest.approx(usual / 2)
    colouring.shrink_markers(0.5)
    assert marker_area(drawn(colouring)) == pytest.approx(usual / 4)


def test_only_a_large_marker_has_room_for_an_outline():
    colouring = colouring_of(table(correlated(20, 2)))
    large, small = (tagged(drawn(colouring, shrink), "rows")[0] for shrink in (1, 0.1))
    assert large.get_linewidth()[0] > small.get_linewidth()[0] == 0


@pytest.mark.parametrize("option", ["color", "shape"])
def test_a_square_takes_less_room_than_a_circle_so_that_they_look_alike(option):
    layers = tagged(drawn(colouring_of(table(g=list("abc") * 4), **{option: "g"})), "rows")
    circle, square = layers[0], layers[1 if option == "color" else 2]
    assert square.get_sizes()[0] < circle.get_sizes()[0]


def test_rows_without_a_group_are_crosses_under_the_others():
    known, missing = tagged(drawn(colouring_of(table(g=["a", "a", ""] * 4), color="g"), shrink=0.1), "rows")
    assert missing.get_zorder() < known.get_zorder()
    assert missing.get_linewidth()[0] > 0  # a cross has nothing but its lines


def test_a_quantity_runs_through_the_palette_in_the_order_of_the_rows():
    analysis = table(dose=[0.5, 2.5, 4.5, 0.5, 0.5, 0.5])
    colouring = colouring_of(analysis, color="dose", palette=("black", "white"))
    (layer,) = tagged(drawn(colouring), "rows")
    assert_close(layer.get_offsets().data, colouring.points.rows.xy)
    assert_close(layer.get_facecolor()[:, 0], [0, 0.5, 1, 0, 0, 0], atol=0.01)
    assert np.ptp(layer.get_facecolor()[:, 3]) == 0
    assert layer.get_facecolor()[0, 3] > 0.8
    assert colouring.notes == []


def test_a_colour_bar_is_named_and_the_caption_explains_its_grey_marks():
    colouring = colouring_of(table(day=["2024-01-15", "2024-03-20", "", "2024-07-25"]), color="day")
    axes = drawn(colouring)
    colouring.draw_legend_and_bar(axes.figure)
    assert axes.figure.axes[1].get_ylabel() == "day"
    assert axes.get_legend() is None
    assert [len(layer.get_offsets()) for layer in tagged(axes, "rows")] == [3, 1]
    assert "Grey" in colouring.notes[0]


def test_in_a_crowd_the_large_groups_are_shuffled_and_a_rare_group_stands_out():
    colouring = colouring_of(table(g=CROWD), color="g")
    legend = legend_of(colouring)
    crowd, rare = tagged(legend.axes, "rows")
    assert (len(crowd.get_offsets()), len(rare.get_offsets())) == (2000, 10)
    assert len({to_hex(colour) for colour in crowd.get_facecolor()[-50:]}) == 2
    assert rare.get_sizes()[0] > 1.5 * crowd.get_sizes()[0]
    assert rare.get_alpha() > crowd.get_facecolor()[:, 3].max()
    assert markers(legend) == ["o", "o", "^"]
    _, shrunk = tagged(drawn(colouring, shrink=0.5), "rows")
    assert shrunk.get_sizes()[0] == pytest.approx(rare.get_sizes()[0] / 2)


def test_large_groups_that_share_a_colour_keep_their_own_markers():
    legend = legend_of(colouring_of(table(g=CROWD), color="g", palette=("red",)))
    first, _, rare = tagged(legend.axes, "rows")
    assert markers(legend) == ["o", "s", "^"]
    assert first.get_sizes()[0] < rare.get_sizes()[0]


def test_in_a_crowd_a_point_on_its_own_is_the_most_opaque():
    xy = np.zeros((2010, 2))
    xy[:3] = [(0.0005, 0.0005), (0.00055, 0.00055), (0.001, 0.001)]  # tiny units must make no difference
    axes = blank_axes()
    colouring_of(table(correlated(2010, 2))).draw(axes, xy)
    (layer,) = tagged(axes, "rows")
    opacity = layer.get_facecolor()[:, 3]
    is_alone = layer.get_offsets().data[:, 0] > 0
    assert np.ptp(opacity[is_alone]) == 0
    assert opacity[is_alone][0] > 10 * opacity[~is_alone].max()


def test_an_ellipse_is_that_of_ggplot2_and_needs_four_rows():
    matrix = correlated(7, 2)
    analysis = table(matrix, g=list("aaaabbb"))
    colouring = colouring_of(analysis, color="g", ellipse=True)
    axes = blank_axes()
    colouring.draw_ellipses(axes, (0, 1))
    (ellipse,) = axes.patches
    group = scores_of(analysis, matrix)[:4]
    radii = np.sqrt(2 * stats.f.ppf(0.95, 2, 3) * np.linalg.eigvalsh(np.cov(group.T)))
    assert_close([ellipse.height, ellipse.width], 2 * radii, rtol=1e-6)
    assert_close(ellipse.center, group.mean(axis=0))
    assert colouring.notes[-1].endswith(": b.")


def test_a_table_that_is_too_small_for_an_ellipse_says_so():
    assert colouring_of(table(correlated(3, 2)), ellipse=True).notes[-1].endswith(": the rows.")


@pytest.mark.parametrize(
    ("options", "is_ambiguous"),
    [
        ({"shape": "h", "palette": ("red",)}, True),
        ({"shape": "h"}, False),
        ({"shape": "g", "palette": ("red",)}, False),
        ({"palette": ("red",)}, False),
    ],
)
def test_a_shared_colour_is_noted_only_if_no_marker_tells_the_groups_apart(options, is_ambiguous):
    colouring = colouring_of(table(g=list("ab") * 3, h=list("uvw") * 2), color="g", **options)
    assert bool(colouring.notes) == is_ambiguous


def test_with_two_columns_each_row_is_drawn_once_and_the_legend_keeps_them_apart():
    legend = legend_of(colouring_of(table(g=list("ab") * 3, h=list("bac") * 2), color="g", shape="h"))
    assert [len(layer.get_offsets()) for layer in tagged(legend.axes, "rows")] == [2, 2, 2]
    assert columns_of(legend) == [["g", "a", "b", "", "h", "a", "b", "c"]]
    assert markers(legend) == ["", "o", "o", "", "", "o", "^", "s"]
    assert [text.get_text() for text in legend.get_texts() if text.get_fontweight() == "bold"] == ["g", "", "h"]
    red, green, blue = bytes.fromhex(legend.legend_handles[-1].get_color()[1:])
    assert 0 < red == green == blue  # a shape has no colour of its own


def test_one_column_for_both_colour_and_shape_has_one_list():
    legend = legend_of(colouring_of(table(g=list("abc") * 2), color="g", shape="g", palette=("red", "lime", "blue")))
    assert markers(legend) == ["o", "^", "s"]
    assert [handle.get_color() for handle in legend.legend_handles] == ["#ff0000", "#00ff00", "#0000ff"]


def test_shapes_alone_are_listed_in_the_colour_of_the_points():
    legend = legend_of(colouring_of(table(g=list("ab") * 3), shape="g", palette=("red",)))
    assert [handle.get_color() for handle in legend.legend_handles] == ["#ff0000"] * 2


@pytest.mark.parametrize(("groups", "lengths"), [(16, [21]), (17, [18, 18]), (21, [11, 11, 11])])
def test_a_legend_of_more_than_21_lines_gives_the_shapes_their_own_column(groups, lengths):
    analysis = table(g=numbered("g", groups) * 2, h=["u", "v"] * groups)
    columns = columns_of(legend_of(colouring_of(analysis, color="g", shape="h"), height=8))
    assert [len(column) for column in columns] == lengths
    assert [name for name in columns[-1] if name][-3:] == ["h", "u", "v"]


def test_a_long_legend_has_small_type_and_wraps_in_a_low_figure():
    long = colouring_of(table(g=numbered("g", 14) * 2), color="g")
    tall, low = legend_of(long, height=5), legend_of(Colouring(long.points), height=2)
    assert (len(columns_of(tall)), len(columns_of(low))) == (1, 2)
    short = legend_of(colouring_of(table(g=list("ab") * 3), color="g"))
    assert tall.get_texts()[0].get_size() < short.get_texts()[0].get_size()


def test_a_legend_lies_beside_the_axes_unless_it_is_asked_inside():
    colouring = colouring_of(table(g=list("ab") * 3), color="g")
    beside = legend_of(colouring)
    assert beside.get_bbox_to_anchor().x0 == pytest.approx(beside.axes.bbox.x1)
    inside = legend_of(Colouring(colouring.points), is_inside=True)
    assert inside.get_window_extent().x1 < inside.axes.bbox.x1


def test_a_legend_leaves_room_for_the_title_of_a_third_axis():
    legend = legend_of(colouring_of(table(g=list("ab") * 3), color="g"), projection="3d")
    assert legend.get_bbox_to_anchor().x0 > legend.axes.bbox.x1 + 1


@pytest.mark.parametrize("groups", [["a", "b"], ["a much longer name", "b"], numbered("station ", 24)])
def test_the_room_for_a_legend_is_at_most_about_its_width(groups):
    colouring = colouring_of(table(g=groups * 3), color="g")
    inches = legend_of(colouring, height=8).get_window_extent().width / 50
    assert inches / 3 < colouring.legend_width < inches + 0.1


def test_a_colour_bar_needs_room_and_plain_points_need_none():
    analysis = table(dose=[0.5, 1.5, 2.5, 3.5])
    assert colouring_of(analysis, color="dose").legend_width > colouring_of(analysis).legend_width == 0


@pytest.mark.parametrize(
    ("values", "fits"), [(numbered("g", 10), True), (numbered("g", 11), False), ([0.5, 1.5, 2.5], False)]
)
def test_only_a_short_legend_goes_into_the_empty_corner_of_a_grid(values, fits):
    colouring = colouring_of(table(g=values * 2), color="g")
    colouring.use_empty_corner()
    assert (colouring.legend_width == 0) == fits
