"""A message names options as its reader would type them, and leaves the reader's own text alone."""

import ast
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pca_cli
from pca_cli import PcaError, fit
from pca_cli.running.threads import Threads
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.settings.plots import PlotSettings
from pca_cli.settings.projection import ProjectSettings
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.tables import CompareSettings, TableSettings
from pca_cli.tables.columns.column import Role
from pca_cli.values import fields
from pca_cli.wording import COMMAND, ESTIMATOR, FLAGS, PYTHON, option, using_interface
from tests.helpers import ROOT, correlated, pca, save, small_blocks, write

PACKAGE = ROOT / "pca_cli"
MATRIX = correlated(30, 4)
FIELDS = [
    field
    for kind in (ReadSettings, FitSettings, Solver, ProjectSettings, TableSettings, CompareSettings, PlotSettings)
    for field in fields(kind)
]
SPELLED_OUT = re.compile(r"(?<![\w-])(?:--[a-z][a-z0-9-]*|-[kn]\b)")
MAY_SPELL_OUT = {
    "__main__.py": {"--help", "--jobs"},  # only the command runs it
    "results/tables/of_variables.py": {"--format"},  # which Python does not have
    "streams/writers/delimited.py": {"--verbatim"},  # nor this
    "streams/writers/registry.py": {"--verbatim"},
    "tables/formats/unsupported.py": {"--ijson", "--ocsv", "--vcf", "--export", "--pca"},  # of other programs
}


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith("cli/"):
            yield name, ast.parse(path.read_text(encoding="utf-8"))


def option_calls(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "option"]


def test_no_message_spells_out_an_option():
    found = {}
    for name, tree in modules():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                for spelled in SPELLED_OUT.findall(node.value):
                    found.setdefault(name, set()).add(spelled)
    assert found == MAY_SPELL_OUT


def test_no_option_is_named_at_import_time():
    for name, tree in modules():
        bodies = [part for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) for part in node.body]
        assert set(option_calls(tree)) == {call for part in bodies for call in option_calls(part)}, name


def test_messages_name_only_options_that_exist():
    arguments = [call.args[0] for _, tree in modules() for call in option_calls(tree)]
    named = {argument.value for argument in arguments if isinstance(argument, ast.Constant)}
    named.update(name for role in Role for name in re.findall(r"\{(\w+)\}", role.value))
    assert named - {field.name for field in FIELDS} == {"ax", "solver"}


def test_the_flags_are_the_options_that_are_true_or_false():
    assert {field.name for field in FIELDS if field.type in (bool, bool | None)} == FLAGS


@pytest.mark.parametrize(
    ("arguments", "command", "python"),
    [
        (["scale"], "--scale", "scale=True"),
        (["header", False], "--no-header", "header=False"),
        (["drop_rows"], "--drop-rows", "drop_rows="),
        (["k"], "-k", "k"),
        (["k", 2], "-k 2", "k=2"),
        (["show", "top"], "--show top", "name='top'"),
        (["missing", "drop", "mean", "error"], "--missing drop, mean or error", "missing='drop', 'mean' or 'error'"),
        (["exclude", "it's"], "--exclude 'it'\"'\"'s'", 'exclude="it\'s"'),
    ],
)
def test_an_option_is_spelled_for_its_front(arguments, command, python):
    with using_interface(COMMAND):
        assert option(*arguments) == command
    assert option(*arguments) == python


def test_a_path_comes_through_unchanged():
    with pytest.raises(PcaError, match=r"no such --scale -k 3\.csv"):
        fit("no such --scale -k 3.csv")


def test_a_label_comes_through_unchanged(caplog):
    fit(pd.DataFrame(MATRIX * [1000, 1, 1, 1], columns=["a --scale", "b", "c", "d"]))
    assert re.search("Column 'a --scale' holds .* add scale=True", caplog.text)
    with pytest.raises(PcaError, match=r"drop_rows=: no row is labelled 'a --scale'\. .* begin: s --scale 0"):
        fit(save(MATRIX, id=[f"s --scale {i}" for i in range(30)]), drop_rows="a --scale")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cell_comes_through_unchanged(jobs):
    lines = Path(save(correlated(300, 4))).read_text().splitlines()
    lines[250] = "1,2,a --scale,4"
    path = write("\n".join(lines))
    with small_blocks(1000, head=2000):
        with pytest.raises(PcaError, match=r"'a --scale' is not a number.* with na=\."):
            fit(path, jobs=jobs)
        assert "with --na." in pca("fit", path, "--jobs", jobs, status=1).stderr


def test_threads_speak_for_whoever_gave_them_the_work():
    def work(_):
        assert threading.current_thread() is not threading.main_thread()
        return option("k")

    for front, expected in [(COMMAND, "-k"), (ESTIMATOR, "n_components"), (PYTHON, "k")]:
        with using_interface(front):
            assert set(Threads(2)(work, range(6))) == {expected}


def test_settings_that_are_made_outside_a_call_name_keywords():
    with pytest.raises(PcaError, match="missing='mean' cannot go with robust=True"):
        FitSettings(missing="mean", robust=True)


def test_a_remedy_of_several_keywords_can_be_pasted():
    rows = [(f"s{i}", f"gene {j}", value) for (i, j), value in np.ndenumerate(MATRIX)]
    frame = pd.DataFrame(rows, columns=["the site", "variable", "value"])
    with pytest.raises(PcaError, match=r"so give by='the site', pivot='variable=value'\."):
        fit(frame)
    assert fit(frame, by="the site", pivot="variable=value").n_samples == 30


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_components": "many"}, "n_components must be a whole number"),
        ({"steps": "k=--scale"}, "steps= has no step 'k=--scale'"),
    ],
)
def test_the_estimator_names_its_own_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pca_cli.PCA(**parameters).fit(MATRIX)
