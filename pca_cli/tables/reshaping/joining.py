"""Join sample information from a second file to the data by id, for --meta."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.numbers import holds_numbers
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import distinct, tidy
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.lookup import Lookup
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import column_phrase, counted, listed, option, quoted

MAX_EXAMPLES = 8  # the number of ids that a message lists
TYPE_SAMPLE_ROWS = 1000  # this many rows decide whether a joined column is numeric
# This matches the start of a file suffix, including the "Aligned." that STAR appends to a sample name.
_SUFFIX = re.compile(r"[._]?(?=Aligned\.)|\.(?=[A-Za-z])")


class Matches(Value):
    """A note of how the data's ids matched the ids of the sample information."""

    found: Indices  # how often each row of the sample information was matched
    unmatched: int  # the number of data rows without a match
    by_stem: dict[str, str]  # at most one example of a path that matched only by its stem, mapped to that stem
    examples: list[str]  # some of the unmatched ids

    @property
    def example_text(self) -> str:
        """The examples of unmatched ids, quoted, with an ellipsis if there are more."""
        return ", ".join([*map(quoted, self.examples[:MAX_EXAMPLES]), "…"][: len(self.examples)])

    def __add__(self, later: "Matches") -> "Matches":
        return Matches(
            found=self.found + later.found,
            unmatched=self.unmatched + later.unmatched,
            by_stem=self.by_stem or later.by_stem,
            examples=list(dict.fromkeys(self.examples + later.examples))[: MAX_EXAMPLES + 1],
        )


class Joined(Reshape):
    """A table with the columns of a `Lookup` added by a left join."""

    def __init__(self, source: Table, lookup: Lookup, other_columns: Sequence[str], is_new: bool) -> None:
        """Join on the column that has the same name as the lookup's ids, or else on the first of `other_columns`."""
        super().__init__(source)
        field = source.schema.finder.find(lookup.id_name)
        key = next(iter(other_columns), None) if field is None else source.names[field]
        if key is None or (is_new and key not in other_columns):
            raise PcaError(
                f"{option('meta')} joins by id, but the data has no column to match {quoted(lookup.id_name)} of "
                f"{lookup.name}. Add a column of ids that is not analysed."
            )
        self._lookup = lookup
        self._key = key
        names = dict(zip(distinct(lookup.names, taken=source.names), lookup.names, strict=True))
        self._columns = {name: lookup.columns[original] for name, original in names.items()}
        numeric = [bool(holds_numbers(cells.take(slice(TYPE_SAMPLE_ROWS)).numbers)) for cells in self._columns.values()]
        declared = {
            name: _declare_joined(lookup.schema[original], self._columns[name]) for name, original in names.items()
        }
        self.schema = source.schema.with_columns(declared, numeric)
        if key not in other_columns:
            self.schema = self.schema.with_role(key, Role.KEY)
        if source.outline.is_all_in_head:  # fail now, or a later error would report a blank cell and not its cause
            self._require_a_match(_find_rows(lookup, source.head_of(key))[1])

    def head(self, field: int) -> Cells:
        if self.names[field] not in self._columns:
            return super().head(field)
        return self._columns[self.names[field]].take(self._head_rows)

    @cached_property
    def _head_rows(self) -> Indices:
        return _find_rows(self._lookup, self.source.head_of(self._key))[0]

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        asked = {*request.others, *request.numeric}
        wanted = {name: cells for name, cells in self._columns.items() if name in asked}
        parts = self.source.parts(request.without(wanted).with_others([self._key]), run)
        return map_blocks(parts, partial(_join, self._lookup, self._key, wanted, request))

    def log_summary(self, notes: Notes) -> None:
        super().log_summary(notes)
        matches = notes[Matches]
        self._require_a_match(matches)
        name = self._lookup.name
        ids = self._lookup.rows
        log.info(f"Joined {name} by {column_phrase(self._key)}.")
        for path, stem in matches.by_stem.items():
            log.warning(f"Some ids match only without their folder and suffix, as {quoted(path)} does {quoted(stem)}.")
        if matches.unmatched:
            log.warning(
                f"{name} lacks the ids of {counted(matches.unmatched, 'row')}, left blank: {matches.example_text}."
            )
        if (matches.found > 1).any():
            log.warning(
                f"Duplicate ids in the data share one row of {name}: {listed(compress(ids, matches.found > 1))}."
            )
        if not matches.found.all():
            log.warning(f"Ids in {name} but not in the data: {listed(compress(ids, matches.found == 0))}.")

    def _require_a_match(self, matches: Matches) -> None:
        """Raise `PcaError` if the data has ids and none of them matched."""
        name = self._lookup.name
        if matches.unmatched and not matches.found.any():
            raise PcaError(
                f"No id in {column_phrase(self._key)} is in {name}. The data has {matches.example_text}, "
                f"and {name} has {listed(self._lookup.rows, MAX_EXAMPLES)}. "
                "Give both id columns the same name and the same ids."
            )


def _declare_joined(declared: Declared, cells: Cells) -> Declared:
    """Return the declaration of a joined column.

    Unmatched rows get a missing value, which can change the stored type of the column.
    """
    return replace(declared, role=Role.JOINED, stored_type=None if declared.stored_type is None else cells.stored_type)


def _join(lookup: Lookup, key: str, columns: dict[str, Cells], request: Request, block: Block) -> Block:
    rows, matches = _find_rows(lookup, block.cells[key])
    return block.with_added_columns({name: cells.take(rows) for name, cells in columns.items()}, request).with_notes(
        matches
    )


def _find_rows(lookup: Lookup, ids: Cells) -> tuple[Indices, Matches]:
    """Return the lookup's row for each id, and a note of the matches. An unmatched id gets the blank row."""
    keys = list(map(tidy, ids.distinct))
    by_stem = {key: stem for key in set(keys).difference(lookup.rows) for stem in _known_stems(key, lookup)[:1]}
    row_of_key = np.array([lookup.rows.get(by_stem.get(key, key), lookup.blank_row) for key in keys], np.intp)
    rows = row_of_key[ids.codes]
    counts = np.bincount(rows, minlength=lookup.blank_row + 1)
    examples = list(dict.fromkeys(compress(keys, row_of_key == lookup.blank_row)))[: MAX_EXAMPLES + 1]
    return rows, Matches(counts[:-1], int(counts[-1]), dict(sorted(by_stem.items())[:1]), examples)


def _known_stems(path: str, lookup: Lookup) -> list[str]:
    """Return the known ids that a path such as /data/HBR_1.sorted.bam may stand for, longest first."""
    name = re.split(r"[/\\]", path)[-1]
    stems = [name, *reversed([name[: mark.start()] for mark in _SUFFIX.finditer(name)])]
    return [stem for stem in stems if stem in lookup.rows]
