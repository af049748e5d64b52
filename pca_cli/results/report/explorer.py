"""What the page's script needs to draw the scores and find a row. It holds nothing that cannot be seen there."""

import base64
import gzip
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import orjson
from matplotlib import colormaps
from matplotlib.colors import to_hex

from pca_cli.core.arrays import Matrix
from pca_cli.results.plots.canvas import Canvas, as_drawn
from pca_cli.results.plots.colouring import Colouring
from pca_cli.results.plots.points import Points, Rows
from pca_cli.results.plots.row_plots import limit_ellipse
from pca_cli.results.plots.series import MOST_IN_LEGEND
from pca_cli.results.report.findings import MOST_FINDABLE, Findings
from pca_cli.values import replace
from pca_cli.wording import printable, shortened

MOST_COLOURINGS = 8
SHADES = 32
LONGEST_NAME = 500
LARGEST_PLAIN = 300_000  # bytes; more is compressed
LARGEST_PACKED = 3_300_000


def explorer_script(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    """The data, as the fullest version of it that the page has room for."""
    for data in _versions(findings, canvas, pcs):
        text = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)
        if len(text) > LARGEST_PLAIN:
            text = b'"%b"' % base64.b64encode(gzip.compress(text, compresslevel=4, mtime=0))
        if len(text) <= LARGEST_PACKED:
            break
    return '<script type="application/json" id="data">' + text.decode().replace("<", "\\u003c") + "</script>"


def _versions(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> Iterator[dict[str, Any]]:
    points = findings.points
    drawn = _drawn(findings, points, canvas, pcs)
    if findings.all_rows:
        others = findings.all_rows.take(np.flatnonzero(~np.isin(findings.all_rows.numbers, points.rows.numbers)))
        labels = others.cells[:, 0].tolist() if others.cells.size else [""] * len(others.xy)
        names = list(map(points.names, labels, others.files.tolist(), others.lines.tolist(), others.numbers.tolist()))
        for axes in (others.xy.shape[1], min(max(pcs) + 1, others.xy.shape[1])):
            yield drawn | {"others": _rows(others, names, others.xy[:, :axes], findings)}
    yield drawn
    while len(points.rows.xy) > 1:  # long names, or many components
        rows = points.rows
        first = np.lexsort((rows.lots, -np.minimum(rows.excess, 3) // 1))[: len(rows.xy) // 2]
        points = replace(points, rows=rows.take(np.sort(first)))
        yield _drawn(findings, points, canvas, pcs)


def _drawn(findings: Findings, points: Points, canvas: Canvas, pcs: Sequence[int]) -> dict[str, Any]:
    axes = findings.axes
    related = [test.relation.column for test in findings.strongest_tests]
    candidates = dict.fromkeys([points.picture.color, *related, *points.columns])
    names = [name for name in candidates if name in points.columns and _may_colour(points, name, related)]
    shape = limit_ellipse(canvas, [i for i, axis in enumerate(axes) if axis.is_kept])
    return {
        "axes": [f"{axis.name} ({axis.share:.1%}{'' if axis.is_kept else ', not kept'})" for axis in axes],
        "decimals": _decimals(findings),
        "pair": [pcs[0], pcs[-1]] if len(pcs) > 1 else [-1, pcs[0]],
        "count": points.count,
        "findable": MOST_FINDABLE,
        "drawn": _rows(points.rows, points.row_names(), points.rows.xy[:, :-2], findings),
        "distances": [[float(f"{value:.3g}") for value in measure] for measure in points.rows.xy[:, -2:].T.tolist()],
        "others": None,
        "prefix": printable(points.names.prefix),
        "limit": None if shape is None else shape.tolist(),
        "colourings": [_colouring(points.coloured_by(name)) for name in names[:MOST_COLOURINGS] if name is not None],
        "colouring": points.picture.color and printable(points.picture.color),
    }


def _decimals(findings: Findings) -> list[int]:
    """A score is stored, and shown, to three digits of its component's deviation."""
    return [2 - math.floor(math.log10(axis.deviation)) for axis in findings.axes]


def _rows(rows: Rows, names: Sequence[str], scores: Matrix, findings: Findings) -> dict[str, Any]:
    steps = 10.0 ** np.array(_decimals(findings)[: scores.shape[1]])
    return {
        "names": [printable(name) if len(name) <= LONGEST_NAME else as_drawn(name, LONGEST_NAME) for name in names],
        "steps": np.diff(rows.numbers, prepend=0),  # from one row's number to the next, which packs well
        "scores": np.ascontiguousarray(np.round(scores * steps).T.clip(-1e18, 1e18), dtype=np.int64),
        "flagged": np.flatnonzero(rows.excess > 1),
    }


def _may_colour(points: Points, name: str | None, related: Sequence[str]) -> bool:
    """Groups may if they are few, and a quantity if it has been tested."""
    if name is None or name == points.picture.color:
        return name is not None
    levels = len(set(points.cells(name)))
    if 1 < levels <= min(MOST_IN_LEGEND, 0.8 * points.count):
        return True
    return name in related and Colouring(points.coloured_by(name)).quantity is not None


def _colouring(points: Points) -> dict[str, Any]:
    """A quantity goes in as shades, with its values for the tooltip."""
    colouring = Colouring(points)
    name = colouring.name or ""
    entries = [
        {"name": shortened(printable(one.name), 80), "colour": one.colour, "marker": one.marker}
        for one in colouring.series
    ]
    codes = np.zeros(len(points.rows.xy), dtype=int)
    ends = None
    values = None
    if colouring.quantity is not None:
        shades = np.nan_to_num(np.asarray(colouring.scale.norm(colouring.quantity.values)))
        codes = len(entries) + np.round(shades * (SHADES - 1)).astype(int)
        entries += [{"colour": to_hex(colormaps["viridis"](i / (SHADES - 1))), "marker": "o"} for i in range(SHADES)]
        values = [shortened(printable(cell.strip()), 30) for cell in points.cells(name)]
        ends = [values[int(end(colouring.quantity.values))] for end in (np.nanargmin, np.nanargmax)]
    for code, one in enumerate(colouring.series):
        codes[one.members] = code
    return {"name": printable(name), "entries": entries, "codes": codes, "ends": ends, "values": values}
