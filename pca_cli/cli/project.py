"""The command `pca project`, which writes the scores of the rows."""

import os
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from pca_cli.cli.options import AlphaOption, Count, Shared, Text, Texts, VerbatimOption
from pca_cli.cli.start import start
from pca_cli.running import progress
from pca_cli.settings.checks import require
from pca_cli.settings.projection import ProjectSettings
from pca_cli.streams.suffixes import format_of


def project(
    shared: Shared,
    keep: Annotated[
        Texts,
        Option(
            metavar="COLS",
            help="Of the columns that were not analysed, write only these. Give `none` to leave them all out.",
        ),
    ] = None,
    append: Annotated[bool, Option("--append", help="Write every column of DATA, and then the scores.")] = False,
    whiten: Annotated[bool, Option("--whiten", help="Standardise the scores to variance 1.")] = False,
    reconstruct: Annotated[
        bool,
        Option("--reconstruct", help="Write the data as reconstructed from the components, instead of the scores."),
    ] = False,
    diagnostics: Annotated[
        bool, Option("--diagnostics", help="Add Hotelling's T2, the residual Q and an outlier flag.")
    ] = False,
    alpha: AlphaOption = None,
    max_outliers: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Exit with status 4 if more than this share of the rows is flagged. The diagnostics are still "
            "written.",
        ),
    ] = None,
    explain: Annotated[
        Count, Option(metavar="N", help="Add the N variables that contribute most to each outlier.")
    ] = None,
    summary: Annotated[
        Text,
        Option(
            metavar="FILE",
            help="Write a JSON summary with the number of outliers in each data file, and their main causes.",
        ),
    ] = None,
    verbatim: VerbatimOption = False,
) -> None:
    """Write the scores of each row.

    The columns that were not analysed come first, and the scores follow them.

    The output is CSV, unless the name of the -o file ends in .tsv, .xlsx or .parquet.
    """
    projection = ProjectSettings(
        keep=tuple(keep or ()),
        append=append,
        whiten=whiten,
        reconstruct=reconstruct,
        diagnostics=diagnostics,
        alpha=alpha,
        max_outliers=max_outliers,
        explain=explain,
        summary=summary,
    )
    folder = shared.output if shared.scheduler and shared.output != "-" else None
    require(
        folder or not shared.scheduler,
        "With --scheduler, the workers write the output as several files. Name a folder for them with -o.",
    )
    form = format_of(shared.output, "project", "csv", "tsv", "xlsx", "parquet") or "csv"

    from pca_cli.results.rendering import terminal_safe
    from pca_cli.results.score_files import write_rows, writing_rows_as_parts
    from pca_cli.results.scores import Projector
    from pca_cli.streams.output import check_output, is_terminal, open_output
    from pca_cli.streams.writers.registry import writer_for

    writer = writer_for(form, verbatim)
    if summary:
        format_of(summary, "--summary", "json")
        check_output(summary, shared.inputs)
        is_same_file = os.path.realpath(summary) == os.path.realpath(shared.output or "-")
        require(not is_same_file, "--summary and the scores would go to the same place. Name two files.")
    analysis = start(shared, needs_rows=True, needs_k=projection.depends_on_k)
    projector = Projector.of(analysis, projection, form)
    if is_terminal(shared.output):
        progress.display = progress.no_display  # rows that scroll past would break up a progress bar
    # The output replaces an existing file only after the summary has been written.
    # It does so even if there are too many outliers, so --max-outliers is checked last.
    with ExitStack() as output:
        if folder:
            facts, counts = output.enter_context(writing_rows_as_parts(analysis, projector, writer, folder, form))
        else:
            write = output.enter_context(open_output(shared.output))
            facts, counts = write_rows(analysis, projector, writer, terminal_safe(write, shared.output))
        if not summary or shared.output in (None, "-"):
            output.close()  # so that the rows come before the messages
        outlier_check = projector.report_outcome(analysis.data, facts, counts)
    projector.check(outlier_check)
