"""Several files that are read as one table, and the warnings that they share."""

import pytest

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Request
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.stack import FileWarnings, Member
from pca_cli.tables.table import Pass
from tests.helpers import write


def stack_of(*texts, **expected):
    """Open a file for each text: a.csv, b.csv and so on."""
    paths = [write(text, f"{letter}.csv") for letter, text in zip("abcdefgh", texts, strict=False)]
    return open_table(paths, ReadSettings(), Expected(**expected))


def read(table, numeric=("x", "y"), others=(), keep=False):
    return scan(table, Request(numeric, others), lambda block: block, as_list, Pass(Threads(1), keep=keep)).total


def warnings_in(caplog):
    return [record.message for record in caplog.records if record.levelname == "WARNING"]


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


@pytest.mark.parametrize(("files", "ending"), [(1, "and skipped."), (2, "1 other file."), (4, "3 other files.")])
def test_the_notes_below_many_files_share_one_warning(files, ending, caplog):
    read(stack_of(*["x,y\n1,2\n3,5\n4,9\n\nSource: a survey\n"] * files))
    [warning] = warnings_in(caplog)
    assert warning.startswith("a.csv, line 6")
    assert warning.endswith(ending)
