"""The help, and its agreement with the registries that it cannot import without loading NumPy."""

import re

import pytest
import typer

from pca_cli.cli.app import app
from pca_cli.cli.options import TRANSFORM_USAGES
from pca_cli.cli.plot import FORMATS as IMAGE_FORMATS
from pca_cli.core.steps.registry import TRANSFORMS_BY_NAME
from pca_cli.errors import UsageError
from pca_cli.tables.formats.registry import FORMATS as READERS
from tests.helpers import pca, write

GROUP = typer.main.get_command(app)
# What the help for DATA calls the files of each reader. A zip file only holds one of the others.
NAMES_IN_THE_HELP = {
    "parquet": ["Parquet"],
    "npy": ["NumPy"],
    "archive": [],
    "workbook": ["Excel"],
    "spss_stata_sas": ["SPSS", "Stata", "SAS"],
    "r_data": ["R"],
    "sparse_files": ["single-cell formats"],
    "hdf5": ["single-cell formats"],
    "matlab": ["MATLAB"],
}


def parameters_of(command):
    command = GROUP.commands[command]
    return {
        parameter.name: parameter for parameter in command.get_params(typer.Context(command, **GROUP.context_settings))
    }


def items_of(phrase):
    return set(re.split(", | or ", phrase))


def test_the_help_lists_every_transform_and_no_other():
    assert sorted(usage.split(":")[0] for usage in TRANSFORM_USAGES) == sorted(TRANSFORMS_BY_NAME)


@pytest.mark.parametrize("usage", TRANSFORM_USAGES)
def test_a_transform_takes_the_arguments_that_the_help_shows(usage):
    name, *letters = usage.split(":")
    arguments = [{"N": "100", "W": "5", "P": "2", "D": "1"}[letter] for letter in letters]
    assert TRANSFORMS_BY_NAME[name].parse(arguments).name == name
    with pytest.raises(UsageError):
        TRANSFORMS_BY_NAME[name].parse([*arguments, "1"])


def test_the_help_lists_every_input_format_and_no_other():
    listed = re.search(r"The data files: (.*?)\.", parameters_of("fit")["data"].help)[1]
    assert items_of(listed) == {"CSV", *(name for reader in READERS for name in NAMES_IN_THE_HELP[reader])}


@pytest.mark.parametrize(("command", "default"), [("components", set()), ("project", {".csv"})])
def test_the_help_lists_the_suffixes_that_a_command_writes(command, default):
    _, _, written = pca(command, "d.csv", "-o", "out.png", status=2).stderr.partition("one of:")
    assert set(re.findall(r"\.\w+", GROUP.commands[command].help)) | default == set(re.findall(r"\.\w+", written))


def test_the_help_lists_the_formats_of_a_plot():
    listed = re.search(r"chooses the format: (.*?)\.", GROUP.commands["plot"].help)[1]
    assert items_of(listed.lower()) == set(IMAGE_FORMATS.values())


def test_only_fit_hides_the_option_for_a_saved_model():
    assert [command for command in GROUP.commands if parameters_of(command)["model"].hidden] == ["fit"]


def test_only_options_that_take_a_value_show_a_type():
    context = typer.Context(GROUP.commands["fit"])
    types = {name: parameters_of("fit")[name].display_type_rich(context) for name in ("data", "scale", "output")}
    assert types == {"data": None, "scale": None, "output": "FILE"}


def shown(capsys, *arguments):
    GROUP.main(list(arguments), prog_name="pca", standalone_mode=False)
    return capsys.readouterr().out


def test_the_short_help_has_the_purpose_the_common_options_and_an_example(capsys):
    text = shown(capsys, "fit", "-h")
    options = re.findall(r"^  (-\S+)", text, re.MULTILINE)
    assert {"-o", "-k", "--scale", "--rotate"} <= set(options)
    assert {"-m", "--seed"}.isdisjoint(options)
    assert "principal components" in text.splitlines()[1]
    assert "Example: pca fit" in text


@pytest.mark.parametrize("arguments", [["--help"], ["-h", "--help"]])
def test_the_full_help_is_shown_whenever_it_is_asked_for(arguments, monkeypatch):
    shown_in_full = []
    monkeypatch.setattr(typer.core.TyperCommand, "format_help", lambda command, *_: shown_in_full.append(command.name))
    GROUP.main(["fit", *arguments], standalone_mode=False)
    assert shown_in_full == ["fit"]


@pytest.mark.parametrize("name", ["-", "present", "absent.csv"])
def test_a_file_in_the_place_of_the_command_is_recognised(name):
    write("", "present")
    with pytest.raises(UsageError, match="A command must come before the file"):
        GROUP.resolve_command(typer.Context(GROUP), [name])


def test_neither_a_file_named_like_a_command_nor_completion_is_disturbed():
    assert GROUP.resolve_command(typer.Context(GROUP), [write("", "fit")])[0] == "fit"
    assert GROUP.resolve_command(typer.Context(GROUP, resilient_parsing=True), ["a.csv"])[1] is None
