"""Choosing the columns that --likert scores, and the scale of each."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.likert import Scale, folded, scale_text
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.likert import scored, words_on_scales
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.columns.answers import stem_of
from pca_cli.tables.columns.given import given_types
from pca_cli.tables.scan import add_up, scan
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Sum, replace
from pca_cli.wording import listed, option, quoted, repeated_option

NOTABLE_SHARE = 0.2  # of a column's answers on a scale, from which the user is told that it was not scored


class Coverage(Sum):
    """How well one scale fits one column."""

    answers: int  # the cells that are not gaps
    on_scale: int
    in_words: int  # of those on the scale

    @classmethod
    def of(cls, cells: Cells, scale: Scale) -> "Coverage":
        scores = scored(cells, scale).numbers
        is_on_scale = np.isfinite(scores)
        is_plain_number = np.isfinite(PLAIN.read(cells.texts))
        return cls(int((~np.isnan(scores)).sum()), int(is_on_scale.sum()), int((is_on_scale & ~is_plain_number).sum()))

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

    def has_words(self, name: str, scales: Sequence[Scale]) -> bool:
        return any(self.by_column_and_scale[name, scale].in_words for scale in scales)

    def best(self, name: str, scales: Sequence[Scale]) -> Scale:
        """Of the scales that cover the most answers, the shortest."""
        return max(scales, key=lambda scale: (self.share(name, scale), -len(scale)))


def choose_scales(files: Table, reading: ReadSettings, fitting: FitSettings | None = None) -> dict[str, Scale]:
    """The scale of each column whose answers are mostly on one. All the rows decide, not only the first."""
    scales = reading.scales()
    if not scales:
        return {}
    require(
        not reading.transpose,
        f"{option('likert')} needs a column for each item, so it cannot go with {option('transpose')}. "
        "Save the table with a row for each respondent.",
    )
    candidates = _candidates(files, reading)
    coverages = _coverages(files, candidates, reading)
    names = [name for name in candidates if not files.schema.is_numeric(name) or coverages.has_words(name, scales)]
    for scale in scales:
        if not any(coverages.share(name, scale) > 0.5 for name in names):
            raise PcaError(
                f"No column of {files.name} has mostly the answers of {option('likert', scale_text(scale))}. "
                f"Spell them as the file does, and mark those that are no answer with {option('na')}."
            )
    chosen = {}
    wanted = _wanted_columns(files, fitting)
    for name in names:
        scale = coverages.best(name, scales)
        share = coverages.share(name, scale)
        if share > 0.5:
            chosen[name] = scale
        elif share >= NOTABLE_SHARE and name in wanted:
            log.warning(
                f"Column {quoted(name)} is not scored, since only {share:.0%} of its answers are on a scale. Give its "
                f"own scale with {option('likert')}, or mark the other answers as missing with {option('na')}."
            )
    if len(chosen) > 1 and all(_is_an_answer(name, scale) for name, scale in chosen.items()):
        raise PcaError(
            f"The first line of {files.name} holds answers, and not column names. Give {option('header', False)}."
        )
    chosen |= _items_without_words([name for name in candidates if name not in names], chosen, coverages, files)
    return {name: chosen[name] for name in candidates if name in chosen}


def _wanted_columns(files: Table, fitting: FitSettings | None) -> Collection[str]:
    """The columns that a fit may analyse. For new rows there are none, since the model has chosen already."""
    if fitting is None:
        return ()
    finder = files.schema.finder
    chosen = finder.matching(fitting.columns) if fitting.columns else files.names
    return set(chosen) - set(finder.matching(fitting.exclude))


def _items_without_words(
    names: Sequence[str], chosen: Mapping[str, Scale], coverages: Coverages, files: Table
) -> dict[str, Scale]:
    """Find the items of a scale such as None,1,2,3+ to which everyone answered with a number.

    A column of 1 and 2 may as well be a code for sex, so it must also be named like an item, or stand between two.
    """
    found = {}
    for scale in dict.fromkeys(chosen.values()):
        items = [name for name in chosen if chosen[name] == scale]
        fields = list(map(files.schema.field, items))
        stems = set(map(stem_of, items))
        for name in names:
            is_among_items = stem_of(name) in stems or min(fields) < files.schema.field(name) < max(fields)
            if is_among_items and coverages.share(name, scale) == 1:
                found[name] = scale
    return found


def _is_an_answer(name: str, scale: Scale) -> bool:
    """A repeated name has been given a suffix, such as _2."""
    return folded(re.sub(r"_\d+$", "", name)) in map(folded, scale)


def scales_for_new_rows(files: Table, reading: ReadSettings, fitted: Mapping[str, Scale]) -> dict[str, Scale]:
    """A column keeps the scale that it had in the fit, whatever few answers the new rows hold."""
    kept = {known: scale for name, scale in fitted.items() for known in files.known([name])}
    given = reading.scales()
    in_model = set(map(_folded_scale, fitted.values()))
    codes = {len(scale): scale for scale in given if not words_on_scales([scale])}
    codes = {length: scale for length, scale in codes.items() if length in set(map(len, kept.values()))}
    others = [scale for scale in given if scale not in codes.values()]
    are_all_known = bool(kept) and in_model.issuperset(map(_folded_scale, others))
    chosen = {} if are_all_known else choose_scales(files, replace(reading, likert=tuple(map(scale_text, others))))
    for name, scale in kept.items():
        _require_same_scale(name, files.head_of(name), scale, others)
    coded = [name for name, scale in kept.items() if _holds_codes(files.head_of(name), scale, len(scale) in codes)]
    _require_codes(files, {name: kept[name] for name in coded if len(kept[name]) not in codes})
    return chosen | kept | {name: codes[len(kept[name])] for name in coded}


def _folded_scale(scale: Scale) -> Scale:
    return tuple(map(folded, scale))


def _require_same_scale(name: str, head: Cells, fitted: Scale, given: Sequence[Scale]) -> None:
    """Stop if a scale that was given fits the column, unless the column's own scale was given too."""
    if _folded_scale(fitted) not in map(_folded_scale, given):
        require(
            all(Coverage.of(head, scale).share <= 0.5 for scale in given),
            f"The model scores {quoted(name)} by {scale_text(fitted)}. Leave {option('likert')} out, or fit again.",
        )


def _holds_codes(head: Cells, fitted: Scale, are_codes_given: bool) -> bool:
    """Whether a column of new rows has numbers in place of the answers that it had in the fit."""
    if Coverage.of(head, fitted).in_words:
        return False
    is_off_scale = np.isinf(scored(head, fitted).numbers)
    return are_codes_given or bool(np.isin(head.numbers[is_off_scale], range(1, len(fitted) + 1)).any())


def _require_codes(files: Table, coded: Mapping[str, Scale]) -> None:
    """Numbers are not taken for scores unasked, since a survey may count from 0, or from the other end."""
    if not coded:
        return
    texts = []
    for length in dict.fromkeys(map(len, coded.values())):
        values = np.concatenate([files.head_of(name).numbers for name in coded if len(coded[name]) == length])
        first = 0 if 0 in values and length not in values else 1
        texts.append(scale_text(range(first, first + length)))
    raise PcaError(
        f"{files.name} has numbers in {listed(coded)}, where the model expects answers such as "
        f"{scale_text(next(iter(coded.values())))}. "
        f"If the numbers stand for those answers in that order, give {repeated_option('likert', texts)}."
    )


def _candidates(files: Table, reading: ReadSettings) -> list[str]:
    """The columns that may hold answers, as far as the head shows, unless they are declared to be something else."""
    schema = files.schema
    given = given_types(schema.finder, reading)
    words = words_on_scales(reading.scales())
    mixed = [scale for scale in reading.scales() if 0 < len(words_on_scales([scale])) < len(scale)]
    names = []
    for field, name in enumerate(files.names):
        if schema[name].role or given.get(name, "number") != "number":
            continue
        may_hold_words = schema.stored_as_text[field] or schema[name].value_labels
        if (
            not schema.numeric[field]
            or (may_hold_words and not words.isdisjoint(map(folded, files.head(field).distinct)))
            or any(Coverage.of(files.head(field), scale).share == 1 for scale in mixed)
        ):
            names.append(name)
    return names


def _coverages(files: Table, names: Sequence[str], reading: ReadSettings) -> Coverages:
    if files.outline.is_all_in_head or not names:
        return Coverages.of({name: files.head_of(name) for name in names}, reading.scales())
    run = Pass(Threads.for_jobs(reading.jobs), reading.scheduler, keep=True)
    total: Coverages = scan(files, Request((), names), partial(_of_block, reading.scales()), add_up, run).total
    return total


def _of_block(scales: Sequence[Scale], block: Block) -> Coverages:
    return Coverages.of(block.cells, scales)
