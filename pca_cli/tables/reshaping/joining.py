"""Sample information from a second file, joined to the data by id."""

import os
import re
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.settings import Reading
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Request
from pca_cli.tables.names import Names, distinct, tidy
from pca_cli.tables.opening import Expected, open_file
from pca_cli.values import Value
from pca_cli.wording import counted, listed, quoted

_EXAMPLES = 8
_SUFFIX = re.compile(r"[._]?(?=Aligned\.)|\.(?=[A-Za-z])")


class Metadata:
    """A small table, held whole and as typed. Its first column is the id."""

    def __init__(self, path: str, encoding: str) -> None:
        path, _, sheet = path.rpartition("#") if "#" in path and not os.path.exists(path) else (path, "", "")
        reading = Reading(encoding=encoding, header=True, sheet=sheet or None)
        file = open_file(Source(path, encoding), 0, reading, Expected(), text_only=True)
        self.name = file.origin.name
        self.numbers = file.numbers
        self.id_name, *self.names = file.names
        if not self.names:
            raise PcaError(f"{self.name} has one column. --meta needs the ids, then the information about them.")
        blocks = [block for part in file.parts(Request((), file.names), False, lambda _: None) for block in part()]
        self.rows: dict[str, int] = {}  # by id
        for block in blocks:
            for i, key in enumerate(map(tidy, block.text[self.id_name])):
                if key in self.rows:
                    raise PcaError(f"{block.place(i)}: the id {quoted(key)} is a duplicate. Keep one row for it.")
                self.rows[key] = len(self.rows)
        # A last row of blanks is for the ids that match none.
        self.columns = [[*chain.from_iterable(block.text[name] for block in blocks), ""] for name in self.names]


class Matches(Value):
    """How the data's ids have fared so far."""

    found: Indices | int = 0  # how often each row of the sample information was matched
    unmatched: int = 0
    by_stem: dict[str, str] = {}  # some ids that matched only as file names
    examples: list[str] = []  # of unmatched ids

    def __add__(self, later: "Matches") -> "Matches":
        examples = list(dict.fromkeys(self.examples + later.examples))[: _EXAMPLES + 1]
        by_stem = self.by_stem or later.by_stem
        return Matches(self.found + later.found, self.unmatched + later.unmatched, by_stem, examples)


class Join:
    """Finds each data row's information by its id."""

    def __init__(self, metadata: Metadata, columns: Sequence[str], carried: Sequence[str]) -> None:
        position = Names(columns).find(metadata.id_name)
        key = next(iter(carried), None) if position is None else columns[position]
        if key is None or key not in carried:
            raise PcaError(
                f"--meta joins by id, but the data carries no column to match {quoted(metadata.id_name)} of "
                f"{metadata.name}. Add one that is not analysed."
            )
        self.metadata = metadata
        self.key = key
        self.names = distinct(metadata.names, taken=columns)

    def look_up(self, ids: Sequence[str]) -> tuple[dict[str, list[str]], Matches]:
        keys = list(map(tidy, ids))
        known = self.metadata.rows
        by_stem = {key: stem for key in set(keys).difference(known) for stem in self._stems(key)[:1]}
        rows = [known.get(by_stem.get(key, key), len(known)) for key in keys]
        unmatched = [key for key, row in zip(keys, rows, strict=True) if row == len(known)]
        found = np.bincount(np.array(rows, np.intp), minlength=len(known) + 1)[:-1]
        examples = list(dict.fromkeys(unmatched))[: _EXAMPLES + 1]
        matches = Matches(found, len(unmatched), dict(sorted(by_stem.items())[:1]), examples)
        columns = zip(self.names, self.metadata.columns, strict=True)
        return {name: [cells[row] for row in rows] for name, cells in columns}, matches

    def _stems(self, path: str) -> list[str]:
        """The known ids that /data/HBR_1.sorted.bam may stand for, the longest first."""
        name = re.split(r"[/\\]", path)[-1]
        stems = [name, *reversed([name[: mark.start()] for mark in _SUFFIX.finditer(name)])]
        return [stem for stem in stems if stem in self.metadata.rows]

    def report(self, matches: Matches) -> None:
        name = self.metadata.name
        known = self.metadata.rows
        found = np.asarray(matches.found)
        examples = ", ".join([*map(quoted, matches.examples[:_EXAMPLES]), "…"][: len(matches.examples)])
        if matches.unmatched and not found.any():
            raise PcaError(
                f"No id in column {quoted(self.key)} is in {name}. The data has {examples}, and {name} has "
                f"{listed(known, _EXAMPLES)}. Give both id columns the same name and the same ids."
            )
        log.info(f"Joined {name} by {f'column {quoted(self.key)}' if self.key else 'the row names'}.")
        for path, stem in matches.by_stem.items():
            log.warning(f"Some ids match only without their folder and suffix, as {quoted(path)} does {quoted(stem)}.")
        if matches.unmatched:
            log.warning(f"{name} lacks the ids of {counted(matches.unmatched, 'row')}, left blank: {examples}.")
        repeated = list(compress(known, found > 1))
        if repeated:
            log.warning(f"Duplicate ids in the data share one row of {name}: {listed(repeated)}.")
        unused = list(compress(known, found == 0))
        if unused:
            log.warning(f"Ids in {name} but not in the data: {listed(unused)}.")
