"""Telling the user what a fit read and did, and warning of what would mislead."""

import re
from collections import defaultdict

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model, Provenance
from pca_cli.core.solver.rules import RULE_NAMES
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import Covariance
from pca_cli.passes.columns import ColumnRoles
from pca_cli.passes.preprocessing import Facts
from pca_cli.tables.cells.flags import without_flag
from pca_cli.tables.checks.few_values import FewValues
from pca_cli.tables.checks.gaps import gappiest
from pca_cli.tables.checks.nines import Extremes
from pca_cli.tables.columns.answers import likert_offer
from pca_cli.tables.columns.column import ADDED, Role
from pca_cli.tables.columns.roles import having
from pca_cli.tables.columns.words import are_periods
from pca_cli.tables.names import type_option
from pca_cli.tables.reshaping.checking import Losses, Tally
from pca_cli.tables.table import Table
from pca_cli.wording import by_pattern, column_name, counted, listed, option, quoted, together

DOMINANT_SHARE = 0.9
_NOT_ROTATED = (
    "A single component cannot be rotated, so RC1 is the first principal component, with standardised scores."
)
SAME_FACTORS = 0.8  # of the share that a rule's own components hold
FOLLOWS_DEPTH = 0.9  # a correlation
_UNASKED = (Role.ID, Role.YEAR, Role.TARGET, Role.COUNTER, Role.STRAY, Role.FIXED, Role.NO_WAVELENGTH)
_AMOUNT = re.compile(r"-?\d[\d.,]*( [^\d\s]{1,6}|°[CF]?)|-?\d+[.,]\d+[^\d\s]{1,4}|[A-Z]{3} [\d,]+\.\d\d")


def log_new_rows(table: Table, preparation: Preparation, facts: Facts, is_update: bool) -> None:
    _log_reading(table, facts)
    unseen = facts.notes[Losses].unseen
    if unseen:
        log.warning(f"Levels that the fit did not see are taken as missing: {listed(unseen)}.")
    action = "fit all the rows again with" if is_update else "use"
    _log_gaps(preparation, facts, f"{action} {option('missing', 'mean')}")


def log_table(columns: ColumnRoles, preparation: Preparation, facts: Facts) -> None:
    table = columns.dataset.table
    _log_reading(table, facts)
    _log_other_columns(columns)
    for name in having(columns.roles, Role.OTHER_TYPE):
        _log_numbers_in_text(table, name)
    _log_answers_in_words(columns)
    _log_unused_weights(columns)
    _log_likely_classes(table, preparation, facts)
    for step in preparation.steps:
        for covariate in (*step.removed, *step.protected) if isinstance(step, RemoveEffects) else ():
            effect = "groups" if covariate.centre is None else "a slope"
            log.info(f"{quoted(column_name(covariate.column))} is fitted as {effect}.")
    for category in preparation.categories:
        if "NA" in category.levels:
            log.warning(
                f"In {quoted(category.column)}, NA is taken for a level. If it marks a gap, give {option('na', 'NA')}."
            )
    _log_gaps(preparation, facts, f"{option('exclude')} those columns or use {option('missing', 'mean')}")


def _method(provenance: Provenance) -> str:
    decomposed = provenance.decomposed
    if decomposed == len(provenance.iterations):
        return "direct eigendecomposition"
    ascent = f"{provenance.solver.name} ascent, up to {counted(max(provenance.iterations), 'step')} each"
    return f"{decomposed:,} by direct eigendecomposition, the rest by {ascent}" if decomposed else ascent


def log_fit(model: Model) -> None:
    fit = model.decomposition
    provenance = model.provenance
    _log_columns(model)
    log.info(
        f"Kept {counted(model.k, 'component')}{rule_phrase(model)}: {fit.shares.sum():.1%} of the variance "
        f"({_method(provenance)})."
    )
    if model.preparation.row_weights:
        log.info(f"The weighted rows tell as much as {fit.effective_rows:,.1f} equal ones.")
    if fit.rotation:
        log.info(f"Rotated them by {fit.rotation.name}." if model.k > 1 else _NOT_ROTATED)
    largest = int(fit.column_variance.argmax())
    share = fit.column_variance[largest] / fit.total_variance
    if fit.scale is None and share > DOMINANT_SHARE:
        log.warning(
            f"Column {quoted(model.columns[largest])} holds {share:.1%} of the variance, so PC1 is little else. "
            f"If the columns have different units, add {option('scale')}; "
            f"if it is no measurement, {option('exclude')} it."
        )
    if provenance.target.found is not None:
        _log_the_rule(model, provenance.target.found)
    if model.is_short:
        _log_shortfall(model)


def log_saved_model(model: Model, name: str) -> None:
    fit = model.decomposition
    log.info(
        f"Model from {name}: {counted(model.k, 'component')}{rule_phrase(model)}, of {len(model.columns):,} columns; "
        f"{fit.shares.sum():.1%} of the variance of {fit.n_samples:,} rows."
    )
    if fit.rotation and model.k == 1:
        log.info(_NOT_ROTATED)


def rule_phrase(model: Model) -> str:
    target = model.provenance.target
    if not isinstance(target.k, str):
        return ""
    by_rule = f"by {RULE_NAMES[target.k]}"
    return f" {by_rule}" if target.found == model.k else f" ({target.found} {by_rule})"


def warn_of_sequencing_depth(model: Model, covariance: Covariance, facts: Facts, table: Table) -> None:
    """In a table of counts, a row's total is mostly how deeply it was sampled."""
    extremes = facts.notes[Extremes]
    are_counts = not facts.notes[Tally].fractions and extremes.low.min(initial=0) >= 0
    if len(extremes.low) < 10 or not are_counts or extremes.high.max() <= 100 or model.preparation.is_row_wise:
        return
    if are_periods(model.columns) or are_periods(table.schema.transposed_from):  # time series have no depth
        return
    fit = model.decomposition
    summing = fit.units[:, None]
    spread = np.sqrt(np.vdot(summing, covariance.times(summing)))
    strengths = np.abs(fit.components[:2] @ summing)[:, 0] * np.sqrt(fit.explained_variance[:2])
    if spread > 0 and strengths.max() > FOLLOWS_DEPTH * spread:
        log.warning(
            f"PC{strengths.argmax() + 1} follows the rows' totals (r = {strengths.max() / spread:.2f}). "
            "If these are counts at unequal depths, "
            f"correct for that with {option('transform', 'vst', 'cpm,log1p', 'hellinger')}."
        )


def _log_the_rule(model: Model, found: int) -> None:
    fit = model.decomposition
    target = model.provenance.target
    if not found:
        log.warning("No component does better than chance, so those that are kept may be noise.")
        return
    varying = fit.column_variance > 0
    kept_share = np.mean(fit.first(found).communalities[varying] / fit.column_variance[varying])
    if fit.scale is None and kept_share < SAME_FACTORS * (target.found_share or 0):
        log.warning(
            f"The {counted(found, 'factor')} that the rule found in the correlations hold {target.found_share:.0%} "
            f"of a typical column's variance, but the kept components only {kept_share:.0%}: they follow the columns "
            f"with the largest units. To keep the factors, add {option('scale')}."
        )


def _log_columns(model: Model) -> None:
    fit = model.decomposition
    steps = [step.caption for step in model.preparation.steps]
    if model.preparation.below_top:
        steps.append(f"the top {len(model.columns):,} by {model.preparation.top_mark or 'variance'}")
    steps.append("demeaned" if fit.scale is None else "demeaned, scaled")
    log.info(f"Analysed {counted(len(model.columns), 'column')} ({', '.join(steps)}): {by_pattern(model.columns)}.")
    constant = [model.columns[j] for j in np.flatnonzero(fit.column_variance == 0)]
    if constant:
        log.info(f"Constant, so given weight 0: {listed(constant)}.")


def _log_other_columns(columns: ColumnRoles) -> None:
    """Numbers that are carried although the user did not ask for that get a warning."""
    table = columns.dataset.table
    roles = list(Role)
    by_reason = defaultdict(list)
    for name, role in sorted(columns.roles.items(), key=lambda pair: roles.index(pair[1])):
        if role not in ADDED:
            is_coded = role is Role.OTHER_TYPE and table.column(name).is_coded and table.column(name).basis != "given"
            by_reason[columns.reason(name), is_coded or role in _UNASKED].append(name)
    for (reason, is_unasked), names in by_reason.items():
        if names == [""]:
            log.info("Carried the row names, which have no header.")
        elif is_unasked:
            log.warning(f"Carried {listed(names, 20)}: {reason}. To choose what is analysed, give {option('columns')}.")
        else:
            log.info(f"Carried {listed(names, 20)}: {reason}.")


def _log_answers_in_words(columns: ColumnRoles) -> None:
    found = [one for one in columns.shared_answers if one.is_likely_a_scale]
    if found:
        log.warning(likert_offer(found))


def _log_unused_weights(columns: ColumnRoles) -> None:
    files = columns.dataset.files
    for name in files.schema.having(Role.DECLARED_WEIGHTS):
        if not columns.row_weights:
            remedy = f" To weight them, give {option('row_weights', name)}." if name in columns.roles else ""
            log.warning(f"{files.name} declares {quoted(name)} as its weight, but the rows are not weighted.{remedy}")


def _log_likely_classes(table: Table, preparation: Preparation, facts: Facts) -> None:
    few_values = facts.notes.get(FewValues)
    found = few_values.likely_classes(preparation.inputs, facts.rows) if few_values else []
    names = [name for name in found if table.column(name).basis in ("name", "values") and not table.outline.is_grouped]
    if names:
        log.warning(
            f"Analysed {listed(names)}, although a few whole numbers among continuous columns are often a class. "
            f"If they are, give {type_option(names, 'group')}."
        )


def _log_numbers_in_text(table: Table, name: str) -> None:
    column = table.column(name)
    if column.type != "text" or column.basis != "values":
        return
    counts = column.profile.counts
    starts_with_numbers = table.schema.is_numeric(name)
    if starts_with_numbers or counts.numbers >= max(2, (counts.numbers + counts.texts) / 10):
        log.warning(
            f"Column {quoted(name)} is carried as text, though {counts.numbers:,} of its cells are numbers. "
            f"To analyse it, mark the others as missing with {option('na')}."
        )
    cells = [cell.strip() for cell in table.head_of(name).texts[:100]]
    amounts = set(filter(_AMOUNT.fullmatch, cells))
    if len(amounts) > len(cells) / 2:
        remedy = "To analyse it, remove the units."
        if all(map(without_flag, amounts)):
            as_numbers = together([option("accept", "flags"), type_option([name], "number")])
            remedy += f" If the letters are flags, give {as_numbers}."
        log.warning(
            f"Column {quoted(name)} is carried as text, but holds amounts such as {quoted(min(amounts))}. {remedy}"
        )


def _log_shortfall(model: Model) -> None:
    hidden = [model.columns[j] for j in np.flatnonzero(model.decomposition.is_unexplained)]
    if hidden:
        log.warning(
            f"Components after PC{model.k} are below the last digit of much larger columns, which leaves part of "
            f"{listed(hidden)} unexplained. "
            f"Add {option('scale')}, or {option('exclude')} columns that are sums of others."
        )
    elif model.provenance.target.k or model.provenance.target.variance:
        log.warning(f"The data has rank {model.k}, so it has fewer components than were asked for.")


def _log_reading(table: Table, facts: Facts) -> None:
    if not table.outline.is_grouped:
        log.info(f"Read {table.name}: {counted(facts.rows, 'row')}, {table.outline.description}.")


def _log_gaps(preparation: Preparation, facts: Facts, remedy: str) -> None:
    rows = facts.rows
    dropped = facts.dropped
    if dropped > rows / 5:
        columns = gappiest(preparation.sources, facts.gaps)
        log.warning(f"Dropped {dropped:,} of {rows:,} rows for missing cells, in {columns}. To keep more, {remedy}.")
    elif dropped:
        log.info(f"Dropped {counted(dropped, 'row')} with missing cells, leaving {rows - dropped:,}.")
    elif facts.gaps.any():
        source = "with the mean" if preparation.missing == "mean" else "from the components"
        log.info(f"Filled {counted(int(facts.gaps.sum()), 'missing cell')} {source}.")
