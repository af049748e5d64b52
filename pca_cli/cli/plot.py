"""pca plot"""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from pca_cli.cli.options import (
    AlphaOption,
    ColorOption,
    Count,
    LabelOption,
    MetaOption,
    NamesOption,
    Shared,
    Text,
)
from pca_cli.cli.start import start
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.fitting import DEFAULT_K
from pca_cli.settings.picture import Picture, PlotKind
from pca_cli.values import replace

FORMATS = ("png", "svg", "pdf")


def plot(
    shared: Shared,
    kind: Annotated[PlotKind, Option("--kind", metavar="KIND", help="One of the plots above.")] = "scores",
    pcs: Annotated[
        Text, Option(metavar="1,2", help="The components to show. Three or more scores give a grid.")
    ] = None,
    color: ColorOption = None,
    shape: Annotated[Text, Option(metavar="COL", help="Give the rows shapes by this column.")] = None,
    label: LabelOption = None,
    x: Annotated[Text, Option("--x", metavar="COL", help="Draw along this column, in place of the row order.")] = None,
    row: Annotated[
        Text, Option(metavar="LABEL", help="The row whose causes to draw, or a range as FIRST..LAST.")
    ] = None,
    n: Annotated[Count, Option("-n", metavar="N", help="How many columns get a bar or an arrow.")] = None,
    names: NamesOption = None,
    ellipse: Annotated[bool, Option("--ellipse", help="Draw each group's 95% data ellipse.")] = False,
    alpha: AlphaOption = None,
    meta: MetaOption = None,
    title: Annotated[Text, Option(metavar="TEXT", help="A title above the plot.")] = None,
    size: Annotated[Text, Option(metavar="WxH", help="In inches, such as 7x5.")] = None,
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
    --kind control      T² and Q in row order, or along --x
    --kind causes       the columns behind T² and Q of one --row
    """
    rows = {"color": color, "shape": shape, "label": label, "x": x, "row": row, "ellipse": ellipse, "alpha": alpha}
    picture = Picture.from_options({"kind": kind, "pcs": pcs, "n": n, "title": title, "size": size, "dpi": dpi, **rows})
    form = _format(shared.output)
    require(picture.shows_rows or not meta, f"--kind {kind} has no rows for --meta.")
    if kind == "convergence":
        require(not shared.model, "--kind convergence climbs afresh, so it needs DATA in place of -m.")
        require(not shared.rotate, "--kind convergence ends before the rotation. Leave out --rotate.")
    require(picture.names_columns or not names, f"--kind {kind} names no variables for --names.")
    if not (picture.judges_rows or (shared.model and len(picture.pcs) != 1)):
        require(alpha is None, "On scores, --alpha sets the ellipse of a saved model. Add -m, or leave it out.")
    if picture.shows_rows:
        require_one_place(shared.scheduler, f"--kind {kind}")
    if max(picture.pcs, default=0) > DEFAULT_K and not (shared.k or shared.variance or shared.model):
        shared = replace(shared, k=str(max(picture.pcs)))
    needs_k = f"--kind {kind}" if picture.judges_rows else None
    analysis = start(shared, needs_rows=picture.shows_rows, needs_k=needs_k, meta=meta, names=names)

    from pca_cli.results.plots.drawing import rendered
    from pca_cli.streams.output import writing

    image = rendered(analysis, picture, form)
    with writing(shared.output) as write:
        write(image)


def _format(output: str | None) -> str:
    require(output, "A plot needs a file. Add -o plot.png (or .svg or .pdf), or -o - for a pipe.")
    if output == "-":
        require(not os.isatty(1), "-o - writes a PNG, which a terminal cannot show. Pipe it, or name a file.")
    form = Path(output or "").suffix[1:].lower() or "png"
    require(form in FORMATS, f"A plot cannot be written as .{form}. End its name with .png, .svg or .pdf.")
    return form
