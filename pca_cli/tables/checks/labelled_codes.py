"""Codes whose value labels say that they are no answer, such as 8 for "Don't know". It is part of the check `nines`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli.tables.blocks import Block, Part, changing_each_block
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.nines import Extremes, Sighting, no_answer_labels
from pca_cli.tables.columns.answers import is_no_answer
from pca_cli.tables.schema import Declared, Schema
from pca_cli.values import Sum, Value
from pca_cli.wording import counted, listed, option, quoted, repeated_option, together


class Span(Value):
    low: float
    high: float

    def __add__(self, later: "Span") -> "Span":
        return Span(min(self.low, later.low), max(self.high, later.high))

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


class LabelledCodes(Sum):
    sightings: dict[tuple[str, float], Sighting]  # by column and code
    others: dict[str, Span]  # of the other values in the columns that have such labels

    @classmethod
    def of(cls, block: Block, codes: Mapping[str, Sequence[float]]) -> "LabelledCodes":
        sightings = {}
        others = {}
        for j, name in enumerate(block.columns):
            if name not in codes:
                continue
            values = block.values[:, j]
            rest = values[~np.isin(values, codes[name]) & ~np.isnan(values)]
            others[name] = Span(rest.min(initial=math.inf), rest.max(initial=-math.inf))
            for code in codes[name]:
                rows = np.flatnonzero(values == code)
                if len(rows):
                    sightings[name, code] = Sighting(block.place(rows[0], name), len(rows))
        return cls(sightings, others)


def noting_labelled_codes(parts: Iterable[Part], schema: Schema) -> Iterable[Part]:
    """The same parts, with a note on each block if any column has such labels."""
    labels = {name: no_answer_labels(declared) for name, declared in schema.declared.items() if declared.value_labels}
    codes = {name: list(by_code) for name, by_code in labels.items() if by_code}
    return changing_each_block(parts, partial(_with_note, codes)) if codes else parts


def _with_note(codes: Mapping[str, Sequence[float]], block: Block) -> Block:
    return block.noting(LabelledCodes.of(block, codes))


def check_labelled_codes(evidence: PassEvidence) -> Iterator[FailedCheck]:
    notes = evidence.notes.get(LabelledCodes)
    if notes is None:
        return
    schema = evidence.table.schema
    scales = {name: _scale(schema[name], span) for name, span in notes.others.items()}
    found = {(name, code): one for (name, code), one in notes.sightings.items() if code not in scales[name]}
    if not found:
        return
    labels = {(name, code): no_answer_labels(schema[name])[code] for name, code in found}
    meanings = dict.fromkeys(f"{as_text(code)} is labelled {quoted(label)}" for (_, code), label in labels.items())
    first, *_ = found.values()
    _, *other_columns = dict.fromkeys(name for name, _ in found)
    cells = counted(sum(sighting.count for sighting in found.values()), "cell")
    seen = f"{first.first}: {listed(meanings, whole=True)}. Such codes for no answer would count as amounts in {cells}"
    if other_columns:
        seen += f", also in {listed(map(quoted, other_columns))}"
    # --na applies to every column, so a code that is a real value elsewhere must go by its label.
    markers = [label if _may_be_real(code, evidence, scales) else as_text(code) for (_, code), label in labels.items()]
    options = [repeated_option("na", list(dict.fromkeys(markers)), separator="=")]
    if evidence.missing == "error":
        options.append(option("missing", "drop"))
    yield FailedCheck("nines", seen, f"Mark them as missing with {together(options)}")


def _scale(declared: Declared, observed: Span) -> Span:
    """The range of a column's real answers, with those that have a label but were never given."""
    real = PLAIN.read([code for code, label in declared.value_labels.items() if not is_no_answer(label)])
    real = real[np.isfinite(real)]
    return observed + Span(real.min(initial=math.inf), real.max(initial=-math.inf))


def _may_be_real(code: float, evidence: PassEvidence, scales: Mapping[str, Span]) -> bool:
    extremes = evidence.notes[Extremes]
    for j, name in enumerate(evidence.analysed[: len(extremes.low)]):
        # The extremes leave out a 99 at the end of a column, and a 97 or 98 beside it.
        is_at_end = name not in scales and any(place == j and abs(end - code) <= 2 for place, end in extremes.codes)
        if is_at_end or code in scales.get(name, Span(extremes.low[j], extremes.high[j])):
            return True
    return False
