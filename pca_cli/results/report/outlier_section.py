"""The section of the page on the rows that were flagged, as HTML."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pca_cli.passes.verdicts import cause_list
from pca_cli.results.display import Display, aligned
from pca_cli.results.markup import paragraph, table, tag
from pca_cli.results.plots import alarm_plots
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.control_chart import control_figure
from pca_cli.results.plots.scene import Scene
from pca_cli.results.report import verdict_text
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import Outlier
from pca_cli.results.report.images import image
from pca_cli.results.report.nouns import Nouns
from pca_cli.values import replace
from pca_cli.wording import counted, listed

MOST_CAUSES = 20
FURTHEST = 15


def outliers(findings: Findings, canvas: Canvas, nouns: Nouns) -> str:
    flagged = findings.flagged
    alarms = flagged.alarms
    total = flagged.verdicts.total
    content = paragraph(verdict_text.verdict(findings, nouns)[0])
    if not alarms.can_judge:
        return content
    if len(flagged.verdicts.files) > 1:
        content += table(_by_file(findings), "cards")
    if not total.checked:
        return content
    content += paragraph(
        f"A high T² is an extreme case of the usual pattern, and a high Q is a pattern of another kind. "
        f"Chance alone flags about {alarms.chance:.1%} of ordinary {nouns.row}s."
    )
    content += image(_figure(findings, canvas), "T² and Q of each row, with their limits")
    if total.flagged > 1:
        content += tag("h3", "The main causes") + table(_by_cause(findings), "cards")
    if total.flagged:
        content += tag("h3", "The furthest out") + table(_listed(findings, flagged.worst[:FURTHEST]), "cards")
    if total.flagged > FURTHEST:
        which = "All" if len(flagged.worst) == total.flagged else f"The {len(flagged.worst):,} furthest out of the"
        in_order = sorted(flagged.worst, key=lambda outlier: outlier.row.number)
        heading = tag("summary", f"{which} {total.flagged:,} flagged {nouns.row}s, in the order of the data")
        content += tag("details", heading + table(_listed(findings, in_order), "cards"))
    return content


def _figure(findings: Findings, canvas: Canvas) -> Figure:
    alarms = findings.flagged.alarms
    points = findings.points.coloured_by(None).on_axes([-2, -1])  # T² and Q come after the scores
    is_drawn = points.rows.xy.any(axis=1) | (len(points.rows.xy) == 1)
    rows = points.rows.take(np.flatnonzero(is_drawn))
    scene = Scene(canvas, replace(points, rows=rows, plot_settings=replace(points.plot_settings, order=(), palette=())))
    verdicts = findings.flagged.verdicts
    if alarms.is_new or np.isinf(alarms.usual.q) or points.plot_settings.x is not None:
        return control_figure(scene, alarms, verdicts)
    return alarm_plots.outliers_figure(scene, alarms)


def _by_file(findings: Findings) -> Display:
    rows = [
        (
            name,
            "fails" if one.fails else "passes",
            *(f"{count:,}" for count in (one.rows, one.unchecked, one.flagged)),
            cause_list(one) if one.is_beyond_chance or one.start else "",
            verdict_text.row_name(findings, one.start) if one.start else "",
            listed(one.empty_columns, 5),
        )
        for name, one in zip(findings.points.names.files, findings.flagged.verdicts.files, strict=True)
    ]
    header = ("file", "verdict", "rows", "unchecked", "flagged", "main causes", "start", "empty columns")
    note = (
        "A file fails if more rows are flagged than chance explains, if over a tenth cannot be checked, "
        "or if it has no rows or an empty column."
    )
    return Display(header, rows, (0, 1, 5, 6, 7), note)


def _by_cause(findings: Findings) -> Display:
    causes = sorted(findings.flagged.by_cause.items(), key=lambda pair: (-pair[1].rows, -pair[1].excess))
    furthest = sorted(causes, key=lambda pair: -pair[1].excess)[:3]  # a rare fault can be the gravest
    shown = [pair for place, pair in enumerate(causes) if place < MOST_CAUSES or pair in furthest]
    rows = [
        (*cause, f"{seen.rows:,}", _multiple(seen.excess), verdict_text.row_name(findings, seen.furthest))
        for cause, seen in shown
    ]
    rest = findings.flagged.verdicts.total.flagged - sum(seen.rows for _, seen in shown)
    note = f"Not shown: {counted(rest, 'row')} with {counted(len(causes) - len(shown), 'rarer cause')}." if rest else ""
    return Display(("variable", "direction", "measure", "rows", "worst ÷ limit", "worst row"), rows, (0, 1, 2, 5), note)


def _listed(findings: Findings, outliers: Sequence[Outlier]) -> Display:
    measures = zip(*(outlier.distances for outlier in outliers), strict=True)
    styles = [aligned(values, 3, each_counts=True) for values in measures]
    rows = [
        (
            verdict_text.row_name(findings, one.row),
            *map(format, one.distances, styles),
            _multiple(one.excess),
            one.causes,
        )
        for one in outliers
    ]
    flagged = findings.flagged.verdicts.total.flagged
    note = f"These are {len(rows):,} of {flagged:,}." if flagged > len(rows) else ""
    return Display(("row", "T²", "Q", "÷ limit", "main causes"), rows, (0, 4), note)


def _multiple(excess: float) -> str:
    if np.isinf(excess):
        return "–"
    return f"{excess:,.1f}" if excess < 1e6 else f"{excess:.1e}"
