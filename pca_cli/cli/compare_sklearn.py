"""pca compare-sklearn"""

import math
from typing import Annotated

from typer import Option

from pca_cli import log
from pca_cli.cli.options import FormatOption, Shared
from pca_cli.cli.start import start, table_format
from pca_cli.errors import CheckFailedError
from pca_cli.running.machine import require_room_for_scipy
from pca_cli.settings import require, require_one_place
from pca_cli.wording import listed


def compare_sklearn(
    shared: Shared,
    tolerance: Annotated[
        float, Option(metavar="SIZE", help="For a variance, relative to itself, and for an angle, in radians.")
    ] = 1e-6,
    form: FormatOption = None,
) -> None:
    """Check the components against scikit-learn's full SVD, and exit 4 if they disagree."""
    require(0 <= tolerance < math.inf, f"--tolerance must be 0 or more, not {tolerance}.")
    chosen = table_format(form, shared.output, "compare-sklearn")
    require_one_place(shared.scheduler, "compare-sklearn")
    analysis = start(shared, needs_rows=True)

    require_room_for_scipy()

    from pca_cli.results.comparison import compare, comparison_report, preprocessed_rows
    from pca_cli.results.rendering import write_reports

    model = analysis.model
    rows = preprocessed_rows(analysis)
    comparisons = compare(model, rows, tolerance)
    write_reports({"comparison": comparison_report(comparisons)}, chosen, shared.output)
    if any(one.opposite_sign for one in comparisons):
        log.info("An opposite sign is harmless: w and -w are the same component.")
    if any(one.tied for one in comparisons):
        log.info("Tied components have no directions of their own, so their angle is to the subspace they share.")
    if model.rotation:
        log.info("scikit-learn does not rotate, so these are the components before the rotation.")
    if model.scale is not None and not model.preparation.categories and not model.preparation.row_weights:
        n = model.n_samples
        log.info(
            f"StandardScaler divides by n, where pca divides by n-1, so its users will see variances "
            f"larger by n/(n-1) = {n / (n - 1):.6f}. Shares and weights are the same."
        )
    if len(comparisons) > model.k:
        missing = f"PC{model.k + 1}, which was asked for and is missing"
        raise CheckFailedError(f"scikit-learn finds {missing}. Fit the model again.")
    failed = [one.component for one in comparisons if one.agrees is False]
    if failed:
        remedy = "Lower --tol, or raise --tolerance."
        if analysis.is_saved_model:
            remedy = "Check that this is the data that the model was fitted on."
        raise CheckFailedError(f"scikit-learn disagrees on {listed(failed)} by more than {tolerance:g}. {remedy}")
    unchecked = [one.component for one in comparisons if one.agrees is None]
    if unchecked:
        log.warning(
            f"scikit-learn cannot check {listed(unchecked)}: its own rounding there is more than {tolerance:g}. "
            f"It agrees on {model.k - len(unchecked)} of {model.k}. It can usually check all of a scaled model."
        )
    else:
        log.info(f"scikit-learn agrees on every component, within {tolerance:g}.")
