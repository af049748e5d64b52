"""The stages of a fit, from the data and the settings to a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.core.fit_model import fit_model
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Calibrator
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import parse_transforms
from pca_cli.errors import PcaError
from pca_cli.passes import fit_log
from pca_cli.passes.checks import check_files, check_fitted_rows, check_flagged_columns
from pca_cli.passes.columns import ColumnRoles, choose_columns
from pca_cli.passes.far_cells import FarCells, warn_of_far_cells
from pca_cli.passes.far_segments import FittedTable
from pca_cli.passes.guesses import TypeGuesses
from pca_cli.passes.held_rows import ExcludedOutliers, FitInput, form_covariance
from pca_cli.passes.learning import learn_preprocessing
from pca_cli.passes.likert import choose_scales
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.passes.provenance import provenance_fields
from pca_cli.passes.reshapes import Recipe, apply_expressions_and_grouping, build_typed_dataset
from pca_cli.passes.summing import summarise_rows
from pca_cli.running.threads import Threads
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.settings.options import FitPlan
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.names import Names
from pca_cli.tables.opening import open_table
from pca_cli.values import Value, replace


class Fit(Value):
    """A newly fitted model. Its limits are calibrated only when it is saved, or when rows are checked against them."""

    model: Model
    calibrator: Calibrator
    excluded_outliers: ExcludedOutliers = ExcludedOutliers()
    low_weight: float = 0  # see `FitInput`
    far_cells: FarCells | None = None
    table: FittedTable | None = None  # None after an update, and for a covariance matrix

    def with_provenance(self, **provenance: Any) -> "Fit":
        """Return a copy in which these fields of the model's provenance are replaced."""
        return replace(self, model=replace(self.model, provenance=replace(self.model.provenance, **provenance)))


def fit_data(
    data: Sequence[Any], plan: FitPlan, will_reread: bool = False, names: Sequence[str] = ()
) -> tuple[Fit, ColumnRoles]:
    """Return the fit, and the table that it was made from with the roles of its columns.

    Set `will_reread` if the rows will be read again. `names` are for the columns of a bare array.
    """
    reading, fitting, solver = plan.reading, plan.fitting, plan.solver
    transforms = parse_transforms(fitting)
    has_score_groups = bool(fitting.clusters or fitting.quantiles)

    # 1. Open the files. Only their first rows are read, so the types of some columns are guesses.
    allows_others = bool(fitting.columns or fitting.pivot)
    files = open_table(data, reading, Expected(names, exclude=fitting.exclude, allows_others=allows_others))
    check_files(files, transforms, reading)
    types = ColumnTypes(files, reading.na)
    recipe = replace(Recipe.for_fit(plan), scales=choose_scales(files, reading, fitting))

    # 2. Reshape the table, choose its columns, learn the steps, and summarise the prepared rows.
    #    If a guess proves wrong, the rows are read again. The loop ends, since each round confirms more of `types`.
    while True:
        dataset = build_typed_dataset(files, types, recipe)
        guesses = TypeGuesses(dataset, recipe, fitting)
        dataset.typed.profile_in_each_pass(guesses.columns_to_profile)
        dataset = replace(dataset, will_reread=will_reread or has_score_groups or guesses.may_read_a_pipe_again)
        chosen = None
        try:
            dataset = apply_expressions_and_grouping(dataset, recipe)
            columns = chosen = choose_columns(dataset, fitting, transforms)
            preprocessing = learn_preprocessing(columns, fitting, transforms)
            outcome = summarise_rows(dataset, preprocessing, fitting)
        except PcaError as error:
            guessed_wrong = guesses.check_after_error(error)
            if not guessed_wrong:
                if chosen:
                    chosen.offer_scale_for(error, scored=recipe.scales)
                raise
        else:
            guessed_wrong = guesses.check_after_pass(outcome.notes)
        if not guessed_wrong:
            break

    # 3. Run the checks that need all the rows, and log what was read.
    pass_counts = PassCounts(outcome.notes)
    preparation = preprocessing.preparation
    columns = columns.with_confirmed_types()
    check_flagged_columns(columns, fitting)
    check_fitted_rows(columns, preparation, pass_counts)
    fit_log.log_table(columns, preparation, pass_counts)

    # 4. Form the covariance. Iterative imputation and the robust fit come first, if they were asked for.
    fit_input = form_covariance(outcome, fitting, solver, dataset.threads)
    del outcome  # the rows may take much memory

    # 5. Find the components by gradient ascent.
    fit = fit_summary(fit_input, preparation, fitting, solver, dataset.threads)
    fit = fit.with_provenance(
        **provenance_fields(dataset, plan, preparation, pass_counts, len(fit_input.excluded_outliers))
    )
    fit_log.log_fit(fit.model)
    fit_log.warn_of_sequencing_depth(fit.model, fit.calibrator.covariance, pass_counts, dataset.table)
    fit = replace(fit, far_cells=FarCells.found(pass_counts, preparation, plan, dataset.sources))
    warn_of_far_cells(fit.far_cells)

    # 6. Group the scores, for --clusters and --quantiles.
    dataset = replace(dataset, will_reread=False)
    fit = replace(
        fit, table=FittedTable(dataset, list(columns.roles), preparation, fitting, fit_input.excluded_outliers)
    )
    if has_score_groups:
        from pca_cli.passes.grouping_scores import with_score_groups

        fit = replace(fit, model=with_score_groups(fit.model, dataset, fitting))
    return fit, replace(columns, dataset=dataset)


def fit_summary(
    fit_input: FitInput, preparation: Preparation, fitting: FitSettings, solver: Solver, threads: Threads
) -> Fit:
    """Find the components of summarised rows, in a fit or in an update."""
    model, covariance = fit_model(fit_input.covariance, preparation, fitting, solver, fit_input.target)
    sample = fit_input.sample
    if model.columns != preparation.columns:
        sample = sample.of_columns(np.array(Names(preparation.columns).find_all(model.columns)))
    calibrator = Calibrator(model.decomposition, covariance, sample, preparation.missing, solver.seed, mapper=threads)
    fit = Fit(model, calibrator, fit_input.excluded_outliers, fit_input.low_weight)
    return fit.with_provenance(summary=fit_input.saved)
