"""The verdicts of `project`: their log messages, the JSON of --summary, and the check of --max-outliers."""

import math
from collections.abc import Sequence
from typing import Any

from pca_cli import log
from pca_cli.core.monitoring.limits import Limits
from pca_cli.errors import CheckFailedError
from pca_cli.passes.verdicts import (
    Verdict,
    Verdicts,
    cause_sentence,
    empty_columns_clause,
    no_rows_clause,
    start_sentence,
)
from pca_cli.results.alarms import Alarms
from pca_cli.values import Value
from pca_cli.wording import counted, listed, option

MAX_CAUSES = 5  # for each file in the summary
MAX_MESSAGES = 10  # the limit on the failures in one error, and on the sentences in one warning


class OutlierCheck(Value):
    """The limits and the verdicts of one run, which together decide whether the run passes --max-outliers."""

    alarms: Alarms
    verdicts: Verdicts

    def log_summary(self) -> None:
        """Log how many rows were flagged, and warn of rows and columns that could not be checked."""
        total = self.verdicts.total
        if not self.alarms.can_judge:
            return
        counts = {"T2": total.over_t2, "Q": total.over_q}
        exceedances = [
            f"{counts[name]:,} with {name} over {limit:.6g}"
            for name, limit in _limits_by_name(self.alarms.usual_limits).items()
            if limit is not None
        ]
        excluded_clause = ""
        if self.alarms.outside_limits:
            limits = (
                f"{name} {limit:.6g}" for name, limit in _limits_by_name(self.alarms.outside_limits).items() if limit
            )
            excluded_clause = f"; for rows left out of the fit, the limits are {' and '.join(limits)}"
        log.info(
            f"Flagged {total.flagged:,} of {counted(total.checked, 'row')} ({total.flagged_share:.1%}): "
            f"{' and '.join(exceedances)}{excluded_clause} (alpha {self.alarms.alpha:g})."
        )
        if total.unchecked:
            log.warning(
                f"{total.unchecked:,} of {counted(total.rows, 'row')} could not be checked, because of missing values."
            )
        _warn_of_empty_columns(self.verdicts.files)

    def summary(self) -> dict[str, Any]:
        """Return the JSON document of --summary."""
        files = [
            {
                "source": verdict.source,
                "rows": verdict.rows,
                "unchecked": verdict.unchecked,
                "over_T2": verdict.over_t2,
                "over_Q": verdict.over_q,
                "flagged": verdict.flagged,
                "causes": [cause._asdict() for cause in verdict.causes[:MAX_CAUSES]],
                "beyond_chance": verdict.is_beyond_chance,
                "empty_columns": verdict.empty_columns,
                "start": _start_record(verdict),
            }
            for verdict in self.verdicts.files
        ]
        return {"alpha": self.alarms.alpha, "limits": _limits_by_name(self.alarms.usual_limits), "files": files}

    def check(self, max_share: float) -> None:
        """Raise CheckFailedError if more than `max_share` of the rows are flagged or could not be checked.

        The limit applies to all the rows together. It also applies to each file, with an allowance for chance. A file
        with no rows or with an empty column always fails.
        """
        cannot_pass = f"{option('max_outliers')} cannot pass, since"
        if not self.alarms.can_judge:
            raise CheckFailedError(f"{cannot_pass} there are no limits to check.")
        files = self.verdicts.files
        total = self.verdicts.total
        is_total_over = total.failing_rows > max_share * total.rows
        failures = []
        if is_total_over and len(files) > 1:
            failures.append(f"In all the files together, {self._describe_excess(total, max_share)}")
        elif is_total_over:
            failures.append(self._describe_excess(files[0], max_share))
        for verdict in files:
            if not verdict.rows:
                failures.append(f"{cannot_pass} {no_rows_clause(verdict)} in {verdict.source}.")
            if verdict.empty_columns:
                failures.append(f"{cannot_pass} {empty_columns_clause(verdict)} in {verdict.source}.")
            if len(files) > 1 and verdict.exceeds_share(max_share, len(files)):
                failures.append(f"In {verdict.source}, {self._describe_excess(verdict, max_share)}")
        if failures:
            unlisted = len(failures) - MAX_MESSAGES
            if unlisted > 0:
                failures[MAX_MESSAGES:] = [f"The list of failures ends here, and leaves out {unlisted:,} more."]
            raise CheckFailedError(*failures)

    def _describe_excess(self, verdict: Verdict, max_share: float) -> str:
        """Return the message for too many failing rows, with their main causes and the row where they start."""
        count = verdict.failing_rows
        text = f"{count:,} of {counted(verdict.rows, 'row')} ({count / verdict.rows:.1%}) "
        if not verdict.unchecked:
            text += "is flagged" if count == 1 else "are flagged"
        elif not verdict.flagged:
            text += "could not be checked"
        else:
            text += f"fail, with {verdict.flagged:,} flagged and {verdict.unchecked:,} that could not be checked"
        text += f": more than {option('max_outliers', max_share, quote=lambda _: format(max_share, 'g'))}."
        start = start_sentence(str(verdict.start)) if verdict.start else ""
        return " ".join(filter(None, [text, cause_sentence(verdict), start]))


def _warn_of_empty_columns(verdicts: Sequence[Verdict]) -> None:
    """Give one warning for all the files with empty columns. Files that lack the same columns share a sentence."""
    sources_by_clause: dict[str, list[str]] = {}
    for verdict in verdicts:
        if verdict.empty_columns:
            sources_by_clause.setdefault(empty_columns_clause(verdict), []).append(verdict.source)
    sentences = [
        f"In {listed(sources, MAX_MESSAGES, whole=True)}, {clause}." for clause, sources in sources_by_clause.items()
    ]
    unlisted = sum(map(len, list(sources_by_clause.values())[MAX_MESSAGES:]))
    if unlisted:
        sentences[MAX_MESSAGES:] = [f"Columns are also empty in {counted(unlisted, 'other file')}."]
    if sentences:
        log.warning(" ".join(sentences))


def _start_record(verdict: Verdict) -> dict[str, Any] | None:
    """Return the row at which a file's fault starts, as JSON data, or None if no start was found."""
    row = verdict.start
    if row is None:
        return None
    return {"row": row.number, "label": row.label or None, "place": row.origin.line_name(row.line)}


def _limits_by_name(limits: Limits) -> dict[str, float | None]:
    """Map "T2" and "Q" to their limits, with None for a limit that could not be set."""
    return {name: limit if limit < math.inf else None for name, limit in zip(("T2", "Q"), limits, strict=True)}
