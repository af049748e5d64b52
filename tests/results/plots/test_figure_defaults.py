"""The default layout of figures: legends, aspect, the order of weights, and the rows that are labelled."""

from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots import canvas
from pca_cli.results.plots.drawing import draw, figure_for_python
from pca_cli.results.plots.palette import Palette
from pca_cli.settings.plots import PlotSettings
from tests.helpers import SAMPLES, WINE, analyse, assert_close, correlated, fitted, save, tagged


@pytest.fixture(autouse=True)
def house_style():
    with canvas.house_style():
        yield


def figure_of(analysis, kind="scores", **options):
    return draw(analysis, PlotSettings(kind, dpi=60, **options))


def labels(figure):
    return sorted(text.get_text() for axes in figure.axes for text in tagged(axes, "label"))


@pytest.mark.parametrize(
    ("options", "groups"), [({}, 2), ({}, 30), ({"pcs": (1, 2), "x": "b"}, 2), ({"kind": "axes"}, 2)]
)
def test_one_legend_holds_colours_and_shapes_beside_the_data(options, groups):
    path = save(correlated(90, 3), a=[f"g{i % groups}" for i in range(90)], b=["u", "v", "w"] * 30)
    figure = figure_of(analyse(path), color="a", shape="b", **options)
    (legend,) = figure.legends or [figure.axes[0].get_legend()]
    box = legend.get_window_extent()
    names = [text.get_text() for text in legend.get_texts() if text.get_text()]
    assert names == ["a", *(f"g{i}" for i in range(groups)), "b", "u", "v", "w"]
    assert figure.axes[0].bbox.x1 < box.x0 < box.x1 < figure.bbox.x1
    assert box.y0 > figure.axes[-1].bbox.y0
    assert ("share a colour" in " ".join(figure.get_supxlabel().split())) == (groups == 30)


@pytest.mark.parametrize("pcs", [(1, 2), (2, 1)])
@pytest.mark.parametrize(("height", "is_stretched"), [(0.13, False), (0.12, True)])
def test_the_short_axis_is_stretched_only_if_the_plot_would_be_flat(height, is_stretched, pcs):
    corners = np.array([(x, height * y) for x in (-1, 0, 1) for y in (-1, 1)])
    figure = figure_of(analyse(save(corners)), pcs=pcs)
    assert (figure.axes[0].get_aspect() == "auto") == is_stretched
    assert ("stretched" in figure.get_supxlabel()) == is_stretched


def test_a_stretched_biplot_is_filled_by_its_points_and_drops_invisible_arrows():
    figure = figure_of(analyse(WINE, exclude=("hue",)), "biplot", arrows=("hue",))
    (axes,) = figure.axes
    assert np.ptp(tagged(axes, "rows")[0].get_offsets()[:, 1]) > 0.7 * np.ptp(axes.get_ylim())
    assert labels(figure) == ["hue", "magnesium", "proline"]


def test_weights_are_in_order_of_size_and_coloured_apart_from_groups():
    matrix = np.outer(np.arange(20), [1, -4, 2, 3]) + 0.01 * correlated(20, 4)
    (axes,) = figure_of(analyse(save(matrix, names=list("abcd"))), "weights", pcs=(1,)).axes
    colours = [to_hex(bar.get_facecolor()) for bar in axes.patches]
    assert [name.get_text() for name in axes.get_yticklabels()] == list("bdca")
    assert colours[0] != colours[1] == colours[2] == colours[3]
    assert not set(colours) & set(map(to_hex, Palette().of_levels(list("abcdefghijklm"))))


@pytest.mark.parametrize(
    ("names", "title"),
    [
        ([str(year) for year in range(1952, 2008, 5)], "Year"),
        ([str(year) for year in range(1800, 1820)], "Year"),
        ([f"{year} [YR{year}]" for year in range(1995, 2005)], "Year"),
        ([str(nm) for nm in range(1900, 2100, 2)], "Variable"),
        ([f"nm{nm}" for nm in range(1900, 2000, 10)], "Variable"),
    ],
)
def test_an_axis_of_years_is_told_from_one_of_wavelengths(names, title):
    path = save(correlated(30, len(names)), names=names, name=[f"n{i}" for i in range(30)])
    assert figure_of(analyse(path, k=1), "weights").axes[0].get_xlabel() == title


def test_the_panels_of_a_scree_plot_line_up():
    panels = figure_of(analyse(SAMPLES / "questionnaire.csv", k="cv"), "scree").axes
    assert_close(
        [axes.transData.transform((3, 0))[0] for axes in panels], [panels[0].transData.transform((3, 0))[0]] * 3
    )


def test_long_labels_stay_different():
    names = [f"Station on the northern shore {i} of the lake, sampled in spring" for i in range(8)]
    assert len(set(labels(figure_of(analyse(save(correlated(8, 3), name=names)))))) == 8


@pytest.mark.parametrize(
    ("kind", "row", "expected"),
    [
        ("scores", "n3", ["n3"]),
        ("scores", "n3, n5..n6,row 1", ["n0", "n3", "n5", "n6"]),
        ("scores", "Korea, Rep.", ["Korea, Rep."]),
        ("3d", "n3", ["n3"]),
    ],
)
def test_only_the_named_rows_are_labelled(kind, row, expected):
    path = save(correlated(20, 3), name=[*(f"n{i}" for i in range(19)), "Korea, Rep."])
    assert labels(figure_of(analyse(path), kind, row=row)) == expected


def test_a_named_row_is_drawn_though_the_rows_are_sampled():
    path = save(np.round(correlated(60_000, 2), 3))
    rings = tagged(figure_of(analyse(path), row="row 50001..50005").axes[0], "named")
    assert_close([ring.get_xydata()[0] for ring in rings], fitted(path).scores()[50_000:50_005])


def test_rows_that_cannot_be_labelled_are_refused():
    analysis = analyse(WINE, scale=True)
    with pytest.raises(PcaError, match="no row is labelled 'row 179'"):
        figure_of(analysis, row="row 1,row 179")
    with pytest.raises(PcaError, match="more than the 120"):
        figure_of(analysis, row="1..121")
    with pytest.raises(UsageError, match="goes with"):
        PlotSettings("scree", row="1")


@pytest.fixture
def one_column():
    with mpl.rc_context({"font.family": "serif", "font.size": 8, "figure.figsize": (3.5, 3)}):
        yield


def overlap(texts):
    return any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(texts, 2))


def cell_numbers(axes):
    return [text for text in tagged(axes, "number") if text.get_visible()]


@pytest.mark.parametrize(("size", "count"), [((), 169), ((5.8, 5.2), 169), ((3.5, 3), 0)])
def test_a_heat_map_has_only_numbers_that_fit_their_cells(size, count):
    axes = figure_of(analyse(WINE, scale=True), "matrix", size=size).axes[0]
    assert len(cell_numbers(axes)) == count
    axes.figure.set_dpi(300)  # so that the letters are not rounded to a few pixels
    assert all(text.get_window_extent().width < axes.bbox.width / 13 for text in cell_numbers(axes))


def test_the_numbers_of_a_heat_map_follow_a_later_change_of_layout():
    figure = Figure((9, 8))
    axes = figure.add_subplot()
    figure_for_python(analyse(WINE, scale=True), PlotSettings("matrix"), ax=axes)
    assert len(cell_numbers(axes)) == 169
    figure.subplots_adjust(left=0.7)
    figure.draw_without_rendering()
    assert not cell_numbers(axes)


def test_the_names_of_a_small_heat_map_are_clear_of_each_other(one_column):
    axes = figure_of(analyse(WINE, scale=True), "matrix").axes[0]
    name = axes.get_xticklabels()[0]
    cell = 72 / 60 * axes.bbox.width / 13  # points
    assert 5 <= name.get_size() <= cell * np.sin(np.radians(name.get_rotation()))


@pytest.mark.parametrize(("size", "count"), [((), 10), ((3.5, 3), 5)])
def test_a_scree_plot_has_only_the_percentages_that_fit(size, count):
    texts = figure_of(analyse(WINE, scale=True, k=3), "scree", size=size).axes[1].texts
    assert len(texts) == count
    assert "66.5%" in [text.get_text() for text in texts]  # that of the three kept components
    assert not overlap(texts)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"rename": {"PC2": "Colour"}}, [(2, "Colour")]),
        ({"rename": {"RC2": "Colour"}, "rotate": "varimax"}, []),
        ({}, []),
    ],
)
def test_a_scree_plot_names_the_bars_of_renamed_components(options, expected):
    bars = fitted(WINE, scale=True, k=3, rotate=options.get("rotate")).plot(kind="scree", rename=options.get("rename"))
    names = [text for axis in bars.axes[0].child_axes for text in axis.get_xticklabels()]
    assert [(text.get_position()[0], text.get_text()) for text in names] == expected


def test_a_small_biplot_has_smaller_marks_and_tidy_leader_lines(one_column):
    analysis = analyse(WINE, scale=True)
    usual, small = (figure_of(analysis, "biplot", color="cultivar", size=size).axes[0] for size in [(7.6, 6.2), ()])
    assert tagged(small, "rows")[0].get_sizes()[0] < tagged(usual, "rows")[0].get_sizes()[0] / 2
    assert tagged(small, "arrow")[0].get_mutation_scale() < 0.7 * tagged(usual, "arrow")[0].get_mutation_scale()
    assert np.ptp(small.get_xlim()) < 1.4 * 8.6  # the range of the scores on PC1
    assert len(tagged(small, "label")) == 13
    boxes = [text.get_window_extent().padded(-1) for text in tagged(small, "label")]
    leaders = [line.get_path().transformed(line.get_transform()) for line in small.lines[2:]]  # after the two axes
    assert leaders
    assert all(sum(leader.intersects_bbox(box, filled=False) for box in boxes) <= 1 for leader in leaders)
