"""The report's sections about the components. Each public function returns one section as HTML."""

from collections.abc import Sequence

from pca_cli.core.model import Model
from pca_cli.core.statistics.adequacy import Adequacy, NoInverseError
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, aligned_format, format_p_value
from pca_cli.results.markup import escaped, paragraph, table, tag
from pca_cli.results.plots import row_plots
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.drawing import draw
from pca_cli.results.plots.scene import MAX_LABELLED_BY_DEFAULT, Scene
from pca_cli.results.plots.variable_axis import variable_axis
from pca_cli.results.report import prose
from pca_cli.results.report.findings import SIGNIFICANCE_LEVEL, Findings
from pca_cli.results.report.images import DPI, figure_html
from pca_cli.results.report.phrases import format_names, percent
from pca_cli.results.supplementary import AssociationTest
from pca_cli.results.tables import of_components, of_variables
from pca_cli.results.tables.of_other_columns import notes_on_tests
from pca_cli.results.tables.paper import paper
from pca_cli.settings.plots import PlotSettings
from pca_cli.settings.tables import TableSettings
from pca_cli.values import replace
from pca_cli.wording import column_name

MAX_DESCRIBED_COMPONENTS = 12  # components that are described one by one
MAX_CURVES = 4  # components whose weights are drawn as curves
MAX_TABLE_ROWS = 36
MAX_LOADING_ROWS = 150  # variables in the table of loadings
DEFAULT_BARS = 8  # variables that are drawn for each component
WEAK_EVIDENCE_P = 0.01  # a significant adjusted p value above this is called weak evidence
_UNTESTED_REASONS = {
    "time": "not tested, since it is a time",
    "protected": "not tested, since it was protected",
    "removed": "not tested, since its effect was removed",
    "analysed": "not tested, since it was analysed",
}


def scores(findings: Findings, canvas: Canvas, pcs: Sequence[int]) -> str:
    """Return the score plot as a static image, with a container for the interactive plot that replaces it."""
    plot_settings = replace(canvas.plot_settings, x=None)
    points = replace(findings.points.on_axes(pcs), plot_settings=replace(findings.points.plot_settings, x=None))
    scene = Scene(replace(canvas, plot_settings=plot_settings, is_for_report=False), points)
    is_named = points.plot_settings.label is not None and not points.names.prefix
    # In a report, --label names the rows for the search. The names are printed only if there are few rows.
    scene.has_labels = is_named and points.count <= MAX_LABELLED_BY_DEFAULT
    static_plot = figure_html(row_plots.scores_figure(scene, pcs), "The score plot")
    return f'<div id="still">{static_plot}</div><div id="explorer" hidden></div>'


def components(analysis: Analysis, n_bars: int | None) -> str:
    """Return a sentence and a bar chart for each component, or curves if the variables lie along an axis."""
    model = analysis.model
    count = min(model.k, MAX_DESCRIBED_COMPONENTS)
    meaning = (
        f"A bar is a variable's {model.view.coefficient_name}. "
        "It shows how much the variable counts in the component, and in which direction."
    )
    note = paragraph(f"The first {count} of {model.k} components are described." if count < model.k else "", "note")
    if n_bars is None and variable_axis(model):
        curves = draw(
            analysis, PlotSettings("weights", tuple(range(1, min(count, MAX_CURVES) + 1)), dpi=DPI), is_for_report=True
        )
        sentences = "".join(paragraph(prose.describe_component(model, pc)) for pc in range(count))
        return figure_html(curves, "The weights of the first components") + sentences + note
    cards = "".join(
        tag("div", paragraph(prose.describe_component(model, pc)) + _bar_chart(model, pc, n_bars), "card")
        for pc in range(count)
    )
    return paragraph(meaning, "note") + tag("div", cards, "cards") + note


def loadings(analysis: Analysis) -> str:
    """Return the loadings with KMO and Bartlett's test. Only a rotated fit, usually of a questionnaire, has them."""
    if not analysis.model.decomposition.rotation:
        return ""
    content = table(paper(analysis, TableSettings("paper"), MAX_LOADING_ROWS).display)
    covariance = analysis.covariance
    if covariance is None or analysis.model.preparation.categories:
        return content
    try:
        adequacy = Adequacy.of(analysis.covariance_of_rows())
    except NoInverseError as error:
        return content + paragraph(error.finding, "note")
    kmo = f"The Kaiser-Meyer-Olkin measure (KMO) is {adequacy.kmo:.2f}; a value of about 0.6 or more suits PCA."
    return content + paragraph(f"{kmo} {of_variables.describe_bartletts_test(adequacy)}")


def variance(analysis: Analysis) -> str:
    """Return the scree plot and the table of eigenvalues."""
    scree = draw(analysis, PlotSettings("scree", dpi=DPI), is_for_report=True)
    display = of_components.variance(analysis, TableSettings()).display
    display = replace(display, header=display.header[:4], rows=[row[:4] for row in display.rows])
    meaning = "A component's eigenvalue is the variance that it holds."
    return paragraph(meaning) + figure_html(scree, "The scree plot") + table(_truncate(display, MAX_TABLE_ROWS))


def other_columns(model: Model, findings: Findings) -> str:
    """Return the table of associations between the components and the columns that were not analysed."""
    links = findings.links
    linked = {test.relation.column for test in links}
    others = [test for test in findings.strongest_tests if test.relation.column not in linked]
    rows = [_link_row(model, test, is_link=True) for test in links]
    rows += [_link_row(model, test, is_link=False) for test in others]
    if not rows:
        return ""
    skipped = findings.untested_names
    notes = [
        "The share is the part of the component's variance that the column accounts for. "
        "It is r² for a numeric column, and η² for groups."
    ]
    if any(not test.untested for test in findings.tests):
        notes.append("The p values are adjusted for all the tests by Holm's method.")
    notes += notes_on_tests(findings.tests)
    if skipped:
        notes.append(f"These columns were not tested, because they are ids or hold one value: {format_names(skipped)}.")
    display = Display(("column", "component", "share", "adjusted p", "finding"), rows, (0, 1, 4), " ".join(notes))
    return table(_truncate(display, MAX_TABLE_ROWS), "cards")


def _link_row(model: Model, test: AssociationTest, is_link: bool) -> tuple[str, ...]:
    """Return the table's row for one test. The direction is given only if `is_link` is true."""
    remarks = [prose.describe_direction(test)] if is_link else []
    if test.untested:
        remarks.append(_UNTESTED_REASONS[test.untested])
    elif test.p_holm is not None and test.p_holm >= SIGNIFICANCE_LEVEL:
        remarks.append("no more than chance explains")
    elif test.p_holm is not None and test.p_holm >= WEAK_EVIDENCE_P:
        remarks.append("the evidence is weak")
    p = "–" if test.p_holm is None else format_p_value(test.p_holm)
    component = model.view.names[test.component]
    return column_name(test.relation.name), component, percent(test.share), p, "; ".join(remarks)


def _bar_chart(model: Model, pc: int, count: int | None) -> str:
    """Return an HTML bar chart of the variables with the most weight in a component."""
    n_columns = len(model.columns)
    # Hiding only one or two variables would save little space.
    default_count = n_columns if n_columns <= DEFAULT_BARS + 2 else DEFAULT_BARS
    heaviest = of_components.heaviest_columns(model, pc, count or default_count)
    longest = abs(heaviest[0][1])
    style = "+" + ("z.2f" if 0.1 <= longest < 100 else aligned_format([longest], 2))
    rows = ""
    for name, value in sorted(heaviest, key=lambda pair: -pair[1]):
        bar = tag("span", "", "up" if value > 0 else "down", style=f"width:{50 * abs(value) / longest:.0f}%")
        rows += tag("tr", tag("td", escaped(name)) + tag("td", bar, "bar") + tag("td", format(value, style), "number"))
    return tag("table", rows, "bars")


def _truncate(display: Display, max_rows: int) -> Display:
    """Cut a table down to `max_rows` rows, and say so in its note."""
    if len(display.rows) <= max_rows:
        return display
    note = f"{display.note} The first {max_rows} of {len(display.rows):,} are shown."
    return replace(display, rows=display.rows[:max_rows], note=note)
