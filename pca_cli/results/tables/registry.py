"""The tables by name. Each is a function of an analysis and the user's choices."""

from collections.abc import Callable

from pca_cli.results.aliases import with_ids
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
    if table_settings.show:
        reports: dict[str, ResultTable] = {table_settings.show: TABLES[table_settings.show](analysis, table_settings)}
    else:
        variance = of_components.variance(analysis, table_settings)
        reports = {"variance": variance, "weights": of_variables.heaviest(analysis, table_settings)}
    for report in reports.values():
        analysis.model.renames.require_distinct(report.header, "columns of the table")
    return (
        reports if table_settings.reads_rows else {name: with_ids(one, analysis.model) for name, one in reports.items()}
    )
