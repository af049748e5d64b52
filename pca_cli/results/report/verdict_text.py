"""The report's sentences about outliers."""

from pca_cli.passes.verdicts import Row, Verdict, cause_sentence, empty_columns_clause, no_rows_clause, start_sentence
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import CONSTANT_IN_FIT, Outlier
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.phrases import format_name
from pca_cli.wording import counted, listed

MAX_DESCRIBED_FILES = 12  # files that get their own line in the opening
MAX_LATER_STARTS = 3  # sustained runs of alarms that are named after the first
MAX_LISTED_FILES = 5  # files that the headline names
MIN_MAIN_CAUSE_SHARE = 0.5  # a column must account for this share of T² or Q to be called an alarm's main cause


def verdict_paragraphs(findings: Findings, nouns: Nouns) -> list[str]:
    """Return the verdict as paragraphs: one for a single file, or a headline and then one for each file."""
    flagged = findings.flagged
    if not flagged.alarms.can_judge:
        return [f"The {nouns.row}s could not be checked for outliers, since too few were fitted to set limits."]
    files = flagged.verdicts.files
    if len(files) == 1:
        return [_describe_file(findings, 0, nouns)]
    names = findings.points.names.files
    by_concern = sorted(range(len(files)), key=lambda i: (not files[i].fails, not _has_run_or_extreme_row(findings, i)))
    lines = [f"{names[i]}: {_describe_file(findings, i, nouns)}" for i in sorted(by_concern[:MAX_DESCRIBED_FILES])]
    more = [f"The table under Outliers has all {len(files):,} files."] if len(files) > MAX_DESCRIBED_FILES else []
    return [_headline(findings, nouns), *lines, *more]


def _headline(findings: Findings, nouns: Nouns) -> str:
    """Summarise the verdicts on several files."""
    verdicts = findings.flagged.verdicts
    names = findings.points.names.files
    failed = [name for name, verdict in zip(names, verdicts.files, strict=True) if verdict.fails]
    if failed:
        verb = "fails" if len(failed) == 1 else "fail"
        failed_names = listed(failed, MAX_LISTED_FILES)
        return f"{len(failed):,} of the {len(names):,} files {verb} the check for outliers: {failed_names}."
    eventful = [name for i, name in enumerate(names) if _has_run_or_extreme_row(findings, i)]
    events = f" Chance does not explain some of the alarms in {listed(eventful, MAX_LISTED_FILES)}." if eventful else ""
    beyond = f" {_beyond_chance_sentence(verdicts.total)}" if verdicts.total.is_beyond_chance else ""
    return f"Across the {len(names):,} files, {_flagged_clause(verdicts.total, nouns)}.{beyond}{events}"


def row_name(findings: Findings, row: Row) -> str:
    return findings.points.names.full_name(row)


def row_in_sentence(findings: Findings, row: Row) -> str:
    """Return the row's name without any full stop at the end of its label, which would end the sentence."""
    name = row_name(findings, row)
    label = row.label.rstrip(".")
    return name.replace(row.label, label, 1) if label else name


def _describe_file(findings: Findings, file: int, nouns: Nouns) -> str:
    """Describe how many of a file's rows are flagged, whether chance explains them, and their causes."""
    flagged = findings.flagged
    verdict = flagged.verdicts.files[file]
    if not verdict.rows:
        return f"{_capitalise(no_rows_clause(verdict, nouns.row))}." if verdict.left_out else f"It has no {nouns.row}s."
    sentences = _describe_missing_data(verdict, nouns)
    if not verdict.checked:
        return " ".join(sentences)
    count = _capitalise(_flagged_clause(verdict, nouns))
    extreme = flagged.extreme_row(file)
    if verdict.is_beyond_chance:
        sentences += [f"{count}.", _beyond_chance_sentence(verdict), cause_sentence(verdict)]
    elif verdict.starts:
        sentences += [f"{count}.", cause_sentence(verdict)]
    elif not verdict.flagged or extreme:
        sentences.append(f"{count}.")
    elif flagged.alarms.is_new:
        sentences.append(f"{count}, but no more, and no further out, than chance explains.")
    else:  # the limits come from these same rows, so a gross error among them can pass the tests
        sentences.append(f"{count}; chance alone would flag {_expected_count(verdict)}.")
    if verdict.starts:
        sentences += _describe_starts(findings, verdict)
    elif extreme:
        name = row_in_sentence(findings, extreme.row)
        sentences += [
            f"The worst, {name}, is further out than chance explains.",
            _describe_cause(extreme, verdict, nouns),
        ]
    return " ".join(filter(None, sentences))


def _describe_cause(outlier: Outlier, verdict: Verdict, nouns: Nouns) -> str:
    """Return a sentence about the main cause of one outlier."""
    cause = outlier.cause
    column = format_name(cause.column, verdict.columns)
    if cause.measure == CONSTANT_IN_FIT:
        return f"It differs in {column}, which was constant in the fit."
    if outlier.cause_share < MIN_MAIN_CAUSE_SHARE:
        return f"No single {nouns.variable} accounts for most of its {cause.measure}."
    part = f"{outlier.cause_share:.0%} of its {cause.measure}"
    return f"Its main cause is a {cause.direction} value of {column}, which accounts for {part}."


def _has_run_or_extreme_row(findings: Findings, file: int) -> bool:
    """Return True if the file has a sustained run of alarms or an extreme row, however few alarms it has."""
    return bool(findings.flagged.verdicts.files[file].starts or findings.flagged.extreme_row(file))


def _describe_missing_data(verdict: Verdict, nouns: Nouns) -> list[str]:
    sentences = [f"{_capitalise(empty_columns_clause(verdict))}."] if verdict.empty_columns else []
    if verdict.unchecked:
        rows = (
            f"The only {nouns.row}"
            if verdict.rows == 1
            else f"{verdict.unchecked:,} of {counted(verdict.rows, nouns.row)}"
        )
        sentences.append(f"{rows} could not be checked, because of missing values.")
    return sentences


def _flagged_clause(verdict: Verdict, nouns: Nouns) -> str:
    noun = f"checked {nouns.row}" if verdict.unchecked else nouns.row
    if verdict.checked == 1:
        return f"the only {noun} is {'' if verdict.flagged else 'not '}flagged as an outlier"
    count = f"{verdict.flagged:,}" if verdict.flagged else "none"
    predicate = "are flagged as outliers" if verdict.flagged > 1 else "is flagged as an outlier"
    return f"{count} of the {counted(verdict.checked, noun)} {predicate}"


def _beyond_chance_sentence(verdict: Verdict) -> str:
    return f"That is more than chance explains: chance alone would flag {_expected_count(verdict)}."


def _expected_count(verdict: Verdict) -> str:
    """Return a phrase for the number of rows that chance alone would flag."""
    return f"about {verdict.expected:,.0f}" if verdict.expected >= 0.95 else "fewer than one"


def _describe_starts(findings: Findings, verdict: Verdict) -> list[str]:
    """Say at which rows the sustained runs of alarms start."""
    first, *later = (row_in_sentence(findings, row) for row in verdict.starts[: 1 + MAX_LATER_STARTS])
    if not later:
        return [start_sentence(first)]
    n_unnamed = len(verdict.starts) - 1 - len(later)
    more = f"; and at {n_unnamed:,} more" if n_unnamed else ""
    subject = "Another starts" if len(later) == 1 else "Others start"
    return [start_sentence(first), f"{subject} at {'; at '.join(later)}{more}."]


def _capitalise(clause: str) -> str:
    return clause[0].upper() + clause[1:]
