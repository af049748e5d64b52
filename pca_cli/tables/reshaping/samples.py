"""For --transpose, decide which columns of the file are samples and which only annotate the variables."""

import re
import shlex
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
from pca_cli.tables.names import in_words, loose_key
from pca_cli.tables.reshaping.selection import RowSelector
from pca_cli.tables.table import Table
from pca_cli.wording import listed, option, quoted

MAX_SCALE_RATIO = 50  # an outlying sample is more than this many times larger or smaller than the median sample
MAX_DEVIATIONS = 8  # and more than this many median absolute deviations from it, on a log scale
MIN_SAMPLES = 4  # fewer samples do not show what the typical size is
SAMPLED_VARIABLES = 5000  # the sizes are estimated from at most this many variables
_MAXQUANT_NON_SAMPLE = re.compile(r"(?i)intensity.[LMH]|.*___\d|reporter.intensity.count.*")


def sample_columns(file: Table, candidates: Sequence[str], rows: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """Return the candidates that are samples. If --rows is given, it replaces the rules that detect annotations."""
    excluded = set(map(loose_key, file.schema.finder.items(exclude)))
    fields = dict(zip(candidates, file.locate(candidates), strict=True))
    samples = [name for name in candidates if loose_key(name) not in excluded and _may_be_a_sample(file, fields[name])]
    if len(samples) < len(candidates):
        left_out = set(candidates).difference(samples)
        names = listed(name for name in candidates if name in left_out)
        log.info(f"Not taken as samples (text or excluded): {names}.")
    if rows:
        is_chosen, _ = RowSelector.of("rows", rows, samples).match(TextCells(samples, PLAIN))
        return list(compress(samples, is_chosen)) or samples
    annotations = _annotation_columns(file, samples)
    if annotations:
        log.warning(
            f"These columns are not taken as samples, since they describe the variables: {listed(annotations, 20)}. "
            f"To choose the samples yourself, give {option('rows')}."
        )
    unwanted = set(annotations)
    return [name for name in samples if name not in unwanted]


def is_maxquant(file: Table) -> bool:
    """Return whether the column names show that the file is MaxQuant's output."""
    return not words.MAXQUANT_SIGNS.isdisjoint(map(in_words, file.names))


def check_sample_scales(values: Matrix, samples: Sequence[str], table: str) -> Iterator[FailedCheck]:
    """Fail if a sample's mean absolute value is far from the median over all samples, on a log scale.

    `values` has one row for each sample. Samples of the same kind have values of similar size, so an outlier is
    probably an annotation.
    """
    magnitudes = np.abs(values[:, :: values.shape[1] // SAMPLED_VARIABLES + 1])
    is_number = np.isfinite(magnitudes)
    sizes = np.where(is_number, magnitudes, 0).sum(axis=1) / np.maximum(is_number.sum(axis=1), 1)
    if np.count_nonzero(sizes) < MIN_SAMPLES:
        return
    log_sizes = np.log10(np.where(sizes > 0, sizes, np.nan))
    distances = np.abs(log_sizes - np.nanmedian(log_sizes))
    limit = max(np.log10(MAX_SCALE_RATIO), MAX_DEVIATIONS * np.nanmedian(distances))
    outlying = np.flatnonzero(distances > limit).tolist()
    if outlying:
        names = [samples[i] for i in outlying]
        problem = (
            f"In {table}, the column {quoted(names[0])} is on another scale than the other samples: its values are "
            f"about {sizes[outlying[0]]:.3g}, and theirs about {np.median(sizes):.3g}"
        )
        if len(outlying) > 1:
            problem += f". The same holds for {listed(names[1:])}"
        labels = ",".join(names)  # --drop-rows takes no range of names, so they are all listed
        drop_rows = option("drop_rows", labels, quote=repr if labels.isalnum() else shlex.quote)
        yield FailedCheck("rows", problem, f"If it is not a sample, leave it out with {drop_rows}")


def _may_be_a_sample(file: Table, field: int) -> bool:
    declared = file.schema[file.names[field]]
    if declared.role or declared.type not in (None, "true/false"):
        return False
    return bool(file.schema.numeric[field]) or TEXT not in file.head(field).numbers


def _annotation_columns(file: Table, names: Sequence[str]) -> list[str]:
    """Return the columns that describe the variables, such as a gene's start and end.

    If at least two columns have a known sample prefix, all the other columns are annotations. Otherwise, annotations
    are recognised by their names.
    """
    prefixes = words.SAMPLE_PREFIXES if is_maxquant(file) else words.SAMPLE_PREFIXES[:2]
    for prefix in prefixes:
        samples = {name for name in names if in_words(name).startswith(prefix)}
        samples = {name for name in samples if not _MAXQUANT_NON_SAMPLE.fullmatch(name)}
        if len(samples) >= 2:
            return [name for name in names if name not in samples]
    annotations = {in_words(name): name for name in names if _is_annotation_name(name)}
    if {"start", "end"} <= annotations.keys() and "strand" not in map(in_words, file.names):
        starts, ends = (file.head_of(annotations[word]).numbers for word in ("start", "end"))
        if (ends < starts).any():  # then these are two sampling times, and not positions in a genome
            del annotations["start"], annotations["end"]
    return list(annotations.values())


def _is_annotation_name(name: str) -> bool:
    text = in_words(name)
    nouns = set(text.split()) - words.ANNOTATION_QUALIFIERS
    return text in words.ANNOTATIONS or is_id_name(name) or (bool(nouns) and nouns <= words.ANNOTATION_NOUNS)
