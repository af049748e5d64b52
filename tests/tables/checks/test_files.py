"""Checks of the files themselves: a file that is given twice, and values that are not counts."""

from types import SimpleNamespace

import pytest

from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.checks.counts import check_counts
from pca_cli.tables.checks.repeats import check_repeated_files
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from tests.helpers import write

FOR_COUNTS = SimpleNamespace(name="cpm", is_for_counts=True)
FOR_ANY = SimpleNamespace(name="log", is_for_counts=False)


@pytest.mark.parametrize(("second", "fails"), [("./a.csv", True), ("b.csv", False)])
def test_a_file_must_not_be_given_twice(second, fails):
    files = open_table([write("x,y\n1,2\n", "a.csv"), write("x,y\n3,4\n", second)], ReadSettings(), Expected())
    assert bool(list(check_repeated_files(files))) == fails


@pytest.mark.parametrize(("steps", "fails"), [([FOR_COUNTS], True), ([FOR_ANY, FOR_COUNTS], False), ([], False)])
def test_fractions_fail_only_if_the_first_step_expects_counts(steps, fails):
    files = SimpleNamespace(first=SimpleNamespace(name="cells.h5ad", non_count_value=lambda: 0.25))
    assert ["such as 0.25" in failed.problem for failed in check_counts(files, steps)] == ([True] if fails else [])
