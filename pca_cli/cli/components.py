"""The command `pca components`, which writes the tables of results."""

from typing import Annotated

from typer import Option

from pca_cli.cli.choices import with_choice_table
from pca_cli.cli.options import Count, FormatOption, Shared, VerbatimOption
from pca_cli.cli.start import start, table_format
from pca_cli.settings.checks import require, require_no_cluster
from pca_cli.settings.tables import TableName, TableSettings

_TABLE_DESCRIPTIONS: dict[TableName, str] = {
    "variance": "the eigenvalues and the explained variance",
    "top": "the variables with the most weight in each component",
    "weights": "the eigenvectors, each of length 1",
    "loadings": "each eigenvector times the root of its eigenvalue",
    "structure": "the structure matrix of an oblique rotation",
    "correlations": "correlations between variables and components",
    "contributions": "each variable's percentage of a component",
    "communalities": "how much of each variable's variance is kept",
    "component-correlations": "correlations between obliquely rotated components",
    "adequacy": "KMO and Bartlett's test of sphericity",
    "supplementary": "r or eta² of the columns that were not analysed",
    "paper": "sorted loadings with h², as a journal prints them",
    "matrix": "the correlation matrix of the variables",
    "cos2": "squared correlations of variables with components",
    "tests": "the supplementary table with Holm-adjusted p values",
}


@with_choice_table("--show", TableName, _TABLE_DESCRIPTIONS)
def components(
    shared: Shared,
    show: Annotated[
        TableName | None,
        Option(metavar="TABLE", help="Which table to show, such as loadings. All the tables are listed above."),
    ] = None,
    n: Annotated[
        Count, Option("-n", metavar="N", help="How many variables --show top lists. The default is 10.")
    ] = None,
    sort: Annotated[
        bool,
        Option("--sort", help="Group the variables by their main component. That is the one on which they load most."),
    ] = False,
    cut: Annotated[
        float | None, Option(metavar="X", help="Leave a cell blank if its absolute value is below X.")
    ] = None,
    digits: Annotated[
        Count,
        Option(
            metavar="N",
            help="How many decimals to show. Formats for programs, such as CSV and JSON, are never rounded.",
        ),
    ] = None,
    form: FormatOption = None,
    verbatim: VerbatimOption = False,
) -> None:
    """Show the eigenvalues, the loadings and other tables.

    The suffix of the -o file chooses the format: .csv, .tsv, .xlsx, .parquet, .json, .md, .html or .tex.
    """
    table_settings = TableSettings(show, n, sort, cut, digits)
    output_format = table_format(form, shared.output, "components")
    if table_settings.reads_rows:
        require_no_cluster(shared.scheduler, f"--show {show}")
    require(
        table_settings.names_columns or not shared.names,
        f"--show {show} shows no variable names, so --names has no effect. Leave it out.",
    )
    require(not verbatim or output_format in ("csv", "tsv"), "--verbatim is for CSV and TSV. Add --format csv.")
    require(
        not (show == "adequacy" and shared.categorical),
        "--show adequacy needs numeric columns. Leave out --categorical.",
    )
    needs_rows = table_settings.reads_rows or (table_settings.needs_covariance and bool(shared.model))
    analysis = start(shared, needs_rows=needs_rows)
    table_settings.warn_if_unused(output_format)

    from pca_cli.results.rendering import write_tables
    from pca_cli.results.tables.registry import result_tables

    write_tables(result_tables(analysis, table_settings), output_format, shared.output, verbatim)
