"""The sections of the page that describe the components, as HTML."""

from collections.abc import Sequence

from pca_cli.core.model import Model
from pca_cli.core.statistics.adequacy import Adequacy, NoInverseError
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, aligned, p_as_shown
from pca_cli.results.markup import escaped, paragraph, table, tag
from pca_cli.results.plots import row_plots
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.drawing import draw
from pca_cli.results.plots.scene import LABELLED_BY_DEFAULT, Scene
from pca_cli.results.plots.variable_axis import variable_axis
from pca_cli.results.report import prose
from pca_cli.results.report.findings import SIGNIFICANT, Findings
from pca_cli.results.report.images import DPI, image
from pca_cli.results.report.phrases import all_named, percent
from pca_cli.results.supplementary import Test
from pca_cli.results.tables import of_components, of_variables
from pca_cli.results.tables.of_other_columns import notes_on
from pca_cli.results.tables.paper import paper
from pca_cli.settings.plots import PlotSettings
from pca_cli.settings.tables import TableSettings
from pca_cli.values import replace
from pca_cli.wording import column_name

MOST_COMPONENTS = 12  # that are described one by one
MOST_TABLE_ROWS = 36
MOST_IN_PAPER = 150
BARS = 8
WEAK_EVIDENCE = 0.01  # an adjusted p
_UNTESTED = {
    "time": "not tested, since it is a time",
    "protected": "not tested, since it was protected",
    "removed": "not tested, since its effect was removed",
    "analysed": "not tested, since it was analysed",
}


def scores(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    plot_settings = replace(canvas.plot_settings, x=None)
    points = replace(findings.points.on_axes(pcs), plot_settings=replace(findings.points.plot_settings, x=None))
    scene = Scene(replace(canvas, plot_settings=plot_settings, is_for_a_page=False), points)
    is_named = points.plot_settings.label is not None and not points.names.prefix
    # --label names the rows, and need not print them.
    scene.has_labels = is_named and points.count <= LABELLED_BY_DEFAULT
    still = image(row_plots.scores_figure(scene, pcs), "The score plot")
    return f'<div id="still">{still}</div><div id="explorer" hidden></div>'


def components(analysis: Analysis, bars: int | None) -> str:
    model = analysis.model
    count = min(model.k, MOST_COMPONENTS)
    meaning = f"A bar is a variable's {model.view.pattern_name}: how much it counts in the component, and which way."
    rest = paragraph(f"The first {count} of {model.k} components are described." if count < model.k else "", "note")
    if bars is None and variable_axis(model):
        curves = draw(
            analysis, PlotSettings("weights", tuple(range(1, min(count, 4) + 1)), dpi=DPI), is_for_a_page=True
        )
        sentences = "".join(paragraph(prose.component(model, pc)) for pc in range(count))
        return image(curves, "The weights of the first components") + sentences + rest
    cards = "".join(
        tag("div", paragraph(prose.component(model, pc)) + _bars(model, pc, bars), "card") for pc in range(count)
    )
    return paragraph(meaning, "note") + tag("div", cards, "cards") + rest


def loadings(analysis: Analysis) -> str:
    """For a rotated fit, which is mostly that of a questionnaire."""
    if not analysis.model.decomposition.rotation:
        return ""
    content = table(paper(analysis, TableSettings("paper"), MOST_IN_PAPER).display)
    covariance = analysis.covariance
    if covariance is None or analysis.model.preparation.categories:
        return content
    try:
        found = Adequacy.of(analysis.covariance_of_rows())
    except NoInverseError as error:
        return content + paragraph(error.finding, "note")
    kmo = f"The Kaiser-Meyer-Olkin measure (KMO) is {found.kmo:.2f}; from about 0.6 the variables suit this analysis."
    return content + paragraph(f"{kmo} {of_variables.bartletts_test(found)}")


def variance(analysis: Analysis) -> str:
    scree = draw(analysis, PlotSettings("scree", dpi=DPI), is_for_a_page=True)
    display = of_components.variance(analysis, TableSettings()).display
    display = replace(display, header=display.header[:4], rows=[row[:4] for row in display.rows])
    meaning = "A component's eigenvalue is the variance that it holds."
    return paragraph(meaning) + image(scree, "The scree plot") + table(_shortened(display, MOST_TABLE_ROWS))


def other_columns(model: Model, findings: Findings) -> str:
    links = findings.links
    linked = {test.relation.column for test in links}
    others = [test for test in findings.strongest_tests if test.relation.column not in linked]
    rows = [_link_row(model, test, is_stated=True) for test in links]
    rows += [_link_row(model, test, is_stated=False) for test in others]
    if not rows:
        return ""
    skipped = findings.untested_names
    notes = ["The share is that of the component's variance: r² of a straight line for numbers, and η² for groups."]
    if any(not test.untested for test in findings.tests):
        notes.append("p has Holm's adjustment for all the tests.")
    notes += notes_on(findings.tests)
    if skipped:
        notes.append(f"These are ids or hold one value, and were not tested: {all_named(skipped)}.")
    display = Display(("column", "component", "share", "adjusted p", "finding"), rows, (0, 1, 4), " ".join(notes))
    return table(_shortened(display, MOST_TABLE_ROWS), "cards")


def _link_row(model: Model, test: Test, is_stated: bool) -> tuple[str, ...]:
    remarks = [prose.direction(test)] if is_stated else []
    if test.untested:
        remarks.append(_UNTESTED[test.untested])
    elif test.p_holm is not None and test.p_holm >= SIGNIFICANT:
        remarks.append("no more than chance explains")
    elif test.p_holm is not None and test.p_holm >= WEAK_EVIDENCE:
        remarks.append("the evidence is weak")
    p = "–" if test.p_holm is None else p_as_shown(test.p_holm)
    component = model.view.names[test.component]
    return column_name(test.relation.name), component, percent(test.share), p, "; ".join(remarks)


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
    note = f"{display.note} The first {most} of {len(display.rows):,} are shown."
    return replace(display, rows=display.rows[:most], note=note)
