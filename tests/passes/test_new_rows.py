"""New rows are read and prepared as the fitted rows were."""

import pytest

from pca_cli import PcaError, fit
from tests.helpers import assert_close, warnings_in, write
from tests.passes.measurements import as_file, measurements


def refusal(model, data, **options):
    with pytest.raises(PcaError) as error:
        model.project(data, **options)
    return str(error.value)


def test_a_given_type_holds_for_a_column_that_new_rows_spell_in_another_case():
    model = fit(as_file(measurements(batch=[1, 2])), k=1, type={"batch": "text"})
    assert model.project(as_file(measurements(BATCH=[1, 2])))["BATCH"].tolist()[:2] == ["1", "2"]


def test_a_given_type_holds_for_a_column_that_the_model_computes():
    model = fit(measurements(batch=[1, 2]), k=1, set="lot = batch", exclude="batch", type={"lot": "text"})
    assert model.project(as_file(measurements(batch=[1, 2])))["lot"].tolist()[:2] == ["1", "2"]


def test_an_analysed_column_can_be_given_no_type_but_number():
    model = fit(measurements(), k=1)
    model.scores(measurements(), type={"a": "number"})
    assert "analyses 'a' as a number" in refusal(model, measurements(), type={"a": "text"})


def long_form(keys):
    sites = [f"site{i}" for i in range(8) for _ in keys]
    return measurements(len(sites), site=sites, probe=keys)[["site", "probe", "a"]]


@pytest.mark.parametrize(
    ("fitted", "new", "options", "remedy"),
    [
        (["K", "Cl"], ["K", "Cu"], {}, """where="`probe` not in ('Cu')", missing='mean'."""),
        (["K", "Cl"], ["K", "Cu"], {"missing": "mean"}, """where="`probe` not in ('Cu')"."""),
        (
            ["K", "Cl"],
            ["K", "Cu"],
            {"aggregate": "sum"},
            """where="`probe` not in ('Cu')".""",
        ),
        ([10, 20], [10, 30], {"missing": "mean"}, "where='`probe` not in (30)'."),
    ],
)
def test_a_new_key_in_place_of_a_fitted_one_may_be_a_misspelling(fitted, new, options, remedy):
    model = fit(long_form(fitted), k=1, by="site", pivot="probe=a", **options)
    assert remedy in refusal(model, long_form(new))


def test_a_new_key_beside_the_fitted_ones_is_only_pointed_out(caplog):
    model = fit(long_form(["K", "Cl"]), k=1, by="site", pivot="probe=a")
    assert len(model.scores(long_form(["K", "Cl", "Cu"]))) == 8
    assert warnings_in(caplog, "not scored: Cu")


def test_the_keys_of_a_pivot_keep_their_type():
    model = fit(long_form(["K", "Cl"]), k=1, by="site", pivot="probe=a")
    assert model.analysis.model.provenance.conventions.found_types == {"site": "text", "probe": "text"}


def test_the_model_records_its_grouping_and_the_types_given_to_columns_that_grouping_made():
    pivoted = fit(long_form(["K", "Cl", "Mg"]), k=1, by="site", pivot="probe=a", type={"Mg": "text"})
    assert pivoted.analysis.model.provenance.types == {"Mg": "text"}
    shaping = fit(measurements(lot=list("xyz")), k=1, by="lot", aggregate="sum").analysis.model.provenance.shaping
    assert (shaping.by, shaping.pivot) == (("lot",), None)


def test_a_key_that_the_model_computes_can_be_misspelled_too():
    model = fit(long_form(["K", "Cl"]), k=1, set="ion = probe", by="site", pivot="ion=a")
    assert "`ion` not in ('Cu')" in refusal(model, long_form(["K", "Cu"]))


def test_a_definition_that_the_model_has_is_not_applied_twice(caplog):
    model = fit(measurements(), k=1, set="a = 2 * a")
    once = model.scores(measurements())
    assert "only once" not in caplog.text
    assert_close(model.scores(measurements(), set="a=2*a"), once)
    assert "only once" in caplog.text


def test_a_definition_that_the_scores_do_not_need_is_skipped_if_its_column_is_absent():
    model = fit(measurements(site=["x", "y"]), k=1, set="place = site")
    assert model.project(measurements()).columns.tolist() == ["PC1"]


def test_all_the_absent_columns_of_the_definitions_are_named_at_once():
    model = fit(measurements(), k=1, set=["p = a / b", "q = c / d"], columns="p,q")
    assert "no column named a, c" in refusal(model, measurements()[["b", "d"]])


def test_a_headerless_model_needs_new_rows_of_the_same_width():
    rows = measurements()
    model = fit(as_file(rows, header=False), k=1)
    assert "5 columns" in refusal(model, as_file(rows.assign(extra=1.5), header=False))
    assert fit(rows, k=1).analysis.model.provenance.conventions.nameless_width is None


def test_after_decimal_commas_a_point_may_separate_thousands():
    new = write("a;b;c;d\n1.234;2.345;3.456;4.567\n", "new.csv")
    assert fit(as_file(measurements()), k=1).scores(new).shape == (1, 1)
    assert "decimal" in refusal(fit(as_file(measurements(), sep=";", decimal=","), k=1), new)


@pytest.mark.parametrize(("countries", "rows"), [(["NA", "DE", "FR"], 24), (["north", "south"], 12)])
def test_na_is_a_level_in_new_rows_if_it_was_one_in_the_fit(countries, rows):
    model = fit(as_file(measurements(area=countries)), k=1, set="known = not missing(area)", exclude="known")
    assert len(model.scores(as_file(measurements(area=["NA", "DE"])), where="not missing(area)")) == rows


def test_new_rows_need_no_weights():
    model = fit(measurements(w=[1, 2]), k=1, row_weights="w")
    assert_close(model.scores(measurements()), model.scores())


def test_a_level_that_the_fit_did_not_see_is_treated_as_missing(caplog):
    model = fit(measurements(site=["x", "y"]), k=1, categorical="site", missing="mean")
    scores = model.scores(measurements(site=["x", "z"]))
    assert warnings_in(caplog, "treated as missing: site=z")
    assert_close(scores, model.scores(measurements(site=["x", ""])))


@pytest.mark.parametrize(
    ("options", "is_reshaped"), [({}, False), ({"transpose": True}, True), ({"by": "lot", "aggregate": "sum"}, True)]
)
def test_scores_line_up_with_a_callers_frame_unless_it_is_reshaped(options, is_reshaped):
    table = measurements(6, lot=list("uvwxyz"))
    assert fit(table, k=1, **options).analysis.data.has_the_callers_rows != is_reshaped


def test_rows_that_are_filtered_out_of_a_file_get_no_scores():
    assert len(fit(as_file(measurements(site=["x", "y"])), k=1, where="site == 'x'").scores()) == 12


def test_groups_that_span_files_have_one_source():
    rows = measurements(lot=list("uvwxyz"))
    paths = as_file(rows[:12], "a.csv"), as_file(rows[12:], "b.csv")
    assert fit(*paths, k=1).analysis.data.sources == ["a.csv", "b.csv"]
    assert fit(*paths, k=1, by="lot", aggregate="mean").analysis.data.sources == ["a.csv, b.csv"]
