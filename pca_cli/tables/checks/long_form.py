"""A table in long form, which has one column of values and another that says what each is of."""

from collections.abc import Sequence

from pca_cli.errors import PcaError
from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.columns import words
from pca_cli.tables.columns.answers import shared_answers
from pca_cli.tables.names import in_words
from pca_cli.tables.table import Table
from pca_cli.wording import option, quoted, together

MOST_ANALYSED = 4  # columns of numbers that such a table has
MOST_BY = 6  # columns that name a row. A table that needs more is one of categories, such as a questionnaire


def refuse_long_form(evidence: HeadEvidence) -> None:
    table = evidence.table
    analysed = evidence.analysed
    if len(analysed) > MOST_ANALYSED:
        return
    values = [name for name in analysed if len(analysed) == 1 or in_words(name) in words.LONG_FORM_VALUES]
    if not values:
        return
    other_columns = evidence.other_columns[:50]
    keys = [name for name in other_columns if _could_be_key(evidence, name)]
    if not keys:
        return
    key = max(
        keys, key=lambda name: (in_words(name) in words.LONG_FORM_KEYS, _count_of_rows(table, other_columns, name))
    )
    is_named_so = in_words(key) in words.LONG_FORM_KEYS
    if not is_named_so and _is_a_questionnaire(evidence, values[0]):
        return
    by = _naming_the_rows(evidence, key, values[0])
    if len(by) > MOST_BY and not is_named_so:
        return
    options = [option("by", ",".join(by) or "COLUMN"), option("pivot", f"{key}={values[0]}")]
    if _combinations(table, [key, *by]) < table.head_length:
        options += [option("aggregate", "mean")]
    raise PcaError(
        f"{table.name} seems to be in long form: {quoted(values[0])} holds all the values, and {quoted(key)} says of "
        f"what. PCA needs a column for each variable, so give {together(options)}. "
        f"If it is not so, name the columns with {option('columns')}."
    )


def _is_a_questionnaire(evidence: HeadEvidence, value: str) -> bool:
    """Its answers are in words, so that its one column of numbers is only an age or a duration."""
    found = shared_answers(evidence.table, evidence.other_columns)
    if in_words(value) in words.LONG_FORM_VALUES:
        return any(one.is_likely_a_scale for one in found)
    return bool(found)


def _could_be_key(evidence: HeadEvidence, name: str) -> bool:
    is_named_so = in_words(name) in words.LONG_FORM_KEYS
    if not is_named_so and not (len(evidence.analysed) == 1 and len(evidence.other_columns) > 1):
        return False
    cells = evidence.table.head_of(name).texts
    return not evidence.table.schema.is_numeric(name) and 2 <= len(set(cells)) <= len(cells) / 2


def _count_of_rows(table: Table, other_columns: Sequence[str], key: str) -> tuple[bool, int]:
    """A key is likelier the more rows it leaves, and the nearer it stands to the values."""
    others = [name for name in other_columns if name != key]
    return _combinations(table, [*others, key]) > _combinations(table, others), table.schema.field(key)


def _naming_the_rows(evidence: HeadEvidence, key: str, value: str) -> list[str]:
    """The fewest columns that tell the rows apart. Those that follow from the key, as units do, are none."""
    table = evidence.table
    levels = _combinations(table, [key])
    candidates = [name for name in [*evidence.other_columns[:50], *evidence.analysed] if name not in (key, value)]
    candidates = [
        name for name in candidates if _combinations(table, [key, name]) > levels and all(table.head_of(name).texts)
    ]
    rows = table.head_length
    by = [name for name in candidates if _combinations(table, [name]) < rows] or candidates
    most = _combinations(table, [key, *by])
    for name in reversed(by.copy()):
        fewer = [other for other in by if other != name]
        if fewer and _combinations(table, [key, *fewer]) == most:
            by = fewer
    return by


def _combinations(table: Table, names: Sequence[str]) -> int:
    return len(set(zip(*(table.head_of(name).texts for name in names), strict=True)))
