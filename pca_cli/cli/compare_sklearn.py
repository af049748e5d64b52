"""pca compare-sklearn"""

from typing import Annotated

from typer import Option

from pca_cli.cli.options import FormatOption, Shared
from pca_cli.cli.start import start, table_format
from pca_cli.settings.checks import require_one_place
from pca_cli.settings.tables import CompareSettings


def compare_sklearn(
    shared: Shared,
    tolerance: Annotated[
        float, Option(metavar="SIZE", help="For a variance, relative to itself, and for an angle, in radians.")
    ] = CompareSettings().tolerance,
    form: FormatOption = None,
) -> None:
    """Check the components against scikit-learn's full SVD, and exit 4 if they disagree."""
    comparing = CompareSettings(tolerance)
    chosen = table_format(form, shared.output, "compare-sklearn")
    require_one_place(shared.scheduler, "compare-sklearn")
    analysis = start(shared, needs_rows=True)

    from pca_cli.results.comparison import compare, comparison_table, conclude, preprocessed_rows
    from pca_cli.results.rendering import write_tables

    comparisons = compare(analysis.model, preprocessed_rows(analysis), comparing.tolerance)
    write_tables({"comparison": comparison_table(comparisons)}, chosen, shared.output)
    conclude(analysis, comparisons, comparing.tolerance)
