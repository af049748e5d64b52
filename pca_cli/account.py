"""Telling the user what a fit read and did, and warning of what would mislead."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.components import Component
from pca_cli.core.model import Model
from pca_cli.files.census import Census
from pca_cli.files.roles import Role, having
from pca_cli.files.table import Table
from pca_cli.settings import Fitting, MissingPolicy
from pca_cli.survey import Survey
from pca_cli.wording import counted, listed, quoted

log = logging.getLogger(__name__)

DOMINANT_SHARE = 0.9
PROMISED_ACCURACY = 1e-9
_AMOUNT = re.compile(r"-?\d[\d.,]*( [^\d\s]{1,6}|°[CF]?)|-?\d+[.,]\d+[^\d\s]{1,4}|[A-Z]{3} [\d,]+\.\d\d")


def tell_new_rows(table: Table, model: Model, census: Census) -> None:
    _tell_reading(table, census)
    _tell_gaps(model.preparation.missing, census, model.columns)


def tell_survey(table: Table, survey: Survey, fitting: Fitting) -> None:
    _tell_reading(table, survey.census)
    for role in Role:
        if role is not Role.ANALYSED and (names := having(survey.roles, role)):
            log.info(f"{'Left out' if role is Role.EMPTY else 'Carried'} {listed(names, 20)}: {role.value}.")
    for name in having(survey.roles, Role.TEXT):
        tally = survey.tallies[name]
        if tally.numbers >= max(2, (tally.numbers + tally.texts) / 10):
            log.warning(
                f"Column {quoted(name)} is carried as text, though {tally.numbers:,} of its cells are numbers. "
                "To analyse it, mark the others as missing with --na."
            )
        cells = [row.cells[table.names.index(name)].strip() for row in table.head.rows[:100]]
        if len(amounts := set(filter(_AMOUNT.fullmatch, cells))) > len(cells) / 2:
            log.warning(
                f"Column {quoted(name)} is carried as text, but holds amounts such as {quoted(min(amounts))}. "
                "To analyse it, remove the units."
            )
    _tell_gaps(fitting.missing, survey.census, survey.analysed)


def tell_fit(model: Model, kept: list[Component], fitting: Fitting) -> None:
    steps = [f"the top {len(model.columns):,} by variance"] if model.preparation.below_top else []
    steps = ["log1p"] * fitting.log1p + steps + ["demeaned"] + ["scaled"] * fitting.scale
    log.info(f"Analysed {counted(len(model.columns), 'column')} ({', '.join(steps)}): {listed(model.columns, 6)}.")
    if constant := [model.columns[j] for j in np.flatnonzero(model.column_variance == 0)]:
        log.info(f"Constant, so given weight 0: {listed(constant)}.")
    rule = " by parallel analysis" if fitting.k == "auto" else ""
    log.info(
        f"Kept {counted(model.k, 'component')}{rule}: {model.shares.sum():.1%} of the variance "
        f"({model.convergence.solver.name} ascent, up to {counted(max(model.convergence.iterations), 'step')} each)."
    )
    largest = int(model.column_variance.argmax())
    if not fitting.scale and (share := model.column_variance[largest] / model.total_variance) > DOMINANT_SHARE:
        log.warning(
            f"Column {quoted(model.columns[largest])} holds {share:.1%} of the variance, so PC1 is little else. "
            "If the columns have different units, add --scale; if it is no measurement, --exclude it."
        )
    if rough := [(f"PC{i + 1}", c.uncertainty) for i, c in enumerate(kept) if c.uncertainty > PROMISED_ACCURACY]:
        log.warning(
            f"Some columns are so nearly collinear that rounding limits the variance of "
            f"{listed(name for name, _ in rough)} to about {int(-np.log10(max(error for _, error in rough)))} digits."
        )


def tell_shortfall(model: Model, asked_for_more: bool) -> None:
    """The ascent ran into rounding noise, or out of dimensions, before it had as many as were wanted."""
    if hidden := model.unexplained_columns():
        log.warning(
            f"Components after PC{model.k} are lost in the rounding of much larger columns, which leaves part of "
            f"{listed(hidden)} unexplained. Add --scale, or --exclude columns that are sums of others."
        )
    elif asked_for_more:
        log.warning(f"The data has rank {model.k}, so it has fewer components than were asked for.")


def _tell_reading(table: Table, census: Census) -> None:
    log.info(f"Read {table.name}: {counted(census.rows, 'row')}, {table.head.layout.description}.")


def _tell_gaps(policy: MissingPolicy, census: Census, columns: Sequence[str]) -> None:
    rows, dropped = census.rows, census.dropped
    if dropped > rows / 5:
        log.warning(
            f"Dropped {dropped:,} of {rows:,} rows for missing cells, in {census.gappiest(columns)}. "
            "To keep more, --exclude those columns or use --missing mean."
        )
    elif dropped:
        log.info(f"Dropped {counted(dropped, 'row')} with missing cells, leaving {rows - dropped:,}.")
    elif cells := int(np.sum(census.gaps)):
        source = "with the mean" if policy == "mean" else "from the components"
        log.info(f"Filled {counted(cells, 'missing cell')} {source}.")
