"""Which variables get arrows, the room for their names, and the supplementary arrows."""

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.results.plots.arrows import Arrows, draw_arrows, draw_levels, strongest_vectors
from tests.helpers import assert_close, correlated, tagged
from tests.results.plots.helpers import blank_axes, table


def vectors(*lengths_and_degrees):
    lengths, degrees = np.transpose(lengths_and_degrees)
    return lengths[:, None] * np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def chosen(arrows, target, count=None):
    return strongest_vectors(arrows, count, target, degrees_apart=10).tolist()


def test_a_count_takes_the_longest_vectors_but_never_a_zero_vector():
    arrows = vectors((1, 0), (0, 0), (3, 90), (2, 180))
    assert chosen(arrows, target=1, count=2) == [2, 3]
    assert chosen(arrows, target=1, count=4) == [2, 3, 0]


@pytest.mark.parametrize(("available", "drawn"), [(7, 7), (8, 3)])
def test_a_few_vectors_over_the_target_are_all_drawn(available, drawn):
    assert chosen(vectors(*((20 - i, 0) for i in range(available))), target=3) == list(range(drawn))


def test_each_end_of_an_axis_gets_one_arrow_unless_it_would_be_tiny():
    eastwards = [(20 - i, 0) for i in range(6)]
    arrows = vectors(*eastwards, (4, 180), (3, 180), (1, 90))
    assert chosen(arrows, target=3) == [0, 1, 6]


def test_short_vectors_do_not_make_up_the_number():
    assert chosen(vectors((20, 0), (6, 0), *[(4, 0)] * 6), target=3) == [0, 1]


def test_among_many_vectors_a_bundle_gives_one_arrow_and_each_end_gets_two():
    bundle = [(20 - i / 10, i / 10) for i in range(30)]
    arrows = vectors(*bundle, (4, 170), (3, 200), (2.5, 180))
    assert chosen(arrows, target=4) == [0, 30, 31]


@pytest.mark.parametrize(("tip", "scale"), [((100, 50), 1), ((-100, -50), 0.5)])
def test_the_axes_make_room_for_a_name_beyond_its_arrow(tip, scale):
    axes = blank_axes(width=2)
    name = axes.text(0, 0, "malic acid", size=9 * scale)
    share_of_figure = name.get_window_extent().width / axes.figure.bbox.width
    (label,) = draw_arrows(axes, np.array([tip]), ["malic acid"], "red", scale)
    room = np.abs(axes.dataLim.intervalx).max() - 100
    assert (label.x, label.y, label.text) == (*tip, "malic acid")
    assert room == pytest.approx(100 * share_of_figure, rel=0.4)
    assert np.abs(axes.dataLim.intervaly).max() > 50


def test_a_small_figure_has_finer_arrows_and_diamonds():
    axes = blank_axes()
    for scale in (1, 0.5):
        draw_arrows(axes, np.ones((1, 2)), ["a"], "red", scale)
        draw_levels(axes, np.ones((1, 2)), ["b"], "red", scale)
    usual, small = tagged(axes, "arrow")
    assert small.get_linewidth() < usual.get_linewidth()
    assert small.get_mutation_scale() < usual.get_mutation_scale()
    usual, small = tagged(axes, "levels")
    assert small.get_sizes() < usual.get_sizes()


def tips_of(analysis, *names):
    arrows = Arrows(analysis, names)
    analysis.visit(arrows.names, arrows.add, lambda block, rows: (block, rows.scores[:, :2]))
    return arrows.tips()


def test_a_supplementary_arrow_is_the_weighted_correlation_of_the_rows_that_have_it(caplog):
    matrix, weights, extra = correlated(8, 3), [1, 5, 2, 1, 4, 1, 3, 1], [0.5, 3.5, 1.5, 7.5, 2.5, 2.0, 9.5]
    analysis = table(matrix, {"row_weights": "w"}, w=weights, extra=[*extra, ""], whole=[*extra, 1])
    scores = matrix[:7] @ analysis.model.view.weights[:, :2]
    covariance = np.cov(np.column_stack([extra, scores]).T, aweights=weights[:7])
    deviations = np.sqrt(covariance.diagonal())
    assert_close(tips_of(analysis, "extra", "whole")[0], covariance[0, 1:] / deviations[0] / deviations[1:])
    (note,) = (message for message in caplog.messages if "arrow" in message)
    assert "'extra'" in note
    assert "7 rows" in note


@pytest.mark.parametrize(
    ("values", "fit", "complaint"),
    [
        ([1, 2, 3, 1], {"type": "extra=group"}, "holds class codes"),
        (["01/02/2024", "03/04/2024", "05/06/2024", "07/08/2024"], {}, "holds times"),
        (["a", "b", "a", "b"], {}, "line 2.* is not a number"),
        ([1.5] * 4, {}, "does not vary"),
    ],
)
def test_a_column_that_is_no_quantity_gets_no_arrow(values, fit, complaint):
    with pytest.raises(PcaError, match=complaint):
        tips_of(table(fit=fit, extra=values), "extra")
