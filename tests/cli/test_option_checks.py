"""What each command makes of its options before it reads any data, and what it then asks of the analysis."""

import os
import shlex
from pathlib import Path
from unittest import mock

import pytest
import typer

from pca_cli.cli import components, plot, project, report, start
from pca_cli.cli.app import app
from pca_cli.cli.options import Shared
from pca_cli.errors import UsageError
from pca_cli.settings.fitting import DEFAULT_K

GROUP = typer.main.get_command(app)


class StartedError(Exception):
    """Stops a command that has accepted its options, and holds what it asked for."""


@pytest.fixture(autouse=True)
def stop_before_the_analysis(monkeypatch):
    def stop(shared, **needs):
        raise StartedError({"k": shared.k} | needs)

    for command in components, plot, project, report:
        monkeypatch.setattr(command, "start", stop)


def outcome(command_line, expected_error):
    with pytest.raises(expected_error) as caught:
        GROUP.main(shlex.split(command_line), standalone_mode=False)
    return caught.value.args[0]


@pytest.mark.parametrize(
    ("command_line", "needs_rows"),
    [
        ("components -m m.json", False),
        ("components --show supplementary", True),
        ("components --show adequacy", False),
        ("components --show adequacy -m m.json", True),
        ("components --show loadings --names symbol --categorical sex", False),
        ("components --verbatim -o t.tsv", False),
        ("plot -o p.png", True),
        ("plot -o p.png --kind scree -m m.json", False),
        ("plot -o p.png --kind matrix --names symbol", False),
        ("plot -o p.png --kind matrix -m m.json", True),
        ("plot -o p.png --kind convergence", False),
        ("plot -o p.png --kind outliers --alpha 0.1", True),
        ("plot -o p.png --alpha 0.1 -m m.json", True),
        ("project --summary s.json -o -", True),
        ("project --summary - -o s.csv", True),
        ("project --scheduler unused -o parts", True),
    ],
)
def test_a_command_asks_for_the_rows_only_if_its_output_needs_them(command_line, needs_rows):
    assert outcome(command_line, StartedError)["needs_rows"] == needs_rows


@pytest.mark.parametrize(
    ("command_line", "complaint"),
    [
        ("components --show variance --names symbol", "--names has no effect"),
        ("components --verbatim", "--format csv"),
        ("components --show adequacy --categorical sex", "Leave out --categorical"),
        ("plot -o p.png --kind convergence -m m.json", "leave out -m"),
        ("plot -o p.png --kind convergence --rotate varimax", "Leave out --rotate"),
        ("plot -o p.png --kind scree --names symbol", "--names has no effect"),
        ("plot -o p.png --alpha 0.1 -m m.json --pcs 1", "T² ellipse"),
        ("plot -o p.png --palette nonsense", "nonsense"),
        ("plot -o p.png --style nonsense", "nonsense"),
        ("project --scheduler unused -o -", "Name a folder"),
        ("project --summary s.out -o ./s.out", "same place"),
        ("project --summary -", "same place"),
    ],
)
def test_options_that_conflict_are_refused(command_line, complaint):
    assert complaint in outcome(command_line, UsageError)


@pytest.mark.parametrize("command", ["plot", "report"])
def test_a_picture_or_a_page_goes_to_a_pipe_or_a_file_but_not_to_a_terminal(command, monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda descriptor: False)
    outcome(f"{command} -o -", StartedError)
    monkeypatch.setattr(os, "isatty", lambda descriptor: True)
    outcome(f"{command} -o -", UsageError)
    outcome(f"{command} -o out", StartedError)


@pytest.mark.parametrize(
    ("options", "k"),
    [
        (f"--pcs 1,{DEFAULT_K}", None),
        (f"--pcs {DEFAULT_K + 1},1", str(DEFAULT_K + 1)),
        ("--pcs 1,50 -k 60", "60"),
        ("--pcs 1,50 --variance 0.9", None),
        ("--pcs 1,50 -m m.json", None),
    ],
)
def test_a_plot_of_a_late_component_raises_only_the_default_k(options, k):
    assert outcome(f"plot -o p.png {options}", StartedError)["k"] == k


@pytest.mark.parametrize(("options", "has_caption"), [([], True), (["--no-caption"], False)])
def test_a_plot_has_a_caption_unless_it_is_turned_off(options, has_caption, monkeypatch):
    render_image = mock.Mock(return_value=b"")
    monkeypatch.setattr(plot, "start", mock.Mock())
    monkeypatch.setattr("pca_cli.results.plots.drawing.render_image", render_image)
    GROUP.main(["plot", "-o", "p.png", *options], standalone_mode=False)
    _, settings, _ = render_image.call_args.args
    assert settings.caption == has_caption


@pytest.mark.parametrize(
    ("options", "k", "min_k"),
    [
        ("", "auto", 2),
        ("--pcs 4,1", "auto", 4),
        ("-k 3", "3", None),
        ("--variance 0.9", None, None),
        ("-m m.json", None, None),
        ("--categorical sex", None, None),
    ],
)
def test_a_report_chooses_k_unless_something_else_does(options, k, min_k):
    asked = outcome(f"report -o r.html {options}", StartedError)
    assert (asked["k"], asked["min_k"]) == (k, min_k)


@pytest.mark.parametrize(
    ("given", "printed"),
    [
        ({"data": ["in/a.csv"], "quiet": True, "jobs": 2, "output": "r.html"}, "a.csv"),
        ({"data": ["-"], "model": "in/m.json"}, "- --model m.json"),
        ({"scale": True, "header": False, "seed": 0}, "--scale --no-header --seed 0"),
        ({"na": ["-999", "-", "n a"]}, "--na=-999 --na - --na 'n a'"),
    ],
)
def test_a_report_prints_a_command_that_repeats_it(given, printed):
    file_names = {path: Path(path).name for path in ("in/a.csv", "in/m.json")}
    assert report._command_line(Shared(**given), {"color": None}, file_names) == f"pca report {printed} -o report.html"


@pytest.mark.parametrize(
    ("requested", "output", "expected"),
    [
        (None, None, "table"),
        (None, "t.md", "markdown"),
        (None, "t.xlsx", "xlsx"),
        ("json", "t.tsv", "json"),
        ("csv", "t.txt", "csv"),
        ("csv", "t.tsv", "tsv"),
    ],
)
def test_the_format_of_a_table_comes_from_the_option_and_then_the_suffix(requested, output, expected):
    assert start.table_format(requested, output, "components") == expected


def test_k_is_a_count_or_a_rule():
    assert [start.parse_options(Shared(k=k))["k"] for k in (None, "auto", "1", "012")] == [None, "auto", 1, 12]


@pytest.mark.parametrize("k", ["0", "-1", "0.9", "all", "1" * 10])
def test_any_other_k_is_refused(k):
    with pytest.raises(UsageError, match="-k must be"):
        start.parse_options(Shared(k=k))


@pytest.mark.parametrize(
    ("given", "needs_rows", "complaint"),
    [
        ({}, False, "DATA is missing"),
        ({"model": "m.json"}, True, "DATA is missing"),
        ({"data": ["d.csv"], "matrix": 100}, True, "with --matrix there are none"),
        ({"data": ["d.csv"], "output": ""}, False, "-o is empty"),
    ],
)
def test_a_command_does_not_start_without_what_it_needs(given, needs_rows, complaint):
    with pytest.raises(UsageError, match=complaint):
        start.start(Shared(**given), needs_rows=needs_rows)
