"""Telling the user what a fit read and did, and warning of what would mislead."""

import re

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import Covariance
from pca_cli.passes.summarising import Summarised
from pca_cli.tables.facts import Facts
from pca_cli.tables.roles.assignment import CODES, Role, having
from pca_cli.tables.table import Table
from pca_cli.wording import by_pattern, counted, listed, quoted

DOMINANT_SHARE = 0.9
FOLLOWS_DEPTH = 0.9
RULE_NAMES: dict[object, str] = {"auto": " by parallel analysis", "cv": " by cross-validation"}
_AMOUNT = re.compile(r"-?\d[\d.,]*( [^\d\s]{1,6}|°[CF]?)|-?\d+[.,]\d+[^\d\s]{1,4}|[A-Z]{3} [\d,]+\.\d\d")


def tell_new_rows(table: Table, model: Model, facts: Facts) -> None:
    _tell_reading(table, facts)
    if facts.unseen:
        log.warning(f"Levels that the fit did not see are taken as missing: {listed(facts.unseen)}.")
    _tell_gaps(model.preparation, facts, "use --missing mean")


def tell_table(read: Summarised) -> None:
    table = read.columns.table
    roles = read.columns.roles
    _tell_reading(table, read.facts)
    for role in sorted(set(roles.values()), key=list(Role).index):
        names = having(roles, role)
        if role in CODES and any(names):
            log.warning(f"Carried {listed(names, 20)}: {role.value}. To choose what is analysed, give --columns.")
        else:
            log.info(f"Carried {listed(names, 20)}: {role.value}.")
    for name in having(roles, Role.TEXT):
        profile = read.columns.profiles[name]
        if profile.numbers >= max(2, (profile.numbers + profile.texts) / 10):
            log.warning(
                f"Column {quoted(name)} is carried as text, though {profile.numbers:,} of its cells are numbers. "
                "To analyse it, mark the others as missing with --na."
            )
        cells = [cell.strip() for cell in table.head(name)[:100]]
        amounts = set(filter(_AMOUNT.fullmatch, cells))
        if len(amounts) > len(cells) / 2:
            log.warning(
                f"Column {quoted(name)} is carried as text, but holds amounts such as {quoted(min(amounts))}. "
                "To analyse it, remove the units."
            )
    _tell_gaps(read.preparation, read.facts, "--exclude those columns or use --missing mean")


def tell_fit(model: Model) -> None:
    steps = [step.caption for step in model.preparation.steps]
    if model.preparation.below_top:
        steps.append(f"the top {len(model.columns):,} by variance")
    steps.append("demeaned" if model.scale is None else "demeaned, scaled")
    log.info(f"Analysed {counted(len(model.columns), 'column')} ({', '.join(steps)}): {by_pattern(model.columns)}.")
    constant = [model.columns[j] for j in np.flatnonzero(model.column_variance == 0)]
    if constant:
        log.info(f"Constant, so given weight 0: {listed(constant)}.")
    rule = RULE_NAMES.get(model.target.k, "")
    if model.target.found not in (None, model.k):
        rule = f" ({model.target.found}{rule})"
    log.info(
        f"Kept {counted(model.k, 'component')}{rule}: {model.shares.sum():.1%} of the variance "
        f"({model.convergence.solver.name} ascent, up to {counted(max(model.convergence.iterations), 'step')} each)."
    )
    if model.preparation.row_weights:
        log.info(f"The weighted rows tell as much as {model.effective_rows:,.1f} equal ones.")
    if model.rotation:
        alone = "One component has no other to be rotated against."
        log.info(f"Rotated them by {model.rotation.name}." if model.k > 1 else alone)
    largest = int(model.column_variance.argmax())
    if model.scale is None and (share := model.column_variance[largest] / model.total_variance) > DOMINANT_SHARE:
        log.warning(
            f"Column {quoted(model.columns[largest])} holds {share:.1%} of the variance, so PC1 is little else. "
            "If the columns have different units, add --scale; if it is no measurement, --exclude it."
        )
    if model.target.found == 0:
        log.warning("No component does better than chance, so those that are kept may be noise.")
    if model.is_short:
        _tell_shortfall(model)


def tell_of_depth(model: Model, covariance: Covariance, facts: Facts) -> None:
    """In a table of counts, a row's total is mostly how deeply it was sampled."""
    low = facts.extremes.low
    high = facts.extremes.high
    d = len(model.columns)
    is_counts = len(low) >= 10 and not facts.fractions and low.min() >= 0 and high.max() > 100
    if not is_counts or model.preparation.is_row_wise:
        return
    summing = (np.ones(d) if model.scale is None else model.scale)[:, None]
    spread = np.sqrt(np.vdot(summing, covariance.times(summing)))
    strengths = np.abs(model.components[:2] @ summing)[:, 0] * np.sqrt(model.explained_variance[:2])
    if strengths.max() > FOLLOWS_DEPTH * spread > 0:
        log.warning(
            f"PC{strengths.argmax() + 1} follows the rows' totals (r = {strengths.max() / spread:.2f}). "
            "If these are counts at unequal depths, correct for that with --transform vst, cpm,log1p or hellinger."
        )


def _tell_shortfall(model: Model) -> None:
    hidden = model.unexplained_columns()
    if hidden:
        log.warning(
            f"Components after PC{model.k} are below the last digit of much larger columns, which leaves part of "
            f"{listed(hidden)} unexplained. Add --scale, or --exclude columns that are sums of others."
        )
    elif model.target.k or model.target.variance:
        log.warning(f"The data has rank {model.k}, so it has fewer components than were asked for.")


def _tell_reading(table: Table, facts: Facts) -> None:
    log.info(f"Read {table.name}: {counted(facts.rows, 'row')}, {table.first.description}.")


def _tell_gaps(preparation: Preparation, facts: Facts, remedy: str) -> None:
    rows = facts.rows
    dropped = facts.dropped
    if dropped > rows / 5:
        log.warning(
            f"Dropped {dropped:,} of {rows:,} rows for missing cells, in {facts.gappiest(preparation.sources)}. "
            f"To keep more, {remedy}."
        )
    elif dropped:
        log.info(f"Dropped {counted(dropped, 'row')} with missing cells, leaving {rows - dropped:,}.")
    elif cells := int(np.sum(facts.gaps)):
        source = "with the mean" if preparation.missing == "mean" else "from the components"
        log.info(f"Filled {counted(cells, 'missing cell')} {source}.")
