"""Surveys: answers in words, labelled codes, and what SPSS, Stata and SAS files declare."""

import json
import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pca_cli import fit
from pca_cli.errors import PcaError
from tests.helpers import assert_close, correlated, numbers, pca, records, small_blocks, svd, write

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
LIKERT = ("--likert", ",".join(AGREE))
SCORES = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (40, 4)), columns=["q1", "q2", "q3", "q4"])
WORDS = SCORES.map(lambda score: AGREE[score - 1])
MEASURED = pd.DataFrame(correlated(40, 3), columns=["a", "b", "c"])


def saved(frame, name="d.csv"):
    frame.to_csv(name, index=False)
    return name


def assert_is_pca_of(expected, *arguments):
    model = json.loads(pca("fit", *arguments, "-k", 2).stdout)
    assert_close(model["explained_variance"], svd(np.asarray(expected, float))[0][:2], rtol=1e-6)


def advice(pattern, *arguments):
    return shlex.split(re.search(pattern, pca("fit", *arguments, status=1).stderr)[1])


@pytest.mark.parametrize("others", [{}, {"age": MEASURED.a, "town": ["x", "y"] * 20}])
def test_the_offered_scales_work(others):
    words = WORDS.assign(**{name: SCORES[name].map(lambda score: OFTEN[score - 1]) for name in ("q3", "q4")}, **others)
    words.loc[5, "q2"] = "Don't know"
    path = saved(words)
    expected = SCORES.assign(age=MEASURED.a) if others else SCORES
    assert_is_pca_of(expected.drop(5), path, *advice(r"give (--likert .*? drop)", path))


def test_no_order_is_guessed_for_unknown_answers():
    error = pca("fit", saved(SCORES.map(lambda score: "vwxyz"[score - 1])), status=1).stderr
    assert "--likert, lowest first" in error


def test_answers_beside_measurements_are_pointed_out():
    assert "--likert" in pca("fit", saved(WORDS.join(MEASURED))).stderr


@pytest.mark.parametrize("likert", [",".join(AGREE), AGREE, [AGREE]])
def test_the_keyword(likert):
    frame = WORDS.assign(q1=" " + WORDS.q1.str.upper(), q2=WORDS.q2.astype("category"))
    assert_close(fit(frame, likert=likert).explained_variance, svd(SCORES.to_numpy(float))[0])


def test_answers_with_commas_numbers_and_units():
    scale = ["No, never", "2", "3", "4", "Over 50%"]
    path = saved(SCORES.map(lambda score: scale[score - 1]))
    assert_is_pca_of(SCORES, path, "--likert", '"No, never", 2, 3, 4, Over 50%')


def test_the_model_keeps_the_scale_of_each_column():
    short = ["Disagree", "Agree"]
    path = saved(WORDS.assign(q4=[short[score % 2] for score in SCORES.q4]))
    pca("fit", path, *LIKERT, "--likert", ",".join(short), "--set", "q1=6-q1", "-k", 2, "-o", "m.json")
    scores = numbers(records(pca("project", path, "-m", "m.json").stdout), "PC1", "PC2")
    expected = SCORES.assign(q1=6 - SCORES.q1, q4=SCORES.q4 % 2 + 1)
    assert_close(scores.var(axis=0, ddof=1), svd(expected.to_numpy(float))[0][:2])
    one_row = saved(pd.read_csv(path)[:1], "new.csv")
    assert_close(numbers(records(pca("project", one_row, "-m", "m.json").stdout), "PC1", "PC2"), scores[:1])
    assert (
        "The model scores" in pca("project", path, "-m", "m.json", "--likert", ",".join(AGREE[::-1]), status=2).stderr
    )


@pytest.mark.parametrize("odd", ["No idea", "7"])
def test_another_answer_is_an_error_unless_its_row_is_left_out(odd):
    words = WORDS.assign(id=range(40))
    words.loc[3, "q2"] = odd
    path = saved(words)
    remedy = advice(r"line 5, column 'q2'.* with (--na .*?)\. ", path, *LIKERT)
    assert_is_pca_of(SCORES.drop(3), path, *LIKERT, *remedy, "--missing", "drop")
    assert_is_pca_of(SCORES.drop(3), path, *LIKERT, "--where", "id != 3")
    assert records(pca("project", path, *LIKERT, "--exclude", "q2").stdout)[3]["q2"] == odd


def test_a_column_that_starts_blank_is_scored():
    words = WORDS.copy()
    words.loc[:19, "q4"] = ""
    with small_blocks(300):
        assert_is_pca_of(SCORES[20:], saved(words), *LIKERT, "--missing", "drop")


def test_answers_in_long_form_and_a_given_type():
    long = WORDS.reset_index(names="id").melt("id", var_name="item", value_name="answer")
    assert_is_pca_of(SCORES, saved(long), *LIKERT, "--by", "id", "--pivot", "item=answer")
    assert_is_pca_of(SCORES.drop(columns="q1"), saved(WORDS), *LIKERT, "--type", "q1=group")


@pytest.mark.parametrize(("scale", "status"), [("Agree", 2), ("a,,b", 2), ("a,A", 2), ("Low,High", 1)])
def test_a_bad_scale(scale, status):
    assert "--likert" in pca("fit", saved(WORDS), "--likert", scale, status=status).stderr


@pytest.mark.parametrize("writer", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize("others", [{}, {"rooms": np.arange(40) * 7 % 12}])
def test_codes_for_no_answer(writer, others):
    frame = SCORES.assign(**others)
    expected = frame.drop([2, 7])
    frame.loc[2, "q1"], frame.loc[7, "q3"] = 8, 99
    labels = {1: "Never", 5: "Always", 8: "Don't know", 99: "Refused"}
    writer(frame, "d", variable_value_labels=dict.fromkeys(SCORES, labels))
    assert_is_pca_of(expected, "d", *advice(r"Don't know.* with (--na.*?);", "d"))
    assert_is_pca_of(frame, "d", "--accept", "nines")


def test_a_middle_of_the_scale_is_an_answer():
    labels = {1: "Never", 3: "Don't know", 5: "Always"}
    pyreadstat.write_sav(SCORES, "d", variable_value_labels=dict.fromkeys(SCORES, labels))
    assert_is_pca_of(SCORES, "d")


SPSS_SECONDS = (pd.Timestamp("2020-07-01").to_pydatetime() - pd.Timestamp("1582-10-14").to_pydatetime()).days * 86400
DAYS = (pd.Timestamp("2020-07-01") - pd.Timestamp("1960-01-01")).days


@pytest.mark.parametrize(
    ("writer", "display", "stored", "shown"),
    [
        (pyreadstat.write_dta, "%tm", 726, "2020-07-01"),
        (pyreadstat.write_dta, "%tq", 242, "2020-07-01"),
        (pyreadstat.write_dta, "%th", 121, "2020-07-01"),
        (pyreadstat.write_dta, "%tw", 3121, "2020-01-08"),
        (pyreadstat.write_dta, "%ty", 2020, "2020"),
        (pyreadstat.write_dta, "%-tdNN/DD", DAYS, "2020-07-01"),
        (pyreadstat.write_dta, "%tcDDmonCCYY", DAYS * 86400e3, "2020-07-01"),
        (pyreadstat.write_sav, "TIME8", 3661, "01:01:01"),
        (pyreadstat.write_sav, "DATETIME20", SPSS_SECONDS + 61, "2020-07-01 00:01:01"),
        (pyreadstat.write_sav, "DATE11", 1e14, "100000000000000"),
        (pyreadstat.write_sav, "QYR8", SPSS_SECONDS, "2020-07-01"),
        (pyreadstat.write_sav, "MOYR8", SPSS_SECONDS, "2020-07-01"),
        (pyreadstat.write_xport, "MONYY7.", DAYS, "2020-07-01"),
        (pyreadstat.write_xport, "YYMMDDN8.", DAYS, "2020-07-01"),
        (pyreadstat.write_xport, "DTDATE9.", DAYS * 86400, "2020-07-01"),
    ],
)
def test_dates_are_carried(writer, display, stored, shown):
    writer(MEASURED.assign(seen=[stored] * 39 + [np.nan]), "d", variable_format={"seen": display})
    rows = records(pca("project", "d").stdout)
    assert (rows[0]["seen"], rows[-1]["seen"]) == (shown, "")


def test_the_weight_of_spss():
    frame = pd.DataFrame({"note": ["x" * 20] * 40}).join(MEASURED.assign(w=SCORES.q1))
    pyreadstat.write_sav(frame, "d", column_labels={"a": "A label"}, missing_ranges={"b": [-1]})
    content = bytearray(Path("d").read_bytes())
    struct.pack_into("<i", content, 76, 7)  # the string takes three records
    write(bytes(content), "d")
    assert_is_pca_of(MEASURED, "d")
    assert "--row-weights w." in pca("fit", "d").stderr
    assert "not weighted" not in pca("fit", "d", "--row-weights", "w").stderr


def test_the_weight_of_stata():
    MEASURED.assign(w=SCORES.q1).to_stata("d", version=114, write_index=False)
    content = Path("d").read_bytes()
    start = len(content) - 40 * (3 * 8 + 4) - 5  # of the mark that ends the characteristics
    field = b"_dta".ljust(33, b"\0") + b"_svy_wvar".ljust(33, b"\0") + b"w\0"
    write(content[:start] + struct.pack("<bi", 1, len(field)) + field + content[start:], "d")
    assert_is_pca_of(MEASURED, "d")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_marker_in_single_precision(dtype):
    frame = MEASURED.astype("float32")
    frame.loc[3, "a"] = -999.9
    frame.astype(dtype).to_stata("d", write_index=False)
    assert_is_pca_of(frame.drop(3), "d", *advice(r"with (--na\S+);", "d"), "--missing", "drop")


@pytest.mark.parametrize(("place", "bad"), [(80, struct.pack("<i", 2**28)), (200, b"\0" * 8), (300, None)])
def test_a_damaged_file_is_named(place, bad):
    pyreadstat.write_sav(MEASURED, "d.sav")
    content = Path("d.sav").read_bytes()
    write(content[:place] + (bad + content[place + len(bad) :] if bad else b""), "d.sav")
    with pytest.raises(PcaError, match=r"d\.sav.*damaged"):
        fit("d.sav")


def test_a_transport_file_that_is_cut_short():
    pyreadstat.write_xport(MEASURED, "d.xpt")
    write(Path("d.xpt").read_bytes()[:-100], "d.xpt")
    assert "cut short" in pca("fit", "d.xpt", status=1).stderr


def test_another_encoding_is_offered():
    MEASURED.assign(town="Bxrn").to_stata("d", version=118, write_index=False)
    write(Path("d").read_bytes().replace(b"Bxrn", b"B\xe9rn"), "d")
    assert_is_pca_of(MEASURED, "d", *advice(r"(--encoding \w+)", "d"))
