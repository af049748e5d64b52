"""Palettes, styles, image formats, and matplotlib's conventions for Python callers."""

import io
import json
import logging
import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from pca_cli import PcaModel
from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.drawing import figure_for_python, render_image
from pca_cli.settings.plots import PlotSettings
from tests.helpers import analyse, correlated, pca, save, tagged, write

RED, BLUE, LIME = "#ff0000", "#0000ff", "#00ff00"


@pytest.fixture
def trial():
    names = ["$a^$", "b", "c", "d"]
    save(correlated(12, 4) ** 2, names=names, arm=["ctl", "low, $x^$", "top"] * 4, site=["p", "q"] * 6)
    return analyse("data.csv", k=3)


def figure_of(analysis, ax=None, **options):
    return PcaModel(analysis).plot(ax=ax, dpi=None if ax else 50, **options)


def group_colours(figure):
    return [to_hex(layer.get_facecolor()[0]) for layer in tagged(figure.axes[0], "rows")]


@pytest.mark.parametrize(
    ("palette", "expected"),
    [
        ("Set2", ["#66c2a5", "#fc8d62", "#8da0cb"]),
        ("red,blue,lime", [RED, BLUE, LIME]),
        ([(1, 0, 0), "blue"], [RED, BLUE, RED]),
        ("TOP=red,low, $x^$=blue", ["#0072b2", BLUE, RED]),
        ({"top": "#0072B2"}, ["#009e73", "#e69f00", "#0072b2"]),
        ("ctl=grey", ["#808080", "#e69f00", "#009e73"]),
        (["pink"], ["#ffc0cb"] * 3),
        ("1b9e77,000001,D95F02", ["#1b9e77", "#000001", "#d95f02"]),
    ],
)
def test_each_form_of_palette_colours_the_groups(trial, palette, expected):
    assert group_colours(figure_of(trial, color="arm", palette=palette)) == expected


def test_a_list_of_colours_runs_from_the_lowest_value_to_the_highest(trial):
    colours = tagged(figure_of(trial, color="b", palette="red,blue").axes[0], "rows")[0].get_facecolor()
    values = correlated(12, 4)[:, 1] ** 2
    assert [to_hex(colours[i]) for i in (values.argmin(), values.argmax())] == [RED, BLUE]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"palette": "virdis"}, "Did you mean 'viridis'"),
        ({"palette": "ctl=red,blue", "color": "arm"}, "LEVEL=COLOUR"),
        ({"palette": "trt=red", "color": "arm"}, "no group 'trt'"),
        ({"palette": "ctl=red,CTL=blue", "color": "arm"}, "twice"),
        ({"palette": "ctl=red"}, "Give their column"),
        ({"palette": "red", "color": "b"}, "colour bar"),
        ({"palette": "Set2", "kind": "scree"}, "no points"),
        ({"style": "file:///journal.mplstyle"}, "neither a local file"),
        ({"palette": ""}, "is empty"),
        ({"palette": 3}, "name of a colormap, a list of colours, or a dict .*, not int"),
        ({"palette": mpl.colormaps["magma"]}, "Give its name, as in .*magma"),
        ({"style": 3}, "a name, a path, a dict of rcParams or a list of those, not int"),
        ({"style": {"font.sise": 8}}, "font.sise"),
        ({"style": {"font.size": "big"}}, "font.size"),
        ({"style": "data.csv"}, "in file 'data.csv', line 1"),
        ({"row": [None]}, "a label, a number or a list of those"),
        ({"row": ["a,b", "c"]}, "has a comma"),
        ({"row": [1, 2], "kind": "causes"}, "takes one"),
    ],
)
def test_a_bad_palette_or_style_is_refused(trial, options, message):
    with pytest.raises((PcaError, UsageError), match=message):
        figure_of(trial, **options)


@pytest.mark.parametrize("line", ["font.sise: 8", "font.size: big", "font.size 8"])
def test_a_bad_line_of_a_style_file_is_named(trial, line):
    with pytest.raises(UsageError, match="line 2"):
        figure_of(trial, style=write(f"axes.grid: True\n{line}\n", "bad.mplstyle"))


def test_the_callers_settings_hold_in_python_and_not_in_the_command(trial):
    picture = PlotSettings(color="arm", dpi=50)
    plain = render_image(trial, picture, "png")
    with mpl.rc_context({"font.size": 18, "text.color": "white", "axes.prop_cycle": "cycler(color=['red', 'blue'])"}):
        figure = figure_for_python(trial, picture)
        assert render_image(trial, picture, "png") == plain
    assert group_colours(figure) == [RED, BLUE, RED]
    sizes = {text.get_gid(): text.get_size() for text in figure.findobj(Text)}
    assert (sizes["caption"], figure.axes[0].xaxis.label.get_size()) == (15, 20)


def test_a_title_that_is_set_afterwards_is_on_the_canvas(trial):
    figure = figure_of(trial, kind="biplot", color="arm", caption=False)
    title = figure.axes[0].set_title(r"$\alpha$", size=30)
    figure.savefig(io.BytesIO())
    assert title.get_window_extent().y1 <= figure.bbox.y1
    assert title.get_parse_math()
    assert not figure.get_supxlabel()


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "biplot", "color": "arm", "shape": "site"},
        {"kind": "axes", "color": "arm"},
        {"kind": "outliers", "color": "b"},
        {"kind": "weights", "pcs": 1},
        {"kind": "matrix"},
        {"x": "arm", "pcs": 1},
    ],
)
def test_a_plot_leaves_the_rest_of_the_callers_figure_alone(trial, options):
    figure = Figure((9, 4), dpi=50)
    left, right = figure.subplots(1, 2)
    place = left.get_position().bounds
    assert figure_of(trial, right, title="Mine", **options) is figure
    figure.savefig(io.BytesIO())
    assert right.has_data()
    assert right.get_title().startswith("Mine")
    assert not any([left.has_data(), figure.legends, figure.texts, figure.get_layout_engine()])
    assert left.get_position().bounds == place


@pytest.mark.parametrize("options", [{"kind": "scree"}, {"kind": "weights"}, {"pcs": "1,2,3"}, {"x": "arm"}])
def test_several_panels_do_not_go_into_one_axes(trial, options):
    with pytest.raises(UsageError, match="one panel"):
        figure_of(trial, Figure().add_subplot(), **options)


@pytest.mark.parametrize(("suffix", "form"), [("tif", "TIFF"), ("jpg", "JPEG"), ("eps", "EPS")])
def test_a_format_has_the_same_bytes_each_time(trial, suffix, form):
    for name in "ab":
        pca("plot", "data.csv", "--color", "arm", "--ellipse", "--dpi", 40, "-o", f"{name}.{suffix}")
    content = Path(f"a.{suffix}").read_bytes()
    assert content == Path(f"b.{suffix}").read_bytes()
    assert b"CreationDate" not in content
    with Image.open(f"a.{suffix}") as image:
        assert (image.format, image.mode) == (form, "RGB")
        assert form == "EPS" or np.asarray(image)[0, 0].min() > 250


def test_the_report_and_its_script_take_the_palette(trial):
    pca("report", "data.csv", "--color", "arm", "--palette", "top=red", "-o", "r.html")
    data = json.loads(re.search(r'id="data">(.*?)</script>', Path("r.html").read_text())[1])
    assert {entry["name"]: entry["colour"] for entry in data["colourings"][0]["entries"]}["top"] == RED


def test_a_caption_gives_the_steps_in_words(trial):
    figure = figure_of(analyse("data.csv", transform="total:10000,savgol:3:2:1"))
    caption = " ".join(figure.get_supxlabel().split())
    assert "a total of 10,000, Savitzky–Golay first derivatives (3 points, degree 2)" in caption


def test_a_dark_style_gets_light_arrows_and_labels(trial):
    axes = figure_of(trial, kind="biplot", color="arm", style="dark_background").axes[0]
    assert {to_hex(arrow.get_edgecolor()) for arrow in tagged(axes, "arrow")} == {"#ffffff"}
    assert {to_hex(label.get_bbox_patch().get_facecolor()) for label in tagged(axes, "label")} == {"#000000"}


def test_labels_can_be_placed_in_a_subfigure(trial):
    axes = Figure(dpi=50).subfigures(1, 2)[1].add_subplot()
    figure_of(trial, axes, kind="variables")
    assert len(tagged(axes, "label")) == 4


def test_ticks_that_the_caller_wants_as_formulas_are_parsed(trial):
    with mpl.rc_context({"axes.formatter.use_mathtext": True}):
        figure = figure_of(trial, Figure(dpi=50).add_subplot(), kind="matrix")
    assert all(tick.get_parse_math() for tick in figure.axes[1].get_yticklabels())


def test_the_callers_formulas_stay_formulas_and_our_names_stay_plain(trial):
    left, right = Figure(dpi=50).subplots(1, 2)
    formulas = [left.set_title(r"$\beta$"), right.set_title(r"$\alpha$"), right.text(0, 0, "$x^2$")]
    plain = right.text(0, 0, "mine", parse_math=False)
    left.xaxis.set_major_formatter("${x}^2$")
    figure_of(trial, right, kind="axes", color="arm")
    assert all(text.get_parse_math() for text in [*formulas, *left.get_xticklabels()])
    names = [text for text in right.findobj(Text) if "^$" in text.get_text()]
    assert names
    assert not any(text.get_parse_math() for text in [plain, *names])


def test_the_levels_of_the_loggers_are_restored(trial, caplog):
    caplog.set_level(logging.INFO, "matplotlib")
    caplog.set_level(logging.WARNING, "fontTools")
    figure_of(trial)
    assert [logging.getLogger(name).level for name in ("matplotlib", "fontTools")] == [logging.INFO, logging.WARNING]


def saved_bytes(figure, form):
    file = io.BytesIO()
    figure.savefig(file, format=form)
    return file.getvalue()


@pytest.mark.parametrize("fonttype", [3, 42])
def test_the_font_type_that_is_set_after_drawing_holds(trial, fonttype):
    figure = figure_of(trial)
    with mpl.rc_context({"pdf.fonttype": fonttype}):
        assert (b"/Type3" in saved_bytes(figure, "pdf")) == (fonttype == 3)


def test_the_command_embeds_no_type_3_fonts(trial):
    assert b"/Type3" not in render_image(trial, PlotSettings(), "pdf")


def test_the_style_holds_in_saving_until_the_caller_changes_a_setting(trial):
    figure = figure_of(trial, style={"savefig.facecolor": "red"})
    assert Image.open(io.BytesIO(saved_bytes(figure, "png"))).getpixel((0, 0)) == (255, 0, 0, 255)
    with mpl.rc_context({"savefig.facecolor": "blue"}):
        assert Image.open(io.BytesIO(saved_bytes(figure, "png"))).getpixel((0, 0)) == (0, 0, 255, 255)


@pytest.mark.parametrize(("dpi", "pixels"), [(50, (200, 150)), (None, (320, 240))])
def test_dpi_overrides_the_callers_resolution_only_if_it_is_given(trial, dpi, pixels):
    with mpl.rc_context({"savefig.dpi": 80}):
        figure = figure_for_python(trial, PlotSettings(size=(4, 3), dpi=dpi))
        assert Image.open(io.BytesIO(saved_bytes(figure, "png"))).size == pixels


@pytest.mark.parametrize("options", [{"dpi": 300}, {"size": (4, 3)}, {"style": "ggplot"}])
def test_the_options_of_a_new_figure_are_refused_with_axes(trial, options):
    with pytest.raises(UsageError, match="applies to a new figure"):
        figure_for_python(trial, PlotSettings(**options), Figure().add_subplot())


@pytest.mark.parametrize("style", ["default", {"font.size": 10}, [{"font.size": 20}, "ggplot", {"font.size": 10}]])
def test_a_style_can_ask_for_the_default_font_size(trial, style):
    assert figure_of(trial, style=style).axes[0].get_xticklabels()[0].get_size() == 10


def test_the_default_style_is_that_of_matplotlib(trial):
    with mpl.rc_context({"axes.facecolor": "red"}):
        figure = figure_of(trial, color="arm", style="default")
    assert group_colours(figure) == ["#1f77b4", "#ff7f0e", "#2ca02c"]
    assert to_hex(figure.axes[0].get_facecolor()) == "#ffffff"
    assert tuple(figure.get_size_inches()) == (6.4, 4.8)


def test_a_list_of_rows_is_labelled(trial):
    axes = figure_of(trial, row=np.array([2, 5])).axes[0]
    expected = figure_of(trial, row="2,5").axes[0]
    assert len(tagged(axes, "label")) == 2
    assert [text.get_text() for text in axes.texts] == [text.get_text() for text in expected.texts]


def test_a_name_of_both_a_colour_and_a_colormap_is_the_colormap_only_for_groups(trial):
    assert group_colours(figure_of(trial, palette="pink")) == ["#ffc0cb"]
    assert len(set(group_colours(figure_of(trial, palette="pink", color="arm")))) == 3
    pca("plot", "data.csv", "--color", "b", "--palette", "pink", "-o", "bar.svg")


@pytest.mark.parametrize(("style", "behind"), [("default", 255), ("dark_background", 0)])
def test_groups_from_a_gradient_stand_out_from_the_background(trial, style, behind):
    greys = {
        int(colour[1:3], 16) for colour in group_colours(figure_of(trial, color="arm", palette="Greys", style=style))
    }
    assert len(greys) == 3
    assert min(abs(grey - behind) for grey in greys) > 64


def test_the_warning_counts_different_colours(trial, caplog):
    figure_of(trial, color="arm", palette="red,red,red")
    assert "has 1 different colour for 3 groups" in caplog.text


@pytest.mark.parametrize(("options", "lines"), [({}, 1), ({"kind": "weights", "pcs": 1}, 2)])
def test_a_second_title_replaces_the_first(trial, options, lines):
    axes = Figure(dpi=50).add_subplot()
    for title in ("First", "Second"):
        figure_of(trial, axes, title=title, **options)
    assert axes.get_title().splitlines()[0] == "Second"
    assert len(axes.get_title().splitlines()) == lines
