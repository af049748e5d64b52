"""The plots of the fit itself: how much each component holds, and how the ascent got there."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pca_cli.core.arrays import EPSILON, Vector
from pca_cli.core.solver.components import find_components, trace_climb
from pca_cli.core.solver.rules import broken_stick_shares, chance_variances, kaiser_share, leading_above
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLUE, FAINT, GREY, INK, ORANGE, SKY, VERMILION, Canvas, logarithmic, open_frame
from pca_cli.settings.fitting import DEFAULT_K, Solver
from pca_cli.values import replace
from pca_cli.wording import counted


def scree(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    errors = analysis.model.provenance.target.curve
    shares = _variances_past_k(analysis) / model.decomposition.total_variance
    numbers = np.arange(1, len(shares) + 1)
    rules = [
        ("Kaiser's rule", np.full(len(shares), kaiser_share(model.decomposition.column_variance)), INK, ":"),
        ("Broken stick", broken_stick_shares(model.decomposition.most_components, len(shares)), VERMILION, "--"),
    ]
    if (
        model.decomposition.scale is not None and not model.preparation.categories
    ):  # its limits are those of correlations
        rows = round(model.decomposition.effective_rows)
        columns = round(model.decomposition.total_variance)
        chance = np.pad(chance_variances(rows, columns, model.provenance.solver.seed), (0, len(shares)))
        rules.append(("Parallel analysis", chance[: len(shares)] / model.decomposition.total_variance, BLUE, "-."))

    figure = canvas.figure(6.5, 6.2 if errors else 4.6)
    axes, *below = figure.subplots(1 + bool(errors), height_ratios=[2.4, 1][: 1 + bool(errors)], squeeze=False)[:, 0]
    axes.set(xlabel="Component", ylabel="Share of variance", xlim=(0.4, len(shares) + 0.6))
    axes.bar(numbers, shares, width=0.7, color=[SKY if number <= model.k else FAINT for number in numbers])
    few = len(shares) <= 15
    marker = "o" if few else ""
    axes.plot(numbers, shares.cumsum(), color=INK, marker=marker, markersize=3.5, linewidth=1, label="Cumulative")
    for name, limits, colour, dashes in rules:
        count = int(leading_above(shares, limits).sum())
        keeps = f"{count} or more" if count == len(shares) < model.decomposition.most_components else count or "none"
        axes.plot(numbers, limits, color=colour, linestyle=dashes, linewidth=1.3, label=f"{name} keeps {keeps}")
    if few:
        names = [f"PC{number}\n{share:.1%}" for number, share in zip(numbers, shares, strict=True)]
        axes.set_xticks(numbers, names, size=8 if len(shares) <= 11 else 6.5)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylim(0, 1.06 * max(shares.sum(), *(limits[0] for _, limits, _, _ in rules)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
    open_frame(axes)
    if errors:
        _draw_errors(below[0], errors, model.provenance.target.found or 0)
    unseen_rule = model.provenance.target.k == "auto" and model.decomposition.scale is None
    canvas.finish(
        figure,
        "A rule keeps the leading bars above its line.",
        f"Parallel analysis of the correlations keeps {model.provenance.target.found or 'none'}."
        if unseen_rule
        else "",
        "Grey bars are not kept in the model." if len(shares) > model.k else "",
        "The shares are those before the rotation." if model.decomposition.rotation else "",
    )
    return figure


def _draw_errors(axes: Axes, errors: Sequence[float], chosen: int) -> None:
    axes.plot(errors, color=BLUE, marker="o", markersize=3.5, linewidth=1.2, gid="errors")
    ring: dict[str, Any] = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": "", "color": VERMILION}
    axes.plot(chosen, errors[chosen], label=f"Cross-validation keeps {chosen or 'none'}", **ring)
    axes.set(xlabel="Components kept", ylabel="Prediction error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if min(errors) < 0.02:
        logarithmic(axes, "y")
    else:
        axes.set_ylim(0, min(1.1 * max(errors), 2))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    open_frame(axes)


def convergence(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    used = analysis.model.provenance.solver
    assert analysis.covariance, "the command asks for DATA"
    figure = canvas.figure(8, 3.9)
    height, slope = figure.subplots(1, 2, sharex=True)
    longest = 0
    for solver, colour, dashes in (
        (replace(used, name="plain"), ORANGE, "--"),
        (replace(used, name="accelerated", eta=None), BLUE, "-"),
    ):
        objective, residuals = trace_climb(analysis.covariance, model.decomposition.weights[:, : pcs[0]], solver)
        steps = len(objective) - 1
        longest = max(longest, len(objective))
        label = f"{_solver_name(solver)}: {'stopped after ' * (steps == solver.step_limit)}{counted(steps, 'step')}"
        marker = "o" if steps <= 60 else ""
        style = {"color": colour, "linestyle": dashes, "linewidth": 1.4, "marker": marker, "markersize": 3}
        height.plot(objective, label=label, **style)
        slope.plot(np.maximum(residuals, EPSILON), **style)
    slope.axhline(used.tol, color=GREY, linestyle=":", linewidth=1)
    logarithmic(slope, "y")
    height.set(xlabel="Step", ylabel="Projected variance f(w)")
    slope.set(xlabel="Step", ylabel="Gradient residual ‖Cw − λw‖ / λ")
    height.xaxis.set_major_locator(MaxNLocator(integer=True))
    if longest > 200:
        height.set_xscale("symlog", linthresh=1, linscale=0.4)
        height.xaxis.set_major_formatter("{x:,.0f}")
        height.set_xlim(left=0)
    height.legend(loc="lower right")
    open_frame(height)
    open_frame(slope)
    canvas.finish(figure, f"One direction climbs to PC{pcs[0] + 1}, from the same start. Dotted: the tolerance.")
    return figure


def _variances_past_k(analysis: Analysis) -> Vector:
    """The elbow shows only with some components beyond the kept ones, which a fresh fit can go on to find."""
    model = analysis.model
    wanted = max(DEFAULT_K, analysis.model.k + 2)
    if analysis.covariance is None or model.k == DEFAULT_K or not model.decomposition.residual_variance:
        return model.decomposition.explained_variance
    found = islice(find_components(analysis.covariance, Solver(seed=model.provenance.solver.seed), wanted), wanted)
    return np.sort([component.variance for component in found])[::-1]


def _solver_name(solver: Solver) -> str:
    return solver.name.capitalize() + (f", η = {solver.eta:g}" if solver.eta else "")
