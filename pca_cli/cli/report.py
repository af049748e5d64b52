"""pca report"""

import os
import shlex
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from typer import Option

from pca_cli.cli.options import AlphaOption, ColorOption, Count, LabelOption, OrderOption, Shared, Text
from pca_cli.cli.plot import PaletteOption
from pca_cli.cli.start import start
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.plots import ReportSettings
from pca_cli.streams.suffixes import format_of
from pca_cli.values import asdict, replace
from pca_cli.wording import as_option

_PATHS = ("model", "meta", "annotations")
_NO_PART_OF_THE_METHOD = ("data", "output", "quiet", "jobs")


def report(
    shared: Shared,
    color: ColorOption = None,
    order: OrderOption = None,
    label: LabelOption = None,
    pcs: Annotated[Text, Option(metavar="1,2", help="The pair of components to show first.")] = None,
    x: Annotated[Text, Option("--x", metavar="COL", help="Draw T² and Q along this column.")] = None,
    n: Annotated[Count, Option("-n", metavar="N", help="How many columns to draw for each component.")] = None,
    alpha: AlphaOption = None,
    title: Annotated[Text, Option(metavar="TEXT", help="The page's title.")] = None,
    palette: PaletteOption = None,
) -> None:
    """Write one HTML page with the findings, the plots and the methods.

    Without -k or --variance, parallel analysis chooses k, and at least two are kept.
    """
    own = {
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
    choices = ReportSettings.from_options(own)
    command = partial(_command, shared, own)
    require(shared.output and (shared.output != "-" or not os.isatty(1)), "A report needs a file. Add -o report.html.")
    format_of(shared.output, "report", "html")
    require_one_place(shared.scheduler, "report")
    if palette:
        from pca_cli.results.plots.drawing import check_looks

        check_looks(choices.palette)
    fewest = None
    if not (shared.k or shared.variance or shared.model or shared.categorical):
        shared = replace(shared, k="auto")
        fewest = max(choices.pcs, default=2)
    analysis = start(shared, needs_rows=True, min_k=fewest)

    from pca_cli.results.report.page import page
    from pca_cli.streams.output import writing

    content = page(analysis, choices, command, shared.model)
    with writing(shared.output) as write:
        write(content.encode())


def _command(shared: Shared, own: Mapping[str, Any], file_names: Mapping[str, str]) -> str:
    """The same for the same input and options, wherever the files are."""
    words = ["pca", "report", *(file_names.get(path, path) for path in shared.data or ())]
    for name, value in {**asdict(shared), **own}.items():
        if name in _NO_PART_OF_THE_METHOD or value == getattr(Shared(), name, None):
            continue
        for one in value if isinstance(value, list) else [value]:
            option = as_option(name)
            text = file_names[one] if name in _PATHS else str(one)
            if isinstance(one, bool):
                words.append(option if one else f"--no-{name}")
            else:
                words += [f"{option}={text}"] if text.startswith("-") and text != "-" else [option, text]
    return shlex.join([*words, "-o", "report.html"])
