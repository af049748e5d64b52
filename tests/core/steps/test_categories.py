"""Which cells count as the same level, and which levels a category gets."""

import pytest

from pca_cli.core.steps.categories import learn_categories
from pca_cli.core.steps.levels import is_na_a_level, spelling
from tests.core.examples import block_of, survey_of


@pytest.mark.parametrize(
    ("cell", "expected"), [("1.0", "1"), ("1,0", "1"), ("1", "1"), ("1,5", "1.5"), ("1.50", "1.50"), ("1,500", "1,500")]
)
def test_a_number_has_one_spelling_unless_its_digits_may_matter(cell, expected):
    assert spelling(cell) == expected


@pytest.mark.parametrize(
    ("cells", "expected"), [("EU APAC NA", True), ("YES NO NA", False), ("EU north south NA", False), ("NA", False)]
)
def test_na_is_a_level_among_other_codes_in_capitals(cells, expected):
    assert is_na_a_level(cells.split()) == expected


@pytest.mark.parametrize(("drops_incomplete", "expected"), [(True, ("a", "b")), (False, ("a", "b", "c"))])
def test_a_row_that_is_dropped_for_one_category_gives_no_level_to_another(drops_incomplete, expected):
    block = block_of([[1]] * 5, kind="aabbc", size=["S", "S", "L", "L", ""])
    kind, size = learn_categories({"kind": (), "size": ()}, survey_of(block), drops_incomplete)
    assert (kind.levels, size.levels) == (expected, ("L", "S"))
