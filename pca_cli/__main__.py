"""The one exit point: signals and errors become messages and statuses here."""

import gc
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from pca_cli.errors import PcaError, ReaderGoneError

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> NoReturn:
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup means it
            signal.signal(number, _die_by)
    _tune_process()
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # unloading pandas would take a tenth of a short run, and nothing is left to save


def _run() -> int:
    from typer import TyperException

    from pca_cli.cli.app import app
    from pca_cli.cli.messages import show_error

    try:
        return app(prog_name="pca", standalone_mode=False) or 0
    except ReaderGoneError:
        _die_by(signal.SIGPIPE)
    except PcaError as error:
        show_error(str(error))
        return error.status
    except TyperException as error:
        if message := error.format_message():
            context = getattr(error, "ctx", None)
            show_error(f"{message.rstrip('.')}. See: {context.command_path if context else 'pca'} --help")
        return error.exit_code
    except OSError as error:  # our own reading and writing say more; this is for the help text and the like
        show_error(f"{error.strerror or error}.")
        return 1
    except MemoryError as error:
        show_error(f"Out of memory{f' ({error})' if str(error) else ''}. Try fewer --columns, or --jobs 1.")
        return 1


def _tune_process() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # pca has threads of its own
    os.environ.pop("MPLBACKEND", None)  # a notebook's backend would crash the import, and none is needed
    gc.set_threshold(100_000)  # imports make many objects and no garbage


def _die_by(number: int, frame: FrameType | None = None) -> NoReturn:
    """Tidy up, then die by the signal itself: only that stops a shell loop around us."""
    if output := sys.modules.get("pca_cli.files.output"):
        with suppress(AttributeError):  # it may be half imported, with nothing to remove yet
            output.remove_unfinished()
    if os.isatty(2):
        with suppress(OSError):
            os.write(2, b"\x1b[?25h")  # the cursor, which a progress bar hides
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)


if __name__ == "__main__":
    main()
