"""Matrix Market files, and the lists of barcodes and features that go with them."""

import gzip
from pathlib import Path

import pytest

from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.formats import matrix_market
from pca_cli.tables.formats.ten_x import find_names, find_ten_x_matrix, matrices_with_names
from tests.helpers import write
from tests.tables.formats.reading import opened, refusal, values_of

SHAPE = (2, 3)  # genes by cells
GENES = "g1\ng2\n"
CELLS = "c1\nc2\nc3\n"


def read(kind, body, pack=bytes):
    path = write(pack(f"%%MatrixMarket matrix {kind}\n{body}".encode()), "d.mtx")
    return matrix_market.read_matrix(Source(path, "utf-8")).toarray().tolist()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("array real general", "2 2\n1\n2\n3\n4\n", [[1, 3], [2, 4]]),
        ("array real symmetric", "2 2\n1\n2\n3\n", [[1, 2], [2, 3]]),
        ("array real skew-symmetric", "2 2\n5\n", [[0, -5], [5, 0]]),
        ("coordinate real symmetric", "3 3 1\n2 1 7\n", [[0, 7, 0], [7, 0, 0], [0, 0, 0]]),
        ("coordinate pattern general", "1 2 1\n1 2\n", [[0, 1]]),
    ],
)
def test_each_layout_needs_exactly_its_own_lines(kind, body, expected, pack):
    assert read(kind, body, pack) == expected
    without_last_line = "".join(body.splitlines(keepends=True)[:-1])
    with pytest.raises(PcaError, match="too few lines"):
        read(kind, without_last_line, pack)


@pytest.mark.parametrize(
    ("kind", "complaint"), [("coordinate complex general", "complex"), ("coordinate real symmetric", "not square")]
)
def test_matrices_that_cannot_be_analysed_are_refused(kind, complaint):
    with pytest.raises(PcaError, match=complaint):
        read(kind, "1 2 1\n1 1 1\n")


def test_whole_numbers_are_not_turned_into_floats():
    assert read("coordinate integer general", f"1 1 1\n1  1 {2**53 + 1}\n") == [[2**53 + 1]]


def test_the_lines_are_checked_and_counted_in_every_piece(monkeypatch):
    monkeypatch.setattr(matrix_market, "PIECE_SIZE", 3)
    assert read("coordinate integer general", "1 3 3\n1 1 1e2\n1  2 5\n1 3 6") == [[100, 5, 6]]
    with pytest.raises(PcaError, match="line 6: '1 3 2,5'"):
        read("coordinate real general", "% a comment\n1 3 3\n1 1 1\n1 2 1\n1 3 2,5\n")


def folder_of(files):
    for name, content in files.items():
        write(content, name)


def chosen_lists(matrix):
    names = find_names(Path(matrix), SHAPE)
    return names and (names.barcodes.path.name, names.features.path.name)


@pytest.mark.parametrize(
    ("files", "matrix"),
    [
        ("a.mtx genes.tsv", "a.mtx"),
        ("a.mtx matrix.mtx.gz genes.tsv", "matrix.mtx.gz"),
        ("a.mtx notes.txt", None),
        ("a.mtx .genes.tsv", None),
        ("genes.tsv", None),
    ],
)
def test_a_10x_folder_has_a_matrix_and_a_list(files, matrix):
    folder_of(dict.fromkeys(files.split(), ""))
    Path("barcodes.tsv").mkdir()
    assert find_ten_x_matrix(Path()) == (matrix and Path(matrix))


def test_in_an_archive_the_lists_must_be_in_the_folder_of_the_matrix():
    assert matrices_with_names(["a/matrix.mtx", "a/genes.tsv", "b/matrix.mtx"]) == ["a/matrix.mtx"]


def test_lists_named_after_the_matrix_come_first_and_need_no_warning(caplog):
    folder_of({"barcodes.tsv": CELLS, "genes.tsv": GENES, "a_barcodes.tsv": CELLS, "a_genes.tsv": GENES})
    folder_of({"a_features.tsv": "too few\n"})
    assert chosen_lists("a_matrix.mtx") == ("a_barcodes.tsv", "a_genes.tsv")
    assert not caplog.text


def test_the_list_that_shares_most_words_with_the_matrix_is_taken_with_a_warning(caplog):
    folder_of({"liver_a_barcodes.tsv": CELLS, "genes.tsv": GENES, "liver_genes.tsv": "h1\nh2\n"})
    folder_of({"heart_genes.tsv": "k1\nk2\n"})
    assert chosen_lists("liver_a_matrix.mtx") == ("liver_a_barcodes.tsv", "liver_genes.tsv")
    assert "takes names from liver_genes.tsv." in caplog.text


def test_two_lists_that_fit_are_refused_unless_they_agree():
    folder_of({"barcodes.tsv": CELLS, "x_genes.tsv": GENES, "y_genes.tsv": GENES})
    assert chosen_lists("matrix.mtx") == ("barcodes.tsv", "x_genes.tsv")
    folder_of({"y_genes.tsv": "h1\nh2\n"})
    with pytest.raises(PcaError, match=r"any of x_genes\.tsv, y_genes\.tsv"):
        chosen_lists("matrix.mtx")


def test_a_matrix_without_lists_of_its_own_takes_none_from_another_sample(caplog):
    folder_of({"a_matrix.mtx": "", "a_barcodes.tsv": CELLS, "a_genes.tsv": GENES, "b_notes.txt": ""})
    assert chosen_lists("b_matrix.mtx") is None
    assert not caplog.text


@pytest.mark.parametrize(("name", "content", "absent"), [("barcodes", CELLS, "features"), ("genes", GENES, "barcodes")])
def test_one_list_alone_is_an_error_only_for_a_matrix_that_is_named_as_10x_names_it(name, content, absent, caplog):
    folder_of({f"{name}.tsv": content})
    with pytest.raises(PcaError, match=f"no {absent}.tsv"):
        chosen_lists("matrix.mtx")
    assert chosen_lists("counts.mtx") is None
    assert chosen_lists("other_matrix.mtx") is None
    assert caplog.text.count(f"no {absent}.tsv") == 2


def test_a_list_may_be_csv_and_have_a_header():
    folder_of({"barcodes.csv": f"x\n{CELLS}", "genes.csv": "gene_id,symbol\ng1,A\ng2,B\n", "peaks.tsv": ""})
    names = find_names(Path("matrix.mtx"), SHAPE)
    assert names.barcodes.records == [["c1"], ["c2"], ["c3"]]
    assert names.features.records == [["g1", "A"], ["g2", "B"]]


def ten_x_folder(features):
    folder_of({"barcodes.tsv": CELLS, "features.tsv": features})
    return write("%%MatrixMarket matrix array integer general\n2 3\n1\n2\n3\n4\n5\n6\n", "matrix.mtx")


@pytest.mark.parametrize(
    ("types", "kept"),
    [
        (["Antibody Capture", "Gene Expression"], ["g2"]),
        (["Gene Expression", "Gene Expression"], ["g1", "g2"]),
        (["Antibody Capture", "Peaks"], ["g1", "g2"]),
    ],
)
def test_other_features_are_left_out_only_beside_genes(types, kept, caplog):
    table = opened(ten_x_folder("g1\tA\t{}\ng2\tB\t{}\n".format(*types)))
    assert table.names == ("barcode", *kept)
    assert values_of(table, "g2").ravel().tolist() == [2, 4, 6]
    assert ("left out: Antibody Capture." in caplog.text) == (len(kept) == 1)
    assert bool(caplog.text) == (len(kept) == 1)


def test_a_short_line_of_features_is_named():
    assert "Line 2 of the features file" in refusal(ten_x_folder("g1\tA\ng2\n"))


def test_a_sample_with_its_own_barcodes_may_share_the_features_of_another():
    folder_of({"a_matrix.mtx": "", "a_genes.tsv": GENES, "b_barcodes.tsv": CELLS})
    assert chosen_lists("b_matrix.mtx") == ("b_barcodes.tsv", "a_genes.tsv")


def test_a_matrix_from_a_file_descriptor_has_no_folder_and_warns_of_genes_in_rows(caplog):
    with open(ten_x_folder(GENES), "rb") as file:
        opened(f"/dev/fd/{file.fileno()}")
    assert "its 2 rows are the observations" in caplog.text
