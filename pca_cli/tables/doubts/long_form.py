"""A table in long form, which has one column of values and another that says what each is of."""

from pca_cli.errors import PcaError
from pca_cli.tables.doubts.evidence import HeadEvidence
from pca_cli.tables.names import in_words
from pca_cli.tables.roles import words
from pca_cli.wording import quoted

MOST_ANALYSED = 4  # columns of numbers that such a table has


def refuse_long_form(evidence: HeadEvidence) -> None:
    table = evidence.table
    analysed = evidence.analysed
    if len(analysed) > MOST_ANALYSED:
        return
    values = [name for name in analysed if len(analysed) == 1 or in_words(name) in words.LONG_FORM_VALUES]
    if not values:
        return
    for name in evidence.carried[:50]:
        could_be_key = in_words(name) in words.LONG_FORM_KEYS or (len(analysed) == 1 and len(evidence.carried) > 1)
        cells = table.head_of(name)
        if could_be_key and not table.schema.is_numeric(name) and 2 <= len(set(cells)) <= len(cells) / 2:
            raise PcaError(
                f"{table.name} seems to be in long form: {quoted(values[0])} holds all the values, and a column "
                f"such as {quoted(name)} says of what. PCA needs a column for each variable, so pivot the table first. "
                "If it is not so, name the columns with --columns."
            )
