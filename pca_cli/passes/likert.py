"""Chooses the columns that --likert scores, and the scale of each."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.likert import Scale, normalise_answer, scale_text
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.likert import score_answers, words_on_scales
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.columns.answers import stem_of
from pca_cli.tables.columns.given import given_types
from pca_cli.tables.scan import add_up, scan
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Sum, replace
from pca_cli.wording import listed, option, quoted, repeated_option

MAJORITY = 0.5  # a column is scored if more than this share of its answers are on a scale
NOTABLE_SHARE = 0.2  # an unscored column gets a warning if at least this share of its answers are on a scale


class Coverage(Sum):
    """How well one scale fits one column."""

    answers: int  # the number of cells that are not missing
    on_scale: int  # the number of answers that are on the scale
    in_words: int  # the number of answers on the scale that are not plain numbers

    @classmethod
    def of(cls, cells: Cells, scale: Scale) -> "Coverage":
        scores = score_answers(cells, scale).numbers
        is_on_scale = np.isfinite(scores)
        is_plain_number = np.isfinite(PLAIN.read(cells.texts))
        return cls(int((~np.isnan(scores)).sum()), int(is_on_scale.sum()), int((is_on_scale & ~is_plain_number).sum()))

    @property
    def share(self) -> float:
        return self.on_scale / max(self.answers, 1)


class Coverages(Sum):
    """How well each scale fits each column."""

    by_column_and_scale: dict[tuple[str, Scale], Coverage]

    @classmethod
    def of(cls, columns: Mapping[str, Cells], scales: Sequence[Scale]) -> "Coverages":
        return cls({(name, scale): Coverage.of(cells, scale) for name, cells in columns.items() for scale in scales})

    def share(self, name: str, scale: Scale) -> float:
        return self.by_column_and_scale[name, scale].share

    def has_words(self, name: str, scales: Sequence[Scale]) -> bool:
        return any(self.by_column_and_scale[name, scale].in_words for scale in scales)

    def best(self, name: str, scales: Sequence[Scale]) -> Scale:
        """Return the scale that covers most of the column's answers. A tie goes to the shortest scale."""
        return max(scales, key=lambda scale: (self.share(name, scale), -len(scale)))


def choose_scales(files: Table, reading: ReadSettings, fitting: FitSettings | None = None) -> dict[str, Scale]:
    """Return the scale of each column whose answers are mostly on one scale, judging by all the rows."""
    scales = reading.scales()
    if not scales:
        return {}
    require(
        not reading.transpose,
        f"{option('likert')} needs a column for each item, so it cannot go with {option('transpose')}. "
        "Save the table with a row for each respondent.",
    )
    candidates = _candidate_columns(files, reading)
    coverages = _measure_coverages(files, candidates, reading)
    names = [name for name in candidates if not files.schema.is_numeric(name) or coverages.has_words(name, scales)]
    for scale in scales:
        if not any(coverages.share(name, scale) > MAJORITY for name in names):
            raise PcaError(
                f"No column of {files.name} has mostly the answers of {option('likert', scale_text(scale))}. "
                f"Spell the answers as the file does, and mark non-answers as missing with {option('na')}."
            )
    chosen = {}
    unscored_shares = {}
    wanted = _wanted_columns(files, fitting)
    for name in names:
        scale = coverages.best(name, scales)
        share = coverages.share(name, scale)
        if share > MAJORITY:
            chosen[name] = scale
        elif share >= NOTABLE_SHARE and name in wanted:
            unscored_shares[name] = share
    _warn_of_unscored_columns(unscored_shares)
    if len(chosen) > 1 and all(_is_an_answer(name, scale) for name, scale in chosen.items()):
        raise PcaError(
            f"The first line of {files.name} holds answers, and not column names. Give {option('header', False)}."
        )
    chosen |= _items_without_words([name for name in candidates if name not in names], chosen, coverages, files)
    return {name: chosen[name] for name in candidates if name in chosen}


def _warn_of_unscored_columns(shares: Mapping[str, float]) -> None:
    """Warn of the columns that have too few answers on a scale. `shares` gives each column's share of such answers."""
    if not shares:
        return
    remedy = f"with {option('likert')}, or mark the other answers as missing with {option('na')}."
    if len(shares) == 1:
        ((name, share),) = shares.items()
        log.warning(
            f"Column {quoted(name)} is not scored, since only {share:.0%} of its answers are on a scale. "
            f"Give its own scale {remedy}"
        )
    else:
        names = listed((f"{quoted(name)} ({share:.0%})" for name, share in shares.items()), whole=True)
        log.warning(
            f"These columns are not scored, since too few of their answers are on a scale: {names}. "
            f"Give their own scales {remedy}"
        )


def _wanted_columns(files: Table, fitting: FitSettings | None) -> Collection[str]:
    """Return the columns that a fit may analyse. For new rows, return none, since the model has already chosen."""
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
    """Return True if a column's name is an answer on the scale, ignoring the suffix of a repeated name, such as _2."""
    return normalise_answer(re.sub(r"_\d+$", "", name)) in map(normalise_answer, scale)


def scales_for_new_rows(files: Table, reading: ReadSettings, fitted: Mapping[str, Scale]) -> dict[str, Scale]:
    """Return the scale of each column of new rows.

    A column keeps its scale from the fit, however few of the answers the new rows hold. If it holds numeric codes
    instead, it takes the numeric scale of the same length that --likert gives.
    """
    kept = {known: scale for name, scale in fitted.items() for known in files.known([name])}
    given_scales = reading.scales()
    in_model = set(map(_folded_scale, fitted.values()))
    codes = {len(scale): scale for scale in given_scales if not words_on_scales([scale])}
    codes = {length: scale for length, scale in codes.items() if length in set(map(len, kept.values()))}
    other_scales = [scale for scale in given_scales if scale not in codes.values()]
    are_all_known = bool(kept) and in_model.issuperset(map(_folded_scale, other_scales))
    chosen = (
        {} if are_all_known else choose_scales(files, replace(reading, likert=tuple(map(scale_text, other_scales))))
    )
    for name, scale in kept.items():
        _require_same_scale(name, files.head_of(name), scale, other_scales)
    coded = [name for name, scale in kept.items() if _holds_codes(files.head_of(name), scale, len(scale) in codes)]
    _require_codes(files, {name: kept[name] for name in coded if len(kept[name]) not in codes})
    return chosen | kept | {name: codes[len(kept[name])] for name in coded}


def _folded_scale(scale: Scale) -> Scale:
    return tuple(map(normalise_answer, scale))


def _require_same_scale(name: str, head: Cells, fitted: Scale, given_scales: Sequence[Scale]) -> None:
    """Stop if a scale of --likert fits the column's first rows, unless its scale from the fit was also given."""
    if _folded_scale(fitted) not in map(_folded_scale, given_scales):
        require(
            all(Coverage.of(head, scale).share <= MAJORITY for scale in given_scales),
            f"The model scores {quoted(name)} by {scale_text(fitted)}. Leave {option('likert')} out, or fit again.",
        )


def _holds_codes(head: Cells, fitted: Scale, are_codes_given: bool) -> bool:
    """Return True if a column of new rows has numbers in place of the answers that it had in the fit."""
    if Coverage.of(head, fitted).in_words:
        return False
    is_off_scale = np.isinf(score_answers(head, fitted).numbers)
    return are_codes_given or bool(np.isin(head.numbers[is_off_scale], range(1, len(fitted) + 1)).any())


def _require_codes(files: Table, coded: Mapping[str, Scale]) -> None:
    """Stop and ask for the numeric scales of the `coded` columns, if there are any.

    Numbers are not taken as scores by default, since a survey may count from 0, or from the other end.
    """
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


def _candidate_columns(files: Table, reading: ReadSettings) -> list[str]:
    """Return the columns whose first rows may hold answers, unless they are declared to be something else."""
    schema = files.schema
    types = given_types(schema.finder, reading)
    words = words_on_scales(reading.scales())
    mixed = [scale for scale in reading.scales() if 0 < len(words_on_scales([scale])) < len(scale)]
    names = []
    for field, name in enumerate(files.names):
        if schema[name].role or types.get(name, "number") != "number":
            continue
        may_hold_words = schema.stored_as_text[field] or schema[name].value_labels
        if (
            not schema.numeric[field]
            or (may_hold_words and not words.isdisjoint(map(normalise_answer, files.head(field).distinct)))
            or any(Coverage.of(files.head(field), scale).share == 1 for scale in mixed)
        ):
            names.append(name)
    return names


def _measure_coverages(files: Table, names: Sequence[str], reading: ReadSettings) -> Coverages:
    """Measure how well each scale fits each column. This takes a pass, unless the first rows are the whole table."""
    if files.outline.is_all_in_head or not names:
        return Coverages.of({name: files.head_of(name) for name in names}, reading.scales())
    run = Pass(Threads.for_jobs(reading.jobs), reading.scheduler, will_reread=True)
    total: Coverages = scan(files, Request((), names), partial(_block_coverages, reading.scales()), add_up, run).total
    return total


def _block_coverages(scales: Sequence[Scale], block: Block) -> Coverages:
    return Coverages.of(block.cells, scales)
