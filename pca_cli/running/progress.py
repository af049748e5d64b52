"""Reporting the progress of long tasks. Nothing is shown unless the command replaces `display` with its own."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

Unit = Literal["bytes", "steps"]
Advance = Callable[[int], None]


def ignore(amount: int) -> None:
    """Discard a report of progress."""


def no_display(description: str, total: int | None, unit: Unit) -> AbstractContextManager[Advance]:
    return nullcontext(ignore)


display: Callable[[str, int | None, Unit], AbstractContextManager[Advance]] = no_display


def task(description: str, total: int | None = None, unit: Unit = "steps") -> AbstractContextManager[Advance]:
    """Start a task of `total` units. The context yields a function to call with each amount that is completed."""
    return display(description, total, unit)
