"""The quick ways to read odd styles, many files and a second pass give what the slow ways do."""

import csv
import errno
import os
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pca_cli.errors import PcaError
from pca_cli.tables import cache
from pca_cli.tables.cells.numbers import MAX_CELLS_READ_SINGLY, NumberFormat
from pca_cli.tables.formats.csv import fast_parsing, file, parsing
from tests.helpers import (
    analyse,
    assert_close,
    correlated,
    fitted,
    pca,
    read_blocks,
    records,
    save,
    small_blocks,
    svd,
    write,
)
from tests.tables.test_properties import read_back

AMOUNTS = np.abs(correlated(400, 3) * 1e4).round(2)
STYLES = {
    "thousands": lambda a, b, c: f'"{a:,.2f}","{b:,.2f}","{c:,.2f}"\n',
    "one column of dollars": lambda a, b, c: f'"${a:,.2f}",{b},{c}\n',
    "blank lines": lambda a, b, c: f"{a},{b},{c}\r\r\n",
    "lines of spaces and of commas": lambda a, b, c: f"{a},{b},{c}\n  \n,,\n",
    "accounting": lambda a, b, c: f'" ${a:,.2f} ","{b:_.2f}",{c * 100:.0f}%\n'.replace("_", "'"),
}


def read_together(paths, numeric, text):
    """All that the blocks hold, or the message."""

    def described(block):
        cells = np.nan_to_num(block.values, nan=-1).tolist()
        return (
            block.origin.name,
            block.lines.tolist(),
            cells,
            {name: one.texts for name, one in block.cells.items()},
            list(block.empty_rows),
        )

    try:
        return list(map(described, read_blocks(paths, numeric, text)))
    except PcaError as error:
        return str(error)


@pytest.mark.parametrize("style", STYLES)
def test_an_odd_style_is_read_exactly_and_by_pandas(style):
    path = write("a,b,c\n" + "".join(STYLES[style](*row) for row in AMOUNTS.tolist()))
    with small_blocks(2000, head=1000), mock.patch.object(parsing, "parse_carefully", side_effect=AssertionError):
        np.testing.assert_array_equal(read_back(path, ["a", "b", "c"], [])[0], AMOUNTS)


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from([*"1209,,..e-+ $%", "000", ",123", ",456"]), min_size=1, max_size=6).map("".join),
    st.sampled_from([",", ";", "european"]),
    st.sampled_from(["", "$"]),
)
@example("1,123e00001", ",", "")
def test_any_cell_among_thousands_is_read_as_the_careful_parser_reads_it(cell, delimiter, currency):
    rows = "a,b\n".replace(",", "\t") + f'"{currency}1,234.5"\t"22,333.25"\n' * 30 + f'"{cell}"\t"{cell}"\n'
    if delimiter == "european":
        rows, delimiter = rows.translate(str.maketrans(",.", ".,")), ";"
    path = write(rows.replace("\t", delimiter))

    def outcome():
        try:
            with small_blocks(5000, head=10):
                # Among thousands, pandas may miss the last bit of a number such as 11e91.
                return [f"{value:z.14e}" for value in read_back(path, ["a", "b"], [])[0].flat]
        except PcaError as error:
            return str(error)

    quick = outcome()
    with mock.patch.object(fast_parsing, "parse_fast", return_value=None):
        assert quick == outcome()


fragments = [*"00123789,,..'  -−()$€%<eｅD\0５０", "000", ",000", "NA", "kr", "D+0", "999999999"]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(fragments), max_size=7).map("".join), min_size=1, max_size=20),
    st.sampled_from([None, ".", ","]),
    st.sampled_from([(), ("-9", "<1", "e7")]),
    st.sampled_from([None, "half", "missing"]),
)
def test_cells_read_by_their_shapes_are_as_they_are_one_by_one(cells, decimal, na, below_limit):
    numbers = NumberFormat(decimal, na, below_limit)
    np.testing.assert_array_equal(
        numbers.read(cells + ["x"] * MAX_CELLS_READ_SINGLY)[: len(cells)],
        [numbers.read([cell, "x"])[0] for cell in cells],
    )


@pytest.mark.parametrize("form", ["({})", "$({})", "−{} €", "-US${}", "-{}%"])
@pytest.mark.parametrize("grouper", ["", ",", "'", "\u202f"])
def test_amounts_of_any_length_are_read_to_the_last_bit(form, grouper):
    random = np.random.default_rng(0)
    plain = [f"{size:,.{places}f}" for size in 10 ** random.uniform(-3, 14, 100) for places in (0, 2, 7)]
    expected = [-float(text.replace(",", "") + "e-2" * ("%" in form)) for text in plain]
    assert NumberFormat(".").read([form.format(text.replace(",", grouper)) for text in plain]).tolist() == expected


def test_a_fault_after_blank_lines_keeps_its_line():
    with small_blocks(300), pytest.raises(PcaError, match="line 203, column 'b'"):
        analyse(write("a,b\n\n" + "1.5,2\n\n3,4.5\n\n" * 50 + "5,x\n\n" + "1.5,2\n\n" * 9))


@pytest.mark.parametrize("form", ["%.0f", "%.2f", "%.3f"])
@pytest.mark.parametrize("top", ["", "a,b,c", "Run {}\na,b,c"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_files_that_start_alike_share_one_layout(form, top, delimiter):
    rows, paths = AMOUNTS.round() % 1000 + [3000, 9000, 1000], [f"{i}.csv" for i in range(8)]
    for i, part in enumerate(np.split(rows, 8)):
        np.savetxt(paths[i], part, form, delimiter, header=top.format(5**i).replace(",", delimiter), comments="")
    with mock.patch.object(file, "read_head", wraps=file.read_head) as read_head:
        assert_close(fitted(*paths).explained_variance, svd(rows)[0])
    assert read_head.call_count == 1


amounts = st.sampled_from(["7", "750", "1.250", "1,250", "0.125", "2.5", "2,5", "1,234.5", "", "kg"])
rows_of_a_file = st.lists(st.lists(amounts, min_size=3, max_size=3), min_size=1, max_size=3)


@settings(max_examples=300)
@given(st.sampled_from(["7", "2.5", "2,5", "1.250"]), rows_of_a_file, st.sampled_from(",;\t"))
def test_a_shared_layout_reads_a_file_as_its_own_layout_would(first_cell, later_rows, delimiter):
    for name, rows in (("1.csv", [[first_cell, "3", "1"]] * 4), ("2.csv", later_rows)):
        with open(name, "w", newline="") as stream:
            csv.writer(stream, delimiter=delimiter).writerows([["a", "b", "c"], *rows])

    def outcome():
        blocks = read_together(["1.csv", "2.csv"], ("a", "b", "c"), [])
        return "refused" if isinstance(blocks, str) else blocks

    with_shared_layout = outcome()
    with mock.patch.object(file, "offset_if_same_layout", return_value=None):
        assert with_shared_layout == outcome()


@pytest.mark.parametrize("rows", ["kg;m\n7.5;8\n9;1.5\n", "7,5;8\n9;1,5\n", "\n7.5;8\n9;1.5\n"])
def test_a_file_that_only_starts_alike_gets_its_own_layout(rows):
    model = fitted(write("a;b\n1.5;2\n3;4.5\n5;7\n", "1.csv"), write("a;b\n" + rows, "2.csv"))
    assert_close(model.mean, [5.2, 4.6])


@pytest.mark.parametrize("trouble", ["none", "no room", "full disk"])
def test_scores_are_the_same_whether_or_not_the_parsed_blocks_were_kept(trouble, monkeypatch):
    path = save(AMOUNTS, name=[f"r{i}" for i in range(400)])
    with small_blocks(2000):
        pca("fit", path, "-o", "m.json")
        expected = pca("project", path, "-m", "m.json").stdout
        if trouble == "no room":
            monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 5000)
        if trouble == "full disk":
            monkeypatch.setattr(os, "pwrite", mock.Mock(side_effect=OSError(errno.ENOSPC, "full")))
        with mock.patch.object(file, "cut_into_chunks", wraps=file.cut_into_chunks) as cut_into_chunks:
            assert pca("project", path).stdout == expected
    assert cut_into_chunks.call_count == (1 if trouble == "none" else 2)


def test_a_workbook_may_follow_a_file_in_another_encoding():
    pd.DataFrame(AMOUNTS[2:], columns=["é", "b", "c"]).to_excel("2.xlsx", index=False)
    text = pd.DataFrame(AMOUNTS[:2], columns=["é", "b", "c"]).to_csv(index=False)
    model = fitted(write(text.encode("cp1252")), "2.xlsx", encoding="cp1252")
    assert_close(model.explained_variance, svd(AMOUNTS)[0])


lines_of_a_file = st.lists(
    st.sampled_from(
        ["3.5,4,w", "6,7.25,True", "8,,w", "9,$2,w", "1,x,w", "1,2", "", ",,", "  ", '5,1,"a\nb"', "Source: us"]
    ),
    max_size=4,
)


@settings(max_examples=200)
@given(st.lists(st.tuples(lines_of_a_file, st.sampled_from(["", "\n", "\r\n"])), min_size=2, max_size=5))
def test_small_files_parsed_together_read_as_they_do_apart(files):
    texts = ["\n".join(["a,b,note", "1.5,2,w", "2.5,3,w", *lines]) + end for lines, end in files]
    paths = [write(text, f"{i}.csv") for i, text in enumerate(texts)]

    together = read_together(paths, ("a", "b"), ["note"])
    with mock.patch.object(parsing, "BATCH_SIZE", 0):
        assert together == read_together(paths, ("a", "b"), ["note"])
    with mock.patch.object(fast_parsing, "parse_fast", return_value=None):
        assert together == read_together(paths, ("a", "b"), ["note"])


def test_small_files_share_a_call_of_pandas():
    paths = [save(part, f"{i}.csv") for i, part in enumerate(np.split(AMOUNTS, 8))]
    with mock.patch.object(fast_parsing, "parse_fast", wraps=fast_parsing.parse_fast) as parse_fast:
        assert_close(fitted(*paths).explained_variance, svd(AMOUNTS)[0])
    assert parse_fast.call_count == 1


@pytest.mark.parametrize("first", ["w", "True", "1e5", "inf", "NA", "007"])
def test_labels_stay_as_typed_whatever_the_first_is(first):
    labels = [first, "010", "1.50", "TRUE", "1e3"]
    path = write("a,b,note\n" + "".join(f"{i}.5,2,{label}\n" for i, label in enumerate(labels)))
    with mock.patch.object(parsing, "parse_carefully", side_effect=AssertionError):
        assert read_back(path, ["a", "b"], ["note"])[1] == labels


def test_cells_that_span_lines_are_read_by_pandas_and_keep_their_places():
    notes = ["one", 'two\r\nlines, "quoted"', "three\n\nlines"] * 100
    path = save(AMOUNTS[:300], note=notes)
    with small_blocks(2000, head=1000), mock.patch.object(parsing, "parse_carefully", side_effect=AssertionError):
        _, lines, values, text, _ = zip(*read_together([path], ["v0", "v1", "v2"], ["note"]), strict=True)
    assert np.concatenate(lines).tolist() == [6 * i + line for i in range(100) for line in (2, 3, 5)]
    assert np.array_equal(np.vstack(values), AMOUNTS[:300])
    assert [cell for block in text for cell in block["note"]] == notes


free_text = st.lists(st.sampled_from([*'""x,\n\n\r 5\x01', "\r\n", "\n1,2,"]), max_size=4).map("".join)
long_cells = st.one_of(st.sampled_from(["3", "4.5", ""]), free_text, free_text.map('"{}"'.format))
long_rows = st.one_of(
    st.lists(long_cells, min_size=3, max_size=3).map(",".join),
    free_text.map('7,8.5,"{}"'.format),
    st.sampled_from(['1,2,"a\nb"', '1,2,5"', "", ",,"]),
)


@settings(max_examples=500)
@given(st.lists(long_rows, min_size=1, max_size=5), st.sampled_from([[], ["note"]]), st.sampled_from([2, 128]))
def test_cells_that_span_lines_are_read_as_the_careful_parser_does(rows, text, wide):
    path = write("a,b,note\n" + "1.5,2,z\n" * 20 + "\n".join([*rows, "6,7,z\n"]))
    with small_blocks(500, head=10), mock.patch.object(fast_parsing, "WIDE", wide):
        quickly = read_together([path], ["a", "b"], text)
        with mock.patch.object(fast_parsing, "parse_fast", return_value=None):
            assert quickly == read_together([path], ["a", "b"], text)


def test_a_second_pass_gets_the_text_that_the_first_did_not_read():
    path = save(AMOUNTS, name=[f"r{i}" for i in range(400)], size=np.arange(400) / 8)
    with small_blocks(2000, head=1000):
        rows = records(pca("project", path, "--exclude", "size").stdout)
    assert [float(row["size"]) for row in rows] == [i / 8 for i in range(400)]
