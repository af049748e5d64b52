"""How settings take values of other types, and what they say when they cannot."""

from pathlib import Path

import numpy as np
import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.checks import component_numbers, require_no_cluster, split_at_commas
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.reading import ReadSettings


@pytest.mark.parametrize(
    ("name", "given", "stored"),
    [
        ("na", "n/a", ("n/a",)),
        ("na", "a,b", ("a,b",)),
        ("na", -999, ("-999",)),
        ("na", np.array([1, 2]), ("1", "2")),
        ("na", None, ()),
        ("accept", "nines, rows", ("nines", "rows")),
        ("jobs", np.int64(3), 3),
        ("header", np.True_, True),
        ("meta", Path("a/b.csv"), "a/b.csv"),
        ("names", 2, "2"),
    ],
)
def test_a_value_is_converted_to_the_type_of_its_setting(name, given, stored):
    assert repr(getattr(ReadSettings(**{name: given}), name)) == repr(stored)


@pytest.mark.parametrize(
    ("kind", "options", "complaint"),
    [
        (ReadSettings, {"jobs": "2"}, "jobs must be a whole number or None, not '2'"),
        (ReadSettings, {"names": True}, "names must be text or None, not True"),
        (ReadSettings, {"na": [None]}, "na must be a list of text"),
        (ReadSettings, {"transpose": 1}, "must be True or False, not 1"),
        (ReadSettings, {"names": "caf\udce9"}, "not valid text"),
        (ReadSettings, {"decimal": ";"}, r"takes '\.' or ',', not ';'\.$"),
        (ReadSettings, {"below_limit": "HALVE"}, r"half, limit or missing, not 'HALVE'\. Did you mean .*'half'\?"),
        (ReadSettings, {"accept": "nines,rosw"}, r"not 'rosw'\. Did you mean accept='rows'\?"),
        (FitSettings, {"k": 2.5}, "k must be a whole number or 'auto' or"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named_with_what_would_do(kind, options, complaint):
    with pytest.raises(UsageError, match=complaint):
        kind(**options)


def test_an_option_that_is_none_keeps_its_default():
    settings = ReadSettings.from_options({"encoding": None, "header": False, "k": 3})
    assert settings == ReadSettings(encoding="utf-8", header=False)


@pytest.mark.parametrize(("given", "numbers"), [("", ()), (3, (3,)), ("2, pc1", (2, 1)), (["RC4", 1], (4, 1))])
def test_components_are_given_by_number_or_name(given, numbers):
    assert component_numbers(given, "pcs") == numbers


@pytest.mark.parametrize(("given", "complaint"), [("1,x", "such as 1,2"), ("1,PC1", "twice"), ("0", "from 1")])
def test_components_that_make_no_sense_are_refused(given, complaint):
    with pytest.raises(UsageError, match=complaint):
        component_numbers(given, "pcs")


def test_lists_are_split_at_commas_without_blanks():
    assert split_at_commas(["a, b,", " ", "c"]) == ("a", "b", "c")


def test_a_feature_that_needs_all_rows_refuses_only_a_cluster():
    require_no_cluster(None, "Sorting")
    with pytest.raises(UsageError, match="Sorting needs all rows"):
        require_no_cluster("a-cluster", "Sorting")
