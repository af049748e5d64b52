"""The rows that a Python caller hands to a model: a DataFrame, or anything like an array."""

from typing import Any

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.wording import listed


def prepared_in_memory(preparation: Preparation, rows: Any) -> Matrix:
    inputs = preparation.inputs
    text = {}
    if hasattr(rows, "columns"):
        labels = {str(label).strip(): label for label in rows.columns}
        absent = [name for name in preparation.sources if name not in labels]
        if absent:
            raise PcaError(f"The frame has no column named {listed(absent)}. It has: {listed(labels)}.")
        text = {one.column: rows[labels[one.column]].astype(str).fillna("").tolist() for one in preparation.categories}
        wanted = [labels[name] for name in inputs]
        rows = rows if wanted == list(rows.columns) else rows[wanted]
    elif preparation.categories:
        raise PcaError("This model has columns of categories, so it needs a DataFrame.")
    try:
        cells = rows.to_numpy(np.float64, na_value=np.nan) if hasattr(rows, "iloc") else rows
        values = np.array(cells, dtype=np.float64, ndmin=2, copy=None)
    except (TypeError, ValueError) as error:
        raise PcaError(f"The rows should hold numbers only: {error}.") from None
    is_finite = np.isfinite(values).all()
    if values.shape[1:] != (len(inputs),) or (not is_finite and np.isinf(values).any()):
        raise PcaError(f"Rows need a finite value for each of {listed(inputs)}. These have shape {values.shape}.")
    if preparation.missing == "error" and not is_finite:
        raise PcaError("Some rows have missing values. Fit with missing='drop', 'mean' or 'iterative'.")
    return preparation.apply(values, text, lambda row, name: f"Row {row + 1}" + (f", column {name}" if name else ""))
