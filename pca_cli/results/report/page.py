"""Putting the page together. Every piece of text passes through `_text`, and every figure is an image."""

import base64
import html
import logging
import os
from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import orjson
from matplotlib.figure import Figure

from pca_cli import log
from pca_cli.results import model_tables
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import alarm_plots, row_plots
from pca_cli.results.plots.canvas import Canvas, house_style, saved
from pca_cli.results.plots.drawing import draw, shown_components
from pca_cli.results.plots.scene import LABELLED_BY_DEFAULT, Scene
from pca_cli.results.rendering import Display, aligned
from pca_cli.results.report import prose
from pca_cli.results.report.explorer import explorer_data
from pca_cli.results.report.findings import Findings
from pca_cli.settings.picture import Page, Picture
from pca_cli.values import replace
from pca_cli.wording import printable, shortened

MOST_COMPONENTS = 12  # in a table
DPI = 130  # of the crowds of points, which alone are pixels


def page(analysis: Analysis, choices: Page, command: str, model_path: str | None = None) -> str:
    model = analysis.model
    picture = choices.picture
    bars = choices.n
    pcs = shown_components(analysis.model, Picture("scores", choices.pcs))
    given = [*(member.label for member in analysis.data.files.members), model_path, analysis.data.reading.meta]
    paths = sorted(filter(None, given), key=len, reverse=True)

    def without_folders(text: str) -> str:
        for path in paths:
            text = text.replace(path, os.path.basename(path))
        return text

    name = analysis.table.name
    title = choices.title or without_folders(f"{name} against {model_path}" if model_path else f"PCA of {name}")
    findings = _with_telling_colour(Findings.of(analysis, picture, max(pcs) + 1))
    canvas = Canvas.of(analysis, replace(picture, dpi=DPI))
    with house_style():
        sections = {
            "How many components": _variance(analysis),
            "Scores": _scores(findings, canvas, pcs),
            "The columns behind each component": _columns(analysis, bars),
            "What the other columns go with": _relations(analysis, findings),
            "Outliers": _outliers(findings, canvas),
            "Methods": _tag("p", _text(prose.methods(model, findings.alarms.alpha)))
            + _tag("pre", _tag("code", _text(command))),
        }
        data = orjson.dumps(explorer_data(findings, canvas, pcs)).decode().replace("<", "\\u003c")
    found = "".join(_tag("p", _text(sentence)) for sentence in prose.summary(model, findings, analysis.has_new_rows))
    lines = (
        ("<strong>Warning:</strong> " if level >= logging.WARNING else "") + _text(without_folders(line))
        for line, level in log.account_so_far().items()
    )
    account = "".join(_tag("li", line) for line in lines)
    sections = {
        "What was found": _tag("div", found, "found"),
        "What was read": _tag("ul", account, "account"),
        **sections,
    }
    body = "\n".join(_tag("section", _tag("h2", heading) + content) for heading, content in sections.items() if content)
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{_text(title)}</title>
<style>{style}</style>
</head>
<body><main>
<h1>{_text(title)}</h1>
{body}
</main>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def _with_telling_colour(findings: Findings) -> Findings:
    """Unless a column was chosen, the one that goes with the components most."""
    points = findings.points
    strong = [one.column for one, _, share in findings.strongest_relations() if share >= prose.STRONG]
    few = [name for name in strong if name in points.formats and len(set(points.cells(name))) <= 12]
    return replace(findings, points=points.coloured_by(few[0])) if few and points.picture.color is None else findings


def _variance(analysis: Analysis) -> str:
    figure = draw(analysis, Picture("scree", dpi=DPI))
    scree = _image(figure, "Each component's share of the variance, with the rules for k")
    return scree + _table(model_tables.variance_report(analysis.model).display, 3 * MOST_COMPONENTS)


def _scores(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    scene = Scene(canvas, findings.points.on_axes(pcs))
    scene.has_labels &= findings.points.count <= LABELLED_BY_DEFAULT  # --label names the rows, and need not print them
    figure = row_plots.scores_figure(scene, pcs)
    still = _image(figure, "The rows on the components")
    note = _tag("p", _text(findings.points.sampling_note), "note")
    return f'<div id="still">{still}</div><div id="explorer" hidden>{note}</div>'


def _columns(analysis: Analysis, bars: int | None) -> str:
    model = analysis.model
    weights = Picture("weights", tuple(range(1, min(model.k, 4) + 1)), n=bars, dpi=DPI)
    heaviest = model_tables.heaviest_report(model, 4).display
    return _image(draw(analysis, weights), "The heaviest columns of the first components") + _table(heaviest)


def _relations(analysis: Analysis, findings: Findings) -> str:
    if not findings.relations:
        return ""
    display = model_tables.supplementary_report(analysis.model, findings.relations).display
    width = 3 + MOST_COMPONENTS
    note = "r is Pearson's correlation. eta2 is the share of the component's variance that lies between the groups."
    return _table(Display(display.header[:width], [row[:width] for row in display.rows], display.words, note), 40)


def _outliers(findings: Findings, canvas: Canvas) -> str:
    text = _tag("p", _text(prose.outliers(findings)))
    alarms = findings.alarms
    worst = findings.worst
    if not alarms.can_judge:
        return text
    points = findings.points.on_axes([-2, -1])
    scene = Scene(canvas, points)
    in_order = canvas.new_rows is not None or np.isinf(alarms.usual.q) or points.picture.x is not None
    figure = (alarm_plots.control_figure if in_order else alarm_plots.outliers_figure)(scene, alarms)
    text += _tag("p", "A high T² is an extreme of the usual pattern. A high Q is a pattern of another kind.")
    text += _image(figure, "T² and Q of each row, with their limits")
    if not worst:
        return text
    name_of = dict(zip(points.rows.numbers.tolist(), points.row_names(), strict=True))
    t2, q = (aligned(values, 3, each_counts=True) for values in zip(*((one.t2, one.q) for one in worst), strict=True))
    rows = [
        (shortened(name_of[one.number], 60), format(one.t2, t2), format(one.q, q), f"{one.excess:,.1f}×", one.causes)
        for one in worst
    ]
    note = f"These are the {len(worst)} furthest over a limit." if findings.flagged > len(worst) else ""
    return text + _table(Display(("row", "T²", "Q", "of its limit", "main causes"), rows, (0, 4), note), len(rows))


def _table(display: Display, most: int = MOST_COMPONENTS) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = ("" if j in display.words else "number" for j in range(len(cells)))
        return _tag("tr", "".join(_tag(tag, _text(cell), kind) for cell, kind in zip(cells, kinds, strict=True)))

    body = "".join(row(cells, "td") for cells in display.rows[:most])
    note = display.note + (f" The first {most} of {len(display.rows):,} are shown." if len(display.rows) > most else "")
    table = _tag("table", _tag("thead", row(display.header, "th")) + _tag("tbody", body))
    return _tag("div", table, "scroll") + (_tag("p", _text(note), "note") if note else "")


def _image(figure: Figure, description: str) -> str:
    source = base64.b64encode(saved(figure, "svg")).decode()
    width = round(100 * figure.get_figwidth())
    return f'<img alt="{_text(description)}" width="{width}" src="data:image/svg+xml;base64,{source}">'


def _tag(name: str, content: str, kind: str = "") -> str:
    return f'<{name} class="{kind}">{content}</{name}>' if kind else f"<{name}>{content}</{name}>"


def _text(text: str) -> str:
    return html.escape(printable(text))
