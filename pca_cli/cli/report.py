"""The command `pca report`, which writes the HTML report."""

import os
import shlex
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from typer import Option

from pca_cli.cli.options import AlphaOption, ColorOption, Count, LabelOption, OrderOption, Shared, Text
from pca_cli.cli.plot import PaletteOption
from pca_cli.cli.start import start
from pca_cli.settings.checks import require, require_no_cluster
from pca_cli.settings.plots import ReportSettings
from pca_cli.streams.suffixes import format_of
from pca_cli.values import asdict, replace
from pca_cli.wording import as_option

_PATH_OPTIONS = ("model", "meta", "annotations")
# The command that a report prints gives the data and the output separately, and the other two change no result.
_SKIPPED_OPTIONS = ("data", "output", "quiet", "jobs")


def report(
    shared: Shared,
    color: ColorOption = None,
    order: OrderOption = None,
    label: LabelOption = None,
    pcs: Annotated[Text, Option(metavar="1,2", help="The pair of components to show first.")] = None,
    x: Annotated[
        Text, Option("--x", metavar="COL", help="Put this column on the x axis of the chart of T² and Q.")
    ] = None,
    n: Annotated[Count, Option("-n", metavar="N", help="How many variables to draw for each component.")] = None,
    alpha: AlphaOption = None,
    title: Annotated[Text, Option(metavar="TEXT", help="The title of the report.")] = None,
    palette: PaletteOption = None,
) -> None:
    """Write an HTML report with the findings, the plots and the methods.

    Unless you give -k or --variance, parallel analysis chooses the number of components, with a minimum of two.
    """
    report_options = {
        "color": color,
        "order": order,
        "label": label,
        "pcs": pcs,
        "x": x,
        "n": n,
        "alpha": alpha,
        "title": title,
        "palette": palette,
    }
    settings = ReportSettings.from_options(report_options)
    command = partial(_command_line, shared, report_options)
    require(shared.output and (shared.output != "-" or not os.isatty(1)), "A report needs a file. Add -o report.html.")
    format_of(shared.output, "report", "html")
    require_no_cluster(shared.scheduler, "report")
    if palette:
        from pca_cli.results.plots.drawing import check_palette_and_style

        check_palette_and_style(settings.palette)
    min_k = None
    if not (shared.k or shared.variance or shared.model or shared.categorical):
        shared = replace(shared, k="auto")
        min_k = max(settings.pcs, default=2)
    analysis = start(shared, needs_rows=True, min_k=min_k)

    from pca_cli.results.report.page import render_report
    from pca_cli.streams.output import open_output

    content = render_report(analysis, settings, command, shared.model)
    with open_output(shared.output) as write:
        write(content.encode())


def _command_line(shared: Shared, report_options: Mapping[str, Any], file_names: Mapping[str, str]) -> str:
    """Return the command line that reproduces the report.

    Each path is replaced by its entry in `file_names`, so the text does not depend on where the files are kept.
    """
    words = ["pca", "report", *(file_names.get(path, path) for path in shared.data or ())]
    for name, value in {**asdict(shared), **report_options}.items():
        if name in _SKIPPED_OPTIONS or value == getattr(Shared(), name, None):
            continue
        for item in value if isinstance(value, list) else [value]:
            option = as_option(name)
            text = file_names[item] if name in _PATH_OPTIONS else str(item)
            if isinstance(item, bool):
                words.append(option if item else f"--no-{name}")
            else:
                words += [f"{option}={text}"] if text.startswith("-") and text != "-" else [option, text]
    return shlex.join([*words, "-o", "report.html"])
