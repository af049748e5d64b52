"""A type that was guessed from the first rows is put right if later rows show it to be wrong, even in a pipe."""

import pytest

from pca_cli import PcaError, fit
from pca_cli.results.analysis import Analysis
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import ReadSettings
from tests.helpers import small_blocks
from tests.passes.measurements import as_file, as_pipe, measurements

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
    with small_blocks(4000, head=60):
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


def test_the_order_of_dates_in_new_rows_is_settled_before_any_is_filtered():
    days = changing(["01/02/2024", "02/02/2024"], ["01/03/2024", "25/03/2024"])
    path = as_file(measurements(ROWS, day=days))
    assert len(fit(measurements(), k=1).scores(path, where="day >= '2024-03-01'")) == 20


def is_confirmed(analysis, name):
    return not analysis.data.typed.column(name).is_guess


MIXED = measurements(ROWS, site=["north", "south"], cluster=[1, 2], n=[3, 5], m=[4, 9], late=changing(["", ""], [1, 2]))
MIXED["day"] = "2024-01-31"


def test_a_fit_confirms_only_the_guesses_that_could_be_wrong_without_an_error():
    conditions = ["site != 'east'", "cluster > 0", "missing(late) or late > 0", "n + m > 0", "n != 7", "a != b"]
    analysis = fit_once(as_file(MIXED), columns=["a", "b"], where=conditions)
    assert {name for name in MIXED if is_confirmed(analysis, name)} == {"site", "cluster", "late"}


def test_a_column_of_whole_numbers_is_confirmed_if_it_is_copied():
    analysis = fit_once(as_file(MIXED), columns=["a", "b"], set=["copy = n", "twice = 2 * m"])
    assert {name for name in MIXED if is_confirmed(analysis, name)} == {"n"}


def test_new_rows_get_an_extra_pass_only_for_types_that_the_model_does_not_settle():
    path = as_file(MIXED)
    fitted = fit_once(path, columns=["a", "b"], set=["place = site", "date = day"])
    analysis = fitted.on_new_rows([path], ReadSettings(where=("a > 0", "n > 0")))
    assert {name for name in MIXED if is_confirmed(analysis, name)} == {"day", "n"}
