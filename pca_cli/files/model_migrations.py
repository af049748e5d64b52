"""Bringing the document of an earlier release up to date, one format at a time."""

from typing import Any

from pca_cli.core.groups import ScoreGroups
from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.core.renames import Renames
from pca_cli.files.model_checks import check
from pca_cli.files.model_document import Document
from pca_cli.settings.shaping import Shaping
from pca_cli.values import asdict


def in_current_format(document: Document) -> Document:
    for migrate in (_from_format_1, _from_format_2, _from_format_3)[document["format_version"] - 1 :]:
        document = migrate(document)
    return document


def _from_format_1(document: Document) -> Document:
    old = _section(document, "preparation", dict)
    steps = [{"name": "log1p"}] if _section(old, "log1p", bool) else []
    k = len(_section(document, "explained_variance", list))
    return document | {
        "preparation": old | {"inputs": document.get("columns"), "steps": steps, "categories": [], "row_weights": None},
        "conventions": old | {"units": None, "below_limit": None, "accepted": [], "nameless_width": None},
        "target": {"k": k, "variance": None, "found": None, "curve": []},
        "effective_rows": document.get("n_samples"),
        "solver": _section(document, "solver", dict) | {"max_iter": None},
        "calibration": None,
        "outsiders": None,
        "summary": None,
        "rotation": None,
    }


def _from_format_2(document: Document) -> Document:
    """Its limits took the rows to be independent and normal, and savgol ran over all the columns as one band."""
    preparation = _section(document, "preparation", dict)
    steps: list[Any] = [
        step | {"band_starts": []} if isinstance(step, dict) and step.get("name") == "savgol" else step
        for step in _section(preparation, "steps", list)
    ]
    return document | {
        "preparation": preparation | {"steps": steps},
        "target": _section(document, "target", dict) | {"found_share": None},
        "character": asdict(LimitAdjustments()),
        "digests": [],
        "lost_rows": 0,
        "flipped": [],
        "groups": asdict(ScoreGroups()),
        "shaping": asdict(Shaping()),
        "names": {},
    }


def _from_format_3(document: Document) -> Document:
    """Its columns had no types. Expressions compared dates as text, and the levels 1.1 and 1.10 were one."""
    preparation = _section(document, "preparation", dict)
    shaping = _section(document, "shaping", dict)
    steps: list[Any] = [
        step | {side: _marked_as_format_3(step, side) for side in ("removed", "protected")}
        if isinstance(step, dict) and step.get("name") == "remove"
        else step
        for step in _section(preparation, "steps", list)
    ]
    categories = _marked_as_format_3(preparation, "categories")
    solver = _section(document, "solver", dict)
    # A direction that needed no step had 0, which now marks an eigendecomposition.
    iterations = [1 if steps == 0 else steps for steps in _section(solver, "iterations", list)]
    no_columns: Document = {"found_types": {}, "with_level_na": [], "date_orders": {}, "likert": {}}
    return document | {
        "preparation": preparation | {"steps": steps, "categories": categories, "top_mark": None},
        "solver": solver | {"iterations": iterations},
        "types": {},
        "renames": asdict(Renames()),
        "shaping": shaping | {"where": [], "pivot_keys": [], "from_format_3": True},
        "conventions": _section(document, "conventions", dict) | no_columns | {"layer": None},
        "group_digests": [],
        "mostly_missing": [],
    }


def _marked_as_format_3(document: Document, key: str) -> list[Any]:
    return [one | {"from_format_3": True} if isinstance(one, dict) else one for one in _section(document, key, list)]


def _section(document: Document, key: str, kind: type) -> Any:
    check(isinstance(document.get(key), kind), key, "is missing, or of the wrong type")
    return document[key]
