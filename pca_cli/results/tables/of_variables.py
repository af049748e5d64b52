"""The tables with a row for each analysed column."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.model import Model
from pca_cli.core.statistics.adequacy import Adequacy
from pca_cli.core.statistics.correlations import block_order, correlation_matrix
from pca_cli.core.summary.covariance import most_variable
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, ResultTable, aligned, p_as_shown
from pca_cli.results.tables.of_components import heaviest_columns
from pca_cli.settings.tables import TableSettings
from pca_cli.values import replace
from pca_cli.wording import option

HEAVIEST = 3
MOST_SHOWN = 1000  # rows, in a table for people
MOST_IN_MATRIX = 3000  # columns
MOST_SHOWN_IN_MATRIX = 150
_STYLES = {"correlations": "z.3f", "cos2": "z.3f", "contributions": ".2f"}


def by_component(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    model = analysis.model
    name = table_settings.show or "weights"
    return _report(model, model.view.names, getattr(model.view, name), table_settings, _STYLES.get(name))


def communalities(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    return _report(analysis.model, ["communality"], analysis.model.decomposition.communalities[:, None], table_settings)


def heaviest(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """People get the few heaviest weights of each component, and programs get them all."""
    model = analysis.model
    style = "+" + table_settings.style("z.2f")
    rows = [
        (name, "  ".join(f"{weight:{style}} {column}" for column, weight in heaviest_columns(model, pc, HEAVIEST)))
        for pc, name in enumerate(model.view.names)
    ]
    display = Display(("component", f"heaviest {model.view.pattern_name}s"), rows, words=(0, 1))
    return ResultTable(["column", *model.view.names], _rows(model.columns, model.view.weights), display)


def matrix(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    model = analysis.model
    d = len(model.columns)
    if d > MOST_IN_MATRIX:
        raise PcaError(
            f"{option('show', 'matrix')} takes up to {MOST_IN_MATRIX:,} columns, not {d:,}. "
            f"Choose fewer with {option('top')}."
        )
    values = correlation_matrix(analysis.covariance_of_rows())
    shown = most_variable(model.decomposition.communalities, MOST_SHOWN_IN_MATRIX)
    if table_settings.sort:
        shown = shown[block_order(values[np.ix_(shown, shown)])]
    names = [model.columns[j] for j in shown]
    display = _display(names, names, values[np.ix_(shown, shown)], table_settings.style("z.2f"), table_settings, d)
    if model.preparation.missing in ("mean", "iterative"):
        display = replace(display, note=f"{display.note} Missing values are taken at their column's mean.".strip())
    return ResultTable(["column", *model.columns], _rows(model.columns, values), display)


def adequacy(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    found = Adequacy.of(analysis.covariance_of_rows())
    kmo = list(zip(("", *analysis.model.columns), (found.kmo, *found.column_kmo.tolist()), strict=True))
    tests = {"bartlett_chi2": found.chi2, "bartlett_df": float(found.degrees_of_freedom), "bartlett_p": found.p}
    rows = [("kmo", column, value) for column, value in kmo] + [(name, "", value) for name, value in tests.items()]
    shown = [(column or "(all)", format(value, table_settings.style(".3f"))) for column, value in kmo]
    return ResultTable(
        ("measure", "column", "value"), rows, Display(("column", "KMO"), shown, note=bartletts_test(found))
    )


def bartletts_test(found: Adequacy) -> str:
    p = p_as_shown(found.p, with_sign=True)
    return f"Bartlett's test: χ² = {found.chi2:,.1f} on {found.degrees_of_freedom:,} degrees of freedom, p {p}."


def by_main_component(values: Matrix) -> Indices:
    """The order that groups rows by the column in which they are largest, and sorts each group by that."""
    sizes = np.abs(values)
    return np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))


def _report(
    model: Model, header: Sequence[str], values: Matrix, table_settings: TableSettings, style: str | None = None
) -> ResultTable:
    shown = most_variable(model.decomposition.communalities, MOST_SHOWN)
    if table_settings.sort:
        shown = shown[by_main_component(values[shown])]
    style = table_settings.style(style or aligned([np.abs(values).max()]))
    display = _display([model.columns[j] for j in shown], header, values[shown], style, table_settings, len(values))
    return ResultTable(["column", *header], _rows(model.columns, values), display)


def _rows(names: Sequence[str], values: Matrix) -> list[tuple[str | float, ...]]:
    return [(name, *row) for name, row in zip(names, values.tolist(), strict=True)]


def _display(
    names: Sequence[str], header: Sequence[str], values: Matrix, style: str, table_settings: TableSettings, total: int
) -> Display:
    cut = table_settings.cut or 0
    notes = []
    if len(names) < total:
        notes.append(f"These are the {len(names):,} heaviest of {total:,} columns. --format csv gives all.")
    if cut:
        notes.append(f"Values within ±{cut:g} are left blank.")
    rows = [
        [name, *(format(value, style) if abs(value) >= cut else "" for value in row)]
        for name, row in zip(names, values.tolist(), strict=True)
    ]
    return Display(["column", *header], rows, note=" ".join(notes))
