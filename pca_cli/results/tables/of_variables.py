"""The tables that have a row for each analysed column."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.model import Model
from pca_cli.core.statistics.adequacy import Adequacy
from pca_cli.core.statistics.correlations import block_order, correlation_matrix
from pca_cli.core.summary.covariance import most_variable
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, ResultTable, aligned_format, format_p_value
from pca_cli.results.tables.of_components import heaviest_columns
from pca_cli.settings.tables import TableSettings
from pca_cli.values import replace
from pca_cli.wording import option

HEAVIEST_COUNT = 3  # columns named for each component in the default output
MAX_SHOWN_ROWS = 1000  # in a table for people; formats for programs get every row
MAX_MATRIX_COLUMNS = 3000
MAX_SHOWN_MATRIX_COLUMNS = 150
_NUMBER_FORMATS = {"correlations": "z.3f", "cos2": "z.3f", "contributions": ".2f"}


def by_component(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the (d, k) matrix that --show names, such as the weights or the loadings."""
    model = analysis.model
    name = table_settings.show or "weights"
    return _variable_table(
        model, model.view.names, getattr(model.view, name), table_settings, _NUMBER_FORMATS.get(name)
    )


def communalities(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate how much of each column's variance the components account for."""
    return _variable_table(
        analysis.model, ["communality"], analysis.model.decomposition.communalities[:, None], table_settings
    )


def heaviest(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the weights. The display has the few heaviest for each component, and the exact rows have them all."""
    model = analysis.model
    number_format = "+" + table_settings.style("z.2f")
    rows = [
        (
            name,
            "  ".join(
                f"{weight:{number_format}} {column}" for column, weight in heaviest_columns(model, pc, HEAVIEST_COUNT)
            ),
        )
        for pc, name in enumerate(model.view.names)
    ]
    display = Display(("component", f"heaviest {model.view.coefficient_name}s"), rows, words=(0, 1))
    return ResultTable(["column", *model.view.names], _named_rows(model.columns, model.view.weights), display)


def matrix(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the correlation matrix of the analysed columns."""
    model = analysis.model
    d = len(model.columns)
    if d > MAX_MATRIX_COLUMNS:
        raise PcaError(
            f"{option('show', 'matrix')} takes up to {MAX_MATRIX_COLUMNS:,} columns, not {d:,}. "
            f"Choose fewer with {option('top')}."
        )
    values = correlation_matrix(analysis.covariance_of_rows())
    shown = most_variable(model.decomposition.communalities, MAX_SHOWN_MATRIX_COLUMNS)
    if table_settings.sort:
        shown = shown[block_order(values[np.ix_(shown, shown)])]
    names = [model.columns[j] for j in shown]
    display = _build_display(
        names, names, values[np.ix_(shown, shown)], table_settings.style("z.2f"), table_settings, d
    )
    if model.preparation.missing in ("mean", "iterative"):
        display = replace(display, note=f"{display.note} Missing values are taken at their column's mean.".strip())
    return ResultTable(["column", *model.columns], _named_rows(model.columns, values), display)


def adequacy(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the Kaiser-Meyer-Olkin measure (KMO) of sampling adequacy, and Bartlett's test of sphericity."""
    measures = Adequacy.of(analysis.covariance_of_rows())
    kmo = list(zip(("", *analysis.model.columns), (measures.kmo, *measures.column_kmo.tolist()), strict=True))
    tests = {
        "bartlett_chi2": measures.chi2,
        "bartlett_df": float(measures.degrees_of_freedom),
        "bartlett_p": measures.p,
    }
    rows = [("kmo", column, value) for column, value in kmo] + [(name, "", value) for name, value in tests.items()]
    shown = [(column or "(all)", format(value, table_settings.style(".3f"))) for column, value in kmo]
    return ResultTable(
        ("measure", "column", "value"), rows, Display(("column", "KMO"), shown, note=describe_bartletts_test(measures))
    )


def describe_bartletts_test(measures: Adequacy) -> str:
    """Return a sentence that reports Bartlett's test of sphericity."""
    p = format_p_value(measures.p, with_sign=True)
    return f"Bartlett's test: χ² = {measures.chi2:,.1f} on {measures.degrees_of_freedom:,} degrees of freedom, p {p}."


def order_by_main_component(values: Matrix) -> Indices:
    """Return the row order that groups variables by the component on which they are largest in absolute value.

    `values` has shape (d, k). Within each group, the largest value comes first.
    """
    magnitudes = np.abs(values)
    return np.lexsort((-magnitudes.max(axis=1), magnitudes.argmax(axis=1)))


def _variable_table(
    model: Model, header: Sequence[str], values: Matrix, table_settings: TableSettings, number_format: str | None = None
) -> ResultTable:
    """Build a table with a row for each variable. A long display keeps the variables of highest communality."""
    shown = most_variable(model.decomposition.communalities, MAX_SHOWN_ROWS)
    if table_settings.sort:
        shown = shown[order_by_main_component(values[shown])]
    number_format = table_settings.style(number_format or aligned_format([np.abs(values).max()]))
    display = _build_display(
        [model.columns[j] for j in shown], header, values[shown], number_format, table_settings, len(values)
    )
    return ResultTable(["column", *header], _named_rows(model.columns, values), display)


def _named_rows(names: Sequence[str], values: Matrix) -> list[tuple[str | float, ...]]:
    return [(name, *row) for name, row in zip(names, values.tolist(), strict=True)]


def _build_display(
    names: Sequence[str],
    header: Sequence[str],
    values: Matrix,
    number_format: str,
    table_settings: TableSettings,
    total: int,
) -> Display:
    """Format `values`, and leave blank those that are within --cut. `total` counts the variables, shown or not."""
    cut = table_settings.cut or 0
    notes = []
    if len(names) < total:
        notes.append(f"These are the {len(names):,} heaviest of {total:,} columns. --format csv gives all.")
    if cut:
        notes.append(f"Values within ±{cut:g} are left blank.")
    rows = [
        [name, *(format(value, number_format) if abs(value) >= cut else "" for value in row)]
        for name, row in zip(names, values.tolist(), strict=True)
    ]
    return Display(["column", *header], rows, note=" ".join(notes))
