"""What every format is told when a file is opened."""

import pytest

from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.format import Expected, Opening
from pca_cli.tables.formats.registry import sheets_for

CSV = Source.of_bytes("d.csv", b"a,b\n1,2\n")


def test_a_csv_file_has_no_sheets_to_choose():
    assert sheets_for(CSV, ["data"]) == []


@pytest.mark.parametrize(("transpose", "names"), [(False, ("a", "b")), (True, ())])
def test_the_models_columns_are_expected_in_the_header_unless_the_file_is_transposed(transpose, names):
    opening = Opening(CSV, Origin("d.csv", 0), ReadSettings(transpose=transpose), Expected(("a", "b")))
    assert opening.known_names == names
