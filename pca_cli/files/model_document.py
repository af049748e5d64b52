"""Conversion between a model and its document, which is the dictionary that the model file holds as JSON."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import ValidationError, convert

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model, Provenance
from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.cross_validation import Calibration
from pca_cli.core.renames import Renames
from pca_cli.core.rotation import Rotation
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import STEPS
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.summary import Summary
from pca_cli.files.model_checks import TOLERANCE, check_model, require_valid
from pca_cli.settings.fitting import Solver
from pca_cli.settings.reading import ColumnType, Conventions
from pca_cli.settings.shaping import Shaping
from pca_cli.values import Value, asdict, convert_value

FORMAT = "pca-cli/model"
FORMAT_VERSION = 4

Document = dict[str, Any]

if TYPE_CHECKING:
    AnyStep = Step
else:
    AnyStep = reduce(or_, STEPS)  # the union of the step classes, which msgspec tells apart by their names


class _StoredPreparation(Preparation):
    steps: tuple[AnyStep, ...] = ()


class _StoredSolver(Solver):
    iterations: tuple[int, ...] = ()
    residuals: tuple[float, ...] = ()


class _StoredModel(Value, rename={"adjustments": "character", "excluded_outliers": "outsiders"}):
    """The keys of the model file, in the order in which they are written."""

    format: str
    format_version: int
    columns: tuple[str, ...]
    n_samples: int
    effective_rows: float
    lost_rows: int
    mean: Vector
    scale: Vector | None
    column_variance: Vector
    components: Matrix
    explained_variance: Vector
    explained_variance_ratio: Vector
    total_variance: float
    residual_variance: float
    rotation: Rotation | None
    flipped: tuple[int, ...]
    groups: ScoreGroups
    residual_norm: float | None
    calibration: Calibration | None
    adjustments: LimitAdjustments
    preparation: _StoredPreparation
    types: dict[str, ColumnType]
    shaping: Shaping
    conventions: Conventions
    names: dict[str, tuple[str, ...]]
    renames: Renames
    target: Target
    excluded_outliers: int | None
    summary: Summary | None
    digests: tuple[str, ...]
    group_digests: tuple[str, ...]
    mostly_missing: tuple[str, ...]
    solver: _StoredSolver


def model_to_document(model: Model) -> Document:
    assert model.monitoring, "a model is calibrated before it is saved"
    fit = model.decomposition
    provenance = model.provenance
    parts = asdict(fit) | asdict(model.monitoring) | asdict(provenance)
    parts |= {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "columns": model.preparation.columns,
        "explained_variance_ratio": fit.shares,
        "total_variance": fit.total_variance,
        "preparation": model.preparation,
        "groups": model.groups,
        "solver": asdict(provenance.solver) | {"iterations": provenance.iterations, "residuals": provenance.residuals},
    }
    return {key: parts[name] for name, key in _file_keys(_StoredModel).items()}


def model_from_document(document: Document) -> Model:
    """Build a model from a document in the current format. Raise a ValueError that names any invalid key."""
    try:
        stored = convert(document, _StoredModel, dec_hook=_as_array)
    except ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None
    _require_every_key(stored, document)
    solver = stored.solver
    provenance = convert_value(
        stored,
        Provenance,
        solver=convert_value(solver, Solver),
        iterations=solver.iterations,
        residuals=solver.residuals,
    )
    model = Model(
        preparation=convert_value(stored.preparation, Preparation),
        decomposition=convert_value(stored, Decomposition),
        provenance=provenance,
        monitoring=convert_value(stored, Monitoring),
        groups=stored.groups,
    )
    require_valid(model.preparation.columns == stored.columns, "inputs", "should produce the columns")
    check_model(model)
    fit = model.decomposition
    derived_keys: Document = {"explained_variance_ratio": fit.shares, "total_variance": fit.total_variance}
    for key, derived in derived_keys.items():
        stored_value = getattr(stored, key)
        agrees = np.shape(stored_value) == np.shape(derived) and np.allclose(
            stored_value, derived, rtol=TOLERANCE, atol=0
        )
        require_valid(agrees, key, "disagrees with the variances")
    return model


def to_serialisable(value: Any) -> Any:
    """Convert a value that orjson cannot write by itself: a `Value`, or a NumPy array or scalar."""
    if not isinstance(value, Value):
        return np.ascontiguousarray(value) if np.ndim(value) else value.item()
    config = value.__struct_config__
    members = {key: getattr(value, name) for name, key in _file_keys(type(value)).items()}
    return {config.tag_field: config.tag} | members if config.tag_field else members


def _file_keys(kind: type[Value]) -> dict[str, str]:
    """Map the name of each field to its key in the file. The keys are public, so a few keep older names."""
    return dict(zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True))


def _as_array(kind: Any, value: Any) -> Matrix:
    """Convert a JSON list to an array of floats. Arrays are the only type here that msgspec cannot decode."""
    array = np.array(value)
    if array.dtype.kind not in "if" or not array.ndim:
        raise TypeError("Expected an array of numbers")
    return array.astype(np.float64, copy=False)


def _require_every_key(value: Any, stored: Any) -> None:
    """Raise a ValueError if `stored` lacks the key for any field of `value`, at any depth.

    msgspec would give a missing key its default, and so could silently skip a step.
    """
    if isinstance(value, Value):
        for name, key in _file_keys(type(value)).items():
            require_valid(key in stored, key, "is missing")
            _require_every_key(getattr(value, name), stored[key])
    elif isinstance(value, tuple) and value and isinstance(value[0], Value):
        for member, stored_member in zip(value, stored, strict=True):
            _require_every_key(member, stored_member)
