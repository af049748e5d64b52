"""--meta: sample information from a second file, joined to the data by id."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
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

EXAMPLES = 8
_SUFFIX = re.compile(r"[._]?(?=Aligned\.)|\.(?=[A-Za-z])")


class Matches(Value):
    """How the data's ids have fared."""

    found: Indices  # how often each row of the sample information was matched
    unmatched: int
    by_stem: dict[str, str]  # an id that matched only as a file name
    examples: list[str]  # of unmatched ids

    @property
    def shown(self) -> str:
        return ", ".join([*map(quoted, self.examples[:EXAMPLES]), "…"][: len(self.examples)])

    def __add__(self, later: "Matches") -> "Matches":
        return Matches(
            found=self.found + later.found,
            unmatched=self.unmatched + later.unmatched,
            by_stem=self.by_stem or later.by_stem,
            examples=list(dict.fromkeys(self.examples + later.examples))[: EXAMPLES + 1],
        )


class Joined(Reshape):
    def __init__(self, source: Table, lookup: Lookup, other_columns: Sequence[str], is_new: bool) -> None:
        """The ids are in the column with the name of the lookup's, or else in the first carried one."""
        super().__init__(source)
        field = source.schema.finder.find(lookup.id_name)
        key = next(iter(other_columns), None) if field is None else source.names[field]
        if key is None or (is_new and key not in other_columns):
            raise PcaError(
                f"{option('meta')} joins by id, but the data carries no column to match {quoted(lookup.id_name)} of "
                f"{lookup.name}. Add one that is not analysed."
            )
        self._lookup = lookup
        self._key = key
        names = dict(zip(distinct(lookup.names, taken=source.names), lookup.names, strict=True))
        self._columns = {name: lookup.columns[own] for name, own in names.items()}
        numeric = [bool(holds_numbers(cells.take(slice(1000)).numbers)) for cells in self._columns.values()]
        declared = {name: _as_joined(lookup.schema[own], self._columns[name]) for name, own in names.items()}
        self.schema = source.schema.with_columns(declared, numeric)
        if key not in other_columns:
            self.schema = self.schema.with_role(key, Role.KEY)
        if source.outline.is_all_in_head:  # or a blank cell would be reported in place of its cause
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
        return changing_each_block(parts, partial(_join, self._lookup, self._key, wanted, request))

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
            log.warning(f"{name} lacks the ids of {counted(matches.unmatched, 'row')}, left blank: {matches.shown}.")
        if (matches.found > 1).any():
            log.warning(
                f"Duplicate ids in the data share one row of {name}: {listed(compress(ids, matches.found > 1))}."
            )
        if not matches.found.all():
            log.warning(f"Ids in {name} but not in the data: {listed(compress(ids, matches.found == 0))}.")

    def _require_a_match(self, matches: Matches) -> None:
        name = self._lookup.name
        if matches.unmatched and not matches.found.any():
            raise PcaError(
                f"No id in {column_phrase(self._key)} is in {name}. The data has {matches.shown}, and {name} has "
                f"{listed(self._lookup.rows, EXAMPLES)}. Give both id columns the same name and the same ids."
            )


def _as_joined(declared: Declared, cells: Cells) -> Declared:
    """The cells have a gap for the rows without a match, which can give them another stored type."""
    return replace(declared, role=Role.JOINED, stored_type=None if declared.stored_type is None else cells.stored_type)


def _join(lookup: Lookup, key: str, columns: dict[str, Cells], request: Request, block: Block) -> Block:
    rows, matches = _find_rows(lookup, block.cells[key])
    return block.adding({name: cells.take(rows) for name, cells in columns.items()}, request).noting(matches)


def _find_rows(lookup: Lookup, ids: Cells) -> tuple[Indices, Matches]:
    keys = list(map(tidy, ids.distinct))
    by_stem = {key: stem for key in set(keys).difference(lookup.rows) for stem in _stems(key, lookup)[:1]}
    row_of_key = np.array([lookup.rows.get(by_stem.get(key, key), lookup.blank_row) for key in keys], np.intp)
    rows = row_of_key[ids.codes]
    counts = np.bincount(rows, minlength=lookup.blank_row + 1)
    examples = list(dict.fromkeys(compress(keys, row_of_key == lookup.blank_row)))[: EXAMPLES + 1]
    return rows, Matches(counts[:-1], int(counts[-1]), dict(sorted(by_stem.items())[:1]), examples)


def _stems(path: str, lookup: Lookup) -> list[str]:
    """The known ids that /data/HBR_1.sorted.bam may stand for, the longest first."""
    name = re.split(r"[/\\]", path)[-1]
    stems = [name, *reversed([name[: mark.start()] for mark in _SUFFIX.finditer(name)])]
    return [stem for stem in stems if stem in lookup.rows]
