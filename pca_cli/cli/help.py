"""The layout of the help. `-h` shows the common options on one screen, and `--help` shows every option."""

import os
import re
import shlex
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from pca_cli.errors import UsageError

# The options that -h shows, first for all commands and then for each one.
_COMMON_OPTIONS = ("output", "model", "k", "scale", "columns", "exclude", "where", "missing", "transpose")
_COMMON_OPTIONS_BY_COMMAND = {
    "fit": ("variance", "rotate"),
    "components": ("show", "sort", "rotate"),
    "project": ("append", "diagnostics"),
    "plot": ("kind", "pcs", "color", "label"),
    "report": ("color", "label"),
}
_HIDDEN_OPTION = {"fit": "model"}  # `fit` accepts -m only so that its error can suggest --update


class PlainHelp(TyperCommand):
    """A command whose help shows no Python type beside a flag or beside DATA, where it would add nothing."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)
        for parameter in parameters:
            if parameter.param_type_name == "argument" or getattr(parameter, "is_flag", False):
                vars(parameter)["display_type_rich"] = lambda ctx: None
            if parameter.name == _HIDDEN_OPTION.get(self.name or ""):
                vars(parameter)["hidden"] = True
        return parameters


class PlainGroup(TyperGroup, PlainHelp):
    """The top-level `pca` command."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Find the subcommand. If a file name stands in its place, raise an error that says what to run."""
        name = args[0]
        is_file = name == "-" or os.path.exists(name) or os.path.splitext(name)[1]
        if is_file and name not in self.commands and not ctx.resilient_parsing:
            file = shlex.quote(name)
            raise UsageError(
                f"A command must come before the file. Run `pca report {file} -o report.html` for a report, "
                f"or `pca components {file}` for a table."
            )
        return super().resolve_command(ctx, args)


class Command(PlainHelp):
    """A subcommand that prints a short help for -h, and the full help for --help."""

    _is_brief = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self._is_brief = "-h" in args and "--help" not in args
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        if not self._is_brief:
            super().format_help(ctx, formatter)
            return
        visible = {
            parameter.name: parameter for parameter in self.get_params(ctx) if not getattr(parameter, "hidden", False)
        }
        names = (*_COMMON_OPTIONS_BY_COMMAND.get(self.name or "", ()), *_COMMON_OPTIONS)
        common = [visible[name] for name in names if name in visible]
        lines = [
            f"Usage: {ctx.command_path} DATA... [OPTIONS]",
            _first_sentence(self.help or ""),
            "",
            *(f"  {_usage(option):<20} {_first_sentence(option.help)}" for option in common),
            "",
            self.epilog or "",
            f"For all the options, run {ctx.command_path} --help",
        ]
        typer.echo("\n".join(lines), nl=False)


def _usage(option: Any) -> str:
    """Return the shortest spelling of an option with its placeholder, such as "-o FILE"."""
    return f"{min(option.opts, key=len)} {option.metavar or ''}"


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text.strip(), maxsplit=1)[0]
