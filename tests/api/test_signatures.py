"""The keywords of the Python interface match the settings, and `inspect` and the docstrings know them all."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys

import pytest

import pca_cli
from pca_cli import PcaModel, fit, load, update
from pca_cli.api.types import ReadingOptions
from pca_cli.errors import UsageError
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.settings.options import FITTING_OPTIONS, READING_OPTIONS
from pca_cli.settings.plots import PlotSettings, ReportSettings
from pca_cli.settings.projection import ProjectSettings
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.tables import CompareSettings, TableSettings
from pca_cli.values import asdict
from tests.helpers import ENV, SAMPLES, correlated

SHARED = {"k", "missing", *READING_OPTIONS}
KEYWORDS = {
    fit: {*READING_OPTIONS, *FITTING_OPTIONS} - {"min_k"},  # which only `pca report` sets
    update: set(READING_OPTIONS),
    PcaModel.scores: SHARED,
    PcaModel.project: SHARED | set(ProjectSettings.__struct_fields__),
    PcaModel.table: SHARED | set(TableSettings.__struct_fields__) - {"show"},  # which is its first argument
    PcaModel.plot: SHARED | set(PlotSettings.__struct_fields__) | {"ax"},
    PcaModel.report: SHARED | set(ReportSettings.__struct_fields__),
    PcaModel.compare_sklearn: SHARED | set(CompareSettings.__struct_fields__),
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
    for kind in (ReadSettings, FitSettings, Solver, ProjectSettings, TableSettings, PlotSettings, CompareSettings):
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
