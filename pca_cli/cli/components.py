"""pca components"""

import math
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from pca_cli.cli.messages import log
from pca_cli.cli.options import FormatOption, MetaOption, NamesOption, Shared, VerbatimOption
from pca_cli.cli.start import refuse_scheduler, start, table_format
from pca_cli.settings import require

if TYPE_CHECKING:
    from pca_cli.results.analysis import Analysis
    from pca_cli.results.model_tables import Arrangement
    from pca_cli.results.rendering import Report

Show = Literal[
    "variance", "top", "weights", "loadings", "structure", "correlations", "contributions", "communalities",
    "component-correlations", "adequacy", "supplementary",
]  # fmt: skip
_OF_COLUMNS = ("weights", "loadings", "structure", "correlations", "contributions")


def components(
    shared: Shared,
    show: Annotated[Show | None, Option(metavar="WHAT", help="One of the tables above.", show_default=False)] = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="How many columns --show top lists (default 10).")] = None,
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
    require(
        show == "supplementary" or not meta, "--meta adds columns to --show supplementary. Add that, or leave it out."
    )
    require(n is None or (show == "top" and n >= 1), "-n is how many columns --show top lists, from 1. Add that.")
    require(cut is None or 0 <= cut < math.inf, f"--cut must be 0 or more, not {cut}.")
    require(cut is None or show in _OF_COLUMNS, "--cut goes with a table of columns, such as --show loadings.")
    require(not sort or show in (*_OF_COLUMNS, "communalities"), "--sort goes with a table such as --show loadings.")
    require(
        not names or show not in ("variance", "component-correlations", "supplementary"),
        f"--show {show} names no variables for --names.",
    )
    require(not verbatim or chosen in ("csv", "tsv"), "--verbatim is for CSV and TSV. Add --format csv.")
    require(not (show == "adequacy" and shared.categorical), "--show adequacy is for numbers. Leave out --categorical.")
    if show == "supplementary":
        refuse_scheduler(shared, "--show supplementary")
    analysis = start(
        shared, needs_rows=show == "supplementary", rows_for_a_model=show == "adequacy", meta=meta, names=names
    )
    if (sort or cut) and chosen not in ("table", "markdown"):
        log.warning(f"--sort and --cut are for tables and Markdown. As {chosen}, every number is kept in its place.")

    from pca_cli.results import model_tables
    from pca_cli.results.rendering import write_reports

    if show is None:
        reports = {
            "variance": model_tables.variance_report(analysis.model),
            "weights": model_tables.heaviest_report(analysis.model),
        }
    else:
        reports = {show: _report(analysis, show, n or 10, model_tables.Arrangement(sort, cut or 0))}
    write_reports(reports, chosen, shared.output, verbatim)


def _report(analysis: "Analysis", show: Show, count: int, arrangement: "Arrangement") -> "Report":
    from pca_cli.core.adequacy import Adequacy
    from pca_cli.results import model_tables as tables
    from pca_cli.results.supplementary import relations

    model = analysis.model
    match show:
        case "variance":
            return tables.variance_report(model)
        case "top":
            return tables.top_report(model, count)
        case "communalities":
            return tables.communalities_report(model, arrangement)
        case "component-correlations":
            return tables.component_correlations_report(model)
        case "adequacy":
            return tables.adequacy_report(model, Adequacy.of(analysis.covariance_of_rows()))
        case "supplementary":
            return tables.supplementary_report(model, relations(analysis))
    return tables.column_report(model, show, arrangement)
