"""How the alarms in new rows are counted, what is blamed for them, and where a fault is said to start."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import fit
from pca_cli.passes.causes import Causes
from pca_cli.results.alarms import Alarms
from pca_cli.results.row_names import make_alarm_counter
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.scan import add_up
from tests.helpers import small_blocks, write
from tests.passes.measurements import as_file

RANDOM = np.random.default_rng(0)
FITTED = pd.DataFrame(RANDOM.normal(size=(200, 1)) + RANDOM.normal(0, 0.1, (200, 4)), columns=list("abcd"))


@pytest.fixture(scope="module")
def model():
    return fit(FITTED, k=1, missing="drop")


def calm(rows, **other_columns):
    """Rows at the centre of the model, which raise no alarm."""
    return pd.DataFrame(np.zeros((rows, 4)), columns=list("abcd")).assign(**other_columns)


def verdicts(model, *data, label=None, x=None, **reading):
    analysis = model.analysis.on_new_rows(data, ReadSettings(**reading))
    alarms = Alarms.of(analysis, alpha=None)
    judge = make_alarm_counter(analysis, label, x)

    def count(block, rows):
        excess = alarms.excess(block, rows)
        return judge.count(block, excess, Causes.of(rows, excess))

    return judge.verdicts(analysis.scan(judge.needed, count, add_up).total, alarms.false_alarm_rate, 1).files


def test_alarms_are_counted_by_measure_and_their_causes_by_column_and_direction(model):
    rows = calm(12)
    rows.loc[0] = 10  # far along the component
    rows.loc[[1, 2, 3], "d"] = -2
    rows.loc[[4, 5], "b"] = 2
    (file,) = verdicts(model, rows)
    assert (file.over_t2, file.over_q, file.flagged) == (1, 5, 6)
    assert file.causes[:2] == [("d", "low", 3), ("b", "high", 2)]
    assert file.causes[2].direction == "high"


@pytest.mark.parametrize(
    ("text", "missing", "unchecked"),
    [
        ("a,b,c,d\n0,0,0,0\n,,,\n0,0,0,0\n", "drop", 1),
        ("a,b,c,d\n0,0,0,0\n,,,\n0,0,0,0\n", "error", 0),
        ("name,a,b,c,d\nx,0,0,0,0\n,,,,\ny,0,0,0,0\n", "drop", 0),
    ],
)
def test_a_row_of_bare_commas_is_unchecked_only_if_it_could_be_an_unlabelled_row(text, missing, unchecked):
    (file,) = verdicts(fit(FITTED[:30], k=1, missing=missing), write(text))
    assert (file.checked, file.unchecked) == (2, unchecked)


@pytest.mark.parametrize(("rows", "blank", "empty"), [(10, "b", ["b"]), (9, "b", []), (10, "abcd", [])])
def test_a_column_is_empty_if_ten_rows_lack_it_and_have_another(model, rows, blank, empty):
    (file,) = verdicts(model, calm(rows, **dict.fromkeys(blank, np.nan)))
    assert file.empty_columns == empty


def test_an_empty_category_is_named_once_and_not_by_its_levels():
    model = fit(FITTED[:30].assign(site=["x", "y", "z"] * 10), k=1, categorical="site", missing="mean")
    (file,) = verdicts(model, calm(10, site=""))
    assert file.empty_columns == ["site"]


def with_fault(**other_columns):
    """Twenty rows, of which the 11th to the 16th are faulty."""
    rows = calm(20, **other_columns)
    rows.loc[10:15, "b"] = 3
    return rows


DAYS = pd.date_range("2024-03-01", periods=20).strftime("%Y-%m-%d")
SHUFFLED = [12, 3, 15, 7, 0, 18, 1, 13, 5, 9, 2, 16, 10, 4, 19, 6, 14, 8, 17, 11]


@pytest.mark.parametrize(
    ("order", "x", "start", "when"),
    [
        pytest.param(range(20), None, 11, "", id="oldest first"),
        pytest.param(range(19, -1, -1), None, 10, "", id="newest first"),
        pytest.param(SHUFFLED, "day", 13, "2024-03-11", id="sorted by x"),
        pytest.param(range(19, -1, -1), "shift", 5, "late", id="x has no order"),
        pytest.param(range(20), "is_even", 11, "True", id="true and false have no order"),
    ],
)
def test_a_fault_starts_at_its_earliest_row(model, order, x, start, when):
    rows = with_fault(name=[f"R{i + 1}" for i in range(20)], day=DAYS, shift=["early", "late"] * 10)
    rows = rows.assign(is_even=[True, False] * 10).iloc[list(order)]
    (file,) = verdicts(model, as_file(rows), label="name", x=x)
    assert (file.start.number, file.start.label, file.start.when) == (start, rows["name"].iloc[start - 1], when)


def test_numbers_on_the_x_axis_do_not_wrap_round_like_a_clock(model):
    hours = [0.9 + 0.01 * i for i in range(12)] + [0.1 + 0.01 * i for i in range(8)]
    rows = calm(20, hours=hours)
    rows.loc[[*range(4), *range(16, 20)], "b"] = 3
    (file,) = verdicts(model, rows, x="hours")
    assert file.start.x == hours[16]


def test_under_diff_the_start_is_given_with_its_time():
    model = fit(FITTED[:60].cumsum().assign(day=pd.date_range("2023-01-01", periods=60)), k=1, diff="day")
    rows = with_fault().cumsum().assign(day=DAYS)[::-1]
    file, empty = verdicts(model, as_file(rows), as_file(rows[:0], "empty.csv"))
    assert (file.start.when, file.rows, empty.rows) == ("2024-03-11", 19, 0)


def test_under_diff_a_file_that_a_filter_empties_does_not_reverse_the_order():
    model = fit(FITTED[:60].cumsum().assign(day=pd.date_range("2023-01-01", periods=60)), k=1, diff="day")
    rows = with_fault().cumsum().assign(day=DAYS)
    _, file = verdicts(model, as_file(rows[:2], "old.csv"), as_file(rows[2:]), where=("day > '2024-03-02'",))
    assert file.start.when == "2024-03-11"


def test_a_column_is_not_empty_if_its_values_are_all_in_a_block_without_gaps(model):
    rows = calm(10, b=[0] + [np.nan] * 9)
    with small_blocks(16):  # a block for each row
        assert verdicts(model, as_file(rows))[0].empty_columns == []


def test_times_of_day_that_fall_past_midnight_put_the_newest_row_first(model):
    times = pd.date_range("2024-03-01 22:00", periods=20, freq="10min").strftime("%H:%M")
    (file,) = verdicts(model, as_file(with_fault(time=times)[::-1]))
    assert file.start.number == 10
