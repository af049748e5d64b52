"""Finding the rows that --row names."""

import pytest

from pca_cli.errors import PcaError
from pca_cli.results.plots.row_search import RowSearch
from tests.helpers import analyse, correlated, save, small_blocks
from tests.results.plots.helpers import table

NAMES = ["ann", "bob", "twin", "cat", "twin", "row 1"]


def found(analysis, text, label="name", may_repeat=False):
    """The name of what the search finds, and the lines of its rows."""
    search = RowSearch(analysis, label, text)
    lines = [[], [], []]

    def add(block, rows):
        for kept, matches in zip(lines, search.find_matches(block, search.labels_of_rows(block)), strict=True):
            kept += block.lines[matches].tolist()

    analysis.visit(search.columns, add)
    interpretation = search.interpretation(may_repeat)
    return search.names[interpretation], lines[interpretation]


@pytest.mark.parametrize(
    ("text", "name", "lines"),
    [
        ("bob", "bob", [3]),
        ("name bob", "name bob", [3]),
        ("bob .. cat", "bob to cat", [3, 4, 5]),
        ("row 2", "row 2", [3]),
        ("line 2", "line 2", [2]),
        ("rows 2-4", "rows 2 to 4", [3, 4, 5]),
        ("2..3", "rows 2 to 3", [3, 4]),
        ("row 3 (line 4)", "row 3", [4]),
        ("twin (row 5, line 6)", "row 5", [6]),
        pytest.param("row 1", "row 1", [7], id="a label comes before a number"),
    ],
)
def test_rows_are_found_by_label_or_number_across_blocks(text, name, lines):
    with small_blocks(130):
        assert found(table(name=NAMES), text) == (name, lines)


@pytest.mark.parametrize("text", ["dan", "cat..bob", "row 7", "rows 5-7", "rows 3-2", "2"])
def test_a_row_that_is_not_there_is_refused(text):
    with pytest.raises(PcaError, match="no row is labelled"):
        found(table(name=NAMES), text, may_repeat=True)


@pytest.mark.parametrize("label", ["twin", "row 1", "a..b"])
def test_a_repeated_label_is_refused_unless_several_rows_will_do(label):
    analysis = table(name=["a", label, "b", label])
    assert found(analysis, label, may_repeat=True) == (label, [3, 5])
    with pytest.raises(PcaError, match="several rows"):
        found(analysis, label)


def test_a_bare_number_is_a_row_number_if_the_rows_have_no_labels():
    assert found(table(correlated(4, 2)), "2", label=None) == ("row 2", [3])


@pytest.mark.parametrize("label", ["site", None])
def test_an_aggregated_row_is_found_by_its_key(label):
    analysis = analyse(save(correlated(8, 2), site=list("aabbccdd")), by="site", aggregate="mean")
    name, lines = found(analysis, "c", label)
    assert (name, len(lines)) == ("c", 1)
