"""What the page's script needs to draw the scores. It holds nothing that cannot be seen there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.colouring import MOST_IN_LEGEND, Colouring
from pca_cli.results.plots.points import Points
from pca_cli.results.plots.row_plots import limit_ellipse
from pca_cli.results.report.findings import Findings
from pca_cli.wording import printable, shortened

MOST_COLOURINGS = 8
SHADES = 32


def explorer_data(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> dict[str, Any]:
    points = findings.points
    view = canvas.model.view
    scores = points.rows.xy[:, : findings.axes]
    deviations = view.score_deviations[: findings.axes]
    related = [one.column for one, _, _ in findings.strongest_relations() if one.column in points.formats]
    labels = None if points.picture.label is None else [shortened(printable(name), 60) for name in points.row_names()]
    names = dict.fromkeys(name for name in (points.picture.color, *related) if name is not None)
    colourings = (_colouring(points.coloured_by(name), is_chosen=name == points.picture.color) for name in names)
    shape = limit_ellipse(canvas, list(range(findings.axes)))
    return {
        "axes": [canvas.axis_name(pc) for pc in range(findings.axes)],
        "pair": [pcs[0], pcs[-1] if len(pcs) > 1 else -1],
        "units": (deviations / 1000).tolist(),  # the scores are whole numbers of these, which keeps the page small
        "scores": np.round(scores / deviations * 1000).T.clip(-1e18, 1e18).astype(np.int64).tolist(),
        "numbers": points.rows.numbers.tolist(),
        "labels": labels,
        "flagged": np.flatnonzero(points.rows.excess > 1).tolist(),
        "limit": None if shape is None else shape.tolist(),
        "colourings": [one for one in colourings if one][:MOST_COLOURINGS],
        "colouring": points.picture.color,
    }


def _colouring(points: Points, is_chosen: bool) -> dict[str, Any] | None:
    """A quantity goes in as shades, and a category only if its values are few."""
    colouring = Colouring(points)
    if colouring.values is None and len(points.groups.sizes) > MOST_IN_LEGEND and not is_chosen:
        return None
    entries = [
        {"name": shortened(printable(one.name), 40), "colour": one.colour, "marker": one.marker}
        for one in colouring.series
    ]
    codes = np.zeros(len(points.rows.xy), dtype=int)
    ends = None
    if colouring.values is not None:
        shades = np.nan_to_num(np.asarray(colouring.scale.norm(colouring.values)))
        codes = len(entries) + np.round(shades * (SHADES - 1)).astype(int)
        entries += [{"colour": to_hex(colormaps["viridis"](i / (SHADES - 1))), "marker": "o"} for i in range(SHADES)]
        cells = points.cells(colouring.name or "")
        ends = [printable(cells[int(end(colouring.values))]) for end in (np.nanargmin, np.nanargmax)]
    for code, one in enumerate(colouring.series):
        codes[one.members] = code
    return {"name": colouring.name, "entries": entries, "codes": codes.tolist(), "ends": ends}
