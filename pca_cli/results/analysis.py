"""A model and the rows to use it on. Every command, and every method of a Python caller's model, starts here."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.projection import Projected
from pca_cli.core.steps.levels import level_of
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.fits import Fit, fit_data
from pca_cli.passes.held_rows import Outsiders
from pca_cli.passes.intake import Facts, Intake, fitted_rows, read_rows
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import Gather, Outcome, Result, Total, add_up
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted

Work = Callable[[Block, Projected], Result]


class Analysis(Value):
    model: Model
    fit: Fit | None = None  # if the model was fitted just now, and not loaded
    dataset: Dataset | None = None
    carried: Sequence[str] = ()
    has_new_rows: bool = False  # as against the fitted ones

    @classmethod
    def fitted(cls, data: Sequence[Any], plan: FitPlan, keep: bool = False) -> "Analysis":
        """Set `keep` if the rows will be read again at once."""
        fit, columns = fit_data(data, plan, keep)
        return cls(fit.model, fit, columns.dataset, columns.carried)

    def on_new_rows(self, data: Sequence[Any], reading: Reading) -> "Analysis":
        dataset, carried = open_new_rows(self.model, data, reading)
        return replace(self, dataset=dataset, carried=carried, has_new_rows=True)

    def adjusted(self, k: int | None, missing: MissingPolicy | None) -> "Analysis":
        """With fewer components, or another policy for gaps."""
        model = self.model
        if k and k > model.k:
            log.warning(f"The model has only {counted(model.k, 'component')}, not {k}.")
        model = model.first(k) if k else model
        model = model.with_policy(missing) if missing else model
        return replace(self, model=model)

    def calibrated_model(self) -> Model:
        if self.model.monitoring or not self.fit:
            return self.model
        return replace(self.model, monitoring=self.monitoring(for_new_rows=True))

    def monitoring(self, for_new_rows: bool) -> Monitoring:
        if self.fit is None:
            assert self.model.monitoring, "a saved model is calibrated"
            return self.model.monitoring
        calibrator = self.fit.calibrator
        with one_blas_thread:
            monitoring = calibrator.for_new_rows if for_new_rows else calibrator.for_fitted_rows
        return monitoring.first(self.model.k, calibrator.fit.explained_variance)

    @property
    def data(self) -> Dataset:
        require(self.dataset, "This needs rows, and a saved model holds none. Give it the data.")
        assert self.dataset
        return self.dataset

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def covariance(self) -> Covariance | None:
        """Of the fitted rows, if those are the rows at hand."""
        return self.fit.calibrator.covariance if self.fit and not self.has_new_rows else None

    @property
    def outsiders(self) -> Outsiders:
        return self.fit.outsiders if self.fit and not self.has_new_rows else Outsiders()

    def with_aliases(self) -> "Analysis":
        """With the names that --names asks for, if any. A blank one keeps its id, and a repeated one gains it."""
        wanted = self.dataset and self.dataset.reading.names
        if not wanted:
            return self
        schema = self.table.schema
        columns = self.model.preparation.columns
        labels = [level_of(schema[name].label) for name in columns]
        require(
            schema.transposed_from or (wanted.lower() == "label" and any(labels)),
            "--names takes a column of the file under --transpose, or `label` for a file whose variables have labels.",
        )
        counts = Counter(labels)
        aliases = (
            label if counts[label] == 1 else f"{label} ({name})" for name, label in zip(columns, labels, strict=True)
        )
        shown = tuple(
            alias if label and alias else name for name, label, alias in zip(columns, labels, aliases, strict=True)
        )
        return replace(self, model=replace(self.model, aliases=shown))

    def covariance_of_rows(self) -> Covariance:
        """Cells that were filled from the components would pass for evidence of them, so those hold the mean."""
        if self.model.preparation.missing == "iterative":
            return replace(self.adjusted(None, "mean"), fit=None).covariance_of_rows()
        if self.covariance is not None:
            return self.covariance
        summary: Summary = self.scan((), _summary, add_up, weighs=True).total
        if len(summary) < 2:
            raise PcaError(f"{self.table.name} has fewer than two whole rows.")
        return summary.covariance()

    def scan(
        self, text: Sequence[str], work: Work[Result], gather: Gather[Result, Total], weighs: bool = False
    ) -> Outcome[Total]:
        """Apply the model to each block, which has these columns as text, and tell what the rows held.

        Fitted rows come with any weights. With `weighs`, new ones must have them too.
        """
        model = self.model
        intake = Intake(model.preparation, text, is_new=self.has_new_rows, weighs=weighs or not self.has_new_rows)
        self.table.locate(list(filter(None, [intake.weight_column])))
        outcome = read_rows(self.data, intake, partial(_project_block, model, work), gather)
        if self.has_new_rows:
            check_new_rows(model, self.data, Facts(outcome.notes))
        else:
            self.table.tell(outcome.notes)
        return outcome

    def visit(
        self, text: Sequence[str], take: Callable[..., Any], work: Work[Any] = lambda *both: both, weighs: bool = False
    ) -> Facts:
        """As `scan`, in one place: `take` gets the blocks' results in order, as its arguments."""
        return Facts(self.scan(text, work, lambda results, share: [take(*result) for result in results], weighs).notes)


def _summary(block: Block, rows: Projected) -> Summary:
    block = fitted_rows("drop", replace(block, values=rows.centred))
    return Summary.of(block.values, block.row_weights)


def _project_block(model: Model, work: Work[Result], block: Block) -> Result:
    with np.errstate(over="raise"):
        try:
            return work(block, Projected.of(model.decomposition, block.values, model.preparation.missing))
        except FloatingPointError:
            overflow = "Some rows are so far from the model that the results overflow."
            raise PcaError(f"{overflow} Check their units.") from None
