"""The section of the page on the rows that were flagged, as HTML."""

import numpy as np
from matplotlib.figure import Figure

from pca_cli.results.display import Display, aligned
from pca_cli.results.markup import paragraph, table, tag
from pca_cli.results.plots import alarm_plots
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.scene import Scene
from pca_cli.results.report import verdict_text
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.images import image
from pca_cli.results.report.nouns import Nouns
from pca_cli.values import replace
from pca_cli.wording import counted

MOST_CAUSES = 20


def outliers(findings: Findings, canvas: Canvas, nouns: Nouns) -> str:
    flagged = findings.flagged
    alarms = flagged.alarms
    content = paragraph(" ".join(verdict_text.verdict(findings, nouns)))
    if not alarms.can_judge or not flagged.checked:
        return content
    content += paragraph(
        f"A high T² is an extreme case of the usual pattern, and a high Q is a pattern of another kind. "
        f"Chance alone flags about {alarms.chance:.1%} of ordinary {nouns.row}s."
    )
    content += image(_figure(findings, canvas), "T² and Q of each row, with their limits")
    if flagged.count > 1:
        content += tag("h3", "All flagged rows, by their main cause") + table(_by_cause(findings), "cards")
    if flagged.count:
        content += tag("h3", "The furthest out") + table(_worst(findings), "cards")
    return content


def _figure(findings: Findings, canvas: Canvas) -> Figure:
    alarms = findings.flagged.alarms
    points = findings.points.coloured_by(None).on_axes([-2, -1])  # T² and Q come after the scores
    is_drawn = points.rows.xy.any(axis=1) | (len(points.rows.xy) == 1)
    rows = points.rows.take(np.flatnonzero(is_drawn))
    scene = Scene(canvas, replace(points, rows=rows, picture=replace(points.picture, order=())))
    if alarms.is_new or np.isinf(alarms.usual.q) or points.picture.x is not None:
        return alarm_plots.control_figure(scene, alarms)
    return alarm_plots.outliers_figure(scene, alarms)


def _by_cause(findings: Findings) -> Display:
    causes = sorted(findings.flagged.by_cause.items(), key=lambda pair: (-pair[1].rows, -pair[1].worst))
    furthest = sorted(causes, key=lambda pair: -pair[1].worst)[:3]  # a rare fault can be the gravest
    shown = [pair for place, pair in enumerate(causes) if place < MOST_CAUSES or pair in furthest]
    rows = []
    for cause, seen in shown:
        name_and_time = dict.fromkeys([verdict_text.row_name(findings, seen.first), seen.first.when.strip()])
        first = ", ".join(filter(None, name_and_time))
        rows.append((*cause, f"{seen.rows:,}", _multiple(seen.worst), first))
    rest = findings.flagged.count - sum(seen.rows for _, seen in shown)
    note = f"The other {rest:,} are spread over {counted(len(causes) - len(shown), 'rarer cause')}." if rest else ""
    return Display(("variable", "direction", "measure", "rows", "worst ÷ limit", "first at"), rows, (0, 1, 2, 5), note)


def _worst(findings: Findings) -> Display:
    worst = findings.flagged.worst
    styles = [aligned(values, 3, each_counts=True) for values in zip(*(row.distances for row in worst), strict=True)]
    rows = [
        (verdict_text.row_name(findings, row), *map(format, row.distances, styles), _multiple(row.excess), row.causes)
        for row in worst
    ]
    note = f"These are {len(worst)} of {findings.flagged.count:,}." if findings.flagged.count > len(worst) else ""
    return Display(("row", "T²", "Q", "÷ limit", "main causes"), rows, (0, 4), note)


def _multiple(excess: float) -> str:
    if np.isinf(excess):
        return "–"
    return f"{excess:,.1f}" if excess < 1e6 else f"{excess:.1e}"
