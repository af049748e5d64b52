"""Small tables, covariances and models for the tests of `core`, made without reading a file."""

import tracemalloc

import numpy as np

from pca_cli.core.fit_model import fit_model
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.summary import Summary
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN


def with_variances(variances, seed=0, rows=60):
    """Centred rows whose components have exactly these variances, along random directions."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(rows, len(variances)))
    scores = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt((rows - 1) * np.array(variances))
    return scores @ np.linalg.qr(random.normal(size=(len(variances),) * 2))[0]


def with_constant_column(rows):
    return np.column_stack([rows, np.full(len(rows), 7.0)])


def covariance_of(rows):
    return Summary.of(rows).covariance()


def peak_memory(work):
    """The result of `work`, and the most bytes that it held at one time."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def column_names(count):
    return tuple(f"v{j}" for j in range(count))


def model_of(rows, steps=(), **options):
    """The model of rows that have already been through the `steps`."""
    preparation = Preparation(column_names(rows.shape[1]), steps)
    return fit_model(covariance_of(rows), preparation, FitSettings(**options), Solver())[0]


def block_of(values, weights=None, **other_columns):
    """The rows of data.csv, from line 2 on."""
    values = np.array(values, dtype=float)
    cells = {name: TextCells(list(map(str, texts)), PLAIN) for name, texts in other_columns.items()}
    lines = np.arange(len(values)) + 2
    row_weights = None if weights is None else np.array(weights, dtype=float)
    origin = Origin("data.csv", 0)
    return Block(column_names(values.shape[1]), values, cells, origin, lines, PLAIN, row_weights=row_weights)


def survey_of(block):
    """The passes over a table that has only this block."""
    return lambda measure: measure(block)
