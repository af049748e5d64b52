"""Which columns of a file --transpose takes for samples, and which column names the variables."""

import shlex

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.notes import Notes
from pca_cli.tables.opening import open_table
from pca_cli.tables.reshaping import transposing
from pca_cli.tables.reshaping.samples import check_sample_scales, sample_columns
from pca_cli.tables.schema import Declared
from pca_cli.wording import COMMAND, using_interface
from tests.helpers import small_blocks, warnings_in, write
from tests.tables.small_tables import as_csv, read, reshaped, table_of

SAMPLES = {"s1": [1.5, 7.5, 2.5], "s2": [2.5, 8.5, 4.5]}


def transposed(text, expected=(), name="data.csv", **reading):
    settings = ReadSettings(transpose=True, **reading)
    return open_table([write(text, name)], settings, Expected(names=expected)).first


def samples_of(table):
    return table.head(0).texts


def variables_of(table):
    return list(table.names[1:])


@pytest.mark.parametrize(
    ("columns", "samples"),
    [
        ({"Length": [9, 8], "Start Site": [1, 2], "gene_id": [5, 6], "site": [3, 4]}, ["site"]),
        ({"start": [1, 5], "end": [3, 9]}, []),
        ({"start": [1, 5], "end": [3, 2]}, ["start", "end"]),
        ({"start": [1, 5], "end": [3, 2], "strand": ["+", "+"]}, []),
        ({"symbol": ["x", "y"], "empty so far": ["", ""]}, ["empty so far"]),
        ({"Intensity A": [1, 2], "Intensity B": [3, 4]}, ["Intensity A", "Intensity B"]),
        ({"LFQ intensity A": [1, 2]}, ["LFQ intensity A"]),
    ],
)
def test_columns_that_describe_the_variables_are_not_samples(columns, samples):
    table = table_of(columns | {"s1": [1, 2]})
    assert sample_columns(table, table.names, (), ()) == [*samples, "s1"]


def test_in_maxquant_output_only_the_columns_with_a_sample_prefix_are_samples():
    table = table_of(dict.fromkeys(["Peptides", "Score", "Intensity L", "Intensity A", "Intensity B"], (1, 2)))
    assert sample_columns(table, table.names, (), ()) == ["Intensity A", "Intensity B"]


def test_rows_overrides_the_guess_and_exclude_is_logged(caplog):
    table = table_of(dict.fromkeys(["Length", "s1", "s2", "s3"], (1, 2)))
    assert sample_columns(table, table.names, ["Length,s1,s2"], ["s2"]) == ["Length", "s1"]
    (message,) = caplog.messages
    assert message.endswith("(text or excluded): s2.")


def test_if_rows_matches_no_sample_all_are_kept_so_that_the_error_can_list_them(caplog):
    table = table_of(SAMPLES)
    assert sample_columns(table, table.names, ["s9"], ()) == ["s1", "s2"]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("sizes", "outlying"),
    [
        pytest.param([10, 10, 10, 600], "d", id="sixty times larger"),
        pytest.param([10, 10, 10, 400], None, id="forty times larger"),
        pytest.param([0.1, 10, 10, 10, 2000], "a,e", id="smaller and larger"),
        pytest.param([10, 10, 600], None, id="three samples"),
        pytest.param([0, 10, 10, 10, 10], None, id="all zeros"),
        pytest.param([1, 3, 10, 30, 1000], None, id="samples that vary widely"),
    ],
)
def test_a_column_on_another_scale_may_be_no_sample(sizes, outlying):
    values = np.outer(sizes, [0.5, -1.5, np.nan])
    failed = list(check_sample_scales(values, list("abcde"), "t.csv"))
    assert [check.remedy.split("'")[1] for check in failed] == ([outlying] if outlying else [])
    assert all(("The same holds for e" in check.problem) == (outlying == "a,e") for check in failed)


def test_many_columns_on_another_scale_are_all_named_since_drop_rows_takes_no_range():
    names = [f"s{i}" for i in range(50)]
    (failed,) = check_sample_scales(np.array([[1000]] * 20 + [[1]] * 30), names, "t.csv")
    assert failed.remedy.split("'")[1].split(",") == names[:20]


def test_the_scale_of_a_sample_is_the_mean_size_of_its_values():
    (failed,) = check_sample_scales(np.array([[1, 3], [2, 2], [-3, 1], [400, np.nan]]), list("abcd"), "t.csv")
    assert "about 400, and theirs about 2" in failed.problem


@pytest.mark.parametrize(
    ("reading", "fails"), [({}, True), ({"drop_rows": ("big",)}, False), ({"rows": ("*",)}, False)]
)
def test_a_sample_on_another_scale_is_let_be_once_the_user_has_chosen(reading, fails):
    columns = {"gene": "abc", "big": [900, 800, 500], **SAMPLES, "s3": [2, 6, 3], "s4": [3, 7, 1]}
    table = transposed(as_csv(**columns), **reading)
    assert bool(list(table.failed_checks(Notes(), table.names))) == fails


@pytest.mark.parametrize(
    ("name", "cells", "names_the_variables", "warning"),
    [
        ("label", ["x", "y", "z"], True, None),
        ("label", ["x", "y", 3], True, None),
        ("id", [1.5, 0.5, 2.5], True, None),
        ("gene", [1.5, 0.5, 2.5], True, None),
        ("wavelength", [400.5, 401.5, 402.5], True, None),
        ("wavelength", [400.5, 402.5, 401.5], False, "for a sample"),
        ("first", [0.5, 1.5, 2.5], True, "for the variables' names"),
        ("first", [2.5, 1.5, 0.5], True, "for the variables' names"),
        ("first", [30, 10, 20], True, "for the variables' names"),
        ("first", [30, 10, 30], False, "for a sample"),
        ("first", [1.5, 0.5, 2.5], False, "for a sample"),
    ],
)
def test_the_first_column_names_the_variables_unless_it_looks_measured(
    name, cells, names_the_variables, warning, caplog
):
    table = transposed(as_csv(**{name: cells}, **SAMPLES))
    assert variables_of(table) == (list(map(str, cells)) if names_the_variables else ["x1", "x2", "x3"])
    assert samples_of(table) == (["s1", "s2"] if names_the_variables else [name, "s1", "s2"])
    assert [warning in text for text in warnings_in(caplog)] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("labels", "variables"),
    [
        ({"land": "ccc", "code": "kkk", "series": "xyz"}, ["x", "y", "z"]),
        ({"land": "cde", "series": "xyz"}, ["c", "d", "e"]),
        ({"land": "ccc", "series": "xy3"}, ["c", "c_2", "c_3"]),
        ({"land": "ccc", "s0": [1, 2, 3], "series": "xyz"}, ["c", "c_2", "c_3"]),
        ({"gene": "ccc", "series": "xyz"}, ["c", "c_2", "c_3"]),
        ({"id": "ccc", "series": "xyz"}, ["c", "c_2", "c_3"]),
    ],
)
def test_a_first_column_with_one_label_gives_way_to_a_later_column_of_names(labels, variables):
    assert variables_of(transposed(as_csv(**labels, **SAMPLES))) == variables


def test_blank_and_repeated_names_are_made_distinct(caplog):
    assert variables_of(transposed(as_csv(gene=["a", "", "a"], **SAMPLES))) == ["a", "x2", "a_2"]
    (warning,) = warnings_in(caplog)
    assert warning.endswith(": a_2.")


@pytest.mark.parametrize(
    ("text", "samples"),
    [("a,1\nb,2\nc,4\n", ["liver"]), ("gene,n\na,1\nb,2\n", ["n"]), ("a,1,5\nb,2,6\nc,4,8\n", ["x2", "x3"])],
)
def test_a_lone_sample_without_a_header_is_named_after_its_file(text, samples):
    assert samples_of(transposed(text, name="liver.csv")) == samples


def test_values_and_text_keep_their_places_through_many_blocks(caplog):
    rows = [f"g{i},{i},,{i + 100}\n" for i in range(20)]
    with small_blocks(60, head=60):
        table = transposed("".join(["gene,s1,blank,s2\n", *rows, "diet,hay,,oats\n"]))
    columns = read(table, "g0", "g19", others=["sample", "diet"])
    assert columns == {"g0": [0, 100], "g19": [19, 119], "sample": ["s1", "s2"], "diet": ["hay", "oats"]}
    assert "(text or empty): blank." in caplog.text


def test_a_place_is_given_as_the_file_has_it():
    origin = transposed(as_csv(gene="abc", **SAMPLES)).origin
    assert origin.place(1, "c") == "data.csv, line 4, column 's1'"
    assert origin.place(2) == "data.csv, column 's2'"
    assert origin.line_name(1) == "column 's1'"


def test_names_shows_another_column_in_place_of_the_ids():
    table = transposed(as_csv(gene="abc", symbol="xyz", **SAMPLES), names="symbol")
    assert [table.schema[name].label for name in "abc"] == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("expected", "variables"), [(("a", "b"), ["a", "b"]), (("a", "b", "Total"), ["a", "b", "Total"])]
)
def test_a_row_of_totals_is_left_out_unless_the_model_analyses_it(expected, variables):
    assert variables_of(transposed("gene,s1,s2\na,1,2\nb,3,5\nTotal,4,7\n", expected)) == variables


def test_an_unlabelled_sum_fails_only_if_it_is_analysed():
    table = transposed("gene,s1,s2,s3\na,1,2,3\nreads,6,14,12\nb,3,5,4\nc,2,7,5\n")
    (failed,) = table.failed_checks(Notes(), ["a", "reads"])
    assert "line 3: the row 'reads'" in failed.problem
    assert not list(table.failed_checks(Notes(), ["a", "b"]))


@pytest.mark.parametrize(
    ("key", "expected", "variables"),
    [
        ("Protein IDs", (), ["p1"]),
        ("Protein IDs", ("p1", "p3"), ["p1", "p3"]),
        ("name", (), ["p1", "REV__p2", "p3"]),
    ],
)
def test_decoys_are_left_out_of_maxquant_output_unless_the_model_analyses_them(key, expected, variables):
    text = as_csv(**{key: ["p1", "REV__p2", "p3"]}, **SAMPLES, Contaminant=["", "", "+"])
    assert variables_of(transposed(text, expected)) == variables


def test_a_file_without_rows_cannot_be_transposed():
    with pytest.raises(PcaError, match="0 rows"):
        transposed("gene,s1,s2\n")


def test_dropping_one_sample_does_not_hide_another_on_a_different_scale():
    columns = {"gene": "abc", "big": [900, 800, 500], **SAMPLES, "s3": [2, 6, 3], "s4": [3, 7, 1]}
    (failed,) = transposed(as_csv(**columns), drop_rows=("s1",)).failed_checks(Notes(), ())
    assert "'big'" in failed.problem


def test_a_column_that_is_declared_to_hold_groups_is_no_sample():
    table = table_of({"lot": [1, 2], "s1": [1, 2]}, declared={"lot": Declared("group")})
    assert sample_columns(table, table.names, (), ()) == ["s1"]


@pytest.mark.parametrize(
    ("index", "variables"),
    [
        (pd.Index(["x", "y", "z"]), ["x", "y", "z"]),
        (pd.Index([7, 5, 9], name="probe"), ["7", "5", "9"]),
        (pd.Index([7, 5, 9]), ["a", "b", "c"]),
    ],
)
def test_the_index_of_a_frame_names_the_variables_unless_it_is_bare_numbers_beside_names(index, variables):
    data = pd.DataFrame({"name": list("abc"), **SAMPLES}, index=index)
    assert variables_of(reshaped(data, transpose=True)) == variables


def test_with_annotations_the_names_are_not_sought_in_the_file():
    assert variables_of(transposed(as_csv(gene="abc", **SAMPLES), names="symbol", annotations="other.csv")) == list(
        "abc"
    )


@pytest.mark.parametrize(("name", "item"), [("big", "'big'"), ("Ann's", shlex.quote("Ann's"))])
def test_the_name_of_a_column_on_another_scale_can_be_pasted_into_a_shell(name, item):
    with using_interface(COMMAND):
        (failed,) = check_sample_scales(np.array([[1], [1], [1], [900]]), [*"abc", name], "t.csv")
    assert failed.remedy.endswith(f"--drop-rows {item}")


def test_transposing_asks_for_about_sixteen_bytes_for_each_cell(monkeypatch):
    sizes = []
    monkeypatch.setattr(transposing, "require_memory", lambda size, *_: sizes.append(size))
    transposed("gene,s1,s2\n" + "".join(f"g{i},1,2\n" for i in range(10, 60)))
    assert sizes == [pytest.approx(16 * 50 * 2, rel=0.1)]
