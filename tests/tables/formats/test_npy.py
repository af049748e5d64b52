"""NumPy's .npy files."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from pca_cli.tables.formats import limits
from tests.helpers import assert_close, write
from tests.tables.formats.reading import opened, refusal, spare_memory, texts_of, values_of

ROWS = np.arange(6.0).reshape(3, 2)


def saved(array, version=None):
    with open("d.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    return "d.npy"


@pytest.mark.parametrize("version", [(1, 0), (2, 0)])
def test_both_versions_of_the_header_are_read(version):
    assert_close(values_of(opened(saved(ROWS, version))), ROWS)


def test_only_a_compressed_file_must_fit_in_memory():
    packed = write(gzip.compress(Path(saved(ROWS)).read_bytes()), "d.npy.gz")
    assert_close(values_of(opened(packed)), ROWS)
    with spare_memory(10):
        assert "Unpack it" in refusal(packed)
        assert_close(values_of(opened("d.npy")), ROWS)


def test_opening_a_plain_file_does_not_load_it():
    array = np.ones((100_000, 2))
    path = saved(array)
    tracemalloc.start()
    try:
        opened(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < array.nbytes / 2


def test_a_missing_byte_is_noticed():
    assert "needs 48 bytes, and it holds 47" in refusal(write(Path(saved(ROWS)).read_bytes()[:-1], "d.npy"))


def test_the_limit_on_columns_applies_after_transposing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    opened(saved(ROWS))
    assert "3 columns" in refusal(saved(ROWS), transpose=True)


def test_fields_become_columns_and_bytes_become_text():
    table = opened(saved(np.array([(b"Ann", (1, 2))], [("name", "S3"), ("xy", "f8", 2)])))
    assert table.names == ("name", "xy_1", "xy_2")
    assert texts_of(table, "name") == ["Ann"]


@pytest.mark.parametrize("array", [np.ones(3), np.zeros((2, 2), [("a", "f8")])], ids=["vector", "matrix of records"])
def test_other_shapes_are_refused(array):
    assert "rows and columns of numbers" in refusal(saved(array))
