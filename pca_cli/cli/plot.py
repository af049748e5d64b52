"""The command `pca plot`, which draws one figure."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from pca_cli.cli.choices import with_choice_table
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
from pca_cli.settings.checks import require, require_no_cluster
from pca_cli.settings.fitting import DEFAULT_K
from pca_cli.settings.plots import PlotKind, PlotSettings
from pca_cli.values import replace
from pca_cli.wording import in_prose

# The matplotlib format for each suffix.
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
_SUFFIX_CHOICES = in_prose([f".{suffix}" for suffix in FORMATS], "or")

PaletteOption = Annotated[
    Texts,
    Option(
        metavar="COLOURS", help="The colours to use: a matplotlib colormap, a list of colours, or LEVEL=COLOUR pairs."
    ),
]


_KIND_DESCRIPTIONS: dict[PlotKind, str] = {
    "scores": "the score plot, which shows the rows on two components",
    "biplot": "the scores, with arrows for the loadings",
    "3d": "the scores on three components",
    "scree": "the eigenvalues, with the rules for how many to keep",
    "variables": "the correlation circle",
    "weights": "the eigenvectors, as bars or as curves",
    "matrix": "a heat map of the correlation matrix",
    "axes": "two centred variables, with the components drawn on them",
    "convergence": "the plain gradient ascent beside the accelerated one",
    "outliers": "Hotelling's T² against the residual Q",
    "control": "a control chart of T² and Q, in row order or along --x",
    "causes": "each variable's contribution to the T² and Q of a --row",
}


@with_choice_table("--kind", PlotKind, _KIND_DESCRIPTIONS)
def plot(
    shared: Shared,
    kind: Annotated[
        PlotKind,
        Option(
            "--kind",
            metavar="KIND",
            help="Which figure to draw, such as biplot or scree. All the kinds are listed above.",
        ),
    ] = "scores",
    pcs: Annotated[
        Text, Option(metavar="1,2", help="The components to show. Three or more give a grid of score plots.")
    ] = None,
    color: ColorOption = None,
    shape: Annotated[Text, Option(metavar="COL", help="Choose the shape of each point by this column.")] = None,
    order: OrderOption = None,
    label: LabelOption = None,
    x: Annotated[
        Text,
        Option(
            "--x",
            metavar="COL",
            help="Put this column on the x axis. Times give a series, and groups give a box plot for each group.",
        ),
    ] = None,
    arrows: Annotated[
        Texts, Option(metavar="COLS", help="Add arrows for these supplementary columns, which are not analysed.")
    ] = None,
    row: Annotated[
        Text,
        Option(
            metavar="LABEL",
            help="The rows to label on a score plot, or to explain with --kind causes. Write a range as FIRST..LAST.",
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
    """Draw a figure, such as a score plot or a scree plot.

    The suffix of the -o file chooses the format: PNG, SVG, PDF, EPS, TIFF or JPEG.
    """
    row_options = {
        "color": color,
        "shape": shape,
        "order": order,
        "label": label,
        "x": x,
        "row": row,
        "ellipse": ellipse,
    }
    other_options = {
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
    plot_settings = PlotSettings.from_options(row_options | other_options)
    image_format = _image_format(shared.output)
    if kind == "convergence":
        require(not shared.model, "--kind convergence runs the gradient ascent again. Give DATA, and leave out -m.")
        require(
            not shared.rotate,
            "--kind convergence shows the ascent, which comes before any rotation. Leave out --rotate.",
        )
    require(
        plot_settings.names_columns or not shared.names,
        f"--kind {kind} shows no variable names, so --names has no effect. Leave it out.",
    )
    if not (plot_settings.judges_rows or (shared.model and len(plot_settings.pcs) != 1)):
        require(
            alpha is None, "On a score plot, --alpha sets the T² ellipse of a saved model. Add -m, or leave it out."
        )
    if plot_settings.reads_rows:
        require_no_cluster(shared.scheduler, f"--kind {kind}")
    last_component = max(plot_settings.pcs, default=0)
    if last_component > DEFAULT_K and not (shared.k or shared.variance or shared.model):
        shared = replace(shared, k=str(last_component))
    needs_k = f"--kind {kind}" if plot_settings.judges_rows else None
    needs_rows = plot_settings.reads_rows or (kind == "matrix" and bool(shared.model))
    if palette or style:
        from pca_cli.results.plots.drawing import check_palette_and_style

        check_palette_and_style(plot_settings.palette, plot_settings.style)
    analysis = start(shared, needs_rows=needs_rows, needs_k=needs_k)

    from pca_cli.results.plots.drawing import render_image
    from pca_cli.streams.output import open_output

    image = render_image(analysis, plot_settings, image_format)
    with open_output(shared.output) as write:
        write(image)


def _image_format(output: str | None) -> str:
    """Return the image format that the suffix of the output names. With no suffix, it is PNG."""
    require(output, "A plot needs a file. Add -o plot.png (or .svg or .pdf), or -o - for a pipe.")
    if output == "-":
        require(not os.isatty(1), "-o - writes a PNG, which a terminal cannot show. Pipe it, or name a file.")
    suffix = Path(output or "").suffix[1:].lower() or "png"
    require(
        suffix in FORMATS,
        f"A plot cannot be written as .{suffix}. End its name with {_SUFFIX_CHOICES}.",
    )
    return FORMATS[suffix]
