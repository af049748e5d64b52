"""The report's account of what was analysed, left out and done."""

import numpy as np
import pandas as pd

from pca_cli.results.report.methods import methods_paragraph
from pca_cli.results.report.prose import opening_paragraphs
from pca_cli.results.report.scope import scope_paragraphs
from pca_cli.values import replace
from tests.helpers import save, write
from tests.results.report.pages import analysis_of, findings_of, frame, uncorrelated

MATRIX = uncorrelated(30, 4) * [4, 3, 2, 1] + 20
SITES = [f"s{i}" for i in range(30)]


def account(data, **options):
    """Return the paragraphs below the score plot, and the methods."""
    analysis = analysis_of(data, **{"k": 1} | options)
    findings = findings_of(analysis)
    return " ".join(scope_paragraphs(analysis, findings)), methods_paragraph(analysis, findings)


def test_every_row_that_was_left_out_is_counted_under_its_own_reason():
    matrix = MATRIX.copy()
    matrix[10:13, 0] = np.nan
    weights = [1] * 25 + [0] * 5
    path = save(matrix, site=SITES, lot=["a", "b", "b"] + ["a"] * 27, w=weights)
    scope, methods = account(path, drop_rows="s0", where="lot == 'a'", missing="drop", row_weights="w")
    reasons = (
        "1 row by label; 2 of 29 rows by the filter; 3 of 27 rows for missing values; 5 rows with a weight of zero"
    )
    assert f"Left out of the fit: {reasons}." in scope
    assert "covers 19 rows" in scope
    assert "filled" not in scope
    assert "Any rows with missing values were left out." in methods
    assert "Rows were weighted by w." in methods
    assert "new data" not in methods
    assert "  " not in methods


def test_steps_are_told_in_their_order():
    table = frame(MATRIX, day=range(30), lot=list("ab") * 15, heat=uncorrelated(30, 1, 5)[:, 0], arm=list("ppq") * 10)
    options = {"transform": "log", "diff": "day", "remove": "lot,heat", "protect": "arm", "top": 3}
    scope, methods = account(table.assign(w=[1] * 28 + [0] * 2), **options, row_weights="w", where="v0 > 0")
    assert "27 rows and the 3 most variable of 4 variables." in scope
    assert "logarithms, then replaced by their changes from one day to the next, then corrected" in scope
    assert "corrected for lot and heat." in scope
    assert "fit: the earliest row, which has no earlier one to be compared with; 2 rows with a weight of zero." in scope
    assert "logarithms. Each row was replaced by its change from the previous row in day" in methods
    assert "lot (groups) and heat (a slope) were removed by linear regression, while keeping those of arm." in methods
    assert "The 3 variables of highest variance were kept, of 4." in methods


def test_a_category_counts_as_one_variable_and_is_not_called_an_other_column():
    table = frame(MATRIX, site=SITES, soil=["clay", "sand", "peat"] * 10, w=1.5)
    scope, methods = account(table, categorical="soil", row_weights="w")
    assert "30 rows and 5 variables. The values were standardised. 1 component holds" in scope
    assert "not tested against chance" in scope
    assert "describe the rows: w." in scope
    assert "Left out" not in scope
    assert "centred and standardised. The categories in soil were coded" in methods


def test_groups_count_the_rows_and_the_missing_cells_that_went_into_them():
    matrix = MATRIX.copy()
    matrix[:2, 0] = np.nan
    table = frame(matrix, site=SITES[:10] * 3, lot=["a"] * 29 + ["b"])
    scope, methods = account(table, by="site", aggregate="median", missing="mean", where="lot == 'a'", set="v1=v1*2")
    assert "10 rows and 4 variables. Each row holds the medians for one site." in scope
    assert "1 of 30 input rows by the filter. The medians leave out 2 missing values." in scope
    assert "filled" not in scope
    assert "These columns were computed: v1=v1*2." in methods
    assert "grouped by site. The median of each group was taken." in methods


def test_a_pivot_names_its_key_and_its_values():
    long = frame(MATRIX, site=SITES).melt("site", var_name="metal", value_name="ppm")
    long.loc[:1, "ppm"] = np.nan
    scope, methods = account(long, by="site", pivot="metal=ppm", missing="iterative")
    assert "Each row holds the values for one site." in scope
    assert "2 missing values were imputed from the components." in scope
    assert "leave out" not in scope
    assert "Each level of metal became a variable, with its numbers from the column ppm." in methods


def test_the_way_that_cells_were_read_is_stated():
    path = write("q,x\nlow,<0.5\nhigh,2.5\nlow,1.5\nhigh,4.5\n")
    _, methods = account(path, likert="low,high", below_limit="half", k=2)
    assert "taken as half of that limit. The answers in q were scored as low = 1, high = 2." in methods
    assert "Rows were flagged by Hotelling's T², at" in methods


def test_a_transposed_table_with_too_few_samples_claims_no_check_for_outliers():
    scope, methods = account(write("gene,a,b\ng1,1,2\ng2,5,3\ng3,7,4\n"), transpose=True)
    assert "2 samples and 3 genes" in scope
    assert "The table was transposed." in methods
    assert "flagged" not in methods


def test_the_rows_that_a_robust_fit_left_out_are_counted():
    matrix = MATRIX.copy()
    matrix[:2] += 300
    scope, methods = account(pd.DataFrame(matrix).add_prefix("v"), robust=True, k=2)
    assert "Left out of the fit: 2 rows that the robust fit found to be outlying." in scope
    assert "A robust search left 2 rows out of the fit." in methods


def test_parallel_analysis_is_mentioned_only_where_it_supports_fewer_components():
    analysis = analysis_of(frame(MATRIX, lot=list("ab") * 15), k=2, remove="lot")
    findings = findings_of(analysis)

    def first_paragraph(above_chance, independent_rows=None):
        changed = replace(findings, above_chance=above_chance, independent_rows=independent_rows)
        return scope_paragraphs(analysis, changed)[0]

    assert first_paragraph(2).endswith("of the variance.")
    assert "supports only 1." in first_paragraph(1)
    assert first_paragraph(0).endswith("with chance, supports none.")
    assert "about 12 independent ones" in first_paragraph(0, 12.3)
    assert "removed by linear regression." in methods_paragraph(analysis, findings)


def test_the_methods_credit_each_solver_and_rule_with_its_own_part():
    analysis = analysis_of(frame(MATRIX), k="auto", min_k=3, updatable=True, where="v0 > 0")
    findings = findings_of(analysis)
    model = replace(analysis.model, provenance=replace(analysis.model.provenance, iterations=(5, 5, 0)))
    methods = methods_paragraph(replace(analysis, model=model), findings)
    assert findings.above_chance == 0
    assert "Before any updates, the fit used only" in methods
    assert "eigendecomposition found 1 component. Gradient ascent on the projected variance found 2" in methods
    assert methods.count("Horn's") == 1


def test_one_rotated_component_is_not_called_rotated():
    analysis = analysis_of(frame(MATRIX + MATRIX[:, :1] * 3), k=1, rotate="varimax")
    findings = findings_of(analysis)
    said = [*opening_paragraphs(analysis, findings), *scope_paragraphs(analysis, findings)]
    assert "rotated" not in " ".join([*said, methods_paragraph(analysis, findings)])
