"""The plots that compare rows with their limits: the outlier plot, the control chart and the contributions."""

from types import SimpleNamespace

import numpy as np
import pytest

from pca_cli.core.monitoring.limits import Limits
from pca_cli.errors import PcaError
from pca_cli.results.plots.alarm_plots import draw_limits, limits_of, needs_log_scale
from pca_cli.results.plots.canvas import VERMILION
from tests.helpers import assert_close, correlated, save, tagged
from tests.results.plots.helpers import (
    blank_axes,
    caption,
    drawn_points,
    labels,
    marker_area,
    numbered,
    on_new_rows,
    sketch,
    table,
    texts,
)

GOOD = np.random.default_rng(1).normal(size=(60, 3)) * [10, 1, 1]  # PC1 is close to v0


def batch(rows, faults=None, path="new.csv", **other_columns):
    """A file of typical rows, named r1, r2 and so on. `faults` gives other values to some rows, by their numbers."""
    matrix = np.random.default_rng(2).normal(0, 0.1, (rows, 3))
    for number, values in (faults or {}).items():
        matrix[number - 1] = values
    return save(matrix, path, name=numbered("r", rows + 1)[1:], **other_columns)


def monitored(*paths):
    return on_new_rows(table(GOOD, {"k": 1}), *paths)


def high_q(*numbers):
    return {number: (0, 8 + number / 100, 0) for number in numbers}


def test_only_finite_limits_are_drawn():
    alarms = SimpleNamespace(usual_limits=Limits(2, 3), outside_limits=Limits(4, np.inf))
    assert (limits_of(alarms, 0), limits_of(alarms, 1)) == ([2, 4], [3])


@pytest.mark.parametrize(("q", "is_logarithmic"), [(89, False), (91, True)])
def test_the_axes_are_logarithmic_once_a_row_is_thirty_times_over_a_limit(q, is_logarithmic):
    assert needs_log_scale(np.array([(1, q)]), SimpleNamespace(usual_limits=Limits(2, 3))) == is_logarithmic


def test_a_linear_axis_has_a_small_margin_below_zero_and_above_the_limit():
    axes = blank_axes()
    draw_limits(axes, "x", np.array([10, 50]), [100], is_logarithmic=False)
    low, high = axes.get_xlim()
    assert list(tagged(axes, "limit")[0].get_xdata()) == [100, 100]
    assert -5 < low < -1
    assert 100 < high < 120


@pytest.mark.parametrize(("smallest", "lowest_shown"), [(0.001, 0.001), (1e-30, 1e-6)])
def test_a_logarithmic_axis_reaches_at_most_four_decades_below_the_limit(smallest, lowest_shown):
    axes = blank_axes()
    draw_limits(axes, "y", np.array([smallest, 10]), [0.01], is_logarithmic=True)
    low, high = axes.get_ylim()
    assert list(tagged(axes, "limit")[0].get_ydata()) == [0.01, 0.01]
    assert lowest_shown / 2 < low < lowest_shown
    assert 10 < high < 50


@pytest.mark.parametrize("kind", ["outliers", "control"])
@pytest.mark.parametrize(("label", "expected"), [(None, ["r15", "r5"]), ("none", [])])
def test_lone_alarms_are_labelled_from_the_worst_down(kind, label, expected):
    figure = sketch(monitored(batch(20, high_q(5, 15))), kind, label=label)
    assert labels(figure.axes[0]) == expected
    assert "Dotted" not in caption(figure)
    assert ("worst alarms" in caption(figure)) == (kind == "control" and label is None)


def test_the_caption_explains_the_second_limit_for_rows_outside_the_fit():
    assert "Dotted" in caption(sketch(table(GOOD, {"k": 1, "row_weights": "w"}, w=[0, 1, 2] * 20), "outliers"))


@pytest.mark.parametrize(("rows", "k", "reason"), [(30, 3, "no residual"), (4, 2, "too few rows|no limits")])
def test_an_outlier_plot_without_a_limit_for_q_says_why(rows, k, reason):
    with pytest.raises(PcaError, match=reason):
        sketch(table(correlated(rows, 3), {"k": k}), "outliers")


def test_an_alarm_is_ringed_in_the_panel_of_each_limit_that_it_exceeds():
    figure = sketch(monitored(batch(20, {3: (60, 0, 0), 10: (0, 8, 0), 17: (60, 8, 0)})), "control")
    ringed = [tagged(axes, "alarm")[0].get_offsets()[:, 0].tolist() for axes in figure.axes]
    assert ringed == [[3, 17], [10, 17]]
    assert [axes.get_xlabel() for axes in figure.axes] == ["", "Row"]
    assert "borders" not in caption(figure)


def test_a_chart_of_good_rows_has_a_trace_and_no_labels():
    figure = sketch(monitored(batch(10)), "control")
    assert_close(figure.axes[0].lines[0].get_xydata(), drawn_points(figure.axes[0]))
    assert "Labels" not in caption(figure)


def test_a_chart_without_q_has_one_panel_and_is_lower():
    one, two = (sketch(table(GOOD, {"k": k}), "control") for k in (3, 1))
    assert len(one.axes) == 1
    assert one.get_figheight() < two.get_figheight()


def test_many_alarms_are_marked_along_the_top_and_many_rows_have_smaller_markers():
    short, long = (sketch(monitored(batch(rows, high_q(*range(1, 42)))), "control").axes[1] for rows in (220, 300))
    assert len(tagged(long, "alarm")[0].get_segments()) == 41
    assert marker_area(long) < 0.6 * marker_area(short)


def test_the_start_of_a_run_is_marked_at_its_time_even_after_midnight():
    times = [f"{(18 + hour) % 24:02}:00" for hour in range(20)]
    figure = sketch(monitored(batch(20, high_q(*range(10, 18)), t=times)), "control", x="t", label="name")
    assert labels(figure.axes[0]) == ["r10"]
    assert 24 * tagged(figure.axes[1], "event")[0].get_xdata()[0] == pytest.approx(27)


def test_labels_at_the_ends_point_inwards_and_one_that_would_overlap_is_dropped():
    figure = sketch(monitored(batch(200, high_q(1, 100, 200))), "control")
    assert [label.get_ha() for label in tagged(figure.axes[0], "label")] == ["right", "center", "left"]
    assert labels(sketch(monitored(batch(200, high_q(100, 101))), "control").axes[0]) == ["r101"]


def test_files_are_named_over_their_rows_and_above_the_alarms_with_failing_files_first():
    figure = sketch(monitored(batch(10, path="a.csv"), batch(20, high_q(*range(5, 15)), path="b.csv")), "control")
    top = figure.axes[0]
    failing, good = tagged(top, "file")
    (event,) = tagged(top, "label")
    assert tagged(top, "border")[0].get_xdata()[0] == 10.5
    assert [(name.get_text(), name.xy[0]) for name in (failing, good)] == [("b.csv", 20.5), ("a.csv", 5.5)]
    assert failing.get_color() == VERMILION != good.get_color()
    assert failing.get_window_extent().y0 > event.get_window_extent().y1 > top.bbox.y1
    assert "borders" in caption(figure)


def test_files_that_overlap_along_the_axis_get_no_borders():
    first, second = batch(3, path="a.csv", t=[0.5, 1.5, 2.5]), batch(3, path="b.csv", t=[2.0, 3.5, 4.5])
    assert not tagged(sketch(monitored(first, second), "control", x="t").axes[0], "border")


def test_the_causes_of_a_row_are_the_shares_of_its_squared_residuals():
    row = np.array([0, 6, -8])
    analysis = monitored(batch(4, {2: row}))
    figure = sketch(analysis, "causes", row="r2")
    t2, q = figure.axes
    direction = np.linalg.eigh(np.cov(GOOD.T))[1][:, -1]
    centred = row - GOOD.mean(axis=0)
    squares = (centred - direction * (centred @ direction)) ** 2
    assert texts(q.get_yticklabels()) == ["v2", "v1", "v0"]
    assert_close([bar.get_width() for bar in q.patches], squares[::-1] / squares.sum(), atol=1e-6)
    assert q.get_title().startswith(f"Q = {squares.sum():.3g}, over")
    assert "within" in t2.get_title()
    assert q.title.get_color() == VERMILION != t2.title.get_color()
    assert figure.get_suptitle() == "r2"


def test_a_range_of_rows_is_judged_by_its_mean():
    analysis = monitored(batch(4, {2: (0, 6, -8), 3: (0, 6, -8)}))
    one, both = (sketch(analysis, "causes", row=row) for row in ("r2", "r2..r3"))
    assert [axes.get_title() for axes in both.axes] == [f"Mean {axes.get_title()}" for axes in one.axes]
    assert both.get_suptitle() == "r2 to r3 (2 rows)"


def test_the_figure_of_causes_grows_with_its_panels_and_its_bars():
    matrix = correlated(30, 13)
    only_t2 = sketch(table(matrix, {"k": 13}), "causes", row="row 1", n=3, title="Mine")
    both = sketch(table(matrix, {"k": 2}), "causes", row="row 1")
    assert [len(axes.patches) for axes in only_t2.axes] == [3]
    assert [len(axes.patches) for axes in both.axes] == [12, 12]
    assert (both.get_size_inches() > only_t2.get_size_inches()).all()
    assert only_t2.get_suptitle() == "Mine"


def test_a_row_at_the_mean_has_no_causes():
    analysis = table(np.array([(0, 0), (1, 2), (-1, -2), (2, -1), (-2, 1)] * 4))
    assert [bar.get_width() for bar in sketch(analysis, "causes", row="row 1").axes[0].patches] == [0, 0]


def test_a_measure_without_a_limit_gets_no_verdict():
    figure = sketch(table(correlated(4, 3), {"k": 2}), "causes", row="row 1")
    assert "no limit" in figure.axes[1].get_title()
