"""The verdict on each file's alarms, which --max-outliers, --summary, --update and the report all use."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.core.statistics.distributions import binomial_tail
from pca_cli.tables.blocks import Origin
from pca_cli.values import Value
from pca_cli.wording import counted, labels_for_sentences, listed

SIGNIFICANCE_LEVEL = 0.01  # the significance level of the tests for more alarms than chance explains
ALARM_RATE_ALLOWANCE = 1.5  # limits are estimated, so good rows can be flagged at this multiple of the nominal rate
LARGE_SHARE = 0.1  # a larger share of flagged rows can be drift, and a larger share of unchecked rows fails a file
MAX_NAME_LENGTH = 60  # characters of a column's name in a sentence
MAX_CAUSES_NAMED = 3
MAX_COLUMNS_NAMED = 5


class Row(Value):
    """The facts by which a reader can find a row."""

    number: int  # the row's number in the table, counted from 1 through all the files
    origin: Origin
    line: int
    label: str = ""
    when: str = ""  # its cell in the column of --x or --diff
    x: float | None = None  # its position on the axis of --x, for a row that starts a run

    def place(self, file: str = "") -> str:
        """Say where the row is in its file, or nothing if its number already says so."""
        line = self.origin.line_name(self.line)
        if file:
            return f"{file}, {line}"
        if line == f"row {self.number}":
            return ""
        return f"{line} of the data" if line == f"row {self.line}" else line

    def __str__(self) -> str:
        """Name the row. The number is always included, since the label may not be unique."""
        return row_name([self.label, f"row {self.number}", self.when, self.place()])


def row_name(parts: Sequence[str]) -> str:
    """Return the first part, with the others in brackets. Blank and repeated parts are left out."""
    first, *others = filter(None, dict.fromkeys(parts))
    return f"{first} ({', '.join(others)})" if others else first


class MainCause(NamedTuple):
    """A column and a direction, with the number of flagged rows to which they contribute most."""

    column: str
    direction: str  # "high" or "low"
    rows: int


class Verdict(Value):
    """The counts of one file's rows and alarms, and the tests that decide whether the file fails."""

    source: str
    rows: int
    left_out: int  # the rows that a filter removed, which `rows` does not count
    unchecked: int
    over_t2: int
    over_q: int
    flagged: int
    columns: Sequence[str]  # all the columns that the model analyses
    causes: Sequence[MainCause]  # the commonest first
    empty_columns: Sequence[str]  # columns that have no value here, but were mostly present in the fit
    starts: Sequence[Row]  # the first row of each sustained run of alarms, in time order
    false_alarm_rate: float  # the probability that an ordinary row is flagged
    effective_share: float  # the effective sample size per row, which is below 1 for autocorrelated rows

    @property
    def checked(self) -> int:
        return self.rows - self.unchecked

    @property
    def failing_rows(self) -> int:
        return self.flagged + self.unchecked

    @property
    def flagged_share(self) -> float:
        return self.flagged / max(self.checked, 1)

    @property
    def expected(self) -> float:
        """The number of rows that chance alone would flag."""
        return self.checked * self.false_alarm_rate

    @property
    def start(self) -> Row | None:
        return self.starts[0] if self.starts else None

    @property
    def is_beyond_chance(self) -> bool:
        """True if more rows are flagged than chance explains, by a binomial test."""
        chance = min(ALARM_RATE_ALLOWANCE * self.false_alarm_rate, 1)
        return (
            binomial_tail(self.flagged * self.effective_share, self.checked * self.effective_share, chance)
            < SIGNIFICANCE_LEVEL
        )

    @property
    def has_drifted(self) -> bool:
        return self.flagged_share > LARGE_SHARE and self.is_beyond_chance

    @property
    def lacks_data(self) -> bool:
        """True if the file has no rows or an empty column. It then fails, whatever share of alarms is allowed."""
        return not self.rows or bool(self.empty_columns)

    @property
    def fails(self) -> bool:
        """True if the file fails by the default rule, which applies when the user sets no allowed share of alarms."""
        return self.lacks_data or self.is_beyond_chance or self.unchecked > LARGE_SHARE * self.rows

    def exceeds_share(self, share: float, files: int) -> bool:
        """Return True if significantly more than `share` of the rows are flagged or unchecked.

        The binomial test has a Bonferroni correction for the number of `files`.
        """
        if self.unchecked > share * self.rows:  # unchecked rows are not due to chance, so they need no test
            return True
        tail = binomial_tail(self.failing_rows * self.effective_share, self.rows * self.effective_share, share)
        return self.failing_rows > share * self.rows and tail < SIGNIFICANCE_LEVEL / files

    @property
    def leading_causes(self) -> list[MainCause]:
        """The commonest causes, without those behind a single stray alarm or under a tenth of the alarms."""
        min_rows = max(min(2, self.flagged), self.flagged / 10)
        return [cause for cause in self.causes[:MAX_CAUSES_NAMED] if cause.rows >= min_rows]


class Verdicts(Value):
    files: Sequence[Verdict]
    total: Verdict  # the verdict on all the rows together, which has no source, starts or empty columns


def cause_list(verdict: Verdict) -> str:
    """Return the leading causes as text, such as "flow high (12 rows), level low (3 rows)"."""
    names = labels_for_sentences(verdict.columns, MAX_NAME_LENGTH)
    causes = verdict.leading_causes
    return ", ".join(f"{names[cause.column]} {cause.direction} ({counted(cause.rows, 'row')})" for cause in causes)


def cause_sentence(verdict: Verdict) -> str:
    subject = "The main cause is" if len(verdict.leading_causes) == 1 else "The main causes are"
    return f"{subject}: {cause_list(verdict)}." if verdict.leading_causes else ""


def empty_columns_clause(verdict: Verdict) -> str:
    names = listed(labels_for_sentences(verdict.empty_columns, MAX_NAME_LENGTH).values(), MAX_COLUMNS_NAMED, whole=True)
    subject = f"the column {names} has" if len(verdict.empty_columns) == 1 else f"the columns {names} have"
    return f"{subject} no usable values"


def no_rows_clause(verdict: Verdict, noun: str = "row") -> str:
    if not verdict.left_out:
        return f"there are no {noun}s"
    rows = f"all {verdict.left_out:,} {noun}s" if verdict.left_out > 1 else f"the only {noun}"
    return f"the filter left out {rows}"


def start_sentence(name: str) -> str:
    return f"The first sustained run of alarms starts at {name.rstrip('.')}."
