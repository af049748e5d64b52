"""The pass of --by. It checks the files' own rows, and gives a table of the groups."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.steps.levels import level_of
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset, grouping_columns
from pca_cli.passes.intake import Facts, Intake, read_rows
from pca_cli.settings.checks import require_one_place
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.settings.shaping import Shaping
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.formats.memory import NO_VALUES, Cells, MemoryTable, text_column
from pca_cli.tables.names import distinct
from pca_cli.tables.reshaping.grouping import Grouping, GroupOrigin, Groups, Piece
from pca_cli.tables.roles.role import ADDED, Role
from pca_cli.tables.scan import Outcome
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import counted, listed, quoted

# Runs a pass, and then whatever checks the rows call for.
Checking = Callable[[Intake, Callable[[Intake], Outcome[Groups]]], Outcome[Groups]]


def grouped(
    dataset: Dataset,
    shaping: Shaping,
    analysed: Sequence[str],
    missing: MissingPolicy,
    checking: Checking,
    expected: Sequence[str] = (),
    keep: bool = False,
) -> Dataset:
    """`expected` are the columns that a pivot must give, even if no row has a value for them."""
    require_one_place(dataset.reading.scheduler, "--by")
    source = dataset.table
    by, pivot = grouping_columns(source.schema, shaping)
    taken = {*by, *pivot, *analysed}
    carried = [name for name in source.names if name not in taken]
    grouping = Grouping(by, carried, shaping.aggregate, pivot[0] if pivot else None)
    preparation = Preparation(tuple(analysed), missing="error" if missing == "error" else "mean")
    intake = Intake(preparation, text=[*by, *pivot[:1], *grouping.carried])
    work = partial(Piece.of, grouping)
    gather = partial(Groups.gathered, grouping)
    outcome = checking(intake, partial(read_rows, dataset, work=work, gather=gather, keep=keep))
    groups = outcome.total
    if not groups.keys:
        raise PcaError(f"{source.name} has no rows to group.")
    _tell(source, shaping, grouping, groups, Facts(outcome.notes))
    values = groups.values()
    names = list(analysed)
    if pivot:
        names = distinct([level for (level,) in groups.levels], taken=[*by, *groups.labels])
        absent = [name for name in expected if name not in {*names, *by, *groups.labels}]
        values = np.pad(values, [(0, 0), (0, len(absent))], constant_values=0 if shaping.aggregate == "sum" else np.nan)
        names += absent
    return replace(dataset, table=_table(source, grouping, groups, names, values))


def _table(source: Table, grouping: Grouping, groups: Groups, names: Sequence[str], values: Matrix) -> Table:
    keys = list(groups.keys)
    text = dict(zip(grouping.by, map(list, zip(*keys, strict=True)), strict=True)) | groups.labels
    positions = np.append(np.full(len(text), NO_VALUES), np.arange(len(names)))
    cells = Cells(values, positions, dict(enumerate(map(text_column, text.values()))))
    origin = GroupOrigin(source.name, 0, grouping.by, keys)
    numbers = NumberFormat(source.outline.numbers.decimal, below_limit=source.outline.numbers.below_limit)
    table = MemoryTable(cells, [*text, *names], origin, numbers, f"one for each {' and '.join(grouping.by)}")
    table.outline = replace(table.outline, is_grouped=True)
    declared = {name: Declared(Role.MEASUREMENT, "" if grouping.pivot else source.schema[name].label) for name in names}
    for name in text:
        role = source.schema[name].role
        if name in grouping.by:
            role = Role.BY
        elif role not in ADDED:
            role = Role.SAME_IN_GROUP
        declared[name] = Declared(role, numbers=source.number_format(name))
    table.schema = replace(table.schema, declared=declared)
    return table


def _tell(source: Table, shaping: Shaping, grouping: Grouping, groups: Groups, facts: Facts) -> None:
    rows = counted(facts.rows, "row")
    log.info(f"Read {source.name}: {rows}, {source.outline.description}.")
    result = f"{counted(len(groups.keys), 'row')}, one for each {' and '.join(grouping.by)}"
    how = f", by the {shaping.aggregate}" if shaping.aggregate else ""
    if grouping.pivot:
        log.shaping(
            f"Pivoted {rows} to {result}, with {counted(len(groups.levels), 'column')} from {grouping.pivot}{how}."
        )
    else:
        log.shaping(f"Grouped {rows} into {result}{how}.")
    if facts.gaps.any() and shaping.aggregate:
        log.warning(f"Each {shaping.aggregate} is of the cells that are there: {facts.gaps.sum():,} are missing.")
    varying = [name for name in grouping.carried if name not in groups.labels]
    if varying:
        log.info(f"Left out, for having several values in a group: {listed(varying)}.")
    for j, name in enumerate(grouping.by):
        for marker in sorted(level for level in {key[j] for key in groups.keys} if level_of(level) is None):
            log.warning(
                f"In {quoted(name)}, {marker} is taken for a group. If it marks a gap, leave it out with --where."
            )
