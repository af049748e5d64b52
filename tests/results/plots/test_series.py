"""Whether a column is shown as groups or as a quantity, and the look that each group gets."""

import numpy as np
import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.series import check_order, check_palette, colour_series, quantity, shape_series
from tests.results.plots.helpers import numbered, points_of, table


@pytest.mark.parametrize(
    ("values", "order", "is_quantity"),
    [
        pytest.param([1, 2, 3] * 2, (), False, id="repeated whole numbers"),
        pytest.param([1, 2, 3, 4, 1, 2], (), True, id="mostly distinct whole numbers"),
        pytest.param([0.5, 1.5] * 3, (), True, id="repeated fractions"),
        pytest.param([0.5, 1.5] * 3, ("1.5",), False, id="fractions that are ordered by name"),
        pytest.param([0.5, 1.5] * 3, ("other",), True, id="an order for another column"),
        pytest.param(np.arange(41) + 0.5, ("1.5",), True, id="too many values for a legend"),
    ],
)
def test_numbers_are_a_quantity_unless_they_look_like_groups(values, order, is_quantity):
    points = points_of(table(g=values), color="g", order=order)
    assert (quantity(points, "g") is not None) == is_quantity


@pytest.mark.parametrize(("values", "are_dates"), [([0.5, 1.5, 2.5], False), (numbered("2024-01-2", 3), True)])
def test_a_quantity_knows_whether_it_holds_dates(values, are_dates):
    assert quantity(points_of(table(g=values), color="g"), "g").are_dates == are_dates


def filled_series(values, **options):
    return [
        series for series in colour_series(points_of(table(g=values), color="g", **options)) if series.members.any()
    ]


def test_each_spelling_of_a_missing_value_has_its_own_entry_at_the_end():
    series = filled_series(["NA", "b", "", "a", "b"])
    assert [group.name for group in series] == ["a", "b", "NA", "(missing)"]
    assert [np.flatnonzero(group.members).tolist() for group in series] == [[3], [1, 4], [0], [2]]


@pytest.mark.parametrize(("groups", "last_name", "last_size"), [(40, "g39", 1), (41, "2 others", 2)])
def test_beyond_forty_groups_the_smallest_share_an_entry(groups, last_name, last_size):
    series = filled_series(numbered("g", groups) + numbered("g", 39))
    assert len(series) == 40
    assert (series[-1].name, series[-1].members.sum()) == (last_name, last_size)


def test_groups_of_one_colour_never_share_a_marker():
    series = filled_series(numbered("g", 16), palette=("red", "blue"))
    assert len({(group.colour, group.marker) for group in series}) == 16


def test_eight_shapes_can_be_told_apart_and_nine_cannot():
    analysis = table(eight=[*"abcdefg", "", ""], nine=list("abcdefghi"))
    shapes = shape_series(points_of(analysis, shape="eight"), "eight")
    assert len({group.marker for group in shapes}) == 8
    assert [group.members.sum() for group in shapes if group.name == "(missing)"] == [2]
    with pytest.raises(PcaError, match="has 9"):
        shape_series(points_of(analysis, shape="nine"), "nine")


@pytest.mark.parametrize(
    ("groups", "palette", "warning"),
    [
        (3, ("red", "blue"), "2 colours for 3 groups"),
        (3, ("red", "blue", "red"), "2 different colours for 3 groups"),
        (9, ("Set2",), "8 colours for 9 groups"),
        (2, ("red", "blue"), None),
        (20, (), None),
    ],
)
def test_only_a_chosen_palette_that_is_too_short_gets_a_warning(groups, palette, warning, caplog):
    check_palette(points_of(table(g=[*numbered("g", groups), ""] * 2), color="g", palette=palette), False)
    assert warning in caplog.text if warning else "repeat" not in caplog.text


def test_a_palette_or_an_order_must_name_groups_that_exist():
    analysis = table(g=list("ab") * 2)
    with pytest.raises(UsageError, match="names groups"):
        check_palette(points_of(analysis, palette=("a=red",)), has_colour_bar=False)
    with pytest.raises(PcaError, match="no group 'c'"):
        check_order(points_of(analysis, color="g", order=("b", "c")))
