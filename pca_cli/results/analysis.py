"""A model and the rows to use it on, whether it was fitted just now or loaded. Every command starts here."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model, Projected
from pca_cli.core.steps.categories import level_of
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.files.model_json import load_model
from pca_cli.fitting import fit_data
from pca_cli.passes import account
from pca_cli.passes.held_rows import Outsiders
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.passes.rows import Intake, Outcome, fitted_rows, read_rows
from pca_cli.settings import Fitting, MissingPolicy, Reading, Solver
from pca_cli.streams.sources import display_name
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.names import Names
from pca_cli.tables.reshaping.joining import Join, Metadata
from pca_cli.tables.scan import Gather, Result, Total, add_up
from pca_cli.tables.screening import Screen
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted

Work = Callable[[Block, Projected], Result]


class Analysis(Value):
    model: Model
    table: Table | None = None
    carried: Sequence[str] = ()
    join: Join | None = None
    covariance: Covariance | None = None  # only if the model was fitted just now
    outsiders: Outsiders = Outsiders()

    @classmethod
    def fitted(
        cls, paths: Sequence[str], reading: Reading, fitting: Fitting, solver: Solver, meta: str | None, keep: bool
    ) -> "Analysis":
        metadata = Metadata(meta, reading.encoding) if meta else None
        fit = fit_data(paths, reading, fitting, solver, metadata.id_name if metadata else None, keep)
        table = fit.columns.table
        carried = fit.columns.carried
        join = Join(metadata, table.names, carried) if metadata else None
        return cls(fit.model, table, carried, join, fit.covariance, fit.outsiders)

    @classmethod
    def loaded(cls, path: str, k: int | None, missing: MissingPolicy | None) -> "Analysis":
        model = load_model(path)
        if k and k > model.k:
            log.warning(f"The model has only {counted(model.k, 'component')}, not {k}.")
        model = model.first(k) if k else model
        model = model.with_policy(missing) if missing else model
        rule = account.RULE_NAMES.get(model.target.k, "")
        log.info(
            f"Model from {display_name(path)}: {counted(model.k, 'component')}{rule}, "
            f"of {len(model.columns):,} columns; {model.shares.sum():.1%} of the variance of {model.n_samples:,} rows."
        )
        return cls(model)

    def on(self, paths: Sequence[str], reading: Reading, meta: str | None) -> "Analysis":
        """The same model, with new rows."""
        table, carried = open_new_rows(self.model, paths, reading)
        join = Join(Metadata(meta, reading.encoding), table.names, carried) if meta else None
        return Analysis(self.model, table, carried, join)

    @property
    def rows(self) -> Table:
        assert self.table, "the command should have asked for rows"
        return self.table

    @property
    def is_saved_model(self) -> bool:
        return self.covariance is None

    @property
    def extra_names(self) -> list[str]:
        return [*self.carried, *(self.join.names if self.join else ())]

    @property
    def all_names(self) -> Names:
        return Names([*self.rows.names, *(self.join.names if self.join else ())])

    def with_aliases(self) -> "Analysis":
        """With the names from --names, for showing. A blank one keeps its id, and a repeated one gains it."""
        aliases = [level_of(self.rows.first.aliases.get(name, "")) for name in self.model.columns]
        counts = Counter(aliases)
        pairs = zip(self.model.columns, aliases, strict=True)
        shown = [name if not alias else alias if counts[alias] == 1 else f"{alias} ({name})" for name, alias in pairs]
        return replace(self, model=replace(self.model, columns=tuple(shown)))

    def covariance_of_rows(self) -> Covariance:
        if self.covariance is not None:
            return self.covariance
        summary: Summary = self.scan((), _summary, add_up, weighs=True).total
        if len(summary) < 2:
            raise PcaError(f"{self.rows.name} has fewer than two whole rows.")
        return summary.covariance()

    def number_format(self, name: str | None) -> NumberFormat:
        return self.join.metadata.numbers if self.join and name in self.join.names else self.rows.first.numbers

    def scan(
        self, text: Sequence[str], work: Work[Result], gather: Gather[Result, Total], weighs: bool = False
    ) -> Outcome[Total]:
        """Apply the model to each block, which has these columns as text, and tell what the rows held.

        Fitted rows come with any weights. With `weighs`, new ones must have them too.
        """
        model = self.model
        if weighs and model.preparation.row_weights:
            self.rows.first.locate([model.preparation.row_weights])
        screen = Screen.of(self.rows, self.carried)
        is_new = self.is_saved_model
        weighs = weighs or not self.is_saved_model
        intake = Intake(model.preparation, screen, text, join=self.join, is_new=is_new, weighs=weighs)
        outcome = read_rows(self.rows, intake, partial(_projecting, model, work), gather)
        if is_new:
            check_new_rows(model, self.rows, screen, outcome.facts)
        if self.join:
            self.join.report(outcome.facts.matches)
        return outcome

    def visit(
        self, text: Sequence[str], take: Callable[..., Any], work: Work[Any] = lambda *both: both, weighs: bool = False
    ) -> None:
        """As `scan`, in one place: `take` gets the blocks' results in order, as its arguments."""
        self.scan(text, work, lambda results, share: [take(*result) for result in results], weighs)


def _summary(block: Block, rows: Projected) -> Summary:
    block = fitted_rows("drop", replace(block, values=rows.centred))
    return Summary.of(block.values, block.row_weights)


def _projecting(model: Model, work: Work[Result], block: Block) -> Result:
    with np.errstate(over="raise"):
        try:
            return work(block, model.project(block.values))
        except FloatingPointError:
            overflow = "Some rows are so far from the model that the results overflow."
            raise PcaError(f"{overflow} Check their units.") from None
