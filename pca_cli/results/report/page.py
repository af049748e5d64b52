"""Assembling the report's sections, style sheet, script and data into one HTML file."""

import logging
from collections.abc import Callable, Mapping
from importlib.resources import files

from pca_cli import log
from pca_cli.passes.far_cells import describe_far_cells
from pca_cli.results.analysis import Analysis
from pca_cli.results.markup import escaped, paragraph, tag
from pca_cli.results.plots.canvas import Canvas, house_style
from pca_cli.results.plots.drawing import shown_components
from pca_cli.results.report import images, outlier_section, prose, sections
from pca_cli.results.report.explorer import explorer_script
from pca_cli.results.report.file_names import FileNames
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.methods import methods_paragraph
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.scope import scope_paragraphs
from pca_cli.settings.plots import PlotSettings, ReportSettings
from pca_cli.values import replace
from pca_cli.wording import listed

_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body><main>
<h1>{title}</h1>
{body}
</main>
{data}
<script>{script}</script>
</body>
</html>
"""


def render_report(
    analysis: Analysis,
    settings: ReportSettings,
    command: Callable[[Mapping[str, str]], str],
    model_path: str | None = None,
) -> str:
    """Return the report as HTML.

    `command` takes the short name of each input file, and returns the command or Python call that reproduces the
    report.
    """
    file_names = FileNames.of(analysis, model_path)
    analysis = _with_short_variable_names(analysis, file_names)
    model = analysis.model
    pcs = shown_components(model, PlotSettings("scores", settings.pcs))
    findings = _with_default_colour(Findings.of(analysis, settings.plot_settings, max(pcs) + 1))
    if not settings.pcs and not analysis.has_new_rows:
        pcs = _with_main_finding_axis(pcs, findings)
    canvas = Canvas.of(analysis, replace(settings.plot_settings, dpi=images.DPI), is_for_report=True)
    with house_style():
        lead, *paragraphs = prose.opening_paragraphs(analysis, findings)
        opening = paragraph(lead, "lead") + "".join(map(paragraph, paragraphs))
        if analysis.fit and analysis.fit.far_cells:
            opening += paragraph(describe_far_cells(analysis.fit.far_cells))
        opening += sections.scores(findings, canvas, pcs) + "".join(
            map(paragraph, scope_paragraphs(analysis, findings))
        )
        model_sections = {
            "The components": sections.components(analysis, settings.n),
            "Loadings": sections.loadings(analysis),
            "How many to keep": sections.variance(analysis),
        }
        outliers = {"Outliers": outlier_section.outliers(findings, canvas, Nouns.of(analysis))}
        others = {"Other columns": sections.other_columns(model, findings)}
        data = explorer_script(findings, canvas, pcs)
    middle = model_sections | others | outliers
    if analysis.has_new_rows:  # the main question is then whether the new rows resemble the fitted rows
        middle = outliers | others | model_sections
    methods_html = paragraph(file_names.without_folders(methods_paragraph(analysis, findings)))
    methods_html += _reproduction(command, file_names) + _warnings(file_names)
    name = file_names.of_table(analysis.table.name)
    title = settings.title or (f"{name} against {file_names.names[model_path]}" if model_path else f"PCA of {name}")
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    script = files(__package__).joinpath("page.js").read_text("utf-8")
    body = _body({"What was found": opening, **middle, "Methods": methods_html})
    return _TEMPLATE.format(title=escaped(title), style=style, body=body, data=data, script=script)


def _body(contents: Mapping[str, str]) -> str:
    """Return a navigation bar and a section for each heading. Sections with no content are left out."""
    anchors = {heading: heading.lower().replace(" ", "-") for heading, content in contents.items() if content}
    links = " ".join(tag("a", heading, href=f"#{anchor}") for heading, anchor in list(anchors.items())[1:])
    parts = (tag("section", tag("h2", heading) + contents[heading], id=anchor) for heading, anchor in anchors.items())
    return "\n".join([tag("nav", links), *parts])


def _with_default_colour(findings: Findings) -> Findings:
    """Colour the points by the column of the main finding, or else by the clusters or quantiles.

    A colour column that the user chose is kept.
    """
    points = findings.points
    names = [*(test.relation.column for test in findings.leading_links), *findings.group_columns]
    usable = [name for name in names if name in points.columns]
    if not usable or points.plot_settings.color is not None:
        return findings
    return replace(findings, points=points.coloured_by(usable[0]))


def _with_main_finding_axis(pcs: list[int], findings: Findings) -> list[int]:
    """Put the component of the main finding on the second axis, unless the plot already shows it."""
    main = [test.component for test in findings.leading_links[:1]]
    return [pcs[0], *main] if main and main[0] not in pcs else pcs


def _with_short_variable_names(analysis: Analysis, file_names: FileNames) -> Analysis:
    """Remove folders from the variable names, which hold paths if the `source` column is analysed or pivoted."""
    model = analysis.model
    if not analysis.data.reading.source:
        return analysis
    return replace(analysis, model=replace(model, aliases=tuple(map(file_names.without_folders, model.columns))))


def _reproduction(command: Callable[[Mapping[str, str]], str], file_names: FileNames) -> str:
    """Return the instructions for reproducing the report, as HTML."""
    names = [name for name in file_names.names.values() if name != "-"]
    where = f" in a folder that holds {listed(names)}" if names else ""
    piped = ", with the same data on standard input" if "-" in file_names.names else ""
    code = tag("code", escaped(file_names.without_folders(command(file_names.names))))
    return paragraph(f"To reproduce this report, run this{where}{piped}:") + tag("pre", code)


def _warnings(file_names: FileNames) -> str:
    """Return the warnings that were logged during the analysis, as HTML."""
    lines = [line for line, level in log.recorded_log().items() if level >= logging.WARNING]
    items = "".join(tag("li", escaped(file_names.without_folders(line))) for line in lines)
    return tag("h3", "Warnings from the analysis") + tag("ul", items, "warnings") if lines else ""
