"""pca components"""

import math
from typing import Annotated, Literal

from typer import Option

from pca_cli import log
from pca_cli.cli.options import Count, FormatOption, MetaOption, NamesOption, Shared, VerbatimOption
from pca_cli.cli.start import start, table_format
from pca_cli.settings import require, require_one_place

Show = Literal[
    "variance", "top", "weights", "loadings", "structure", "correlations", "contributions", "communalities",
    "component-correlations", "adequacy", "supplementary",
]  # fmt: skip
_OF_COLUMNS = ("weights", "loadings", "structure", "correlations", "contributions")


def components(
    shared: Shared,
    show: Annotated[Show | None, Option(metavar="WHAT", help="One of the tables above.")] = None,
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
    chosen = table_format(form, shared.output, "components")
    if show == "supplementary":
        require_one_place(shared.scheduler, "--show supplementary")
    else:
        require(not meta, "--meta adds columns to --show supplementary. Add that, or leave it out.")
    require(n is None or (show == "top" and n >= 1), "-n is how many columns --show top lists, from 1. Add that.")
    require(cut is None or 0 <= cut < math.inf, f"--cut must be 0 or more, not {cut}.")
    require(cut is None or show in _OF_COLUMNS, "--cut goes with a table of columns, such as --show loadings.")
    require(not sort or show in (*_OF_COLUMNS, "communalities"), "--sort goes with a table such as --show loadings.")
    if show in ("variance", "component-correlations", "supplementary"):
        require(not names, f"--show {show} names no variables for --names.")
    require(not verbatim or chosen in ("csv", "tsv"), "--verbatim is for CSV and TSV. Add --format csv.")
    require(not (show == "adequacy" and shared.categorical), "--show adequacy is for numbers. Leave out --categorical.")
    needs_rows = show == "supplementary" or (show == "adequacy" and bool(shared.model))
    analysis = start(shared, needs_rows=needs_rows, meta=meta, names=names)
    if (sort or cut) and chosen not in ("table", "markdown"):
        log.warning(f"--sort and --cut are for tables and Markdown. As {chosen}, every number is kept in its place.")

    from pca_cli.results.model_tables import reports_on
    from pca_cli.results.rendering import write_reports

    write_reports(reports_on(analysis, show, n or 10, sort, cut or 0), chosen, shared.output, verbatim)
