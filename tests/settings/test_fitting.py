"""Which options of a fit go together, and which may be given with a saved model."""

import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.settings.options import FitPlan, Reuse
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.shaping import Shaping

CLUSTER = "a-cluster"  # settings only record the name


@pytest.mark.parametrize(
    "options",
    [
        {"k": 1},
        {"k": "cv"},
        {"variance": 1},
        {"variance": 0.9, "rotate": "varimax", "missing": "iterative"},
        {"k": 2, "categorical": "site"},
        {"remove": "batch", "protect": "dose"},
        {"clusters": 2, "quantiles": 1000},
        {"top": 2},
        {"top": "highly_variable"},
        {"robust": True, "missing": "drop"},
        {"matrix": 3, "scale": True},
        {"by": "site", "aggregate": "mean"},
        {"by": "site", "pivot": "species=count"},
        {"solver": "plain", "eta": 0.1, "max_iter": 1, "seed": 2**63 - 1},
        {"scheduler": CLUSTER, "missing": "mean", "where": "a > 1"},
    ],
    ids=str,
)
def test_options_that_go_together(options):
    FitPlan.from_options(options)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"k": 0}, "1 or more"),
        ({"variance": 0}, "above 0"),
        ({"variance": 90}, "at most 1"),
        ({"k": 2, "variance": 0.9}, "both choose k"),
        ({"rotate": "varimax"}, "how many components"),
        ({"missing": "iterative"}, "how many components"),
        ({"k": "auto", "categorical": "site"}, "give a number"),
        ({"protect": "dose"}, "Add remove"),
        ({"clusters": 1}, "from 2 to 1,000"),
        ({"quantiles": 1001}, "from 2 to 1,000"),
        ({"top": ""}, "takes a number"),
        ({"top": " 1 "}, "2 or more"),
        ({"robust": True, "missing": "mean"}, "missing='mean' cannot go with robust"),
        ({"matrix": 2}, "3 or more"),
        ({"matrix": 50, "log1p": True}, "log1p=True needs the rows"),
        ({"matrix": 50, "where": "a > 1"}, "where= needs the rows"),
        ({"aggregate": "mean"}, "aggregate= needs by"),
        ({"pivot": "species=count"}, "pivot= needs by"),
        ({"by": "site"}, "by= needs aggregate"),
        ({"by": "site", "pivot": "species"}, "KEY=VALUE"),
        ({"eta": 0.1}, "Add solver='plain'"),
        ({"solver": "plain", "eta": 0}, "above 0"),
        ({"max_iter": 0}, "1 or more"),
        ({"tol": 1}, "below 1"),
        ({"seed": -1}, "from 0"),
        ({"scheduler": CLUSTER, "robust": True}, "all rows in one place"),
        ({"scheduler": CLUSTER, "k": 2, "missing": "iterative"}, "all rows in one place"),
    ],
    ids=str,
)
def test_options_that_are_refused(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        FitPlan.from_options(options)


@pytest.mark.parametrize(("top", "count"), [(None, None), (500, 500), ("500", 500), ("highly_variable", None)])
def test_top_is_a_count_if_it_looks_like_one(top, count):
    assert FitSettings(top=top).top_count == count


def test_columns_with_a_purpose_of_their_own_are_set_aside():
    set_aside = FitSettings(row_weights="w", diff="day").set_aside
    assert (set_aside["row_weights"], set_aside["diff"]) == (("w",), ("day",))
    assert not any(FitSettings().set_aside.values())


@pytest.mark.parametrize(
    ("options", "may_add_robust", "may_add_top", "holds_rows"),
    [
        ({}, True, True, False),
        ({"robust": True}, False, False, True),
        ({"updatable": True}, False, False, False),
        ({"row_weights": "w"}, False, True, False),
        ({"k": 2, "missing": "iterative"}, False, True, True),
        ({"scheduler": CLUSTER}, False, True, False),
    ],
    ids=str,
)
def test_what_the_options_allow(options, may_add_robust, may_add_top, holds_rows):
    plan = FitPlan.from_options(options)
    assert plan.fitting.allows_robust(plan.reading) == may_add_robust
    assert plan.fitting.allows_top == may_add_top
    assert plan.fitting.holds_rows == holds_rows


def test_the_plain_ascent_gets_more_steps_unless_a_limit_is_given():
    assert Solver("plain").step_limit > Solver().step_limit
    assert Solver("plain", max_iter=7).step_limit == 7


def test_a_pivot_names_its_key_and_its_value():
    assert Shaping(by=("site",), pivot="species = count").pivot_columns == ("species", "count")
    assert Shaping().pivot_columns == ("", "")


def test_a_saved_model_takes_reading_options_a_smaller_k_and_another_policy_for_missing_values():
    reuse = Reuse.from_options({"k": 2, "missing": "drop", "na": "?", "scale": None}, "the model")
    assert reuse == Reuse(ReadSettings(na=("?",)), k=2, missing="drop")
    assert Reuse.from_options({}, "the model") == Reuse(ReadSettings(), k=None, missing=None)


@pytest.mark.parametrize(
    ("options", "may_adjust", "complaint"),
    [
        ({"scale": True, "seed": 0, "k": 2}, True, "^scale=True, seed= cannot go with the model"),
        ({"k": "auto"}, True, "^k='auto' cannot go with the model"),
        ({"k": 2, "missing": "drop"}, False, "^k=2, missing= cannot go with the model"),
        ({"missing": "dorp"}, True, "Did you mean missing='drop'"),
    ],
)
def test_a_saved_model_refuses_what_was_fixed_by_its_fit(options, may_adjust, complaint):
    with pytest.raises(UsageError, match=complaint):
        Reuse.from_options(options, "the model", may_adjust)
