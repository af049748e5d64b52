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
    OrderOption,
    Shared,
    Text,
    Texts,
)
from pca_cli.cli.start import start
from pca_cli.settings.checks import require, require_one_place
from pca_cli.settings.fitting import DEFAULT_K
from pca_cli.settings.plots import PlotKind, PlotSettings
from pca_cli.values import replace

FORMATS = {
    "png": "png",
    "svg": "svg",
    "pdf": "pdf",
    "eps": "eps",
    "tiff": "tiff",
    "tif": "tiff",
    "jpg": "jpeg",
    "jpeg": "jpeg",
}

PaletteOption = Annotated[
    Texts, Option(metavar="COLOURS", help="A matplotlib colormap, a list of colours, or LEVEL=COLOUR pairs.")
]


def plot(
    shared: Shared,
    kind: Annotated[
        PlotKind, Option("--kind", metavar="KIND", help="scores, biplot, scree, variables, matrix, ... See above.")
    ] = "scores",
    pcs: Annotated[
        Text, Option(metavar="1,2", help="The components to show. Three or more give a grid of score plots.")
    ] = None,
    color: ColorOption = None,
    shape: Annotated[Text, Option(metavar="COL", help="Give the points shapes by this column.")] = None,
    order: OrderOption = None,
    label: LabelOption = None,
    x: Annotated[
        Text,
        Option("--x", metavar="COL", help="Draw the scores along this column of times, or as a box for each group."),
    ] = None,
    arrows: Annotated[
        Texts, Option(metavar="COLS", help="Add arrows for these supplementary columns, which are not analysed.")
    ] = None,
    row: Annotated[
        Text,
        Option(
            metavar="LABEL",
            help="The rows to label on a score plot, or to explain in --kind causes. FIRST..LAST is a range.",
        ),
    ] = None,
    n: Annotated[Count, Option("-n", metavar="N", help="How many variables to draw.")] = None,
    ellipse: Annotated[bool, Option("--ellipse", help="Draw each group's 95% data ellipse.")] = False,
    alpha: AlphaOption = None,
    title: Annotated[Text, Option(metavar="TEXT", help="A title above the plot.")] = None,
    size: Annotated[Text, Option(metavar="WxH", help="The size in inches, such as 7x5.")] = None,
    dpi: Annotated[int, Option(metavar="N", help="The resolution, in dots per inch.")] = 300,
    palette: PaletteOption = None,
    style: Annotated[
        Text, Option(metavar="NAME|FILE", help="A matplotlib style, for fonts, sizes and colours.")
    ] = None,
    no_caption: Annotated[bool, Option("--no-caption", help="Leave out the grey note under the plot.")] = False,
) -> None:
    """Draw a figure as PNG, SVG, PDF, EPS, TIFF or JPEG, by the suffix of -o.

    \b
    --kind scores       the score plot: the rows on two components
    --kind biplot       the scores, with arrows for the loadings
    --kind 3d           the scores on three components
    --kind scree        the eigenvalues, with the rules for how many to keep
    --kind variables    the correlation circle
    --kind weights      the eigenvectors, as bars or as curves
    --kind matrix       a heat map of the correlation matrix
    --kind axes         two centred variables, with the components through them
    --kind convergence  the plain gradient ascent beside the accelerated one
    --kind outliers     Hotelling's T² against the residual Q
    --kind control      a control chart of T² and Q, in row order or along --x
    --kind causes       the contribution plot of T² and Q, for a --row
    """
    of_rows = {"color": color, "shape": shape, "order": order, "label": label, "x": x, "row": row, "ellipse": ellipse}
    others = {
        "kind": kind,
        "pcs": pcs,
        "arrows": arrows,
        "n": n,
        "alpha": alpha,
        "title": title,
        "size": size,
        "dpi": dpi,
        "palette": palette,
        "style": style,
        "caption": not no_caption,
    }
    plot_settings = PlotSettings.from_options(of_rows | others)
    form = _format(shared.output)
    if kind == "convergence":
        require(not shared.model, "--kind convergence climbs afresh, so it needs DATA in place of -m.")
        require(not shared.rotate, "--kind convergence ends before the rotation. Leave out --rotate.")
    require(plot_settings.names_columns or not shared.names, f"--kind {kind} names no variables for --names.")
    if not (plot_settings.judges_rows or (shared.model and len(plot_settings.pcs) != 1)):
        require(alpha is None, "On scores, --alpha sets the ellipse of a saved model. Add -m, or leave it out.")
    if plot_settings.reads_rows:
        require_one_place(shared.scheduler, f"--kind {kind}")
    if max(plot_settings.pcs, default=0) > DEFAULT_K and not (shared.k or shared.variance or shared.model):
        shared = replace(shared, k=str(max(plot_settings.pcs)))
    needs_k = f"--kind {kind}" if plot_settings.judges_rows else None
    needs_rows = plot_settings.reads_rows or (kind == "matrix" and bool(shared.model))
    if palette or style:
        from pca_cli.results.plots.drawing import check_looks

        check_looks(plot_settings.palette, plot_settings.style)
    analysis = start(shared, needs_rows=needs_rows, needs_k=needs_k)

    from pca_cli.results.plots.drawing import rendered
    from pca_cli.streams.output import writing

    image = rendered(analysis, plot_settings, form)
    with writing(shared.output) as write:
        write(image)


def _format(output: str | None) -> str:
    require(output, "A plot needs a file. Add -o plot.png (or .svg or .pdf), or -o - for a pipe.")
    if output == "-":
        require(not os.isatty(1), "-o - writes a PNG, which a terminal cannot show. Pipe it, or name a file.")
    form = Path(output or "").suffix[1:].lower() or "png"
    require(
        form in FORMATS,
        f"A plot cannot be written as .{form}. End its name with .png, .svg, .pdf, .eps, .tiff or .jpg.",
    )
    return FORMATS[form]
