"""The score plot, the biplot, the plot of two columns and the plot in three dimensions."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy import stats

from pca_cli.results.plots.canvas import VERMILION, Canvas
from pca_cli.results.plots.row_plots import limit_ellipse, scores_figure
from pca_cli.settings.plots import PlotSettings
from tests.helpers import analyse, assert_close, correlated, save, standardised, tagged
from tests.results.plots.helpers import (
    arrow_colours,
    arrow_tips,
    caption,
    drawn_points,
    label_positions,
    labels,
    numbered,
    on_new_rows,
    scene_of,
    scores_of,
    sketch,
    table,
    without_layout,
)


def uncorrelated(rows, deviations):
    """Columns with exactly these deviations and no correlation, so that each is a component."""
    noise = np.random.default_rng(0).normal(size=(rows, len(deviations)))
    return standardised(np.linalg.qr(noise - noise.mean(axis=0))[0]) * deviations


def factors_in(figure):
    return [float(number) for number in re.findall(r"× (\d+(?:\.\d+)?)", caption(figure))]


@pytest.mark.parametrize("kind", ["scores", "biplot"])
def test_a_figure_grows_both_ways_for_long_labels(kind):
    analysis = table(name=numbered("a rather long name for row ", 25))
    labelled, bare = (sketch(analysis, kind, label=label) for label in ("name", "none"))
    assert_close(labelled.get_size_inches(), 1.5 * bare.get_size_inches())


@pytest.mark.parametrize(("rows", "label", "labelled"), [(20, None, 20), (21, None, 0), (21, "name", 21)])
def test_a_grid_labels_only_twenty_rows_by_default(rows, label, labelled):
    figure = sketch(table(name=numbered("n", rows)), pcs=(1, 2, 3), label=label)
    assert [len(labels(axes)) for axes in figure.axes] == [labelled] * 3


def test_a_grid_is_a_lower_triangle_whose_panels_do_not_shrink_without_end():
    figure = sketch(table(correlated(8, 5)), pcs=(1, 2, 3, 4, 5))
    for axes in figure.axes:
        cell = axes.get_subplotspec()
        assert cell.get_geometry()[:2] == (4, 4)
        assert axes.get_xlabel().startswith(f"PC{cell.colspan.start + 1}")
        assert axes.get_ylabel().startswith(f"PC{cell.rowspan.start + 2}")
    assert min(figure.get_size_inches()) > 4 * 2


@pytest.mark.parametrize(("groups", "is_in_corner"), [(2, True), (11, False)])
def test_a_grid_has_a_short_legend_in_its_empty_corner(groups, is_in_corner):
    figure = sketch(table(g=numbered("g", groups) * 2), pcs=(1, 2, 3), color="g")
    assert (figure.legends[0].get_window_extent().y0 > figure.bbox.height / 2) == is_in_corner


def rings_around_two_flagged_rows(rows):
    scene = scene_of(table(correlated(rows, 2)), dpi=50)
    scene.points.rows.excess[:4] = [1.5, 0.5, 1, 3]
    with without_layout():
        figure = scores_figure(scene, (0, 1))
    (rings,), (points,) = tagged(figure.axes[0], "alarm"), tagged(figure.axes[0], "rows")
    assert_close(rings.get_offsets().data, scene.points.rows.xy[[0, 3]])
    assert rings.get_sizes()[0] > 2.4 * points.get_sizes()[0]
    assert "Rings" in caption(figure)
    return rings


def test_flagged_rows_get_rings_which_are_finer_in_a_crowd():
    assert rings_around_two_flagged_rows(2010).get_linewidth() < rings_around_two_flagged_rows(10).get_linewidth()


@pytest.mark.parametrize("alpha", [None, 0.2])
def test_new_rows_are_drawn_with_hotellings_ellipse(alpha):
    n, deviations = 40, np.array([5, 3])
    fitted_rows = table(uncorrelated(n, deviations))
    figure = sketch(on_new_rows(fitted_rows, save(correlated(3, 2), "new.csv")), alpha=alpha)
    (ellipse,) = tagged(figure.axes[0], "limit")
    t2 = 2 * (n**2 - 1) / (n * (n - 2)) * stats.f.isf(alpha or 0.01, 2, n - 2)
    assert_close([ellipse.width, ellipse.height], 2 * np.sqrt(t2) * deviations, rtol=0.03)
    assert limit_ellipse(Canvas.of(fitted_rows, PlotSettings()), [0, 1]) is None


def test_the_arrows_of_a_biplot_are_the_loadings_and_reach_about_as_far_as_the_rows():
    figure = sketch(table(uncorrelated(30, [5, 3, 0.1])), "biplot", n=2)
    (axes,), (factor,) = figure.axes, factors_in(figure)
    assert_close(arrow_tips(axes), factor * np.diag([5, 3]), atol=1e-6)
    assert 0.7 < 5 * factor / np.linalg.norm(drawn_points(axes), axis=1).max() < 1
    assert arrow_colours(axes) == [to_hex(VERMILION)] * 2
    assert "2 of the strongest" in caption(figure)


@pytest.mark.parametrize(("n", "names"), [(None, ["v0", "v1"]), (3, ["v0", "v1", "v2"])])
def test_an_arrow_that_is_too_short_to_see_is_drawn_only_on_request(n, names):
    matrix = uncorrelated(30, [50, 7]) @ [[1, 0, 0], [0, 1, 0.2]]
    figure = sketch(table(matrix), "biplot", n=n)
    assert labels(figure.axes[0]) == names
    assert ("strongest" in caption(figure)) == (n is None)


def test_in_a_stretched_biplot_every_arrow_fits_the_short_axis_and_is_judged_by_it():
    matrix = uncorrelated(30, [1000, 1])
    matrix[:, 1] = np.random.default_rng(0).permutation([-1, 1] * 15)  # no tails, so little room for an arrow
    figure = sketch(table(matrix), "biplot")
    (axes,) = figure.axes
    assert labels(axes) == ["v0", "v1"]
    assert (np.abs(arrow_tips(axes)).max(axis=0) < np.abs(drawn_points(axes)).max(axis=0)).all()


@pytest.mark.parametrize(
    ("options", "is_bold"), [({"color": "g"}, True), ({"color": "g", "label": "none"}, False), ({}, False)]
)
def test_the_names_of_variables_are_bold_only_if_they_could_be_taken_for_rows(options, is_bold):
    (axes,) = sketch(table(name=list("abcdef"), g=list("uv") * 3), "biplot", **options).axes
    assert (tagged(axes, "label")[0].get_fontweight() == "bold") == is_bold
    assert (arrow_colours(axes)[0] == "#000000") == ("color" in options)


@pytest.mark.parametrize(("n", "count"), [(None, 3), (2, 2)])
def test_a_level_is_drawn_at_the_mean_of_its_rows(n, count):
    groups = np.array(list("aaaabbbccccc"))
    analysis = analyse(save(correlated(12, 2), g=groups), categorical="g")
    figure = sketch(analysis, "biplot", n=n)
    (axes,) = figure.axes
    levels = {name: position for name, position in label_positions(axes).items() if name.startswith("g")}
    assert len(levels) == count
    assert len(arrow_tips(axes)) == 2
    for name, position in levels.items():
        assert_close(position, drawn_points(axes)[groups == name[-1]].mean(axis=0), atol=1e-8)
    assert ("of 2 of the levels" if n else "of the levels") in caption(figure)
    assert "3 of the" not in caption(figure)


@pytest.mark.parametrize(("deviations", "factor_count"), [([5, 3], 1), ([100, 3], 2)])
def test_a_supplementary_arrow_is_its_correlations_times_the_factors_in_the_caption(deviations, factor_count):
    matrix = uncorrelated(30, deviations)
    figure = sketch(table(matrix, extra=standardised(matrix) @ [0.6, 0.8]), arrows=("extra",))
    assert len(factors_in(figure)) == factor_count
    assert_close(arrow_tips(figure.axes[0]), [np.multiply([0.6, 0.8], factors_in(figure))], rtol=1e-6)


def test_the_axes_plot_takes_the_two_heaviest_columns_and_draws_no_line_at_right_angles_to_them():
    rotation = np.array([[0, 0.6, 0.8], [0, 0.8, -0.6], [1, 0, 0]])
    matrix = uncorrelated(20, [5, 3, 0]) @ rotation
    matrix[:, 0] = uncorrelated(20, [5, 3, 1])[:, 2]
    figure = sketch(table(matrix), "axes", pcs=(1, 2, 3))
    (axes,) = figure.axes
    lines = [line for line in axes.lines if line.get_label().startswith("PC")]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("v2 (centred)", "v1 (centred)")
    assert_close([line.get_slope() for line in lines[:2]], [0.6 / 0.8, -0.8 / 0.6], rtol=1e-6)
    assert {line.get_color() for line in lines} == {VERMILION}
    assert "heaviest" in caption(figure)


def test_the_second_column_of_the_axes_plot_is_the_heaviest_on_the_second_component():
    (axes,) = sketch(table(uncorrelated(20, [1, 3, 5, 2])), "axes", pcs=(1, 3)).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("v2 (centred)", "v3 (centred)")


def test_two_columns_keep_their_order_in_the_axes_plot():
    figure = sketch(table(np.array([(-1, -2), (-1, 2), (1, -2), (1, 2)]), g=list("abab")), "axes", color="g")
    (axes,) = figure.axes
    first, second = (line for line in axes.lines if line.get_label().startswith("PC"))
    assert axes.get_xlabel() == "v0 (centred)"
    assert abs(first.get_slope()) > 1e6 > 1e-6 > abs(second.get_slope())
    assert first.get_color() != VERMILION  # which a group may have
    assert "heaviest" not in caption(figure)


def test_scaled_columns_are_called_standardised():
    assert sketch(table(correlated(6, 2), {"scale": True}), "axes").axes[0].get_xlabel() == "v0 (standardised)"


@pytest.mark.parametrize(("deviations", "is_stretched"), [([50, 40, 30], False), ([50, 40, 3], True)])
def test_a_3d_box_fits_the_scores_and_is_to_scale_unless_it_would_be_flat(deviations, is_stretched):
    matrix = uncorrelated(20, deviations)
    analysis = table(matrix)
    figure = sketch(analysis, "3d")
    (axes,) = figure.axes
    scores = scores_of(analysis, matrix)
    ranges = np.ptp(scores, axis=0)
    lows, highs = np.transpose([axes.get_xlim(), axes.get_ylim(), axes.get_zlim()])
    assert (lows < scores.min(axis=0)).all()
    assert_close(highs - scores.max(axis=0), scores.min(axis=0) - lows, rtol=1e-6)
    assert (highs - lows < 1.2 * ranges).all()
    sides = axes.get_box_aspect()
    assert sides[1] / sides[0] == pytest.approx(ranges[1] / ranges[0])
    assert ("stretched" in caption(figure)) == is_stretched
    assert (len(axes.get_zticks()) < len(axes.get_xticks())) or not is_stretched


def test_lines_to_the_floor_fade_and_then_go_as_the_rows_grow_in_number():
    few, more, many = (sketch(table(correlated(rows, 3)), "3d") for rows in (10, 60, 401))
    opacities = [figure.axes[0].collections[0].get_color()[0, 3] for figure in (few, more)]
    assert opacities[0] > opacities[1]
    assert len(many.axes[0].collections) == 1
    assert ["floor" in caption(figure) for figure in (few, more, many)] == [True, True, False]


def test_3d_labels_lie_on_flat_axes_over_the_plot():
    _, overlay = sketch(table(name=list("abcdef")), "3d").axes
    assert sorted(labels(overlay)) == list("abcdef")


def test_a_biplot_of_categories_alone_has_no_arrows():
    path = save(np.empty((8, 0)), g=list("aabbccaa"), h=list("uvuvuuvv"))
    figure = sketch(analyse(path, categorical="g,h"), "biplot")
    assert "Arrows" not in caption(figure)
    assert len(labels(figure.axes[0])) == 5
