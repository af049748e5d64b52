"""Layouts of published downloads and survey exports, in which the advice of a message is pasted."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.helpers import assert_close, correlated, pca, save, svd, write

VALUES = correlated(12, 3)
SCORES = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (40, 3)), columns=["q1", "q2", "q3"])


def assert_is_pca_of(expected, *arguments):
    model = json.loads(pca("fit", *arguments, "-k", 2).stdout)
    assert_close(model["explained_variance"], svd(np.asarray(expected, float))[0][:2], rtol=1e-6)
    return model


def advice(pattern, *arguments, status=1):
    return shlex.split(re.search(pattern, pca("fit", *arguments, status=status).stderr)[1])


@pytest.mark.parametrize(("name", "others"), [("Time", {"Time Code": ["YR"] * 12}), ("TIME_PERIOD", {})])
def test_the_years_of_an_agency_are_carried(name, others):
    assert_is_pca_of(VALUES, save(VALUES, country=list("AAABBBCCCDDD"), **{name: [2000, 2010, 2020] * 4}, **others))


@pytest.mark.parametrize(("name", "times"), [("Time", [1600, 1900, 2100] * 4), ("Time period", [3, 9, 4] * 4)])
def test_other_times_are_analysed(name, times):
    assert_is_pca_of(np.column_stack([VALUES, times]), save(VALUES, who=list("abcdefghijkl"), **{name: times}))


@pytest.mark.parametrize("units", [("EUR", "PC"), ("EUR", "MIO_EUR")])
def test_stacked_units_are_told(units):
    rows = [f"A,{units[i // 6]},G{i % 6}\t" + "\t".join(map(str, row)) for i, row in enumerate(VALUES)]
    path = write("\n".join(["freq,unit,geo\\TIME_PERIOD\t2001\t2002\t2003", *rows, ""]), "d.tsv")
    options = advice(r"different units.* give (--rows .*); or", path)
    assert_is_pca_of(VALUES[:6], path, *options)
    assert "different units" not in pca("fit", path, *options).stderr


def test_a_summary_with_a_comma_in_a_later_column_can_be_dropped():
    values = np.vstack([VALUES[:2], VALUES[:2].sum(axis=0), VALUES[2:]])
    path = save(values, country=["Jordan"] * 13, series=["Girls", "Boys", "Pupils, total", *"abcdefghij"])
    assert_is_pca_of(VALUES, path, *advice(r"with (--drop-rows .*?); or", path))


def test_transposed_series_are_not_named_after_their_one_country():
    path = save(VALUES.T, country=["Jordan"] * 3, code=["JOR"] * 3, series=["GDP", "Births", "Rain"])
    assert assert_is_pca_of(VALUES, path, "--transpose")["columns"] == ["GDP", "Births", "Rain"]


def test_a_row_of_markers_is_not_called_a_note():
    error = pca("fit", write("geo,a,b\nEU,:,:\nAT,1,2\nBE,3,5\nCY,4,1\n"), status=1).stderr
    assert "--missing" in error
    assert "note" not in error


@pytest.mark.parametrize(
    "scale",
    [
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["No trust - 1", "2", "3", "4", "Full trust - 5"],
        ["1 (Calm)", "2", "3 = So-so", "4", "5 (Tense)"],
    ],
)
def test_chosen_columns_of_answers_are_offered_their_scale(scale):
    answers = SCORES.map(lambda score: scale[score - 1]).assign(age=range(20, 60))
    answers.loc[7, ["q1", "q2", "q3"]] = "-99"
    answers.to_csv("d.csv", index=False)
    arguments = ("d.csv", "--columns", "q*")
    assert_is_pca_of(SCORES.drop(7), *arguments, *advice(r"give (--likert .*? drop)", *arguments))


def test_a_code_for_skipped_questions_is_not_called_a_second_table():
    path = write("a,b\nLow,High\n-99,-99\nHigh,Low\nLow,Low\nHigh,High\n")
    error = pca("fit", path, "--likert", "Low,High", status=1).stderr
    assert "--na" in error
    assert "second table" not in error
