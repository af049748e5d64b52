"""Which columns of a table with its variables in rows are samples, and which only annotate the variables."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN, TEXT
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.columns import words
from pca_cli.tables.columns.naming import is_id_name
from pca_cli.tables.names import in_words, loosely, selection_option
from pca_cli.tables.reshaping.selection import Labels
from pca_cli.tables.table import Table
from pca_cli.wording import listed, option, quoted

OTHER_SCALE = 50  # times the typical sample's size, or as small a part of it
_NO_SAMPLE_OF_MAXQUANT = re.compile(r"(?i)intensity.[LMH]|.*___\d|reporter.intensity.count.*")


def sample_columns(file: Table, candidates: Sequence[str], rows: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """`rows`, if given, replaces the rules for annotations."""
    excluded = set(map(loosely, file.schema.finder.items(exclude)))
    fields = dict(zip(candidates, file.locate(candidates), strict=True))
    samples = [name for name in candidates if loosely(name) not in excluded and _may_be_a_sample(file, fields[name])]
    if len(samples) < len(candidates):
        left_out = set(candidates).difference(samples)
        log.info(f"Not taken as samples, being text or excluded: {listed(filter(left_out.__contains__, candidates))}.")
    if rows:
        is_chosen, _ = Labels.of("rows", rows, samples).match(TextCells(samples, PLAIN))
        return list(compress(samples, is_chosen)) or samples
    annotations = _annotations(file, samples)
    if annotations:
        log.warning(
            f"Not taken as samples, since they describe the variables: {listed(annotations, 20)}. "
            f"To choose the samples yourself, give {option('rows')}."
        )
    unwanted = set(annotations)
    return [name for name in samples if name not in unwanted]


def is_maxquant(file: Table) -> bool:
    return not words.MAXQUANT_SIGNS.isdisjoint(map(in_words, file.names))


def check_sample_scales(values: Matrix, samples: Sequence[str], table: str) -> Iterator[FailedCheck]:
    """Samples of one kind are of about one size. `values` has a row for each."""
    some = np.abs(values[:, :: values.shape[1] // 5000 + 1])
    is_number = np.isfinite(some)
    sizes = np.where(is_number, some, 0).sum(axis=1) / np.maximum(is_number.sum(axis=1), 1)
    if np.count_nonzero(sizes) < 4:
        return
    orders = np.log10(np.where(sizes > 0, sizes, np.nan))
    distances = np.abs(orders - np.nanmedian(orders))
    odd = np.flatnonzero(distances > max(np.log10(OTHER_SCALE), 8 * np.nanmedian(distances))).tolist()
    if odd:
        names = [samples[i] for i in odd]
        seen = (
            f"In {table}, the column {quoted(names[0])} is on another scale than the other samples: its values are "
            f"about {sizes[odd[0]]:.3g}, and theirs about {np.median(sizes):.3g}"
        )
        if len(odd) > 1:
            seen += f". The same holds for {listed(names[1:])}"
        yield FailedCheck(
            "rows", seen, f"If it is no sample, leave it out with {selection_option('drop_rows', names, names[::-1])}"
        )


def _may_be_a_sample(file: Table, field: int) -> bool:
    declared = file.schema[file.names[field]]
    if declared.role or declared.type not in (None, "true/false"):
        return False
    return bool(file.schema.numeric[field]) or TEXT not in file.head(field).numbers


def _annotations(file: Table, names: Sequence[str]) -> list[str]:
    prefixes = words.SAMPLE_PREFIXES if is_maxquant(file) else words.SAMPLE_PREFIXES[:2]
    for prefix in prefixes:
        samples = {name for name in names if in_words(name).startswith(prefix)}
        samples = {name for name in samples if not _NO_SAMPLE_OF_MAXQUANT.fullmatch(name)}
        if len(samples) >= 2:
            return [name for name in names if name not in samples]
    found = {in_words(name): name for name in names if _is_annotation_name(name)}
    if {"start", "end"} <= found.keys() and "strand" not in map(in_words, file.names):
        starts, ends = (file.head_of(found[word]).numbers for word in ("start", "end"))
        if (ends < starts).any():  # they are two times at which samples were taken
            del found["start"], found["end"]
    return list(found.values())


def _is_annotation_name(name: str) -> bool:
    text = in_words(name)
    nouns = set(text.split()) - words.ANNOTATION_QUALIFIERS
    return text in words.ANNOTATIONS or is_id_name(name) or (bool(nouns) and nouns <= words.ANNOTATION_NOUNS)
