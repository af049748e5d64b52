"""Writing rows in the model's terms: scores or a reconstruction, and diagnostics."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pca_cli.core.model import Model, Projected
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.files import csv_text
from pca_cli.files.output import Write, part_path, writing, writing_parts
from pca_cli.passes.rows import Outcome
from pca_cli.results.alarms import Alarms, causes
from pca_cli.results.analysis import Analysis
from pca_cli.settings import Projection, require
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import distinct
from pca_cli.wording import counted, listed, quoted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Projector:
    """Turns a block into lines of CSV."""

    model: Model
    projection: Projection
    extras: Sequence[str]
    alarms: Alarms | None
    keeps_empty_rows: bool  # where only its position ties a score to its row

    @classmethod
    def of(cls, analysis: Analysis, projection: Projection) -> "Projector":
        names = _kept_columns(analysis, projection.keep) if projection.keep else analysis.extra_names
        alarms = Alarms.of(analysis, projection.alpha) if projection.diagnostics else None
        is_labelled = any(name not in analysis.carried or any(analysis.rows.head(name)) for name in names)
        return cls(
            analysis.model, projection, names, alarms, analysis.model.preparation.missing != "error" and not is_labelled
        )

    def header(self) -> bytes:
        added = ["T2", "Q", "outlier", "causes"][: 4 if self.projection.explain else 3 if self.alarms else 0]
        numbers = self.model.columns if self.projection.reconstruct else self.model.component_names
        # What pca computes keeps its name, since scripts look for it.
        unique = distinct(numbers, taken=added)
        names = [*distinct(self.extras, taken=[*unique, *added]), *unique]
        if renamed := [new for old, new in zip([*self.extras, *numbers], names, strict=True) if old != new]:
            log.warning(f"Renamed, so that no two columns are alike: {listed(renamed)}.")
        return csv_text.line([*names, *added])

    def __call__(self, block: Block, rows: Projected) -> tuple[bytes, int]:
        """The lines, and how many of them are flagged."""
        numbers, flags, flagged = rows.scores, [], 0
        if self.projection.reconstruct:
            numbers = self.model.reconstruct(numbers)
        elif self.projection.whiten:
            numbers = numbers / np.sqrt(self.model.explained_variance)
        if self.alarms:
            numbers, excess = np.column_stack([numbers, rows.t2, rows.q]), self.alarms.excess(block, rows)
            worst = excess.max(axis=1)
            flags, flagged = (
                [np.where(np.isnan(worst), "", np.where(worst > 1, "true", "false")).tolist()],
                int((worst > 1).sum()),
            )
            if self.projection.explain:
                flags.append(causes(rows, excess, self.projection.explain))
        before = [block.text[name] for name in self.extras]
        if self.keeps_empty_rows and block.empty_rows:
            places = block.lines.searchsorted(block.empty_rows)
            numbers = np.insert(numbers, places, np.nan, axis=0)
            before, flags = (
                [np.insert(np.array(cells, object), places, "").tolist() for cells in side] for side in (before, flags)
            )
        return csv_text.lines(before, numbers, flags), flagged


def _kept_columns(analysis: Analysis, keep: Sequence[str]) -> list[str]:
    if list(keep) == ["none"] and "none" not in analysis.extra_names:
        return []
    names, carried, kept = analysis.all_names, set(analysis.extra_names), set[str]()
    for item in names.items(keep):
        if not (matching := carried.intersection(names.select([item], "--keep"))):
            raise PcaError(
                f"--keep: {quoted(item)} is not carried. Carried are: {listed(analysis.extra_names) or 'none'}."
            )
        kept |= matching
    return [name for name in analysis.extra_names if name in kept]


def write_rows(analysis: Analysis, projector: Projector, write: Write) -> Outcome[int]:
    """Each block goes out once the next has been read, so a small file that fails leaves no output."""
    waiting = [projector.header()]

    def gather(results: Iterator[tuple[bytes, int]], share: int) -> int:
        flagged = 0
        for number, (lines, more) in enumerate(results):
            while number and waiting:
                write(waiting.pop(0))
            waiting.append(lines)
            flagged += more
        return flagged

    outcome = analysis.scan(projector.extras, projector, gather)
    write(b"".join(waiting))
    return outcome


def write_parts(analysis: Analysis, projector: Projector, folder: str) -> Outcome[int]:
    """Have a cluster's workers write the rows, a part for each range of the input."""
    inside = [
        one.name for one in analysis.rows.sources if Path(one.path).resolve().is_relative_to(Path(folder).resolve())
    ]
    require(not inside, f"{folder} is both an input and the output. Write the parts to another folder.")
    with writing_parts(folder) as draft:
        return analysis.scan(projector.extras, projector, partial(_write_part, draft, projector.header()))


def _write_part(folder: Path, header: bytes, results: Iterator[tuple[bytes, int]], share: int) -> int:
    """A part appears whole, so a task that runs twice cannot cut one that is finished."""
    if not folder.is_dir():
        raise PcaError(f"A worker cannot write in {folder.parent}. It must be shared storage.")
    flagged = 0
    with writing(str(part_path(folder, share))) as write:
        write(header)
        for lines, more in results:
            write(lines)
            flagged += more
    return flagged


def conclude(analysis: Analysis, projector: Projector, written: Outcome[int]) -> None:
    """Give the account of what was written, and fail if too much of it was flagged."""
    facts, alarms, flagged, most = written.facts, projector.alarms, written.total, projector.projection.max_outliers
    if not facts.rows:
        log.warning(f"{analysis.rows.name} has no rows.")
    if alarms and alarms.can_judge:
        scored = facts.rows - facts.dropped
        log.info(
            f"Flagged {flagged:,} of {counted(scored, 'row')} ({flagged / max(scored, 1):.1%}): {alarms.description}."
        )
    if not alarms or most is None:
        return
    if not facts.rows or not alarms.can_judge:
        raise CheckFailedError(
            f"--max-outliers cannot pass, since there are no {'limits' if facts.rows else 'rows'} to check."
        )
    if (share := (flagged + facts.dropped) / facts.rows) > most:
        unscored = f", counting {facts.dropped:,} that could not be scored" if facts.dropped else ""
        raise CheckFailedError(
            f"{flagged + facts.dropped:,} of {counted(facts.rows, 'row')} ({share:.1%}) are outliers{unscored}: "
            f"more than --max-outliers {most:g}. See the column 'outlier'."
        )
