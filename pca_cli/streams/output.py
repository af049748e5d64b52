"""Writing results atomically: a file or a folder appears complete, or not at all."""

import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from pca_cli.errors import PcaError, ReaderGoneError, UsageError
from pca_cli.streams.sources import STANDARD_STREAM
from pca_cli.streams.suffixes import COMPRESSED_SUFFIXES

Write = Callable[[bytes], object]

_PART_NAME = re.compile(r"part-\d+\.(csv|tsv|xlsx|parquet)")
_unfinished: set[Path] = set()  # the temporary paths that are in use


def is_terminal(path: str | None) -> bool:
    """Return True if output to `path` would go to standard output, and that is a terminal."""
    return path in (None, STANDARD_STREAM) and os.isatty(1)


def check_output(output: str | None, inputs: Iterable[str | None]) -> None:
    """Raise an error if the output cannot be written or is also an input. Call this before any long work.

    Files are compared by identity, so links, `./` and redirected standard streams do not hide a match.
    """
    folder = os.path.dirname(os.path.abspath(output)) if output else None
    if folder and not os.path.isdir(folder):
        raise PcaError(f"Cannot write {output}: there is no folder {folder}. Make it first.")
    if output and os.path.isfile(output) and not os.access(output, os.W_OK):
        raise PcaError(f"Cannot write {output}: it is read-only. Name another file, or make it writable.")
    target = _file_identity(output or STANDARD_STREAM, stream=1)
    for path in inputs:
        if path and target and _file_identity(path, stream=0) == target:
            name = path if output in (None, STANDARD_STREAM) else output
            raise UsageError(f"{name} is both an input and the output. Write the result to another file.")


@contextmanager
def open_output(path: str | None) -> Iterator[Write]:
    """Yield a function that writes bytes to `path`, or to standard output if `path` is None or "-".

    A regular file keeps its old content unless the `with` block succeeds. A suffix such as .gz compresses the output.
    """
    try:
        with ExitStack() as stack:
            if path is None or path == STANDARD_STREAM:
                stream: BinaryIO = stack.enter_context(open(1, "wb", closefd=False))
            elif _is_device_or_pipe(path):
                stream = stack.enter_context(open(path, "ab"))
            else:
                stream = stack.enter_context(_atomic_file(path))
            suffix = Path(path or "").suffix.lower()
            if suffix in COMPRESSED_SUFFIXES:
                stream = stack.enter_context(xopen(stream, "wb", threads=0, format=suffix[1:]))
            yield stream.write
    except BrokenPipeError:
        raise ReaderGoneError from None
    except OSError as error:
        name = "standard output" if path in (None, STANDARD_STREAM) else path
        raise PcaError(f"Cannot write {name}: {error.strerror}.") from None


@contextmanager
def open_parts_folder(path: str) -> Iterator[Path]:
    """Yield an empty folder for part files. On success it replaces `path`, with any parts from an earlier run."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not (
            target.is_dir() and all(_PART_NAME.fullmatch(old.name) for old in target.iterdir())
        ):
            raise UsageError(f"{path} exists, and is not a folder of earlier parts. Name a new folder.")
        with _temporary_path_beside(target) as draft, _temporary_path_beside(target) as replaced:
            draft.mkdir()
            yield draft
            for stray in draft.glob(".pca-*"):  # temporary files left by a worker that died
                stray.unlink()
            if target.exists():
                target.replace(replaced)
            draft.replace(target)
    except OSError as error:
        raise PcaError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private temporary folder, and remove it afterwards."""
    with _temporary_path_beside(Path(tempfile.gettempdir(), "pca")) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def remove_unfinished() -> None:
    """Remove all temporary files and folders. A process that is ended by a signal runs no `finally` to do so."""
    for draft in list(_unfinished):
        _remove(draft)


@contextmanager
def _atomic_file(path: str) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success, keeping the permissions of the old file."""
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    with _temporary_path_beside(target) as draft:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
            with open(file.fileno(), "wb", closefd=False) as stream:
                yield stream
            os.fsync(file.fileno())  # without this, a crash could leave an empty file under the new name
        draft.replace(target)


@contextmanager
def _temporary_path_beside(target: Path) -> Iterator[Path]:
    """Yield an unused path beside `target`, and afterwards remove anything that is still at that path.

    The path is on the same file system as `target`, so renaming it to `target` is atomic.
    """
    scratch = target.parent / f".pca-{secrets.token_hex(6)}.tmp"
    _unfinished.add(scratch)
    try:
        yield scratch
    finally:
        _remove(scratch)
        _unfinished.discard(scratch)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def _is_device_or_pipe(path: str) -> bool:
    # /dev/stdout can lead to a regular file, which the shell holds open and we must not replace.
    return path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path))


def _file_identity(path: str, stream: int) -> tuple[int, int] | None:
    """Return the device and inode of a regular file, or None. `stream` is the descriptor that "-" stands for."""
    with suppress(OSError):
        status = os.stat(stream if path == STANDARD_STREAM else path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
