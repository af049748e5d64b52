"""Choosing the table in a zip file."""

import zipfile

import numpy as np
from scipy.io import savemat

from pca_cli.tables.formats.format import Expected
from tests.tables.formats.reading import opened, refusal, sheets_in

TABLE = "a,b\n1,2\n3,5\n"


def zipped(members):
    with zipfile.ZipFile("d.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "d.zip"


def test_documents_can_be_chosen_only_by_name_and_metadata_not_at_all():
    files = ["a.csv", "b.csv", "README.md", "./", "folder/", "__MACOSX/a.csv", ".DS_Store"]
    assert sheets_in(zipped(dict.fromkeys(files, TABLE))) == (["a.csv", "b.csv"], ["README.md"])


def test_an_archive_of_documents_lists_them_and_reads_the_one_that_is_named():
    path = zipped({"notes.md": TABLE})
    assert "notes.md" in refusal(path)
    assert sheets_in(path) == ([], ["notes.md"])
    assert opened(path, "notes.md").names == ("a", "b")


def test_the_tables_inside_the_only_file_can_be_chosen():
    savemat("inner.mat", {"narrow": np.ones((3, 2)), "wide": np.ones((3, 4))})
    with open("inner.mat", "rb") as file:
        content = file.read()
    path = zipped({"inner.mat": content})
    assert sheets_in(path) == (["narrow", "wide"], ["inner.mat"])
    assert len(opened(path, "wide").names) == 4
    assert "narrow, wide" in refusal(path, sheet="inner.mat")
    assert sheets_in(zipped({"inner.mat": content, "b.csv": TABLE})).listed == ["inner.mat", "b.csv"]


def test_a_table_of_annotations_is_chosen_after_a_hash_and_data_by_an_option():
    path = zipped({"a.csv": TABLE, "b.csv": TABLE})
    assert "sheet=" in refusal(path)
    assert "'d.zip#a.csv'" in refusal(path, expected=Expected(text_only=True))


def test_a_table_beside_a_10x_matrix_can_be_read():
    path = zipped({"matrix.mtx": "", "barcodes.tsv": "", "depths.csv": TABLE})
    assert opened(path, "depths.csv").names == ("a", "b")
    assert "Unzip it" in refusal(path, transpose=True)
