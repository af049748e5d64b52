"""Embedding a figure in the report. It goes in as an image, so no text in it can run as markup or script."""

import base64

from matplotlib.figure import Figure

from pca_cli.results.markup import escaped, tag
from pca_cli.results.plots.canvas import PcaFigure
from pca_cli.results.plots.saving import image_bytes

DPI = 150  # for dense clouds of points, which are the only rasterised part of a figure
PIXELS_PER_INCH = 125  # the size at which a figure is displayed
MAX_WIDTH = 720  # pixels


def figure_html(figure: Figure, description: str) -> str:
    """Return a figure element with the SVG image and its caption. `description` is the alternative text."""
    source = base64.b64encode(image_bytes(figure, "svg")).decode()
    width = min(round(PIXELS_PER_INCH * figure.get_figwidth()), MAX_WIDTH)
    element = f'<img alt="{escaped(description)}" width="{width}" src="data:image/svg+xml;base64,{source}">'
    if isinstance(figure, PcaFigure) and figure.caption:
        element += tag("figcaption", escaped(figure.caption), "note")
    return tag("figure", element)
