import json

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.files.model_json import from_json, load_model
from tests.helpers import (
    IRIS,
    ROOT,
    WINE,
    analyse,
    assert_close,
    numbers,
    pca,
    records,
    standardised,
    svd,
    to_json,
    write,
)

FIXTURES = ROOT / "tests/fixtures"  # written by commit 625ca71, and never to be rewritten
FORMAT_1 = FIXTURES / "model-format-1.json"
DOCUMENT = json.loads(FORMAT_1.read_text())


def test_format_1_opens_whole():
    model = load_model(str(FORMAT_1))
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
    text = to_json(analyse(WINE, k=3).model)
    assert to_json(from_json(text, "m.json")) == text


@pytest.mark.parametrize("key", DOCUMENT)
@pytest.mark.parametrize("value", ["absent", "text", [[1], 2], True, {}, -1])
def test_each_damaged_key_is_refused(key, value):
    document = {
        name: value if name == key else old for name, old in DOCUMENT.items() if (name, value) != (key, "absent")
    }
    with pytest.raises(PcaError, match=r"m\.json is (a damaged|not a) model"):
        load_model(write(json.dumps(document), "m.json"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (json.dumps(DOCUMENT | {"format_version": 3}), "newer.*Upgrade"),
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
        load_model(write(text, "m.json"))
