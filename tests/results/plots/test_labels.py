"""The attempts to place labels, with a stand-in for the library that searches for their positions."""

from unittest import mock

import numpy as np
import pytest

from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.style import ink
from tests.helpers import tagged
from tests.results.plots.helpers import blank_axes, labels

TWO_LABELS = [Label(0, 0, "a", is_ringed=True), Label(1, 1, "b", "red", is_ringed=True)]


def place(failures, points=5, **options):
    """Return the axes and the keywords of each attempt. The second label finds no room in the first few attempts."""
    axes = blank_axes()
    attempts = []

    def allocate(axes, xs, ys, names, **keywords):
        attempts.append(keywords)
        first = axes.text(0, 0, names[0], gid="label")
        return None, None, [first, axes.text(1, 1, names[1], gid="label") if len(attempts) > failures else None], []

    with mock.patch("textalloc.allocate", allocate):
        place_labels(axes, TWO_LABELS, np.zeros((points, 2)), **options)
    return axes, attempts


def test_labels_that_do_not_fit_are_tried_again_in_smaller_type(caplog):
    axes, (first, second) = place(failures=1)
    assert second["textsize"] < first["textsize"]
    assert labels(axes) == ["a", "b"]
    assert "no room" not in caplog.text


@pytest.mark.parametrize("is_small_biplot", [False, True])
def test_a_label_that_never_fits_is_left_out_and_only_a_small_biplot_covers_points(is_small_biplot, caplog):
    axes, attempts = place(failures=100, is_small_biplot=is_small_biplot)
    assert labels(axes) == ["a"]
    assert "no room for 1 label" in caplog.text
    assert len(attempts[0]["x_scatter"]) == 2 + 5
    assert any(len(attempt["x_scatter"]) == 2 for attempt in attempts) == is_small_biplot


def test_a_label_shares_its_colour_with_its_leader_line_and_its_ring():
    axes, (attempt,) = place(failures=0)
    rings = [ring.get_markeredgecolor() for ring in tagged(axes, "named")]
    assert attempt["textcolor"] == attempt["linecolor"] == rings == [ink(), "red"]


def test_labels_avoid_the_arrows_and_a_part_of_a_crowd():
    _, (attempt,) = place(failures=0, points=10_000, arrows=np.array([(3, 4)]))
    assert (attempt["x_lines"], attempt["y_lines"]) == ([[0, 3]], [[0, 4]])
    assert 1000 < len(attempt["x_scatter"]) <= 1502
    assert 0.5 < attempt["scatter_sizes"][0] < 5  # pixels
