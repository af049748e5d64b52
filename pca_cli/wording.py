"""Phrases that messages share, and the names of options as the user would type them."""

import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import groupby, takewhile
from keyword import iskeyword
from typing import NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ROW_NAMES = "row names"
_MIN_NAME_LENGTH = 12  # characters; a shorter name has no room for two ellipses
_MAX_QUOTED_LENGTH = 60  # characters
_MAX_LISTED_LENGTH = 62  # leaves room for a quoted name and its quotation marks
_MAX_RUN_IN_FULL = 4  # `list_by_pattern` shows only the ends of a longer run of numbered names
_RUNS_AT_EACH_END = 12  # how many runs `list_by_pattern` keeps at each end of a very long list
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]+\Z")
_DIGITS = re.compile(r"\d[\d.]*")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Escape control characters, so that a name cannot send commands to a terminal or break an SVG."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def shortened(text: str, max_length: int) -> str:
    """Cut a text to `max_length` characters. Both ends are kept, since names often differ only at one end."""
    end_length = max_length // 3
    if len(text) <= max_length:
        return text
    return f"{text[: max_length - 1 - end_length]}…{text[len(text) - end_length :]}"


def shorten_distinctly(
    names: Sequence[str], max_length: int, shorten: Callable[[str, int], str] = shortened
) -> list[str]:
    """Shorten names so that different names stay different. A name that would become ambiguous is left whole."""
    if all(len(name) <= max_length for name in names):
        return list(names)
    names_by_short_form = defaultdict(list)
    for name in dict.fromkeys(names):
        names_by_short_form[shorten(name, max_length)].append(name)
    short: dict[str, str] = {}
    for text, group in names_by_short_form.items():
        forms = [text] if len(group) == 1 else _without_common_start(group, max_length)
        short.update(zip(group, forms, strict=True))
    counts = Counter(short.values())
    return [short[name] if counts[short[name]] == 1 else name for name in names]


def _without_common_start(names: list[str], max_length: int) -> list[str]:
    """Shorten names by cutting most of their common prefix. Each resumes at the word where they first differ."""
    if max_length < _MIN_NAME_LENGTH:
        return names
    kept = max_length // 4
    columns = zip(*names, strict=False)
    common = "".join(letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, columns))
    start = max(len(_LAST_WORD.sub("", common)), len(common) - kept)
    if start <= kept:
        return shorten_distinctly(names, max_length)
    rests = shorten_distinctly([name[start:] for name in names], max_length - kept - 1)
    return [f"{common[:kept]}…{rest}" for rest in rests]


def labels_for_sentences(labels: Sequence[str], max_length: int) -> dict[str, str]:
    """Map each label to a short, distinct form without a full stop. A label that is a phrase is put in quotes."""
    names = [column_name(label).strip() for label in labels]
    short = shorten_distinctly([name.rstrip(". ") or name for name in names], max_length)
    are_phrases = (", " in name or (" " in name and name.endswith((".", "?", "!"))) for name in names)
    forms = (f"“{name}”" if is_phrase else name for name, is_phrase in zip(short, are_phrases, strict=True))
    return dict(zip(labels, forms, strict=True))


def quoted(text: str) -> str:
    return f"'{shortened(text, _MAX_QUOTED_LENGTH)}'"


def column_name(name: str) -> str:
    """Return the name to show for a column.

    R and pandas write their row names in a column without a name. Messages and options call that column "row names".
    """
    return name or ROW_NAMES


def column_phrase(name: str) -> str:
    return f"column {quoted(column_name(name))}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8, whole: bool = False) -> str:
    """Join names with commas. Of a long list, show the first `most` names and count the rest.

    Long names are shortened unless `whole` is true, which is needed for items that end in a number.
    """
    shown = list(map(column_name, names if whole else shorten_distinctly(list(names), _MAX_LISTED_LENGTH)))
    if len(shown) > most + 1:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return ", ".join(shown)


def list_by_pattern(names: Sequence[str], max_runs: int = 80) -> str:
    """List all the names, but show only the ends of each numbered run, so that a stray name stands out.

    If there are more than `max_runs` runs, those in the middle are only counted.
    """
    runs = [list(run) for _, run in groupby(names, partial(_DIGITS.sub, "#"))]
    shown = [
        listed(run) if len(run) <= _MAX_RUN_IN_FULL else f"{listed(run[:1])} … {listed(run[-1:])} ({len(run):,})"
        for run in runs
    ]
    if len(shown) > max_runs:
        middle = slice(_RUNS_AT_EACH_END, -_RUNS_AT_EACH_END)
        shown[middle] = [f"… {sum(map(len, runs[middle])):,} more …"]
    return ", ".join(shown)


def natural_order(name: str) -> list[tuple[float, str]]:
    """Return a sort key that puts "day 2" before "day 10"."""
    pieces = re.findall(r"(^-?[0-9]+|[0-9]+)|([^0-9]+)", name)
    key = [(float(number), "") if number else (math.inf, text.casefold()) for number, text in pieces]
    return [*key, (-math.inf, name)]


def shortest_paths(paths: Sequence[str]) -> list[str]:
    """Return each file's name, with just enough of its folders to distinguish it from the other files."""
    parts = [re.split(r"[/\\]", path) for path in paths]
    depths = [1] * len(paths)
    while True:
        ends = ["/".join(pieces[-depth:]) for pieces, depth in zip(parts, depths, strict=True)]
        counts = Counter(dict(zip(paths, ends, strict=True)).values())
        ambiguous = [i for i, end in enumerate(ends) if counts[end] > 1 and depths[i] < len(parts[i])]
        if not ambiguous:
            return ends
        for i in ambiguous:
            depths[i] += 1


def in_prose(names: Sequence[str], conjunction: str = "and") -> str:
    """Join names as in a sentence: "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def in_bytes(size: float) -> str:
    """Format a number of bytes in MB or GB."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def as_option(field: str) -> str:
    """Return the command-line spelling of a field, such as --drop-rows for `drop_rows`."""
    return f"-{field}" if field in ("k", "n") else f"--{field.replace('_', '-')}"


class Interface(NamedTuple):
    """A way to use the package: the command, the Python functions or the estimator. Each spells options its own way."""

    is_command: bool = False
    keywords: Mapping[str, str] = {}  # the options that this interface calls by another name


COMMAND = Interface(is_command=True)
PYTHON = Interface(keywords={"show": "name", "name": "solver"})
ESTIMATOR = Interface(keywords={"k": "n_components", "variance": "n_components", "transform": "steps"})

FLAGS = {  # the options that take no value on a command line
    *("header", "transpose", "source", "scale", "log1p", "robust", "updatable"),
    *("whiten", "reconstruct", "diagnostics", "append", "sort", "ellipse", "caption"),
}

_interface = ContextVar("interface", default=PYTHON)


def is_command() -> bool:
    """Return True if the messages are for a user of the command, and not for a Python caller."""
    return _interface.get().is_command


def option(name: str, *values: object, quote: Callable[[str], str] = shlex.quote, separator: str = " ") -> str:
    """Spell an option for a message, as the user would type it. Several values are alternatives.

    option("scale")                    --scale                 scale=True
    option("header", False)            --no-header             header=False
    option("drop_rows")                --drop-rows             drop_rows=
    option("missing", "mean", "drop")  --missing mean or drop  missing='mean' or 'drop'

    `quote` and `separator` apply only to the command.
    Never call this at import time, when the interface is not yet known.
    """
    if not is_command():
        if name in ("k", "n") and not values:
            return keyword(name)
        values = values or ((True,) if name in FLAGS else ())
        return f"{keyword(name)}={in_prose([repr(value) for value in values], 'or')}"
    if name in FLAGS:
        return as_option(f"no_{name}" if False in values else name)
    shown = in_prose([quote(str(value)) for value in values], "or")
    return f"{as_option(name)}{separator}{shown}" if values else as_option(name)


def repeated_option(name: str, values: Sequence[str], separator: str = " ") -> str:
    """Spell an option that the command takes once for each value, and that Python takes as a list."""
    if not is_command():
        return option(name, values[0] if len(values) == 1 else list(values))
    return together(option(name, value, quote=shell_quoted, separator=separator) for value in values)


def column_in_expression(name: str) -> str:
    """Spell a column's name for --where or --set, in backticks unless it is a plain identifier."""
    return name if name.isidentifier() and not iskeyword(name) else f"`{column_name(name)}`"


def shell_quoted(text: str) -> str:
    """Quote text like `shlex.quote`, but put text with an apostrophe in double quotes where that is safe."""
    return f'"{text}"' if "'" in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def keyword(name: str) -> str:
    """Return the bare name of an option in the current interface, without dashes or a value."""
    return _interface.get().keywords.get(name, name)


def together(options: Iterable[str]) -> str:
    """Join several options as they would be written in one command or one call."""
    return (" " if is_command() else ", ").join(options)


@contextmanager
def using_interface(interface: Interface) -> Iterator[None]:
    """Make messages spell their options for `interface` within the `with` block."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def with_current_interface(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap `work` so that it uses the caller's interface, which another thread or process would not inherit."""
    interface = _interface.get()

    def work_with_interface(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with using_interface(interface):
            return work(*arguments, **keywords)

    return work_with_interface
