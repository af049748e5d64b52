import json

import numpy as np
import pytest

from pca_cli import load
from pca_cli.errors import PcaError
from tests.helpers import (
    IRIS,
    ROOT,
    WINE,
    assert_close,
    fitted,
    numbers,
    pca,
    records,
    standardised,
    svd,
    to_json,
    write,
)

FIXTURES = ROOT / "tests/fixtures"  # written by the releases of their formats, and never to be rewritten
FORMAT_1 = FIXTURES / "model-format-1.json"
DOCUMENT = json.loads(FORMAT_1.read_text())


def test_format_1_opens_whole():
    model = load(str(FORMAT_1))
    iris = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=(0, 2, 3))
    scaled = standardised(np.log1p(iris))
    assert_close(np.abs(model.scores(iris)), np.abs(scaled @ svd(scaled)[1][:2].T), atol=1e-9)
    again = json.loads(to_json(model))
    assert all(again[key] == DOCUMENT[key] for key in DOCUMENT.keys() - {"format_version", "preparation", "solver"})
    assert DOCUMENT["solver"].items() <= again["solver"].items()
    log1p = {"log1p": again["preparation"]["steps"] == [{"name": "log1p"}]}
    assert DOCUMENT["preparation"].items() <= (again["preparation"] | again["conventions"] | log1p).items()


@pytest.mark.parametrize("name", ["genes", "commas", "gaps"])
def test_format_1_gives_the_scores_that_its_own_release_gave(name):
    old = records((FIXTURES / f"scores-format-1-{name}.csv").read_bytes())
    new = records(pca("project", FIXTURES / f"{name}.csv", "-m", FIXTURES / f"model-format-1-{name}.json").stdout)
    label, *components = old[0]
    assert [(list(row), row[label]) for row in new] == [(list(row), row[label]) for row in old]
    assert_close(numbers(new, *components), numbers(old, *components), atol=1e-13)


def test_a_model_reads_back_exactly():
    text = to_json(fitted(WINE, k=3))
    assert to_json(load(write(text, "m.json"))) == text


@pytest.mark.parametrize("key", DOCUMENT)
@pytest.mark.parametrize("value", ["absent", "text", [[1], 2], True, {}, -1])
def test_each_damaged_key_is_refused(key, value):
    document = {
        name: value if name == key else old for name, old in DOCUMENT.items() if (name, value) != (key, "absent")
    }
    with pytest.raises(PcaError, match=r"m\.json is (a damaged|not a) model"):
        load(write(json.dumps(document), "m.json"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (json.dumps(DOCUMENT | {"format_version": 5}), "newer.*Upgrade"),
        (json.dumps(DOCUMENT | {"components": [[1, 0, 0], [1, 0, 0]]}), "right angles"),
        (json.dumps(DOCUMENT | {"explained_variance": [2.0, 0.1]}), "explained_variance_ratio"),
        (json.dumps(DOCUMENT | {"scale": [1, 0, 1]}), "scale"),
        (json.dumps(DOCUMENT | {"residual_norm": 1e308}), "residual_norm"),
        (json.dumps(DOCUMENT)[:-30], "not valid JSON"),
        ("a,b\n1,2\n", "not a model"),
    ],
)
def test_refusal_names_the_cause(text, complaint):
    with pytest.raises(PcaError, match=complaint):
        load(write(text, "m.json"))


@pytest.mark.parametrize(
    "name",
    ["2-vst", "2-categories", "2-promax", "2-robust", "2-updatable", "3-shaped", "3-updatable", "3-untyped", "4-typed"],
)
def test_a_released_model_opens_whole_and_gives_the_scores_and_alarms_that_its_own_release_gave(name):
    path = FIXTURES / f"model-format-{name}.json"
    data = FIXTURES / ("genes.csv" if "vst" in name else "doses.csv" if "typed" in name else "runs.csv")
    old = records((FIXTURES / f"scores-format-{name}.csv").read_bytes())
    new = records(pca("project", data, "-m", path, "--diagnostics").stdout)
    measures = [column for column in old[0] if column[:2] in ("PC", "RC", "T2", "Q")]
    assert_close(numbers(new, *measures), numbers(old, *measures), atol=1e-12)
    assert [(list(row), row["outlier"]) for row in new] == [(list(row), row["outlier"]) for row in old]
    document = json.loads(path.read_text())
    assert holds(json.loads(to_json(load(path))), document | {"format_version": 4})


def holds(larger, smaller):
    """Whether every key at every depth has kept its value."""
    if isinstance(smaller, dict):
        return all(holds(larger[key], value) for key, value in smaller.items())
    if isinstance(smaller, list):
        return len(larger) == len(smaller) and all(map(holds, larger, smaller))
    return larger == smaller


def test_a_format_2_model_still_updates():
    files = [FIXTURES / "runs.csv", FIXTURES / "later-runs.csv"]
    updated = json.loads(pca("fit", files[1], "--update", FIXTURES / "model-format-2-updatable.json").stdout)
    rows = np.vstack([np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(2, 8)) for path in files])
    assert_close(updated["explained_variance"], svd(standardised(rows))[0][:2])


@pytest.mark.parametrize(("section", "key"), [("preparation", "steps"), ("conventions", "na"), ("solver", "seed")])
def test_a_missing_inner_key_is_not_given_its_default(section, key):
    document = json.loads(to_json(fitted(IRIS, log1p=True)))
    del document[section][key]
    with pytest.raises(PcaError, match=f'"{key}" is missing'):
        load(write(json.dumps(document), "m.json"))


def test_a_long_model_file_opens_after_an_editor_has_added_a_byte_order_mark():
    assert load(write("\ufeff\n" + json.dumps(DOCUMENT, indent=200), "m.json")).k == 2


@pytest.mark.parametrize("text", ["[1, 2]", '{"format": "geojson", "format_version": 1}'])
def test_other_json_is_not_taken_for_a_damaged_model(text):
    with pytest.raises(PcaError, match="is not a model"):
        load(write(text, "m.json"))
