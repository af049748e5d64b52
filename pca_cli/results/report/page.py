"""Putting the page together."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from importlib.resources import files

from pca_cli import log
from pca_cli.results.analysis import Analysis
from pca_cli.results.markup import escaped, paragraph, tag
from pca_cli.results.plots.canvas import Canvas, house_style
from pca_cli.results.plots.drawing import shown_components
from pca_cli.results.report import images, outlier_section, prose, sections
from pca_cli.results.report.explorer import explorer_script
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.methods import methods
from pca_cli.settings.picture import Page, Picture
from pca_cli.tables.opening import is_path
from pca_cli.values import replace
from pca_cli.wording import listed, shortest_paths

_PAGE = """<!DOCTYPE html>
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


def page(
    analysis: Analysis, choices: Page, command: Callable[[Mapping[str, str]], str], model_path: str | None = None
) -> str:
    """`command` gives the call that makes this page, for the names that the page gives the files."""
    model = analysis.model
    pcs = shown_components(model, Picture("scores", choices.pcs))
    findings = _with_telling_colour(Findings.of(analysis, choices.picture, max(pcs) + 1))
    if not choices.pcs and not analysis.has_new_rows:
        pcs = _with_telling_axis(pcs, findings)
    canvas = Canvas.of(analysis, replace(choices.picture, dpi=images.DPI), is_for_a_page=True)
    file_names = _file_names(analysis, model_path)
    with house_style():
        first, *rest = prose.lead(analysis, findings)
        opening = paragraph(first, "lead") + "".join(map(paragraph, rest))
        if analysis.fit and analysis.fit.far_cells:
            opening += paragraph(analysis.fit.far_cells)
        opening += sections.scores(findings, canvas, pcs) + "".join(map(paragraph, prose.scope(analysis, findings)))
        of_the_model = {
            "The components": sections.components(analysis, choices.n),
            "Loadings": sections.loadings(analysis),
            "How many to keep": sections.variance(analysis),
        }
        outliers = {"Outliers": outlier_section.outliers(findings, canvas, prose.Nouns.of(analysis))}
        others = {"Other columns": sections.other_columns(model, findings)}
        data = explorer_script(findings, canvas, pcs)
    middle = of_the_model | others | outliers
    if analysis.has_new_rows:  # then the question is whether they are like the fitted ones
        middle = outliers | others | of_the_model
    how = paragraph(methods(model, findings)) + _reproduction(command(file_names), file_names) + _warnings(file_names)
    name = analysis.table.name
    title = choices.title or _renamed(f"{name} against {model_path}" if model_path else f"PCA of {name}", file_names)
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    script = files(__package__).joinpath("page.js").read_text("utf-8")
    body = _body({"What was found": opening, **middle, "Methods": how})
    return _PAGE.format(title=escaped(title), style=style, body=body, data=data, script=script)


def _body(contents: Mapping[str, str]) -> str:
    anchors = {heading: heading.lower().replace(" ", "-") for heading, content in contents.items() if content}
    links = " ".join(tag("a", heading, href=f"#{anchor}") for heading, anchor in list(anchors.items())[1:])
    parts = (tag("section", tag("h2", heading) + contents[heading], id=anchor) for heading, anchor in anchors.items())
    return "\n".join([tag("nav", links), *parts])


def _with_telling_colour(findings: Findings) -> Findings:
    """Unless a column was chosen: that of the main finding, or else the groups that were asked for."""
    points = findings.points
    names = [*(test.relation.column for test in prose.leading_links(findings)), *findings.group_columns]
    usable = [name for name in names if name in points.columns]
    if not usable or points.picture.color is not None:
        return findings
    return replace(findings, points=points.coloured_by(usable[0]))


def _with_telling_axis(pcs: list[int], findings: Findings) -> list[int]:
    """The plot should show the main finding."""
    main = [test.component for test in prose.leading_links(findings)[:1]]
    return [pcs[0], *main] if main and main[0] not in pcs else pcs


def _file_names(analysis: Analysis, model_path: str | None) -> dict[str, str]:
    """A page is sent to others, so it names no more of a path than it must."""
    reading = analysis.data.reading
    data = [member.source.path for member in analysis.data.files.members if member.source]
    named = [os.fspath(one) for one in analysis.data.files.given if is_path(one)]
    given = named or data  # a folder stands for its files
    paths = list(dict.fromkeys(filter(None, [*given, model_path, reading.meta, reading.annotations])))
    return dict(zip(paths, shortest_paths([path.rstrip("/") for path in paths]), strict=True))


def _renamed(text: str, file_names: Mapping[str, str]) -> str:
    paths = sorted(file_names, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, paths)), lambda match: file_names[match[0]], text) if paths else text


def _reproduction(command: str, file_names: Mapping[str, str]) -> str:
    names = [name for name in file_names.values() if name != "-"]
    where = f" in a folder that holds {listed(names)}" if names else ""
    piped = ", with the same data on standard input" if "-" in file_names else ""
    return paragraph(f"To make this page again, run this{where}{piped}:") + tag("pre", tag("code", escaped(command)))


def _warnings(file_names: Mapping[str, str]) -> str:
    """The opening has already said which columns were not analysed."""
    lines = [
        line
        for line, level in log.account_so_far().items()
        if level >= logging.WARNING and not line.startswith("Carried")
    ]
    items = "".join(tag("li", escaped(_renamed(line, file_names))) for line in lines)
    return tag("h3", "Warnings from the analysis") + tag("ul", items, "warnings") if lines else ""
