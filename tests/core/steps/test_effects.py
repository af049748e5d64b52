"""--remove: which rows the effects are fitted to, and which are refused."""

import numpy as np
import pytest

from pca_cli.core.steps.effects import Covariate, RemoveEffects
from pca_cli.errors import PcaError
from tests.core.examples import block_of, survey_of
from tests.helpers import assert_close

BATCH = Covariate("batch", levels=("a", "b"))
UNLEARNED = RemoveEffects((Covariate("batch"),))


def test_a_protected_column_is_read_for_the_fit_but_not_for_new_rows():
    step = RemoveEffects((Covariate("batch"),), protected=(Covariate("sex"),))
    block = block_of([[1], [2], [4], [8], [9], [7]], batch="aaabbb", sex="fmfmfm")
    assert step.needs == ("batch", "sex")
    assert step.learn(survey_of(block), "error").needs == ("batch",)


def test_the_caption_names_what_is_kept_only_if_something_is():
    assert "keeping sex" in RemoveEffects((BATCH,), protected=(Covariate("sex"),)).caption
    assert "keeping" not in UNLEARNED.caption


@pytest.mark.parametrize(
    ("missing", "batch", "complaint"), [("error", "", "missing"), ("mean", "", "missing"), ("drop", "c", "not see 'c'")]
)
def test_a_row_whose_effect_is_unknown_is_refused(missing, batch, complaint):
    with pytest.raises(PcaError, match=f"line 3.*{complaint}"):
        BATCH.check(block_of([[1], [2]], weights=[1, 2], batch=["a", batch]), missing)


@pytest.mark.parametrize(
    ("missing", "value", "batch", "weight"), [("drop", 1, "", 1), ("drop", np.nan, "c", 1), ("error", 1, "c", 0)]
)
def test_a_row_that_is_left_out_anyway_needs_no_effect(missing, value, batch, weight):
    BATCH.check(block_of([[1], [value]], [1, weight], batch=["a", batch]), missing)


def test_each_batch_is_moved_to_the_same_weighted_mean():
    weights = np.array([3.0, 1, 1, 4])
    block = block_of([[0], [4], [10], [20]], weights, batch="aabb")
    result = UNLEARNED.learn(survey_of(block), "error").apply(block).ravel()
    assert_close(result - result[0], [0, 4, -7, 3])  # the weighted means are 1 and 18


def test_a_level_that_occurs_only_in_a_dropped_row_is_not_learned():
    block = block_of([[1], [2], [4], [8], [9], [7], [5]], batch="aaabbbc", age=[30, 41, 35, 52, 28, 33, ""])
    step = RemoveEffects((Covariate("batch"), Covariate("age", centre=0.0))).learn(survey_of(block), "drop")
    assert step.removed[0].levels == ("a", "b")


@pytest.mark.parametrize(
    ("batches", "protected"),
    [
        ("abcc", None),  # two rows are left
        ("abbb", "xxyz"),  # three are left, but the effects fit every row exactly
    ],
)
def test_effects_that_leave_too_few_rows_are_refused(batches, protected):
    step = RemoveEffects((Covariate("batch"),), (Covariate("group"),) if protected else ())
    block = block_of([[1], [2], [4], [8]], batch=batches, group=protected or "xxxx")
    with pytest.raises(PcaError, match="to 4 rows"):
        step.learn(survey_of(block), "error")


@pytest.mark.parametrize(
    ("removed", "effects", "degrees_of_freedom", "expected"),
    [
        ((BATCH,), np.zeros((2, 3)), 1, True),
        ((BATCH,), np.zeros((2, 4)), 1, False),
        ((BATCH,), None, 1, False),
        ((BATCH,), np.zeros((2, 3)), 0, False),
        ((BATCH,), np.zeros((2, 3)), 3, False),
        ((BATCH, Covariate("without levels")), np.zeros((2, 3)), 1, False),
    ],
)
def test_saved_effects_must_suit_their_levels_and_the_three_columns(removed, effects, degrees_of_freedom, expected):
    assert RemoveEffects(removed, (), effects, degrees_of_freedom).is_valid(3) == expected
