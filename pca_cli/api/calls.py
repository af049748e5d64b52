"""A record of the Python calls behind a result. A report prints them, so that the reader can reproduce it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pca_cli.values import Value

_PATH_KEYWORDS = ("meta", "annotations")


class Argument(Value):
    """One argument of a call. It is kept as text, so it neither holds the caller's data nor changes with it."""

    prefix: str  # "name=" for a keyword
    value: str
    is_path: bool = False

    def text(self, file_names: Mapping[str, str]) -> str:
        return self.prefix + (repr(file_names.get(self.value, self.value)) if self.is_path else self.value)


class Call(Value):
    """A function or method call, with the chain of calls that led to it."""

    name: str
    arguments: Sequence[Argument] | None = None  # None for a plain name, such as `pca` or `model`
    receiver: "Call | None" = None

    def then(self, method: str, data: Sequence[Any], options: Mapping[str, Any]) -> "Call":
        """Return the record of calling `method` on the result of this call."""
        arguments = [_data_argument(item) for item in data]
        arguments += [_keyword_argument(name, value) for name, value in options.items()]
        return Call(method, arguments, self)

    def text(self, file_names: Mapping[str, str]) -> str:
        """Return the call as it could be typed, with each path replaced by its entry in `file_names`."""
        start = f"{self.receiver.text(file_names)}.{self.name}" if self.receiver else self.name
        if self.arguments is None:
            return start
        return f"{start}({', '.join(argument.text(file_names) for argument in self.arguments)})"


def _data_argument(data: Any) -> Argument:
    if isinstance(data, str | os.PathLike):
        return Argument("", os.fspath(data), is_path=True)
    return Argument("", "data")


def _keyword_argument(name: str, value: Any) -> Argument:
    if isinstance(value, os.PathLike) or (name in _PATH_KEYWORDS and isinstance(value, str)):
        return Argument(f"{name}=", os.fspath(value), is_path=True)
    return Argument(f"{name}=", repr(value.tolist() if hasattr(value, "tolist") else value))
