"""The log says what a fit did, and warns only where the result could mislead."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import fit, update
from pca_cli.passes import fit_log
from pca_cli.values import replace
from tests.helpers import correlated, standardised, svd, warnings_in
from tests.passes.measurements import as_file, measurements


def test_the_log_of_a_plain_fit_has_three_lines(caplog):
    fit(measurements(), k=2)
    read, analysed, kept = caplog.messages
    assert "24 rows" in read
    assert "4 columns (centred): a, b, c, d" in analysed
    assert "2 components" in kept


def test_scaling_and_rotation_are_logged(caplog):
    fit(measurements(), k=2, scale=True, rotate="varimax")
    assert "(centred, scaled)" in caplog.text
    assert "by varimax" in caplog.text


@pytest.mark.parametrize(
    ("steps", "method"),
    [
        ((0, 0), "(direct eigendecomposition)"),
        ((7, 0), "(1 by direct eigendecomposition, the rest by accelerated ascent, up to 7 steps"),
        ((7, 9), "(accelerated ascent, up to 9 steps"),
    ],
)
def test_the_log_says_which_method_found_the_components(steps, method, caplog):
    model = fit(measurements(), k=2).analysis.model
    caplog.clear()
    fit_log.log_fit(replace(model, provenance=replace(model.provenance, iterations=steps)))
    assert method in caplog.text


@pytest.mark.parametrize(
    ("found", "said"), [(2, "2 components by Kaiser"), (1, "2 components (Kaiser's rule would keep 1)")]
)
def test_the_log_says_if_more_components_are_kept_than_the_rule_found(found, said, caplog):
    model = fit(measurements(), k=2).analysis.model
    target = replace(model.provenance.target, k="kaiser", found=found)
    fit_log.log_saved_model(replace(model, provenance=replace(model.provenance, target=target)), "m.json")
    assert said in caplog.text


@pytest.mark.parametrize(("k", "rotate"), [(1, "varimax"), (2, "varimax"), (1, None)])
def test_a_saved_model_says_if_its_only_component_could_not_be_rotated(k, rotate, caplog):
    model = fit(measurements(), k=k, rotate=rotate).analysis.model
    caplog.clear()
    fit_log.log_saved_model(model, "m.json")
    assert ("cannot be rotated" in caplog.text) == ((k, rotate) == (1, "varimax"))


@pytest.mark.parametrize("wanted", [{"k": 3}, {}], ids=["k", "default"])
def test_a_low_rank_is_pointed_out_only_if_more_components_were_asked_for(wanted, caplog):
    fit(correlated(20, 4, rank=2), **wanted)
    assert bool(warnings_in(caplog, "rank 2")) == bool(wanted)


@pytest.mark.parametrize(("variance", "scale", "share"), [(26, False, None), (28, False, "90.3%"), (28, True, None)])
def test_an_unscaled_column_dominates_from_nine_tenths_of_the_variance(variance, scale, share, caplog):
    fit(standardised(correlated(20, 4)) * np.sqrt([1, variance, 1, 1]), k=1, scale=scale)
    assert [f"'x2' holds {share}" in warning for warning in warnings_in(caplog)] == ([True] if share else [])


@pytest.mark.parametrize(("unit", "scale", "is_warned"), [(1, False, False), (30, False, True), (30, True, False)])
def test_a_rule_warns_if_a_large_unit_takes_the_place_of_its_factor(unit, scale, is_warned, caplog):
    random = np.random.default_rng(0)
    factor = random.normal(size=(60, 1)) + 0.5 * random.normal(size=(60, 5))
    fit(np.column_stack([factor, unit * random.normal(0, 0.5, 60)]), k="auto", scale=scale)
    assert bool(warnings_in(caplog, "largest units")) == is_warned


RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(RANDOM.uniform(60, 110, (30, 1)), (30, 10))  # each row has its own depth
GENES = [f"g{j}" for j in range(10)]


def test_counts_whose_first_component_is_their_depth_get_a_warning(caplog):
    fit(COUNTS, k=2)
    r = np.corrcoef(COUNTS.sum(axis=1), COUNTS @ svd(COUNTS)[1][0])[0, 1]
    assert warnings_in(caplog, f"PC1 follows the rows' totals (r = {abs(r):.2f})")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        pytest.param(COUNTS + 0.5, {}, id="fractions"),
        pytest.param(2 * COUNTS - 150, {}, id="negative"),
        pytest.param(COUNTS // 2, {}, id="small"),
        pytest.param(COUNTS[:, :9], {}, id="narrow"),
        pytest.param(np.hstack([COUNTS[:, :5], 200 - COUNTS[:, 5:]]), {}, id="a contrast"),
        pytest.param(pd.DataFrame(COUNTS, columns=range(2001, 2011)), {}, id="years as columns"),
        pytest.param(pd.DataFrame(COUNTS.T, GENES, range(1991, 2021)), {"transpose": True}, id="years as rows"),
    ],
)
def test_other_tables_get_no_warning_about_depth(table, options, caplog):
    fit(table, k=1, **options)
    assert not warnings_in(caplog, "totals")


def test_each_column_that_is_left_out_is_given_its_reason(caplog):
    table = measurements(site=["north", "south"], kind=["x", "y", "z"])
    table.to_csv("data.csv")
    fit("data.csv", k=2, exclude="d", categorical="kind", source=True)
    (line,) = [message for message in caplog.messages if "Not analysed" in message]
    assert "site (text)" in line
    assert "the row names (no header)" in line
    assert "d (left out by exclude" in line
    assert "kind" not in line
    assert "source" not in line
    assert not warnings_in(caplog)


def test_the_log_says_how_each_covariate_is_fitted(caplog):
    fit(measurements(batch=["x", "y"]), k=2, remove="batch", protect="d")
    assert "'batch' is fitted as groups; 'd' is fitted as a slope" in caplog.text


@pytest.mark.parametrize(
    ("options", "is_warned"),
    [
        ({}, True),
        ({"type": {"dose": "number"}}, False),
        ({"columns": "a,b,c,d,dose"}, False),
        ({"by": "lot", "aggregate": "mean"}, False),
    ],
)
def test_few_whole_numbers_may_be_class_codes_unless_the_user_has_spoken(options, is_warned, caplog):
    fit(measurements(lot=list("ABCDEFGHIJKL"), dose=[1, 2, 3]), k=2, **options)
    assert bool(warnings_in(caplog, "Analysed dose as numbers")) == is_warned


def test_a_bare_array_holds_no_class_codes(caplog):
    fit(measurements(dose=[1, 2, 3]).to_numpy(), k=2)
    assert not warnings_in(caplog)


def with_numbers(count, rows=40):
    return ["word"] * (rows - count) + [str(10 + i) for i in range(count)]


@pytest.mark.parametrize(("count", "is_warned"), [(3, False), (4, True)])
def test_a_text_column_gets_a_warning_if_a_tenth_of_its_cells_are_numbers(count, is_warned, caplog):
    fit(as_file(measurements(40, note=with_numbers(count))), k=2)
    said = f"Column 'note' is read as text, although {count} of its cells"
    assert [said in warning for warning in warnings_in(caplog)] == [True] * is_warned


def test_text_columns_with_numbers_share_one_warning(caplog):
    table = measurements(40, p=with_numbers(4), q=with_numbers(5), r=with_numbers(6), code=with_numbers(7))
    fit(as_file(table), k=2, type={"code": "text"})
    (warning,) = warnings_in(caplog, "read as text")
    assert "Columns 'p', 'q', 'r' are read as text, although 15 of their cells" in warning


@pytest.mark.parametrize(
    ("names", "said"),
    [(["mass"], "'mass' is read as text, but holds"), (["mass", "load"], "'mass', 'load' are read as text, but hold ")],
)
def test_columns_of_amounts_with_units_share_one_warning(names, said, caplog):
    fit(as_file(measurements(**{name: [f"{i} kg" for i in range(10, 34)] for name in names})), k=2)
    (warning,) = warnings_in(caplog, "amounts")
    assert said in warning
    assert "'10 kg'" in warning


def with_gaps(count, rows=25):
    table = measurements(rows)
    table.loc[: count - 1, "b"] = np.nan
    return table


@pytest.mark.parametrize(
    ("gaps", "missing", "said", "is_warned"),
    [
        (5, "drop", "Dropped 5 rows with missing values, leaving 20", False),
        (6, "drop", "Dropped 6 of 25 rows", True),
        (2, "mean", "Imputed 2 missing values with the mean", False),
        (1, "iterative", "Imputed 1 missing value from the components", False),
    ],
)
def test_the_log_counts_what_was_dropped_or_filled(gaps, missing, said, is_warned, caplog):
    fit(with_gaps(gaps), k=1, missing=missing)
    assert said in caplog.text
    assert bool(warnings_in(caplog)) == is_warned


def test_only_an_update_must_be_fitted_again_to_keep_incomplete_rows(caplog):
    model = fit(measurements(25), k=1, missing="drop", updatable=True)
    model.scores(with_gaps(6))
    update(model, with_gaps(7))
    in_projection, in_update = warnings_in(caplog, "To keep more")
    assert "again" not in in_projection
    assert "fit all the rows again" in in_update
    assert "Another 7 could not be checked" in caplog.text
