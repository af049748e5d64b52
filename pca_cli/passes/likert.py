"""Choosing the columns that --likert scores, and the scale of each."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require
from pca_cli.settings.likert import Scale, folded, scale_text
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.likert import scored, words_on_scales
from pca_cli.tables.columns.given import given_types
from pca_cli.tables.scan import add_up, scan
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Sum
from pca_cli.wording import option, quoted

NOTABLE_SHARE = 0.2  # of a column's answers on a scale, from which the user is told that it was not scored


class Coverage(Sum):
    """How well one scale fits one column."""

    answers: int  # the cells that are not gaps
    on_scale: int

    @classmethod
    def of(cls, cells: Cells, scale: Scale) -> "Coverage":
        scores = scored(cells, scale).numbers
        return cls(int((~np.isnan(scores)).sum()), int(np.isfinite(scores).sum()))

    @property
    def share(self) -> float:
        return self.on_scale / max(self.answers, 1)


class Coverages(Sum):
    by_column_and_scale: dict[tuple[str, Scale], Coverage]

    @classmethod
    def of(cls, columns: Mapping[str, Cells], scales: Sequence[Scale]) -> "Coverages":
        return cls({(name, scale): Coverage.of(cells, scale) for name, cells in columns.items() for scale in scales})

    def share(self, name: str, scale: Scale) -> float:
        return self.by_column_and_scale[name, scale].share

    def best(self, name: str, scales: Sequence[Scale]) -> Scale:
        """Of the scales that cover the most answers, the shortest."""
        return max(scales, key=lambda scale: (self.share(name, scale), -len(scale)))


def choose_scales(files: Table, reading: Reading) -> dict[str, Scale]:
    """The scale of each column whose answers are mostly on one. All the rows decide, not only the first."""
    scales = reading.scales()
    if not scales:
        return {}
    require(
        not reading.transpose,
        f"{option('likert')} needs a column for each item, so it cannot go with {option('transpose')}. "
        "Save the table with a row for each respondent.",
    )
    names = _candidates(files, reading)
    coverages = _coverages(files, names, reading)
    for scale in scales:
        if not any(coverages.share(name, scale) > 0.5 for name in names):
            raise PcaError(
                f"No column of {files.name} has mostly the answers of {option('likert', scale_text(scale))}. "
                f"Spell them as the file does, and mark those that are no answer with {option('na')}."
            )
    chosen = {}
    for name in names:
        scale = coverages.best(name, scales)
        share = coverages.share(name, scale)
        if share > 0.5:
            chosen[name] = scale
        elif share >= NOTABLE_SHARE:
            log.warning(
                f"Column {quoted(name)} is not scored, since only {share:.0%} of its answers are on a scale. Give its "
                f"own scale with {option('likert')}, or mark the other answers as missing with {option('na')}."
            )
    if len(chosen) > 1 and all(_is_an_answer(name, scale) for name, scale in chosen.items()):
        raise PcaError(
            f"The first line of {files.name} holds answers, and not column names. Give {option('header', False)}."
        )
    return chosen


def _is_an_answer(name: str, scale: Scale) -> bool:
    """A repeated name has been given a suffix, such as _2."""
    return folded(re.sub(r"_\d+$", "", name)) in map(folded, scale)


def scales_for_new_rows(files: Table, reading: Reading, fitted: Mapping[str, Scale]) -> dict[str, Scale]:
    """A column keeps the scale that it had in the fit, whatever few answers the new rows hold."""
    kept = {known: scale for name, scale in fitted.items() for known in files.known([name])}
    repeated = {tuple(map(folded, scale)) for scale in fitted.values()}
    if all(tuple(map(folded, scale)) in repeated for scale in reading.scales()) and kept:
        return kept
    chosen = choose_scales(files, reading)
    for name, scale in kept.items():
        require(
            tuple(map(folded, chosen.get(name, scale))) in repeated,  # or another column's scale fits it too
            f"The model scores {quoted(name)} by {scale_text(scale)}. Leave {option('likert')} out, or fit again.",
        )
    return chosen | kept


def _candidates(files: Table, reading: Reading) -> list[str]:
    """The columns that hold words, or nothing at all in the head, unless they are declared to be something else."""
    schema = files.schema
    given = given_types(schema.finder, reading)
    words = words_on_scales(reading.scales())
    names = []
    for field, name in enumerate(files.names):
        may_hold_words = schema.stored_as_text[field] or schema[name].value_labels or not schema.numeric[field]
        if not may_hold_words or schema[name].role or given.get(name, "number") != "number":
            continue
        head = files.head(field)
        if not schema.numeric[field] or not words.isdisjoint(map(folded, head.distinct)):
            names.append(name)
    return names


def _coverages(files: Table, names: Sequence[str], reading: Reading) -> Coverages:
    if files.outline.is_all_in_head or not names:
        return Coverages.of({name: files.head_of(name) for name in names}, reading.scales())
    run = Pass(Threads.for_jobs(reading.jobs), reading.scheduler, keep=True)
    total: Coverages = scan(files, Request((), names), partial(_of_block, reading.scales()), add_up, run).total
    return total


def _of_block(scales: Sequence[Scale], block: Block) -> Coverages:
    return Coverages.of(block.cells, scales)
