"""A figure in the page. It is an image, so no text in it can act."""

import base64

from matplotlib.figure import Figure

from pca_cli.results.markup import escaped, tag
from pca_cli.results.plots.canvas import PcaFigure
from pca_cli.results.plots.saving import saved

DPI = 150  # of the crowds of points, which alone are pixels


def image(figure: Figure, description: str) -> str:
    source = base64.b64encode(saved(figure, "svg")).decode()
    width = min(round(125 * figure.get_figwidth()), 720)
    element = f'<img alt="{escaped(description)}" width="{width}" src="data:image/svg+xml;base64,{source}">'
    if isinstance(figure, PcaFigure) and figure.caption:
        element += tag("figcaption", escaped(figure.caption), "note")
    return tag("figure", element)
