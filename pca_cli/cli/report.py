"""pca report"""

import os
import shlex
from typing import Annotated, Any

from typer import Option

from pca_cli.cli.messages import account_so_far
from pca_cli.cli.options import AlphaOption, ColorOption, LabelOption, MetaOption, NamesOption, Shared
from pca_cli.cli.plot import parse_pcs
from pca_cli.cli.start import refuse_scheduler, start
from pca_cli.files.formats import format_of
from pca_cli.settings import Picture, require
from pca_cli.values import asdict, replace
from pca_cli.wording import as_option

_PATHS = ("model", "meta")
_NO_PART_OF_THE_METHOD = ("data", "output", "quiet", "jobs")


def report(
    shared: Shared,
    color: ColorOption = None,
    label: LabelOption = None,
    pcs: Annotated[str | None, Option(metavar="1,2", help="The pair of components to show first.")] = None,
    x: Annotated[str | None, Option("--x", metavar="COL", help="Draw T² and Q along this column.")] = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="How many columns to draw for each component.")] = None,
    names: NamesOption = None,
    alpha: AlphaOption = None,
    meta: MetaOption = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's title.")] = None,
) -> None:
    """Write one HTML page: what was found, the scores, the columns and the outliers.

    Without -k or --variance, parallel analysis chooses k, and at least two are kept.
    """
    own = {
        "color": color,
        "label": label,
        "pcs": pcs,
        "x": x,
        "n": n,
        "names": names,
        "alpha": alpha,
        "meta": meta,
        "title": title,
    }
    shown = parse_pcs(pcs)
    require(len(shown) in (0, 2), "A report takes two --pcs.")
    Picture("biplot", shown, n=n)  # which checks them
    require(shared.output and (shared.output != "-" or not os.isatty(1)), "A report needs a file. Add -o report.html.")
    format_of(shared.output, "report", "html")
    refuse_scheduler(shared, "report")
    picture, command = Picture("control", color=color, label=label, x=x, alpha=alpha), _command(shared, own)
    chooses_k = not (shared.k or shared.variance or shared.model or shared.categorical)
    fewest = max(shown, default=2) if chooses_k else 1
    analysis = start(
        replace(shared, k="auto") if chooses_k else shared, needs_rows=True, meta=meta, names=names, min_k=fewest
    )

    from pca_cli.files.output import writing
    from pca_cli.results.report.page import Run, page

    paths = sorted(filter(None, [*(shared.data or ()), shared.model, meta]), key=len, reverse=True)

    def without_folders(text: str) -> str:
        for path in paths:
            text = text.replace(path, os.path.basename(path))
        return text

    heading = title or without_folders(
        f"{analysis.rows.name} against {shared.model}" if shared.model else f"PCA of {analysis.rows.name}"
    )
    content = page(
        analysis,
        picture,
        shown,
        n,
        Run(heading, command, lambda: [(warns, without_folders(line)) for warns, line in account_so_far()]),
    )
    with writing(shared.output) as write:
        write(content)


def _command(shared: Shared, own: dict[str, Any]) -> str:
    """The same for the same input and options, wherever the files are."""
    given = {name: value for name, value in asdict(shared).items() if value != getattr(Shared(), name)} | own
    words = ["pca", "report", *map(os.path.basename, shared.data or ())]
    for name, value in given.items():
        option = as_option(name)
        for one in (
            () if value is None or name in _NO_PART_OF_THE_METHOD else value if isinstance(value, list) else [value]
        ):
            text = os.path.basename(one) if name in _PATHS else str(one)
            if isinstance(one, bool):
                words.append(option if one else f"--no-{name}")
            else:
                words += [f"{option}={text}"] if text.startswith("-") and text != "-" else [option, text]
    return shlex.join([*words, "-o", "report.html"])
