"""The command `pca compare-sklearn`, which checks a fit against an independent implementation."""

from typing import Annotated

from typer import Option

from pca_cli.cli.options import FormatOption, Shared
from pca_cli.cli.start import start, table_format
from pca_cli.settings.checks import require_no_cluster
from pca_cli.settings.tables import CompareSettings


def compare_sklearn(
    shared: Shared,
    tolerance: Annotated[
        float,
        Option(
            metavar="SIZE",
            help="The largest difference that counts as agreement. It is relative for a variance, and in radians "
            "for the angle between two components.",
        ),
    ] = CompareSettings().tolerance,
    form: FormatOption = None,
) -> None:
    """Check the components against scikit-learn's full SVD.

    The exit status is 4 if they disagree.
    """
    settings = CompareSettings(tolerance)
    output_format = table_format(form, shared.output, "compare-sklearn")
    require_no_cluster(shared.scheduler, "compare-sklearn")
    analysis = start(shared, needs_rows=True)

    from pca_cli.results.comparison import compare, comparison_table, preprocessed_rows, report_agreement
    from pca_cli.results.rendering import write_tables

    comparisons = compare(analysis.model, preprocessed_rows(analysis), settings.tolerance)
    write_tables({"comparison": comparison_table(comparisons)}, output_format, shared.output)
    report_agreement(analysis, comparisons, settings.tolerance)
