"""The limits on what a file of a given size may declare."""

import pytest

from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.formats import limits
from tests.helpers import write


@pytest.mark.parametrize(("size", "limit"), [(10, 20_000_000), (300_000, 30_000_000)])
def test_a_larger_file_may_declare_more_rows(size, limit):
    source = Source(write(b"x" * size), "utf-8")
    limits.require_plausible_count(limit, "rows", source)
    with pytest.raises(PcaError, match=f"is {limit:,}"):
        limits.require_plausible_count(limit + 1, "rows", source)


@pytest.mark.parametrize(
    ("require", "per_byte"),
    [
        (limits.require_plausible_cells, limits.MAX_CELLS_PER_BYTE),
        (limits.require_plausible_size, limits.MAX_COMPRESSION_RATIO),
    ],
)
def test_the_contents_may_grow_with_the_size_of_the_file(require, per_byte):
    require(50 * per_byte, 50, "d")
    with pytest.raises(PcaError, match="50 bytes"):
        require(50 * per_byte + 1, 50, "d")
