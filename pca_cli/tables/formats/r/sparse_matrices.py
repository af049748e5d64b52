"""Conversion of the matrices of R's Matrix package to SciPy arrays.

A class name spells out the type, structure and storage: dgCMatrix holds doubles, is general, and is stored by column.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.tables.formats.r.values import RValue
from pca_cli.tables.formats.sparse import validated_csr

_SUPPORTED_CLASSES = re.compile(r"[dln](g[CRTe]|s[CRT])Matrix")


def is_supported(matrix: RValue) -> bool:
    """Return True if pca can read the matrix's class."""
    return bool(_SUPPORTED_CLASSES.fullmatch(matrix.classes[0]))


def as_scipy(matrix: RValue, shape: tuple[int, ...], file: str) -> Any:
    """Return a sparse array, or a NumPy array for a dense class."""
    structure = matrix.classes[0][1]
    storage = matrix.classes[0][2]
    slots = {name: slot.numbers for name, slot in matrix.attributes.items() if name in ("i", "j", "p", "x")}
    if storage == "e":
        return slots["x"].astype(np.float64).reshape(shape, order="F")
    indices = slots["j" if storage == "R" else "i"]
    values = slots["x"].astype(np.float64) if "x" in slots else np.ones(len(indices))  # a pattern matrix has no x
    if storage == "T":
        stored = sparse.coo_array((values, (indices, slots["j"])), shape)
    else:
        stored = (sparse.csr_array if storage == "R" else sparse.csc_array)((values, indices, slots["p"]), shape)
    stored = validated_csr(stored, file)
    if structure == "s":  # a symmetric matrix stores only one triangle
        return stored + stored.T - sparse.diags_array(stored.diagonal())
    return stored
