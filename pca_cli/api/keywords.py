"""Checking and collecting the keywords of a call from Python."""

import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, wraps
from inspect import Parameter
from typing import Any, ParamSpec, TypeVar

from pca_cli import log
from pca_cli.api.types import ReadingOptions
from pca_cli.errors import UsageError
from pca_cli.running.threads import one_blas_thread
from pca_cli.wording import PYTHON, Interface, using_interface

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_signature = cache(inspect.signature)


@contextmanager
def python_call(earlier: log.RecordedLog | None = None, interface: Interface = PYTHON) -> Iterator[None]:
    """Set up one call from Python.

    Its messages are recorded after those in `earlier`, and they spell options as `interface` does. BLAS is limited
    to one thread.
    """
    with log.recording(earlier), using_interface(interface), one_blas_thread:
        yield


def checks_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function refuse an unknown keyword with a UsageError that suggests the nearest known one.

    If the function ends in `**reading`, its signature lists the ReadingOptions instead, so that `help` shows them.
    """
    signature = _with_reading_options(inspect.signature(function))
    known = [name for name in signature.parameters if name not in ("self", "data")]

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for keyword in keywords:
            if keyword not in known:
                nearest = difflib.get_close_matches(keyword, known, n=1)
                hint = f"Did you mean {nearest[0]}?" if nearest else f"It takes: {', '.join(sorted(known))}."
                raise UsageError(f"{function.__name__}() has no keyword {keyword!r}. {hint}")
        return function(*arguments, **keywords)

    vars(checked)["__signature__"] = signature
    return checked


def given_options(function: Callable[..., Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords of a call that differ from their defaults. `variables` is the function's `locals()`."""
    values = {**variables, **variables.get("reading", {})}
    return {
        name: values[name]
        for name, parameter in _signature(function).parameters.items()
        if parameter.kind is Parameter.KEYWORD_ONLY and not _is_default(values.get(name), parameter.default)
    }


def _is_default(value: object, default: object) -> bool:
    """Return True if the value is None or equals the default.

    The types are compared first, since 0 equals False and an array cannot be compared as a whole.
    """
    return value is None or (type(value) is type(default) and value == default)


def _with_reading_options(signature: inspect.Signature) -> inspect.Signature:
    """Return the signature with `**reading` replaced by one keyword for each of the ReadingOptions."""
    if "reading" not in signature.parameters:
        return signature
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    for name, reference in ReadingOptions.__annotations__.items():
        annotation = reference.__forward_arg__
        default = False if annotation == "bool" else None
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    return signature.replace(parameters=parameters)
