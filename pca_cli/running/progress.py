"""Progress of long work. The library reports it here; nothing shows unless a front end sets `display`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

Unit = Literal["bytes", "steps"]
Advance = Callable[[int], None]


@contextmanager
def unseen(description: str, total: int | None, unit: Unit) -> Iterator[Advance]:
    yield lambda amount: None


display: Callable[[str, int | None, Unit], AbstractContextManager[Advance]] = unseen


def task(description: str, total: int | None = None, unit: Unit = "steps") -> AbstractContextManager[Advance]:
    return display(description, total, unit)
