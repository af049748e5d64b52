"""A model file with one damaged value is refused, and the error names the key."""

import json
from functools import cache, reduce
from operator import getitem

import pytest

from pca_cli import fit
from pca_cli.errors import PcaError
from pca_cli.files.model_json import from_json
from tests.helpers import ROOT, factors, to_json

OPTIONS = {
    "plain": {"scale": True},
    "rotated": {"rotate": "varimax", "flip": 2, "clusters": 3, "quantiles": 3},
    "updatable": {"updatable": True, "scale": True},
    "filled": {"updatable": True, "missing": "mean"},
}


@cache
def text_of(kind):
    """A model of two components, 12 rows and 4 columns, or one that an earlier release wrote."""
    if kind in OPTIONS:
        return to_json(fit(10 * factors(12, 4), k=2, **OPTIONS[kind]))
    return (ROOT / f"tests/fixtures/model-format-{kind}.json").read_bytes()


def changed(kind, changes):
    """The model's text, with a new value at each dotted path. A function is applied to the old value."""
    document = json.loads(text_of(kind))
    for path, value in changes.items():
        *parents, key = (int(part) if part.isdigit() else part for part in path.split("."))
        parent = reduce(getitem, parents, document)
        parent[key] = value(parent[key]) if callable(value) else value
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        *((kind, {}) for kind in OPTIONS),
        ("plain", {"n_samples": 3, "effective_rows": 3}),
        ("plain", {"residual_norm": None}),
        ("plain", {"calibration": None}),
        ("plain", {"names": {"symbol": ["a", "b", "c", "d"]}}),
        pytest.param("plain", {"effective_rows": 12 + 1e-9}, id="rounding in the effective rows"),
        pytest.param("plain", {"residual_variance": 4 + 1e-9, "residual_norm": 4 + 1e-9}, id="rounding in the total"),
    ],
    ids=str,
)
def test_a_sound_model_opens(kind, changes):
    assert from_json(changed(kind, changes), "m.json").k == 2


@pytest.mark.parametrize(
    ("kind", "changes", "key"),
    [
        ("plain", {"format_version": 0}, "format_version"),
        ("plain", {"format_version": "4"}, "format_version"),
        ("plain", {"columns": list("abcd")}, "inputs"),
        ("plain", {"columns": list("abca"), "preparation.inputs": list("abca")}, "columns"),
        ("plain", {"columns": ["a"], "preparation.inputs": ["a"]}, "columns"),
        ("plain", {"mean": [1, 2, 3]}, "mean"),
        ("plain", {"mean": 1}, "Expected an array of numbers - at `mean`"),
        ("plain", {"mean": list("abcd")}, "Expected an array of numbers - at `mean`"),
        ("plain", {"scale": [1, 1, 1]}, "scale"),
        ("plain", {"scale.0": 0}, "scale"),
        ("plain", {"column_variance.0": -1}, "column_variance"),
        ("plain", {"column_variance.0": 1e300}, "column_variance"),
        ("plain", {"explained_variance": [1] * 5}, "explained_variance"),
        ("plain", {"explained_variance": [1, 2]}, "explained_variance"),
        ("plain", {"explained_variance": [1, 0]}, "explained_variance"),
        ("plain", {"explained_variance": [3, 2]}, "explained_variance"),
        ("plain", {"explained_variance_ratio": [0.5, 0.1]}, "explained_variance_ratio"),
        ("plain", {"explained_variance_ratio": lambda shares: [shares]}, "explained_variance_ratio"),
        ("plain", {"total_variance": 5}, "total_variance"),
        ("plain", {"components.0.0": 1e200}, "components"),
        ("plain", {"components": [[1, 0, 0, 0], [0.6, 0.8, 0, 0]]}, "components"),
        ("plain", {"n_samples": 2}, "n_samples"),
        ("plain", {"effective_rows": 1}, "effective_rows"),
        ("plain", {"effective_rows": 13}, "effective_rows"),
        ("plain", {"lost_rows": 1}, "lost_rows"),
        ("plain", {"flipped": [3]}, "flipped"),
        ("plain", {"names": {"symbol": ["a"]}}, "names"),
        ("plain", {"solver.iterations": [1]}, "solver"),
        ("plain", {"residual_variance": 5}, "residual_variance"),
        ("plain", {"residual_norm": 0}, "residual_norm"),
        ("plain", {"residual_norm": 5}, "residual_norm"),
        ("plain", {"residual_norm": None, "calibration": None}, "residual_norm"),
        ("plain", {"character.score_correlation": 1}, "character"),
        ("plain", {"character.q_spread": -1}, "character"),
        ("plain", {"character.q_scale": 0}, "character"),
        ("plain", {"calibration.rows": 1}, "calibration"),
        ("plain", {"calibration.mean": [1]}, "calibration"),
        ("plain", {"calibration.mean.0": -1}, "calibration"),
        ("plain", {"calibration.deviation.0": 1e100}, "calibration"),
        ("rotated", {"rotation.matrix": [[2, 0], [0, 1]]}, "rotation"),
        ("rotated", {"rotation.matrix": [[1e200, 0], [0, 1]]}, "rotation"),
        ("rotated", {"groups.centres": [[0, 0]]}, "groups"),
        ("rotated", {"groups.centres.0.0": 1e200}, "groups"),
        ("rotated", {"groups.cuts": [2, 1]}, "groups"),
        ("rotated", {"groups.cuts": [[1, 2]]}, "groups"),
        ("updatable", {"summary.is_held": True}, "summary"),
        ("updatable", {"summary.parts": lambda parts: parts * 2}, "summary"),
        ("updatable", {"summary.parts.0.count": 13}, "summary"),
        ("updatable", {"summary.parts.0.squared_weight": 144}, "summary"),
        ("updatable", {"summary.parts.0.scatter.held": [[1, 2]]}, "summary"),
        ("updatable", {"summary.parts.0.origin.0": 1000}, "summary"),
        ("filled", {"summary.fillings": []}, "summary"),
        ("2-vst", {"preparation.steps.0": 7}, "Expected `object`"),
        ("2-categories", {"preparation.categories.0": 7}, "Expected `object`"),
        ("3-shaped", {"solver.iterations": None}, "iterations"),
    ],
)
def test_a_damaged_model_is_refused(kind, changes, key):
    with pytest.raises(PcaError, match=f'damaged model: ("{key}"|{key}(?!_))'):
        from_json(changed(kind, changes), "m.json")


def test_a_step_that_lacks_a_key_is_not_given_its_default():
    document = json.loads(to_json(fit(factors(12, 9), k=2, transform="savgol:5:2:0")))
    del document["preparation"]["steps"][0]["band_starts"]
    with pytest.raises(PcaError, match="band_starts"):
        from_json(json.dumps(document).encode(), "m.json")


def test_a_format_2_savgol_step_treats_all_the_columns_as_one_band():
    document = json.loads(to_json(fit(factors(12, 9), k=2, transform="savgol:5:2:0")))
    (step,) = document["preparation"]["steps"]
    del step["band_starts"]
    model = from_json(json.dumps(document | {"format_version": 2}).encode(), "m.json")
    assert model.preparation.steps[0].band_starts == ()


def test_no_component_of_a_format_3_model_is_taken_to_come_from_an_eigendecomposition():
    model = from_json(changed("3-updatable", {"solver.iterations": [7, 0]}), "m.json")
    assert model.provenance.iterations == (7, 1)
