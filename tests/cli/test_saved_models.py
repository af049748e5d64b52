"""How the commands save a model, update it, and decide whether they need data as well."""

import json
import os
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from tests.helpers import correlated, pca, save, write

ROWS = correlated(12, 2)


@pytest.fixture(scope="module")
def model_text(tmp_path_factory):
    return pca("fit", save(ROWS, tmp_path_factory.mktemp("model") / "d.csv"), "--updatable").stdout


@pytest.fixture(autouse=True)
def files(scratch_folder, model_text):
    write(model_text, "m.json")
    save(ROWS, "d.csv")


def test_a_terminal_gets_a_hint_in_place_of_the_model(monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda descriptor: descriptor == 1)
    done = pca("fit", "d.csv")
    assert not done.stdout
    assert "add -o model.json" in done.stderr
    assert json.loads(pca("fit", "d.csv", "-o", "-").stdout)


def test_an_update_may_replace_its_model(model_text):
    pca("fit", save(ROWS[::2] + 0.1), "--update", "m.json", "-o", "m.json")
    assert Path("m.json").read_bytes() != model_text


def test_an_update_needs_data_and_can_read_standard_input_only_once():
    assert "DATA is missing" in pca("fit", "--update", "m.json", status=2).stderr
    assert "only once" in pca("fit", "-", "--update", "-", status=2).stderr


def test_an_output_that_needs_only_the_model_reads_no_data():
    assert "DATA is not read" in pca("components", "absent.csv", "-m", "m.json", "--format", "csv").stderr
    assert "--where would change nothing" in pca("components", "-m", "m.json", "--where", "v0 > 1", status=2).stderr


def test_names_that_the_model_lacks_need_data_or_annotations():
    arguments = ("components", "-m", "m.json", "--show", "weights", "--format", "csv", "--names", "symbol")
    assert "Give DATA or --annotations" in pca(*arguments, status=2).stderr
    assert b"\nMass," in pca(*arguments, "--annotations", write("id,symbol\nv0,Mass\nv1,Age\n", "a.csv")).stdout


def test_names_that_the_model_lacks_are_read_from_the_data():
    pyreadstat.write_sav(pd.DataFrame(ROWS, columns=["v0", "v1"]), "d.sav", column_labels=["Mass", "Age"])
    done = pca("components", "d.sav", "-m", "m.json", "--show", "weights", "--format", "csv", "--names", "label")
    assert b"\nMass," in done.stdout
