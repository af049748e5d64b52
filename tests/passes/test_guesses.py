"""A type that was guessed from the first rows is put right if later rows show it to be wrong, even in a pipe."""

import pytest

from pca_cli import PcaError, fit
from pca_cli.results.analysis import Analysis
from pca_cli.settings.options import FitPlan
from tests.helpers import small_blocks
from tests.passes.small_tables import as_file, as_pipe, measurements

ROWS = 40


@pytest.fixture(autouse=True)
def short_head():
    with small_blocks(4000, head=300):
        yield


def changing(first, later):
    """A column whose second half is unlike its first."""
    return [(first if i < ROWS / 2 else later)[i % 2] for i in range(ROWS)]


def fit_once(path, **options):
    """Fit as `pca fit` does, with no plan to read the rows again."""
    return Analysis.fitted([path], FitPlan.from_options({"k": 1, **options}))


LATE_MEASUREMENT = measurements(ROWS, late=changing(["", ""], ["1.5", "2.5"]))


def test_a_column_that_starts_empty_is_analysed_even_in_a_pipe():
    with as_pipe(LATE_MEASUREMENT) as pipe:
        assert "late" in fit_once(pipe, missing="mean").model.columns


def test_a_column_that_starts_empty_can_be_one_of_only_two():
    assert fit(as_file(LATE_MEASUREMENT[["a", "late"]]), missing="mean").columns == ("a", "late")


@pytest.mark.parametrize(
    ("other_columns", "options", "is_copied"),
    [
        ({}, {}, False),
        ({"site": ["north", "south"]}, {}, False),
        ({"sample_id": range(101, 141)}, {}, False),
        ({"day": ["2024-01-31", "2024-02-28"]}, {}, False),
        ({"class": [1, 2]}, {"type": {"class": "group"}}, False),
        ({"class": [1, 2]}, {"columns": "a,b"}, False),
        ({"class": [1, 2]}, {}, True),
        ({"site": ["north", "south"]}, {"where": "site == 'north'"}, True),
        ({}, {"quantiles": 2}, True),
    ],
)
def test_a_pipe_is_copied_only_if_it_may_well_be_read_again(other_columns, options, is_copied):
    with as_pipe(measurements(ROWS, **other_columns)) as pipe:
        assert fit_once(pipe, **options).data.files.can_restart == is_copied


IDS_THAT_ARE_AMOUNTS = measurements(ROWS, sample_id=[*range(101, 140), 0.5])


def test_a_pipe_that_was_not_copied_is_not_analysed_on_a_wrong_guess():
    assert "sample_id" in fit_once(as_file(IDS_THAT_ARE_AMOUNTS)).model.columns
    with as_pipe(IDS_THAT_ARE_AMOUNTS) as pipe, pytest.raises(PcaError, match="'sample_id' changes type"):
        fit_once(pipe)


LONG_IDS = changing([1, 2], [2**53, 2**53])
OTHER_IDS = changing([1, 2], [2**53, 2**53 + 1])  # as floats, these equal the first ids


def test_ids_that_grow_too_long_for_a_float_are_compared_exactly():
    path = as_file(measurements(ROWS, buyer=LONG_IDS, seller=OTHER_IDS))
    assert fit(path, columns="a,b", where="buyer == seller").n_samples == 30


def test_a_copy_of_such_ids_keeps_their_digits():
    path = as_file(measurements(ROWS, seller=OTHER_IDS))
    assert fit(path, columns="a,b", set="copy = seller", where=f"copy != {2**53}").n_samples == 30


def test_na_becomes_a_level_if_later_rows_show_a_column_of_countries():
    table = measurements(ROWS, country=["NA"] * 30 + ["DE", "FR", "ZA", "US", "GB"] * 2)
    assert fit(as_file(table), columns="a,b", where="not missing(country)").n_samples == ROWS


def test_the_order_of_dates_in_new_rows_is_settled_before_any_is_filtered():
    days = changing(["01/02/2024", "02/02/2024"], ["01/03/2024", "25/03/2024"])
    path = as_file(measurements(ROWS, day=days))
    assert len(fit(measurements(), k=1).scores(path, where="day >= '2024-03-01'")) == 20


def test_long_ids_in_new_rows_are_compared_exactly():
    path = as_file(measurements(ROWS, buyer=LONG_IDS, seller=OTHER_IDS))
    assert len(fit(measurements(), k=1).scores(path, where="buyer == seller")) == 30


def test_a_filter_on_an_analysed_column_does_not_make_a_copy_of_new_rows():
    model = fit(measurements(), k=1)
    with as_pipe(measurements(ROWS)) as pipe:
        assert len(model.scores(pipe, where="a > 0")) == ROWS
