"""The table of loadings as a journal prints it."""

import numpy as np

from pca_cli.core.model import Model
from pca_cli.core.summary.covariance import most_variable
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Cell, Display, ResultTable
from pca_cli.results.tables.of_variables import MAX_SHOWN_ROWS, order_by_main_component
from pca_cli.settings.tables import TableSettings
from pca_cli.wording import counted

SALIENT_LOADING = 0.4  # the usual threshold, from Stevens (2002)
_ROTATION_NOTES = {
    "varimax": "varimax rotation (Kaiser normalisation)",
    "promax": "promax rotation (power 4, from varimax); the loadings are the pattern matrix",
    "oblimin": "direct oblimin rotation (δ = 0, Kaiser normalisation); the loadings are the pattern matrix",
}
_MISSING_VALUE_NOTES = {
    "drop": "Incomplete rows were excluded.",
    "mean": "Missing values were imputed by the mean.",
    "iterative": "Missing values were imputed by regularised iterative PCA.",
}


def paper(analysis: Analysis, table_settings: TableSettings, max_variables: int = MAX_SHOWN_ROWS) -> ResultTable:
    """Tabulate the standardised loadings and communalities, with a footer of variances and a note on the method."""
    model = analysis.model
    fit = model.decomposition
    view = model.view
    loadings = view.loadings / view.column_deviations[:, None]
    communalities = fit.communalities / view.column_deviations**2
    chosen = most_variable(fit.communalities, max_variables)
    chosen = chosen[order_by_main_component(loadings[chosen])]
    rows: list[list[Cell]] = [[model.columns[j], *loadings[j].tolist(), float(communalities[j])] for j in chosen]
    rows += _footer(model)
    number_format = table_settings.style("z.2f")
    cut = table_settings.cut or 0
    shown = []
    for i, (name, *values) in enumerate(rows):
        cells = ["" if value is None else format(value, number_format) for value in values]
        if i < len(chosen):
            cells[:-1] = np.where(np.abs(loadings[chosen[i]]) < cut, "", cells[:-1]).tolist()
        shown.append([str(name), *cells])
    header = ["Variable", *view.names, "h²"]
    # The printed value decides, so that two loadings that read 0.40 look alike.
    bold = frozenset(
        (i, j)
        for i, row in enumerate(shown[: len(chosen)])
        for j, cell in enumerate(row[1:-1], 1)
        if cell and abs(float(cell)) >= SALIENT_LOADING
    )
    display = Display(
        header,
        shown,
        note=_note(model, len(chosen), cut),
        footer_start=len(chosen),
        bold=bold,
        bold_note=f"Loadings of {SALIENT_LOADING:.2f} or more in absolute value are in bold.",
    )
    return ResultTable(header, rows, display)


def _footer(model: Model) -> list[list[Cell]]:
    """Return the rows below the loadings: the variances, and the components' correlations if they are oblique."""
    view = model.view
    rotation = model.decomposition.rotation if model.k > 1 else None
    summaries = {
        "Variance (sum of squared loadings)" if rotation and not rotation.is_oblique else "Variance": view.variances,
        "% of variance": 100 * view.shares,
        "Cumulative %": 100 * view.shares.cumsum(),
    }
    rows: list[list[Cell]] = [[name, *values.tolist(), None] for name, values in summaries.items()]
    if not rotation:
        rows[0][0] = "Variance (eigenvalue)"
    elif rotation.is_oblique:
        rows += [
            [f"Correlation with {name}", *row, None] for name, row in zip(view.names, view.phi.tolist(), strict=True)
        ]
    return rows


def _note(model: Model, count: int, cut: float) -> str:
    """Return the note that describes the method. `count` is the number of variables that the table shows."""
    fit = model.decomposition
    preparation = model.shown_preparation
    matrix = "covariance" if fit.scale is None else "correlation"
    method = f"Principal component analysis of the {matrix} matrix"
    if preparation.categories:
        method = "Principal component analysis of mixed data (FAMD)"
    if preparation.steps:
        method += f" ({', '.join(step.caption for step in preparation.steps)})"
    if fit.rotation and fit.k > 1:
        method += f", with {_ROTATION_NOTES[fit.rotation.name]}"
    sentences = [
        f"Note. n = {fit.n_samples:,}.",
        f"{method}.",
        fit.rotation and fit.k == 1 and "A single component cannot be rotated.",
        _MISSING_VALUE_NOTES.get(preparation.missing),
        preparation.row_weights and f"Rows were weighted by {preparation.row_weights}.",
        model.provenance.excluded_outliers
        and f"A robust fit left out {counted(model.provenance.excluded_outliers, 'row')}.",
        fit.scale is None and "Each loading is divided by its variable's standard deviation.",
        count < len(model.columns) and f"The {count:,} heaviest of {len(model.columns):,} variables are shown.",
        cut and f"Loadings within ±{cut:g} are left blank.",
        "h² is the communality.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)
