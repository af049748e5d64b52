"""The data for the report's interactive score plot, which page.js draws and searches.

The data includes nothing that a reader cannot see in the report. If there are too many rows to draw, the undrawn
rows are still stored, so that a search can find them.
"""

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
from pca_cli.results.plots.series import MAX_LEGEND_GROUPS, quantity
from pca_cli.results.report.findings import Findings
from pca_cli.values import replace
from pca_cli.wording import printable, shorten_distinctly

MAX_COLOURINGS = 8  # columns in the menu of colours
N_SHADES = 32  # steps in the colour scale of a numeric column
MAX_ROW_NAME_LENGTH = 500  # characters in the name of a row
MAX_GROUP_NAME_LENGTH = 80  # characters in the name of a group
MAX_VALUE_LENGTH = 30  # characters in a numeric column's value, as the tooltip shows it
MAX_LEVELS_PER_ROW = 0.8  # a column with more distinct values than this is too much like an id to colour by
REDUCED_AXIS_COUNTS = (12, 8, 5, 3, 1)  # how many components to try keeping for the undrawn rows, if all do not fit
MAX_UNCOMPRESSED_BYTES = 300_000  # bytes of JSON; larger data is compressed
MAX_DATA_BYTES = 3_300_000  # bytes of data in the report, after compression and base64


def explorer_script(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    """Return a script element with the fullest version of the data that fits within the size limit."""
    for data in _shrinking_versions(findings, canvas, pcs):
        text = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)
        if len(text) > MAX_UNCOMPRESSED_BYTES:
            text = b'"%b"' % base64.b64encode(gzip.compress(text, compresslevel=4, mtime=0))
        if len(text) <= MAX_DATA_BYTES:
            break
    return '<script type="application/json" id="data">' + text.decode().replace("<", "\\u003c") + "</script>"


def _shrinking_versions(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Yield ever smaller versions of the data.

    First the undrawn rows lose their later components. Then those rows are left out, and finally the drawn rows are
    halved repeatedly.
    """
    points = findings.points
    drawn = _drawn_data(findings, points, canvas, pcs)
    if findings.all_rows:
        undrawn = findings.all_rows.take(np.flatnonzero(~np.isin(findings.all_rows.numbers, points.rows.numbers)))
        undrawn_data = _undrawn_data(findings, replace(points, rows=undrawn))
        smaller_counts = (max(count, max(pcs) + 1) for count in REDUCED_AXIS_COUNTS if count < len(findings.axes))
        for count in dict.fromkeys([len(findings.axes), *smaller_counts]):
            if count * len(undrawn.xy) < MAX_DATA_BYTES:  # a compressed score takes more than a byte
                yield drawn | {"others": undrawn_data | {"scores": undrawn_data["scores"][:count]}}
    yield drawn
    while len(points.rows.xy) > 1:  # the data can still be too large, with long names or many components
        rows = points.rows
        # Keep half of the rows: the furthest out first, and otherwise those with the smallest random keys.
        severity_rank = -np.minimum(rows.excess, 3) // 1
        kept = np.lexsort((rows.random_keys, severity_rank))[: len(rows.xy) // 2]
        points = replace(points, rows=rows.take(np.sort(kept)))
        yield _drawn_data(findings, points, canvas, pcs)


def _drawn_data(findings: Findings, points: Points, canvas: Canvas, pcs: Sequence[int]) -> dict[str, Any]:
    """Return the data for the drawn rows, with the axes, the T² limit and the colourings."""
    axes = findings.axes
    ellipse = limit_ellipse(canvas, [i for i, axis in enumerate(axes) if axis.is_kept])
    return {
        "axes": [f"{axis.name} ({axis.share:.1%}{'' if axis.is_kept else ', not kept'})" for axis in axes],
        "decimals": _decimals(findings),
        "pair": [pcs[0], pcs[-1]] if len(pcs) > 1 else [-1, pcs[0]],
        "count": points.count,
        "drawn": _row_data(findings, points),
        "distances": [[float(f"{value:.3g}") for value in measure] for measure in points.rows.xy[:, -2:].T.tolist()],
        "others": None,
        "plain": Palette.parse(points.plot_settings.palette).first,
        "prefix": printable(points.names.prefix),
        "limit": None if ellipse is None else ellipse.tolist(),
        "colourings": [_colouring_data(points.coloured_by(name)) for name in _colour_columns(findings, points)],
        "colouring": points.plot_settings.color and printable(points.renames.column(points.plot_settings.color)),
    }


def _decimals(findings: Findings) -> list[int]:
    """Return how many decimals each component's scores keep: three digits of its standard deviation."""
    return [2 - math.floor(math.log10(axis.deviation)) for axis in findings.axes]


def _row_data(findings: Findings, points: Points) -> dict[str, Any]:
    """Return the names, numbers, scores and flags of the rows. Scores are scaled to whole numbers."""
    rows = points.rows
    scores = rows.xy[:, : len(findings.axes)] * 10.0 ** np.array(_decimals(findings))
    return {
        "names": _display_names(points.row_names(), MAX_ROW_NAME_LENGTH),
        "steps": np.diff(rows.numbers, prepend=0),  # differences compress better than the row numbers do
        "scores": np.ascontiguousarray(np.round(scores).T.clip(-1e18, 1e18), dtype=np.int64),
        "flagged": np.flatnonzero(rows.excess > 1),
    }


def _undrawn_data(findings: Findings, points: Points) -> dict[str, Any]:
    """Return the data for the rows that only a search shows, with their group in each categorical colouring."""
    groups = [
        _group_data(points, name) if quantity(findings.points, name) is None else None
        for name in _colour_columns(findings, findings.points)
    ]
    return _row_data(findings, points) | {"groups": groups}


def _group_data(points: Points, name: str) -> dict[str, Any]:
    """Return the names of the groups in a column, and each row's group as an index into those names."""
    code_of: dict[str, int] = {}
    codes = [code_of.setdefault(level or "(missing)", len(code_of)) for level in points.levels(name)]
    return {"names": _display_names(points.renames.cells(name, list(code_of)), MAX_GROUP_NAME_LENGTH), "codes": codes}


def _display_names(names: Iterable[str], max_length: int) -> list[str]:
    """Make the names printable, and shorten them to `max_length` so that they stay distinct."""
    return shorten_distinctly(list(map(printable, names)), max_length)


def _colour_columns(findings: Findings, points: Points) -> list[str]:
    """Return the columns for the menu of colours: the chosen one first, and then those most related to the scores."""
    related = [test.relation.column for test in findings.strongest_tests]
    candidates = dict.fromkeys([points.plot_settings.color, *related, *points.columns])
    names = [name for name in candidates if name is not None and name in points.columns]
    return [name for name in names if _may_colour(points, name, related)][:MAX_COLOURINGS]


def _may_colour(points: Points, name: str, related: Sequence[str]) -> bool:
    """Return True for the chosen column, a column with few groups, or a numeric column that is in `related`."""
    if name == points.plot_settings.color:
        return True
    levels = len(set(points.cells(name)))
    if 1 < levels <= min(MAX_LEGEND_GROUPS, MAX_LEVELS_PER_ROW * points.count):
        return True
    return name in related and Colouring(points.coloured_by(name)).quantity is not None


def _colouring_data(points: Points) -> dict[str, Any]:
    """Return the legend entries for the colour column, and the entry that each point uses.

    A numeric column is binned into shades, and its values are included for the tooltip.
    """
    colouring = Colouring(points)
    name = colouring.name or ""
    names = _display_names((series.name for series in colouring.series), MAX_GROUP_NAME_LENGTH)
    entries = [
        {"name": shown, "colour": series.colour, "marker": series.marker}
        for shown, series in zip(names, colouring.series, strict=True)
    ]
    codes = np.zeros(len(points.rows.xy), dtype=int)
    ends = None
    values = None
    if colouring.quantity is not None:
        shades = np.nan_to_num(np.asarray(colouring.scale.norm(colouring.quantity.values)))
        codes = len(entries) + np.round(shades * (N_SHADES - 1)).astype(int)
        entries += [
            {"colour": to_hex(colouring.scale.cmap(i / (N_SHADES - 1))), "marker": "o"} for i in range(N_SHADES)
        ]
        values = _display_names(map(str.strip, points.cells(name)), MAX_VALUE_LENGTH)
        ends = [values[int(end(colouring.quantity.values))] for end in (np.nanargmin, np.nanargmax)]
    for code, series in enumerate(colouring.series):
        codes[series.members] = code
    title = printable(points.renames.column(name))
    return {"name": title, "entries": entries, "codes": codes, "ends": ends, "values": values}
