"""Progress of long work. The library reports it here; nothing shows unless a front end sets `display`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

Unit = Literal["bytes", "steps"]
Advance = Callable[[int], None]


def unseen(description: str, total: int | None, unit: Unit) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)


display: Callable[[str, int | None, Unit], AbstractContextManager[Advance]] = unseen


def task(description: str, total: int | None = None, unit: Unit = "steps") -> AbstractContextManager[Advance]:
    return display(description, total, unit)
