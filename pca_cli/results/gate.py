"""The verdicts on each file's rows: their account, their summary, and the check of --max-outliers."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.statistics.distributions import binomial_tail
from pca_cli.errors import CheckFailedError
from pca_cli.results.alarms import Alarms
from pca_cli.results.causes import Causes
from pca_cli.values import Sum, Value
from pca_cli.wording import counted, listed, option

MAIN_CAUSES = 5
BY_CHANCE = 0.01  # that any good file of several fails by itself


class Verdicts(Sum):
    rows: int = 0
    unchecked: int = 0
    over_t2: int = 0
    over_q: int = 0
    flagged: int = 0
    causes: Counter[tuple[int, bool]] = Counter()  # flagged rows, by their main column and whether it is high

    @classmethod
    def of(cls, excess: Matrix, causes: Causes) -> "Verdicts":
        columns = causes.main_columns
        are_high = causes.parts[np.arange(len(columns)), columns] > 0
        over_t2, over_q = (excess > 1).sum(axis=0).tolist()
        unchecked = int(np.isnan(excess).any(axis=1).sum())
        main_causes = Counter(zip(columns.tolist(), are_high.tolist(), strict=True))
        return cls(len(excess), unchecked, over_t2, over_q, len(causes.rows), main_causes)

    @property
    def checked(self) -> int:
        return self.rows - self.unchecked

    @property
    def failing(self) -> int:
        return self.flagged + self.unchecked


class FileVerdicts(Sum):
    by_file: dict[int, Verdicts] = {}


class Gate(Value):
    alarms: Alarms
    columns: Sequence[str]
    sources: Sequence[str]
    verdicts: FileVerdicts

    @property
    def files(self) -> list[tuple[str, Verdicts]]:
        return [(source, self.verdicts.by_file.get(number, Verdicts())) for number, source in enumerate(self.sources)]

    @property
    def total(self) -> Verdicts:
        return sum(self.verdicts.by_file.values(), Verdicts())

    def tell(self) -> None:
        total = self.total
        if not self.alarms.can_judge:
            return
        counts = {"T2": total.over_t2, "Q": total.over_q}
        overs = [
            f"{counts[name]:,} with {name} over {limit:.6g}"
            for name, limit in _named(self.alarms.usual).items()
            if limit is not None
        ]
        outside = ""
        if self.alarms.for_outsiders:
            limits = (f"{name} {limit:.6g}" for name, limit in _named(self.alarms.for_outsiders).items() if limit)
            outside = f"; outside the fit, the limits are {' and '.join(limits)}"
        share = total.flagged / max(total.checked, 1)
        log.info(
            f"Flagged {total.flagged:,} of {counted(total.checked, 'row')} ({share:.1%}): "
            f"{' and '.join(overs)}{outside} (alpha {self.alarms.alpha:g})."
        )
        if total.unchecked:
            log.warning(f"{total.unchecked:,} of {counted(total.rows, 'row')} could not be checked, for missing cells.")

    def summary(self) -> dict[str, Any]:
        files = [
            {
                "source": source,
                "rows": verdicts.rows,
                "unchecked": verdicts.unchecked,
                "over_T2": verdicts.over_t2,
                "over_Q": verdicts.over_q,
                "flagged": verdicts.flagged,
                "causes": self._main_causes(verdicts),
            }
            for source, verdicts in self.files
        ]
        return {"alpha": self.alarms.alpha, "limits": _named(self.alarms.usual), "files": files}

    def check(self, most: float) -> None:
        """All the rows together must be within the share, and so must each file, but for chance."""
        empty = [source for source, verdicts in self.files if not verdicts.rows]
        if empty or not self.alarms.can_judge:
            absent = f"rows in {listed(empty)}" if empty else "limits"
            raise CheckFailedError(f"{option('max_outliers')} cannot pass, since there are no {absent} to check.")
        total = self.total
        failures = [self._failure(source, one, most) for source, one in self.files if self._is_over(one, most)]
        if total.failing > most * total.rows:
            failures = [self._failure("", total, most), *(failures if len(self.sources) > 1 else [])]
        if failures:
            raise CheckFailedError(*failures[:10])

    def _is_over(self, verdicts: Verdicts, most: float) -> bool:
        if verdicts.unchecked > most * verdicts.rows:  # chance has no part in that
            return True
        worth = self.alarms.row_worth
        tail = binomial_tail(verdicts.failing * worth, verdicts.rows * worth, most)
        return verdicts.failing > most * verdicts.rows and tail < BY_CHANCE / len(self.sources)

    def _failure(self, source: str, verdicts: Verdicts, most: float) -> str:
        share = verdicts.failing / verdicts.rows
        text = f"{verdicts.failing:,} of {counted(verdicts.rows, 'row')} ({share:.1%}) are outliers"
        if verdicts.unchecked:
            text += f", counting {verdicts.unchecked:,} that could not be checked"
        text += f": more than {option('max_outliers', most, quote=lambda _: format(most, 'g'))}."
        causes = [f"{one['column']} {one['direction']} ({one['rows']:,})" for one in self._main_causes(verdicts)[:3]]
        if causes:
            text += f" The main causes are: {', '.join(causes)}."
        return f"In {source}, {text}" if source else text

    def _main_causes(self, verdicts: Verdicts) -> list[dict[str, Any]]:
        commonest = sorted(verdicts.causes.items(), key=lambda cause: (-cause[1], cause[0]))[:MAIN_CAUSES]
        return [
            {"column": self.columns[column], "direction": "high" if is_high else "low", "rows": rows}
            for (column, is_high), rows in commonest
        ]


def _named(limits: Limits) -> dict[str, float | None]:
    return {name: limit if limit < math.inf else None for name, limit in zip(("T2", "Q"), limits, strict=True)}
