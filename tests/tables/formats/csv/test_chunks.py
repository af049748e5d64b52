"""Cutting a file into chunks of whole records, in one process or among workers."""

import gzip
from itertools import chain, pairwise

import pytest

from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.formats.csv import chunks, ranges
from pca_cli.tables.formats.csv.chunks import count_lines, find_open_quote, last_record_end, split_footer
from pca_cli.tables.formats.csv.records import Dialect
from tests.helpers import write
from tests.tables.formats.csv.texts import ORIGIN, chunk_of, extraction_of

COMMAS = Dialect(",")
ROW = "1234567,1234567\n"  # two cells of the usual size
HEADER = "aaaaaaa,bbbbbbb\n"


@pytest.fixture
def cut(monkeypatch):
    """A function that cuts a text into chunks of about four rows."""
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 4 * len(ROW))

    def cut(text, extraction=None, piece_size=8, skip=0):
        pieces = [text[start : start + piece_size].encode() for start in range(0, len(text), piece_size)]
        return list(chunks.cut_into_chunks(pieces, extraction or extraction_of(HEADER + ROW), ORIGIN, 2, skip))

    return cut


@pytest.mark.parametrize("data", [b"", b"a", b"\n", b"a\nb", b"a\r\nb\r\n", b"a\rb\r", b"a\r\r\nb\n\r"])
def test_lines_are_counted_as_python_splits_them(data):
    assert count_lines(data) == len(data.splitlines())


@pytest.mark.parametrize(
    ("text", "padded", "position"),
    [
        ('"a', False, 0),
        ('"a",', False, None),
        ('a,"b""c', False, 2),
        ('a,"""b', False, 2),
        ('a,""', False, None),
        ('a,5"', False, None),
        ('5","b', False, 3),
        ('"a,","b', False, 5),
        ('a, "b', False, None),
        ('a,  "b', True, 4),
        (' "a ', True, 1),
        ('a b "c', True, None),
    ],
)
def test_a_quote_opens_only_at_the_start_of_a_cell(text, padded, position):
    assert find_open_quote(text.encode(), len(text), Dialect(",", padded=padded)) == position


@pytest.mark.parametrize(
    ("whole", "rest"), [("", "a"), ("a\n", "b"), ("a\r", "b"), ("a\nb\r", "c"), ("a\r\n", "b\r"), ("a\n", 'b,"c\nd\n')]
)
def test_the_last_record_ends_outside_quotes_and_never_inside_a_crlf(whole, rest):
    data = (whole + rest).encode()
    assert last_record_end(data, len(data), COMMAS) == len(whole)


@pytest.mark.parametrize("piece_size", [5, 16, 100])
@pytest.mark.parametrize("row", [ROW, ROW.replace("\n", "\r"), '1,"2\r\n"\r\n'])
def test_chunks_hold_whole_records_and_know_their_lines(cut, row, piece_size):
    parts = cut(HEADER + row * 20, piece_size=piece_size, skip=len(HEADER))
    assert b"".join(part.data for part in parts) == row.encode() * 20
    assert [part.is_last for part in parts] == [False] * (len(parts) - 1) + [True]
    assert all(part.data.count(b'"') % 2 == 0 for part in parts)
    assert all(part.line_count == len(part.data.splitlines()) for part in parts)
    assert parts[0].first_line == 2
    assert all(below.first_line == above.first_line + above.line_count for above, below in pairwise(parts))


def test_short_cells_and_text_get_smaller_chunks_because_they_take_more_memory(cut):
    def first_size(first_rows, **request):
        return len(cut(ROW * 20, extraction_of(first_rows, **request), piece_size=16)[0].data)

    usual = first_size(HEADER + ROW)
    assert first_size("aaa,bbb\n123,123\n") < usual
    assert first_size(HEADER + ROW, text=["aaaaaaa"]) == usual
    assert first_size(HEADER + ROW, text=["aaaaaaa", "bbbbbbb"]) < usual


def test_the_last_chunk_holds_a_row_and_the_whole_of_a_long_footer(cut):
    notes = "\n" + "a note of some length\n" * 12
    *_, last = cut(ROW * 12 + notes + "\n" * 200)
    assert (ROW + notes).encode() in last.data
    assert last.line_count == len(last.data.splitlines())


def test_lines_of_text_are_not_held_back_without_limit(cut, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_FOOTER_BYTES", 100)
    assert max(len(part.data) for part in cut(ROW + "a note of some length\n" * 50)) < 400


def test_blank_lines_at_the_end_are_not_gathered_into_one_huge_chunk(cut):
    assert len(cut(ROW * 4 + "\n" * 1000)[-1].data) < 200


def test_a_file_of_blank_lines_still_has_a_last_chunk(cut):
    assert [part.is_last for part in cut("\n" * 200)] == [True]


def test_a_quote_that_is_open_at_the_end_is_reported_with_its_line(cut):
    with pytest.raises(PcaError, match="line 12: a quote"):
        cut(ROW * 10 + '"1,2\n3,4\n')


def test_the_limit_applies_to_one_record_and_not_to_a_chunk(cut, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_RECORD_BYTES", len(ROW) - 1)
    assert len(cut(ROW * 8)) == 2
    with pytest.raises(PcaError, match="line 6: this record is longer"):
        cut(ROW * 4 + "9" + ROW * 4)


@pytest.mark.parametrize("reach", [10, 4096])
@pytest.mark.parametrize(
    ("rows", "notes", "note_lines"),
    [
        (ROW * 9, "", []),
        (ROW * 9 + ",\n \n", "", []),
        (ROW * 9 + "\n", "Thanks\n" * 8 + ",\n", range(21, 29)),
        (ROW * 9, "Source: us", [20]),
        ("", "Source: us\n", [11]),
        ("\n\n", "", []),
    ],
)
def test_the_footer_is_split_from_the_rows_however_long_it_is(rows, notes, note_lines, reach, monkeypatch):
    monkeypatch.setattr(chunks, "FOOTER_SEARCH_BYTES", reach)
    above, footer = split_footer(chunk_of(rows + notes, is_last=True), extraction_of(HEADER + ROW))
    assert above == chunk_of(rows, is_last=True)
    assert [record.line for record in footer.records] == list(note_lines)


@pytest.mark.parametrize(("rows", "is_footer"), [(ROW * 9 + "\n", True), ("\n", True), ((ROW + "\n") * 9, False)])
def test_a_blank_line_sets_a_footer_apart_unless_every_row_has_one(rows, is_footer, monkeypatch):
    monkeypatch.setattr(chunks, "FOOTER_SEARCH_BYTES", 10)
    _, footer = split_footer(chunk_of(rows + "lost,\n", is_last=True), extraction_of(HEADER + ROW))
    assert bool(footer.separate) == is_footer


@pytest.fixture
def ranges_of(monkeypatch):
    """A function that saves a file and splits it into ranges of about eight rows."""
    monkeypatch.setattr(ranges, "MIN_RANGE_BYTES", 8 * len(ROW))

    def ranges_of(content, encoding="utf-8"):
        source = Source(write(content), encoding)
        return ranges.split_into_ranges(source, ORIGIN, extraction_of(HEADER + ROW), len(HEADER))

    return ranges_of


NUMBERED = HEADER + "".join(f"{line:7},{0:7}\n" for line in range(2, 42))  # each row holds its own line number


@pytest.mark.parametrize(
    ("content", "encoding", "count"),
    [
        (NUMBERED, "utf-8", 5),
        ("\ufeff" + NUMBERED, "utf-8", 5),
        (NUMBERED.replace(" 0\n", "0\r\n"), "utf-8", 5),
        (NUMBERED.replace("\n", "\r"), "utf-8", 5),
        (NUMBERED + "\n" * 300, "utf-8", 5),
        (NUMBERED + "\nSource: us\n", "utf-8", 5),
        (NUMBERED.encode("utf-16"), "utf-16", 1),
        (gzip.compress(NUMBERED.encode(), mtime=0), "utf-8", 1),
    ],
    ids=["LF", "BOM", "CRLF", "CR", "blank lines", "footer", "UTF-16", "gzip"],
)
def test_the_ranges_hold_every_row_once_with_its_line_in_the_file(ranges_of, content, encoding, count, monkeypatch):
    parts = ranges_of(content, encoding)
    assert len(parts) == count
    monkeypatch.setattr(ranges, "PIECE_SIZE", 21)  # so that pieces end at every position within a line
    blocks = [block for part in parts for block in part()]
    assert [value for block in blocks for value in block.values[:, 0]] == list(range(2, 42))
    assert all(block.origin.line_in_file(block.lines[0]) == block.values[0, 0] for block in blocks)


def test_only_the_last_range_may_end_in_a_footer(ranges_of):
    first, *_ = ranges_of(HEADER + ROW * 7 + "Source: us only\n" + ROW * 24)
    with pytest.raises(PcaError, match="line 9 has 1 field"):
        list(first())


def test_a_line_longer_than_a_range_is_not_split(ranges_of):
    parts = ranges_of(HEADER + ROW * 8 + "1," + "0" * 300 + "\n" + ROW * 16)
    assert sum(len(block) for part in parts for block in part()) == 25


def test_a_quote_that_spans_two_ranges_is_reported_with_the_remedy(ranges_of):
    parts = ranges_of(HEADER + ROW + '1,"' + ROW * 30)
    with pytest.raises(PcaError, match=r"line 3: a quote is still open.*compress"):
        list(chain.from_iterable(part() for part in parts))


def test_a_worker_refuses_a_file_that_has_changed_size(ranges_of):
    first, *_ = ranges_of(NUMBERED)
    write(NUMBERED + ROW)
    with pytest.raises(PcaError, match="does not see the same"):
        list(first())
