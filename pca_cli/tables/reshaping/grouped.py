"""The table that --by produces. One pass checks and combines the rows, and the groups are then held in memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require, require_no_cluster
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.shaping import Shaping
from pca_cli.tables.blocks import Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.units import Units
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import stop_unless_accepted
from pca_cli.tables.checks.registry import check_all_rows
from pca_cli.tables.columns.column import ADDED_ROLES, Role
from pca_cli.tables.columns.given import given_types
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.formats.memory import NO_VALUES, Fields, MemoryTable
from pca_cli.tables.names import Names, distinct
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.checking import Checked, Tally
from pca_cli.tables.reshaping.differencing import time_order
from pca_cli.tables.reshaping.grouping import GroupedBlock, Grouping, GroupOrigin, Key, RowGroups
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.tables.scan import Outcome, scan
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value, replace
from pca_cli.wording import column_name, counted, in_prose, listed, option


def grouping_columns(schema: Schema, shaping: Shaping) -> tuple[list[str], list[str]]:
    """Return the columns that --by names, and the key and value columns that --pivot names."""
    by = [name for item in schema.finder.items(shaping.by) for name in schema.finder.select([item], option("by"))]
    pivot = [schema.finder.select_one(item, option("pivot")) for item in shaping.pivot_columns] if shaping.pivot else []
    named = [*by, *pivot]
    require(
        by and len(set(named)) == len(named),
        f"{option('by')} and {option('pivot')} must name different columns, and no column may be named twice.",
    )
    return by, pivot


class GroupingPlan(Value):
    """The settings that determine how the rows are grouped."""

    shaping: Shaping
    values: Sequence[str]  # the columns to combine
    missing: MissingPolicy
    reading: ReadSettings
    # When new rows are scored, these are the model's columns. A pivot must produce them even if they are empty.
    expected: Sequence[str] = ()
    time: str | None = None  # the column of --diff, by which the groups are sorted

    @property
    def is_for_new_rows(self) -> bool:
        return bool(self.expected)


class Grouped(Typed):
    """A table with one row for each group. Creating it reads all the rows of the source."""

    def __init__(self, rows: Table, typed: Typed, plan: GroupingPlan, run: Pass) -> None:
        """Read and group `rows`. `typed` is the earlier reshape that gave the columns of `rows` their types."""
        require_no_cluster(run.scheduler, option("by"))
        self.by, self.pivot = grouping_columns(rows.schema, plan.shaping)
        self._rows = rows
        self._plan = plan
        self._values = [rows.names[field] for field in rows.locate(plan.values)]
        taken = {*self.by, *self.pivot, *self._values}
        self._other_columns = [name for name in rows.names if name not in taken]

        outcome = self._read(run)
        self.source_notes = outcome.notes
        typed.confirm(outcome.notes)
        groups = outcome.total
        self._check(groups)

        self.keys, labels, values = self._ordered_groups(groups)
        self.labels = list(labels)  # the columns that have one value in each group
        self.pivot_keys = tuple(distinct([level for (level,) in groups.levels], taken=labels)) if self.pivot else ()
        table = self._build_table(labels, values)
        types = typed.types.for_groups(table, {name: Profile.of(cells) for name, cells in labels.items()})
        types.add_given(given_types(table.schema.finder, plan.reading, earlier=rows.names))
        super().__init__(table, types)

    def log_summary(self, notes: Notes) -> None:
        self._rows.log_summary(self.source_notes)
        tally = self.source_notes[Tally]
        aggregate = self._plan.shaping.aggregate
        rows = counted(tally.rows, "row")
        log.info(f"Read {self._rows.name}: {rows}, {self._rows.outline.description}.")
        result = f"{counted(len(self.keys), 'row')}, {self.outline.description}"
        method = f", by the {aggregate}" if aggregate else ""
        if self.pivot:
            columns = counted(len(self.pivot_keys), "column")
            log.info(f"Pivoted {rows} to {result}, with {columns} from {self.pivot[0]}{method}.")
        else:
            log.info(f"Grouped {rows} into {result}{method}.")
        if tally.missing_counts.any() and aggregate:
            log.warning(f"Each {aggregate} ignores missing values: {tally.missing_counts.sum():,} are missing.")
        left_out = [name for name in self._other_columns if name not in self.labels]
        if left_out:
            log.info(f"Left out the columns that have several values in a group: {listed(left_out)}.")

    def _read(self, run: Pass) -> Outcome[RowGroups]:
        plan = self._plan
        keys = [*self.by, *self.pivot[:1]]
        grouping = Grouping(
            by=self.by,
            other_columns=self._other_columns,
            aggregate=plan.shaping.aggregate,
            pivot=self.pivot[0] if self.pivot else None,
            gaps={name: self._rows.column(name).missing_markers for name in keys},
            from_format_3=plan.shaping.from_format_3,
        )
        rules = CellRules(allows_missing=plan.missing != "error", may_exclude=not plan.is_for_new_rows)
        checked = Checked(self._rows, rules)
        request = Request(self._values, [*keys, *self._other_columns])
        return scan(checked, request, partial(GroupedBlock.of, grouping), partial(RowGroups.from_blocks, grouping), run)

    def _check(self, groups: RowGroups) -> None:
        """Run the checks on the ungrouped rows, because a mean would hide a code such as -999."""
        rows = self._rows
        if not groups.keys:
            rows.log_summary(self.source_notes)  # the summary may explain why there are no rows
            raise PcaError(f"{rows.name} has no rows to group.")
        tally = self.source_notes[Tally]
        evidence = PassEvidence(
            rows, self._values, self.source_notes, tally.rows, 0, tally.missing_counts, self._plan.missing
        )
        evidence = replace(evidence, is_new=self._plan.is_for_new_rows)
        stop_unless_accepted(check_all_rows(evidence), self._plan.reading.accept)
        if not self.pivot:  # in long form, one column holds the values of every variable
            self.source_notes[Units].require_consistent(self._values)

    def _ordered_groups(self, groups: RowGroups) -> tuple[list[Key], dict[str, Cells], Matrix]:
        """Return the groups' keys, labels and values in order of first appearance, or in time order under --diff."""
        keys, labels, values = list(groups.keys), groups.labels(), groups.values()
        times = Names(list(labels)).matching([self._plan.time or ""])
        if not times:
            return keys, labels, values
        order = time_order(labels[times[0]], self._rows.column(times[0]))
        return [keys[i] for i in order], {name: cells.take(order) for name, cells in labels.items()}, values[order]

    def _build_table(self, labels: dict[str, Cells], values: Matrix) -> MemoryTable:
        rows = self._rows
        names = list(self.pivot_keys or self._values)
        if self.pivot:
            present = {*names, *labels}
            absent = [name for name in self._plan.expected if name not in present]
            fill_value = 0 if self._plan.shaping.aggregate == "sum" else np.nan
            values = np.pad(values, [(0, 0), (0, len(absent))], constant_values=fill_value)
            names += absent
        positions = np.append(np.full(len(labels), NO_VALUES), np.arange(len(names)))
        table = MemoryTable(
            Fields(values, positions, dict(enumerate(labels.values()))),
            [*labels, *names],
            GroupOrigin(rows.name, 0, self.by, self.keys),
            NumberFormat(rows.outline.numbers.decimal, below_limit=rows.outline.numbers.below_limit),
            f"one for each {in_prose(list(map(column_name, self.by)))}",
        )
        declared = {name: self._declare_label(name, cells) for name, cells in labels.items()}
        declared |= {} if self.pivot else {name: Declared(label=rows.schema[name].label) for name in names}
        table.schema = replace(table.schema, declared=declared)
        table.outline = replace(table.outline, is_grouped=True)
        return table

    def _declare_label(self, name: str, cells: Cells) -> Declared:
        """Return the declaration of a label column in the grouped table.

        A type that the source declared is kept. A type that was inferred from the values is inferred again.
        """
        column = self._rows.column(name)
        declared = self._rows.schema[name]
        if name in self.by:
            role = Role.BY
        elif column.default_role in ADDED_ROLES:
            role = column.default_role
        else:
            role = Role.SAME_IN_GROUP
        column_type = column.type if column.basis in ("source", "computed") else None
        if name in self.by and column.type == "number" and _has_levels_of_equal_value(cells):
            column_type = "group"
        return replace(
            declared,
            type=column_type,
            role=role,
            stored_type=None if declared.stored_type is None else cells.stored_type,
        )


def _has_levels_of_equal_value(cells: Cells) -> bool:
    """Return whether two different labels are equal as numbers, as the item numbers 1.1 and 1.10 are."""
    return cells.storage == "text" and len(set(map(spelling, cells.distinct))) > len(np.unique(cells.numbers))
