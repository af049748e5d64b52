"""Columns that --meta, --source, --set and --likert add or replace, and the checking of their cells."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Request
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.columns.column import Role
from pca_cli.tables.reshaping.checking import Checked, Tally
from pca_cli.tables.reshaping.joining import MAX_EXAMPLES, Joined
from pca_cli.tables.reshaping.lookup import Lookup
from pca_cli.tables.reshaping.placeholders import WithPlaceholders
from pca_cli.tables.table import Pass
from tests.helpers import analyse, small_blocks, warnings_in, write
from tests.tables.small_tables import as_csv, blocks_of, notes_of, read, reshaped, table_of

META = "id,diet,age\nc,hay,3\nb,oats,2\na,corn,1\n"


def joined(*ids_by_file, meta=META):
    files = [as_csv(id=ids, x=np.arange(len(ids)) + 0.5) for ids in ids_by_file]
    return reshaped(*files, meta=write(meta, "meta.csv"))


def test_rows_are_joined_by_id_and_a_perfect_match_gets_no_warning(caplog):
    table = joined("ab", "c")
    assert read(table, "age", others=["diet"]) == {"age": [1, 2, 3], "diet": ["corn", "oats", "hay"]}
    assert table.head_of("diet").texts == ["corn", "oats"]
    assert not warnings_in(caplog)


def test_unmatched_repeated_and_unused_ids_each_get_one_warning_for_all_the_files(caplog):
    assert read(joined("abx", "ayx"), "age") == {"age": [1, 2, None, 1, None, None]}
    unmatched, repeated, unused = warnings_in(caplog)
    assert unmatched.endswith("3 rows, left blank: 'x', 'y'.")
    assert repeated.endswith("meta.csv: a.")
    assert unused.endswith("not in the data: c.")


@pytest.mark.parametrize("count", [MAX_EXAMPLES, MAX_EXAMPLES + 1])
def test_a_list_of_unmatched_ids_shows_whether_it_is_complete(count, caplog):
    read(joined("abc", [f"x{i}" for i in range(count)]), "age")
    (warning,) = warnings_in(caplog)
    assert warning.count("'x") == MAX_EXAMPLES
    assert ("…" in warning) == (count > MAX_EXAMPLES)


def test_a_path_matches_the_longest_id_that_it_starts_with(caplog):
    table = joined(["s1"], ["bam/s1.rep.sorted.bam"], meta="id,age\ns1,1\ns1.rep,2\n")
    assert read(table, "age") == {"age": [1, 2]}
    (warning,) = warnings_in(caplog)
    assert "'bam/s1.rep.sorted.bam' does 's1.rep'" in warning


def test_it_is_an_error_if_no_id_matches():
    with pytest.raises(PcaError, match=r"The data has 'x', 'y', and meta.csv has c, b, a"):
        joined("xy")


def test_the_column_that_is_named_like_the_ids_is_the_key_and_otherwise_the_first_label():
    meta = write("tag,age\n7,1\n9,2\nb,3\n", "meta.csv")
    by_name = reshaped("name,tag,x\na,9,1\nb,7,2\n", meta=meta)
    assert read(by_name, "age") == {"age": [2, 1]}
    assert by_name.schema["tag"].role is Role.KEY
    assert read(reshaped("name,x\na,1\nb,2\n", meta=meta), "age") == {"age": [None, 3]}
    with pytest.raises(PcaError, match="no column to match 'tag'"):
        reshaped("x,y\n1.5,2\n3.5,4\n", meta=meta)


def test_ids_keep_their_rows_through_the_blocks_of_a_long_lookup():
    ids = [f"s{i}" for i in range(30)]
    with small_blocks(50, head=50):
        lookup = Lookup(write(as_csv(id=ids, age=range(30))), "utf-8", "--meta")
    assert lookup.rows == {name: i for i, name in enumerate(ids)}


def test_a_repeated_id_in_a_lookup_is_an_error_unless_repeats_are_allowed():
    path = write("id,age\na,1\nb,2\na,3\n", "ages#2.csv")
    assert Lookup(path, "utf-8", "--annotations", allows_repeats=True).rows == {"a": 0, "b": 1}
    with pytest.raises(PcaError, match="line 4: the id 'a' is a duplicate"):
        Lookup(path, "utf-8", "--meta")


def test_a_lookup_needs_more_than_its_ids():
    with pytest.raises(PcaError, match="has one column"):
        Lookup(write("id\na\nb\n"), "utf-8", "--meta")


def test_source_names_the_file_of_each_row_without_hiding_a_column_of_that_name():
    table = reshaped("source,x\nwell,1\nlake,2\n", "source,x\nrain,3\n", source=True)
    assert read(table, others=["source", "source_2"]) == {
        "source": ["well", "lake", "rain"],
        "source_2": ["a.csv", "a.csv", "b.csv"],
    }
    assert table.head_of("source_2").texts == ["a.csv", "a.csv"]


def test_a_placeholder_is_a_blank_column_of_groups():
    table = WithPlaceholders(table_of({"x": [1, 2]}), ["cluster"])
    assert [table.head_of(name).texts for name in table.names] == [["1", "2"], ["", ""]]
    assert [table.column(name).type for name in table.names] == ["number", "group"]


def test_computed_columns_have_the_types_of_their_results():
    definitions = ["x=x*2", "big=x>3", "copy=name", "line=part(name, '_', 1)"]
    table = reshaped("name,x\nwt_1,1\nwt_2,2\nko_1,3\nko_2,4\n", set=definitions)
    assert [table.column(name).type for name in table.names] == ["text", "number", "true/false", "text", "text"]
    assert table.head_of("x").numbers.tolist() == [2, 4, 6, 8]
    columns = read(table, "x", "big", others=["line"])
    assert columns == {"x": [2, 4, 6, 8], "big": [0, 1, 1, 1], "line": ["wt", "wt", "ko", "ko"]}


def test_a_copy_of_a_column_may_be_given_another_type():
    table = reshaped("x,y\n1,2\n3,5\n", set="lot=x", type="lot=group")
    assert [table.column(name).type for name in ("x", "lot")] == ["number", "group"]


def test_set_replaces_a_column_whose_name_differs_only_in_case():
    table = reshaped("Mass,y\n1,2\n3,5\n", set="mass=mass*2")
    assert table.names == ("Mass", "y")
    assert read(table, "Mass") == {"Mass": [2, 6]}


def test_a_fault_in_a_computed_column_is_found_even_if_it_is_only_written_out():
    with pytest.raises(PcaError, match="line 3"):
        read(reshaped("x,y\n1,2\n0,5\n", set="z=log(x)"), "y", others=["z"])


def test_answers_become_scores_and_other_columns_stay_as_they_are():
    path = write("q1,q2,x\nlow,high,1.5\nhigh,over 50%,2.5\nover 50%,low,4.5\n")
    table = analyse(path, likert="low,over 50%,high").table
    assert [table.head_of(name).numbers.tolist() for name in ("q1", "x")] == [[1, 3, 2], [1.5, 2.5, 4.5]]
    assert read(table, "x", "q2") == {"x": [1.5, 2.5, 4.5], "q2": [3, 2, 1]}


def test_the_tally_counts_rows_missing_values_and_fractions():
    table = Checked(reshaped("x,y\n1,2\n3,4\n", "x,y\n1.5,\n,\n2,\n"), CellRules(allows_missing=True))
    tally = notes_of(blocks_of(table, ["x", "y"]))[Tally]
    assert (tally.rows, tally.empty_rows, tally.missing_counts.tolist(), tally.fractions) == (4, 1, [0, 2], 1)


@pytest.mark.parametrize(("type", "good"), [("number", "7"), ("time", "2024Q1")])
def test_a_column_that_is_not_analysed_must_still_fit_its_given_type(type, good):
    table = reshaped(as_csv(when=[good, good, "soon"], x=[1, 2, 3]), type=f"when={type}")
    with pytest.raises(PcaError, match=f"line 4, column 'when': 'soon' is not a {type}"):
        blocks_of(Checked(table, CellRules()), ["x"])


@pytest.mark.parametrize(
    ("index", "id_name", "names"),
    [
        (pd.Index([7, 3]), "id", ["age"]),
        (pd.Index(["x", "y"]), "", ["id", "age"]),
        (pd.Index([7, 3], name="tag"), "tag", ["id", "age"]),
    ],
)
def test_a_stored_index_holds_the_ids_of_a_lookup_unless_it_is_bare_numbers(index, id_name, names):
    pd.DataFrame({"id": ["a", "b"], "age": [1, 2]}, index=index).to_parquet("meta.parquet", index=True)
    lookup = Lookup("meta.parquet", "utf-8", "--meta")
    assert (lookup.id_name, lookup.names) == (id_name, names)


def test_a_joined_column_has_a_stored_type_only_if_its_file_has_types():
    pd.DataFrame({"id": ["a", "b"], "age": [1, 2]}).to_parquet("meta.parquet")
    assert reshaped("id,x\na,1\n", meta="meta.parquet").schema["age"].stored_type is not None
    assert joined("a").schema["age"].stored_type is None


def test_new_rows_cannot_be_joined_by_a_column_that_the_model_analyses():
    lookup = Lookup(write("x,age\n1,5\n"), "utf-8", "--meta")
    with pytest.raises(PcaError, match="not analysed"):
        Joined(table_of({"name": ["a"], "x": [1]}), lookup, ["name"], is_new=True)


@pytest.mark.parametrize("value", [1e200, -1e200])
def test_a_huge_entry_of_a_sparse_table_is_named(value):
    table = reshaped(sparse.csr_array([[1, 0], [0, -3], [0, value]]))
    parts = Checked(table, CellRules()).parts(Request((), sparse=table.names), Pass(Threads(1)))
    with pytest.raises(PcaError, match="row 3, column 'x2'"):
        [block for part in parts for block in part()]


def test_a_guessed_type_is_confirmed_by_reading_the_whole_column():
    with small_blocks(100, head=50):
        table = reshaped(as_csv(lot=[1, 2] * 20 + ["late"] * 60, x=range(100)))
        assert table.column("lot").type == "number"
        table.confirm_by_a_pass(Request((), ["lot"]), Pass(Threads(1)))
    assert table.column("lot").is_categorical
