"""Which columns of a table with its variables in rows are samples, and which only annotate the variables."""

from collections.abc import Sequence
from itertools import compress

from pca_cli import log
from pca_cli.tables.cells.numbers import TEXT
from pca_cli.tables.names import Names, in_words, loosely
from pca_cli.tables.roles import words
from pca_cli.tables.roles.kinds import is_id_name
from pca_cli.tables.selection import Labels
from pca_cli.tables.table import TableFile
from pca_cli.wording import listed


def sample_columns(file: TableFile, has_names: bool, rows: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """`rows`, if given, replaces the rules for annotations."""
    excluded = set(map(loosely, Names(file.names).items(exclude)))
    others = file.names[has_names:]
    samples = [
        name for j, name in enumerate(others, has_names) if loosely(name) not in excluded and _has_no_text(file, j)
    ]
    left_out = set(others).difference(samples)
    if left_out:
        log.info(f"Not taken as samples, being text or excluded: {listed(filter(left_out.__contains__, others))}.")
    if rows:
        return list(compress(samples, Labels.of("--rows", rows, samples).match(samples)[0])) or samples
    annotations = _annotations(file, samples)
    if annotations:
        log.warning(
            f"Not taken as samples, since they describe the variables: {listed(annotations, 20)}. "
            "To choose the samples yourself, give --rows."
        )
    return [name for name in samples if name not in annotations]


def _has_no_text(file: TableFile, field: int) -> bool:
    return bool(file.numeric[field]) or TEXT not in file.numbers.read(file.head(field))


def _annotations(file: TableFile, names: Sequence[str]) -> list[str]:
    for prefix in words.SAMPLE_PREFIXES:
        if sum(loosely(name).startswith(prefix) for name in names) >= 2:
            return [name for name in names if not loosely(name).startswith(prefix)]
    found = {in_words(name): name for name in names if in_words(name) in words.ANNOTATIONS or is_id_name(name)}
    values = {word: file.numbers.read(file.head(file.names.index(name))) for word, name in found.items()}
    has_strand = "strand" in map(in_words, file.names)
    if {"start", "end"} <= found.keys() and (values["end"] < values["start"]).any() and not has_strand:
        del found["start"], found["end"]  # they are two times at which samples were taken
    return list(found.values())
