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
_SHORTEST_NAME = 12  # characters; fewer have no room for two cuts
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]+\Z")
_DIGITS = re.compile(r"\d[\d.]*")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer a terminal or break an SVG."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Cut a long text to `most` characters. Both ends are kept, since names often differ only at one of them."""
    end = most // 3
    return text if len(text) <= most else f"{text[: most - 1 - end]}…{text[len(text) - end :]}"


def shortened_apart(names: Sequence[str], most: int, shorten: Callable[[str, int], str] = shortened) -> list[str]:
    """Shorten the names so that different names stay different. One that cannot be told apart is left whole."""
    if all(len(name) <= most for name in names):
        return list(names)
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shorten(name, most)].append(name)
    short: dict[str, str] = {}
    for text, group in alike.items():
        short.update(zip(group, [text] if len(group) == 1 else _without_common_start(group, most), strict=True))
    counts = Counter(short.values())
    return [short[name] if counts[short[name]] == 1 else name for name in names]


def _without_common_start(names: list[str], most: int) -> list[str]:
    """Keep a little of the start that the names share, and go on from the word in which they first differ."""
    if most < _SHORTEST_NAME:
        return names
    kept = most // 4
    columns = zip(*names, strict=False)
    common = "".join(letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, columns))
    start = max(len(_LAST_WORD.sub("", common)), len(common) - kept)
    if start <= kept:
        return shortened_apart(names, most)
    rests = shortened_apart([name[start:] for name in names], most - kept - 1)
    return [f"{common[:kept]}…{rest}" for rest in rests]


def fit_for_sentences(labels: Sequence[str], most: int) -> dict[str, str]:
    """Give each label a form that is short, distinct and has no full stop. One that is a phrase gets quotes."""
    names = [column_name(label).strip() for label in labels]
    short = shortened_apart([name.rstrip(". ") or name for name in names], most)
    are_phrases = (", " in name or (" " in name and name.endswith((".", "?", "!"))) for name in names)
    forms = (f"“{name}”" if is_phrase else name for name, is_phrase in zip(short, are_phrases, strict=True))
    return dict(zip(labels, forms, strict=True))


def quoted(text: str) -> str:
    return f"'{shortened(text, 60)}'"


def column_name(name: str) -> str:
    """A column's name for people. The row names of R and pandas have none, so they go by this one, in options too."""
    return name or ROW_NAMES


def column_phrase(name: str) -> str:
    return f"column {quoted(column_name(name))}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8, whole: bool = False) -> str:
    """With `whole`, no item is cut short, as one that ends in a figure must not be."""
    shown = list(map(column_name, names if whole else shortened_apart(list(names), 62)))
    if len(shown) > most + 1:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return ", ".join(shown)


def by_pattern(names: Sequence[str], most: int = 80) -> str:
    """All the names, with a numbered run as its ends, so that a stray one shows. Of very many, those at both ends."""
    runs = [list(run) for _, run in groupby(names, partial(_DIGITS.sub, "#"))]
    shown = [listed(run) if len(run) <= 4 else f"{listed(run[:1])} … {listed(run[-1:])} ({len(run):,})" for run in runs]
    if len(shown) > most:
        shown[12:-12] = [f"… {sum(map(len, runs[12:-12])):,} more …"]
    return ", ".join(shown)


def natural_order(name: str) -> list[tuple[float, str]]:
    """A key that sorts day 2 before day 10."""
    pieces = re.findall(r"(^-?[0-9]+|[0-9]+)|([^0-9]+)", name)
    key = [(float(number), "") if number else (math.inf, text.casefold()) for number, text in pieces]
    return [*key, (-math.inf, name)]


def shortest_paths(paths: Sequence[str]) -> list[str]:
    """Each file's name, with as few of its folders as tell it from the others."""
    parts = [re.split(r"[/\\]", path) for path in paths]
    depths = [1] * len(paths)
    while True:
        ends = ["/".join(pieces[-depth:]) for pieces, depth in zip(parts, depths, strict=True)]
        counts = Counter(dict(zip(paths, ends, strict=True)).values())
        alike = [i for i, end in enumerate(ends) if counts[end] > 1 and depths[i] < len(parts[i])]
        if not alike:
            return ends
        for i in alike:
            depths[i] += 1


def in_prose(names: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def in_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def as_option(field: str) -> str:
    return f"-{field}" if field in ("k", "n") else f"--{field.replace('_', '-')}"


class Interface(NamedTuple):
    """One of the ways to use the package. Each has its own spelling of the options."""

    is_command: bool = False
    keywords: Mapping[str, str] = {}  # of the options that have another name here


COMMAND = Interface(is_command=True)
PYTHON = Interface(keywords={"show": "name", "name": "solver"})
ESTIMATOR = Interface(keywords={"k": "n_components", "variance": "n_components", "transform": "steps"})

FLAGS = {  # the options that take no value on a command line
    *("header", "transpose", "source", "scale", "log1p", "robust", "updatable"),
    *("whiten", "reconstruct", "diagnostics", "append", "sort", "ellipse", "caption"),
}

_front = ContextVar("front", default=PYTHON)


def option(name: str, *values: object, quote: Callable[[str], str] = shlex.quote, separator: str = " ") -> str:
    """An option for a message, as the user would type it. Several values are alternatives.

    option("scale")                    --scale                 scale=True
    option("header", False)            --no-header             header=False
    option("drop_rows")                --drop-rows             drop_rows=
    option("missing", "mean", "drop")  --missing mean or drop  missing='mean' or 'drop'

    `quote` and `separator` apply only to the command. Never call this at import time, when the front is not known.
    """
    if not _front.get().is_command:
        if name in ("k", "n") and not values:
            return keyword(name)
        values = values or ((True,) if name in FLAGS else ())
        return f"{keyword(name)}={in_prose([repr(value) for value in values], 'or')}"
    if name in FLAGS:
        return as_option(f"no_{name}" if False in values else name)
    shown = in_prose([quote(str(value)) for value in values], "or")
    return f"{as_option(name)}{separator}{shown}" if values else as_option(name)


def repeated_option(name: str, values: Sequence[str], separator: str = " ") -> str:
    """An option that is given once for each value. In Python it takes a list."""
    if not _front.get().is_command:
        return option(name, values[0] if len(values) == 1 else list(values))
    return together(option(name, value, quote=shell_quoted, separator=separator) for value in values)


def column_in_expression(name: str) -> str:
    return name if name.isidentifier() and not iskeyword(name) else f"`{column_name(name)}`"


def shell_quoted(text: str) -> str:
    """As `shlex.quote`, but text with an apostrophe goes in double quotes where that is safe."""
    return f'"{text}"' if "'" in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def keyword(name: str) -> str:
    """The bare name of an option."""
    return _front.get().keywords.get(name, name)


def together(options: Iterable[str]) -> str:
    """Several options, as they would stand in one command or one call."""
    return (" " if _front.get().is_command else ", ").join(options)


@contextmanager
def using_interface(front: Interface) -> Iterator[None]:
    token = _front.set(front)
    try:
        yield
    finally:
        _front.reset(token)


def with_current_interface(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The same work for another thread or process, which would not know the front."""
    front = _front.get()

    def work_for_front(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with using_interface(front):
            return work(*arguments, **keywords)

    return work_for_front
