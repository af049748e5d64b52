"""Which column is chosen to name the rows."""

import pytest

from pca_cli import fit
from pca_cli.results.row_names import choose_label_column
from tests.passes.measurements import measurements


def label_of(numbers_will_do=True, **other_columns):
    analysis = fit(measurements(8, **other_columns), k=1, columns="a,b,c,d").analysis
    return choose_label_column(analysis, numbers_will_do)


@pytest.mark.parametrize(
    ("cells", "is_chosen"),
    [
        (list("stuvwxss"), True),  # three quarters are distinct
        (list("stuvwsss"), False),
        ([*"stuvw", "", "", ""], True),  # over half are filled
        ([*"stuv", "", "", "", ""], False),
        ([40, 12, 31, 7, 55, 23, 18, 90], True),
        ([40, 12, 31, 7, 55, 23, 18, 40], False),  # whole numbers that repeat are amounts
        ([4.5, 1.2, 3.1, 7, 5.5, 2.3, 1.8, 9], False),
    ],
)
def test_labels_are_mostly_filled_and_distinct(cells, is_chosen):
    assert label_of(tag=cells) == ("tag" if is_chosen else None)


def test_text_is_preferred_and_numbers_may_be_refused():
    assert label_of(tag=range(11, 19), name=list("stuvwxyz")) == "name"
    assert label_of(tag=range(11, 19), numbers_will_do=False) is None
