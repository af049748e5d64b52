"""The account of a run: what was read and done, and the warnings. It goes to the logger `pca_cli`."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

logger = logging.getLogger("pca_cli")

SHAPING = logging.INFO + 1
logging.addLevelName(SHAPING, "SHAPING")

Account = Mapping[str, int]  # each message in order, with its logging level


class _Run(NamedTuple):
    said: dict[str, int]
    reworded: Callable[[str], str]


_run: ContextVar[_Run | None] = ContextVar("run", default=None)


def info(message: str) -> None:
    _say(message, logging.INFO)


def shaping(message: str) -> None:
    """Something that was done to the table, in a sentence that can stand in a report's methods."""
    _say(message, SHAPING)


def warning(message: str) -> None:
    _say(message, logging.WARNING)


@contextmanager
def recording(reworded: Callable[[str], str] = str, earlier: Account | None = None) -> Iterator[Account]:
    """Keep the messages of one run. Each is said once, though a second pass may find it again."""
    run = _Run(dict(earlier or {}), reworded)
    token = _run.set(run)
    try:
        yield run.said
    finally:
        _run.reset(token)


def account_so_far() -> Account:
    run = _run.get()
    return dict(run.said) if run else {}


def _say(message: str, level: int) -> None:
    run = _run.get() or _Run({}, str)
    if message in run.said:
        return
    run.said[message] = level
    if logger.isEnabledFor(level):
        logger.log(level, run.reworded(message))
