"""Writing rows in the model's terms: scores or a reconstruction, and diagnostics."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pca_cli import account
from pca_cli.analysis import Analysis, Extras
from pca_cli.core.diagnostics import Limits, distances
from pca_cli.core.model import Model
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.files import csv_text
from pca_cli.files.blocks import Block
from pca_cli.files.census import Census, count_gaps
from pca_cli.files.metadata import Matches
from pca_cli.files.names import distinct
from pca_cli.files.output import Write
from pca_cli.settings import DEFAULT_ALPHA, Projection
from pca_cli.wording import counted, listed, quoted

log = logging.getLogger(__name__)


@dataclass
class Counts:
    census: Census = field(default_factory=Census)
    flagged: int = 0
    matches: Matches = field(default_factory=Matches)

    def add(self, more: "Counts") -> None:
        self.census += more.census
        self.flagged += more.flagged
        self.matches.add(more.matches)


@dataclass(frozen=True)
class Projector:
    """Turns a block into lines of CSV."""

    model: Model
    projection: Projection
    extras: Extras
    limits: Limits | None

    @classmethod
    def of(cls, analysis: Analysis, projection: Projection) -> "Projector":
        names = _kept_columns(analysis, projection.keep) if projection.keep else analysis.extra_names
        limits = Limits.of(analysis.model, projection.alpha or DEFAULT_ALPHA) if projection.diagnostics else None
        return cls(analysis.model, projection, Extras(names, analysis.join), limits)

    def header(self) -> bytes:
        added = ["T2", "Q", "outlier"] if self.limits else []
        numbers = self.model.columns if self.projection.reconstruct else self.model.component_names
        # What pca computes keeps its name, since scripts look for it.
        unique = distinct(numbers, taken=added)
        names = [*distinct(self.extras.names, taken=[*unique, *added]), *unique]
        if renamed := [new for old, new in zip([*self.extras.names, *numbers], names, strict=True) if old != new]:
            log.warning(f"Renamed, so that no two columns are alike: {listed(renamed)}.")
        return csv_text.line([*names, *added])

    def __call__(self, block: Block) -> tuple[bytes, Counts]:
        model, flags, flagged = self.model, [], 0
        with np.errstate(over="raise"):
            try:
                centred = model.standardise(block.values)
                numbers = centred @ model.weights
                if self.projection.reconstruct:
                    numbers = model.reconstruct(numbers)
                elif self.projection.whiten:
                    numbers /= np.sqrt(model.explained_variance)
                if self.limits:
                    t2, q = distances(model, centred)
                    numbers, outlying = np.column_stack([numbers, t2, q]), self.limits.exceeded(t2, q)
                    flags = [np.where(np.isnan(t2), "", np.where(outlying, "true", "false")).tolist()]
                    flagged = int(outlying.sum())
            except FloatingPointError:
                raise PcaError(
                    "Some rows are so far from the model that the results overflow. Check their units."
                ) from None
        cells, matches = self.extras.cells(block)
        census = count_gaps(block.values, model.preparation.missing)
        return csv_text.lines(list(cells.values()), numbers, flags), Counts(census, flagged, matches)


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


def write_rows(analysis: Analysis, projector: Projector, write: Write) -> Counts:
    """Each block goes out once the next has been read, so a small file that fails leaves no output."""
    total, waiting = Counts(), projector.header()
    for number, (lines, counts) in enumerate(analysis.rows.map(analysis.request(projector.extras), projector)):
        total.add(counts)
        if number:
            write(waiting)
        waiting = lines if number else waiting + lines
    projector.extras.report(total.matches)
    write(waiting)
    return total


def write_parts(analysis: Analysis, projector: Projector, folder: str) -> Counts:
    """Have a cluster's workers write the rows, a part for each range of the input."""
    from pca_cli.cluster import project_on_cluster

    total = Counts()
    request, header = analysis.request(projector.extras), projector.header()
    with project_on_cluster(analysis.rows, request, projector, header, folder) as all_counts:
        for counts in all_counts:
            total.add(counts)
        projector.extras.report(total.matches)
    return total


def conclude(analysis: Analysis, projector: Projector, counts: Counts) -> None:
    """Give the account of what was written, and fail if too much of it was flagged."""
    census, model, limits = counts.census, analysis.model, projector.limits
    if analysis.is_saved_model:
        account.tell_new_rows(analysis.rows, model, census)
    if not census.rows:
        log.warning(f"{analysis.rows.name} has no rows.")
    if not limits:
        return
    if math.isinf(limits.q):
        log.warning(
            "The components leave no residual, so Q has no limit and only T2 can flag a row. Lower -k to use Q."
        )
    scored = census.rows - census.dropped
    share = counts.flagged / max(scored, 1)
    outcome = f"{counts.flagged:,} of {counted(scored, 'row')} ({share:.1%})"
    q_limit = "" if math.isinf(limits.q) else f" or Q over {limits.q:.6g}"
    log.info(
        f"Flagged {outcome}: T2 over {limits.t2:.6g}{q_limit} (alpha {projector.projection.alpha or DEFAULT_ALPHA:g})."
    )
    if (most := projector.projection.max_outliers) is not None and share > most:
        raise CheckFailedError(f"{outcome} are outliers, more than --max-outliers {most:g}. See the column 'outlier'.")
