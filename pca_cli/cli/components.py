"""pca components"""

from typing import Annotated, Literal

from typer import Option

from pca_cli.cli.options import FormatOption, MetaOption, Shared
from pca_cli.cli.start import refuse_scheduler, start
from pca_cli.settings import require

Show = Literal["variance", "weights", "loadings", "correlations", "contributions", "supplementary"]
_NUMBER_STYLES = {"weights": ".4f", "loadings": "#.4g", "correlations": ".3f", "contributions": ".2f"}


def components(
    shared: Shared,
    show: Annotated[Show | None, Option(metavar="WHAT", help="One of the tables above.", show_default=False)] = None,
    form: FormatOption = None,
    meta: MetaOption = None,
) -> None:
    """Show what the components are: by default their variances and heaviest weights.

    \b
    --show variance       with what Kaiser's rule and the broken stick would keep
    --show weights        the unit vectors w
    --show loadings       w times the square root of the component's variance
    --show correlations   of each column with the scores
    --show contributions  100 w², a column's percentage of the component
    --show supplementary  carried columns: Pearson's r, or eta² for categories
    """
    needs_rows = show == "supplementary"
    require(needs_rows or not meta, "--meta adds columns to --show supplementary. Add that, or leave it out.")
    if needs_rows:
        refuse_scheduler(shared, "--show supplementary")
    analysis = start(shared, needs_rows=needs_rows, meta=meta)

    from pca_cli.results import model_tables
    from pca_cli.results.rendering import write_reports
    from pca_cli.results.supplementary import relations

    model = analysis.model
    if show is None:
        chosen = {
            "variance": model_tables.variance_report(model),
            "weights": model_tables.heaviest_weights_report(model),
        }
    elif show == "variance":
        chosen = {show: model_tables.variance_report(model)}
    elif show == "supplementary":
        chosen = {show: model_tables.supplementary_report(model, relations(analysis))}
    else:
        chosen = {show: model_tables.column_report(model, getattr(model, show), _NUMBER_STYLES[show])}
    write_reports(chosen, form, shared.output)
