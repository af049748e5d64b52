"""Which columns of a table with its variables in rows are samples, and which only annotate the variables."""

import logging
from collections.abc import Sequence
from itertools import compress

from pca_cli.tables import words
from pca_cli.tables.kinds import is_id_name
from pca_cli.tables.names import Names, in_words, loosely
from pca_cli.tables.numbers import TEXT
from pca_cli.tables.selection import Labels
from pca_cli.tables.table import TableFile
from pca_cli.wording import listed

log = logging.getLogger(__name__)


def sample_columns(file: TableFile, has_names: bool, rows: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """`rows`, if given, replaces the rules for annotations."""
    excluded, others = set(map(loosely, Names(file.names).items(exclude))), file.names[has_names:]
    is_sample = [loosely(name) not in excluded and _holds_no_text(file, j) for j, name in enumerate(others, has_names)]
    samples = list(compress(others, is_sample))
    if len(samples) < len(others):
        log.info(
            f"Not taken as samples, being text or excluded: {listed(compress(others, [not is_ for is_ in is_sample]))}."
        )
    if rows:
        return list(compress(samples, Labels.of("--rows", rows, samples).match(samples)[0])) or samples
    if annotations := _annotations(file, samples):
        log.warning(
            f"Not taken as samples, since they describe the variables: {listed(annotations, 20)}. "
            "To choose the samples yourself, give --rows."
        )
    return [name for name in samples if name not in annotations]


def _holds_no_text(file: TableFile, field: int) -> bool:
    return bool(file.numeric[field]) or TEXT not in file.numbers.read(file.head(field))


def _annotations(file: TableFile, names: Sequence[str]) -> list[str]:
    for prefix in words.SAMPLE_PREFIXES:
        if sum(loosely(name).startswith(prefix) for name in names) >= 2:
            return [name for name in names if not loosely(name).startswith(prefix)]
    found = {in_words(name): name for name in names if in_words(name) in words.ANNOTATIONS or is_id_name(name)}
    values = {word: file.numbers.read(file.head(file.names.index(name))) for word, name in found.items()}
    if (
        "start" in found
        and "end" in found
        and (values["end"] < values["start"]).any()
        and "strand" not in map(in_words, file.names)
    ):
        del found["start"], found["end"]  # they are two times at which samples were taken
    return list(found.values())
