"""What is done to a figure for PostScript, which has no transparency."""

from unittest import mock

import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import Circle

from pca_cli.results.plots.saving import image_bytes
from tests.results.plots.helpers import blank_axes

HALF_BLACK = (0, 0, 0, 0.5)


def prepare(axes, image_format="eps"):
    with mock.patch.object(axes.figure, "savefig"):
        image_bytes(axes.figure, image_format)


def test_eps_blends_translucent_marks_and_removes_translucent_fills():
    axes = blank_axes()
    (line,) = axes.plot([0, 1], color="black", alpha=0.5)
    dots = axes.scatter([0], [0], color="black", alpha=0.5)
    rings = axes.scatter([0], [0], facecolors=[(0, 0, 0, 0)], edgecolors="black")
    rows = axes.scatter([0], [0], color="black", alpha=0.5, gid="rows")
    ellipse, bar = (axes.add_patch(Circle((0, 0), facecolor=colour)) for colour in (HALF_BLACK, "black"))
    prepare(axes)
    assert to_hex(line.get_color(), keep_alpha=True) == to_hex(dots.get_facecolor()[0], keep_alpha=True) == "#808080ff"
    assert rings.get_facecolor()[0, 3] == 0
    assert to_hex(rows.get_facecolor()[0]) == "#000000"  # the points keep the colours of their legend
    assert (ellipse.get_fill(), bar.get_fill()) == (False, True)
    assert axes.get_rasterization_zorder() is None


def test_eps_rasterises_dense_points_with_all_that_lies_under_them():
    axes = blank_axes()
    crowd = axes.scatter([0], [0], rasterized=True, gid="rows")
    ellipse = axes.add_patch(Circle((0, 0), facecolor=HALF_BLACK))
    (line,) = axes.plot([0, 1], color="black", alpha=0.5)
    label = axes.text(0, 0, "a", bbox={"facecolor": HALF_BLACK})
    prepare(axes)
    assert crowd.get_zorder() < axes.get_rasterization_zorder() < line.get_zorder()
    assert crowd.get_rasterized()
    assert ellipse.get_fill()
    assert line.get_alpha() is None
    assert not label.get_bbox_patch().get_fill()


@pytest.mark.parametrize(("image_format", "stays_an_image"), [("eps", False), ("pdf", True)])
def test_a_crowd_in_three_dimensions_is_drawn_point_by_point_in_postscript(image_format, stays_an_image):
    axes = blank_axes(projection="3d")
    crowd = axes.scatter([0], [0], [0], rasterized=True, gid="rows")
    prepare(axes, image_format)
    assert crowd.get_rasterized() == stays_an_image
