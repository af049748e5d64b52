"""Keywords in place of options, both in what a caller gives and in what the messages say."""

import difflib
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pca_cli import log
from pca_cli.errors import PcaError, UsageError
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.listing import Listing
from pca_cli.settings.picture import Picture
from pca_cli.settings.projection import Projection
from pca_cli.settings.reading import Reading
from pca_cli.values import asdict, fields

_FIELDS = [field for kind in (Reading, Fitting, Solver, Projection, Listing, Picture) for field in fields(kind)]
_FLAGS = {field.name for field in _FIELDS if field.type in (bool, bool | None)}
_KEYWORDS = {field.name for field in _FIELDS} | {"solver", "tolerance"}

# The words that can follow an option as its value. Any other word after one goes on with the sentence.
_WORD_VALUES = (
    "drop|mean|iterative|error|half|limit|missing|plain|accelerated|auto|cv|kaiser|varimax|promax|oblimin|sum|median"
    "|vst|cpm,log1p|hellinger|pareto|log1p|log|clr|snv|orientation|nines|rows|gaps|matrix|repeats|drift|counts|NA|label"
    "|scores|biplot|scree|variables|weights|axes|convergence|outliers|control|causes|3d"
    "|variance|top|loadings|adequacy|supplementary|tests|paper|cos2"
)
_VALUE = rf"(?:'[^']*'|(?:{_WORD_VALUES})\b|-?\d+(?:\.\d+)?(?:e-?\d+)?\b|[.,](?= or |$))"
_OPTION = re.compile(
    rf"(?<![\w'-])(?:--(?P<long>[a-z][a-z0-9-]*)|-(?P<short>[kn])\b)"
    rf"(?:[ =](?P<value>{_VALUE})(?P<choices>(?:(?:, | or )(?:{_WORD_VALUES})\b(?! (?!or )[a-z]))*))?"
)


@contextmanager
def python_call(
    function: str, options: Collection[str], known: Collection[str], earlier: log.Account | None = None
) -> Iterator[None]:
    """Run one call from Python: its keywords are checked, and its messages name keywords."""
    for keyword in options:
        if keyword not in known:
            nearest = difflib.get_close_matches(keyword, known, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"It takes: {', '.join(sorted(known))}."
            raise UsageError(f"{function}() has no keyword {keyword!r}. {hint}")
    try:
        with log.recording(in_keywords, earlier), one_blas_thread:
            yield
    except PcaError as error:
        error.args = tuple(map(in_keywords, error.args))
        raise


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


def in_keywords(message: str) -> str:
    """`--missing drop` as `missing='drop'`."""
    return _OPTION.sub(_as_keyword, message)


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


def _as_keyword(match: re.Match[str]) -> str:
    keyword = (match["long"] or match["short"]).replace("-", "_")
    rest = match[0].partition(" ")[2]
    if keyword == "no_header":
        return f"header=False {rest}".strip()
    if keyword in _FLAGS:
        return f"{keyword}=True {rest}".strip()
    if keyword not in _KEYWORDS:
        return match[0]
    if match["value"] is None:
        return keyword if match["short"] else f"{keyword}="
    choices = re.sub(rf"(?<= )(?:{_WORD_VALUES})\b", lambda word: repr(word[0]), match["choices"])
    is_literal = re.fullmatch(r"'.*'|-?\d[\d.e-]*", match["value"])
    return f"{keyword}={match['value'] if is_literal else repr(match['value'])}{choices}"
