"""Migrations that bring a model file from an earlier release up to date, one format version at a time."""

from typing import Any

from pca_cli.core.groups import ScoreGroups
from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.core.renames import Renames
from pca_cli.files.model_checks import require_valid
from pca_cli.files.model_document import Document
from pca_cli.settings.shaping import Shaping
from pca_cli.values import asdict


def migrate_to_current_format(document: Document) -> Document:
    migrations = (_from_format_1, _from_format_2, _from_format_3)
    for migrate in migrations[document["format_version"] - 1 :]:
        document = migrate(document)
    return document


def _from_format_1(document: Document) -> Document:
    """Convert format 1 to format 2. The only step in format 1 was log1p, which was stored as a flag."""
    preparation = _required_value(document, "preparation", dict)
    steps = [{"name": "log1p"}] if _required_value(preparation, "log1p", bool) else []
    k = len(_required_value(document, "explained_variance", list))
    return document | {
        "preparation": preparation
        | {"inputs": document.get("columns"), "steps": steps, "categories": [], "row_weights": None},
        "conventions": preparation | {"units": None, "below_limit": None, "accepted": [], "nameless_width": None},
        "target": {"k": k, "variance": None, "found": None, "curve": []},
        "effective_rows": document.get("n_samples"),
        "solver": _required_value(document, "solver", dict) | {"max_iter": None},
        "calibration": None,
        "outsiders": None,
        "summary": None,
        "rotation": None,
    }


def _from_format_2(document: Document) -> Document:
    """Convert format 2 to format 3.

    In format 2, the limits assumed independent, normal rows, and savgol treated all the columns as one band.
    """
    preparation = _required_value(document, "preparation", dict)
    steps: list[Any] = [
        step | {"band_starts": []} if isinstance(step, dict) and step.get("name") == "savgol" else step
        for step in _required_value(preparation, "steps", list)
    ]
    return document | {
        "preparation": preparation | {"steps": steps},
        "target": _required_value(document, "target", dict) | {"found_share": None},
        "character": asdict(LimitAdjustments()),
        "digests": [],
        "lost_rows": 0,
        "flipped": [],
        "groups": asdict(ScoreGroups()),
        "shaping": asdict(Shaping()),
        "names": {},
    }


def _from_format_3(document: Document) -> Document:
    """Convert format 3 to format 4.

    In format 3, columns had no types. Expressions compared dates as text, and 1.1 and 1.10 were the same level.
    """
    preparation = _required_value(document, "preparation", dict)
    shaping = _required_value(document, "shaping", dict)
    steps: list[Any] = [
        step | {side: _mark_as_format_3(step, side) for side in ("removed", "protected")}
        if isinstance(step, dict) and step.get("name") == "remove"
        else step
        for step in _required_value(preparation, "steps", list)
    ]
    categories = _mark_as_format_3(preparation, "categories")
    solver = _required_value(document, "solver", dict)
    # Format 3 stored 0 for a direction that needed no iteration, but 0 now marks an eigendecomposition.
    iterations = [1 if count == 0 else count for count in _required_value(solver, "iterations", list)]
    column_conventions: Document = {"found_types": {}, "with_level_na": [], "date_orders": {}, "likert": {}}
    return document | {
        "preparation": preparation | {"steps": steps, "categories": categories, "top_mark": None},
        "solver": solver | {"iterations": iterations},
        "types": {},
        "renames": asdict(Renames()),
        "shaping": shaping | {"where": [], "pivot_keys": [], "from_format_3": True},
        "conventions": _required_value(document, "conventions", dict) | column_conventions | {"layer": None},
        "group_digests": [],
        "mostly_missing": [],
    }


def _mark_as_format_3(document: Document, key: str) -> list[Any]:
    """Return the list under `key`, with each entry marked so that it keeps the behaviour of format 3."""
    return [
        entry | {"from_format_3": True} if isinstance(entry, dict) else entry
        for entry in _required_value(document, key, list)
    ]


def _required_value(document: Document, key: str, kind: type) -> Any:
    """Return `document[key]`. Raise a ValueError if the key is missing or its value is not of type `kind`."""
    require_valid(isinstance(document.get(key), kind), key, "is missing, or of the wrong type")
    return document[key]
