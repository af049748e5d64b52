"""Writing a result completely or not at all, and in the format that its name asks for."""

import gzip
import os
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.streams.output import check_output, is_terminal, open_output, open_parts_folder
from pca_cli.streams.suffixes import format_of
from tests.helpers import write


@contextmanager
def standard_output_to(path, flags=os.O_WRONLY | os.O_CREAT):
    original, file = os.dup(1), os.open(path, flags)
    os.dup2(file, 1)
    try:
        yield
    finally:
        os.dup2(original, 1)
        os.close(original)
        os.close(file)


def put(path, data=b"new"):
    with open_output(path) as write_bytes:
        write_bytes(data)


@pytest.mark.parametrize("has_terminal", [True, False])
def test_output_goes_to_a_terminal_only_if_no_file_is_named(has_terminal, monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda _: has_terminal)
    assert [is_terminal(path) for path in (None, "-", "out.csv")] == [has_terminal, has_terminal, False]


def test_the_output_may_be_a_new_file_or_an_old_one_that_is_no_input():
    inputs = [write("", "in.csv"), None, "absent.csv"]
    for output in ("new.csv", write("", "old.csv"), "-", None):
        check_output(output, inputs)


def test_an_output_in_a_missing_folder_is_refused():
    with pytest.raises(PcaError, match=r"there is no folder .*absent\."):
        check_output("absent/out.csv", [])


def test_a_read_only_output_is_refused(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root could write to any file
    check_output("new.csv", [])
    with pytest.raises(PcaError, match="read-only"):
        check_output(write("", "old.csv"), [])


def test_an_input_cannot_be_the_output_even_through_a_link():
    os.symlink(write("", "in.csv"), "link.csv")
    with pytest.raises(UsageError, match=r"^link.csv is both"):
        check_output("link.csv", ["in.csv"])


@pytest.mark.parametrize("output", [None, "-"])
def test_standard_output_cannot_be_redirected_to_an_input(output):
    with standard_output_to(write("", "in.csv")), pytest.raises(UsageError, match=r"^in.csv is both"):
        check_output(output, ["in.csv"])


@pytest.mark.parametrize("output", [None, "-", "/dev/stdout"])
def test_standard_output_is_written_in_place(output):
    inode = os.stat(write("", "out.csv")).st_ino
    with standard_output_to("out.csv"):
        put(output)
    assert Path("out.csv").read_bytes() == b"new"
    assert os.stat("out.csv").st_ino == inode
    assert os.listdir() == ["out.csv"]


def test_a_named_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        put("pipe")
        assert reader.read() == b"new"


def test_a_file_is_replaced_only_at_the_end_and_keeps_its_permissions():
    path = Path(write("old", "out.csv"))
    path.chmod(0o600)
    with open_output("out.csv") as write_bytes:
        write_bytes(b"new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_failure_leaves_no_file():
    with pytest.raises(ZeroDivisionError), open_output("out.csv"):
        raise ZeroDivisionError
    assert os.listdir() == []


def test_a_suffix_in_any_case_compresses_the_output():
    put("out.csv.GZ")
    assert gzip.decompress(Path("out.csv.GZ").read_bytes()) == b"new"


def test_an_error_names_where_the_output_was_going():
    with pytest.raises(PcaError, match=r"Cannot write absent/out.csv"):
        put("absent/out.csv")
    with standard_output_to(write(""), os.O_RDONLY), pytest.raises(PcaError, match="Cannot write standard output"):
        put(None)


def test_a_folder_of_parts_replaces_all_the_parts_of_an_earlier_run():
    for names in (["part-0.csv", "part-1.csv"], ["part-0.parquet", ".pca-unfinished"]):
        with open_parts_folder("out") as folder:
            for name in names:
                write("", folder / name)
    assert os.listdir("out") == ["part-0.parquet"]
    assert os.listdir() == ["out"]


@pytest.mark.parametrize("path", ["out", "out/notes.txt"])
def test_a_folder_of_parts_replaces_nothing_else(path):
    os.mkdir("out")
    write("", "out/notes.txt")
    with pytest.raises(UsageError, match="not a folder of earlier parts"), open_parts_folder(path):
        pass


@pytest.mark.parametrize(
    ("path", "expected"),
    [("a.CSV", "csv"), ("a.tab", "tsv"), ("a.tsv.gz", "tsv"), ("a.gz", None), ("a.txt", None), (None, None)],
)
def test_the_format_comes_from_the_suffix_under_any_compression(path, expected):
    assert format_of(path, "project", "csv", "tsv") == expected


@pytest.mark.parametrize("suffix", ["json", "rds"])
def test_a_known_format_that_cannot_be_written_is_refused(suffix):
    with pytest.raises(UsageError, match=rf"project cannot write \.{suffix}.* \.csv, \.tsv"):
        format_of(f"a.{suffix}", "project", "csv", "tsv")
