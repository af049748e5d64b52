"""The entry point of the `pca` command, where signals and errors become messages and exit statuses."""

import io
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from pca_cli import log
from pca_cli.errors import PcaError, ReaderGoneError
from pca_cli.running.machine import ScipyImportGuard
from pca_cli.running.tuning import tune_process
from pca_cli.wording import COMMAND, using_interface

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> NoReturn:
    tune_process()
    sys.meta_path.insert(0, ScipyImportGuard())
    _watch_for_signals()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # for help and messages, in a locale that lacks ² or α
    status = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # unloading pandas would take a tenth of a short run, and nothing is left to save


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    from typer import TyperException

    from pca_cli.cli.app import app
    from pca_cli.cli.messages import show_error

    try:
        with log.recording(), using_interface(COMMAND):
            return app(arguments, prog_name="pca", standalone_mode=False) or 0
    except ReaderGoneError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        _die_by(signal.SIGPIPE)
    except PcaError as error:
        for message in error.args:
            show_error(message)
        return error.status
    except TyperException as error:
        message = error.format_message()
        if message:
            context = getattr(error, "ctx", None)
            message = message.replace("Value error, ", "").replace("\n", " ")
            show_error(f"{message.rstrip('.')}. See: {context.command_path if context else 'pca'} --help")
        return error.exit_code
    except OSError as error:  # from printing help, for example; our own I/O raises a PcaError with more detail
        show_error(f"{error.strerror or error}.")
        return 1
    except ImportError as error:
        show_error(f"A library could not be loaded ({error}). Raise `ulimit -v` if it is set, or install pca again.")
        return 1
    except MemoryError as error:
        show_error(f"Out of memory{f' ({error})' if str(error) else ''}. Try --jobs 1, or a smaller table.")
        return 1


def _watch_for_signals() -> None:
    """Wait for signals in a thread, because a handler could not run while the main thread is blocked on a pipe."""
    # A signal that is already ignored, as under nohup, stays ignored.
    watched = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    for number in watched:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=lambda: _die_by(signal.sigwait(watched)), daemon=True).start()


def _die_by(number: int) -> NoReturn:
    """Clean up, then end the process with the signal itself, because a plain exit would not stop a shell loop."""
    messages = sys.modules.get("pca_cli.cli.messages")
    if messages:
        with suppress(AttributeError, OSError):  # a module may be half imported, with nothing to clean up yet
            messages.restore_cursor()
    output = sys.modules.get("pca_cli.streams.output")
    if output:
        with suppress(AttributeError):
            output.remove_unfinished()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)
    os._exit(128 + number)


if __name__ == "__main__":
    main()
