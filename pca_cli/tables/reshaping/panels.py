"""Advice for when --diff finds times out of order. Often the table is panel data, which holds several series."""

from collections.abc import Sequence

from pca_cli.tables.table import Table
from pca_cli.wording import column_name, option, quoted, together

MAX_CANDIDATE_COLUMNS = 50


def remedy_for_order(table: Table, time: str, values: Sequence[str], is_repeat: bool) -> str:
    """Return advice on how to put the column `time` in order.

    `values` names the analysed columns. `is_repeat` is true if two neighbouring rows have the same time.
    """
    times = table.head_of(time).texts
    by = option("by", column_name(time))
    instead = f" in place of this {option('by')}" if table.outline.is_grouped else ""
    has_repeats = len(set(times)) < len(times)
    key = _series_column(table, time, values) if has_repeats or not table.outline.is_all_in_head else None
    value = next((name for name in values if name != key), None)
    if key is None or value is None:
        if is_repeat or has_repeats:
            average = together([by, option("aggregate", "mean")])
            return f"Keep one series with {option('where')}, or average the rows of each time with {average}{instead}"
        return "Sort the rows and files"
    pivot = together([by, option("pivot", f"{column_name(key)}={value}")])
    if not has_repeats:  # the first series may fill all of the first rows
        return f"If there is a series for each {quoted(key)}, give {pivot}. Otherwise, sort the rows and files"
    advice = f"To analyse the series of {quoted(value)}, give {pivot}{instead}"
    return f"The table has a series for each {quoted(key)}. {advice}"


def _series_column(table: Table, time: str, values: Sequence[str]) -> str | None:
    """Return the column that identifies the series, or None.

    This is the column with the fewest levels that distinguishes the rows with the same time. Columns that are not
    analysed are tried first.
    """
    times = table.head_of(time).texts
    analysed = set(values)
    labels = [name for name in table.names if name != time and name not in analysed]
    for names in (labels, values if len(set(times)) < len(times) else ()):
        levels = {}
        for name in names[:MAX_CANDIDATE_COLUMNS]:
            cells = table.head_of(name).texts
            if (
                all(cells)
                and len(set(cells)) <= len(cells) / 2
                and len(set(zip(times, cells, strict=True))) == len(cells)
            ):
                levels[name] = len(set(cells))
        if levels:
            return min(levels, key=levels.__getitem__)
    return None
