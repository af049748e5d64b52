"""The keywords of the Python interface match the settings, and `inspect`, the docstrings and mypy all know them."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pca_cli
from pca_cli import PcaModel, fit, load, update
from pca_cli.api.types import ReadingOptions
from pca_cli.errors import UsageError
from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.listing import Comparing, Listing
from pca_cli.settings.options import FITTING_OPTIONS, READING_OPTIONS
from pca_cli.settings.picture import Page, Picture
from pca_cli.settings.projection import Projection
from pca_cli.settings.reading import Reading
from pca_cli.values import asdict
from tests.helpers import ENV, ROOT, SAMPLES, correlated

SHARED = {"k", "missing", *READING_OPTIONS}
KEYWORDS = {
    fit: {*READING_OPTIONS, *FITTING_OPTIONS} - {"min_k"},  # which only `pca report` sets
    update: set(READING_OPTIONS),
    PcaModel.scores: SHARED,
    PcaModel.project: SHARED | set(Projection.__struct_fields__),
    PcaModel.table: SHARED | set(Listing.__struct_fields__) - {"show"},  # which is its first argument
    PcaModel.plot: SHARED | set(Picture.__struct_fields__) | {"ax"},
    PcaModel.report: SHARED | set(Page.__struct_fields__),
    PcaModel.compare_sklearn: SHARED | set(Comparing.__struct_fields__),
}
each_function = pytest.mark.parametrize("function", KEYWORDS, ids=lambda function: function.__name__)


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    assert all(one.kind is not one.VAR_KEYWORD for one in parameters)
    return {one.name: one for one in parameters if one.kind is one.KEYWORD_ONLY}


@each_function
def test_the_keywords_are_the_fields_of_the_settings(function):
    assert set(keywords_of(function)) == KEYWORDS[function]


@each_function
def test_a_default_is_none_or_that_of_the_setting(function):
    defaults = {"solver": Solver().name}
    for kind in (Reading, Fitting, Solver, Projection, Listing, Picture, Comparing):
        defaults |= asdict(kind())
    for name, parameter in keywords_of(function).items():
        assert parameter.default is None or parameter.default == defaults[name], name


def test_a_reading_keyword_has_the_same_type_everywhere():
    in_fit, in_scores = keywords_of(fit), keywords_of(PcaModel.scores)
    assert [name for name in READING_OPTIONS if in_fit[name] != in_scores[name]] == []


@each_function
def test_the_docstring_describes_every_keyword(function):
    section = inspect.getdoc(function).split("----------\n")[1].split("\nExamples")[0]
    described = {name for line in re.findall(r"^\S.*", section, re.MULTILINE) for name in line.split(", ")}
    if "**reading" in described:
        described |= set(ReadingOptions.__annotations__)
    assert described - {"*data", "**reading", "model", "name"} == KEYWORDS[function]


@pytest.mark.parametrize("function", [*KEYWORDS, load], ids=lambda function: function.__name__)
def test_the_example_in_the_docstring_runs(function):
    for name in ("wine.csv", "process.csv", "monday.csv"):
        shutil.copy(SAMPLES / name, name)
    examples = doctest.DocTestParser().get_examples(function.__doc__)
    assert examples
    exec("".join(example.source for example in examples), {})


@pytest.mark.parametrize("keyword", ["fitting", "reading", "scal"])
def test_an_unknown_keyword_is_refused(keyword):
    with pytest.raises(UsageError, match=rf"^fit\(\) has no keyword '{keyword}'"):
        fit(correlated(20, 3), **{keyword: 1})
    with pytest.raises(UsageError, match=rf"^project\(\) has no keyword '{keyword}'"):
        fit(correlated(20, 3)).project(**{keyword: 1})


def test_the_names_can_be_imported_without_numpy():
    script = "import sys, pca_cli; dir(pca_cli); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], env=ENV, check=True)
    assert all(hasattr(pca_cli, name) for name in pca_cli.__all__)


USER_SCRIPT = """
from pathlib import Path
import numpy as np
import pandas as pd
import pca_cli as pca

frame = pd.DataFrame(np.eye(3))
model = pca.fit(frame, k="auto", scale=True, exclude=["id", 2], na=-999, type={"a": "group"}, rename={"a": "b"})
pca.update(pca.fit("a.csv", Path("b.csv"), np.eye(3)), [[1.0, 2.0]], where="a > 1")
model.plot(kind="biplot", pcs=(1, 3), palette={"a": "red"}, size=(6, 4), meta=Path("m.csv")).savefig("a.png")
model.table("loadings", sort=True, cut=0.3).loc["a"]
pca.fit(frame, scal=True)  # wrong
pca.fit(frame, k=0.9)  # wrong
pca.fit(frame, missing="median")  # wrong
pca.fit(object())  # wrong
pca.fitt(frame)  # wrong
pca.update(model, frame, scale=True)  # wrong
model.project(whiten="yes")  # wrong
model.scores(frame, skip_rows="2")  # wrong
model.table("loading")  # wrong
model.plot(colour="a")  # wrong
model.report().savefig("a.png")  # wrong
model.compare_sklearn(tolerance="small")  # wrong
"""


def test_mypy_finds_the_mistakes_in_a_script_and_nothing_else():
    Path("script.py").write_text(USER_SCRIPT)
    command = [sys.executable, "-m", "mypy", "--no-error-summary", str(Path("script.py").resolve())]
    done = subprocess.run(command, cwd=ROOT, env=ENV, capture_output=True, text=True, check=False)
    found = {int(number) for number in re.findall(r"script\.py:(\d+): error", done.stdout)}
    wrong = {number for number, line in enumerate(USER_SCRIPT.split("\n"), 1) if line.endswith("# wrong")}
    assert found == wrong, done.stdout + done.stderr
