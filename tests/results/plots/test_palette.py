"""Palettes, and the colours that follow from a style."""

import matplotlib as mpl
import pytest
from matplotlib.colors import to_hex, to_rgb

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.palette import Palette, main_colour
from pca_cli.results.plots.style import background, font_size, ink, legible, luma, read_style, using_styles
from tests.helpers import write

RED, LIME, BLUE = "#ff0000", "#00ff00", "#0000ff"
CYCLE = {"axes.prop_cycle": mpl.cycler(color=[RED, LIME, BLUE])}
DARK = {"axes.facecolor": "black", "text.color": "white"}


def colours(palette, levels):
    return Palette.parse([palette]).of_levels(list(levels))


@pytest.mark.parametrize(
    ("palette", "levels", "expected"),
    [
        ("b=black", "abc", [RED, "#000000", BLUE]),
        ("b=red", "ab", [LIME, RED]),
        ("c=red", "abc", [BLUE, LIME, RED]),
        ("d=red", "abcd", [LIME, LIME, BLUE, RED]),
        ("b=red,c=lime,d=blue", "abcd", [RED, RED, LIME, BLUE]),
        ("e=red,d=red,c=black", "abcde", [BLUE, LIME, "#000000", RED, RED]),
    ],
)
def test_a_group_keeps_its_colour_unless_it_is_assigned_to_another_group(palette, levels, expected):
    with using_styles([CYCLE]):
        assert colours(palette, levels) == expected


def test_a_qualitative_colormap_is_taken_in_order():
    assert colours("Set2", "ab") == [to_hex(colour) for colour in mpl.colormaps["Set2"].colors[:2]]


@pytest.mark.parametrize(("style", "darkest", "lightest"), [({}, 0, 0.75), (DARK, 0.25, 1)])
def test_groups_are_spread_evenly_over_the_visible_part_of_a_gradient(style, darkest, lightest):
    with using_styles([style]):
        greys = [to_rgb(colour)[0] for colour in colours("gray", "abc")]
    assert greys == pytest.approx([darkest + (lightest - darkest) * share for share in (1 / 6, 1 / 2, 5 / 6)], abs=0.01)


def test_a_gradient_that_is_mostly_like_the_background_is_used_whole():
    with using_styles([{"axes.facecolor": "#a8a8a8"}]):
        assert colours("summer", "ab") == [to_hex(mpl.colormaps["summer"](share)) for share in (0.25, 0.75)]


@pytest.mark.parametrize(("palette", "first"), [("pink", "#ffc0cb"), ("Set1", "#e41a1c"), ("red,blue", RED)])
def test_ungrouped_points_take_the_first_colour(palette, first):
    assert Palette.parse([palette]).first == first


@pytest.mark.parametrize(
    ("palette", "default", "name"), [(["magma"], "RdBu", "magma"), ([], "RdBu", "RdBu"), ([], None, "viridis")]
)
def test_a_colour_bar_falls_back_on_the_plots_colormap_and_then_on_the_styles(palette, default, name):
    assert Palette.parse(palette).gradient(default).name == name


@pytest.mark.parametrize(("palette", "suits"), [("magma", True), ("red,blue", True), ("red", False), ("a=red", False)])
def test_a_colour_bar_needs_a_range_of_colours(palette, suits):
    assert Palette.parse([palette]).suits_a_colour_bar == suits


@pytest.mark.parametrize(("name", "guess"), [("gren", "green"), ("qqqq", None), ("viridis", None), ("#ff000000", None)])
def test_a_bad_colour_gets_a_guess_only_if_another_name_is_near(name, guess):
    with pytest.raises(UsageError, match="is not a colour") as error:
        Palette.parse(["red", name])
    assert f"mean '{guess}'" in str(error.value) if guess else "mean" not in str(error.value)


def test_a_group_may_be_named_only_once():
    Palette.parse(["a=red,b=red"]).check_levels(["a", "b"])
    with pytest.raises(PcaError, match="twice"):
        Palette.parse(["a=red,a=blue"]).check_levels(["a", "b"])


def test_bars_and_lines_take_the_first_colour_of_a_style_that_has_colours():
    assert main_colour(BLUE) == BLUE
    with using_styles([CYCLE]):
        assert main_colour(BLUE) == RED
        assert main_colour(BLUE, strength=0.6) == "#ff6666"


def test_only_a_dark_colour_on_a_dark_background_is_lightened():
    assert legible(BLUE) == BLUE
    with using_styles([DARK]):
        assert luma(legible(BLUE)) > luma(BLUE)
        assert legible(LIME) == LIME


def test_ink_and_font_sizes_follow_the_style():
    with using_styles([{"axes.facecolor": "none", "figure.facecolor": "blue", "text.color": "red", "font.size": 18}]):
        assert background() == BLUE
        assert ink(0.2) == "#3300cc"
        assert font_size(7) == 14


def test_a_style_file_may_repeat_a_setting():
    assert read_style(write("font.size: 8\nfont.size: 11\n", "mine.mplstyle")) == {"font.size": 11}
