"""pca components"""

from typing import Annotated

from typer import Option

from pca_cli.cli.options import Count, FormatOption, Shared, VerbatimOption
from pca_cli.cli.start import start, table_format
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.tables import TableName, TableSettings


def components(
    shared: Shared,
    show: Annotated[
        TableName | None, Option(metavar="TABLE", help="variance, loadings, paper, matrix, tests, ... See above.")
    ] = None,
    n: Annotated[
        Count, Option("-n", metavar="N", help="How many variables --show top lists. The default is 10.")
    ] = None,
    sort: Annotated[bool, Option("--sort", help="Sort the variables by the component they load on most.")] = False,
    cut: Annotated[float | None, Option(metavar="X", help="Leave values smaller than this blank.")] = None,
    digits: Annotated[Count, Option(metavar="N", help="How many decimals a table for people shows.")] = None,
    form: FormatOption = None,
    verbatim: VerbatimOption = False,
) -> None:
    """Show the eigenvalues, the loadings and other tables.

    The suffix of -o chooses the format: .csv, .tsv, .xlsx, .parquet, .json, .md, .html or .tex.

    \b
    --show variance                eigenvalues and explained variance
    --show top                     the variables that weigh most in each component
    --show weights                 eigenvectors, each of length 1
    --show loadings                eigenvectors times the root of the eigenvalue
    --show paper                   sorted loadings with h², as a journal prints them
    --show structure               the structure matrix of an oblique rotation
    --show correlations            of each variable with each component
    --show cos2                    the squares of those correlations
    --show contributions           each variable's percentage of a component
    --show communalities           how much of each variable's variance is kept
    --show component-correlations  of the components, after an oblique rotation
    --show matrix                  the correlation matrix of the variables
    --show adequacy                KMO and Bartlett's test of sphericity
    --show supplementary           r or eta² of the columns that were not analysed
    --show tests                   the same, with p values and Holm's adjustment
    """
    table_settings = TableSettings(show, n, sort, cut, digits)
    chosen = table_format(form, shared.output, "components")
    if table_settings.reads_rows:
        require_one_place(shared.scheduler, f"--show {show}")
    require(table_settings.names_columns or not shared.names, f"--show {show} names no variables for --names.")
    require(not verbatim or chosen in ("csv", "tsv"), "--verbatim is for CSV and TSV. Add --format csv.")
    require(not (show == "adequacy" and shared.categorical), "--show adequacy is for numbers. Leave out --categorical.")
    needs_rows = table_settings.reads_rows or (table_settings.needs_covariance and bool(shared.model))
    analysis = start(shared, needs_rows=needs_rows)
    table_settings.warn_if_unused(chosen)

    from pca_cli.results.rendering import write_tables
    from pca_cli.results.tables.registry import result_tables

    write_tables(result_tables(analysis, table_settings), chosen, shared.output, verbatim)
