"""A model together with the rows to apply it to. Every command and every Python call starts here."""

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
from pca_cli.passes.far_segments import warn_of_far_segments
from pca_cli.passes.fit import Fit, fit_data
from pca_cli.passes.held_rows import ExcludedOutliers
from pca_cli.passes.new_rows import check_new_rows, open_new_rows, require_rows
from pca_cli.passes.preprocessing import PassCounts, Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.results.aliases import with_column_aliases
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

Work = Callable[[Block, Projected], Result]  # what a pass computes from each block and its projection


class Analysis(Value):
    """A model, and optionally a dataset: either the rows that were fitted or new rows."""

    model: Model
    fit: Fit | None = None  # None if the model was loaded from a file
    dataset: Dataset | None = None
    other_columns: Sequence[str] = ()  # the columns of the data that are not analysed
    has_new_rows: bool = False  # False if `dataset` holds the rows that were fitted
    group_columns: Mapping[str, str] = {}  # maps `cluster` and `quantile` to their names in the table

    @classmethod
    def fitted(
        cls, data: Sequence[Any], plan: FitPlan, will_reread: bool = False, names: Sequence[str] = ()
    ) -> "Analysis":
        """Fit a model to `data`, and return it together with those rows.

        Set `will_reread` if the rows will be read again at once. `names` gives the column names of a bare array.
        """
        if plan.fitting.matrix:
            from pca_cli.passes.matrices import fit_matrix

            fit, dataset = fit_matrix(data, plan)
            return cls(fit.model, fit, dataset).with_display_names(plan.reading)
        fit, columns = fit_data(data, plan, will_reread or bool(plan.reading.rename), names)
        analysis = cls(fit.model, fit, columns.dataset, list(columns.roles))
        return analysis._with_group_columns().with_display_names(plan.reading)

    def on_new_rows(self, data: Sequence[Any], reading: ReadSettings) -> "Analysis":
        """Return an analysis that applies the same model to `data`."""
        dataset, other_columns = open_new_rows(self.model, data, reading)
        return replace(self, dataset=dataset, other_columns=other_columns, has_new_rows=True)._with_group_columns()

    def updated(self, data: Sequence[Any], reading: ReadSettings) -> "Analysis":
        """Return the analysis that one fit of the model's rows and these rows would give."""
        from pca_cli.passes.updating import update_model

        fit = update_model(self.calibrated_model(), data, reading)
        analysis = Analysis(fit.model, fit)
        is_piped = any(isinstance(source, str) and source == "-" for source in (*data, reading.meta))
        if reading.rename and not is_piped:  # --rename may name other columns or levels, which need the rows
            return replace(analysis, model=analysis.on_new_rows(data, reading).with_display_names(reading).model)
        return analysis.with_display_names(reading)

    def _with_group_columns(self) -> "Analysis":
        """Add placeholder columns for the model's clusters and quantiles, which `scan` fills in from the scores."""
        default_names = self.model.groups.names
        if not default_names:
            return self
        names = distinct(default_names, taken=self.table.names)
        for default, name in zip(default_names, names, strict=True):
            if name != default:
                log.warning(f"The data has a column {quoted(default)} already, so the new one is {quoted(name)}.")
        dataset = replace(self.data, table=WithPlaceholders(self.table, names))
        return replace(
            self,
            dataset=dataset,
            other_columns=[*self.other_columns, *names],
            group_columns=dict(zip(default_names, names, strict=True)),
        )

    def with_overrides(self, k: int | None, missing: MissingPolicy | None) -> "Analysis":
        """Return the analysis with only `k` components, or with another policy for missing values, if given."""
        model = self.model
        if k and k > model.k:
            log.warning(f"The model has only {counted(model.k, 'component')}, not {k}.")
        model = model.first(k) if k else model
        model = model.with_policy(missing) if missing else model
        lost_groups = [name for name in self.model.groups.names if name not in model.groups.names]
        if lost_groups:
            log.warning(
                f"The groups were found from all {self.model.k} components, "
                f"so with only {k} there is no {' or '.join(lost_groups)} column."
            )
        if self.model.renames.components and not model.renames.components:
            log.warning(f"The rotation is redone for {k} components, so the model's component names are not used.")
        lost_columns = [self.group_columns.get(name) for name in lost_groups]
        return replace(
            self, model=model, other_columns=[name for name in self.other_columns if name not in lost_columns]
        )

    def calibrated_model(self) -> Model:
        """Return the model with its calibration for new rows, which it needs before it can be saved."""
        if self.model.monitoring or not self.fit:
            return self.model
        return replace(self.model, monitoring=self.monitoring(for_new_rows=True))

    def monitoring(self, for_new_rows: bool) -> Monitoring:
        """Return the statistics that set the limits on T² and Q, for new rows or for the fitted rows."""
        if self.fit is None:
            assert self.model.monitoring, "a saved model is calibrated"
            return self.model.monitoring
        calibrator = self.fit.calibrator
        with one_blas_thread:
            monitoring = calibrator.for_new_rows if for_new_rows else calibrator.for_fitted_rows
        warn_of_far_segments(calibrator.segments, self.fit.table)
        return monitoring.first(self.model.k, calibrator.fit.explained_variance)

    @property
    def data(self) -> Dataset:
        """The dataset. Asking for it is an error if the analysis has only a saved model."""
        require(self.dataset, "This needs rows, and a saved model holds none. Give it the data.")
        assert self.dataset
        return self.dataset

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def covariance(self) -> Covariance | None:
        """The covariance from the fit, or None unless the analysis holds the fitted rows."""
        return self.fit.calibrator.covariance if self.fit and not self.has_new_rows else None

    @property
    def excluded_outliers(self) -> ExcludedOutliers:
        """The rows that a robust fit left out. There are none unless the analysis holds the fitted rows."""
        return self.fit.excluded_outliers if self.fit and not self.has_new_rows else ExcludedOutliers()

    def columns(self, names: Sequence[str]) -> dict[str, Column]:
        """Return the named columns with their types confirmed. For a large table, that may take a pass."""
        inputs = self.model.preparation.inputs
        # The cells of an analysed column are checked to be numbers anyway.
        unconfirmed = [name for name in names if name not in inputs or self.table.column(name).may_be_groups]
        self.data.confirm_types(unconfirmed, inputs)
        return {name: self.table.column(name) for name in names}

    def with_display_names(self, reading: ReadSettings) -> "Analysis":
        """Return the analysis with the names that --names and --rename ask for, if any."""
        model = with_column_aliases(self.model, reading, self.dataset.table.schema if self.dataset else None)
        model = with_renames(
            model, reading.rename, self.dataset, self.other_columns, self.group_columns, self.has_new_rows
        )
        return replace(self, model=model)

    def covariance_of_rows(self) -> Covariance:
        """Return the covariance of the analysis's rows, reading them if the fit does not supply it.

        Values that were imputed from the components would look like evidence for those components. So under --missing
        iterative, missing values are replaced by the column's mean here.
        """
        if self.model.preparation.missing == "iterative":
            return replace(self.with_overrides(None, "mean"), fit=None).covariance_of_rows()
        if self.covariance is not None:
            return self.covariance
        summary: Summary = self.scan((), _summarise_block, add_up, weighs=True).total
        if len(summary) < 2:
            raise PcaError(f"{self.table.name} has fewer than two complete rows.")
        return summary.covariance()

    def scan(
        self, others: Sequence[str], work: Work[Result], gather: Gather[Result, Total], weighs: bool = False
    ) -> Outcome[Total]:
        """Project each block, call `work` on it, and combine the results with `gather`. Then log what was read.

        Each block also holds the cells of the columns in `others`. Fitted rows come with their row weights, if the
        model has any. Set `weighs` to require those weights of new rows too.
        """
        model = self.model
        require_rows(model)
        weighs = weighs or not self.has_new_rows
        preprocessing = Preprocessing(model.preparation, others, is_new=self.has_new_rows, weighs=weighs)
        self.table.locate(list(filter(None, [preprocessing.weight_column])))
        group_columns = {default: name for default, name in self.group_columns.items() if name in others}
        project = partial(_project_block, model, group_columns, work)
        outcome = read_rows(self.data, preprocessing.for_projecting, project, gather)
        if self.has_new_rows:
            check_new_rows(model, self.data, PassCounts(outcome.notes))
        else:
            self.table.log_summary(outcome.notes)
        return outcome

    def visit(
        self,
        others: Sequence[str],
        take: Callable[..., Any],
        work: Work[Any] = lambda block, rows: (block, rows),
        weighs: bool = False,
    ) -> PassCounts:
        """Run `scan`, and call `take` on each block's result in order, all in one thread.

        `work` returns a tuple, whose items become the arguments of `take`.
        """
        outcome = self.scan(others, work, lambda results, share: [take(*result) for result in results], weighs)
        return PassCounts(outcome.notes)


def _summarise_block(block: Block, rows: Projected) -> Summary:
    block = fitted_rows("drop", replace(block, values=rows.centred))
    return Summary.of(block.values, block.row_weights)


def _with_groups(model: Model, columns: Mapping[str, str], block: Block, rows: Projected) -> Block:
    """Return the block with each row's cluster and quantile filled in."""
    for default_name, numbers in zip(model.groups.names, model.groups.numbers(rows.scores), strict=True):
        if default_name in columns:
            block = block.with_cells({columns[default_name]: _group_cells(numbers)})
    return block


def _group_cells(groups: Indices) -> Cells:
    return FloatCells(np.where(groups == NO_GROUP, np.nan, groups), PLAIN)


def _project_block(model: Model, group_columns: Mapping[str, str], work: Work[Result], block: Block) -> Result:
    """Project one block and call `work` on it. An overflow becomes an error for the user."""
    with np.errstate(over="raise"):
        try:
            rows = Projected(model.decomposition, block.rows, model.preparation.missing, block.is_undefined)
            return work(_with_groups(model, group_columns, block, rows) if group_columns else block, rows)
        except FloatingPointError:
            overflow = "Some rows are so far from the model that the results overflow."
            raise PcaError(f"{overflow} Check their units.") from None
