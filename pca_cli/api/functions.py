"""The three functions that make a model: `fit`, `update` and `load`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Unpack

from pca_cli import log
from pca_cli.api.calls import Call
from pca_cli.api.keywords import checks_keywords, given_options, python_call
from pca_cli.api.model import PcaModel
from pca_cli.api.types import (
    Column,
    Columns,
    Components,
    Data,
    FilePath,
    Labels,
    ReadingOptions,
    Scales,
    Texts,
    TextsByName,
)
from pca_cli.files.model_json import read_model
from pca_cli.results.analysis import Analysis
from pca_cli.settings.fitting import KRule, MissingPolicy, RotationName, SolverName
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import BelowLimit, CheckName, DecimalMark, ReadSettings
from pca_cli.settings.shaping import Aggregate


@checks_keywords
def fit(
    *data: Data,
    k: int | KRule | None = None,
    variance: float | None = None,
    scale: bool = False,
    rotate: RotationName | None = None,
    flip: Components | None = None,
    robust: bool = False,
    clusters: int | None = None,
    quantiles: int | None = None,
    updatable: bool = False,
    columns: Columns | None = None,
    exclude: Columns | None = None,
    type: TextsByName | None = None,
    top: int | str | None = None,
    transpose: bool = False,
    rows: Labels | None = None,
    drop_rows: Labels | None = None,
    names: str | None = None,
    annotations: FilePath | None = None,
    rename: TextsByName | None = None,
    accept: CheckName | Iterable[CheckName] | None = None,
    meta: FilePath | None = None,
    source: bool = False,
    set: Texts | None = None,
    where: Texts | None = None,
    by: Columns | None = None,
    aggregate: Aggregate | None = None,
    pivot: str | None = None,
    matrix: int | None = None,
    missing: MissingPolicy = "error",
    transform: Texts | None = None,
    log1p: bool = False,
    diff: Column | None = None,
    remove: Columns | None = None,
    protect: Columns | None = None,
    row_weights: Column | None = None,
    categorical: Columns | None = None,
    sheet: Columns | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str | None = None,
    na: Labels | None = None,
    likert: Scales | None = None,
    below_limit: BelowLimit | None = None,
    solver: SolverName = "accelerated",
    eta: float | None = None,
    max_iter: int | None = None,
    tol: float = 1e-11,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> PcaModel:
    """Find the principal components of a table, as `pca fit` does, and return the model.

    Parameters
    ----------
    *data
        One or more paths, a pandas or polars DataFrame, an array, a SciPy sparse matrix or an AnnData object.
        The data is never changed.
    k
        The number of components, or a rule that chooses it: "auto" (parallel analysis), "cv" or "kaiser".
        The default is up to 10.
    variance
        Keep enough components to explain this share of the variance, such as 0.9.
    scale
        Standardise the columns, which gives PCA of the correlation matrix. Do so when their units differ.
    rotate
        Rotate the components by "varimax", "promax" or "oblimin".
    flip
        Reverse the sign of these components, such as "PC2" or [2, 3].
    robust
        Leave the outliers out of the fit, and name them.
    clusters, quantiles
        Add a column with this many groups: by k-means on the scores, or of equal size along the first component.
    updatable
        Keep the covariance in the model, so that `update` can add rows later.
    columns, exclude
        Analyse only these columns, or all but these. Give names, patterns such as "gene_*", or positions from 1.
    type
        Set the types of columns, such as {"batch": "group"}. The types are "number", "group", "time" and "text".
    top
        Analyse only this many columns with the highest variance, or those marked by a true/false column of `var`.
    transpose
        Read the rows as variables, as in a gene table.
    rows, drop_rows
        Use only the rows with these labels or patterns, or leave those rows out.
    names, annotations
        Show the variables by the names in this column, which can come from a file that describes the variables.
    rename
        Show variables, other columns, levels or components under new names, such as {"PC1": "Size"}.
        Other keywords still take the old names.
    accept
        Continue although these checks of the data fail. The error message names the check.
    meta
        Join a file that describes the samples, by the ids in its first column.
    source
        Add the column `source`, which names each row's file.
    set
        Compute columns, such as "rate=points/minutes".
    where
        Use only the rows that meet a condition, such as "games >= 10".
    by, aggregate, pivot
        Make one row for each group in these columns, either by "mean", "sum" or "median",
        or by turning long form into wide form with "KEY=VALUE".
    matrix
        The data is the correlation or covariance matrix of this many observations.
    missing
        What to do with missing values: raise an "error", "drop" the row, or impute by the "mean" or "iterative" PCA.
    transform, log1p
        Transform the data by these steps, such as "cpm,log1p". `log1p=True` is short for `transform="log1p"`.
    diff
        Analyse the first differences along this column of times.
    remove, protect
        Regress out some columns, as for a batch effect, while keeping the effect of others.
    row_weights
        Weight the rows by this column.
    categorical
        Analyse these columns as categories, as FAMD does. This implies `scale=True`.
    sheet
        The sheet, object, layer or zipped file to read.
    delimiter, decimal, header, skip_rows, encoding
        The layout of a text file. By default the encoding is UTF-8, and the rest is detected.
    na
        Other markers of a missing value, such as -999.
    likert
        Score answers in words as 1, 2, 3 and so on, lowest first, such as ["Never", "Sometimes", "Often"].
    below_limit
        Read a value below a detection limit, such as "<0.05", as "half" the limit, the "limit" or "missing".
    solver, eta, max_iter, tol
        The gradient ascent ("accelerated" or "plain"), the step size of the plain ascent, the maximum number of
        steps for each component, and the relative gradient at which to stop.
    seed
        The random seed.
    jobs, scheduler
        The number of threads, or the address of a Dask cluster that reads the files.

    Examples
    --------
    >>> import pca_cli as pca
    >>> model = pca.fit("wine.csv", k=3, scale=True, where="alcohol > 12")
    """
    options = given_options(fit, locals())
    with python_call():
        analysis = Analysis.fitted(data, FitPlan.from_options(options))
        return PcaModel(analysis, log.recorded_log(), Call("pca").then("fit", data, options))


@checks_keywords
def update(
    model: PcaModel,
    *data: Data,
    names: str | None = None,
    rename: TextsByName | None = None,
    **reading: Unpack[ReadingOptions],
) -> PcaModel:
    """Return the model that one fit of the old rows and the new rows would give, as `pca fit --update` does.

    Parameters
    ----------
    model
        A model that was fitted with `updatable=True`. It is not changed.
    *data
        The rows to add, in any form that `fit` takes.
    names, rename, **reading
        How to name the variables and read the new rows. See `fit`.

    Examples
    --------
    >>> import pca_cli as pca
    >>> model = pca.fit("process.csv", k=2, scale=True, updatable=True)
    >>> model = pca.update(model, "monday.csv")
    """
    options = given_options(update, locals())
    with python_call():
        return PcaModel(model.analysis.updated(data, ReadSettings.from_options(options)))


def load(path: FilePath) -> PcaModel:
    """Open a model that `model.save` or `pca fit` wrote, in this release or an earlier one.

    A saved model holds no rows, so give the data to the methods that need it.

    Examples
    --------
    >>> import pca_cli as pca
    >>> pca.fit("wine.csv", k=3, scale=True).save("wine.json")
    >>> scores = pca.load("wine.json").project("wine.csv")
    """
    with python_call():
        return PcaModel(Analysis(read_model(os.fspath(path))))
