"""The pass over the data: it settles which columns are analysed, and sums up their rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.folding import LARGEST_BATCH, Folded, covariance_of, hold_or_fold, rows_to_hold
from pca_cli.core.scaling import most_variable
from pca_cli.errors import PcaError
from pca_cli.files.blocks import Request
from pca_cli.files.careful_parsing import NOT_A_NUMBER
from pca_cli.files.census import Census, prepare
from pca_cli.files.names import Names
from pca_cli.files.numbers import TEXT
from pca_cli.files.roles import PROVISIONAL, Choice, Role, Tally, assign_roles, having, head_tallies
from pca_cli.files.table import Table
from pca_cli.machine import require_memory
from pca_cli.settings import DEFAULT_K, Fitting, require
from pca_cli.wording import counted, listed, quoted

FOLDING_MEMORY = 1e9  # bytes for the batches that threads are folding at one time


@dataclass
class Survey:
    roles: dict[str, Role]
    analysed: list[str]  # the columns of the summary
    tallies: dict[str, Tally]
    census: Census
    summary: list[Matrix] | Folded


def survey_table(table: Table, fitting: Fitting, key: str | None, keep: bool) -> Survey:
    """One pass, on the roles that the head suggests; and a second if the rest of the table overturns them."""
    choice, tallies = _choice(table, fitting, key), head_tallies(table.head)
    guessed = assign_roles(table.names, tallies, choice, is_partial=not table.is_all_in_head)
    watched = [] if table.is_all_in_head else having(guessed, *PROVISIONAL)
    may_grow = any(guessed[name] in (Role.EMPTY, Role.COUNTER) for name in watched)
    if not may_grow and not table.is_all_in_head:
        _require_two_columns(table, guessed)
    # Only the top columns may cost a row its place, so they must be known before any row is dropped.
    ranks_first = fitting.top is not None and fitting.missing == "drop"
    first, keep_first = (replace(fitting, missing="mean"), True) if ranks_first else (fitting, keep)
    census, summary = _read(table, first, having(guessed, Role.ANALYSED), watched, keep_first or may_grow)
    tallies |= census.tallies
    roles = assign_roles(table.names, tallies, choice, is_partial=False)
    if (analysed := having(roles, Role.ANALYSED)) != having(guessed, Role.ANALYSED):
        _check_newcomers(table, {name: guessed[name] for name in analysed if guessed[name] is not Role.ANALYSED})
        del summary
        census, summary = _read(table, first, analysed, [], keep_first)
    if census.rows >= 2:
        _require_two_columns(table, roles)
        if ranks_first:
            variances = covariance_of(summary, fill_gaps=True).variances / np.maximum(census.rows - census.gaps - 1, 1)
            analysed = [analysed[j] for j in most_variable(variances, fitting.top)]
            census, summary = _read(table, fitting, analysed, [], keep)
    _require_two_rows(table, census, analysed)
    return Survey(roles, analysed, tallies, census, summary)


def _choice(table: Table, fitting: Fitting, key: str | None) -> Choice:
    names = Names(table.names)
    chosen = set(names.select(fitting.columns, "--columns")) if fitting.columns else None
    # Under --transpose, an item that names a column of the file has already kept it from becoming a row.
    in_file = Names(table.untransposed_names)
    items = [item for item in names.items(fitting.exclude) if in_file.find(item) is None]
    excluded = names.select(items, "--exclude")
    position = None if key is None else names.find(key)
    key = None if position is None else table.names[position]
    return Choice(chosen, set(excluded), key, table.names[0] if table.untransposed_names else "")


def _read(
    table: Table, fitting: Fitting, analysed: list[str], watched: list[str], keep: bool
) -> tuple[Census, list[Matrix] | Folded]:
    request = Request(analysed, watched, allows_gaps=fitting.missing != "error", for_log1p=fitting.log1p)
    d, census = len(analysed), Census()
    _require_room(table.likely_rows, d, fitting)
    if table.reading.scheduler:
        from pca_cli.cluster import survey_on_cluster

        require(
            fitting.missing != "iterative",
            "--missing iterative needs all rows in one place. Run it without --scheduler.",
        )
        return survey_on_cluster(table, request, fitting)

    def prepared() -> Iterator[Matrix]:
        nonlocal census
        for counts, rows in table.map(request, partial(prepare, fitting=fitting), keep):
            census += counts
            _require_room(census.rows - census.dropped, d, fitting)
            yield rows

    if fitting.missing == "iterative":
        summary: list[Matrix] | Folded = list(prepared())
    else:
        fill_gaps = fitting.missing == "mean"
        batch_memory = 8 * (width := max(d, 1) * (1 + fill_gaps)) * (3 * min(2 * d, LARGEST_BATCH) + width)
        folders = replace(table.threads, most_ahead=min(table.threads.count, int(FOLDING_MEMORY / batch_memory)))
        summary = hold_or_fold(prepared(), fill_gaps, folders)
    return census, summary


def _require_room(rows: int, d: int, fitting: Fitting) -> None:
    """Count the arrays that are alive at the peak of a fit."""
    if fitting.missing == "iterative":
        cells, remedy = 7 * rows * d, "Use --missing mean or drop, which stream, or fewer columns."
    elif rows <= rows_to_hold(d):
        cells, remedy = 2 * rows * d, "Choose fewer --columns, or use a larger machine."
    else:
        cells, remedy = 5 * d * d * (4 if fitting.missing == "mean" else 1), "Choose fewer --columns."
    k = min(fitting.k if isinstance(fitting.k, int) else DEFAULT_K, rows, d)
    ascent = d * (15 * min(k + 4, 48) + 4 * k)
    require_memory(8 * (cells + ascent), f"Fitting {rows:,} rows of {d:,} columns", remedy)


def _check_newcomers(table: Table, newcomers: dict[str, Role]) -> None:
    """Columns that the head set aside, but that have turned out to be measurements."""
    origin, numbers = next(table.sheets()).origin, table.head.layout.numbers
    for name, role in newcomers.items():
        if role is Role.TEXT:
            j = table.names.index(name)
            row = next(row for row in table.head.rows if numbers.read([row.cells[j]])[0] == TEXT)
            raise PcaError(
                f"{origin.place(row.line, name)}: {quoted(row.cells[j])} is not a number, though most of "
                f"the column is. {NOT_A_NUMBER}"
            )
        if not table.can_restart:
            raise PcaError(
                f"Column {quoted(name)} began with whole numbers, like an id, but has fractions further down, "
                "and a pipe cannot be read again. Settle it with --columns or --exclude."
            )


def _require_two_columns(table: Table, roles: dict[str, Role]) -> None:
    if len(analysed := having(roles, Role.ANALYSED)) < 2:
        aside = listed(f"{name or '(unnamed)'} ({role.value})" for name, role in roles.items() if name not in analysed)
        raise PcaError(
            f"{table.name} has {counted(len(analysed), 'column')} to analyse, and PCA needs two. It was read as: "
            f"{table.head.layout.description}. {f'Set aside: {aside}. ' if aside else ''}"
            "Check --delimiter, --decimal, --skip-rows and --columns."
        )


def _require_two_rows(table: Table, census: Census, analysed: list[str]) -> None:
    if (rows := census.rows - census.dropped) >= 2:
        return
    problem = f"{table.name} has {counted(rows, 'row')} of data, and PCA needs two."
    if census.dropped:
        raise PcaError(
            f"{problem} {census.dropped:,} were dropped for missing cells in {census.gappiest(analysed)}. "
            "Leave those columns out with --exclude, or use --missing mean."
        )
    raise PcaError(f"{problem} It was read as: {table.head.layout.description}. Check --skip-rows and --no-header.")
