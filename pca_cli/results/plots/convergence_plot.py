"""How the plain ascent and the accelerated one climb to a component."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pca_cli.core.arrays import EPSILON
from pca_cli.core.solver.components import trace_climb
from pca_cli.errors import UsageError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLUE, ORANGE, Canvas, logarithmic, open_frame
from pca_cli.results.plots.style import grey
from pca_cli.settings.fitting import Solver
from pca_cli.values import replace
from pca_cli.wording import counted, option


def convergence(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    used = analysis.model.provenance.solver
    if analysis.covariance is None:
        raise UsageError(
            f"{option('kind', 'convergence')} climbs afresh, so it needs a model that was fitted just now."
        )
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
    slope.axhline(used.tol, color=grey(), linestyle=":", linewidth=1)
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
    caption = (
        f"One direction climbs to {analysis.model.renames.component(f'PC{pcs[0] + 1}')}, "
        "from the same start. An accelerated step takes several gradients."
    )
    canvas.finish(figure, f"{caption} Dotted: the tolerance.")
    return figure


def _solver_name(solver: Solver) -> str:
    return solver.name.capitalize() + (f", η = {solver.eta:g}" if solver.eta else "")
