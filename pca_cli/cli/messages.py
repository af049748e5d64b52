"""Everything that the command writes to standard error: the log, warnings, errors and progress bars."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING

from pca_cli import log
from pca_cli.running import progress
from pca_cli.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress


PROGRESS_DELAY = 0.5  # seconds; shorter work shows no bar
_visible_bars: list["Progress"] = []


def show_log(quiet: bool) -> None:
    """Send the log to standard error, with progress bars on a terminal. `quiet` keeps only the warnings."""
    log.logger.setLevel(logging.WARNING if quiet else logging.INFO)
    log.logger.addHandler(_LogHandler())
    log.logger.propagate = False
    if not quiet and os.isatty(2):
        progress.display = _progress_bar


def show_error(message: str) -> None:
    _print_message(message, "error: ", "bold red")


def restore_cursor() -> None:
    """Show the cursor again if a progress bar has hidden it. Call this before the process is killed."""
    if _visible_bars:
        os.write(2, b"\x1b[?25h\n")


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print_message(record.getMessage(), "warning: " if record.levelno >= logging.WARNING else "", "bold yellow")


def _print_message(message: str, prefix: str, style: str) -> None:
    """Print a message on one line, however long it is, so that it can be found with grep."""
    with suppress(OSError, AttributeError):  # a closed standard error is no reason to stop
        if not os.isatty(2):
            sys.stderr.write(f"{prefix}{printable(message)}\n")
            return
        from rich.console import Console
        from rich.text import Text

        console = _visible_bars[-1].console if _visible_bars else Console(stderr=True)
        console.print(Text.assemble((prefix, style), printable(message)), soft_wrap=True)


@contextmanager
def _progress_bar(description: str, total: int | None, unit: progress.Unit) -> Iterator[progress.Advance]:
    """Yield a function that advances a progress bar. The bar appears only after PROGRESS_DELAY."""
    from rich import progress as bars
    from rich.console import Console

    counts = [bars.DownloadColumn(), bars.TransferSpeedColumn()] if unit == "bytes" else [bars.MofNCompleteColumn()]
    clock = bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn()
    columns = (description, bars.BarColumn(), *counts, clock)
    bar = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=total)
    show_at = monotonic() + PROGRESS_DELAY

    def advance(amount: int) -> None:
        bar.advance(task, amount)
        if not _visible_bars and monotonic() > show_at:
            _visible_bars.append(bar)
            bar.start()

    try:
        yield advance
    finally:
        if bar in _visible_bars:
            _visible_bars.pop().stop()
