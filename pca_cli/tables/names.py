"""Making column names distinct, looking them up, and resolving selections of columns (SEL in the help)."""

import difflib
import fnmatch
import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from pca_cli.errors import PcaError, UsageError
from pca_cli.wording import ROW_NAMES, column_name, listed, option, quoted

MAX_PARTS_IN_NAME = 8  # a selection can give a name with at most this many comma-separated parts
MAX_NAMES_COMPARED = 50_000  # limits the search for names that resemble a misspelt name
MAX_RUN_IN_FULL = 4  # a suggested selection gives a longer run of adjacent columns as FIRST:LAST

# The word boundary in a camel-case name such as sampleId or birthYear.
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=I[dD]$)|(?<=[A-Z])(?=Id$)|(?<=[a-z])(?=(?:Year|No|Number|Code)$)")
_WORD = re.compile(r"n[°º]|[^\W_]+|№|#$")


def tidy(label: str) -> str:
    """Strip outer spaces and normalise accents (Unicode NFC), so that labels that look the same are equal."""
    return unicodedata.normalize("NFC", label.strip())


def loose_key(name: str) -> str:
    """Return a key for comparing names that ignores case, outer spaces and how accents are encoded."""
    return tidy(name).casefold()


@lru_cache(64)  # several tests are applied to the same name in turn
def in_words(name: str) -> str:
    """Split a name into lower-case words, so that Sample_ID and sampleId both become "sample id"."""
    return " ".join(_WORD.findall(_CAMEL_CASE_BOUNDARY.sub(" ", name).casefold()))


def distinct(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """Return the names, with _2, _3, … added to any name that is in `taken` or repeats an earlier name."""
    used = set(taken)
    if len(used.union(names)) == len(used) + len(names):
        return list(names)
    reserved = used | set(names)
    last_number = dict[str, int]()
    result = []
    for name in names:
        unique = name
        while unique in used or (unique != name and unique in reserved):
            last_number[name] = last_number.get(name, 1) + 1
            unique = f"{name}_{last_number[name]}"
        used.add(unique)
        result.append(unique)
    return result


class Names:
    """Looks up columns by name. Case and outer spaces are ignored, unless that would make a name ambiguous."""

    def __init__(self, names: Sequence[str], is_transposed: bool = False) -> None:
        self.names = names
        self._is_transposed = is_transposed

    def find(self, name: str) -> int | None:
        """Return the position of the column with this name, or None if there is no single such column."""
        if name in self._exact:
            return self._exact[name]
        key = loose_key(name)
        return self._loose.get(key, self._exact.get("") if key == ROW_NAMES else None)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        positions: dict[str, int | None] = {}
        for position, key in enumerate(map(loose_key, self.names)):
            positions[key] = None if key in positions else position
        return positions

    def find_all(self, wanted: Sequence[str]) -> list[int | None]:
        """Return the position of each name, or None. A loose match never takes a column that another name has."""
        exact = {self._exact.get(name) for name in wanted}
        positions = []
        for name in wanted:
            position = self.find(name)
            if name not in self._exact:
                position = None if position in exact else position
                exact.add(position)
            positions.append(position)
        return positions

    def items(self, selections: Iterable[str]) -> list[str]:
        """Split selections at their commas, except where a comma is part of a column's name."""
        items = []
        for selection in selections:
            parts = selection.split(",")
            while parts:
                runs = range(min(len(parts), MAX_PARTS_IN_NAME), 1, -1)
                count = next((n for n in runs if self.find(",".join(parts[:n])) is not None), 1)
                items.append(",".join(parts[:count]))
                del parts[:count]
        return [item for item in items if item.strip()]

    def select(self, selections: Iterable[str], option: str) -> list[str]:
        """Return the selected columns in the table's order. Raise an error if an item matches no column."""
        chosen: set[int] = set()
        for item in self.items(selections):
            positions = self._matching_positions(item)
            if not positions:
                raise PcaError(f"{option}: no column matches {quoted(item)}. {self.offer(item)}")
            chosen.update(positions)
        return [self.names[position] for position in sorted(chosen)]

    def matching(self, selections: Iterable[str]) -> list[str]:
        """Select columns like `select`, but skip an item that matches nothing, since its column may be added later."""
        positions = {position for item in self.items(selections) for position in self._matching_positions(item)}
        return [self.names[position] for position in sorted(positions)]

    def select_one(self, item: str, option: str) -> str:
        chosen = self.select([item], option)
        if len(chosen) != 1:
            raise PcaError(f"{option} takes one column, but {quoted(item)} matches {len(chosen)}.")
        return chosen[0]

    def offer(self, name: str) -> str:
        """Return a sentence that suggests names close to `name`, or lists the columns if none is close."""
        by_key = {loose_key(known): known for known in self.names[:MAX_NAMES_COMPARED]}
        nearest = difflib.get_close_matches(loose_key(name), by_key, cutoff=0.5)
        if nearest:
            return f"The nearest names are: {listed(by_key[key] for key in nearest)}."
        return f"The columns are: {listed(self.names)}."

    def _matching_positions(self, item: str) -> Sequence[int]:
        """Return the positions that one item selects. An item is a name, a position, a range or a glob."""
        position = self._find_name_or_position(item)
        if position is not None:
            return [position]
        span = re.fullmatch(r"\s*([0-9]{1,9})-([0-9]{1,9})\s*", item)
        if span and not self._is_transposed and 1 <= int(span[1]) <= int(span[2]) <= len(self.names):
            return range(int(span[1]) - 1, int(span[2]))
        for separator in re.finditer("[:-]", item.strip()):
            before = item.strip()[: separator.start()]
            after = item.strip()[separator.end() :]
            if not before and not after:
                continue
            start = self._find_name_or_position(before) if before else 0
            end = self._find_name_or_position(after) if after else len(self.names) - 1
            if start is not None and end is not None:
                return range(min(start, end), max(start, end) + 1)
        pattern = re.compile(fnmatch.translate(loose_key(item)))
        return [position for position, name in enumerate(self.names) if pattern.match(loose_key(name))]

    def _find_name_or_position(self, item: str) -> int | None:
        """Return the position of the column that `item` gives by its name or, failing that, by its number from 1."""
        position = self.find(item)
        if position is None and re.fullmatch(r"\s*[0-9]{1,9}\s*", item) and 1 <= int(item) <= len(self.names):
            if self._is_transposed:
                raise UsageError(
                    f"Under {option('transpose')}, the position {item} could mean a row or a column. "
                    f"Give the variables' names, and choose samples with {option('rows')} or {option('drop_rows')}."
                )
            return int(item) - 1
        return position


def type_option(names: Sequence[str], type: str) -> str:
    """Spell the --type option that gives these columns a type."""
    selection = ",".join(map(column_name, names))
    return option("type", f"{selection}={type}")


def selection_option(field: str, chosen: Sequence[str], names: Sequence[str]) -> str:
    """Spell an option that selects the `chosen` columns. A long run of adjacent columns is written as a range."""
    wanted = set(chosen)
    items = []
    for is_wanted, group in groupby(enumerate(names, 1), key=lambda pair: pair[1] in wanted):
        run = [name or str(position) for position, name in group]
        if is_wanted:
            is_short = len(run) <= MAX_RUN_IN_FULL or "," in run[0] + run[-1]
            items += run if is_short else [f"{run[0]}:{run[-1]}"]
    return option(field, ",".join(items), quote=_always_quoted)


def _always_quoted(text: str) -> str:
    return f"'{text}'" if shlex.quote(text) == text else shlex.quote(text)


class Sheets(NamedTuple):
    """The names of the tables in one file. Only the `listed` tables can be chosen by position or by a glob."""

    listed: Sequence[str]
    by_name_only: Sequence[str] = ()  # such as hidden sheets


def choose_sheets(wanted: Sequence[str], sheets: Sheets, file: str) -> list[str]:
    """Return the tables that --sheet selects. Each item is a name, a position from 1 or a glob."""
    everything = [*sheets.listed, *sheets.by_name_only]
    chosen = []
    for item in wanted:
        position = Names(everything).find(item.removeprefix("./"))
        if position is None and item.isdecimal() and 1 <= int(item) <= len(sheets.listed):
            position = int(item) - 1
        matches = [name for name in sheets.listed if fnmatch.fnmatchcase(loose_key(name), loose_key(item))]
        if position is None and not matches:
            raise PcaError(
                f"{option('sheet')}: {file} has no table {quoted(item)}. It has: {listed(sheets.listed, 20)}."
            )
        chosen += matches if position is None else [everything[position]]
    return list(dict.fromkeys(chosen))
