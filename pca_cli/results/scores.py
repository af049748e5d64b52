"""The output of `project`: each row's scores or reconstruction, with its other columns and diagnostics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.core.model import Model
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.passes.alarm_counts import AlarmCounter, AlarmCounts, has_labels
from pca_cli.passes.causes import Causes
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.other_columns import OtherColumn, prepare_other_columns
from pca_cli.results.outlier_check import OutlierCheck
from pca_cli.results.row_names import choose_label_column, make_alarm_counter
from pca_cli.settings.checks import require
from pca_cli.settings.projection import ProjectSettings
from pca_cli.streams.output import open_output
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import distinct
from pca_cli.tables.reshaping.checking import Tally
from pca_cli.tables.reshaping.sources import SOURCE_COLUMN
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option, quoted

_NONE = np.array(None)  # None in a form that NumPy's type hints accept as a fill value


class ScoredBlock(Value):
    """The output for one block."""

    columns: list[OutputColumn]
    counts: AlarmCounts


class Projector(Value):
    """A callable that turns each block of projected rows into columns of the output."""

    model: Model
    projection: ProjectSettings
    source: Sequence[str]  # the column of --source, if that was given
    other_columns: Sequence[OtherColumn]
    alarms: Alarms | None
    alarm_counter: AlarmCounter
    is_labelled: bool  # if False, only its position ties a score to its input row

    @classmethod
    def of(cls, analysis: Analysis, projection: ProjectSettings, form: str) -> "Projector":
        """Set up the output for an analysis. `form` is the format of the output file, or "frame" for a DataFrame."""
        model = analysis.model
        table = analysis.table
        is_rotated = model.view.is_rotated
        require(
            not (projection.whiten and is_rotated),
            f"{option('whiten')} changes nothing: rotated scores have variance 1.",
        )
        source = table.schema.having(Role.SOURCE)
        other_columns = [name for name in _kept_columns(analysis, projection) if name not in source]
        if projection.reconstruct:
            _log_units(model)
        reports_fault_start = projection.summary is not None or projection.max_outliers is not None
        alarm_counter = make_alarm_counter(
            analysis, choose_label_column(analysis, numbers_will_do=True) if reports_fault_start else None
        )
        return cls(
            model=model,
            projection=projection,
            source=source,
            other_columns=prepare_other_columns(analysis, other_columns, form),
            alarms=Alarms.of(analysis, projection.alpha) if projection.diagnostics else None,
            alarm_counter=alarm_counter if reports_fault_start else replace(alarm_counter, time_columns=()),
            is_labelled=has_labels(analysis.data, other_columns),
        )

    @property
    def others(self) -> list[str]:
        """The names of the input columns that are copied to the output."""
        return [*self.source, *(column.name for column in self.other_columns)]

    @property
    def needed(self) -> list[str]:
        """The columns to read as cells: those in `others`, and those that identify the row where a fault starts."""
        return list(dict.fromkeys([*self.others, *self.alarm_counter.needed]))

    @property
    def keeps_empty_rows(self) -> bool:
        """True if empty input rows get empty output rows, so that unlabelled scores line up with the input."""
        return self.model.preparation.missing != "error" and not self.is_labelled

    def header(self) -> list[str]:
        """Return the names of the output columns, and warn if any had to be changed to keep them distinct."""
        renames = self.model.renames
        first = [renames.column(SOURCE_COLUMN)] if self.source else []
        last = ["T2", "Q", "outlier"] if self.alarms else []
        if self.projection.explain:
            last.append("causes")
        result_names = self.model.columns if self.projection.reconstruct else self.model.view.names
        other_columns = [renames.column(column.name) for column in self.other_columns]
        renames.require_distinct([*first, *other_columns, *result_names, *last], "columns of the output")
        # In a clash, the computed columns keep their names, since scripts look for them.
        distinct_results = distinct(result_names, taken=first + last)
        names = [*distinct(other_columns, taken=first + distinct_results + last), *distinct_results]
        renamed = [new for old, new in zip([*other_columns, *result_names], names, strict=True) if old != new]
        if renamed:
            log.warning(f"Renamed some output columns to keep their names distinct: {listed(renamed)}.")
        return first + names + last

    def __call__(self, block: Block, rows: Projected) -> ScoredBlock:
        numbers = rows.scores
        if self.projection.reconstruct:
            numbers = self.model.reconstruct(numbers)
        elif self.projection.whiten:
            numbers = numbers / self.model.view.score_deviations
        flags: list[OutputColumn] = []
        counts = AlarmCounts()
        if self.alarms:
            numbers = np.column_stack([numbers, rows.distances.t2_and_q])
            flags, counts = self._flag_rows(self.alarms, block, rows)
        columns = [*(column.output(block) for column in self.other_columns), numbers, *flags]
        empty_rows = block.empty_rows if self.keeps_empty_rows else ()
        if empty_rows:
            columns = [_with_empty_rows(column, block.lines.searchsorted(empty_rows)) for column in columns]
        files = (self.model.renames.cells(name, block.cells[name].texts) for name in self.source)
        sources = [Texts(texts + texts[:1] * len(empty_rows)) for texts in files]
        return ScoredBlock([*sources, *columns], counts)

    def _flag_rows(self, alarms: Alarms, block: Block, rows: Projected) -> tuple[list[OutputColumn], AlarmCounts]:
        """Return the `outlier` column, the `causes` column under --explain, and the block's alarm counts."""
        excess = alarms.excess(block, rows)
        worst = excess.max(axis=1)
        causes = Causes.of(rows, excess)
        columns: list[OutputColumn] = [np.where(np.isnan(worst), _NONE, worst > 1).tolist()]
        if self.projection.explain:
            texts = np.full(len(block), "", dtype=object)
            texts[causes.rows] = causes.texts(self.model.columns, self.projection.explain)
            columns.append(Texts(texts.tolist()))
        return columns, self.alarm_counter.count(block, excess, causes)

    def report_outcome(self, dataset: Dataset, pass_counts: PassCounts, counts: AlarmCounts) -> OutlierCheck | None:
        """Log what was found, and write the file of --summary. Return None without diagnostics."""
        if not pass_counts.rows:
            log.warning(f"{dataset.table.name} has no rows.")
        skipped = pass_counts.notes[Tally].empty_rows
        if skipped and not self.is_labelled and not self.keeps_empty_rows:
            log.warning(
                f"Skipped {counted(skipped, 'empty row')}, and no column labels the rows, so later scores do not "
                "line up with the rows of the file. "
                f"To keep the empty rows in the output, give {option('missing', 'drop')}."
            )
        if not self.alarms:
            return None
        outlier_check = OutlierCheck(
            self.alarms, self.alarm_counter.verdicts(counts, self.alarms.false_alarm_rate, self.alarms.effective_share)
        )
        outlier_check.log_summary()
        if self.projection.summary:
            with open_output(self.projection.summary) as write:
                write(orjson.dumps(outlier_check.summary(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        return outlier_check

    def check(self, outlier_check: OutlierCheck | None) -> None:
        """Raise CheckFailedError if the rows fail --max-outliers."""
        if outlier_check and self.projection.max_outliers is not None:
            outlier_check.check(self.projection.max_outliers)


def _log_units(model: Model) -> None:
    """Log which units the reconstructed rows are in."""
    irreversible = model.preparation.irreversible_steps
    if irreversible:
        steps = ", ".join(step.caption for step in irreversible)
        log.warning(f"{irreversible[-1].name} cannot be undone, so the rows are written in the units after {steps}.")
    else:
        log.info("The rows are written in their original units.")


def _with_empty_rows(column: Any, positions: Indices) -> Any:
    """Return an output column with a missing value inserted before each of these positions."""
    if isinstance(column, np.ndarray):
        return np.insert(column, positions, np.nan, axis=0)
    if isinstance(column, Texts):
        return Texts(np.insert(np.array(column.cells, object), positions, "").tolist())
    if isinstance(column, TypedValues):
        rows = np.insert(np.arange(len(column.array)), positions, -1)
        return TypedValues(column.array.take(rows, allow_fill=True))
    return np.insert(np.array(column, object), positions, _NONE).tolist()


def _kept_columns(analysis: Analysis, projection: ProjectSettings) -> Sequence[str]:
    """Return the input columns to copy to the output, as --keep and --append choose them."""
    other_columns = analysis.other_columns
    keep = projection.keep
    if projection.append:
        lost_groups = set(analysis.group_columns.values()).difference(other_columns)
        return [name for name in analysis.table.names if name not in lost_groups]
    if not keep:
        return other_columns
    # After a fresh fit, the cluster and quantile columns are always kept, since the same command asked for them.
    kept = set() if analysis.has_new_rows else set(analysis.group_columns.values())
    finder = analysis.table.schema.finder
    keeps_none = list(keep) == ["none"] and "none" not in other_columns
    for item in [] if keeps_none else finder.items(keep):
        matching = set(other_columns).intersection(finder.select([item], option("keep")))
        if not matching:
            raise PcaError(
                f"{option('keep')}: {quoted(item)} is not among the columns that were left out of the analysis. "
                f"Those are: {listed(other_columns) or 'none'}."
            )
        kept |= matching
    return [name for name in other_columns if name in kept]
