"""Saving a figure as the bytes of an image file. The same figure gives the same bytes on every run."""

import io
import re
import tempfile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from pca_cli.results.plots.style import background, blend_over

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "jpeg": {"pil_kwargs": {"quality": 95, "subsampling": 0, "optimize": True}},  # subsampling blurs small marks
    "eps": {},
}
ABOVE_THE_POINTS = 1.4  # a z-order above that of the points, and below that of lines and text


def image_bytes(figure: Figure, image_format: str) -> bytes:
    """Return the figure as the bytes of an image file. Call this within `house_style`.

    Saving as EPS modifies the figure, by removing its transparency.
    """
    if image_format == "tiff":
        return _png_to_tiff(image_bytes(figure, "png"), figure.dpi)
    if image_format == "eps":
        for axes in figure.axes:
            _remove_transparency(axes)
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi="figure", **_SAVE_OPTIONS[image_format])
    if image_format == "eps":
        return re.sub(rb"%%CreationDate: .*\n", b"", image.getvalue(), count=1)
    return image.getvalue()


def _png_to_tiff(png: bytes, dpi: float) -> bytes:
    """Convert a PNG to the RGB TIFF with LZW compression that journals ask for. Matplotlib's has an alpha channel."""
    image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA")
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image)
    with tempfile.TemporaryFile() as file:  # in memory, libtiff may leave padding bytes unset
        opaque.save(file, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
        file.seek(0)
        return file.read()


def _remove_transparency(axes: Axes) -> None:
    """Make the translucent parts opaque or unfilled, for PostScript.

    PostScript has no transparency, so it would draw them at full strength and hide what lies under them.
    """
    has_crowd = axes.name != "3d" and any(layer.get_rasterized() for layer in axes.collections)
    if has_crowd:  # the points and everything under them become one opaque image
        axes.set_rasterization_zorder(ABOVE_THE_POINTS)
    for artist in axes.get_children():
        if has_crowd and artist.get_zorder() < ABOVE_THE_POINTS:
            continue
        if artist.get_rasterized():  # its image would cover what lies under it
            artist.set_rasterized(False)
        elif isinstance(artist, Line2D):
            artist.set(color=_opaque_colours(to_rgba(artist.get_color(), artist.get_alpha()))[0], alpha=None)
        elif isinstance(artist, Collection) and artist.get_gid() != "rows":
            faces, edges = _opaque_colours(artist.get_facecolor()), _opaque_colours(artist.get_edgecolor())
            artist.set(alpha=None, facecolor=faces, edgecolor=edges)
    boxes = filter(None, (text.get_bbox_patch() for text in axes.texts))
    patches: list[Patch] = [*axes.patches, *boxes]
    for patch in patches:
        if to_rgba(patch.get_facecolor())[3] < 1 and not (has_crowd and patch in axes.patches):
            patch.set_fill(False)


def _opaque_colours(colours: Any) -> Any:
    """Return the opaque colours that look like these translucent colours on the background."""
    rgba = to_rgba_array(colours)
    opacity = rgba[:, 3:]
    return np.column_stack([blend_over(rgba[:, :3], background(), opacity), opacity > 0])
