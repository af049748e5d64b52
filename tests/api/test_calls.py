"""The keywords of a call from Python, and the record of it that a report prints."""

import inspect
from pathlib import Path

import numpy as np
import pytest

from pca_cli.api.calls import Call
from pca_cli.api.keywords import checks_keywords, given_options
from pca_cli.errors import UsageError


@checks_keywords
def example(*data, scale=False, seed=0, **reading):
    return given_options(example, locals())


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"meta": "/home/ann/m.csv"}, "meta='m.csv'"),
        ({"style": Path("/home/ann/m.csv")}, "style='m.csv'"),
        ({"title": "/home/ann/m.csv"}, "title='/home/ann/m.csv'"),
        ({"meta": 3}, "meta=3"),
        ({"pcs": np.array([1, 3])}, "pcs=[1, 3]"),
    ],
)
def test_a_recorded_call_hides_the_data_and_the_folders_of_its_files(options, text):
    call = Call("pca").then("fit", [np.eye(2)], options)
    assert call.text({"/home/ann/m.csv": "m.csv"}) == f"pca.fit(data, {text})"


def test_only_keywords_that_differ_from_their_defaults_are_given():
    assert example("a.csv", scale=False, seed=None, transpose=False) == {}
    assert example(scale=0, seed=4, header=False) == {"scale": 0, "seed": 4, "header": False}


def test_the_signature_lists_the_reading_options_with_their_defaults():
    signature = inspect.signature(checks_keywords(lambda seed=0, **reading: None))
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    assert "reading" not in defaults
    assert (defaults["seed"], defaults["transpose"], defaults["sheet"]) == (0, False, None)


@pytest.mark.parametrize(("keyword", "hint"), [("scal", r"Did you mean scale\?"), ("zzz", "It takes: .*scale, ")])
def test_an_unknown_keyword_gets_the_nearest_one_or_else_all(keyword, hint):
    with pytest.raises(UsageError, match=hint):
        example(**{keyword: 1})
