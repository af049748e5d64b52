"""Tables of the wrong shape: variables in rows, a matrix of correlations, and long form."""

import re

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.checks.long_form import refuse_long_form
from pca_cli.tables.checks.matrix import check_for_matrix
from pca_cli.tables.checks.orientation import check_orientation, wavelength_column
from pca_cli.tables.checks.registry import check_first_rows
from pca_cli.values import replace
from tests.tables.small_tables import as_csv, head_evidence, reshaped, table_of

GENES = {"gene": ["a", "b", "c", "d"], "s1": [1, 2, 3, 4]}


def orientation_problems(columns, **schema):
    return [failed.problem for failed in check_orientation(head_evidence(table_of(columns, **schema)))]


@pytest.mark.parametrize(
    ("name", "labels", "reason"),
    [
        ("gene", ["a", "b", "c", "d"], "'gene' names them"),
        ("gene", ["a", "b", "a", "b"], None),
        ("gene", [1.5, 2.5, 3.5, 4.5], None),
        ("x", ["a", "OTU_1", "OTU_2", "OTU_3"], "such as 'OTU_1'"),
        ("x", ["a", "b", "OTU_2", "OTU_3"], None),
        ("x", ["a", "b", "TP53", "GAPDH"], "such as 'TP53'"),
        ("x", ["a", "b", "c", "GAPDH"], None),
    ],
)
def test_rows_are_genes_by_the_name_or_the_labels_of_a_column(name, labels, reason):
    problems = orientation_problems({name: labels, "s1": [1, 2, 3, 4]})
    assert [reason in problem for problem in problems] == ([True] if reason else [])


@pytest.mark.parametrize("schema", [{"transposed_from": ("gene",)}, {"is_all_measurements": True}, {"is_sparse": True}])
def test_a_transposed_bare_or_sparse_table_has_the_orientation_that_it_was_given(schema):
    assert not check_first_rows(head_evidence(table_of(GENES, **schema)))
    assert wavelength_column(table_of({"nm": range(400, 410)}, **schema)) is None


def test_groups_are_not_checked_for_their_orientation():
    table = table_of(GENES)
    table.outline = replace(table.outline, is_grouped=True)
    assert not check_first_rows(head_evidence(table))


@pytest.mark.parametrize(
    ("periods", "series", "are_series"),
    [
        (["2020", "2021"], "abc", True),
        (["2020Q4", "2021Q1"], "abc", True),
        (["2020M12", "2021M01"], "abc", True),
        (["height", "weight"], "abc", False),
        (["2020", "2021"], "aab", False),
        (["2020", "2021"], "ab", False),
    ],
)
def test_one_country_has_a_series_in_each_row_by_year_quarter_or_month(periods, series, are_series):
    labels = {"Country Name": ["Chad"] * len(series), "Country Code": ["TCD"] * len(series)}
    columns = labels | {"Series Name": series, "Series Code": series} | dict.fromkeys(periods, range(len(series)))
    assert any("'Series Name' names them" in problem for problem in orientation_problems(columns)) == are_series


UNEVEN = [400, 401, 405, 420, 421, 450, 470, 500]


@pytest.mark.parametrize(
    ("name", "cells", "is_axis"),
    [
        ("wavelength", UNEVEN, True),
        ("wavelength", UNEVEN[::-1], True),
        ("wavelength", UNEVEN[:7], False),
        ("wavelength", [*UNEVEN, 480], False),
        ("wavelength", [*UNEVEN, "end"], False),
        ("wavelength", [], False),
        ("x", range(400, 416, 2), False),
        ("x", ["Group", *range(400, 416, 2)], True),
        ("x", ["Group", *range(400, 408)], True),
        ("x", ["Group", *range(2, 18, 2)], True),
        ("x", ["Group", 400, 410, 420.5, 430, 440, 450, 460, 470], True),
        ("x", ["Group", *UNEVEN], False),
        ("x", [*"abcd", *range(400, 416, 2)], False),
        pytest.param("x", ["Group", *range(1, 9)], False, id="row numbers"),
        pytest.param("x", ["Group", *range(2001, 2009)], False, id="years"),
        pytest.param("x", ["Group", *range(45000, 45056, 7)], False, id="dates in a spreadsheet"),
    ],
)
def test_a_first_column_lists_wavelengths_by_its_name_or_by_its_even_steps(name, cells, is_axis):
    assert wavelength_column(table_of({name: cells})) == (name if is_axis else None)


CORRELATIONS = np.array([[1, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 1]])
COVARIANCES = CORRELATIONS * np.outer([2, 30, 10], [2, 30, 10])


def matrix_kind(rows, labels=None, **schema):
    """Return what the check calls a table of these rows, or None if it passes."""
    columns = dict(zip("abcdef", zip(*rows, strict=True), strict=False))
    table = table_of({"variable": labels, **columns} if labels else columns, **schema)
    problems = [failed.problem for failed in check_for_matrix(head_evidence(table, list(columns)))]
    return re.search("triangle|correlation|covariance", problems[0])[0] if problems else None


def changed(matrix, cell, value):
    matrix = matrix.copy()
    matrix[cell] = value
    return matrix


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        pytest.param(CORRELATIONS, "correlation", id="correlations"),
        pytest.param(COVARIANCES, "covariance", id="covariances"),
        pytest.param(changed(COVARIANCES, (0, 1), 30.1), "covariance", id="rounded"),
        pytest.param(changed(COVARIANCES, (0, 1), 35), None, id="not symmetric"),
        pytest.param(np.where(np.tri(3), np.nan, 1) * COVARIANCES, None, id="no diagonal"),
        pytest.param(np.ones((3, 3)) * 4, "covariance", id="perfectly correlated"),
        pytest.param([[1, 5, 2], [5, 1, 3], [2, 3, 1]], None, id="too large for covariances"),
        pytest.param(-COVARIANCES, None, id="negative variances"),
        pytest.param(CORRELATIONS[:2, :2], None, id="two rows"),
    ],
)
def test_a_symmetric_table_is_a_matrix_if_its_diagonal_could_hold_variances(rows, kind):
    assert matrix_kind(rows) == kind


@pytest.mark.parametrize(
    ("labels", "kind"),
    [([*"ABC", "mean"], "covariance"), ([*"wxyz"], None), ([*"abc", *["more"] * 20], None), ([*"xyz"], "covariance")],
)
def test_a_matrix_with_extra_rows_must_have_few_of_them_and_be_labelled_like_its_columns(labels, kind):
    assert matrix_kind([*COVARIANCES, *[[5, 6, 7]] * (len(labels) - 3)], labels) == kind


TRIANGLE = [["-", "", "", ""], [".5*", "-", "", ""], [".2", "-.3**", "-", ""], [".1", ".4", ".6*", "-"]]
SHORT_TRIANGLE = [["1", "", "", ""], [".5*", "1", "", ""], [".2", ".3*", "1", ""]]


@pytest.mark.parametrize(
    ("rows", "has_header", "kind"),
    [
        pytest.param(TRIANGLE, True, "triangle", id="from a journal"),
        pytest.param(TRIANGLE, False, "triangle", id="with no header"),
        pytest.param([[1, 2, 3, 4], *TRIANGLE], False, "triangle", id="below numbers that were taken for data"),
        pytest.param([[1, 2, 3, 4], *SHORT_TRIANGLE], False, "triangle", id="short, below such numbers"),
        pytest.param(SHORT_TRIANGLE, False, "triangle", id="short, with no header"),
        pytest.param([[1, 2, 3, 4], *TRIANGLE], True, None, id="below a row of numbers"),
        pytest.param([*TRIANGLE[:3], ["5", "4", "6", "-"]], True, None, id="with larger values"),
        pytest.param([*TRIANGLE, *[TRIANGLE[3]] * 2], True, None, id="series that start in turn"),
        pytest.param([["", "", "", ""], *TRIANGLE], True, None, id="starting too low"),
    ],
)
def test_a_staircase_of_correlations_is_a_triangle(rows, has_header, kind):
    assert matrix_kind(rows, has_header=has_header) == kind


SITES = ["A", "A", "B", "B", "C", "C"]
METALS = ["Cu", "Zn"] * 3
AMOUNTS = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]
AGREEMENT = ["Agree", "Disagree", "Neutral", "Agree", "Disagree", "Neutral"]


def pivot_advice(**columns):
    """Return the options that are advised for a table in long form, or None if the table is accepted."""
    try:
        refuse_long_form(head_evidence(reshaped(as_csv(**columns))))
    except PcaError as error:
        return re.search(r"so give (.*?)\. ", str(error))[1]
    return None


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"site": SITES, "metal": METALS, "ppm": AMOUNTS}, "by='site', pivot='metal=ppm'"),
        ({"analyte": METALS, "site": SITES, "ppm": AMOUNTS}, "by='site', pivot='analyte=ppm'"),
        ({"site": SITES, "analyte": METALS, "value": AMOUNTS, "error": AMOUNTS}, "by='site', pivot='analyte=value'"),
        ({"site": SITES, "analyte": METALS, "ppm": AMOUNTS, "error": AMOUNTS}, None),
        ({"site": SITES, "metal": METALS, "value": AMOUNTS, "error": AMOUNTS}, None),
        ({"site": SITES, "analyte": METALS, "value": AMOUNTS} | dict.fromkeys("abcd", AMOUNTS), None),
        ({"metal": METALS, "ppm": AMOUNTS}, None),
        ({"analyte": METALS, "ppm": AMOUNTS}, "by='COLUMN', pivot='analyte=ppm', aggregate='mean'"),
        ({"analyte": list("abcdef"), "ppm": AMOUNTS}, None),
        ({"analyte": ["Cu"] * 6, "ppm": AMOUNTS}, None),
    ],
)
def test_long_form_has_one_column_of_values_and_a_key_that_repeats(columns, advice):
    assert pivot_advice(**columns) == advice


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param({"unit": ["mg", "g"] * 3}, id="fixed by the key"),
        pytest.param({"town": ["x", "x", "y", "y", "z", "z"]}, id="a second name for the site"),
        pytest.param({"record": list("uvwxyz")}, id="different in every row"),
        pytest.param({"remark": ["", "", "wet", "wet", "dry", "dry"]}, id="with blanks"),
    ],
)
def test_columns_that_do_not_identify_a_row_are_left_out_of_the_advice(extra):
    assert pivot_advice(site=SITES, analyte=METALS, **extra, ppm=AMOUNTS) == "by='site', pivot='analyte=ppm'"


def test_a_key_without_a_telling_name_is_the_column_that_tells_rows_apart():
    advice = pivot_advice(site=SITES, metal=METALS, coast=["east"] * 4 + ["west"] * 2, ppm=AMOUNTS)
    assert advice == "by='site', pivot='metal=ppm'"


def test_an_id_for_each_row_is_advised_if_nothing_else_tells_rows_apart():
    assert pivot_advice(record=list("uvwxyz"), analyte=METALS, ppm=AMOUNTS) == "by='record', pivot='analyte=ppm'"


def test_replicates_are_offered_a_mean():
    advice = pivot_advice(site=SITES * 2, analyte=METALS * 2, ppm=AMOUNTS * 2)
    assert advice == "by='site', pivot='analyte=ppm', aggregate='mean'"


@pytest.mark.parametrize(
    ("answers", "number", "key", "is_long"),
    [
        (AGREEMENT, "age", "q3", False),
        (AGREEMENT, "value", "q3", False),
        (AGREEMENT, "age", "variable", True),
        (["Oslo", "Rome", "Bern"] * 2, "age", "q3", False),
        (["Oslo", "Rome", "Bern"] * 2, "value", "q3", True),
    ],
)
def test_a_questionnaire_with_one_number_is_not_in_long_form(answers, number, key, is_long):
    columns = {"q1": answers * 4, "q2": answers[::-1] * 4, key: ["a", "b", "c"] * 8, number: AMOUNTS * 4}
    assert bool(pivot_advice(**columns)) == is_long


@pytest.mark.parametrize(("key", "is_long"), [("trait", True), ("colour", False)])
def test_many_independent_categories_are_in_long_form_only_with_a_named_key(key, is_long):
    names = [*"abcdefg", key]
    columns = {name: [f"{name}{row >> bit & 1}" for row in range(256)] for bit, name in enumerate(names)}
    assert bool(pivot_advice(**columns, size=np.arange(256) / 2)) == is_long


def test_a_column_that_is_blank_in_places_cannot_identify_the_rows():
    advice = pivot_advice(remark=["", "", "wet", "wet", "dry", "dry"], site=SITES, analyte=METALS, ppm=AMOUNTS)
    assert advice == "by='site', pivot='analyte=ppm'"


def test_a_named_axis_may_be_stored_as_numbers():
    assert wavelength_column(table_of({"nm": UNEVEN}, stored_as_text=np.array([False]))) == "nm"
