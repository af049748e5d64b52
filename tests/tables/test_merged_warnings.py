"""A warning that applies to many values or columns is given once, and names them all."""

import re

import pytest

from tests.helpers import analyse, correlated, save, warnings_in
from tests.tables.small_tables import read, reshaped

NORTH = "site,soil,x\nnorth,clay,1\nnorth,sand,2\n"
SOUTH = "site,soil,x\nsouth,clay,3\nsouth,sand,4\n"


@pytest.mark.parametrize(
    ("conditions", "unmatched"),
    [
        (["site in ('north', 'south')"], []),
        (["site in ('north', 'west')"], ["west"]),
        (["site in ('east', 'south', 'west')", "soil != 'peat'"], ["east", "west", "peat"]),
    ],
)
def test_quoted_values_that_match_no_cell_of_any_file(conditions, unmatched, caplog):
    read(reshaped(NORTH, SOUTH, where=conditions), "x")
    named = [re.findall(r"(?:is|matches|,|or) '(\w+)'", warning.split("no cell")[1]) for warning in warnings_in(caplog)]
    assert named == ([unmatched] if unmatched else [])


@pytest.mark.parametrize("with_na", [[], ["home", "work"]])
def test_categories_in_which_na_is_a_level(with_na, caplog):
    regions = {name: ["EU", "SA", "NA" if name in with_na else "AF"] * 4 for name in ("home", "school", "work")}
    analyse(save(correlated(12, 2), **regions), categorical=list(regions), k=1)
    warnings = [warning for warning in warnings_in(caplog) if "NA is treated as a level" in warning]
    assert [re.findall(r"'(\w+)'", warning) for warning in warnings] == ([with_na] if with_na else [])
    assert all("--na NA" in warning for warning in warnings)


def test_the_totals_of_several_files(caplog):
    files = [f"site,x\nnorth,{i}\nsouth,10\nTotal,{i + 10}\n" for i in (1, 2, 3)]
    assert read(reshaped(*files), "x") == {"x": [1, 10, 2, 10, 3, 10]}
    (warning,) = warnings_in(caplog)
    assert re.findall(r"(\w)\.csv, line 4", warning) == ["a", "b", "c"]
