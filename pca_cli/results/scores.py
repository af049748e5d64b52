"""Writing rows in the model's terms: scores or a reconstruction, and diagnostics."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model, Projected
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.passes.rows import Outcome
from pca_cli.results.alarms import Alarms, causes
from pca_cli.results.analysis import Analysis
from pca_cli.settings import Projection, require
from pca_cli.streams.output import Write, writing, writing_parts
from pca_cli.streams.writers.columns import Column, Text, Writer
from pca_cli.streams.writers.delimited import Delimited
from pca_cli.streams.writers.registry import Parquet
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import distinct
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, printable, quoted

_NOTHING = np.array(None)
Piece = tuple[Any, int]  # some rows as their writer has encoded them, and how many are flagged


class Projector(Value):
    """Turns a block into a piece of the output."""

    model: Model
    projection: Projection
    writer: Writer
    extras: Sequence[str]
    typed_extras: Sequence[str]  # those that keep their types
    sources: Sequence[str]
    alarms: Alarms | None
    keeps_empty_rows: bool  # where only its position ties a score to its row

    @classmethod
    def of(cls, analysis: Analysis, projection: Projection, writer: Writer) -> "Projector":
        model = analysis.model
        table = analysis.rows
        require(not (projection.whiten and model.rotation), "--whiten changes nothing: rotated scores have variance 1.")
        extras = _kept_columns(analysis, projection.keep) if projection.keep else analysis.extra_names
        is_labelled = any(name not in analysis.carried or any(table.head(name)) for name in extras)
        return cls(
            model=model,
            projection=projection,
            writer=writer,
            extras=extras,
            typed_extras=[name for name in extras if isinstance(writer, Parquet) and table.has_one_type(name)],
            sources=[printable(source.path) for source in table.sources],
            alarms=Alarms.of(analysis, projection.alpha) if projection.diagnostics else None,
            keeps_empty_rows=model.preparation.missing != "error" and not is_labelled,
        )

    def header(self) -> list[str]:
        first = ["source"] if self.projection.source else []
        last = [*(["T2", "Q", "outlier"] if self.alarms else []), *(["causes"] if self.projection.explain else [])]
        numbers = self.model.columns if self.projection.reconstruct else self.model.view.names
        # What pca computes keeps its name, since scripts look for it.
        unique = distinct(numbers, taken=first + last)
        names = [*distinct(self.extras, taken=first + unique + last), *unique]
        renamed = [new for old, new in zip([*self.extras, *numbers], names, strict=True) if old != new]
        if renamed:
            log.warning(f"Renamed, so that no two columns are alike: {listed(renamed)}.")
        return first + names + last

    def __call__(self, block: Block, rows: Projected) -> Piece:
        numbers = rows.scores
        last = list[Column]()
        flagged = 0
        if self.projection.reconstruct:
            numbers = self.model.reconstruct(numbers)
        elif self.projection.whiten:
            numbers = numbers / self.model.view.score_deviations
        if self.alarms:
            numbers = np.column_stack([numbers, rows.t2, rows.q])
            excess = self.alarms.excess(block, rows)
            worst = excess.max(axis=1)
            last = [np.where(np.isnan(worst), _NOTHING, worst > 1).tolist()]
            flagged = int((worst > 1).sum())
            if self.projection.explain:
                last.append(Text(causes(rows, excess, self.projection.explain)))
        natives = {name: block.native[name] for name in self.typed_extras}
        columns = [*(Text(block.text[name], natives.get(name)) for name in self.extras), numbers, *last]
        if self.keeps_empty_rows and block.empty_rows:
            columns = [_with_gaps(column, block.lines.searchsorted(block.empty_rows)) for column in columns]
        if self.projection.source:
            count = len(block) + (len(block.empty_rows) if self.keeps_empty_rows else 0)
            columns.insert(0, Text([self.sources[block.origin.number]] * count))
        return self.writer.encode(columns), flagged


def _with_gaps(column: Any, places: Any) -> Any:
    if isinstance(column, np.ndarray):
        return np.insert(column, places, np.nan, axis=0)
    if isinstance(column, Text):
        return Text(np.insert(np.array(column.cells, object), places, "").tolist())
    return np.insert(np.array(column, object), places, _NOTHING).tolist()


def _kept_columns(analysis: Analysis, keep: Sequence[str]) -> list[str]:
    if list(keep) == ["none"] and "none" not in analysis.extra_names:
        return []
    names = analysis.all_names
    kept = set[str]()
    for item in names.items(keep):
        matching = set(analysis.extra_names).intersection(names.select([item], "--keep"))
        if not matching:
            carried = listed(analysis.extra_names) or "none"
            raise PcaError(f"--keep: {quoted(item)} is not carried. Carried are: {carried}.")
        kept |= matching
    return [name for name in analysis.extra_names if name in kept]


def write_rows(analysis: Analysis, projector: Projector, write: Write) -> Outcome[int]:
    with projector.writer.open(write, projector.header()) as put:
        return analysis.scan(projector.extras, projector, lambda pieces, share: _put_all(pieces, put))


def write_parts(analysis: Analysis, projector: Projector, folder: str, form: str) -> Outcome[int]:
    """Have a cluster's workers write the rows, a part for each range of the input."""
    inside = [path for path in projector.sources if Path(path).resolve().is_relative_to(Path(folder).resolve())]
    require(not inside, f"{folder} is both an input and the output. Write the parts to another folder.")
    with writing_parts(folder) as draft:
        write_part = partial(_write_part, draft, form, projector.writer, projector.header())
        outcome = analysis.scan(projector.extras, projector, write_part)
    flagged, marked = outcome.total.tolist()
    Delimited.tell(marked)
    return replace(outcome, total=flagged)


def _put_all(pieces: Iterator[Piece], put: Callable[[Any], None]) -> int:
    flagged = 0
    for encoded, more in pieces:
        put(encoded)
        flagged += more
    return flagged


def _write_part(folder: Path, form: str, writer: Writer, header: list[str], pieces: Iterator[Piece], share: int) -> Any:
    """The rows flagged and the cells marked. A part appears whole, so a task that runs twice cannot cut it."""
    if not folder.is_dir():
        raise PcaError(f"A worker cannot write in {folder.parent}. It must be shared storage.")
    counts = np.zeros(2, dtype=int)
    with writing(f"{folder}/part-{share:05}.{form}") as write, writer.open(write, header) as put:
        for encoded, flagged in pieces:
            put(encoded)
            counts += flagged, encoded[1] if isinstance(writer, Delimited) else 0
    return counts


def conclude(analysis: Analysis, projector: Projector, written: Outcome[int]) -> None:
    """Give the account of what was written, and fail if too much of it was flagged."""
    facts = written.facts
    alarms = projector.alarms
    flagged = written.total
    most = projector.projection.max_outliers
    if not facts.rows:
        log.warning(f"{analysis.rows.name} has no rows.")
    if alarms and alarms.can_judge:
        scored = facts.rows - facts.dropped
        share = flagged / max(scored, 1)
        log.info(f"Flagged {flagged:,} of {counted(scored, 'row')} ({share:.1%}): {alarms.description}.")
    if not alarms or most is None:
        return
    if not facts.rows or not alarms.can_judge:
        absent = "limits" if facts.rows else "rows"
        raise CheckFailedError(f"--max-outliers cannot pass, since there are no {absent} to check.")
    share = (flagged + facts.dropped) / facts.rows
    if share > most:
        unscored = f", counting {facts.dropped:,} that could not be scored" if facts.dropped else ""
        raise CheckFailedError(
            f"{flagged + facts.dropped:,} of {counted(facts.rows, 'row')} ({share:.1%}) are outliers{unscored}: "
            f"more than --max-outliers {most:g}. See the column 'outlier'."
        )
