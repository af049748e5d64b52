"""Part of the check `nines`: codes whose value labels mark a non-response, such as 8 for "Don't know"."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli.tables.blocks import Block, Part, map_blocks
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.nines import COMPANION_DISTANCE, Extremes, Sighting, no_answer_labels
from pca_cli.tables.columns.answers import is_no_answer
from pca_cli.tables.schema import Declared, Schema
from pca_cli.values import Sum, Value
from pca_cli.wording import counted, listed, option, quoted, repeated_option, together


class Span(Value):
    """A closed interval. The sum of two spans is the smallest span that covers both."""

    low: float
    high: float

    def __add__(self, later: "Span") -> "Span":
        return Span(min(self.low, later.low), max(self.high, later.high))

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


class LabelledCodes(Sum):
    """A note of where the labelled non-response codes occur."""

    sightings: dict[tuple[str, float], Sighting]  # keyed by column name and code
    other_values: dict[str, Span]  # the range of the remaining values, in each column that has such labels

    @classmethod
    def of(cls, block: Block, codes: Mapping[str, Sequence[float]]) -> "LabelledCodes":
        sightings = {}
        other_values = {}
        for j, name in enumerate(block.columns):
            if name not in codes:
                continue
            values = block.values[:, j]
            answers = values[~np.isin(values, codes[name]) & ~np.isnan(values)]
            other_values[name] = Span(answers.min(initial=math.inf), answers.max(initial=-math.inf))
            for code in codes[name]:
                rows = np.flatnonzero(values == code)
                if len(rows):
                    sightings[name, code] = Sighting(block.place(rows[0], name), len(rows))
        return cls(sightings, other_values)


def note_labelled_codes(parts: Iterable[Part], schema: Schema) -> Iterable[Part]:
    """Add a `LabelledCodes` note to each block, if any column has a label that marks a non-response."""
    labels = {name: no_answer_labels(declared) for name, declared in schema.declared.items() if declared.value_labels}
    codes = {name: list(by_code) for name, by_code in labels.items() if by_code}
    return map_blocks(parts, partial(_note_codes, codes)) if codes else parts


def _note_codes(codes: Mapping[str, Sequence[float]], block: Block) -> Block:
    return block.with_notes(LabelledCodes.of(block, codes))


def check_labelled_codes(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Fail if a labelled non-response code occurs, and lies outside the range of its column's real answers."""
    notes = evidence.notes.get(LabelledCodes)
    if notes is None:
        return
    schema = evidence.table.schema
    answer_ranges = {name: _answer_range(schema[name], span) for name, span in notes.other_values.items()}
    suspects = {
        (name, code): sighting for (name, code), sighting in notes.sightings.items() if code not in answer_ranges[name]
    }
    if not suspects:
        return
    labels = {(name, code): no_answer_labels(schema[name])[code] for name, code in suspects}
    meanings = dict.fromkeys(f"{as_text(code)} is labelled {quoted(label)}" for (_, code), label in labels.items())
    first, *_ = suspects.values()
    _, *other_columns = dict.fromkeys(name for name, _ in suspects)
    cells = counted(sum(sighting.count for sighting in suspects.values()), "cell")
    problem = f"{first.first}: {listed(meanings, whole=True)}. "
    problem += f"These codes stand for no answer, but would be analysed as numbers in {cells}"
    if other_columns:
        problem += f", in this column and in {listed(map(quoted, other_columns))}"
    # --na applies to every column, so a code that is a real value in another column must be named by its label.
    markers = [
        label if _may_be_real(code, evidence, answer_ranges) else as_text(code) for (_, code), label in labels.items()
    ]
    options = [repeated_option("na", list(dict.fromkeys(markers)), separator="=")]
    if evidence.missing == "error":
        options.append(option("missing", "drop"))
    yield FailedCheck("nines", problem, f"Mark them as missing with {together(options)}")


def _answer_range(declared: Declared, observed: Span) -> Span:
    """Return the range of a column's real answers, including labelled answers that nobody gave."""
    real = PLAIN.read([code for code, label in declared.value_labels.items() if not is_no_answer(label)])
    real = real[np.isfinite(real)]
    return observed + Span(real.min(initial=math.inf), real.max(initial=-math.inf))


def _may_be_real(code: float, evidence: PassEvidence, answer_ranges: Mapping[str, Span]) -> bool:
    """Return whether `code` could be a real value in any analysed column."""
    extremes = evidence.notes[Extremes]
    for j, name in enumerate(evidence.analysed[: len(extremes.low)]):
        # The range in `extremes` excludes a code such as 99 at either end of a column, and the 97 or 98 beside it.
        is_near_code = (column == j and abs(end - code) <= COMPANION_DISTANCE for column, end in extremes.codes)
        is_at_end = name not in answer_ranges and any(is_near_code)
        if is_at_end or code in answer_ranges.get(name, Span(extremes.low[j], extremes.high[j])):
            return True
    return False
