"""The tables by name. Each is a function of an analysis and the user's choices."""

from collections.abc import Callable

from pca_cli.results.aliases import with_ids
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Report
from pca_cli.results.tables import of_components, of_other_columns, of_variables
from pca_cli.results.tables.paper import paper
from pca_cli.settings.listing import Listing, TableName

TABLES: dict[TableName, Callable[[Analysis, Listing], Report]] = {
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


def reports_on(analysis: Analysis, listing: Listing) -> dict[str, Report]:
    if listing.show:
        reports: dict[str, Report] = {listing.show: TABLES[listing.show](analysis, listing)}
    else:
        variance = of_components.variance(analysis, listing)
        reports = {"variance": variance, "weights": of_variables.heaviest(analysis, listing)}
    for report in reports.values():
        analysis.model.renames.require_distinct(report.header, "columns of the table")
    return reports if listing.reads_rows else {name: with_ids(one, analysis.model) for name, one in reports.items()}
