"""pca plot"""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from pca_cli.cli.options import AlphaOption, MetaOption, Shared
from pca_cli.cli.start import refuse_scheduler, start
from pca_cli.settings import DEFAULT_K, Picture, PlotKind, require

FORMATS = ("png", "svg", "pdf")


def plot(
    shared: Shared,
    kind: Annotated[PlotKind, Option("--kind", metavar="KIND", help="One of the plots above.")] = "scores",
    pcs: Annotated[
        str | None, Option(metavar="1,2", help="The components to show. Three or more scores give a grid.")
    ] = None,
    color: Annotated[str | None, Option(metavar="COL", help="Colour the rows by this column.")] = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="Label the rows by this column, or none (default: up to 60 names).")
    ] = None,
    ellipse: Annotated[bool, Option("--ellipse", help="Draw each group's 95% data ellipse.")] = False,
    alpha: AlphaOption = None,
    meta: MetaOption = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="A title above the plot.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="In inches, such as 7x5.")] = None,
    dpi: Annotated[int, Option(metavar="N", help="Pixels to the inch.")] = 300,
) -> None:
    """Draw a figure: PNG, or SVG or PDF by the suffix of -o.

    \b
    --kind scores       the rows on two components
    --kind biplot       scores, with arrows for the strongest columns
    --kind scree        each component's share, and the rules for k
    --kind variables    the correlation circle
    --kind weights      bars, or lines over wavelengths or years
    --kind axes         two demeaned columns, with the components through them
    --kind convergence  the plain ascent beside the accelerated one
    --kind outliers     Hotelling's T² against the residual Q
    """
    picture = Picture(kind, _pcs(pcs), color, label, ellipse, alpha, title, _size(size), dpi)
    form = _format(shared.output)
    require(picture.shows_rows or not meta, f"--kind {kind} has no rows for --meta.")
    require(
        kind != "convergence" or not shared.model, "--kind convergence climbs afresh, so it needs DATA in place of -m."
    )
    if picture.shows_rows:
        refuse_scheduler(shared, f"--kind {kind}")
    if max(picture.pcs, default=0) > DEFAULT_K and not (shared.k or shared.variance or shared.model):
        shared = replace(shared, k=str(max(picture.pcs)))
    needs_k = "--kind outliers" if kind == "outliers" else None
    analysis = start(shared, needs_rows=picture.shows_rows, needs_k=needs_k, meta=meta)

    from pca_cli.files.output import writing
    from pca_cli.results.plots.drawing import rendered

    image = rendered(analysis, picture, form, by_chance=shared.k == "auto")
    with writing(shared.output) as write:
        write(image)


def _format(output: str | None) -> str:
    require(output, "A plot needs a file. Add -o plot.png (or .svg or .pdf), or -o - for a pipe.")
    require(
        output != "-" or not os.isatty(1), "-o - writes a PNG, which a terminal cannot show. Pipe it, or name a file."
    )
    form = Path(output or "").suffix[1:].lower() or "png"
    require(form in FORMATS, f"A plot cannot be written as .{form}. End its name with .png, .svg or .pdf.")
    return form


def _pcs(text: str | None) -> tuple[int, ...]:
    numbers = (
        [re.fullmatch(r"\s*(?:PC)?([0-9]{1,6})\s*", item, re.IGNORECASE) for item in text.split(",")] if text else []
    )
    require(all(numbers), f"--pcs takes numbers such as 1,2, not {text!r}.")
    return tuple(int(number[1]) for number in numbers if number)


def _size(text: str | None) -> tuple[float, float] | None:
    sides = re.fullmatch(r"([0-9]+\.?[0-9]*)[xX×,]([0-9]+\.?[0-9]*)", text or "")
    require(sides or text is None, f"--size takes inches, such as 7x5, not {text!r}.")
    return (float(sides[1]), float(sides[2])) if sides else None
