"""The scree plot: the variance of each component, and how many components each rule for choosing k would keep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pca_cli.core.arrays import Vector
from pca_cli.core.model import Model
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.rules import RULE_NAMES, broken_stick_shares, chance_variances, kaiser_share, leading_above
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLUE, SKY, VERMILION, Canvas, drawn_names, hide_top_and_right, set_log_scale
from pca_cli.results.plots.palette import main_colour
from pca_cli.results.plots.style import faint, font_size, ink
from pca_cli.settings.fitting import DEFAULT_K, Solver
from pca_cli.values import Value

MAX_COMPONENTS = 100  # the search beyond k for a rule's cutoff stops at this many components
MAX_LABELLED_BARS = 12  # with no more bars than this, each gets a tick and a cumulative percentage
ROUNDS_TO_ALL = 0.9995  # this share, or any larger one, is printed as 100.0%
PLOT_TOLERANCE = 1e-5  # for the components beyond k, which are only drawn


class _Rule(Value):
    """A rule for choosing k, and the look of its line."""

    name: str
    shares: Vector  # the share of the variance that each component must exceed to be kept
    colour: str
    dashes: str
    extends_plot: bool = True  # whether the plot continues beyond k, to the first component that the rule rejects


def scree(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the eigenvalues with the rules' thresholds, the cumulative share, and any cross-validation errors."""
    model = analysis.model
    fit = model.decomposition
    target = model.provenance.target
    rules = _applicable_rules(model)
    variances = _variances_to_draw(analysis, rules)
    shares = variances / fit.total_variance
    numbers = np.arange(1, len(shares) + 1)
    heights = [3, 1, 1.5] if target.curve else [3, 1]
    figure = canvas.figure(6.5, 6.8 if target.curve else 5.2)
    axes, cumulative, *below = figure.subplots(len(heights), sharex=True, height_ratios=heights)

    axes.bar(
        numbers,
        variances,
        width=0.7,
        color=[main_colour(SKY, 0.6) if number <= model.k else faint() for number in numbers],
    )
    for rule in rules:
        limits = rule.shares[: len(shares)]
        label = f"{rule.name} keeps {_describe_kept(shares, rule, fit.max_components)}"
        style: dict[str, Any] = {"color": rule.colour, "linestyle": rule.dashes, "linewidth": 1.3}
        axes.plot(numbers[: len(limits)], limits * fit.total_variance, label=label, **style)
    axes.set(ylabel="Eigenvalue", xlim=(0.4, len(shares) + 0.6), ylim=(0, None))
    axes.spines["top"].set_visible(False)
    # The fraction of the bars that stand to the left of the legend.
    clear_share = 0.2 if canvas.is_for_report else 1 / 3
    has_room = variances[int(clear_share * len(variances))] < 0.6 * axes.get_ylim()[1]
    if has_room:
        axes.legend(loc="upper right")
    else:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.2)
    as_shares = (lambda value: value / fit.total_variance, lambda share: share * fit.total_variance)
    right = axes.secondary_yaxis("right", functions=as_shares, ylabel="Share of variance")
    right.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    percentages = _draw_cumulative(cumulative, shares.cumsum(), min(model.k, len(shares)), canvas.is_for_report)
    _name_bars(axes, model, len(shares))
    if target.curve:
        _draw_errors(below[0], target.curve, target.found or 0)
        cumulative.tick_params(labelbottom=True)
        axes.set_xlim(-0.6, max(len(shares), len(target.curve) - 1) + 0.6)  # the errors start at k = 0
    figure.align_ylabels()

    rule_note = ""
    if target.k in ("auto", "kaiser") and (fit.scale is None or model.preparation.missing == "iterative"):
        # The rule that chose k was applied to the correlations, which the plot's lines may not reflect.
        rule_note = f"On the correlations, {RULE_NAMES[str(target.k)]} keeps {target.found or 'none'}."
    canvas.finish(
        figure,
        "A rule keeps components until a bar falls below its line.",
        rule_note,
        "Grey bars are not kept in the model." if len(shares) > model.k else "",
        "The shares are those before the rotation." if fit.rotation and fit.k > 1 else "",
    )
    _remove_overlapping(percentages)
    return figure


def _name_bars(axes: Axes, model: Model, count: int) -> None:
    """Write the names of renamed components under their bars, on a second axis, since the shared axis has numbers."""
    if model.decomposition.rotation and model.k > 1:  # the bars are not the rotated components
        return
    renamed = [pc for pc, name in enumerate(model.view.names) if name in model.renames.components.values()]
    if not renamed:
        return
    names = drawn_names((model.view.names[pc] for pc in renamed), 20)
    below = axes.secondary_xaxis("bottom")
    slant: dict[str, Any] = {"rotation": 35} if count <= MAX_LABELLED_BARS else {"rotation": 90, "va": "center"}
    below.set_xticks([pc + 1 for pc in renamed], names, ha="right", rotation_mode="anchor", **slant)


def _remove_overlapping(texts: Sequence[Text]) -> None:
    """Remove each text that overlaps an earlier text horizontally. The layout must already be fixed."""
    kept: list[Text] = []
    for text in texts:
        box = text.get_window_extent().expanded(1.05, 1)
        boxes = (other.get_window_extent() for other in kept)
        if any(box.x0 < other.x1 and other.x0 < box.x1 for other in boxes):
            text.remove()
        else:
            kept.append(text)


def _applicable_rules(model: Model) -> list[_Rule]:
    """Return the broken stick rule, with Kaiser's rule and parallel analysis if they suit the model."""
    fit = model.decomposition
    max_components = max(fit.max_components, model.k)
    rules = [_Rule("Broken stick", broken_stick_shares(max_components, max_components), VERMILION, "--")]
    if fit.suits_kaisers_rule:
        shares = np.full(max_components, kaiser_share(fit.column_variance))
        # Kaiser's rule keeps nearly half of the components of pure noise, which may be too many to find.
        extends_plot = fit.varying_columns <= 2 * MAX_COMPONENTS
        rules.insert(0, _Rule("Kaiser's rule", shares, ink(), ":", extends_plot))
    # Parallel analysis has thresholds for correlations, and cells filled from the components would exceed them.
    if fit.scale is not None and not model.preparation.categories and model.preparation.missing != "iterative":
        dimensions = max(fit.varying_columns - model.preparation.lost_dimensions, 1)
        chance = chance_variances(round(fit.effective_rows), dimensions, model.provenance.solver.seed) / dimensions
        rules.append(_Rule("Parallel analysis", np.pad(chance, (0, max_components)), BLUE, "-."))
    return rules


def _variances_to_draw(analysis: Analysis, rules: Sequence[_Rule]) -> Vector:
    """Return the variances of the kept components, followed by enough more to show the elbow and each rule's cutoff.

    The further components need the covariance, so they are found only for a model that was just fitted.
    """
    fit = analysis.model.decomposition
    min_count = fit.k if fit.k == DEFAULT_K else max(DEFAULT_K, fit.k + 2)

    def are_enough(variances: Sequence[float] | Vector) -> bool:
        count = len(variances)
        shares = np.array(variances) / fit.total_variance
        if count >= fit.max_components or count >= max(min_count, MAX_COMPONENTS):
            return True
        still_keep = (leading_above(shares, rule.shares[:count]).all() for rule in rules if rule.extends_plot)
        return count >= min_count and not any(still_keep)

    if analysis.covariance is None or not fit.residual_variance or are_enough(fit.explained_variance):
        return fit.explained_variance
    found = []
    solver = Solver(tol=PLOT_TOLERANCE, seed=analysis.model.provenance.solver.seed)
    for component in find_components(analysis.covariance, solver, min_count):
        found.append(component.variance)
        if are_enough(found):
            break
    return np.append(fit.explained_variance, np.sort(found)[::-1][fit.k :])


def _describe_kept(shares: Vector, rule: _Rule, max_components: int) -> str:
    """Return the number of components that the rule keeps, as text: "3", "3 or more" or "none"."""
    count = int(leading_above(shares, rule.shares[: len(shares)]).sum())
    may_keep_more = count == len(shares) < max_components and 1 - shares.sum() > rule.shares[count]
    return f"{count} or more" if may_keep_more else str(count or "none")


def _draw_cumulative(axes: Axes, totals: Vector, k: int, is_narrow: bool) -> list[Text]:
    """Draw the cumulative shares, and return their percentage labels, with those nearest to k first."""
    numbers = np.arange(1, len(totals) + 1)
    is_few = len(totals) <= MAX_LABELLED_BARS
    axes.plot(
        numbers, totals, color=ink(), marker="o" if len(totals) <= 30 else "", markersize=3, linewidth=1, gid="total"
    )
    is_new = np.append(True, totals[:-1] < ROUNDS_TO_ALL)  # 100.0% is written only once
    labelled = numbers[is_new].tolist() if is_few and not is_narrow else [k]
    percentages: list[Text] = []
    for number in sorted(labelled, key=lambda number: abs(number - k)):
        is_high = totals[number - 1] > 0.55 * min(1, 1.3 * totals[-1])
        placement: dict[str, Any] = {
            "xytext": (0, -11 if is_high else 5),
            "textcoords": "offset points",
            "ha": "center",
        }
        total = totals[number - 1]
        percentages.append(axes.annotate(f"{total:.1%}", (number, total), size=font_size(7.5), **placement))
    axes.set(xlabel="Component", ylabel="Cumulative", ylim=(0, 1.06 * min(1, 1.3 * totals[-1])))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if totals[-1] > 0.05 else 1))
    if is_few:
        axes.set_xticks(numbers)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    hide_top_and_right(axes)
    return percentages


def _draw_errors(axes: Axes, errors: Sequence[float], chosen: int) -> None:
    """Draw the cross-validation error for each number of components, with a ring at the `chosen` number."""
    axes.plot(errors, color=BLUE, marker="o", markersize=3.5, linewidth=1.2, gid="errors")
    ring: dict[str, Any] = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": "", "color": VERMILION}
    axes.plot(chosen, errors[chosen], label=f"Cross-validation keeps {chosen or 'none'}", **ring)
    axes.set(xlabel="Components kept", ylabel="Prediction error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if min(errors) < 0.02:
        set_log_scale(axes, "y")
    else:
        axes.set_ylim(0, min(1.1 * max(errors), 2))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    hide_top_and_right(axes)
