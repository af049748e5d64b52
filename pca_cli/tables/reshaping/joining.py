"""--meta: sample information from a second file, joined to the data by id."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.numbers import holds_numbers
from pca_cli.tables.names import distinct, tidy
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.lookup import Lookup
from pca_cli.tables.roles.role import Role
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, quoted

EXAMPLES = 8
_SUFFIX = re.compile(r"[._]?(?=Aligned\.)|\.(?=[A-Za-z])")


class Matches(Value):
    """How the data's ids have fared."""

    found: Indices  # how often each row of the sample information was matched
    unmatched: int
    by_stem: dict[str, str]  # an id that matched only as a file name
    examples: list[str]  # of unmatched ids

    def __add__(self, later: "Matches") -> "Matches":
        return Matches(
            found=self.found + later.found,
            unmatched=self.unmatched + later.unmatched,
            by_stem=self.by_stem or later.by_stem,
            examples=list(dict.fromkeys(self.examples + later.examples))[: EXAMPLES + 1],
        )


class Joined(Reshape):
    def __init__(self, source: Table, lookup: Lookup, carried: Sequence[str], is_new: bool) -> None:
        """The ids are in the column with the name of the lookup's, or else in the first carried one."""
        super().__init__(source)
        field = source.schema.finder.find(lookup.id_name)
        key = next(iter(carried), None) if field is None else source.names[field]
        if key is None or (is_new and key not in carried):
            raise PcaError(
                f"--meta joins by id, but the data carries no column to match {quoted(lookup.id_name)} of "
                f"{lookup.name}. Add one that is not analysed."
            )
        self._lookup = lookup
        self._key = key
        self._columns = dict(zip(distinct(lookup.names, taken=source.names), lookup.columns.values(), strict=True))
        numeric = [bool(holds_numbers(lookup.numbers.read(cells[:1000]))) for cells in self._columns.values()]
        declared = dict.fromkeys(self._columns, Declared(Role.JOINED, numbers=lookup.numbers))
        self.schema = source.schema.with_columns(declared, numeric)
        if key not in carried:
            self.schema = self.schema.with_role(key, Role.KEY)

    def head(self, field: int) -> list[str]:
        if self.names[field] not in self._columns:
            return super().head(field)
        rows, _ = _find_rows(self._lookup, self.source.head_of(self._key))
        return [self._columns[self.names[field]][row] for row in rows]

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        wanted = {
            name: cells for name, cells in self._columns.items() if name in request.text or name in request.numeric
        }
        if not wanted:
            return self.source.parts(request, run)
        parts = self.source.parts(request.without(wanted).with_text([self._key]), run)
        return changing_each_block(parts, partial(_join, self._lookup, self._key, wanted, request))

    def tell(self, notes: Notes) -> None:
        super().tell(notes)
        matches = notes.get(Matches)
        if matches is None:
            return
        name = self._lookup.name
        ids = self._lookup.rows
        examples = ", ".join([*map(quoted, matches.examples[:EXAMPLES]), "…"][: len(matches.examples)])
        if matches.unmatched and not matches.found.any():
            raise PcaError(
                f"No id in column {quoted(self._key)} is in {name}. The data has {examples}, and {name} has "
                f"{listed(ids, EXAMPLES)}. Give both id columns the same name and the same ids."
            )
        log.info(f"Joined {name} by {f'column {quoted(self._key)}' if self._key else 'the row names'}.")
        for path, stem in matches.by_stem.items():
            log.warning(f"Some ids match only without their folder and suffix, as {quoted(path)} does {quoted(stem)}.")
        if matches.unmatched:
            log.warning(f"{name} lacks the ids of {counted(matches.unmatched, 'row')}, left blank: {examples}.")
        if (matches.found > 1).any():
            log.warning(
                f"Duplicate ids in the data share one row of {name}: {listed(compress(ids, matches.found > 1))}."
            )
        if not matches.found.all():
            log.warning(f"Ids in {name} but not in the data: {listed(compress(ids, matches.found == 0))}.")


def _join(lookup: Lookup, key: str, columns: dict[str, list[str]], request: Request, block: Block) -> Block:
    rows, matches = _find_rows(lookup, block.text[key])
    text = {name: [cells[row] for row in rows] for name, cells in columns.items()}
    block = replace(block.with_text(text), other_numbers=dict.fromkeys(columns, lookup.numbers))
    as_numbers = {j: text[name] for j, name in enumerate(request.numeric) if name in text}
    if as_numbers:
        block = block.with_columns(request.numeric).with_cells(as_numbers)
    return block.noting(matches)


def _find_rows(lookup: Lookup, ids: Sequence[str]) -> tuple[list[int], Matches]:
    keys = list(map(tidy, ids))
    by_stem = {key: stem for key in set(keys).difference(lookup.rows) for stem in _stems(key, lookup)[:1]}
    rows = [lookup.rows.get(by_stem.get(key, key), lookup.blank_row) for key in keys]
    unmatched = [key for key, row in zip(keys, rows, strict=True) if row == lookup.blank_row]
    found = np.bincount(np.array(rows, np.intp), minlength=lookup.blank_row + 1)[:-1]
    examples = list(dict.fromkeys(unmatched))[: EXAMPLES + 1]
    return rows, Matches(found, len(unmatched), dict(sorted(by_stem.items())[:1]), examples)


def _stems(path: str, lookup: Lookup) -> list[str]:
    """The known ids that /data/HBR_1.sorted.bam may stand for, the longest first."""
    name = re.split(r"[/\\]", path)[-1]
    stems = [name, *reversed([name[: mark.start()] for mark in _SUFFIX.finditer(name)])]
    return [stem for stem in stems if stem in lookup.rows]
