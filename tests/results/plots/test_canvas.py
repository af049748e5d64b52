"""What all figures share: their size, title and caption, the names on them, and logarithmic axes."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

from pca_cli.results.plots import canvas
from pca_cli.results.plots.canvas import Canvas, drawn_name, house_style, set_log_scale, set_up_plane
from pca_cli.settings.plots import PlotSettings
from tests.helpers import analyse, correlated, save
from tests.results.plots.helpers import blank_axes, caption, table, without_layout


def finished(analysis, *notes, rows=None, ax=None, **options):
    plain = Canvas(analysis.model, PlotSettings(dpi=50, **options), ax=ax)
    figure = plain.figure()
    with without_layout():
        plain.finish(figure, *notes, rows=rows)
    return figure


@pytest.mark.parametrize(
    ("fit", "kind", "expected"),
    [
        ({}, "scores", "4 variables, centred"),
        ({"scale": True}, "scores", "4 variables, centred and scaled"),
        ({"top": 3}, "scores", "3 most variable columns, centred"),
        ({"missing": "drop"}, "scores", "4 variables, centred, incomplete rows dropped"),
        ({"rotate": "varimax", "k": 2}, "scores", "4 variables, centred, varimax rotation"),
        ({"rotate": "varimax", "k": 2}, "scree", "4 variables, centred"),
    ],
)
def test_the_caption_says_how_the_rows_were_analysed(fit, kind, expected):
    assert caption(finished(analyse(save(correlated(12, 4)), **fit), kind=kind)) == f"n = 12; {expected}."


def test_the_caption_counts_new_rows_apart_from_the_fitted_rows():
    assert caption(finished(table(correlated(12, 3)), rows=5)).startswith("n = 5, on a model of 12;")


def test_a_long_caption_is_grey_and_fills_the_width_of_the_figure():
    figure = finished(table(correlated(12, 3)), "A note about this plot. " * 12, size=(4, 3))
    (text,) = figure.texts
    assert 0.7 < text.get_window_extent().x1 / figure.bbox.width < 1.1
    assert text.get_color() not in ("#000000", "#ffffff")


def test_the_callers_axes_keep_their_title_and_get_no_caption(caplog):
    axes = blank_axes(title="Mine")
    finished(table(correlated(12, 3)), ax=axes, caption=False)
    assert axes.get_title() == "Mine"
    assert "caption" not in caplog.text


def test_a_share_that_would_round_to_zero_is_given_as_a_bound():
    rows = np.array([(-100, -1), (-100, 1), (100, -1), (100, 1)])
    plain = Canvas(table(rows).model, PlotSettings())
    assert [plain.axis_name(0), plain.axis_name(1)] == ["PC1 (100.0%)", "PC2 (<0.1%)"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("/data/a.csv", "/data/a.csv"),
        ("/data/plant/north/a.csv", "…/north/a.csv"),
        ("abcdefghijklmnopq", "abcdefghi…mnopq"),
    ],
)
def test_a_long_path_loses_its_start_and_another_name_its_middle(name, expected):
    assert drawn_name(name, 15) == expected


def test_a_plane_widens_its_limits_only_if_it_shares_them_with_no_other_axes():
    alone, (shared, _) = blank_axes(), Figure().subplots(2, sharex=True)
    set_up_plane(alone)
    set_up_plane(shared)
    assert (alone.get_adjustable(), shared.get_adjustable()) == ("datalim", "box")


@pytest.mark.parametrize("name", ["x", "y"])
def test_a_logarithmic_axis_writes_powers_of_ten_only_for_extreme_ticks(name):
    axes = blank_axes()
    set_log_scale(axes, name)
    tick_text = getattr(axes, f"{name}axis").get_major_formatter()
    assert [tick_text(value) for value in (0.01, 0.1, 1, 1e4, 1e5)] == ["10⁻²", "0.1", "1", "10,000", "10⁵"]


def test_the_house_style_gives_way_to_a_style_and_only_in_python_to_the_callers_settings():
    with mpl.rc_context({"axes.linewidth": 3}):
        with house_style([{"font.size": 20}], keeps_rc=True):
            assert (mpl.rcParams["axes.linewidth"], mpl.rcParams["font.size"]) == (3, 20)
            assert not mpl.rcParams["legend.frameon"]
        with house_style():
            assert mpl.rcParams["axes.linewidth"] < 1


def test_a_figure_remembers_only_the_settings_that_changed():
    original = canvas.current_settings()
    with mpl.rc_context({"lines.linewidth": 7}):
        assert list(canvas.changes_since(original)) == ["lines.linewidth"]
