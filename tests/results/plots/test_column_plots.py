"""The plots of the variables: the correlation circle, the weights, and the heat map."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex

from pca_cli.results.plots.canvas import BLUE, GREEN
from pca_cli.results.plots.column_plots import NEGATIVE, POSITIVE, draw_bars
from tests.helpers import analyse, assert_close, correlated, save, tagged
from tests.results.plots.helpers import (
    arrow_colours,
    arrow_tips,
    blank_axes,
    caption,
    labels,
    sketch,
    table,
    texts,
)


def of_columns(count, rows=12, **fit):
    """Columns whose names form no axis."""
    names = [f"{chr(97 + j % 26)}{j}" for j in range(count)]
    return analyse(save(correlated(rows, count, rank=min(count, 8)), names=names), **{"k": 2} | fit)


def of_wavelengths(count, **fit):
    return analyse(save(correlated(12, count), names=[f"{400 + j}nm" for j in range(count)]), **{"k": 2} | fit)


@pytest.mark.parametrize(("columns", "n", "named"), [(30, None, 30), (31, None, 16), (5, 3, 3)])
def test_the_circle_names_up_to_thirty_variables_or_else_the_strongest(columns, n, named):
    figure = sketch(of_columns(columns), "variables", n=n)
    (axes,) = figure.axes
    assert len(labels(axes)) == named
    assert ("dots" in caption(figure)) == (named < columns)
    assert "Diamonds" not in caption(figure)
    assert not axes.collections[0].get_rasterized()
    assert (axes.dataLim.min < -1).all()  # a margin around the circle


def test_the_circle_has_diamonds_for_levels_and_arrows_for_numbers():
    figure = sketch(analyse(save(correlated(9, 2), g=list("abc") * 3), categorical="g"), "variables")
    (axes,) = figure.axes
    assert sorted(labels(axes)[:2]) == ["v0", "v1"]
    assert (len(arrow_tips(axes)), len(tagged(axes, "levels")[0].get_offsets())) == (2, 3)
    assert "Diamonds" in caption(figure)


def test_the_dots_of_very_many_variables_are_smaller():
    few, many = (sketch(of_columns(count, rows=4), "variables", n=1).axes[0].collections[0] for count in (5, 501))
    assert many.get_sizes() < few.get_sizes()


def test_the_styles_colour_gives_way_to_blue_beside_supplementary_arrows():
    analysis = table(extra=[0.5, 3.5, 1.5, 2.5, 9.5])
    style = {"axes.prop_cycle": mpl.cycler(color=["#00ff00"])}
    plain, with_extra = (sketch(analysis, "variables", style=style, arrows=names).axes[0] for names in [(), ("extra",)])
    assert arrow_colours(plain) == ["#00ff00"] * 3
    assert arrow_colours(with_extra) == [to_hex(BLUE)] * 3 + [to_hex(GREEN)]
    assert labels(with_extra)[0] == "extra"


@pytest.mark.parametrize(("as_magnitudes", "lengths"), [(False, [3, -2]), (True, [3, 2])])
def test_bars_run_from_the_top_down_and_are_coloured_by_sign(as_magnitudes, lengths):
    axes = blank_axes()
    draw_bars(axes, np.array([3, -2]), ["a", "b"], as_magnitudes)
    assert [bar.get_width() for bar in axes.patches] == lengths
    assert [to_hex(bar.get_facecolor()) for bar in axes.patches] == [to_hex(POSITIVE), to_hex(NEGATIVE)]
    assert axes.yaxis_inverted()
    assert np.mean(axes.get_ylim()) == pytest.approx(0.5)


def test_the_components_take_turns_to_choose_bars_which_are_then_grouped_by_component():
    rows = np.array([(-2, -1), (-2, 1), (2, -1), (2, 1)])
    matrix = rows @ [[0.1, 0, 2, 3, 0], [0, 1, 0, 0, 4]]
    figure = sketch(table(matrix), "weights", n=3)
    assert texts(figure.axes[0].get_yticklabels()) == ["v3", "v2", "v4"]
    assert "The 3 heaviest" in caption(figure)


def test_up_to_forty_variables_all_get_bars_in_a_figure_that_grows_with_them():
    every, heaviest = (sketch(of_columns(count, k=1), "weights") for count in (40, 41))
    assert [len(figure.axes[0].patches) for figure in (every, heaviest)] == [40, 20]
    assert "heaviest" not in caption(every)
    assert every.get_figheight() > heaviest.get_figheight()


@pytest.mark.parametrize(("k", "pcs", "panels", "is_noted"), [(4, (), 4, False), (7, (), 3, True), (7, (2,), 1, False)])
def test_the_caption_says_if_components_were_left_out_unasked(k, pcs, panels, is_noted):
    figure = sketch(of_columns(8, k=k), "weights", pcs=pcs, n=1)
    assert len(figure.axes) == panels
    assert figure.get_figwidth() > 2 * panels
    assert ("the first" in caption(figure)) == is_noted


def test_weights_along_wavelengths_are_lines_from_end_to_end():
    figure = sketch(of_wavelengths(6, k=3), "weights")
    assert [axes.get_xlabel() for axes in figure.axes] == ["", "", "Wavelength (nm)"]
    assert figure.axes[0].get_xlim() == (400, 405)
    assert tagged(figure.axes[0], "weights")[0].get_marker() == "o"
    assert figure.get_figheight() > 4


def test_a_long_spectrum_has_no_markers_and_gets_bars_if_a_number_is_given():
    analysis = of_wavelengths(41, k=1)
    assert tagged(sketch(analysis, "weights").axes[0], "weights")[0].get_marker() == ""
    assert len(sketch(analysis, "weights", n=2).axes[0].patches) == 2


def test_a_heat_map_puts_correlated_variables_together_and_writes_legible_numbers():
    a, b = np.array([(-1, -1, 1, 1), (-1, 1, -1, 1)])
    figure = sketch(table(np.column_stack([a, b, -a, b])), "matrix")
    axes = figure.axes[0]
    names = texts(axes.get_yticklabels())
    assert {frozenset(names[:2]), frozenset(names[2:])} == {frozenset({"v0", "v2"}), frozenset({"v1", "v3"})}
    inks = {number.get_text(): number.get_color() for number in tagged(axes, "number")}
    assert inks["1.00"] == inks["−1.00"] == "white" != inks["0.00"]
    assert axes.images[0].get_clim() == (-1, 1)
    assert_close(axes.images[0].colorbar.get_ticks(), np.linspace(-1, 1, 5))
    assert caption(figure).endswith("1 − |r|.")
    assert len(axes.child_axes) == 1  # the colour bar, which keeps to the side of the square


def test_a_heat_map_says_what_is_grey_and_what_was_left_out():
    analysis = table(np.column_stack([correlated(6, 2), np.ones(6)]))
    assert "Grey" in caption(sketch(analysis, "matrix"))
    two = caption(sketch(analysis, "matrix", n=2))
    assert "The 2 variables" in two
    assert "Ordered" not in two


def test_a_large_heat_map_names_a_few_wavelengths_in_order_and_no_other_variables():
    names = texts(sketch(of_wavelengths(61), "matrix").axes[0].get_yticklabels())
    assert (len(names), names[0], names[-1]) == (12, "400nm", "460nm")
    assert names == sorted(names)
    assert not sketch(of_columns(61), "matrix").axes[0].get_yticklabels()


def test_a_heat_map_grows_and_its_type_shrinks_with_the_variables():
    maps = [sketch(of_columns(count), "matrix") for count in (3, 11, 30, 31)]
    assert (np.diff([figure.get_size_inches() for figure in maps], axis=0) > 0).all()
    assert maps[3].get_figheight() > maps[2].get_figheight() + 1
    few, more, many, very_many = (figure.axes[0] for figure in maps)
    assert tagged(more, "number")[0].get_size() < tagged(few, "number")[0].get_size()
    assert not tagged(many, "number")
    assert very_many.get_yticklabels()[0].get_size() < few.get_yticklabels()[0].get_size()


def test_a_heat_map_has_room_for_long_names_and_for_its_colour_bar():
    names = [["a", "b"], ["the first of two long names", "b"]]
    short, long = (sketch(analyse(save(correlated(5, 2), names=pair)), "matrix") for pair in names)
    assert (long.get_size_inches() > short.get_size_inches() + 1).all()
    assert short.get_figwidth() > short.get_figheight() > 3.5


@pytest.mark.parametrize(("inches", "overlap"), [(2.6, False), (1.3, True)])
def test_names_in_small_axes_shrink_to_five_points_and_then_get_a_warning(inches, overlap, caplog):
    axes = blank_axes(inches, inches)
    sketch(of_columns(17), "matrix", ax=axes)
    assert 5 <= axes.get_yticklabels()[0].get_size() < 7
    assert ("Use larger axes" in caplog.text) == overlap
    assert len(axes.figure.axes) == 2  # the colour bar takes its room from the caller's axes


def test_overlapping_names_in_a_new_figure_ask_for_a_larger_size(caplog):
    sketch(of_columns(30), "matrix", size=(2, 2))
    assert "Give a larger" in caplog.text
