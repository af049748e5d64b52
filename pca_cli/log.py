"""The log of a run: what was read and done, and any warnings. Messages go to the logger `pca_cli`."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("pca_cli")

RecordedLog = Mapping[str, int]  # each message in order, with its logging level

_recorded: ContextVar[dict[str, int] | None] = ContextVar("recorded", default=None)
_interceptor: ContextVar[Callable[[str], bool] | None] = ContextVar("interceptor", default=None)


def info(message: str) -> None:
    _log(message, logging.INFO)


def warning(message: str) -> None:
    intercept = _interceptor.get()
    if intercept is None or not intercept(message):
        _log(message, logging.WARNING)


@contextmanager
def intercepting_warnings(intercept: Callable[[str], bool]) -> Iterator[None]:
    """Pass each warning to `intercept`, which returns True to keep it out of the log."""
    token = _interceptor.set(intercept)
    try:
        yield
    finally:
        _interceptor.reset(token)


@contextmanager
def recording(earlier: RecordedLog | None = None) -> Iterator[RecordedLog]:
    """Record the messages of one run, and log each only once, even if a second pass produces it again.

    The messages in `earlier` count as already logged.
    """
    messages = dict(earlier or {})
    token = _recorded.set(messages)
    try:
        yield messages
    finally:
        _recorded.reset(token)


def recorded_log() -> RecordedLog:
    """Return a copy of the messages that the current run has logged so far."""
    return dict(_recorded.get() or {})


def _log(message: str, level: int) -> None:
    messages = _recorded.get()
    if messages is not None:
        if message in messages:
            return
        messages[message] = level
    logger.log(level, message)
