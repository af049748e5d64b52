"""pca components"""

from typing import Annotated

from typer import Option

from pca_cli.cli.options import Count, FormatOption, MetaOption, NamesOption, Shared, VerbatimOption
from pca_cli.cli.start import start, table_format
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.listing import Listing, TableName


def components(
    shared: Shared,
    show: Annotated[TableName | None, Option(metavar="WHAT", help="One of the tables above.")] = None,
    n: Annotated[Count, Option("-n", metavar="N", help="How many columns --show top lists (default 10).")] = None,
    sort: Annotated[bool, Option("--sort", help="Group the columns by the component they load on most.")] = False,
    cut: Annotated[float | None, Option(metavar="X", help="Leave values smaller than this blank.")] = None,
    names: NamesOption = None,
    form: FormatOption = None,
    verbatim: VerbatimOption = False,
    meta: MetaOption = None,
) -> None:
    """Show what the components are: by default their variances and heaviest weights.

    \b
    --show variance                with what Kaiser's rule and the broken stick keep
    --show top                     the heaviest columns of each component
    --show weights                 the unit vectors w
    --show loadings                w times the square root of the variance
    --show structure               the loadings times the components' correlations
    --show correlations            of each column with the scores
    --show contributions           a column's percentage of the component
    --show communalities           how much of each column's variance is kept
    --show component-correlations  which only promax makes other than 0
    --show adequacy                KMO and Bartlett's test
    --show supplementary           carried columns: Pearson's r, or eta² for groups
    """
    listing = Listing(show, n, sort, cut)
    chosen = table_format(form, shared.output, "components")
    if listing.reads_rows:
        require_one_place(shared.scheduler, f"--show {show}")
    require(listing.reads_rows or not meta, "--meta adds columns to --show supplementary. Add that, or leave it out.")
    require(listing.names_columns or not names, f"--show {show} names no variables for --names.")
    require(not verbatim or chosen in ("csv", "tsv"), "--verbatim is for CSV and TSV. Add --format csv.")
    require(not (show == "adequacy" and shared.categorical), "--show adequacy is for numbers. Leave out --categorical.")
    needs_rows = listing.reads_rows or (listing.needs_covariance and bool(shared.model))
    analysis = start(shared, needs_rows=needs_rows, meta=meta, names=names)
    if chosen not in ("table", "markdown"):
        listing.tell_if_unused(chosen)

    from pca_cli.results.model_tables import reports_on
    from pca_cli.results.rendering import write_reports

    write_reports(reports_on(analysis, listing), chosen, shared.output, verbatim)
