"""Where Kaiser's rule is marked, and what a rotation of one component gives."""

import json

import numpy as np
import pytest

from tests.helpers import assert_close, correlated, pca, save


@pytest.mark.parametrize(("rows", "scale", "is_marked"), [(7, True, True), (6, True, False), (50, False, False)])
def test_kaisers_rule_is_marked_only_for_a_scaled_table_with_more_rows_than_columns(rows, scale, is_marked):
    save(correlated(rows, 6))
    command = ["components", "data.csv", "-k", 2, "--show", "variance", *["--scale"] * scale]
    text = pca(*command).stdout.decode()
    assert ("Kaiser" in text) == is_marked
    assert "broken stick" in text
    assert json.loads(pca(*command, "--format", "json").stdout)[0]["kaiser"] is (True if is_marked else None)


def test_kaisers_rule_is_marked_for_a_correlation_matrix():
    save(np.corrcoef(correlated(50, 4).T))
    assert b"Kaiser" in pca("components", "data.csv", "--matrix", 50).stdout


@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin"])
@pytest.mark.parametrize("choice", ["-k 1", "-k kaiser", "--variance 0.3", "-m model.json -k 1"])
def test_a_single_component_is_given_unrotated_with_a_note(rotation, choice):
    random = np.random.default_rng(0)
    rows = random.normal(size=(80, 1)) + 0.5 * random.normal(size=(80, 4))
    save(rows)
    source = ["data.csv", "--scale", "--rotate", rotation]
    if "-m" in choice:
        pca("fit", *source, "-k", 2, "-o", "model.json")
        source = []
    command = ["components", *source, *choice.split(), "--show", "paper"]
    done = pca(*command)
    assert "cannot be rotated" in done.stderr
    assert b"cannot be rotated" in done.stdout
    assert rotation.encode() not in done.stdout
    values, vectors = np.linalg.eigh(np.corrcoef(rows.T))
    loadings = [row["RC1"] for row in json.loads(pca(*command, "--format", "json").stdout)[:4]]
    assert_close(loadings, np.sort(np.abs(vectors[:, -1]))[::-1] * np.sqrt(values[-1]), rtol=1e-6)
