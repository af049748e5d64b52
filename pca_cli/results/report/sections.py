"""The sections of the page, as HTML. Every figure is an image, so no text in it can act."""

import base64
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pca_cli.core.model import Model
from pca_cli.core.statistics.adequacy import Adequacy
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, aligned, p_as_shown
from pca_cli.results.markup import escaped, paragraph, table, tag
from pca_cli.results.plots import alarm_plots, row_plots
from pca_cli.results.plots.canvas import Canvas, saved
from pca_cli.results.plots.drawing import draw
from pca_cli.results.plots.scene import LABELLED_BY_DEFAULT, Scene
from pca_cli.results.plots.variable_axis import variable_axis
from pca_cli.results.report import prose
from pca_cli.results.report.findings import SIGNIFICANT, Findings
from pca_cli.results.tables import of_components, of_variables
from pca_cli.results.tables.paper import paper
from pca_cli.settings.listing import Listing
from pca_cli.settings.picture import Picture
from pca_cli.values import replace
from pca_cli.wording import counted

DPI = 150  # of the crowds of points, which alone are pixels
MOST_COMPONENTS = 12  # that are described one by one
MOST_TABLE_ROWS = 36
MOST_CAUSES = 20
MOST_IN_PAPER = 150
BARS = 8


def scores(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    picture = replace(canvas.picture, x=None)
    points = replace(findings.points.on_axes(pcs), picture=replace(findings.points.picture, x=None))
    scene = Scene(replace(canvas, picture=picture, is_for_a_page=False), points)
    is_named = points.picture.label is not None and not points.names.prefix
    scene.has_labels = (
        is_named and points.count <= LABELLED_BY_DEFAULT
    )  # --label names the rows, and need not print them
    still = _image(row_plots.scores_figure(scene, pcs), "The score plot")
    return f'<div id="still">{still}</div><div id="explorer" hidden></div>'


def components(analysis: Analysis, bars: int | None) -> str:
    model = analysis.model
    count = min(model.k, MOST_COMPONENTS)
    meaning = f"A bar is a variable's {model.view.pattern_name}: how much it counts in the component, and which way."
    rest = paragraph(f"The first {count} of {model.k} components are described." if count < model.k else "", "note")
    if bars is None and variable_axis(model):
        curves = draw(analysis, Picture("weights", tuple(range(1, min(count, 4) + 1)), dpi=DPI), is_for_a_page=True)
        sentences = "".join(paragraph(prose.component(model, pc)) for pc in range(count))
        return _image(curves, "The weights of the first components") + sentences + rest
    cards = "".join(
        tag("div", paragraph(prose.component(model, pc)) + _bars(model, pc, bars), "card") for pc in range(count)
    )
    return paragraph(meaning, "note") + tag("div", cards, "cards") + rest


def loadings(analysis: Analysis) -> str:
    """For a rotated fit, which is mostly that of a questionnaire."""
    if not analysis.model.decomposition.rotation:
        return ""
    content = table(paper(analysis, Listing("paper"), MOST_IN_PAPER).display)
    covariance = analysis.covariance
    if covariance is None or analysis.model.preparation.categories:
        return content
    try:
        found = Adequacy.of(analysis.covariance_of_rows())
    except PcaError as error:
        return content + paragraph(str(error).split(": ")[0].rstrip(".") + ".", "note")
    kmo = f"The Kaiser-Meyer-Olkin measure (KMO) is {found.kmo:.2f}; from about 0.6 the variables suit this analysis."
    return content + paragraph(f"{kmo} {of_variables.bartletts_test(found)}")


def variance(analysis: Analysis) -> str:
    scree = draw(analysis, Picture("scree", dpi=DPI), is_for_a_page=True)
    display = of_components.variance(analysis, Listing()).display
    display = replace(display, header=display.header[:4], rows=[row[:4] for row in display.rows])
    meaning = "A component's eigenvalue is the variance that it holds. Those after the bars level off are mostly noise."
    return paragraph(meaning) + _image(scree, "The scree plot") + table(_shortened(display, MOST_TABLE_ROWS))


def other_columns(model: Model, findings: Findings) -> str:
    tests = findings.links + [test for test in findings.strongest_tests if test.p_holm >= SIGNIFICANT]
    if not tests:
        return ""
    rows = []
    for test in tests:
        is_found = test.p_holm < SIGNIFICANT
        finding = prose.direction(test).removesuffix(" with") if is_found else "no more than chance explains"
        name = model.view.names[test.component]
        rows.append((test.relation.column, name, f"{test.share:.0%}", p_as_shown(test.p_holm), finding))
    note = (
        "The share is that of the component's variance: r² for numbers, and η² for groups. "
        "p has Holm's adjustment for all the tests, which take the rows to be independent."
    )
    display = Display(("column", "component", "share", "adjusted p", "finding"), rows, (0, 1, 4), note)
    return table(_shortened(display, MOST_TABLE_ROWS), "cards")


def outliers(findings: Findings, canvas: Canvas, nouns: prose.Nouns) -> str:
    flagged = findings.flagged
    alarms = flagged.alarms
    content = paragraph(" ".join(prose.verdict(findings, nouns)))
    if not alarms.can_judge or not flagged.checked:
        return content
    content += paragraph(
        f"A high T² is an extreme case of the usual pattern, and a high Q is a pattern of another kind. "
        f"Chance alone flags about {alarms.chance:.1%} of ordinary {nouns.row}s."
    )
    points = findings.points.coloured_by(None).on_axes([-2, -1])
    points = replace(
        points, rows=points.rows.take(np.flatnonzero(points.rows.xy.any(axis=1) | (len(points.rows.xy) == 1)))
    )
    points = replace(points, picture=replace(points.picture, order=()))
    in_order = alarms.is_new or np.isinf(alarms.usual.q) or points.picture.x is not None
    figure = (alarm_plots.control_figure if in_order else alarm_plots.outliers_figure)(Scene(canvas, points), alarms)
    content += _image(figure, "T² and Q of each row, with their limits")
    if flagged.count > 1:
        content += tag("h3", "All flagged rows, by their main cause") + table(_by_cause(findings), "cards")
    if flagged.count:
        content += tag("h3", "The furthest out") + table(_worst(findings), "cards")
    return content


def _by_cause(findings: Findings) -> Display:
    causes = sorted(findings.flagged.by_cause.items(), key=lambda pair: (-pair[1].rows, -pair[1].worst))
    furthest = sorted(causes, key=lambda pair: -pair[1].worst)[:3]  # a rare fault can be the gravest
    shown = [pair for place, pair in enumerate(causes) if place < MOST_CAUSES or pair in furthest]
    rows = []
    for cause, seen in shown:
        first = ", ".join(dict.fromkeys(filter(None, [prose.row_name(findings, seen.first), seen.first.when.strip()])))
        rows.append((*cause, f"{seen.rows:,}", _multiple(seen.worst), first))
    rest = findings.flagged.count - sum(seen.rows for _, seen in shown)
    note = f"The other {rest:,} are spread over {counted(len(causes) - len(shown), 'rarer cause')}." if rest else ""
    return Display(("variable", "direction", "measure", "rows", "worst ÷ limit", "first at"), rows, (0, 1, 2, 5), note)


def _worst(findings: Findings) -> Display:
    worst = findings.flagged.worst
    styles = [aligned(values, 3, each_counts=True) for values in zip(*(row.distances for row in worst), strict=True)]
    rows = [
        (prose.row_name(findings, row), *map(format, row.distances, styles), _multiple(row.excess), row.causes)
        for row in worst
    ]
    note = f"These are {len(worst)} of {findings.flagged.count:,}." if findings.flagged.count > len(worst) else ""
    return Display(("row", "T²", "Q", "÷ limit", "main causes"), rows, (0, 4), note)


def _multiple(excess: float) -> str:
    return "–" if np.isinf(excess) else f"{excess:,.1f}" if excess < 1e6 else f"{excess:.1e}"


def _bars(model: Model, pc: int, count: int | None) -> str:
    d = len(model.columns)
    heaviest = of_components.heaviest_columns(model, pc, count or (d if d <= BARS + 2 else BARS))
    longest = abs(heaviest[0][1])
    style = "+" + ("z.2f" if 0.1 <= longest < 100 else aligned([longest], 2))
    rows = ""
    for name, value in sorted(heaviest, key=lambda pair: -pair[1]):
        bar = tag("span", "", "up" if value > 0 else "down", style=f"width:{50 * abs(value) / longest:.0f}%")
        rows += tag("tr", tag("td", escaped(name)) + tag("td", bar, "bar") + tag("td", format(value, style), "number"))
    return tag("table", rows, "bars")


def _shortened(display: Display, most: int) -> Display:
    if len(display.rows) <= most:
        return display
    return replace(
        display, rows=display.rows[:most], note=f"{display.note} The first {most} of {len(display.rows):,} are shown."
    )


def _image(figure: Figure, description: str) -> str:
    source = base64.b64encode(saved(figure, "svg")).decode()
    width = min(round(125 * figure.get_figwidth()), 720)
    image = f'<img alt="{escaped(description)}" width="{width}" src="data:image/svg+xml;base64,{source}">'
    caption = vars(figure).get("caption")
    return tag("figure", image + (tag("figcaption", escaped(caption), "note") if caption else ""))
