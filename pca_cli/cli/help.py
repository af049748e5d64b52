"""-h shows the usual options on one screen, and --help shows them all."""

import os
import re
import shlex
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from pca_cli.errors import UsageError

_USUAL_IN_ALL = ("output", "model", "k", "scale", "columns", "exclude", "where", "missing", "transpose")
_USUAL = {
    "fit": ("variance", "rotate"),
    "components": ("show", "sort", "rotate"),
    "project": ("append", "diagnostics"),
    "plot": ("kind", "pcs", "color", "label"),
    "report": ("color", "label"),
}
_NOT_OFFERED = {"fit": "model"}  # it is taken only to say what to do instead


class PlainHelp(TyperCommand):
    """A flag takes no value and DATA explains itself, so neither is shown with a Python type."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)
        for parameter in parameters:
            if parameter.param_type_name == "argument" or getattr(parameter, "is_flag", False):
                vars(parameter)["display_type_rich"] = lambda ctx: None
            if parameter.name == _NOT_OFFERED.get(self.name or ""):
                vars(parameter)["hidden"] = True
        return parameters


class PlainGroup(TyperGroup, PlainHelp):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """A file in place of a command gets an error that says what to run."""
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
    _is_brief = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self._is_brief = "-h" in args and "--help" not in args
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        if not self._is_brief:
            super().format_help(ctx, formatter)
            return
        offered = {one.name: one for one in self.get_params(ctx) if not getattr(one, "hidden", False)}
        usual = [offered[name] for name in (*_USUAL.get(self.name or "", ()), *_USUAL_IN_ALL) if name in offered]
        lines = [
            f"Usage: {ctx.command_path} DATA... [OPTIONS]",
            _first_sentence(self.help or ""),
            "",
            *(f"  {_spelling(option):<20} {_first_sentence(option.help)}" for option in usual),
            "",
            self.epilog or "",
            f"For all the options, run {ctx.command_path} --help",
        ]
        typer.echo("\n".join(lines), nl=False)


def _spelling(option: Any) -> str:
    return f"{min(option.opts, key=len)} {option.metavar or ''}"


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text.strip(), maxsplit=1)[0]
