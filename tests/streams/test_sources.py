"""Reading files, pipes and compressed files as UTF-8 bytes."""

import bz2
import codecs
import errno
import gzip
import lzma
import os
import tempfile
import zipfile
from unittest import mock

import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.streams import compression, sources
from pca_cli.streams.sources import Source, display_name, open_bytes
from tests.helpers import write

TEXT = "a,b\né,2\n".encode() * 5


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr(sources, "PIECE_SIZE", 7)
    monkeypatch.setattr(compression, "READ_SIZE", 16)


@pytest.fixture
def pipe():
    """A source that reads TEXT from a pipe."""
    outlet, inlet = os.pipe()
    os.write(inlet, TEXT)
    os.close(inlet)
    yield Source(f"/dev/fd/{outlet}", "utf-8")
    os.close(outlet)


@pytest.fixture
def standard_input():
    """Standard input, redirected from a file that holds TEXT."""
    original = os.dup(0)
    with open(write(TEXT), "rb") as file:
        os.dup2(file.fileno(), 0)
    yield
    os.dup2(original, 0)
    os.close(original)


def read(source, **options):
    return b"".join(source.pieces(**options))


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_every_stream_of_a_compressed_file_is_read_whatever_its_name(module):
    source = Source(write(module.compress(TEXT) + bytes(40) + module.compress(TEXT * 999) + bytes(4)), "utf-8")
    with source.seekable() as stream:
        assert stream.read() == TEXT * 1000
    assert source.is_file
    assert not source.is_plain_file


def test_text_that_starts_like_bz2_is_read_as_text():
    assert read(Source(write(b"BZh," + TEXT), "utf-8")) == b"BZh," + TEXT


def test_only_a_leading_byte_order_mark_is_dropped():
    rest = b"abcd" + codecs.BOM_UTF8  # the second mark starts a piece
    assert read(Source(write(codecs.BOM_UTF8 + rest), "utf-8")) == rest


def test_another_encoding_is_converted_even_where_a_piece_ends_inside_a_character():
    assert read(Source(write(TEXT.decode().encode("utf-16")), "utf-16")) == TEXT


def test_a_file_that_ends_inside_a_character_is_refused():
    with pytest.raises(PcaError, match="not utf-16 text"):
        read(Source(write("abc".encode("utf-16")[:-1]), "utf-16"))


@pytest.mark.parametrize("stored", [TEXT, gzip.compress(TEXT, mtime=0)], ids=["plain", "gzip"])
def test_progress_adds_up_to_the_size_of_the_file(stored):
    steps = []
    source = Source(write(stored), "utf-8")
    assert read(source, advance=steps.append) == TEXT
    assert sum(steps) == source.size == len(stored)


def test_a_plain_file_can_be_read_again_without_a_temporary_copy(monkeypatch):
    monkeypatch.setattr(tempfile, "SpooledTemporaryFile", mock.Mock(side_effect=AssertionError))
    source = Source(write(TEXT), "utf-8")
    assert read(source, will_reread=False) == TEXT
    with source.seekable() as stream:
        assert stream.read() == TEXT


def test_a_pipe_can_be_read_again_until_a_pass_does_not_keep_it(pipe):
    assert pipe.size is None
    assert not pipe.is_plain_file
    assert TEXT.startswith(pipe.start)
    for will_reread in (True, False):
        steps = []
        assert read(pipe, will_reread=will_reread, advance=steps.append) == TEXT
        assert sum(steps) == len(TEXT)
    with pytest.raises(PcaError, match="cannot be read again"):
        read(pipe)


def test_a_pipe_can_be_made_seekable_after_its_start_was_read(pipe):
    assert pipe.start
    with pipe.seekable() as stream:
        assert stream.read() == TEXT


def test_a_short_pipe_needs_no_room_on_disk_and_a_long_one_reports_the_lack_of_it(pipe, monkeypatch):
    monkeypatch.setattr(sources, "MAX_PIECES_IN_MEMORY", 2)
    monkeypatch.setattr(tempfile, "TemporaryFile", mock.Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    pieces = pipe.pieces()
    assert next(pieces) + next(pieces) == TEXT[:14]
    with pytest.raises(PcaError, match=r"No space.*TMPDIR"):
        next(pieces)


@pytest.mark.usefixtures("standard_input")
def test_a_dash_reads_standard_input():
    source = Source("-", "utf-8")
    assert read(source) == read(source) == TEXT
    assert (source.name, display_name("a.csv")) == ("standard input", "a.csv")


def test_a_terminal_is_refused_as_input_but_does_not_hinder_reading_a_file(monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda _: True)
    assert read(Source(write(TEXT), "utf-8")) == TEXT
    with pytest.raises(UsageError, match="terminal"), open_bytes("-"):
        pass


def test_a_member_of_a_zip_archive_is_a_source_of_its_own():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("a.csv", TEXT)
    member = Source("all.zip", "utf-8").member("a.csv", len(TEXT))
    assert read(member) == TEXT
    assert member.name == "all.zip (a.csv)"


def test_a_file_that_changes_between_passes_is_refused():
    source = Source(write(TEXT), "utf-8")
    write(TEXT * 2)
    with pytest.raises(PcaError, match=r"data.csv changed"):
        read(source)


def test_an_error_gives_the_systems_reason_or_else_says_that_the_file_is_damaged():
    with (
        pytest.raises(PcaError, match=r"Cannot read absent.csv: No such file or directory\.$"),
        open_bytes("absent.csv"),
    ):
        pass
    with pytest.raises(PcaError, match=r"Cannot read data.csv: it is damaged"):
        read(Source(write(bz2.compress(TEXT)[:-5]), "utf-8"))
