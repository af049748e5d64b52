"""Any table in any layout reads back equal, at any block size. Any bytes give a result or a clean error."""

import csv
import gzip
import io
from unittest import mock

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pca_cli.errors import PcaError
from pca_cli.tables.formats.csv import fast_parsing
from pca_cli.tables.formats.csv.chunks import last_record_end
from pca_cli.tables.formats.csv.records import Dialect
from tests.helpers import fitted, read_blocks, small_blocks, write

labels = st.text('ab ,;|\t"\n\r#é北', max_size=6).map(lambda text: f"w{text}")
values = st.one_of(st.floats(-1e30, 1e30), st.integers(-999, 999).map(float), st.just(np.nan))


@st.composite
def saved_tables(draw):
    width = draw(st.integers(2, 5))
    rows = [[0.25 + j for j in range(width)][::-1]] * 3 + draw(
        st.lists(st.lists(values, min_size=width, max_size=width), max_size=25)
    )
    rows = [row for row in rows if not np.isnan(row).all()]  # a label alone may be a footer
    notes = draw(st.lists(labels, min_size=len(rows), max_size=len(rows)))
    delimiter, decimal = draw(st.sampled_from(",;\t| ")), draw(st.sampled_from(".,"))
    gap = "NA" if delimiter == " " else draw(st.sampled_from(["", "NA", "?"]))
    trailing = [""] * (delimiter != " " and draw(st.booleans()))
    place, line_end = draw(st.integers(0, width)), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    if delimiter == " " and "\t" in "".join(notes):
        quoting = csv.QUOTE_ALL  # a bare tab is a blank too

    def line(cells, note):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(
            [*cells[:place], note, *cells[place:], *trailing]
        )
        return text.getvalue()[:-2] + line_end * draw(st.sampled_from([1, 1, 1, 1, 2]))

    text = draw(st.sampled_from(["", "\ufeff", "Results" + line_end * 2, "# a, b; c" + line_end]))
    text += line([f"v{j}" for j in range(width)], "note")
    for row, note in zip(rows, notes, strict=True):
        text += line([gap if np.isnan(value) else repr(value).replace(".", decimal) for value in row], note)
    return draw(st.sampled_from([bytes, gzip.compress]))(text.encode()), np.array(rows), notes


def read_back(path, numeric, text):
    blocks = read_blocks([path], numeric, text)
    return np.vstack([block.values for block in blocks]), [
        cell for block in blocks for name in text for cell in block.cells[name].texts
    ]


@settings(max_examples=300)
@given(saved_tables(), st.integers(7, 2000), st.sampled_from([2, 128]))
@example((b'v0,note,v1\n1.5,w,2\n3,"w,\n,",4.5\n', np.array([[1.5, 2], [3, 4.5]]), ["w", "w,\n,"]), 7, 2)
def test_any_table_in_any_layout_reads_back_equal(table, block_size, wide):
    content, rows, notes = table
    with small_blocks(block_size), mock.patch.object(fast_parsing, "WIDE", wide):
        values, cells = read_back(write(content), [f"v{j}" for j in range(rows.shape[1])], ["note"])
    np.testing.assert_array_equal(values, rows)
    assert cells == notes


fragments = st.sampled_from([*'123.-e,,,,\n\n" \t\0x%;\r', "NA", "True", "inf", "\n4,5,6,z\n", "\n7,8,9,z"])


@settings(max_examples=400)
@given(st.lists(fragments, max_size=12).map("".join), st.sampled_from([2, 128]), st.booleans())
def test_pandas_is_believed_only_where_the_careful_parser_agrees(tail, wide, with_text):
    path = write("a,b,c,note\n" + "1.5,2,3,z\n" * 20 + "7,8," + tail)

    def outcome():
        try:
            with small_blocks(500, head=10):
                values, cells = read_back(path, ["a", "b", "c"], ["note"] * with_text)
        except PcaError as error:
            return str(error)
        return np.nan_to_num(values, nan=-1).tolist(), cells

    with mock.patch.object(fast_parsing, "WIDE", wide):
        with_pandas = outcome()
    with mock.patch.object(fast_parsing, "parse_fast", return_value=None):
        assert with_pandas == outcome()


@settings(max_examples=400)
@given(st.text('a,"\n ', max_size=25), st.booleans())
def test_cuts_fall_where_the_csv_module_ends_a_record(text, padded):
    lines = (text + "\n?").splitlines(keepends=True)
    reader = csv.reader(lines, skipinitialspace=padded)
    ends = [len("".join(lines[: reader.line_num])) for _ in reader][:-1]
    data = "".join(lines).encode()
    assert last_record_end(data, len(data), Dialect(",", padded=padded)) == max(ends, default=0)


@settings(max_examples=600)
@given(
    st.one_of(
        st.binary(max_size=60),
        st.lists(st.one_of(fragments, st.sampled_from(["Total", "#", "1,2\n", "3,7\n"]))).map("".join),
    ),
    st.fixed_dictionaries(
        {}, optional={"missing": st.sampled_from(["drop", "mean"]), "header": st.booleans(), "transpose": st.booleans()}
    ),
)
def test_any_bytes_give_a_model_or_a_clean_error(content, options):
    try:
        outcome = fitted(write(content), **options).explained_variance
    except PcaError as error:
        outcome = str(error)
    assert outcome.endswith((".", ",")) if isinstance(outcome, str) else np.isfinite(outcome).all()
