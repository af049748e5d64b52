"""The log of a fit: a few lines that say what was read and done, and warnings about results that could mislead."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model, Provenance
from pca_cli.core.solver.rules import RULE_NAMES
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import Covariance
from pca_cli.passes.columns import ColumnRoles
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.tables.cells.flags import without_flag
from pca_cli.tables.checks.few_values import FewValues
from pca_cli.tables.checks.gaps import list_emptiest_columns
from pca_cli.tables.checks.nines import Extremes
from pca_cli.tables.columns.answers import likert_offer
from pca_cli.tables.columns.column import ADDED_ROLES, Column, Role
from pca_cli.tables.columns.roles import having
from pca_cli.tables.columns.words import are_periods
from pca_cli.tables.names import type_option
from pca_cli.tables.reshaping.checking import Losses, Tally
from pca_cli.tables.table import Table
from pca_cli.wording import column_name, counted, list_by_pattern, listed, option, quoted, together

MAX_COLUMNS_NAMED = 20  # in one list
DOMINANT_SHARE = 0.9  # an unscaled column that holds more of the variance than this gets a warning
NOTABLE_DROPPED_ROWS = 5  # dropping more than one row in this many gets a warning
MAX_CELLS_PER_NUMBER = 10  # a text column gets a warning if one in this many of its cells is a number
MAX_CELLS_SEARCHED = 100  # for numbers with units, at the top of each text column
# Unscaled components should explain at least this fraction of what the rule's components of the correlations explain.
MIN_FACTOR_SHARE = 0.8
# The warning about sequencing depth needs a table of counts this wide, and a count and a correlation above these.
MIN_COUNT_COLUMNS = 10
LARGE_COUNT = 100
DEPTH_CORRELATION = 0.9

_NOT_ROTATED = (
    "A single component cannot be rotated, so RC1 is the first principal component, with standardised scores."
)
_LEFT_OUT_BY_DEFAULT = (
    Role.ID,
    Role.YEAR,
    Role.TARGET,
    Role.COUNTER,
    Role.ALMOST_EMPTY,
    Role.METADATA,
    Role.NO_WAVELENGTH,
)
# A number with a unit or a currency, such as 5 kg, 20°C, 1.5mm or USD 1,200.00.
_AMOUNT = re.compile(r"-?\d[\d.,]*( [^\d\s]{1,6}|°[CF]?)|-?\d+[.,]\d+[^\d\s]{1,4}|[A-Z]{3} [\d,]+\.\d\d")


def log_new_rows(table: Table, preparation: Preparation, pass_counts: PassCounts, is_update: bool) -> None:
    """Log what was read for a saved model, and what was done about missing values and unknown levels."""
    _log_reading(table, pass_counts)
    unseen = pass_counts.notes[Losses].unseen
    if unseen:
        log.warning(f"Levels that the fit did not see are treated as missing: {listed(unseen)}.")
    action = "fit all the rows again with" if is_update else "use"
    _log_missing_values(preparation, pass_counts, f"{action} {option('missing', 'mean')}")


def log_table(columns: ColumnRoles, preparation: Preparation, pass_counts: PassCounts) -> None:
    """Log what a fit read, which columns it does not analyse, and what it did about missing values."""
    table = columns.dataset.table
    _log_reading(table, pass_counts)
    _log_other_columns(columns)
    text_columns = [name for name in having(columns.roles, Role.OTHER_TYPE) if _is_inferred_text(table.column(name))]
    _warn_of_numbers_in_text(table, text_columns)
    _warn_of_amounts_in_text(table, text_columns)
    _warn_of_answers_in_words(columns)
    _warn_of_unused_weights(columns)
    _warn_of_likely_classes(table, preparation, pass_counts)
    _log_covariates(preparation)
    _warn_of_na_levels(preparation)
    _log_missing_values(
        preparation, pass_counts, f"{option('exclude')} those columns or use {option('missing', 'mean')}"
    )


def _describe_method(provenance: Provenance) -> str:
    n_by_eigendecomposition = provenance.n_by_eigendecomposition
    if n_by_eigendecomposition == len(provenance.iterations):
        return "direct eigendecomposition"
    ascent = f"{provenance.solver.name} ascent, up to {counted(max(provenance.iterations), 'step')} each"
    return (
        f"{n_by_eigendecomposition:,} by direct eigendecomposition, the rest by {ascent}"
        if n_by_eigendecomposition
        else ascent
    )


def log_fit(model: Model) -> None:
    """Log the analysed columns and the kept components, and warn if the components could mislead."""
    fit = model.decomposition
    provenance = model.provenance
    _log_columns(model)
    log.info(
        f"Kept {counted(model.k, 'component')}{_rule_phrase(model)}: {fit.shares.sum():.1%} of the variance "
        f"({_describe_method(provenance)})."
    )
    if model.preparation.row_weights:
        log.info(f"With these weights, the effective number of rows is {fit.effective_rows:,.1f}.")
    if fit.rotation:
        log.info(f"Rotated the components by {fit.rotation.name}." if model.k > 1 else _NOT_ROTATED)
    _warn_of_dominant_column(model)
    if provenance.target.found is not None:
        _warn_of_rule_result(model, provenance.target.found)
    if model.has_too_few_components:
        _warn_of_too_few_components(model)


def log_saved_model(model: Model, name: str) -> None:
    fit = model.decomposition
    log.info(
        f"Model from {name}: {counted(model.k, 'component')}{_rule_phrase(model)}, of {len(model.columns):,} columns; "
        f"{fit.shares.sum():.1%} of the variance of {fit.n_samples:,} rows."
    )
    if fit.rotation and model.k == 1:
        log.info(_NOT_ROTATED)


def _rule_phrase(model: Model) -> str:
    """Return a phrase such as " by parallel analysis" if a rule chose k, or else an empty string."""
    target = model.provenance.target
    if not isinstance(target.k, str):
        return ""
    rule = RULE_NAMES[target.k]
    return f" by {rule}" if target.found == model.k else f" ({rule} would keep {target.found})"


def warn_of_sequencing_depth(model: Model, covariance: Covariance, pass_counts: PassCounts, table: Table) -> None:
    """Warn if PC1 or PC2 of a table of counts follows the row totals, which mostly measure sampling depth."""
    extremes = pass_counts.notes[Extremes]
    are_counts = not pass_counts.notes[Tally].fractions and extremes.low.min(initial=0) >= 0
    if len(extremes.low) < MIN_COUNT_COLUMNS or not are_counts or extremes.high.max() <= LARGE_COUNT:
        return
    if model.preparation.is_row_wise:  # a transform has already corrected for the totals
        return
    if are_periods(model.columns) or are_periods(table.schema.transposed_from):  # time series have no depth
        return
    fit = model.decomposition
    total_weights = fit.divisors[:, None]  # a row's total is this weighted sum of its scaled values
    total_deviation = np.sqrt(np.vdot(total_weights, covariance.times(total_weights)))
    # The covariance of the totals with the standardised scores of PC1 and PC2.
    score_covariances = np.abs(fit.components[:2] @ total_weights)[:, 0] * np.sqrt(fit.explained_variance[:2])
    if total_deviation > 0 and score_covariances.max() > DEPTH_CORRELATION * total_deviation:
        correlation = score_covariances.max() / total_deviation
        log.warning(
            f"PC{score_covariances.argmax() + 1} follows the rows' totals (r = {correlation:.2f}). "
            f"If these are counts at unequal depths, correct for that with {option('transform', 'vst')}. "
            f"The alternatives are {option('transform', 'cpm,log1p')} and {option('transform', 'hellinger')}."
        )


def _warn_of_dominant_column(model: Model) -> None:
    fit = model.decomposition
    largest = int(fit.column_variance.argmax())
    share = fit.column_variance[largest] / fit.total_variance
    if fit.scale is None and share > DOMINANT_SHARE:
        log.warning(
            f"Column {quoted(model.columns[largest])} holds {share:.1%} of the variance, so it dominates PC1. "
            f"If the columns have different units, add {option('scale')}. "
            f"If this column is not a measurement, leave it out with {option('exclude')}."
        )


def _warn_of_rule_result(model: Model, found: int) -> None:
    """Warn if the rule for k found no component, or if the unscaled components miss the factors that it found."""
    fit = model.decomposition
    target = model.provenance.target
    if not found:
        log.warning("No component does better than chance, so those that are kept may be noise.")
        return
    varying = fit.column_variance > 0
    kept_share = np.mean(fit.first(found).communalities[varying] / fit.column_variance[varying])
    if fit.scale is None and kept_share < MIN_FACTOR_SHARE * (target.found_share or 0):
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
    steps.append("centred" if fit.scale is None else "centred, scaled")
    log.info(
        f"Analysed {counted(len(model.columns), 'column')} ({', '.join(steps)}): {list_by_pattern(model.columns)}."
    )
    constant = [model.columns[j] for j in np.flatnonzero(fit.column_variance == 0)]
    if constant:
        log.info(f"These columns are constant, so they get weight 0: {listed(constant)}.")


def _log_other_columns(columns: ColumnRoles) -> None:
    """Log the columns that are not analysed, with the reasons. Warn if numeric ones were left out by default."""
    role_order = list(Role)
    expected: dict[str, list[str]] = defaultdict(list)  # the names of the columns, by reason
    surprising: dict[str, list[str]] = defaultdict(list)
    for name, role in sorted(columns.roles.items(), key=lambda pair: role_order.index(pair[1])):
        if role not in ADDED_ROLES and role is not Role.CATEGORY:
            by_reason = surprising if _is_left_out_by_default(columns, name) else expected
            by_reason[columns.reason(name)].append(name)
    for reason, names in list(surprising.items()):
        if names == [""]:  # row names without a header, as R and pandas write them, need no warning
            expected[reason] += surprising.pop(reason)
    if expected:
        log.info(f"Not analysed: {_list_with_reasons(expected)}.")
    if surprising:
        log.warning(
            f"Not analysed: {_list_with_reasons(surprising)}. To choose what is analysed, give {option('columns')}."
        )
    if columns.categorical:
        log.info(f"Analysed by level: {listed(columns.categorical, MAX_COLUMNS_NAMED)}.")


def _is_left_out_by_default(columns: ColumnRoles, name: str) -> bool:
    """Return True if the column may hold numbers, and the user did not ask to leave it out."""
    role = columns.roles[name]
    if role is Role.OTHER_TYPE:
        column = columns.dataset.table.column(name)
        return column.is_coded and column.basis != "given"
    return role in _LEFT_OUT_BY_DEFAULT


def _list_with_reasons(names_by_reason: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(
        "the row names (no header)" if names == [""] else f"{listed(names, MAX_COLUMNS_NAMED)} ({reason})"
        for reason, names in names_by_reason.items()
    )


def _log_covariates(preparation: Preparation) -> None:
    """Log how each column of --remove and --protect enters the regression."""
    clauses = []
    for step in preparation.steps:
        if isinstance(step, RemoveEffects):
            for covariate in (*step.removed, *step.protected):
                effect = "groups" if covariate.centre is None else "a slope"
                clauses.append(f"{quoted(column_name(covariate.column))} is fitted as {effect}")
    if clauses:
        log.info(f"{'; '.join(clauses)}.")


def _warn_of_na_levels(preparation: Preparation) -> None:
    names = [quoted(category.column) for category in preparation.categories if "NA" in category.levels]
    if names:
        log.warning(
            f"In {listed(names)}, NA is treated as a level. If it marks a missing value, give {option('na', 'NA')}."
        )


def _warn_of_answers_in_words(columns: ColumnRoles) -> None:
    found = [answers for answers in columns.shared_answers if answers.is_likely_a_scale]
    if found:
        log.warning(likert_offer(found))


def _warn_of_unused_weights(columns: ColumnRoles) -> None:
    files = columns.dataset.files
    for name in files.schema.having(Role.DECLARED_WEIGHTS):
        if not columns.row_weights:
            remedy = f" To weight them, give {option('row_weights', name)}." if name in columns.roles else ""
            log.warning(f"{files.name} declares {quoted(name)} as its weight, but the rows are not weighted.{remedy}")


def _warn_of_likely_classes(table: Table, preparation: Preparation, pass_counts: PassCounts) -> None:
    """Warn of analysed columns that have so few distinct whole numbers that they may be class codes."""
    few_values = pass_counts.notes.get(FewValues)
    found = few_values.likely_classes(preparation.inputs, pass_counts.rows) if few_values else []
    names = [name for name in found if table.column(name).basis in ("name", "values") and not table.outline.is_grouped]
    if names:
        log.warning(
            f"Analysed {listed(names)} as numbers, but columns with only a few whole numbers often hold class codes. "
            f"If that is so here, give {type_option(names, 'group')}."
        )


def _is_inferred_text(column: Column) -> bool:
    return column.type == "text" and column.basis == "values"


def _warn_of_numbers_in_text(table: Table, text_columns: Sequence[str]) -> None:
    """Warn of the text columns that start with numbers, or hold many numbers."""
    numbers_by_column = {}
    for name in text_columns:
        counts = table.column(name).profile.counts
        has_many_numbers = counts.numbers >= max(2, (counts.numbers + counts.texts) / MAX_CELLS_PER_NUMBER)
        if has_many_numbers or table.schema.is_numeric(name):
            numbers_by_column[name] = counts.numbers
    if not numbers_by_column:
        return
    numbers = sum(numbers_by_column.values())
    it, its = ("it", "its") if len(numbers_by_column) == 1 else ("them", "their")
    log.warning(
        f"{_read_as_text(list(numbers_by_column))}, although {numbers:,} of {its} cells are numbers. "
        f"To analyse {it}, mark the other cells as missing with {option('na')}."
    )


def _warn_of_amounts_in_text(table: Table, text_columns: Sequence[str]) -> None:
    """Warn of the text columns whose first cells are mostly numbers with units, such as 5 kg."""
    amounts_by_column = {}
    for name in text_columns:
        cells = [cell.strip() for cell in table.head_of(name).texts[:MAX_CELLS_SEARCHED]]
        amounts = set(filter(_AMOUNT.fullmatch, cells))
        if len(amounts) > len(cells) / 2:
            amounts_by_column[name] = amounts
    if not amounts_by_column:
        return
    names = list(amounts_by_column)
    example = quoted(min(amounts_by_column[names[0]]))
    holds, it = ("holds", "it") if len(names) == 1 else ("hold", "them")
    message = f"{_read_as_text(names)}, but {holds} amounts such as {example}. To analyse {it}, remove the units."
    flagged = [name for name in names if all(map(without_flag, amounts_by_column[name]))]
    if flagged:
        as_numbers = together([option("accept", "flags"), type_option(flagged, "number")])
        message += f" If the letters are flags, give {as_numbers}."
    log.warning(message)


def _read_as_text(names: Sequence[str]) -> str:
    """Return the opening clause of a warning about these text columns."""
    if len(names) == 1:
        return f"Column {quoted(names[0])} is read as text"
    return f"Columns {listed(map(quoted, names), MAX_COLUMNS_NAMED)} are read as text"


def _warn_of_too_few_components(model: Model) -> None:
    """Explain why the model has fewer components than were asked for."""
    hidden = [model.columns[j] for j in np.flatnonzero(model.decomposition.is_unexplained)]
    if hidden:
        log.warning(
            f"The components after PC{model.k} are lost in the rounding error of much larger columns, "
            f"which leaves part of {listed(hidden)} unexplained. "
            f"Add {option('scale')}, or {option('exclude')} columns that are sums of others."
        )
    elif model.provenance.target.k or model.provenance.target.variance:
        log.warning(f"The data has rank {model.k}, so it has fewer components than were asked for.")


def _log_reading(table: Table, pass_counts: PassCounts) -> None:
    if not table.outline.is_grouped:
        log.info(f"Read {table.name}: {counted(pass_counts.rows, 'row')}, {table.outline.description}.")


def _log_missing_values(preparation: Preparation, pass_counts: PassCounts, remedy: str) -> None:
    rows = pass_counts.rows
    dropped = pass_counts.dropped
    if dropped > rows / NOTABLE_DROPPED_ROWS:
        columns = list_emptiest_columns(preparation.sources, pass_counts.missing_counts)
        log.warning(f"Dropped {dropped:,} of {rows:,} rows for missing values, in {columns}. To keep more, {remedy}.")
    elif dropped:
        log.info(f"Dropped {counted(dropped, 'row')} with missing values, leaving {rows - dropped:,}.")
    elif pass_counts.missing_counts.any():
        source = "with the mean" if preparation.missing == "mean" else "from the components"
        log.info(f"Imputed {counted(int(pass_counts.missing_counts.sum()), 'missing value')} {source}.")
