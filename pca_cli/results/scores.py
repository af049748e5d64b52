"""Rows in the model's terms: scores or a reconstruction, and diagnostics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.core.model import Model
from pca_cli.core.projection import Projected
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.passes.intake import Facts
from pca_cli.results.alarms import Alarms, causes
from pca_cli.results.analysis import Analysis
from pca_cli.settings.checks import require
from pca_cli.settings.projection import Projection
from pca_cli.streams.writers.columns import Column, TextCells
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import distinct
from pca_cli.tables.reshaping.checking import Tally
from pca_cli.tables.reshaping.sources import SOURCE_COLUMN
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value
from pca_cli.wording import counted, listed, quoted

_NOTHING = np.array(None)


class Scored(Value):
    """The output for one block."""

    columns: list[Column]
    flagged: int


class Projector(Value):
    """Turns a block into a piece of the output."""

    model: Model
    projection: Projection
    source: Sequence[str]  # the column of --source, if that was given
    carried: Sequence[str]
    typed: Sequence[str]  # the carried columns that keep their types
    alarms: Alarms | None
    is_labelled: bool  # or else only its position ties a score to its row

    @classmethod
    def of(cls, analysis: Analysis, projection: Projection, keeps_types: bool = False) -> "Projector":
        model = analysis.model
        table = analysis.table
        is_rotated = model.view.is_rotated
        require(not (projection.whiten and is_rotated), "--whiten changes nothing: rotated scores have variance 1.")
        source = table.schema.having(Role.SOURCE)
        carried = [name for name in _kept_columns(analysis, projection.keep) if name not in source]
        if projection.reconstruct:
            _tell_units(model)
        return cls(
            model=model,
            projection=projection,
            source=source,
            carried=carried,
            typed=[name for name in carried if keeps_types and analysis.data.files.has_one_type(name)],
            alarms=Alarms.of(analysis, projection.alpha) if projection.diagnostics else None,
            is_labelled=any(table.schema[name].role is Role.JOINED or any(table.head_of(name)) for name in carried),
        )

    @property
    def text(self) -> list[str]:
        """The columns that it needs as text."""
        return [*self.source, *self.carried]

    @property
    def keeps_empty_rows(self) -> bool:
        return self.model.preparation.missing != "error" and not self.is_labelled

    def header(self) -> list[str]:
        first = [SOURCE_COLUMN] if self.source else []
        last = ["T2", "Q", "outlier"] if self.alarms else []
        if self.projection.explain:
            last.append("causes")
        given = self.model.columns if self.projection.reconstruct else self.model.view.names
        # What pca computes keeps its name, since scripts look for it.
        numbers = distinct(given, taken=first + last)
        names = [*distinct(self.carried, taken=first + numbers + last), *numbers]
        renamed = [new for old, new in zip([*self.carried, *given], names, strict=True) if old != new]
        if renamed:
            log.warning(f"Renamed, so that no two columns are alike: {listed(renamed)}.")
        return first + names + last

    def __call__(self, block: Block, rows: Projected) -> Scored:
        numbers = rows.scores
        if self.projection.reconstruct:
            numbers = self.model.reconstruct(numbers)
        elif self.projection.whiten:
            numbers = numbers / self.model.view.score_deviations
        verdicts: list[Column] = []
        flagged = 0
        if self.alarms:
            numbers = np.column_stack([numbers, rows.t2, rows.q])
            excess = self.alarms.excess(block, rows)
            worst = excess.max(axis=1)
            flagged = int((worst > 1).sum())
            verdicts.append(np.where(np.isnan(worst), _NOTHING, worst > 1).tolist())
            if self.projection.explain:
                verdicts.append(TextCells(causes(rows, excess, self.projection.explain, self.model.columns)))
        carried = [
            TextCells(block.text[name], block.native[name] if name in self.typed else None) for name in self.carried
        ]
        columns = [*carried, numbers, *verdicts]
        empty_rows = block.empty_rows if self.keeps_empty_rows else ()
        if empty_rows:
            columns = [_with_empty_rows(column, block.lines.searchsorted(empty_rows)) for column in columns]
        sources = [TextCells(block.text[name] + block.text[name][:1] * len(empty_rows)) for name in self.source]
        return Scored([*sources, *columns], flagged)

    def conclude(self, table: str, facts: Facts, flagged: int) -> None:
        """Give the account of what was written, and fail if too much of it was flagged."""
        if not facts.rows:
            log.warning(f"{table} has no rows.")
        skipped = facts.notes[Tally].empty_rows
        if skipped and not self.is_labelled and not self.keeps_empty_rows:
            log.warning(
                f"Skipped {counted(skipped, 'empty row')}, and no column is carried, so later scores do not line up "
                "with the rows of the file. To keep their places, give --missing drop."
            )
        if self.alarms and self.alarms.can_judge:
            scored = facts.rows - facts.dropped
            share = flagged / max(scored, 1)
            log.info(f"Flagged {flagged:,} of {counted(scored, 'row')} ({share:.1%}): {self.alarms.description}.")
        most = self.projection.max_outliers
        if not self.alarms or most is None:
            return
        if not facts.rows or not self.alarms.can_judge:
            absent = "limits" if facts.rows else "rows"
            raise CheckFailedError(f"--max-outliers cannot pass, since there are no {absent} to check.")
        share = (flagged + facts.dropped) / facts.rows
        if share > most:
            unscored = f", counting {facts.dropped:,} that could not be scored" if facts.dropped else ""
            raise CheckFailedError(
                f"{flagged + facts.dropped:,} of {counted(facts.rows, 'row')} ({share:.1%}) are outliers{unscored}: "
                f"more than --max-outliers {most:g}. See the column 'outlier'."
            )


def _tell_units(model: Model) -> None:
    lasting = model.preparation.lasting_steps
    if lasting:
        steps = ", ".join(step.caption for step in lasting)
        log.warning(f"{lasting[-1].name} cannot be undone, so the rows are written in the units after {steps}.")
    else:
        log.info("The rows are written in their original units.")


def _with_empty_rows(column: Any, places: Indices) -> Any:
    if isinstance(column, np.ndarray):
        return np.insert(column, places, np.nan, axis=0)
    if isinstance(column, TextCells):
        return TextCells(np.insert(np.array(column.cells, object), places, "").tolist())
    return np.insert(np.array(column, object), places, _NOTHING).tolist()


def _kept_columns(analysis: Analysis, keep: Sequence[str]) -> Sequence[str]:
    carried = analysis.carried
    if not keep:
        return carried
    if list(keep) == ["none"] and "none" not in carried:
        return []
    names = analysis.table.schema.finder
    kept: set[str] = set()
    for item in names.items(keep):
        matching = set(carried).intersection(names.select([item], "--keep"))
        if not matching:
            raise PcaError(f"--keep: {quoted(item)} is not carried. Carried are: {listed(carried) or 'none'}.")
        kept |= matching
    return [name for name in carried if name in kept]
