"""Data that could be passed over or read the wrong way round, and sparse matrices that are almost empty."""

import io
import struct
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat

from pca_cli.errors import PcaError
from pca_cli.tables.formats.limits import require_plausible_shape
from tests import r_files as r
from tests.helpers import correlated, pca, write
from tests.tables.formats.test_binary_formats import LABELS, MATRIX, cell, is_pca_of, refusal

VECTORS = dict(zip("abc", MATRIX.T, strict=True))
COUNTS = np.random.default_rng(0).poisson(3, (12, 5))


def matlab(**objects):
    savemat("d.mat", objects)
    return "d.mat"


def r_workspace(**objects):
    return r.save_workspace(**{name: r.reals(value) for name, value in objects.items()})


def r_list(**objects):
    return r.save_rds(r.listed(*map(r.reals, objects.values()), names=r.strings(*objects)))


in_each_workspace = pytest.mark.parametrize("save", [matlab, r_workspace, r_list])


@in_each_workspace
def test_loose_vectors_are_read_and_named(save):
    path = save(**VECTORS, limits=[0.0, 1.0])
    is_pca_of(MATRIX, path)
    assert "the vectors a, b, c in" in pca("fit", path).stderr


@in_each_workspace
def test_loose_vectors_are_not_passed_over_for_a_matrix(save):
    path = save(labels=LABELS, **VECTORS)
    assert "labels, vectors" in refusal(path)
    is_pca_of(MATRIX, path, sheet="vectors")


@in_each_workspace
def test_one_vector_is_no_table(save):
    is_pca_of(MATRIX, save(X=MATRIX, y=np.arange(12.0), low=[0.0, 1.0], high=[2.0, 3.0]))


@in_each_workspace
def test_each_length_is_a_table(save):
    path = save(**VECTORS, **dict(zip("pqrs", correlated(3, 4).T, strict=True)))
    assert "vectors_12, vectors_3" in refusal(path)
    is_pca_of(MATRIX, path, sheet="vectors_12")


@in_each_workspace
def test_a_matrix_named_vectors_is_kept(save):
    path = save(vectors=2 * MATRIX, **VECTORS)
    is_pca_of(2 * MATRIX, path, sheet="vectors")
    is_pca_of(MATRIX, path, sheet="vectors_2")


def test_factors_beside_a_matrix_are_no_table():
    factor = r.integers([1, 2] * 6, levels=r.strings("u", "v"), class_=r.strings("factor"))
    is_pca_of(MATRIX, r.save_workspace(X=r.reals(MATRIX), sex=factor, site=factor))


def test_matlab_4_is_refused_by_name():
    savemat("little.mat", {"X": MATRIX}, format="4")
    write(struct.pack(">5i", 1000, 12, 3, 0, 2) + b"X\0" + MATRIX.astype(">f8").tobytes("F"), "big.mat")
    for path in "little.mat", "big.mat":
        assert "is a MATLAB 4 file" in refusal(path)


def genes_by_cells(comment=""):
    content = io.BytesIO()
    mmwrite(content, sparse.coo_array(COUNTS.T), comment=comment)
    return content.getvalue()


def test_10x_in_a_zip_is_refused_until_it_is_unpacked():
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("run/matrix.mtx", genes_by_cells())
        archive.writestr("run/barcodes.tsv", "".join(f"AAC{i}\n" for i in range(12)))
        archive.writestr("run/genes.tsv", "".join(f"ENSG{j}\tG{j}\n" for j in range(5)))
        archive.extractall()
    for choice in (), ("--sheet", "run/matrix.mtx"):
        assert "Unzip it, and name run/matrix.mtx" in refusal("d.zip", *choice)
    is_pca_of(COUNTS, "run/matrix.mtx")
    is_pca_of(COUNTS, "d.zip", sheet="run/matrix.mtx", transpose=True)


def test_a_matrix_without_a_folder_warns_of_genes_in_rows():
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("d.mtx", genes_by_cells())
    assert "its 5 rows are the observations" in pca("fit", "d.zip").stderr
    assert "observations" not in pca("fit", "d.zip", "--transpose").stderr
    assert "observations" not in pca("fit", write(genes_by_cells(), "d.mtx")).stderr
    is_pca_of(COUNTS, "d.zip", transpose=True)


@pytest.mark.parametrize("transpose", [False, True])
def test_the_header_of_cell_ranger_makes_cells_the_rows(transpose):
    path = write(genes_by_cells('metadata_json: {"format_version": 2}'), "d.mtx")
    is_pca_of(COUNTS, path, transpose=transpose)


def test_a_tiny_mtx_with_millions_of_rows():
    path = write("%%MatrixMarket matrix coordinate real general\n19999999 1000 2\n1 1 1\n2 2 1\n", "d.mtx")
    assert "is 2,000 rows or columns" in refusal(path)


@pytest.mark.parametrize(("entries", "limit"), [(0, 1000), (7000, 7 * 10**6), (10**6, 2 * 10**7), (10**8, 10**8)])
def test_the_longest_side_of_a_sparse_matrix(entries, limit):
    require_plausible_shape((limit, 10), entries, "d")
    for shape in (limit + 1, 10), (10, limit + 1):
        with pytest.raises(PcaError, match=f"is {limit:,} rows"):
            require_plausible_shape(shape, entries, "d")


def test_octave_text_is_not_read_as_a_table_with_a_header():
    header = "# Created by Octave 10.3.0\n# name: X\n# type: matrix\n# rows: 2\n# columns: 2\n"
    assert "Octave's text format" in refusal(write(header + " 1 2\n 4 3\n", "d.mat"))


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (MATRIX.astype(object), "save cell2mat(C)"),
        (cell(*MATRIX.T), "a column for each cell"),
        (np.vstack([np.array(list("abc"), object), MATRIX.astype(object)]), "writecell(C, "),
    ],
    ids=["numbers", "vectors", "with a header"],
)
def test_the_advice_for_a_cell_array_fits_its_contents(cells, advice):
    assert advice in refusal(matlab(C=cells))
