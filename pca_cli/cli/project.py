"""pca project"""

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
        Texts, Option(metavar="COLS", help="Write only these of the columns that were not analysed, or none.")
    ] = None,
    append: Annotated[bool, Option("--append", help="Write every column of DATA, and then the scores.")] = False,
    whiten: Annotated[bool, Option("--whiten", help="Standardise the scores to variance 1.")] = False,
    reconstruct: Annotated[
        bool, Option("--reconstruct", help="In place of scores, write the data as the components reconstruct it.")
    ] = False,
    diagnostics: Annotated[
        bool, Option("--diagnostics", help="Add Hotelling's T2, the residual Q and an outlier flag.")
    ] = False,
    alpha: AlphaOption = None,
    max_outliers: Annotated[
        float | None,
        Option(metavar="SHARE", help="Write the diagnostics, then exit with 4 if more than this share is flagged."),
    ] = None,
    explain: Annotated[
        Count, Option(metavar="N", help="Add the N variables that contribute most to each outlier.")
    ] = None,
    summary: Annotated[
        Text, Option(metavar="FILE", help="Write each file's counts of outliers and their main causes as JSON.")
    ] = None,
    verbatim: VerbatimOption = False,
) -> None:
    """Write each row's scores, after the columns that were not analysed.

    The output is CSV; or TSV, xlsx or Parquet by the suffix of -o.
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
    require(folder or not shared.scheduler, "With --scheduler, the workers write parts. Name their folder with -o.")
    form = format_of(shared.output, "project", "csv", "tsv", "xlsx", "parquet") or "csv"

    from pca_cli.results.rendering import harmless
    from pca_cli.results.score_files import write_rows, writing_rows_as_parts
    from pca_cli.results.scores import Projector
    from pca_cli.streams.output import check_output, is_terminal, writing
    from pca_cli.streams.writers.registry import writer_for

    writer = writer_for(form, verbatim)
    if summary:
        format_of(summary, "--summary", "json")
        check_output(summary, shared.inputs)
        is_same = os.path.realpath(summary) == os.path.realpath(shared.output or "-")
        require(not is_same, "--summary and the scores would go to the same place. Name two files.")
    analysis = start(shared, needs_rows=True, needs_k=projection.depends_on_k)
    projector = Projector.of(analysis, projection, form)
    if is_terminal(shared.output):
        progress.display = progress.unseen  # the rows scrolling by would tear a bar
    # The output replaces its old file only after the summary has been written, but whether or not the gate passes.
    with ExitStack() as output:
        if folder:
            facts, counts = output.enter_context(writing_rows_as_parts(analysis, projector, writer, folder, form))
        else:
            write = output.enter_context(writing(shared.output))
            facts, counts = write_rows(analysis, projector, writer, harmless(write, shared.output))
        if not summary or shared.output in (None, "-"):
            output.close()  # so that the rows come before the messages
        gate = projector.conclude(analysis.data, facts, counts)
    projector.check(gate)
