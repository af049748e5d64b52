"""Variables in rows, where samples are expected."""

import re
from collections.abc import Iterator

import numpy as np

from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.columns import words
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import in_words
from pca_cli.tables.table import Table
from pca_cli.wording import column_phrase, option, quoted

SHORTEST_SPECTRUM = 8


def check_orientation(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    table = evidence.table
    if table.schema.transposed_from or table.schema.is_all_measurements:
        return
    remedy = f"To analyse the samples, give {option('transpose')}"
    for name in dict.fromkeys([*table.schema.having(Role.ROW_NAMES), *table.names[:2]]):
        sign = _sign_of_genes(name, table.head_of(name).texts) if name in evidence.other_columns else None
        if sign:
            seen = f"The rows of {table.name} seem to be genes, probes, proteins or taxa, and not samples: {sign}"
            yield FailedCheck("orientation", seen, remedy)
            return
    series = _column_of_series(table)
    if series is not None:
        seen = f"Each row of {table.name} is another series, with its own unit: the {column_phrase(series)} names them"
        yield FailedCheck("orientation", seen, f"To analyse the periods, give {option('transpose')}")
    if _is_spectral_axis(table):
        seen = f"The rows of {table.name} seem to be wavelengths, with a spectrum in each column"
        yield FailedCheck("orientation", f"{seen}: {column_phrase(table.names[0])} lists them in order", remedy)


def wavelength_column(table: Table) -> str | None:
    """The column that lists the wavelengths, if the rows seem to be wavelengths."""
    may_have_one = not (table.schema.transposed_from or table.schema.is_all_measurements or table.schema.is_sparse)
    return table.names[0] if may_have_one and _is_spectral_axis(table) else None


def _column_of_series(table: Table) -> str | None:
    """The column that names the rows, if they are the series of one country, as the World Bank writes them."""
    for name in table.names[:4]:
        if in_words(name) in ("series name", "indicator name") and words.are_periods(table.names[4:]):
            labels = table.head_of(name)
            if len(labels.distinct) == len(labels) > 2:
                return name
    return None


def _sign_of_genes(name: str, cells: list[str]) -> str | None:
    labels = [cell.strip() for cell in cells]
    if len(set(labels)) <= len(labels) / 2:
        return None
    if in_words(name) in words.VARIABLES_IN_ROWS:
        return f"the {column_phrase(name)} names them"
    features = list(filter(re.compile(words.FEATURE_LABEL).fullmatch, labels[:200]))
    symbols = [label for label in labels if label.lower() in words.GENE_SYMBOLS]
    if len(features) > len(labels[:200]) / 2 or len(set(symbols)) >= 2:
        return f"they have labels such as {quoted((features or symbols)[0])}"
    return None


def _is_spectral_axis(table: Table) -> bool:
    """Numbers in order, which are named as such an axis, or stand below labels such as Group."""
    is_named = bool(words.SPECTRAL_AXIS.fullmatch(in_words(table.names[0])))
    if not is_named and not table.schema.stored_as_text[0]:
        return False
    values = table.head(0).take(slice(200)).numbers
    labels_on_top = int(np.argmax(np.isfinite(values))) if len(values) else 0
    axis = values[labels_on_top:]
    if len(axis) < SHORTEST_SPECTRUM or not np.isfinite(axis).all():
        return False
    steps = np.diff(axis)
    is_in_order = bool((steps > 0).all() or (steps < 0).all())
    is_even = np.ptp(steps) < 0.2 * np.abs(steps).max()
    is_calendar = bool((steps == 1).all() and (axis[0] < 100 or 1900 <= axis[0] <= 2100)) or axis[0] > 20_000
    return is_in_order and (is_named or (0 < labels_on_top <= 3 and is_even and not is_calendar))
