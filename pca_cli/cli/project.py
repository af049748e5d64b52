"""pca project"""

from typing import Annotated

from typer import Option

from pca_cli import log
from pca_cli.cli.options import AlphaOption, Count, MetaOption, Shared, Texts, VerbatimOption
from pca_cli.cli.start import start
from pca_cli.running import progress
from pca_cli.settings import Projection, require
from pca_cli.streams.suffixes import format_of


def project(
    shared: Shared,
    keep: Annotated[Texts, Option(metavar="SEL", help="The carried columns to write, or none (default: all).")] = None,
    whiten: Annotated[bool, Option("--whiten", help="Give the scores variance 1.")] = False,
    reconstruct: Annotated[
        bool, Option("--reconstruct", help="In place of scores, write the data as k components give it back.")
    ] = False,
    diagnostics: Annotated[
        bool, Option("--diagnostics", help="Add Hotelling's T2, the residual Q, and whether either is over its limit.")
    ] = False,
    alpha: AlphaOption = None,
    max_outliers: Annotated[
        float | None,
        Option(metavar="SHARE", help="Write the diagnostics, then exit 4 if more than this share is flagged."),
    ] = None,
    explain: Annotated[Count, Option(metavar="N", help="Add the N columns that most caused each alarm.")] = None,
    source: Annotated[bool, Option("--source", help="Add a first column that names each row's file.")] = False,
    verbatim: VerbatimOption = False,
    meta: MetaOption = None,
) -> None:
    """Write each row's scores, after the columns that were not analysed.

    The output is CSV; or TSV, xlsx or Parquet by the suffix of -o.
    """
    diagnostics = diagnostics or max_outliers is not None or explain is not None
    projection = Projection(tuple(keep or ()), whiten, reconstruct, diagnostics, alpha, max_outliers, explain, source)
    folder = shared.output if shared.scheduler and shared.output != "-" else None
    require(folder or not shared.scheduler, "With --scheduler, the workers write parts. Name their folder with -o.")
    needs_k = "--reconstruct" if reconstruct else "--diagnostics" if diagnostics else None
    form = format_of(shared.output, "project", "csv", "tsv", "xlsx", "parquet") or "csv"

    from pca_cli.results.rendering import harmless
    from pca_cli.results.scores import Projector, conclude, write_parts, write_rows
    from pca_cli.streams.output import is_terminal, writing
    from pca_cli.streams.writers.registry import writer_for

    writer = writer_for(form, verbatim)
    analysis = start(shared, needs_rows=True, needs_k=needs_k, meta=meta)
    projector = Projector.of(analysis, projection, writer)
    if reconstruct and (lasting := analysis.model.preparation.lasting_steps):
        steps = ", ".join(step.caption for step in lasting)
        log.warning(f"{lasting[-1].name} cannot be undone, so the rows are written in the units after {steps}.")
    elif reconstruct:
        log.info("The rows are written in their original units.")
    if folder:
        written = write_parts(analysis, projector, folder, form)
    else:
        if is_terminal(shared.output):
            progress.display = progress.unseen  # the rows scrolling by would tear a bar
        with writing(shared.output) as write:
            written = write_rows(analysis, projector, harmless(write, shared.output))
    conclude(analysis, projector, written)
