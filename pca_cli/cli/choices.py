"""Lists of an option's choices for the help, built from the Literal types in settings/ so that they stay complete."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args

from pca_cli.wording import in_prose

CommandFunction = TypeVar("CommandFunction", bound=Callable[..., None])


def list_choices(literal_type: Any) -> str:
    """Return the values of a Literal type as a phrase, such as "mean, sum or median"."""
    return in_prose(get_args(literal_type), "or")


def with_choice_table(
    option: str, literal_type: Any, descriptions: Mapping[Any, str]
) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator that ends a command's help with one line for each value of `literal_type`.

    A value that has no description raises a KeyError, so the help cannot leave one out.
    """
    choices = get_args(literal_type)
    width = max(map(len, choices))
    table = "\n".join(f"{option} {choice:<{width}}  {descriptions[choice]}" for choice in choices)

    def add_table(command: CommandFunction) -> CommandFunction:
        # A line that holds only \b stops Typer from rewrapping the paragraph after it.
        command.__doc__ = f"{inspect.getdoc(command) or ''}\n\n\b\n{table}"
        return command

    return add_table
