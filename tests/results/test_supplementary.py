"""How the columns that were not analysed are related to the components, and how the relations are tested."""

import numpy as np
import pytest
from scipy import stats

from pca_cli import fit
from pca_cli.results.supplementary import Relation, RowOrder, association_tests, find_relations
from pca_cli.values import replace
from tests.helpers import assert_close, warnings_in
from tests.passes.measurements import as_file, measurements

AMOUNTS = np.random.default_rng(1).normal(size=24).round(2)


def relations(table, **options):
    model = fit(table, k=1, columns="a,b,c,d", **options)
    return {relation.column: relation for relation in find_relations(model.analysis)}, model.scores()[:, 0]


def test_numbers_get_a_t_test_and_groups_an_analysis_of_variance():
    table = measurements(mass=AMOUNTS, site=["x", "y", "z"])
    model = fit(table, k=1, columns="a,b,c,d")
    scores = model.scores()[:, 0]
    r, p_of_r = stats.pearsonr(AMOUNTS, scores)
    f, p_of_f = stats.f_oneway(scores[::3], scores[1::3], scores[2::3])
    tests = model.table("tests")
    assert_close(tests["value"], [r, 2 * f / (2 * f + 21)])
    assert_close(tests["p"], [p_of_r, p_of_f])
    assert_close(tests["p_holm"].min(), min(1, 2 * min(p_of_r, p_of_f)))


def test_weights_count_in_r_and_lower_the_number_of_rows():
    found, scores = relations(measurements(mass=AMOUNTS, w=[1, 3]), row_weights="w")
    covariance = np.cov(AMOUNTS, scores, aweights=[1, 3] * 12)
    assert_close(found["mass"].strengths, [covariance[0, 1] / np.sqrt(covariance.diagonal().prod())])
    assert (found["mass"].rows, found["mass"].effective_rows) == (24, pytest.approx(48**2 / 120))


def test_ids_constants_and_columns_of_nearly_all_different_groups_are_skipped(caplog):
    def groups(count):
        return [f"g{i}" for i in range(count)]

    ids = {"run_id": range(101, 121), "plot_id": range(10), "tube_id": [*range(11), *range(9)]}
    found, _ = relations(measurements(20, sixteen=groups(16), seventeen=groups(17), same=[1.5], word=["x"], **ids))
    assert list(found) == ["sixteen", "plot_id"]
    assert "seventeen, same, word, run_id, tube_id." in caplog.text


def test_a_column_is_sorted_if_it_never_turns_back_from_one_block_to_the_next():
    columns = {"rising": np.arange(24) / 2, "by_half": [*np.arange(12) / 2, *np.arange(12) / 2 + 1]}
    table = measurements(**columns, runs=["x"] * 12 + ["y"] * 12, turns=["x", "y"])
    paths = as_file(table[:12], "a.csv"), as_file(table[12:], "b.csv")
    found = find_relations(fit(*paths, k=1, columns="a,b,c,d").analysis)
    assert [relation.column for relation in found if relation.order.is_sorted] == ["rising", "runs"]


def test_dates_and_years_are_trends_and_get_no_p_value():
    table = measurements(date=range(20240101, 20240125), year=range(2001, 2025), mass=AMOUNTS)
    assert fit(as_file(table), k=1, exclude="mass").table("tests")["p"].isna().tolist() == [True, True, False]


DATES = ["01/02/2024", "03/04/2024"]
WITH_A_WORD = [*AMOUNTS[:-1], "lost"]


def test_columns_with_the_same_trouble_share_one_warning(caplog):
    columns = {"sent": DATES, "paid": DATES, "p": WITH_A_WORD, "q": WITH_A_WORD, "dose": [1, 2, 3], "size": [4, 5, 6]}
    found, _ = relations(as_file(measurements(**columns, arm=[1, 2], mass=AMOUNTS)))
    ambiguous, invalid, few = warnings_in(caplog)
    assert "'sent'" in ambiguous
    assert "The same holds for paid." in ambiguous
    assert "1 cell in 'p', 1 cell in 'q'." in invalid
    assert "2 columns have few distinct numbers, but get a correlation (r): dose, size." in few
    assert (found["sent"].measure, found["p"].rows) == ("eta2", 23)


def test_a_single_column_with_a_trouble_is_named_alone(caplog):
    relations(as_file(measurements(8, sent=DATES, dose=[1, 2, 3, 4], count=[1, 2, 3, 4, 5])))
    ambiguous, few = warnings_in(caplog)
    assert ambiguous.endswith("taken as groups.")
    assert few.startswith("The column 'dose' has")  # the five counts are too many for eight rows


@pytest.fixture(scope="module")
def model():
    return fit(measurements(), k=1).analysis.model


def relation(name, share, scores_lag, is_sorted=False, measure="eta2", is_time=False):
    """A column of 100 rows that changes slowly, and explains this share of a component with this autocorrelation."""
    strength = share if measure == "eta2" else np.sqrt(share)
    order = RowOrder(is_sorted, 0.8, np.array([scores_lag]))
    return Relation(name, measure, 100, 100, np.array([strength]), order, is_time=is_time)


def test_autocorrelation_lowers_the_number_of_rows_by_bartletts_formula(model):
    (test,) = association_tests(model, [relation("load", 0.1, scores_lag=0.5, measure="r")])
    rows = 100 * (1 - 0.8 * 0.5) / (1 + 0.8 * 0.5)
    assert test.is_autocorrelated
    assert test.p == pytest.approx(stats.f.sf(0.1 / 0.9 * (rows - 2), 1, rows - 2))


@pytest.mark.parametrize(
    ("sorted_column", "is_corrected"),
    [
        pytest.param({"share": 0.5}, False, id="groups explain it"),
        pytest.param({"share": 0.3}, True, id="groups explain under half"),
        pytest.param({"share": 0.5, "measure": "r"}, True, id="a number explains it"),
        pytest.param({"share": 0.5, "is_time": True}, True, id="the groups are times"),
    ],
)
def test_rows_that_are_only_sorted_by_group_are_not_a_time_series(model, sorted_column, is_corrected):
    batch = relation("batch", scores_lag=0.6, is_sorted=True, **sorted_column)
    load, _ = association_tests(model, [relation("load", 0.1, scores_lag=0.6), batch])
    assert load.is_autocorrelated == is_corrected


def test_groups_that_explain_only_a_chance_autocorrelation_do_not_excuse_another_component():
    model = fit(measurements(), k=2).analysis.model
    order = RowOrder(False, 0.8, np.array([0.19, 0.4]))  # two standard errors are 0.2
    load = Relation("load", "eta2", 100, 100, np.array([0.1, 0.1]), order)
    batch = replace(load, column="batch", strengths=np.array([0.19, 0]), order=replace(order, is_sorted=True))
    assert association_tests(model, [load, batch])[1].is_autocorrelated


def test_the_trend_of_a_sorted_column_is_not_held_against_it(model):
    (test,) = association_tests(model, [relation("dose", 0.6, scores_lag=0.6, is_sorted=True, measure="r")])
    assert not test.is_autocorrelated


def test_removed_effects_cost_the_tests_their_degrees_of_freedom(caplog):
    model = fit(measurements(mass=AMOUNTS, batch=["x", "y", "z"]), k=1, exclude="mass", remove="batch")
    r = np.corrcoef(AMOUNTS, model.scores()[:, 0])[0, 1]
    assert_close(model.table("tests")["p"], [stats.f.sf(r**2 / (1 - r**2) * 20, 1, 20)])  # 24 − 2 − 2 for the batches
    assert "circular: batch" in caplog.text
    assert not warnings_in(caplog)
