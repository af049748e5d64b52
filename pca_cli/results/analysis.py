"""A model and the rows to use it on. Every command, and every method of a Python caller's model, starts here."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.core.groups import NO_GROUP
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.projection import Projected
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.fit import Fit, fit_data
from pca_cli.passes.held_rows import ExcludedOutliers
from pca_cli.passes.new_rows import check_new_rows, open_new_rows, require_rows
from pca_cli.passes.preprocessing import Facts, Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.passes.stretches import warn_of_stretches
from pca_cli.results.aliases import with_names
from pca_cli.results.renaming import with_renames
from pca_cli.running.threads import one_blas_thread
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells, FloatCells
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.columns.column import Column
from pca_cli.tables.names import distinct
from pca_cli.tables.reshaping.placeholders import WithPlaceholders
from pca_cli.tables.scan import Gather, Outcome, Result, Total, add_up
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted, quoted

Work = Callable[[Block, Projected], Result]


class Analysis(Value):
    model: Model
    fit: Fit | None = None  # if the model was fitted just now, and not loaded
    dataset: Dataset | None = None
    other_columns: Sequence[str] = ()
    has_new_rows: bool = False  # as against the fitted ones
    group_columns: Mapping[str, str] = {}  # what the table calls `cluster` and `quantile`

    @classmethod
    def fitted(cls, data: Sequence[Any], plan: FitPlan, keep: bool = False, names: Sequence[str] = ()) -> "Analysis":
        """Set `keep` if the rows will be read again at once. `names` are for the columns of a bare array."""
        if plan.fitting.matrix:
            from pca_cli.passes.matrices import fit_matrix

            fit, dataset = fit_matrix(data, plan)
            return cls(fit.model, fit, dataset).with_aliases(plan.reading)
        fit, columns = fit_data(data, plan, keep or bool(plan.reading.rename), names)
        analysis = cls(fit.model, fit, columns.dataset, list(columns.roles))
        return analysis._with_group_columns().with_aliases(plan.reading)

    def on_new_rows(self, data: Sequence[Any], reading: ReadSettings) -> "Analysis":
        dataset, other_columns = open_new_rows(self.model, data, reading)
        return replace(self, dataset=dataset, other_columns=other_columns, has_new_rows=True)._with_group_columns()

    def updated(self, data: Sequence[Any], reading: ReadSettings) -> "Analysis":
        """Return the analysis that one fit of the model's rows and these rows would give."""
        from pca_cli.passes.updating import update_model

        fit = update_model(self.calibrated_model(), data, reading)
        analysis = Analysis(fit.model, fit)
        is_piped = any(isinstance(one, str) and one == "-" for one in (*data, reading.meta))
        if reading.rename and not is_piped:  # only the rows have the other columns and their levels
            return replace(analysis, model=analysis.on_new_rows(data, reading).with_aliases(reading).model)
        return analysis.with_aliases(reading)

    def _with_group_columns(self) -> "Analysis":
        usual = self.model.groups.names
        if not usual:
            return self
        names = distinct(usual, taken=self.table.names)
        for taken, name in zip(usual, names, strict=True):
            if name != taken:
                log.warning(f"The data has a column {quoted(taken)} already, so the new one is {quoted(name)}.")
        dataset = replace(self.data, table=WithPlaceholders(self.table, names))
        return replace(
            self,
            dataset=dataset,
            other_columns=[*self.other_columns, *names],
            group_columns=dict(zip(usual, names, strict=True)),
        )

    def adjusted(self, k: int | None, missing: MissingPolicy | None) -> "Analysis":
        """With fewer components, or another policy for gaps."""
        model = self.model
        if k and k > model.k:
            log.warning(f"The model has only {counted(model.k, 'component')}, not {k}.")
        model = model.first(k) if k else model
        model = model.with_policy(missing) if missing else model
        lost = [name for name in self.model.groups.names if name not in model.groups.names]
        if lost:
            log.warning(
                f"The groups rest on all {self.model.k} components, so with {k} there is no {' or '.join(lost)}."
            )
        if self.model.renames.components and not model.renames.components:
            log.warning(f"With {k} components the rotation is done again, so the model's names for them are not used.")
        gone = [self.group_columns.get(name) for name in lost]
        return replace(self, model=model, other_columns=[name for name in self.other_columns if name not in gone])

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
        warn_of_stretches(calibrator.stretches, self.fit.table)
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
    def excluded_outliers(self) -> ExcludedOutliers:
        return self.fit.excluded_outliers if self.fit and not self.has_new_rows else ExcludedOutliers()

    def columns(self, names: Sequence[str]) -> dict[str, Column]:
        """These columns, with their types confirmed. For a large table, that may take a pass."""
        inputs = self.model.preparation.inputs
        # The cells of an analysed column are checked to be numbers anyway.
        unsure = [name for name in names if name not in inputs or self.table.column(name).may_be_groups]
        self.data.confirm_types(unsure, inputs)
        return {name: self.table.column(name) for name in names}

    def with_aliases(self, reading: ReadSettings) -> "Analysis":
        """With the names that --names and --rename ask for, if any."""
        model = with_names(self.model, reading, self.dataset.table.schema if self.dataset else None)
        model = with_renames(
            model, reading.rename, self.dataset, self.other_columns, self.group_columns, self.has_new_rows
        )
        return replace(self, model=model)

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
        self, others: Sequence[str], work: Work[Result], gather: Gather[Result, Total], weighs: bool = False
    ) -> Outcome[Total]:
        """Apply the model to each block, which has these other columns as cells, and tell what the rows held.

        Fitted rows come with any weights. With `weighs`, new ones must have them too.
        """
        model = self.model
        require_rows(model)
        weighs = weighs or not self.has_new_rows
        preprocessing = Preprocessing(model.preparation, others, is_new=self.has_new_rows, weighs=weighs)
        self.table.locate(list(filter(None, [preprocessing.weight_column])))
        group_columns = {usual: name for usual, name in self.group_columns.items() if name in others}
        outcome = read_rows(
            self.data, preprocessing.for_projecting, partial(_project_block, model, group_columns, work), gather
        )
        if self.has_new_rows:
            check_new_rows(model, self.data, Facts(outcome.notes))
        else:
            self.table.log_summary(outcome.notes)
        return outcome

    def visit(
        self,
        others: Sequence[str],
        take: Callable[..., Any],
        work: Work[Any] = lambda *both: both,
        weighs: bool = False,
    ) -> Facts:
        """As `scan`, in one place: `take` gets the blocks' results in order, as its arguments."""
        return Facts(
            self.scan(others, work, lambda results, share: [take(*result) for result in results], weighs).notes
        )


def _summary(block: Block, rows: Projected) -> Summary:
    block = fitted_rows("drop", replace(block, values=rows.centred))
    return Summary.of(block.values, block.row_weights)


def _with_groups(model: Model, columns: Mapping[str, str], block: Block, rows: Projected) -> Block:
    for usual, numbers in zip(model.groups.names, model.groups.numbers(rows.scores), strict=True):
        if usual in columns:
            block = block.with_cells({columns[usual]: _as_cells(numbers)})
    return block


def _as_cells(groups: Indices) -> Cells:
    return FloatCells(np.where(groups == NO_GROUP, np.nan, groups), PLAIN)


def _project_block(model: Model, group_columns: Mapping[str, str], work: Work[Result], block: Block) -> Result:
    with np.errstate(over="raise"):
        try:
            rows = Projected(model.decomposition, block.rows, model.preparation.missing, block.is_void)
            return work(_with_groups(model, group_columns, block, rows) if group_columns else block, rows)
        except FloatingPointError:
            overflow = "Some rows are so far from the model that the results overflow."
            raise PcaError(f"{overflow} Check their units.") from None
