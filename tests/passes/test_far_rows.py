"""An update that is refused for a few far rows offers a way to leave out just those rows, if there is one."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, update

RANDOM = np.random.default_rng(0)
FITTED = pd.DataFrame(RANDOM.normal(size=(60, 1)) + RANDOM.normal(0, 0.3, (60, 6)) + 20, columns=list("abcdef"))
FITTED["f"] *= 1000


@pytest.fixture(scope="module")
def model():
    return fit(FITTED, k=1, scale=True, updatable=True)


def refusal(model, far_cells, **other_columns):
    """The error for rows near the centre, in which each of the far cells takes a row of its own."""
    rows = pd.DataFrame(np.outer(np.linspace(19.5, 20.5, 60), [1, 1, 1, 1, 1, 1000]), columns=list("abcdef"))
    for row, (column, value) in enumerate(far_cells):
        rows.loc[row, column] = value
    with pytest.raises(PcaError, match="far over") as error:
        update(model, rows.assign(**other_columns))
    return str(error.value)


@pytest.mark.parametrize(
    ("far_cells", "condition"),
    [
        ([("b", 61.234), ("b", 90)], "where='b < 41'"),  # halfway from 20.5, to two digits
        ([("b", -30.123)], "where='b > -5'"),
        ([("b", 300), ("c", 1)], "where=['b < 160', 'c > 10']"),
    ],
)
def test_the_filter_has_a_round_bound_between_the_far_rows_and_the_others(model, far_cells, condition):
    message = refusal(model, far_cells)
    assert condition in message
    assert message.startswith("1 new row lies" if len(far_cells) == 1 else "2 new rows lie ")


def test_the_filter_is_on_the_cell_that_is_extreme_for_its_own_column():
    unscaled = fit(FITTED, k=1, updatable=True)
    assert "where='b < " in refusal(unscaled, [("b", 100)])  # f is further from its mean, in larger units


def test_no_filter_is_offered_if_it_would_take_good_rows_too(model):
    rows = np.zeros((60, 6))
    rows[:5] = [2, -2, 2, -2, 2, -2]  # these break the pattern, though no cell is extreme
    rows[5] = 2.2
    rows[6] = -2.2
    with pytest.raises(PcaError, match="Correct or remove them"):
        update(model, (rows + 20) * [1, 1, 1, 1, 1, 1000])


def test_no_filter_is_offered_on_five_columns(model):
    assert "Correct or remove them" in refusal(model, [(column, 90) for column in "abcde"])


def test_no_filter_is_offered_on_values_that_a_step_has_changed():
    assert "Correct or remove it" in refusal(fit(FITTED, k=1, transform="log", updatable=True), [("b", 9000)])


def test_rows_are_dropped_by_label_only_if_the_label_is_the_one_that_drop_rows_reads(model):
    names = [f"R{i}" for i in range(60)]
    assert "drop_rows='R0'" in refusal(model, [("b", 90)], name=names, site="north")
    assert "where='b < " in refusal(model, [("b", 90)], site="north", name=names)


def test_groups_can_be_neither_dropped_nor_filtered():
    model = fit(FITTED.assign(lot=[f"A{i}" for i in range(60)]), k=1, by="lot", aggregate="mean", updatable=True)
    assert "Correct or remove it" in refusal(model, [("b", 90)], lot=[f"B{i}" for i in range(60)])
