"""Progress of long work. The library reports it here; nothing shows unless a front end sets `display`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

Unit = Literal["bytes", "steps"]
Advance = Callable[[int], None]


def ignore(amount: int) -> None:
    """For work that shows no progress."""


def unseen(description: str, total: int | None, unit: Unit) -> AbstractContextManager[Advance]:
    return nullcontext(ignore)


display: Callable[[str, int | None, Unit], AbstractContextManager[Advance]] = unseen


def task(description: str, total: int | None = None, unit: Unit = "steps") -> AbstractContextManager[Advance]:
    return display(description, total, unit)
