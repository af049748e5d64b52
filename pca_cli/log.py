"""The account of a run: what was read and done, and the warnings. It goes to the logger `pca_cli`."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("pca_cli")

RecordedLog = Mapping[str, int]  # each message in order, with its logging level

_said: ContextVar[dict[str, int] | None] = ContextVar("said", default=None)


def info(message: str) -> None:
    _say(message, logging.INFO)


def warning(message: str) -> None:
    _say(message, logging.WARNING)


@contextmanager
def recording(earlier: RecordedLog | None = None) -> Iterator[RecordedLog]:
    """Keep the messages of one run. Each is said once, though a second pass may find it again."""
    said = dict(earlier or {})
    token = _said.set(said)
    try:
        yield said
    finally:
        _said.reset(token)


def recorded_log() -> RecordedLog:
    return dict(_said.get() or {})


def _say(message: str, level: int) -> None:
    said = _said.get()
    if said is not None:
        if message in said:
            return
        said[message] = level
    logger.log(level, message)
