"""Several files that are read as one table, and the warnings that they share."""

import os
from unittest import mock

import pandas as pd
import pytest

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.reading import Conventions, ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables import stack
from pca_cli.tables.blocks import Request
from pca_cli.tables.formats.csv.file import CsvTable
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.stack import FileWarnings, Member
from pca_cli.tables.table import Pass
from tests.helpers import warnings_in, write


def stack_of(*texts, **expected):
    """Open a file for each text: a.csv, b.csv and so on."""
    paths = [write(text, f"{letter}.csv") for letter, text in zip("abcdefgh", texts, strict=False)]
    return open_table(paths, ReadSettings(), Expected(**expected))


def read(table, numeric=("x", "y"), others=(), will_reread=False):
    return scan(
        table, Request(numeric, others), lambda block: block, as_list, Pass(Threads(1), will_reread=will_reread)
    ).total


def warn_while_opening(messages_by_file):
    warnings = FileWarnings()
    for path, messages in messages_by_file.items():
        with warnings.watch(Member(Source(write("", path), "utf-8"))):
            for message in messages:
                log.warning(message)
    return warnings


def test_the_first_warning_is_logged_at_once_and_its_repeats_become_one_line(caplog):
    hidden_rows = {"a.xlsx": "2", "b.xlsx": "1,250", "c.xlsx": "3", "d.xlsx": "40"}
    warnings = warn_while_opening({path: [f"{path} hides {count} rows."] for path, count in hidden_rows.items()})
    assert caplog.messages == ["a.xlsx hides 2 rows."]
    warnings.log_repeats()
    _, merged = caplog.messages
    assert merged.startswith("b.xlsx hides 1,250 rows.")
    assert merged.endswith("c.xlsx and d.xlsx.")


def test_a_single_repeat_is_logged_as_it_is(caplog):
    warn_while_opening({"a.csv": ["a.csv hides 2 rows."], "b.csv": ["b.csv hides 3 rows."]}).log_repeats()
    assert caplog.messages == ["a.csv hides 2 rows.", "b.csv hides 3 rows."]


def test_warnings_that_differ_in_a_word_are_not_merged(caplog):
    messages = {"a.csv": ["a.csv lacks q1."], "b.csv": ["b.csv lacks q2."], "c.csv": ["c.csv lacks q3."]}
    warn_while_opening(messages).log_repeats()
    assert caplog.messages == ["a.csv lacks q1.", "b.csv lacks q2.", "c.csv lacks q3."]


def test_two_warnings_about_one_file_are_not_merged_with_each_other(caplog):
    messages = {path: [f"{path}, line {line} is skipped." for line in (2, 3)] for path in ("a.csv", "b.csv", "c.csv")}
    warn_while_opening(messages).log_repeats()
    assert [message[:13] for message in caplog.messages] == [
        "a.csv, line 2",
        "a.csv, line 3",
        "b.csv, line 2",
        "b.csv, line 3",
    ]
    assert ["c.csv" in message for message in caplog.messages] == [False, False, True, True]


def test_the_repeats_are_logged_once_after_the_last_file_is_opened(caplog):
    table = stack_of("x,y\n1,2\n", *["x,y,extra\n3,4,5\n"] * 4, allows_others=True)
    read(table)
    read(table)
    first, merged = warnings_in(caplog)
    assert first.startswith("b.csv has columns that a.csv lacks: extra.")
    assert merged.startswith("c.csv has columns")
    assert merged.endswith("d.csv and e.csv.")


def test_a_warning_that_may_explain_an_error_is_not_held_back(caplog):
    with pytest.raises(PcaError, match=r"b\.csv has columns that a\.csv lacks: x_2"):
        read(stack_of("x,y\n1,2\n", "x,y,x\n3,4,5\n", "x,y\n1,2\n"))
    assert "b.csv repeats some column names" in caplog.text


@pytest.mark.parametrize(("files", "ending"), [(1, "and were skipped."), (2, "1 other file."), (4, "3 other files.")])
def test_the_notes_below_many_files_share_one_warning(files, ending, caplog):
    read(stack_of(*["x,y\n1,2\n3,5\n4,9\n\nSource: a survey\n"] * files))
    [warning] = warnings_in(caplog)
    assert warning.startswith("a.csv, line 6")
    assert warning.endswith(ending)


def test_a_warning_about_data_in_memory_is_logged(caplog):
    with FileWarnings().watch(Member(None)):
        log.warning("The data repeats a name.")
    assert caplog.messages == ["The data repeats a name."]


def test_a_sheet_is_labelled_with_its_file():
    source = Source(write("", "runs.xlsx"), "utf-8")
    assert [Member(source, "May").label, Member(source).label] == ["runs.xlsx#May", "runs.xlsx"]


ROWS = "x,y\n" + "1.5,2.5\n" * 100


@pytest.fixture
def pipe():
    """The path of a pipe that holds ROWS."""
    reader, writer = os.pipe()
    os.write(writer, ROWS.encode())
    os.close(writer)
    yield f"/dev/fd/{reader}"
    os.close(reader)


def open_paths(*paths, **expected):
    return open_table(paths, ReadSettings(), Expected(**expected))


def test_the_size_of_several_files_is_their_sum_and_gives_an_estimate_of_their_rows():
    outline = stack_of(ROWS, ROWS, ROWS).outline
    assert (outline.name, outline.size) == ("a.csv and 2 more", 3 * len(ROWS))
    assert outline.likely_rows == pytest.approx(300, rel=0.05)


def test_with_a_pipe_the_size_is_unknown_and_the_rows_are_estimated_from_the_first_file(pipe):
    table = open_paths(write(ROWS), pipe)
    assert table.outline.size is None
    assert table.outline.likely_rows == pytest.approx(100, rel=0.05)


def test_a_table_cannot_restart_once_it_has_consumed_a_pipe(pipe):
    table = open_paths(write(ROWS), pipe)
    assert table.can_restart
    read(table)
    assert not table.can_restart


def test_a_file_is_a_repeat_even_under_another_name():
    os.symlink(write(ROWS, "a.csv"), "link.csv")
    assert open_paths("a.csv", write(ROWS, "copy.csv"), "link.csv").repeated_members() == ["link.csv"]


def test_only_files_can_be_repeats(pipe):
    assert open_paths(write(ROWS), pipe, pipe).repeated_members() == []
    assert open_paths(pd.DataFrame({"x": [1.5], "y": [2.5]})).repeated_members() == []


def is_parsed_again(table):
    """Return whether another pass reads the files themselves, and not a cache."""
    with mock.patch.object(CsvTable, "parts", autospec=True, side_effect=CsvTable.parts) as parts:
        assert sum(map(len, read(table))) == 100 * len(table.members)
    return parts.called


@pytest.mark.parametrize(("files", "will_reread", "is_cached"), [(2, True, True), (2, False, False), (1, True, False)])
def test_rows_are_cached_if_they_will_be_needed_and_are_more_than_one_small_file(files, will_reread, is_cached):
    table = stack_of(*[ROWS] * files)
    read(table, will_reread=will_reread)
    assert is_parsed_again(table) is not is_cached


def test_files_that_would_overfill_the_cache_are_not_cached():
    table = stack_of(ROWS, ROWS)
    with mock.patch.object(stack, "MAX_CACHE_BYTES", len(ROWS)):
        read(table, will_reread=True)
    assert is_parsed_again(table)


def test_a_column_has_one_type_only_if_every_file_stores_it_in_that_type():
    pd.DataFrame({"x": [1, 2], "y": [1, 2]}).to_parquet("a.parquet")
    pd.DataFrame({"x": [1, 2], "y": [1.5, 2.5]}).to_parquet("b.parquet")
    table = open_paths("a.parquet", "b.parquet")
    assert (table.has_one_type("x"), table.has_one_type("y")) == (True, False)
    assert not stack_of(ROWS, ROWS).has_one_type("x")


def test_the_log_describes_a_later_file_only_if_it_is_read_differently(caplog):
    read(stack_of(ROWS, ROWS, ROWS.replace(",", "\t")))
    [message] = caplog.messages
    assert message.startswith("c.csv: separated by tabs")


def test_a_later_file_may_lack_a_column_of_labels_only_if_the_columns_were_chosen():
    texts = "x,y,site\n1,2,north\n", "x,y\n3,4\n"
    blocks = read(stack_of(*texts, allows_others=True), others=["site"])
    assert [block.cells["site"].texts for block in blocks] == [["north"], [""]]
    with pytest.raises(PcaError, match=r"b\.csv has no column named site"):
        read(stack_of(*texts))


def test_files_without_a_header_may_never_differ_in_their_columns():
    with pytest.raises(PcaError, match="lacks: x3"):
        read(stack_of("5,2\n3,4\n", "5,2,1\n3,4,2\n", allows_others=True), ["x1", "x2"])


def test_new_rows_without_a_header_need_as_many_columns_as_the_fitted_ones():
    fitted_width = Conventions(nameless_width=3)
    assert stack_of(ROWS, conventions=fitted_width).names == ("x", "y")
    with pytest.raises(PcaError, match="2 columns and no header"):
        stack_of("5,2\n3,4\n", conventions=fitted_width)


def test_the_names_in_the_first_file_identify_the_header_of_a_later_one():
    table = stack_of("400,500,600\n.1,.3,.2\n.2,.4,.1\n.3,.1,.2\n", "600,400,500\n700,650,300\n")
    assert read(table, table.names)[-1].values.tolist() == [[650, 300, 700]]


def test_decimal_commas_in_the_first_file_cast_doubt_on_points_in_a_later_one():
    with pytest.raises(PcaError, match=r"b\.csv.*'1\.250' could have a decimal mark or a thousands separator"):
        read(stack_of("x;y\n1,5;2,5\n", "x;y\n1.250;2.500\n"))


def test_a_list_of_paths_is_opened_like_the_paths_themselves():
    assert len(open_paths([write(ROWS, "a.csv"), write(ROWS, "b.csv")]).members) == 2


@pytest.mark.parametrize("text", ["gene,s1,s2\nA,1,2\nB,3,4\n", "sample,A,B\ns1,1,3\ns2,2,4\n"])
def test_a_model_that_was_fitted_transposed_takes_new_rows_either_way_round(text):
    table = stack_of(text, names=["A", "B"], conventions=Conventions(transpose=True))
    assert read(table, ["A", "B"])[0].values.tolist() == [[1, 3], [2, 4]]


def test_a_transposed_file_that_lacks_a_variable_is_an_error():
    table = stack_of("gene,s1,s2\nA,1,2\nC,3,4\n", names=["A", "B"], conventions=Conventions(transpose=True))
    with pytest.raises(PcaError, match="no column named B"):
        read(table, ["A", "B"])
