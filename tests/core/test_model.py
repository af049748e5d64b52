"""A model's fit to a covariance, and what the model can say about itself afterwards."""

import numpy as np
import pytest

from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.renames import Renames
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.by_column import Log
from pca_cli.core.steps.compositions import Hellinger
from pca_cli.core.steps.effects import Covariate, RemoveEffects
from pca_cli.core.steps.preparation import Preparation
from pca_cli.values import replace
from tests.core.examples import model_of, with_variances
from tests.helpers import assert_close, correlated

ROWS = with_variances([5, 3, 1.5, 0.5], rows=20)


@pytest.mark.parametrize(("k", "expected"), [(1, 5), (3, 0.5), (4, 0)])
def test_the_residual_variance_is_that_of_the_components_left_out(k, expected):
    assert_close(model_of(ROWS, k=k).decomposition.residual_variance, expected)


def test_rounding_error_is_no_residual_variance():
    assert model_of(correlated(20, 5, rank=2), k=2).decomposition.residual_variance == 0


@pytest.mark.parametrize(("effects", "expected"), [(3, 17), (19, 2)])
def test_removed_effects_lower_the_effective_rows_but_never_below_two(effects, expected):
    step = RemoveEffects((Covariate("batch"),), degrees_of_freedom=effects)
    assert model_of(ROWS, [step], k=1).decomposition.effective_rows == expected


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (Target(2), False),
        (Target(3), True),
        (Target(), True),  # ten by default
        (Target("auto"), False),
        (Target(variance=0.8), False),  # exactly what the two components explain
        (Target(variance=0.81), True),
    ],
)
def test_two_components_are_too_few_only_if_more_was_asked_for(target, expected):
    model = model_of(ROWS, k=2)
    model = replace(model, provenance=replace(model.provenance, target=target))
    assert model.has_too_few_components == expected


@pytest.mark.parametrize("scale", [False, True])
def test_the_usual_range_is_three_deviations_about_the_mean_in_the_original_units(scale):
    logs = ROWS + 2
    low, high = model_of(logs, [Log()], k=1, scale=scale).usual_range
    assert_close(np.log(low), 2 - 3 * logs.std(axis=0, ddof=1))
    assert_close(np.log(high), 2 + 3 * logs.std(axis=0, ddof=1))


def test_there_is_no_usual_range_after_a_step_that_cannot_be_undone():
    assert model_of(ROWS, [Hellinger()], k=1).usual_range is None


def test_dropped_components_join_the_residual():
    model = replace(model_of(ROWS, k=3), monitoring=Monitoring(None, residual_norm=0.5))
    shorter = model.first(1)
    assert_close(shorter.decomposition.residual_variance, 3 + 1.5 + 0.5)
    assert_close(shorter.monitoring.residual_norm, np.linalg.norm([3, 1.5, 0.5]))


@pytest.mark.parametrize(
    "renames", [Renames(components={"PC1": "size"}), Renames(columns={"a": "A"}), Renames(levels={"a": {"1": "one"}})]
)
def test_any_one_kind_of_new_name_counts_as_renaming(renames):
    assert renames
    assert not Renames()


@pytest.mark.parametrize(("column", "expected"), [("w", "Survey weight"), ("size", "size"), (None, None)])
def test_the_column_of_row_weights_is_shown_by_its_new_name(column, expected):
    shown = Renames(columns={"w": "Survey weight"}).in_preparation(Preparation(("a",), row_weights=column))
    assert shown.row_weights == expected
