"""The scree plot and the convergence plot, which both show how the components were found."""

import numpy as np
import pytest
from matplotlib.colors import to_hex

from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import scree_plot
from pca_cli.results.plots.style import faint
from pca_cli.values import replace
from tests.helpers import assert_close, correlated, standardised, tagged
from tests.results.plots.helpers import caption, sketch, table, texts


def with_variances(variances, **fit):
    """An analysis whose components have exactly these variances."""
    noise = np.random.default_rng(0).normal(size=(len(variances) + 3, len(variances)))
    return table(standardised(np.linalg.qr(noise - noise.mean(axis=0))[0]) * np.sqrt(variances), fit)


def rules(figure):
    return dict(text.split(" keeps ") for text in texts(figure.axes[0].get_legend().get_texts()))


def bar_heights(figure):
    return [bar.get_height() for bar in figure.axes[0].patches]


def test_the_bars_are_the_variances_and_the_lines_are_on_their_scale():
    figure = sketch(with_variances([14, 4, 2], k=1), "scree")
    bars, cumulative = figure.axes
    first, second, third = (to_hex(bar.get_facecolor()) for bar in bars.patches)
    assert_close(bar_heights(figure), [14, 4, 2], rtol=1e-4)
    assert first != second == third == faint()
    assert_close(bars.lines[0].get_ydata(), np.array([1 + 1 / 2 + 1 / 3, 1 / 2 + 1 / 3, 1 / 3]) * 20 / 3)
    assert rules(figure) == {"Broken stick": "1"}
    assert np.mean(bars.get_xlim()) == pytest.approx(2)
    assert "Grey bars" in caption(figure)
    assert "rotation" not in caption(figure)
    (shares,) = bars.child_axes
    to_share, from_share = shares._functions
    assert (to_share(5), from_share(0.25)) == pytest.approx((0.25, 5))
    assert shares.yaxis.get_major_formatter()(0.25, 0) == "25%"
    assert texts(cumulative.texts) == ["70.0%", "90.0%", "100.0%"]
    assert cumulative.get_xticks().tolist() == [1, 2, 3]
    assert figure.get_figheight() < figure.get_figwidth()


def test_percentages_go_above_low_points_and_below_high_ones_and_stop_at_the_first_hundred():
    figure = sketch(with_variances([4, 3, 3, 1e-4]), "scree")
    cumulative = figure.axes[1]
    is_above = {text.get_text(): text.xyann[1] > 0 for text in cumulative.texts}
    assert is_above == {"40.0%": True, "70.0%": False, "100.0%": False}
    assert texts(cumulative.texts) == ["100.0%", "70.0%", "40.0%"]  # nearest to k first, as those are kept if crowded
    assert 1 < cumulative.get_ylim()[1] < 1.1
    assert cumulative.yaxis.get_major_formatter()(0.5) == "50%"
    assert tagged(cumulative, "total")[0].get_marker() == "o"
    assert rules(figure) == {"Broken stick": "none"}
    assert "Grey bars" not in caption(figure)


def test_the_report_gives_only_the_percentage_at_k():
    assert texts(sketch(with_variances([14, 4, 2], k=2), "scree", is_for_report=True).axes[1].texts) == ["90.0%"]


def test_a_long_plot_has_no_markers_and_only_the_percentage_at_k():
    cumulative = sketch(with_variances(np.geomspace(50, 1, 32), k=29), "scree").axes[1]
    assert [text.xy[0] for text in cumulative.texts] == [29]
    assert tagged(cumulative, "total")[0].get_marker() == ""


def test_a_small_cumulative_share_fills_its_panel_and_gets_a_decimal():
    saved = Analysis(with_variances(np.linspace(1.1, 0.9, 25), k=1).model)
    cumulative = sketch(saved, "scree").axes[1]
    assert 0.044 < cumulative.get_ylim()[1] < 2 * 0.044
    assert cumulative.texts[0].xyann[1] < 0
    assert cumulative.yaxis.get_major_formatter()(0.025) == "2.5%"


@pytest.mark.parametrize(
    ("variances", "is_for_report", "is_inside"),
    [([9, 8, 2, 1, 1, 1], False, True), ([9, 8, 7, 1, 1, 1], False, False), ([9, 8, 2, 1, 1, 1], True, False)],
)
def test_the_legend_moves_above_the_plot_if_it_would_cover_tall_bars(variances, is_for_report, is_inside):
    bars = sketch(with_variances(variances), "scree", is_for_report=is_for_report).axes[0]
    assert (bars.get_legend().get_window_extent().y0 < bars.bbox.y1) == is_inside


@pytest.mark.parametrize(("k", "bars"), [(1, 10), (9, 11), (10, 10)])
def test_the_plot_shows_ten_components_or_two_beyond_a_chosen_k(k, bars):
    assert len(bar_heights(sketch(with_variances(np.geomspace(50, 20, 14), k=k), "scree"))) == bars


@pytest.mark.parametrize(("limit", "bars", "kept"), [(100, 13, "12"), (11, 11, "11 or more")])
def test_the_plot_goes_on_until_the_rules_reject_a_component(limit, bars, kept, monkeypatch):
    monkeypatch.setattr(scree_plot, "MAX_COMPONENTS", limit)
    stick = np.cumsum(1 / np.arange(20, 0, -1))[::-1]
    variances = stick * np.where(np.arange(20) < 12, 1, 0.01)
    figure = sketch(with_variances(variances, k=1), "scree")
    assert_close(bar_heights(figure), variances[:bars], rtol=1e-3)
    assert rules(figure) == {"Broken stick": kept}


@pytest.mark.parametrize(("variances", "kept"), [([65, 33, 2], "1 or more"), ([90, 6, 4], "1"), ([40, 35, 25], "none")])
def test_a_saved_model_says_if_the_variance_that_is_left_could_pass_a_rule(variances, kept):
    assert rules(sketch(Analysis(with_variances(variances, k=1).model), "scree")) == {"Broken stick": kept}


def test_parallel_analysis_is_drawn_at_the_95th_percentile_of_noise():
    figure = sketch(table(correlated(20, 3), {"scale": True, "k": 1}), "scree")
    kaiser, _, parallel = figure.axes[0].lines
    noise = np.random.default_rng(0).normal(size=(1000, 20, 3))
    noise -= noise.mean(axis=1, keepdims=True)
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    assert_close(kaiser.get_ydata(), np.ones(3))
    assert_close(parallel.get_ydata(), np.quantile(np.linalg.eigvalsh(noise.mT @ noise), 0.95, axis=0)[::-1], rtol=0.05)


def test_a_dimension_that_a_transform_removes_has_no_chance_variance():
    figure = sketch(table(np.exp(correlated(20, 3) / 5), {"scale": True, "transform": "clr"}), "scree")
    assert figure.axes[0].lines[-1].get_ydata()[:2].sum() > 3  # two dimensions share the variance of three columns


@pytest.mark.parametrize(
    ("fit", "has_parallel_analysis", "has_note"),
    [
        ({"k": "kaiser", "scale": True}, True, False),
        ({"k": "kaiser"}, False, True),
        ({"k": "kaiser", "scale": True, "missing": "iterative"}, False, True),
    ],
)
def test_a_rule_that_the_plot_cannot_show_is_given_in_the_caption(fit, has_parallel_analysis, has_note):
    figure = sketch(table(correlated(20, 3, rank=1) + 0.1 * correlated(20, 3, seed=1), fit), "scree")
    assert ("Parallel analysis" in rules(figure)) == has_parallel_analysis
    assert ("Kaiser's rule keeps 1." in caption(figure)) == has_note


@pytest.mark.parametrize(("k", "rotate", "is_noted"), [(2, "varimax", True), (1, "varimax", False), (2, None, False)])
def test_the_caption_says_if_the_bars_are_not_the_rotated_components(k, rotate, is_noted):
    analysis = with_variances([5, 3, 1], k=2, rotate=rotate).with_overrides(k, None)
    assert ("before the rotation" in caption(sketch(analysis, "scree"))) == is_noted


@pytest.mark.parametrize(("count", "is_upright"), [(12, False), (13, True)])
def test_the_name_of_a_component_stands_upright_among_many_bars(count, is_upright):
    analysis = with_variances(np.geomspace(50, 1, count), k=count, rename="PC2=Size")
    (name,) = sketch(analysis, "scree").axes[0].child_axes[-1].get_xticklabels()
    assert name.get_position()[0] == 2
    assert (name.get_rotation() == 90) == is_upright


@pytest.mark.parametrize(("noise", "scale"), [(1, "linear"), (0, "log")])
def test_cross_validation_adds_a_panel_of_errors_from_k_equal_to_zero(noise, scale):
    matrix = correlated(30, 6, rank=1) + (0.001 + 0.3 * noise) * np.random.default_rng(1).normal(size=(30, 6))
    figure = sketch(table(matrix, {"k": "cv"}), "scree")
    errors = figure.axes[2]
    curve, ring = errors.lines
    assert ring.get_xdata() == [1]
    assert errors.get_yscale() == scale
    assert errors.get_ylim()[1] > curve.get_ydata()[0] == 1
    assert errors.get_xlim() == pytest.approx((-0.6, 6.6))
    assert figure.get_figheight() > figure.get_figwidth()


def test_a_short_ascent_has_a_marker_for_each_step_that_the_legend_counts():
    objective, _ = sketch(with_variances([100, 1], k=1), "convergence").axes
    for line in objective.lines:
        assert f": {len(line.get_xdata()) - 1} step" in line.get_label()
        assert "η" not in line.get_label()
    assert objective.lines[1].get_marker() == "o"
    assert objective.get_xscale() == "linear"


def test_a_slow_ascent_is_drawn_on_a_logarithmic_axis_until_it_is_stopped():
    analysis = with_variances([100, 1], k=1)
    model = analysis.model
    solver = replace(model.provenance.solver, name="plain", eta=1e-6, max_iter=250)
    slow = replace(analysis, model=replace(model, provenance=replace(model.provenance, solver=solver)))
    objective, _ = sketch(slow, "convergence").axes
    assert objective.lines[0].get_label() == "Plain, η = 1e-06: stopped after 250 steps"
    assert objective.lines[0].get_marker() == ""
    assert objective.get_xscale() == "symlog"


def test_the_plot_goes_on_for_kaisers_rule_too():
    figure = sketch(table(np.random.default_rng(0).normal(size=(200, 30)), {"scale": True, "k": 1}), "scree")
    *_, last_kept, first_rejected = bar_heights(figure)
    assert last_kept > 1 > first_rejected
