"""How the steps, --top and the categories of one preparation go together."""

import numpy as np
import pytest

from pca_cli.core.steps.by_column import Log, Log1p, Pareto
from pca_cli.core.steps.categories import Category
from pca_cli.core.steps.compositions import CentredLogRatio, CountsPerMillion
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from tests.core.examples import block_of, column_names
from tests.helpers import assert_close

INPUTS = column_names(3)
KIND = Category("kind", ("a", "b"))
FIRST_AND_LAST = np.array([0, 2])
PARETO = Pareto(np.array([2.0, 3, 5]))


def test_log_ratios_lose_a_dimension_only_while_all_their_columns_are_analysed():
    log_ratios = Preparation(INPUTS, (CentredLogRatio(),))
    assert log_ratios.lost_dimensions == 1
    assert log_ratios.with_top(FIRST_AND_LAST).lost_dimensions == 0
    assert Preparation(INPUTS, (Log(),)).lost_dimensions == 0


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, True),
        ({"steps": (CountsPerMillion(), Log1p())}, True),
        ({"steps": (CountsPerMillion(), Log())}, False),
        ({"missing": "mean"}, False),
        ({"categories": (KIND,)}, False),
        ({"row_weights": "w"}, False),
    ],
)
def test_rows_stay_sparse_only_if_nothing_needs_them_dense(fields, expected):
    assert Preparation(INPUTS, **fields).keeps_zeros == expected


def test_undoing_the_steps_leaves_the_indicators_alone():
    preparation = Preparation(INPUTS, (Log(),), categories=(KIND,))
    prepared = preparation.apply(block_of([[1, 2, 3], [4, 5, 6]], kind="ba")).values
    assert_close(preparation.invert(prepared), [[1, 2, 3, 0, 1], [4, 5, 6, 1, 0]])
    assert_close(preparation.invert(prepared[0]), [1, 2, 3, 0, 1])


def test_after_a_row_wise_step_every_column_is_read_but_only_the_top_ones_are_undone():
    preparation = Preparation(INPUTS, (CountsPerMillion(), PARETO)).with_top(FIRST_AND_LAST)
    prepared = preparation.apply(block_of([[1, 5, 4]])).values
    assert preparation.kept_inputs.tolist() == [0, 2]
    assert_close(prepared, [[100_000 / 2, 400_000 / 5]])
    assert_close(preparation.invert(prepared), [[100_000, 400_000]])


def test_without_a_row_wise_step_only_the_top_columns_are_read():
    preparation = Preparation(INPUTS, (PARETO,)).with_top(FIRST_AND_LAST)
    assert preparation.inputs == ("v0", "v2")
    assert preparation.kept_inputs is None
    assert_close(preparation.invert(np.ones((1, 2))), [[2, 5]])


def test_a_refused_value_is_explained_by_the_step_that_made_it():
    with pytest.raises(PcaError, match=r"line 2, column 'v1': after natural logarithms, 0 is not above 0"):
        Preparation(INPUTS, (Log(), Log())).apply(block_of([[2, 1, 3]]))
