"""The first pass over a table also settles its columns and its doubts, whatever else it is run for."""

from collections.abc import Callable
from typing import TypeVar

from pca_cli.errors import PcaError
from pca_cli.passes.intake import Facts, Intake
from pca_cli.passes.roles import ColumnRoles
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.gaps import gappiest
from pca_cli.tables.doubts.registry import doubts_of_head, doubts_of_pass
from pca_cli.tables.reshaping.screening import Profiles
from pca_cli.tables.scan import Outcome, Total
from pca_cli.values import replace
from pca_cli.wording import counted

Result = TypeVar("Result")


class _MisledError(Exception):
    """The head gave some column another role than the whole table does."""


class Settling:
    def __init__(self, columns: ColumnRoles, missing: MissingPolicy, is_guess: bool = True) -> None:
        self.columns = columns
        self.units: dict[str, str] = {}
        self._missing = missing
        self._is_guess = is_guess
        self._is_settled = False

    @classmethod
    def run(cls, guessed: ColumnRoles, missing: MissingPolicy, passes: Callable[["Settling"], Result]) -> Result:
        """The passes begin again if the head has misled."""
        settling = cls(guessed, missing)
        try:
            return passes(settling)
        except _MisledError:
            return passes(cls(settling.columns, missing, is_guess=False))

    def read(self, intake: Intake, read: Callable[[Intake], Outcome[Total]]) -> Outcome[Total]:
        if self._is_settled:
            return read(intake)
        guessed = self.columns
        dataset = guessed.dataset
        head_doubts = doubts_of_head(guessed.head_evidence)
        try:
            outcome = read(replace(intake, profiled=guessed.watched if self._is_guess else ()))
            self.columns = guessed.settled((outcome.notes.get(Profiles) or Profiles({})).by_name)
        except PcaError:
            stop_for(head_doubts, dataset.reading.accept)  # a table that is not what it seems explains its faults
            raise
        if self.columns.analysed != guessed.analysed:
            raise _MisledError
        self._is_settled = True
        dataset.table.tell(outcome.notes)
        facts = Facts(outcome.notes)
        evidence = facts.evidence(dataset.table, replace(intake.preparation, missing=self._missing))
        stop_for([*head_doubts, *doubts_of_pass(evidence)], dataset.reading.accept)
        self.require_two_rows(facts, intake)
        self.columns.require_two()
        if not self.columns.is_long_form:  # where one column holds the values of every variable
            self.units = outcome.notes[Units].settled(intake.preparation.inputs)
        return outcome

    def require_two_rows(self, facts: Facts, intake: Intake) -> None:
        table = self.columns.dataset.table
        rows = facts.rows - facts.dropped
        if intake.preparation.difference and rows == 2:
            raise PcaError(f"The two rows of {table.name} give one difference, and PCA needs two. Give more rows.")
        if rows >= 2:
            return
        problem = f"{table.name} has {counted(rows, 'row')} of data, and PCA needs two."
        if facts.dropped:
            columns = gappiest(intake.preparation.sources, facts.gaps)
            raise PcaError(
                f"{problem} {facts.dropped:,} were dropped for missing cells in {columns}. "
                "Leave those columns out with --exclude, or use --missing mean."
            )
        remedy = "Check --skip-rows and --no-header" if table.outline.has_layout else "Give more rows"
        if table.outline.is_grouped:
            remedy = "Check --by"
        raise PcaError(f"{problem} It was read as: {table.outline.description}. {remedy}.")
