"""Keywords in place of options."""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pca_cli import log
from pca_cli.errors import UsageError
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.reading import Reading
from pca_cli.values import asdict
from pca_cli.wording import PYTHON, Front, speaking_as


@contextmanager
def python_call(
    function: str,
    options: Collection[str],
    known: Collection[str],
    earlier: log.Account | None = None,
    front: Front = PYTHON,
) -> Iterator[None]:
    """Run one call from Python: its keywords are checked, and its messages name keywords."""
    for keyword in options:
        if keyword not in known:
            nearest = difflib.get_close_matches(keyword, known, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"It takes: {', '.join(sorted(known))}."
            raise UsageError(f"{function}() has no keyword {keyword!r}. {hint}")
    with log.recording(earlier), speaking_as(front), one_blas_thread:
        yield


def with_bundles(options: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that come as one object are as good as their keywords, which take precedence."""
    flat: dict[str, Any] = {}
    for keyword, kind in {"reading": Reading, "fitting": Fitting, "solver": Solver}.items():
        bundle = options.get(keyword)
        if isinstance(bundle, kind):
            defaults = asdict(kind())
            changed = {name: value for name, value in asdict(bundle).items() if value != defaults[name]}
            flat |= {"solver" if name == "name" else name: value for name, value in changed.items()}
    is_bundle = {name: isinstance(value, Reading | Fitting | Solver) for name, value in options.items()}
    return flat | {name: value for name, value in options.items() if value is not None and not is_bundle[name]}


def call_text(function: str, data: Sequence[Any], options: Mapping[str, Any]) -> str:
    """The call as it could be typed again."""
    arguments = [repr(os.fspath(one)) if isinstance(one, str | os.PathLike) else "data" for one in data]
    for name, value in options.items():
        arguments.append(f"{name}={os.fspath(value) if isinstance(value, os.PathLike) else value!r}")
    return f"{function}({', '.join(arguments)})"


def with_file_names(call: str, file_names: Mapping[str, str]) -> str:
    for path, name in file_names.items():
        call = call.replace(repr(path), repr(name))
    return call
