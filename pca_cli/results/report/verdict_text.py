"""The page's sentences on outliers."""

from pca_cli.passes.verdicts import Row, Verdict, cause_sentence, empty_columns_clause, no_rows_clause, start_sentence
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import CONSTANT, Outlier
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.phrases import named
from pca_cli.wording import counted, listed

MOST_FILES = 12  # that get a line in the opening
LATER_STARTS = 3
MAIN_SHARE = 0.5  # of T² or Q, for a column to be called the main cause of one alarm


def verdict(findings: Findings, nouns: Nouns) -> list[str]:
    """Return a paragraph for one file. Several files get a headline, and then a paragraph each."""
    flagged = findings.flagged
    if not flagged.alarms.can_judge:
        return [f"The {nouns.row}s could not be checked for outliers, since the fit has too few to set limits."]
    files = flagged.verdicts.files
    if len(files) == 1:
        return [_about_file(findings, 0, nouns)]
    names = findings.points.names.files
    by_concern = sorted(range(len(files)), key=lambda i: (not files[i].fails, not _has_an_event(findings, i)))
    lines = [f"{names[i]}: {_about_file(findings, i, nouns)}" for i in sorted(by_concern[:MOST_FILES])]
    more = [f"The table under Outliers has all {len(files):,} files."] if len(files) > MOST_FILES else []
    return [headline(findings, nouns), *lines, *more]


def headline(findings: Findings, nouns: Nouns) -> str:
    """Sum up several files."""
    verdicts = findings.flagged.verdicts
    names = findings.points.names.files
    failed = [name for name, one in zip(names, verdicts.files, strict=True) if one.fails]
    if failed:
        verb = "fails" if len(failed) == 1 else "fail"
        return f"{len(failed):,} of the {len(names):,} files {verb} the check for outliers: {listed(failed, 5)}."
    eventful = [name for i, name in enumerate(names) if _has_an_event(findings, i)]
    events = f" Chance does not explain some of the alarms in {listed(eventful, 5)}." if eventful else ""
    beyond = f" {_beyond_chance(verdicts.total)}" if verdicts.total.is_beyond_chance else ""
    return f"Across the {len(names):,} files, {_flagged_clause(verdicts.total, nouns)}.{beyond}{events}"


def row_name(findings: Findings, row: Row) -> str:
    return findings.points.names.in_full(row)


def row_in_sentence(findings: Findings, row: Row) -> str:
    """A label's own full stop would end the sentence."""
    name = row_name(findings, row)
    label = row.label.rstrip(".")
    return name.replace(row.label, label, 1) if label else name


def _about_file(findings: Findings, file: int, nouns: Nouns) -> str:
    flagged = findings.flagged
    one = flagged.verdicts.files[file]
    if not one.rows:
        return f"{_capitalised(no_rows_clause(one, nouns.row))}." if one.left_out else f"It has no {nouns.row}s."
    sentences = _missing_data(one, nouns)
    if not one.checked:
        return " ".join(sentences)
    count = _capitalised(_flagged_clause(one, nouns))
    extreme = flagged.extreme_row(file)
    if one.is_beyond_chance:
        sentences += [f"{count}.", _beyond_chance(one), cause_sentence(one)]
    elif one.starts:
        sentences += [f"{count}.", cause_sentence(one)]
    elif not one.flagged or extreme:
        sentences.append(f"{count}.")
    elif flagged.alarms.is_new:
        sentences.append(f"{count}, but no more, and no further out, than chance explains.")
    else:  # fitted rows have shaped the limits, so a gross error among them can pass these tests
        sentences.append(f"{count}; chance alone would flag {_expected(one)}.")
    if one.starts:
        sentences += _starts(findings, one)
    elif extreme:
        name = row_in_sentence(findings, extreme.row)
        sentences += [f"The worst, {name}, is further out than chance explains.", _cause_of(extreme, one, nouns)]
    return " ".join(filter(None, sentences))


def _cause_of(outlier: Outlier, file: Verdict, nouns: Nouns) -> str:
    cause = outlier.cause
    column = named(cause.column, file.columns)
    if cause.measure == CONSTANT:
        return f"It differs in {column}, which was constant in the fit."
    if outlier.cause_share < MAIN_SHARE:
        return f"No single {nouns.variable} accounts for most of its {cause.measure}."
    part = f"{outlier.cause_share:.0%} of its {cause.measure}"
    return f"Its main cause is a {cause.direction} value of {column}, which accounts for {part}."


def _has_an_event(findings: Findings, file: int) -> bool:
    """True if the file has a sustained run or an extreme row, whatever its count of alarms."""
    return bool(findings.flagged.verdicts.files[file].starts or findings.flagged.extreme_row(file))


def _missing_data(one: Verdict, nouns: Nouns) -> list[str]:
    sentences = [f"{_capitalised(empty_columns_clause(one))}."] if one.empty_columns else []
    if one.unchecked:
        rows = f"The only {nouns.row}" if one.rows == 1 else f"{one.unchecked:,} of {counted(one.rows, nouns.row)}"
        sentences.append(f"{rows} could not be checked, for missing values.")
    return sentences


def _flagged_clause(one: Verdict, nouns: Nouns) -> str:
    noun = f"checked {nouns.row}" if one.unchecked else nouns.row
    if one.checked == 1:
        return f"the only {noun} is {'' if one.flagged else 'not '}flagged as an outlier"
    count = f"{one.flagged:,}" if one.flagged else "none"
    predicate = "are flagged as outliers" if one.flagged > 1 else "is flagged as an outlier"
    return f"{count} of the {counted(one.checked, noun)} {predicate}"


def _beyond_chance(one: Verdict) -> str:
    return f"That is more than chance explains, which would flag {_expected(one)}."


def _expected(one: Verdict) -> str:
    return f"about {one.expected:,.0f}" if one.expected >= 0.95 else "fewer than one"


def _starts(findings: Findings, one: Verdict) -> list[str]:
    first, *later = (row_in_sentence(findings, row) for row in one.starts[: 1 + LATER_STARTS])
    if not later:
        return [start_sentence(first)]
    untold = len(one.starts) - 1 - len(later)
    more = f"; and at {untold:,} more" if untold else ""
    subject = "Another starts" if len(later) == 1 else "Others start"
    return [start_sentence(first), f"{subject} at {'; at '.join(later)}{more}."]


def _capitalised(clause: str) -> str:
    return clause[0].upper() + clause[1:]
