"""Refuse a table in long form, where one column holds all the values and a key column names their variables."""

from collections.abc import Sequence

from pca_cli.errors import PcaError
from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.columns import words
from pca_cli.tables.columns.answers import shared_answers
from pca_cli.tables.names import in_words
from pca_cli.tables.table import Table
from pca_cli.wording import option, quoted, together

MAX_ANALYSED_COLUMNS = 4  # a table with more numeric columns is not taken to be in long form
MAX_BY_COLUMNS = 6  # a table that needs more columns to identify a row is categorical data, such as a questionnaire
MAX_CANDIDATE_COLUMNS = 50  # only this many of the columns that are not analysed are examined


def refuse_long_form(evidence: HeadEvidence) -> None:
    """Raise `PcaError`, suggesting --by and --pivot, if the first rows look like a table in long form."""
    table = evidence.table
    analysed = evidence.analysed
    if len(analysed) > MAX_ANALYSED_COLUMNS:
        return
    values = [name for name in analysed if len(analysed) == 1 or in_words(name) in words.LONG_FORM_VALUES]
    if not values:
        return
    other_columns = evidence.other_columns[:MAX_CANDIDATE_COLUMNS]
    keys = [name for name in other_columns if _could_be_key(evidence, name)]
    if not keys:
        return
    key = max(keys, key=lambda name: (in_words(name) in words.LONG_FORM_KEYS, _key_rank(table, other_columns, name)))
    has_key_name = in_words(key) in words.LONG_FORM_KEYS
    if not has_key_name and _is_a_questionnaire(evidence, values[0]):
        return
    by = _row_id_columns(evidence, key, values[0])
    if len(by) > MAX_BY_COLUMNS and not has_key_name:
        return
    options = [option("by", ",".join(by) or "COLUMN"), option("pivot", f"{key}={values[0]}")]
    if _count_combinations(table, [key, *by]) < table.head_length:
        options += [option("aggregate", "mean")]
    raise PcaError(
        f"{table.name} seems to be in long form: {quoted(values[0])} holds all the values, and {quoted(key)} names "
        f"their variables. PCA needs a column for each variable, so give {together(options)}. "
        f"If the table is not in long form, name the columns to analyse with {option('columns')}."
    )


def _is_a_questionnaire(evidence: HeadEvidence, value: str) -> bool:
    """Return whether the other columns hold answers in words, so that `value` is merely an age or a duration."""
    answer_sets = shared_answers(evidence.table, evidence.other_columns)
    if in_words(value) in words.LONG_FORM_VALUES:
        return any(answers.is_likely_a_scale for answers in answer_sets)
    return bool(answer_sets)


def _could_be_key(evidence: HeadEvidence, name: str) -> bool:
    """Return whether a column could name the variables: it must be text, with labels that repeat."""
    has_key_name = in_words(name) in words.LONG_FORM_KEYS
    if not has_key_name and not (len(evidence.analysed) == 1 and len(evidence.other_columns) > 1):
        return False
    cells = evidence.table.head_of(name).texts
    return not evidence.table.schema.is_numeric(name) and 2 <= len(set(cells)) <= len(cells) / 2


def _key_rank(table: Table, other_columns: Sequence[str], key: str) -> tuple[bool, int]:
    """Return a sort key that is highest for the most likely key column.

    A column ranks higher if it distinguishes rows that the other columns do not. Ties go to the rightmost column, which
    is usually the nearest to the values.
    """
    others = [name for name in other_columns if name != key]
    return _count_combinations(table, [*others, key]) > _count_combinations(table, others), table.schema.field(key)


def _row_id_columns(evidence: HeadEvidence, key: str, value: str) -> list[str]:
    """Return a minimal set of columns that, together with the key, distinguishes the rows.

    Columns that are determined by the key, such as a column of units, are never chosen.
    """
    table = evidence.table
    levels = _count_combinations(table, [key])
    columns = [*evidence.other_columns[:MAX_CANDIDATE_COLUMNS], *evidence.analysed]
    candidates = [name for name in columns if name not in (key, value)]
    candidates = [
        name
        for name in candidates
        if _count_combinations(table, [key, name]) > levels and all(table.head_of(name).texts)
    ]
    rows = table.head_length
    by = [name for name in candidates if _count_combinations(table, [name]) < rows] or candidates
    all_combinations = _count_combinations(table, [key, *by])
    for name in reversed(by.copy()):
        fewer = [other for other in by if other != name]
        if fewer and _count_combinations(table, [key, *fewer]) == all_combinations:
            by = fewer
    return by


def _count_combinations(table: Table, names: Sequence[str]) -> int:
    """Count the distinct combinations of values that these columns have in the first rows."""
    return len(set(zip(*(table.head_of(name).texts for name in names), strict=True)))
