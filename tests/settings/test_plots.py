"""Which options suit each kind of plot, and the forms in which Python callers may give them."""

from pathlib import Path
from typing import get_args

import pytest
from matplotlib import colormaps

from pca_cli.errors import UsageError
from pca_cli.settings.plots import PlotKind, PlotSettings, ReportSettings, palette_text

KINDS = get_args(PlotKind)
WITH_POINTS = "scores biplot 3d axes outliers control"


def plot(kind, **options):
    needed = {"row": "a"} if kind == "causes" else {}
    return PlotSettings(kind, **needed | options)


def accepts(kind, **options):
    try:
        plot(kind, **options)
    except UsageError:
        return False
    return True


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({}, " ".join(KINDS)),
        ({"color": "site"}, WITH_POINTS),
        ({"shape": "site"}, WITH_POINTS),
        ({"palette": "viridis"}, f"{WITH_POINTS} matrix"),
        ({"label": "name"}, f"{WITH_POINTS} causes"),
        ({"order": "a,b"}, ""),
        ({"order": "a,b", "color": "site"}, WITH_POINTS),
        ({"order": "a,b", "shape": "site"}, WITH_POINTS),
        ({"order": "a,b", "x": "site"}, "scores control"),
        ({"x": "day"}, "scores control"),
        ({"arrows": "age"}, "scores biplot variables"),
        ({"arrows": "age", "pcs": "2,3"}, "scores biplot variables"),
        ({"arrows": "age", "pcs": "1"}, ""),
        ({"arrows": "age", "pcs": "1,2,3"}, ""),
        ({"arrows": "age", "x": "day"}, ""),
        ({"ellipse": True}, "scores biplot axes"),
        ({"ellipse": True, "pcs": "1"}, "axes"),
        ({"row": "a"}, "scores biplot 3d causes"),
        ({"row": ["a", "b"]}, "scores biplot 3d"),
        ({"n": 150}, "biplot variables weights matrix causes"),
        ({"n": 0}, ""),
        ({"alpha": 0.05}, "scores biplot outliers control causes"),
        ({"pcs": "2"}, "scores axes weights convergence"),
        ({"pcs": "1,2,3"}, "scores axes weights 3d"),
        ({"pcs": range(1, 8)}, "weights"),
    ],
    ids=str,
)
def test_the_kinds_of_plot_that_take_each_option(options, kinds):
    assert {kind for kind in KINDS if accepts(kind, **options)} == set(kinds.split())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"pcs": range(1, 8)}, "takes 1 to 6 pcs"),
        ({"kind": "biplot", "pcs": 1}, "takes 2 pcs"),
        ({"kind": "scree", "pcs": 1}, "takes no pcs"),
        ({"kind": "causes"}, "needs row"),
        ({"size": "7 by 5"}, "such as 7x5"),
        ({"size": [7]}, "a width and a height"),
        ({"size": "1.9x5"}, "from 2 to 50 inches"),
        ({"dpi": 29}, "from 30 to 1200"),
        ({"size": "5x50", "dpi": 301}, "15,000 pixels"),
        ({"palette": " , "}, "is empty"),
        ({"style": 7}, "not int"),
        ({"row": []}, "a label, a number or a list"),
        ({"row": True}, "a label, a number or a list"),
        ({"row": {"a": 1}}, "a label, a number or a list"),
        ({"row": ["Smith, J", "Jones"]}, "has a comma"),
    ],
    ids=str,
)
def test_options_that_are_refused(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        PlotSettings(**options)


@pytest.mark.parametrize(
    ("name", "given", "stored"),
    [
        ("size", "2x50", (2, 50)),
        ("size", [7, 5.5], (7, 5.5)),
        ("row", "Smith, J", "Smith, J"),
        ("row", 7, "7"),
        ("row", ["ab", 7, "c (d, e)"], "ab,7,c (d, e)"),
        ("style", "ggplot", ("ggplot",)),
        ("style", {"font.size": 9}, ({"font.size": 9},)),
        ("style", Path("my.mplstyle"), ("my.mplstyle",)),
        ("style", ["ggplot", {"font.size": 9}], ("ggplot", {"font.size": 9})),
    ],
)
def test_an_option_is_stored_in_the_form_that_the_command_gives(name, given, stored):
    assert getattr(PlotSettings(**{name: given}), name) == stored


def test_the_resolution_is_300_dpi_unless_it_is_given():
    assert PlotSettings().resolution == 300
    assert PlotSettings(dpi=72).resolution == 72


def test_a_plot_reads_the_rows_if_it_shows_them_or_needs_them_for_arrows():
    assert {kind for kind in KINDS if plot(kind).reads_rows} == {*WITH_POINTS.split(), "causes"}
    assert plot("variables", arrows="age").reads_rows


def test_a_report_takes_two_components():
    assert ReportSettings(pcs="PC2,PC3").pcs == (2, 3)
    with pytest.raises(UsageError, match="two pcs"):
        ReportSettings(pcs="1")


@pytest.mark.parametrize(
    ("palette", "text"),
    [
        (None, None),
        ("viridis", "viridis"),
        (["pink"], "pink,"),
        (["red", (1, 0.2, 0), (0, 0, 1, 0.5)], "red,#ff3300,#0000ff,"),
        ({"a": "red", 2: (0, 1, 0)}, "a=red,2=#00ff00"),
        ([], None),
        ({}, None),
    ],
)
def test_a_palette_from_python_becomes_the_commands_text(palette, text):
    assert palette_text(palette) == text


@pytest.mark.parametrize(
    ("palette", "complaint"),
    [
        (colormaps["viridis"], "Give its name, as in palette='viridis'"),
        (len, r"not builtin_function_or_method\.$"),
        (Path("colours.txt"), r"not \w*Path\.$"),
        ([(255, 0, 0)], "not a colour"),
        ([(1, 0)], "not a colour"),
        ([7], "not a colour"),
    ],
)
def test_a_palette_that_is_no_list_of_colours_is_refused(palette, complaint):
    with pytest.raises(UsageError, match=complaint):
        palette_text(palette)
