"""The tables that --show can name. Each is a function of an analysis and the table settings."""

from collections.abc import Callable

from pca_cli.results.aliases import with_id_column
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import ResultTable
from pca_cli.results.tables import of_components, of_other_columns, of_variables
from pca_cli.results.tables.paper import paper
from pca_cli.settings.tables import TableName, TableSettings

TABLES: dict[TableName, Callable[[Analysis, TableSettings], ResultTable]] = {
    "variance": of_components.variance,
    "top": of_components.top,
    "component-correlations": of_components.correlations,
    "weights": of_variables.by_component,
    "loadings": of_variables.by_component,
    "structure": of_variables.by_component,
    "correlations": of_variables.by_component,
    "cos2": of_variables.by_component,
    "contributions": of_variables.by_component,
    "communalities": of_variables.communalities,
    "matrix": of_variables.matrix,
    "adequacy": of_variables.adequacy,
    "paper": paper,
    "supplementary": of_other_columns.supplementary,
    "tests": of_other_columns.tests,
}


def result_tables(analysis: Analysis, table_settings: TableSettings) -> dict[str, ResultTable]:
    """Return the table that --show names, or by default the variances and the heaviest weights."""
    if table_settings.show:
        tables: dict[str, ResultTable] = {table_settings.show: TABLES[table_settings.show](analysis, table_settings)}
    else:
        variance = of_components.variance(analysis, table_settings)
        tables = {"variance": variance, "weights": of_variables.heaviest(analysis, table_settings)}
    for table in tables.values():
        analysis.model.renames.require_distinct(table.header, "columns of the table")
    if table_settings.reads_rows:
        return tables
    return {name: with_id_column(table, analysis.model) for name, table in tables.items()}
