"""The report's section on the rows that were flagged as outliers, as HTML."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pca_cli.passes.verdicts import cause_list
from pca_cli.results.display import Display, aligned_format
from pca_cli.results.markup import paragraph, table, tag
from pca_cli.results.plots import alarm_plots
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.control_chart import control_figure
from pca_cli.results.plots.scene import Scene
from pca_cli.results.report import verdict_text
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import Outlier
from pca_cli.results.report.images import figure_html
from pca_cli.results.report.nouns import Nouns
from pca_cli.values import replace
from pca_cli.wording import counted, listed

MAX_CAUSES = 20  # the most frequent causes that get a row in the table
N_SEVERE_CAUSES = 3  # the most severe causes are shown too, however rare they are
N_FURTHEST = 15  # rows in the table of the furthest outliers


def outliers(findings: Findings, canvas: Canvas, nouns: Nouns) -> str:
    """Return the section: the verdict, a plot of T² and Q, and tables of the causes and the flagged rows."""
    flagged = findings.flagged
    alarms = flagged.alarms
    total = flagged.verdicts.total
    content = paragraph(verdict_text.verdict_paragraphs(findings, nouns)[0])
    if not alarms.can_judge:
        return content
    if len(flagged.verdicts.files) > 1:
        content += table(_file_table(findings), "cards")
    if not total.checked:
        return content
    content += paragraph(
        f"A {nouns.row} with a high T² follows the usual pattern, but to an extreme degree. "
        f"A {nouns.row} with a high Q does not follow that pattern. "
        f"Chance alone flags about {alarms.false_alarm_rate:.1%} of ordinary {nouns.row}s."
    )
    content += figure_html(_distance_figure(findings, canvas), "T² and Q of each row, with their limits")
    if total.flagged > 1:
        content += tag("h3", "The main causes") + table(_cause_table(findings), "cards")
    if total.flagged:
        content += tag("h3", "The furthest out") + table(_row_table(findings, flagged.worst[:N_FURTHEST]), "cards")
    if total.flagged > N_FURTHEST:
        quantifier = "All" if len(flagged.worst) == total.flagged else f"The {len(flagged.worst):,} furthest out of the"
        in_order = sorted(flagged.worst, key=lambda outlier: outlier.row.number)
        heading = tag("summary", f"{quantifier} {total.flagged:,} flagged {nouns.row}s, in the order of the data")
        content += tag("details", heading + table(_row_table(findings, in_order), "cards"))
    return content


def _distance_figure(findings: Findings, canvas: Canvas) -> Figure:
    """Draw T² against Q, or a control chart if the rows are new, an x column is given, or Q has no limit."""
    alarms = findings.flagged.alarms
    points = findings.points.coloured_by(None).on_axes([-2, -1])  # T² and Q come after the scores
    is_drawn = points.rows.xy.any(axis=1) | (len(points.rows.xy) == 1)
    rows = points.rows.take(np.flatnonzero(is_drawn))
    scene = Scene(canvas, replace(points, rows=rows, plot_settings=replace(points.plot_settings, order=(), palette=())))
    verdicts = findings.flagged.verdicts
    if alarms.is_new or np.isinf(alarms.usual_limits.q) or points.plot_settings.x is not None:
        return control_figure(scene, alarms, verdicts)
    return alarm_plots.outliers_figure(scene, alarms)


def _file_table(findings: Findings) -> Display:
    rows = [
        (
            name,
            "fails" if verdict.fails else "passes",
            *(f"{count:,}" for count in (verdict.rows, verdict.unchecked, verdict.flagged)),
            cause_list(verdict) if verdict.is_beyond_chance or verdict.start else "",
            verdict_text.row_name(findings, verdict.start) if verdict.start else "",
            listed(verdict.empty_columns, 5),
        )
        for name, verdict in zip(findings.points.names.files, findings.flagged.verdicts.files, strict=True)
    ]
    header = ("file", "verdict", "rows", "unchecked", "flagged", "main causes", "start", "empty columns")
    note = (
        "A file fails if more rows are flagged than chance explains, if over a tenth of its rows cannot be checked, "
        "or if it has no rows or an empty column."
    )
    return Display(header, rows, (0, 1, 5, 6, 7), note)


def _cause_table(findings: Findings) -> Display:
    causes = sorted(findings.flagged.by_cause.items(), key=lambda pair: (-pair[1].rows, -pair[1].excess))
    furthest = sorted(causes, key=lambda pair: -pair[1].excess)[:N_SEVERE_CAUSES]
    shown = [pair for rank, pair in enumerate(causes) if rank < MAX_CAUSES or pair in furthest]
    rows = [
        (*cause, f"{tally.rows:,}", _format_excess(tally.excess), verdict_text.row_name(findings, tally.furthest))
        for cause, tally in shown
    ]
    n_hidden = findings.flagged.verdicts.total.flagged - sum(tally.rows for _, tally in shown)
    note = (
        f"Not shown: {counted(n_hidden, 'row')} with {counted(len(causes) - len(shown), 'rarer cause')}."
        if n_hidden
        else ""
    )
    return Display(("variable", "direction", "measure", "rows", "worst ÷ limit", "worst row"), rows, (0, 1, 2, 5), note)


def _row_table(findings: Findings, outliers: Sequence[Outlier]) -> Display:
    measures = zip(*(outlier.distances for outlier in outliers), strict=True)
    styles = [aligned_format(values, 3, resolve_smallest=True) for values in measures]
    rows = [
        (
            verdict_text.row_name(findings, outlier.row),
            *map(format, outlier.distances, styles),
            _format_excess(outlier.excess),
            outlier.causes,
        )
        for outlier in outliers
    ]
    flagged = findings.flagged.verdicts.total.flagged
    note = f"These are {len(rows):,} of {flagged:,}." if flagged > len(rows) else ""
    return Display(("row", "T²", "Q", "÷ limit", "main causes"), rows, (0, 4), note)


def _format_excess(excess: float) -> str:
    """Format a distance as a multiple of its limit."""
    if np.isinf(excess):
        return "–"
    return f"{excess:,.1f}" if excess < 1e6 else f"{excess:.1e}"
