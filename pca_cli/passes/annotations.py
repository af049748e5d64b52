"""Chooses columns by a true/false annotation in the file, as --top highly_variable does."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli import log
from pca_cli.errors import PcaError, UsageError
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.names import Names
from pca_cli.tables.table import FileTable
from pca_cli.wording import counted, listed, option, quoted

SCANPY_ANNOTATION = "highly_variable"


class Annotation(NamedTuple):
    """The name of a true/false annotation, and the columns for which it is true."""

    name: str
    columns: frozenset[str]


def chosen_annotation(file: FileTable, analysed: Sequence[str], wanted: str) -> Annotation:
    """Return the annotation that --top names, with the analysed columns that it marks."""
    annotations = file.marked_columns()
    names = list(annotations)
    position = Names(names).find(wanted)
    if position is None:
        remedy = f"Give a whole number, or one of: {listed(names)}." if names else "Give a whole number."
        raise UsageError(f"{option('top')}: {file.name} has no true/false column {quoted(wanted)} in var. {remedy}")
    name = names[position]
    columns = annotations[name].intersection(analysed)
    if len(columns) < 2:
        raise PcaError(
            f"In {file.name}, {quoted(name)} marks {counted(len(columns), 'column')} to analyse, and PCA needs two. "
            f"To choose by variance, give {option('top', 2000)}."
        )
    log.info(f"In {file.name}, {quoted(name)} marks {len(columns):,} of the {len(analysed):,} columns.")
    return Annotation(name, columns)


def offer_annotations(file: FileTable, analysed: Sequence[str], fitting: FitSettings) -> None:
    """Warn if the file marks highly variable genes but all are analysed, since scanpy uses only those by default."""
    if fitting.top or fitting.columns or not fitting.allows_top:
        return
    marked = file.marked_columns().get(SCANPY_ANNOTATION)
    count = len(marked.intersection(analysed)) if marked else 0
    if 2 <= count < len(analysed):
        log.warning(
            f"{file.name} marks {count:,} of {len(analysed):,} genes as highly variable, but all are analysed. "
            f"To analyse only those, as scanpy does, give {option('top', SCANPY_ANNOTATION)}."
        )
