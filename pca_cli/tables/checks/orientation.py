"""The check `orientation`: the table has variables in its rows, where PCA expects samples."""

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

MIN_WAVELENGTHS = 8
MAX_ROWS_EXAMINED = 200
MAX_LABELS_ABOVE_AXIS = 3
MAX_STEP_VARIATION = 0.2  # the steps of an evenly spaced axis differ by less than this share of the largest step
MAX_AXIS_START = 20_000  # an axis that starts higher is taken to hold dates
WORLD_BANK_LABEL_COLUMNS = 4  # the name and the code of the country and of the series


def check_orientation(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    """Fail if the rows seem to be genes or similar features, separate time series, or wavelengths."""
    table = evidence.table
    if table.schema.transposed_from or table.schema.is_all_measurements:
        return
    remedy = f"To analyse the samples, give {option('transpose')}"
    for name in dict.fromkeys([*table.schema.having(Role.ROW_NAMES), *table.names[:2]]):
        reason = _evidence_of_genes(name, table.head_of(name).texts) if name in evidence.other_columns else None
        if reason:
            problem = f"The rows of {table.name} seem to be genes, probes, proteins or taxa, and not samples: {reason}"
            yield FailedCheck("orientation", problem, remedy)
            return
    series = _series_name_column(table)
    if series is not None:
        problem = f"Each row of {table.name} is a separate series with its own unit"
        problem += f": the {column_phrase(series)} names them"
        yield FailedCheck("orientation", problem, f"To analyse the periods, give {option('transpose')}")
    if _is_spectral_axis(table):
        problem = f"The rows of {table.name} seem to be wavelengths, with a spectrum in each column"
        yield FailedCheck("orientation", f"{problem}: {column_phrase(table.names[0])} lists them in order", remedy)


def wavelength_column(table: Table) -> str | None:
    """Return the name of the column that lists the wavelengths, or None if the rows are not wavelengths."""
    is_possible = not (table.schema.transposed_from or table.schema.is_all_measurements or table.schema.is_sparse)
    return table.names[0] if is_possible and _is_spectral_axis(table) else None


def _series_name_column(table: Table) -> str | None:
    """Return the column of series names, if each row is one series of a country, as in the World Bank's files."""
    for name in table.names[:WORLD_BANK_LABEL_COLUMNS]:
        names_series = in_words(name) in ("series name", "indicator name")
        if names_series and words.are_periods(table.names[WORLD_BANK_LABEL_COLUMNS:]):
            labels = table.head_of(name)
            if len(labels.distinct) == len(labels) > 2:
                return name
    return None


def _evidence_of_genes(name: str, cells: list[str]) -> str | None:
    """Return a clause that says why this column seems to list genes or similar features, or None if it does not."""
    labels = [cell.strip() for cell in cells]
    if len(set(labels)) <= len(labels) / 2:
        return None
    if in_words(name) in words.VARIABLES_IN_ROWS:
        return f"the {column_phrase(name)} names them"
    first_labels = labels[:MAX_ROWS_EXAMINED]
    features = list(filter(re.compile(words.FEATURE_LABEL).fullmatch, first_labels))
    symbols = [label for label in labels if label.lower() in words.GENE_SYMBOLS]
    if len(features) > len(first_labels) / 2 or len(set(symbols)) >= 2:
        return f"they have labels such as {quoted((features or symbols)[0])}"
    return None


def _is_spectral_axis(table: Table) -> bool:
    """Return whether the first column lists wavelengths or a similar axis.

    Its numbers must be strictly monotonic. Unless the column is named like a spectral axis, they must also be evenly
    spaced, stand below a few labels such as Group, and not look like row numbers, years or dates.
    """
    is_named = bool(words.SPECTRAL_AXIS.fullmatch(in_words(table.names[0])))
    if not is_named and not table.schema.stored_as_text[0]:
        return False
    values = table.head(0).take(slice(MAX_ROWS_EXAMINED)).numbers
    labels_on_top = int(np.argmax(np.isfinite(values))) if len(values) else 0
    axis = values[labels_on_top:]
    if len(axis) < MIN_WAVELENGTHS or not np.isfinite(axis).all():
        return False
    steps = np.diff(axis)
    is_in_order = bool((steps > 0).all() or (steps < 0).all())
    is_even = np.ptp(steps) < MAX_STEP_VARIATION * np.abs(steps).max()
    is_count_or_year = bool((steps == 1).all() and (axis[0] < 100 or 1900 <= axis[0] <= 2100))
    is_calendar = is_count_or_year or axis[0] > MAX_AXIS_START
    return is_in_order and (is_named or (0 < labels_on_top <= MAX_LABELS_ABOVE_AXIS and is_even and not is_calendar))
