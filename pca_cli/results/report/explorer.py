"""What the page's script needs to draw the scores and find a row. It holds nothing that cannot be seen there."""

import base64
import gzip
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
from matplotlib.colors import to_hex

from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.colouring import Colouring
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.points import Points
from pca_cli.results.plots.row_plots import limit_ellipse
from pca_cli.results.plots.series import MOST_IN_LEGEND, quantity
from pca_cli.results.report.findings import Findings
from pca_cli.values import replace
from pca_cli.wording import printable, shortened_apart

MOST_COLOURINGS = 8
SHADES = 32
LONGEST_NAME = 500
LONGEST_GROUP = 80
FEWER_AXES = (12, 8, 5, 3, 1)  # for the undrawn rows, if the page has no room for all their scores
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
    """Yield ever smaller versions: the undrawn rows lose their later components, then go, and then drawn rows go."""
    points = findings.points
    drawn = _drawn(findings, points, canvas, pcs)
    if findings.all_rows:
        undrawn = findings.all_rows.take(np.flatnonzero(~np.isin(findings.all_rows.numbers, points.rows.numbers)))
        others = _undrawn(findings, replace(points, rows=undrawn))
        fewer = (max(count, max(pcs) + 1) for count in FEWER_AXES if count < len(findings.axes))
        for count in dict.fromkeys([len(findings.axes), *fewer]):
            if count * len(undrawn.xy) < LARGEST_PACKED:  # a packed score takes more than a byte
                yield drawn | {"others": others | {"scores": others["scores"][:count]}}
    yield drawn
    while len(points.rows.xy) > 1:  # long names, or many components
        rows = points.rows
        first = np.lexsort((rows.lots, -np.minimum(rows.excess, 3) // 1))[: len(rows.xy) // 2]
        points = replace(points, rows=rows.take(np.sort(first)))
        yield _drawn(findings, points, canvas, pcs)


def _drawn(findings: Findings, points: Points, canvas: Canvas, pcs: Sequence[int]) -> dict[str, Any]:
    axes = findings.axes
    shape = limit_ellipse(canvas, [i for i, axis in enumerate(axes) if axis.is_kept])
    return {
        "axes": [f"{axis.name} ({axis.share:.1%}{'' if axis.is_kept else ', not kept'})" for axis in axes],
        "decimals": _decimals(findings),
        "pair": [pcs[0], pcs[-1]] if len(pcs) > 1 else [-1, pcs[0]],
        "count": points.count,
        "drawn": _rows(findings, points),
        "distances": [[float(f"{value:.3g}") for value in measure] for measure in points.rows.xy[:, -2:].T.tolist()],
        "others": None,
        "plain": Palette.parse(points.plot_settings.palette).first,
        "prefix": printable(points.names.prefix),
        "limit": None if shape is None else shape.tolist(),
        "colourings": [_colouring(points.coloured_by(name)) for name in _colour_columns(findings, points)],
        "colouring": points.plot_settings.color and printable(points.renames.column(points.plot_settings.color)),
    }


def _decimals(findings: Findings) -> list[int]:
    """A score is stored, and shown, to three digits of its component's deviation."""
    return [2 - math.floor(math.log10(axis.deviation)) for axis in findings.axes]


def _rows(findings: Findings, points: Points) -> dict[str, Any]:
    rows = points.rows
    scores = rows.xy[:, : len(findings.axes)] * 10.0 ** np.array(_decimals(findings))
    return {
        "names": _shown(points.row_names(), LONGEST_NAME),
        "steps": np.diff(rows.numbers, prepend=0),  # from one row's number to the next, which packs well
        "scores": np.ascontiguousarray(np.round(scores).T.clip(-1e18, 1e18), dtype=np.int64),
        "flagged": np.flatnonzero(rows.excess > 1),
    }


def _undrawn(findings: Findings, points: Points) -> dict[str, Any]:
    """Describe the rows that only a search shows, with their groups in each colouring that is not a quantity."""
    groups = [
        _groups(points, name) if quantity(findings.points, name) is None else None
        for name in _colour_columns(findings, findings.points)
    ]
    return _rows(findings, points) | {"groups": groups}


def _groups(points: Points, name: str) -> dict[str, Any]:
    code_of: dict[str, int] = {}
    codes = [code_of.setdefault(level or "(missing)", len(code_of)) for level in points.levels(name)]
    return {"names": _shown(points.renames.cells(name, list(code_of)), LONGEST_GROUP), "codes": codes}


def _shown(names: Iterable[str], most: int) -> list[str]:
    return shortened_apart(list(map(printable, names)), most)


def _colour_columns(findings: Findings, points: Points) -> list[str]:
    related = [test.relation.column for test in findings.strongest_tests]
    candidates = dict.fromkeys([points.plot_settings.color, *related, *points.columns])
    names = [name for name in candidates if name is not None and name in points.columns]
    return [name for name in names if _may_colour(points, name, related)][:MOST_COLOURINGS]


def _may_colour(points: Points, name: str, related: Sequence[str]) -> bool:
    """Groups may if they are few, and a quantity if it has been tested."""
    if name == points.plot_settings.color:
        return True
    levels = len(set(points.cells(name)))
    if 1 < levels <= min(MOST_IN_LEGEND, 0.8 * points.count):
        return True
    return name in related and Colouring(points.coloured_by(name)).quantity is not None


def _colouring(points: Points) -> dict[str, Any]:
    """A quantity goes in as shades, with its values for the tooltip."""
    colouring = Colouring(points)
    name = colouring.name or ""
    names = _shown((one.name for one in colouring.series), LONGEST_GROUP)
    entries = [
        {"name": shown, "colour": one.colour, "marker": one.marker}
        for shown, one in zip(names, colouring.series, strict=True)
    ]
    codes = np.zeros(len(points.rows.xy), dtype=int)
    ends = None
    values = None
    if colouring.quantity is not None:
        shades = np.nan_to_num(np.asarray(colouring.scale.norm(colouring.quantity.values)))
        codes = len(entries) + np.round(shades * (SHADES - 1)).astype(int)
        entries += [{"colour": to_hex(colouring.scale.cmap(i / (SHADES - 1))), "marker": "o"} for i in range(SHADES)]
        values = _shown(map(str.strip, points.cells(name)), 30)
        ends = [values[int(end(colouring.quantity.values))] for end in (np.nanargmin, np.nanargmax)]
    for code, one in enumerate(colouring.series):
        codes[one.members] = code
    title = printable(points.renames.column(name))
    return {"name": title, "entries": entries, "codes": codes, "ends": ends, "values": values}
