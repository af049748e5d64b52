"""A row is named by its label, and by its position too if the label does not identify it."""

import pytest

from pca_cli import fit
from pca_cli.passes.verdicts import Row
from pca_cli.results.row_names import RowNames
from pca_cli.tables.blocks import Origin
from pca_cli.values import replace
from tests.passes.measurements import as_file, measurements

ORIGIN = Origin("a.csv", 0)
NAMES = RowNames(prefix="", origins={0: ORIGIN}, files=(), repeated={"twin"})


@pytest.mark.parametrize(
    ("names", "label", "when", "short", "full"),
    [
        (NAMES, "Ann", "Monday", "Ann", "Ann (Monday)"),
        (NAMES, "twin", "", "twin (row 7)", "twin (row 7, line 9)"),
        (NAMES, "", "", "row 7", "row 7 (line 9)"),
        (replace(NAMES, prefix="day "), "40", "40", "day 40", "day 40"),
        (replace(NAMES, prefix="day "), "", "", "row 7", "row 7 (line 9)"),
        (replace(NAMES, files=["a.csv", "b.csv"]), "", "", "row 7", "row 7 (a.csv, line 9)"),
        (replace(NAMES, files=["a.csv", "b.csv"], are_groups=True), "twin", "", "twin (line 9)", "twin (line 9)"),
    ],
)
def test_a_name_has_just_enough_to_find_the_row(names, label, when, short, full):
    row = Row(7, ORIGIN, 9, label, when)
    assert (names.name(row), names.full_name(row)) == (short, full)


def test_labels_that_are_numbers_follow_their_columns_name():
    analysis = fit(as_file(measurements(patient=[40, 41], name=["Ann", "Bo"])), k=1, columns="a,b").analysis
    prefixes = [RowNames.of(analysis, column, {}, []).prefix for column in ("patient", "name", None)]
    assert prefixes == [
        "patient ",
        "",
        "",
    ]
    names = RowNames.of(analysis, "name", {0: ORIGIN}, ["Ann", "Bo", "Bo "])
    assert (names.repeated, names.files) == ({"Bo"}, ())
