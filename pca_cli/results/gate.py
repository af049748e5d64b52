"""The verdicts of `project`: their log, their summary, and the check of --max-outliers."""

import math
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
from pca_cli.wording import counted, option

MAIN_CAUSES = 5
MOST_MESSAGES = 10


class Gate(Value):
    alarms: Alarms
    verdicts: Verdicts

    def log_summary(self) -> None:
        total = self.verdicts.total
        if not self.alarms.can_judge:
            return
        counts = {"T2": total.over_t2, "Q": total.over_q}
        overs = [
            f"{counts[name]:,} with {name} over {limit:.6g}"
            for name, limit in _named(self.alarms.usual).items()
            if limit is not None
        ]
        outside = ""
        if self.alarms.for_excluded_outliers:
            limits = (
                f"{name} {limit:.6g}" for name, limit in _named(self.alarms.for_excluded_outliers).items() if limit
            )
            outside = f"; outside the fit, the limits are {' and '.join(limits)}"
        log.info(
            f"Flagged {total.flagged:,} of {counted(total.checked, 'row')} ({total.flagged_share:.1%}): "
            f"{' and '.join(overs)}{outside} (alpha {self.alarms.alpha:g})."
        )
        if total.unchecked:
            log.warning(f"{total.unchecked:,} of {counted(total.rows, 'row')} could not be checked, for missing cells.")
        for verdict in [one for one in self.verdicts.files if one.empty_columns][:MOST_MESSAGES]:
            log.warning(f"In {verdict.source}, {empty_columns_clause(verdict)}.")

    def summary(self) -> dict[str, Any]:
        files = [
            {
                "source": verdict.source,
                "rows": verdict.rows,
                "unchecked": verdict.unchecked,
                "over_T2": verdict.over_t2,
                "over_Q": verdict.over_q,
                "flagged": verdict.flagged,
                "causes": [cause._asdict() for cause in verdict.causes[:MAIN_CAUSES]],
                "beyond_chance": verdict.is_beyond_chance,
                "empty_columns": verdict.empty_columns,
                "start": _start(verdict),
            }
            for verdict in self.verdicts.files
        ]
        return {"alpha": self.alarms.alpha, "limits": _named(self.alarms.usual), "files": files}

    def check(self, most: float) -> None:
        """All the rows together must be within the share, and so must each file, but for chance."""
        cannot_pass = f"{option('max_outliers')} cannot pass, since"
        if not self.alarms.can_judge:
            raise CheckFailedError(f"{cannot_pass} there are no limits to check.")
        files = self.verdicts.files
        total = self.verdicts.total
        is_total_over = total.failing_rows > most * total.rows
        failures = [self._too_many(total if len(files) > 1 else files[0], most)] if is_total_over else []
        for verdict in files:
            if not verdict.rows:
                failures.append(f"{cannot_pass} {no_rows_clause(verdict)} in {verdict.source}.")
            if verdict.empty_columns:
                failures.append(f"{cannot_pass} {empty_columns_clause(verdict)} in {verdict.source}.")
            if len(files) > 1 and verdict.is_over(most, len(files)):
                failures.append(f"In {verdict.source}, {self._too_many(verdict, most)}")
        if failures:
            raise CheckFailedError(*failures[:MOST_MESSAGES])

    def _too_many(self, verdict: Verdict, most: float) -> str:
        count = verdict.failing_rows
        text = f"{count:,} of {counted(verdict.rows, 'row')} ({count / verdict.rows:.1%}) "
        if not verdict.unchecked:
            text += "is an outlier" if count == 1 else "are outliers"
        elif not verdict.flagged:
            text += "could not be checked"
        else:
            text += f"fail, with {verdict.flagged:,} flagged and {verdict.unchecked:,} that could not be checked"
        text += f": more than {option('max_outliers', most, quote=lambda _: format(most, 'g'))}."
        start = start_sentence(str(verdict.start)) if verdict.start else ""
        return " ".join(filter(None, [text, cause_sentence(verdict), start]))


def _start(verdict: Verdict) -> dict[str, Any] | None:
    row = verdict.start
    if row is None:
        return None
    return {"row": row.number, "label": row.label or None, "place": row.origin.line_name(row.line)}


def _named(limits: Limits) -> dict[str, float | None]:
    return {name: limit if limit < math.inf else None for name, limit in zip(("T2", "Q"), limits, strict=True)}
