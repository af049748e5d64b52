"""`fit` and `update`, as Python callers have them."""

from typing import Any

from pca_cli import log
from pca_cli.api.keywords import call_text, python_call, with_bundles
from pca_cli.api.model import PcaModel
from pca_cli.passes.updating import update_model
from pca_cli.results.analysis import Analysis
from pca_cli.settings.options import FITTING_OPTIONS, READING_OPTIONS, FitPlan, Reuse


def fit(*data: Any, **options: Any) -> PcaModel:
    """Find the principal components, as `pca fit` does.

    `data` is one or more paths, a pandas or polars DataFrame, or an array. It is never changed.

    The keywords are the command's options, with underscores: `k=3`, `variance=0.9`, `scale=True`, `exclude=["id"]`,
    `missing="mean"`, `transform="log1p"`, `rotate="varimax"` and so on. Options that you use often can be kept
    together, and passed as `fitting=Fitting(…)`, `reading=Reading(…)` or `solver=Solver(…)`.
    """
    options = with_bundles(options)
    with python_call("fit", options, (*READING_OPTIONS, *FITTING_OPTIONS)):
        analysis = Analysis.fitted(data, FitPlan.from_options(options))
        return PcaModel(analysis, log.account_so_far(), call_text("pca.fit", data, options))


def update(model: PcaModel, *data: Any, **options: Any) -> PcaModel:
    """The model that one fit of its rows and these would give. It must have been fitted with `updatable=True`."""
    options = with_bundles(options)
    with python_call("update", options, READING_OPTIONS):
        updated = update_model(model.analysis.calibrated_model(), data, Reuse.from_options(options, "update").reading)
        return PcaModel(Analysis(updated.model, updated))
