"""The page's sentences on outliers."""

from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import Outlier
from pca_cli.results.report.nouns import Nouns
from pca_cli.wording import counted, shortened


def verdict(findings: Findings, nouns: Nouns) -> list[str]:
    flagged = findings.flagged
    if not flagged.alarms.can_judge:
        return [f"The {nouns.row}s could not be checked for outliers, since the fit has too few to set limits."]
    sentences = []
    rows = f"the {counted(flagged.checked, nouns.row)}"
    if flagged.unchecked:
        sentences.append(
            f"{flagged.unchecked:,} of {counted(flagged.rows, nouns.row)} could not be checked, for missing values."
        )
        rows = f"the other {flagged.checked:,}"
    if not flagged.count:
        return [*sentences, f"None of {rows} is flagged as an outlier."] if flagged.checked else sentences
    some = (
        f"{flagged.count:,} of {rows} {'is flagged as an outlier' if flagged.count == 1 else 'are flagged as outliers'}"
    )
    expected = f"about {flagged.expected:,.0f}" if flagged.expected >= 0.95 else "fewer than one"
    worst = flagged.beyond_chance
    if flagged.are_too_many:
        return [
            *sentences,
            f"{some}. That is more than chance explains, which would flag {expected}. {_main_cause(findings)}",
        ]
    if worst:
        cause = worst.causes.split(";")[0]
        return [
            *sentences,
            f"{some}. {row_name(findings, worst)} is further out than chance explains; its main cause is {cause}.",
        ]
    return [*sentences, f"{some}, but no more, and no further out, than chance explains."]


def row_name(findings: Findings, row: Outlier) -> str:
    return findings.points.names(row.label, row.file, row.line)


def _main_cause(findings: Findings) -> str:
    flagged = findings.flagged
    commonest = sorted(flagged.by_cause.items(), key=lambda pair: -pair[1].rows)[:3]
    told = [
        f"{shortened(cause.column, 60)} is {cause.direction} in {seen.rows:,}, "
        f"first at {seen.first.when or row_name(findings, seen.first)}"
        for cause, seen in commonest
        if seen.rows >= max(2, flagged.count / 10)
    ]
    return f"Among them, {'; '.join(told)}." if told else ""
