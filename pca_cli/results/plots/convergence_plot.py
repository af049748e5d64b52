"""The convergence plot, which compares the plain gradient ascent with the accelerated ascent."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pca_cli.core.arrays import EPSILON
from pca_cli.core.solver.components import trace_ascent
from pca_cli.errors import UsageError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLUE, ORANGE, Canvas, hide_top_and_right, set_log_scale
from pca_cli.results.plots.style import grey
from pca_cli.settings.fitting import Solver
from pca_cli.values import replace
from pca_cli.wording import counted, option

MAX_MARKED_STEPS = 60  # a longer ascent is drawn without markers
MAX_LINEAR_STEPS = 200  # a longer ascent gets a logarithmic x axis


def convergence(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Run both solvers for one component, and plot the objective and the gradient residual at each step."""
    model = analysis.model
    fit_solver = analysis.model.provenance.solver
    if analysis.covariance is None:
        raise UsageError(
            f"{option('kind', 'convergence')} runs the ascent again, so it needs a model that was fitted just now."
        )
    figure = canvas.figure(8, 3.9)
    objective_axes, residual_axes = figure.subplots(1, 2, sharex=True)
    longest = 0
    for solver, colour, dashes in (
        (replace(fit_solver, name="plain"), ORANGE, "--"),
        (replace(fit_solver, name="accelerated", eta=None), BLUE, "-"),
    ):
        objective, residuals = trace_ascent(analysis.covariance, model.decomposition.weights[:, : pcs[0]], solver)
        steps = len(objective) - 1
        longest = max(longest, len(objective))
        prefix = "stopped after " if steps == solver.step_limit else ""
        label = f"{_solver_name(solver)}: {prefix}{counted(steps, 'step')}"
        marker = "o" if steps <= MAX_MARKED_STEPS else ""
        style = {"color": colour, "linestyle": dashes, "linewidth": 1.4, "marker": marker, "markersize": 3}
        objective_axes.plot(objective, label=label, **style)
        residual_axes.plot(np.maximum(residuals, EPSILON), **style)
    residual_axes.axhline(fit_solver.tol, color=grey(), linestyle=":", linewidth=1)
    set_log_scale(residual_axes, "y")
    objective_axes.set(xlabel="Step", ylabel="Projected variance f(w)")
    residual_axes.set(xlabel="Step", ylabel="Gradient residual ‖Cw − λw‖ / λ")
    objective_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if longest > MAX_LINEAR_STEPS:
        objective_axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        objective_axes.xaxis.set_major_formatter("{x:,.0f}")
        objective_axes.set_xlim(left=0)
    objective_axes.legend(loc="lower right")
    hide_top_and_right(objective_axes)
    hide_top_and_right(residual_axes)
    component = model.renames.component(f"PC{pcs[0] + 1}")
    caption = f"Each solver ascends to {component} from the same start. An accelerated step takes several gradients."
    canvas.finish(figure, f"{caption} Dotted: the tolerance.")
    return figure


def _solver_name(solver: Solver) -> str:
    return solver.name.capitalize() + (f", η = {solver.eta:g}" if solver.eta else "")
