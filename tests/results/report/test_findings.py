"""The report's sentences and the tests behind them, on data whose truth is known."""

import base64
import html
import re
import shlex
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import signal as filters
from scipy import stats

import pca_cli
from pca_cli.core.statistics.association import Autocorrelation, CorrelationRatio
from pca_cli.results.report import outlier_section, sections
from pca_cli.results.report.chance import is_clearly_larger
from tests.helpers import SAMPLES, assert_close, factors, pca, records, save

DAYS = pd.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d").tolist()


def report(*arguments):
    pca("report", *arguments, "-q", "-o", "r.html")
    return Path("r.html").read_text()


def text(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", " ", markup)).split())


def opening(*arguments):
    """Give the text of the first section. The figures are left out, since drawing them takes most of the time."""
    with (
        patch.multiple(sections, scores=lambda *_: "", variance=lambda *_: ""),
        patch.object(outlier_section, "outliers", return_value=""),
    ):
        return text(report(*arguments).split("</h2>")[1].split("<h2")[0])


def noise(rows, columns, seed=1):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def following(signal):
    """Make four variables whose PC1 rises with the signal. v3 runs against the others."""
    return np.outer(signal, [3, 2.5, 2, -2]) + noise(len(signal), 4) / 2


@pytest.mark.parametrize("choice", [("-k", 2, "--scale"), ("--variance", 0.5), ("-k", "kaiser"), ()])
def test_noise_is_no_pattern_whatever_chose_k(choice):
    said = opening(save(noise(60, 12)), *choice)
    assert said.startswith("No component beats chance")
    assert "main pattern" not in said


def test_the_main_pattern_has_its_directions_and_a_spare_component_is_called_one():
    said = opening(save(following(noise(80, 1, 5)[:, 0])), "-k", 2)
    assert re.match(r"The main pattern, PC1, .* It rises with v0, v1 and v2, and falls with v3\.", said)
    assert "supports only 1." in said


@pytest.mark.parametrize("rotation", [(), ("--rotate", "varimax")])
def test_none_of_three_equal_components_is_the_main_one(rotation):
    said = opening(save(np.tile(noise(300, 3, 2), 4) + noise(300, 12)), "--scale", "-k", 3, *rotation)
    assert "main pattern" not in said
    assert "noise" not in said
    assert ("RC means rotated component" in said) == bool(rotation)


def test_equal_variances_are_rarely_called_unequal():
    pairs = (np.linalg.eigvalsh(np.cov(noise(50, 2, seed).T)) for seed in range(400))
    assert 0.02 < np.mean([is_clearly_larger(large, small, 50) for small, large in pairs]) < 0.09


@pytest.mark.parametrize(
    ("shift", "finding"), [(6, "drug is higher than placebo"), (-6, "placebo is higher than drug")]
)
def test_a_split_in_one_variable_leads(shift, finding):
    matrix = noise(80, 8, 2)
    matrix[40:, 0] += shift
    said = opening(save(matrix, arm=["placebo"] * 40 + ["drug"] * 40))
    assert said.startswith(f"arm separates the two groups along PC1: {finding}.")
    assert "may be noise" not in said


def test_groups_that_overlap_are_not_called_separate():
    signal = np.tile([0, 0.7, 1.4], 100) + noise(300, 1, 3)[:, 0]
    said = opening(save(following(signal), size=["S", "M", "L"] * 100))
    assert said.startswith("The mean of PC1 differs by size: L is highest and S lowest.")


@pytest.mark.parametrize(("sign", "verb"), [(1, "rises"), (-1, "falls")])
def test_a_link_with_a_number_or_a_date_has_its_direction(sign, verb):
    dose = noise(120, 1, 4)[:, 0]
    assert opening(save(following(sign * dose), dose=dose), "--exclude", "dose").startswith(f"PC1 {verb} with dose.")
    newest_first = following(sign * np.arange(120) / 30)[::-1]
    said = opening(save(newest_first, date=DAYS[::-1]))
    assert said.startswith(f"PC1 {verb} over time")
    assert "adjusted p" not in said
    (row,) = records(pca("components", "data.csv", "-k", 1, "--show", "tests", "--format", "csv").stdout)
    assert sign * float(row["value"]) > 0.99
    assert row["p"] == row["p_holm"] == ""


def test_only_a_tested_column_is_said_to_have_no_link():
    said = opening(save(following(noise(120, 1, 4)[:, 0]), date=DAYS, coin=["heads", "tails"] * 60), "-k", 1)
    assert "no link between a kept component and coin. The column date was not tested for a link" in said


def test_a_protected_treatment_leads_without_a_p_value():
    options = (SAMPLES / "genes.csv", "--transpose", "--transform", "vst", "--top", 100)
    options += ("--meta", SAMPLES / "samples.csv", "--remove", "batch", "--protect", "treatment")
    said = opening(*options)
    assert re.match(r"treatment separates .* 99% of the variance of PC1\. It was not tested", said)
    assert "adjusted p" not in said
    assert "rna_quality" not in said


def test_an_empty_table_of_tests_is_explained_even_when_quiet():
    path = save(factors(40, 5), lot=list("ab") * 20)
    assert "circular: lot" in pca("components", path, "--remove", "lot", "--show", "tests", "-q").stderr
    path = save(factors(40, 5), name=[f"n{i}" for i in range(40)])
    assert "ids or hold one value: name" in pca("components", path, "--show", "tests", "-q").stderr


def p_of_other(matrix, other, **more):
    table = pd.DataFrame(matrix).add_prefix("v").assign(other=other, **more)
    model = pca_cli.fit(table, k=1, exclude="other")
    tests = model.table("tests").reset_index()
    return tests["p"][tests["column"] == "other"].item(), model.scores()[:, 0]


@pytest.mark.parametrize("kind", ["number", "halves"])
def test_unrelated_series_that_drift_are_rarely_linked(kind):
    walks = (noise(120, 4, seed).cumsum(axis=0) for seed in range(40))
    halves = ["before"] * 60 + ["after"] * 60
    p = [p_of_other(walk[:, :3], walk[:, 3] if kind == "number" else halves)[0] for walk in walks]
    assert np.mean(np.less(p, 0.05)) <= 0.15


def test_a_true_link_between_series_is_kept_and_the_allowance_is_stated():
    series = np.convolve(noise(123, 1, 7)[:, 0], np.ones(4), "valid")
    said = opening(save(following(series), load=series), "--exclude", "load")
    assert said.startswith("PC1 rises with load.")
    assert "allowing for autocorrelation" in said
    assert "Bartlett" in pca("components", "data.csv", "--exclude", "load", "--show", "tests").stdout.decode()


def test_a_table_that_is_merely_sorted_gets_the_exact_tests():
    levels = np.repeat([0.0, 3, 6], 30)
    matrix = following(levels + noise(90, 1, 8)[:, 0])
    groups = np.repeat(list("abc"), 30)
    p, scores = p_of_other(matrix, groups)
    assert_close(p, stats.f_oneway(*np.split(scores, 3)).pvalue, 1e-6)
    amount = levels + noise(90, 1, 9)[:, 0]
    assert_close(p_of_other(matrix, amount, group=groups)[0], stats.pearsonr(amount, scores).pvalue, 1e-6)


def test_autocorrelation_does_not_depend_on_the_blocks():
    walk = noise(50, 2).cumsum(axis=0)
    labels = np.repeat(list("ababa"), 10)
    series, groups = Autocorrelation(), CorrelationRatio(2)
    for rows in np.split(np.arange(50), [1, 10, 10, 33]):
        series.add(walk[rows])
        groups.add(labels[rows].tolist(), walk[rows], np.ones(len(rows)))
    assert_close(series.result(), 1 - (np.diff(walk, axis=0) ** 2).sum(axis=0) / (100 * walk.var(axis=0)))
    assert groups.changes == 4


def test_the_opening_counts_what_was_left_out_or_filled():
    matrix = factors(120, 5)
    matrix[[3, 3, 8], [0, 1, 2]] = np.nan
    path = save(matrix, date=DAYS, site=["north"] * 100 + ["south"] * 20)
    north = (path, "--where", "site == 'north'", "--missing")
    assert "20 of 120 rows by the filter; 2 of 100 rows for missing values" in opening(*north, "drop")
    assert "3 missing values were imputed with the variable's mean" in opening(*north, "mean")
    said = opening(save(factors(120, 5).cumsum(axis=0), date=DAYS), "--diff", "date")
    assert "119 rows" in said
    assert "changes from one date to the next" in said


def test_the_methods_tell_the_filter_of_the_fit_from_that_of_the_new_rows():
    path = save(factors(80, 6), site=["north", "south"] * 40)
    pca("fit", path, "--where", "site == 'north'", "-k", 2, "-o", "m.json")
    said = text(report(path, "-m", "m.json", "--where", "site == 'south'"))
    assert "The fit used only the rows where site == 'north'." in said
    assert "Of the new rows, only those where site == 'south'" in said


@pytest.mark.parametrize("more", [(), ("--categorical", "source"), ("--where", "source != '{first}'")])
def test_the_page_names_no_folder(more, monkeypatch):
    folder = Path("private folder").absolute()
    folder.mkdir()
    files = [save(factors(30, 6, i) + 5 * i, folder / f"{name}.csv") for i, name in enumerate("abc")]
    page = report(*files, "--source", *(word.format(first=files[0]) for word in more))
    figures = b"".join(map(base64.b64decode, re.findall('base64,([^"]+)"', page)))
    assert "private" not in page
    assert b"private" not in figures
    assert "b.csv" in page
    monkeypatch.chdir(folder)
    pca(*shlex.split(html.unescape(re.search("<code>pca (.*)</code>", page)[1])))


def test_a_page_from_python_names_no_folder():
    Path("private").mkdir()
    model = pca_cli.fit(save(factors(40, 5), "private/old.csv"), k=2)
    assert "private" not in model.report(save(factors(20, 5), "private/new.csv"))


def test_a_folder_gives_the_title_its_name():
    assert "<h1>PCA of cells</h1>" in report(f"{SAMPLES}/cells/", "--top", 20, "-k", 2)


def test_a_label_that_ends_in_a_full_stop_breaks_no_sentence():
    names = ["I am calm.", "I sleep well.", "Temp.", "I worry."]
    said = opening(save(following(noise(80, 1, 5)[:, 0]), names=names))
    assert "It rises with “I am calm”, “I sleep well” and Temp, and falls with “I worry”." in said


def drifting(rows, columns, seed, correlation=0.9):
    return filters.lfilter([1], [1, -correlation], noise(rows + 100, columns, seed), axis=0)[100:]


def test_unrelated_series_that_drift_are_rarely_a_pattern_or_a_trend():
    said = [opening(save(drifting(120, 8, seed), date=DAYS), "--scale") for seed in range(8)]
    assert sum(one.startswith("No component beats chance, allowing for autocorrelation") for one in said) >= 6


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_a_drift_that_the_columns_share_is_a_pattern(correlation):
    matrix = 2 * drifting(600, 1, 3) + drifting(600, 6, 4, correlation)
    assert opening(save(matrix), "--scale", "-k", 2).startswith("The main pattern")


@pytest.mark.parametrize(("share", "leads"), [(0.45, False), (0.55, True)])
def test_a_trend_leads_only_with_half_of_its_component(share, leads):
    time, other = np.linalg.qr(np.column_stack([np.ones(120), np.arange(120), noise(120, 1, 6)]))[0].T[1:]
    signal = 100 * (share**0.5 * time + (1 - share) ** 0.5 * other)
    assert ("over time" in opening(save(following(signal), date=DAYS))) == leads


def test_one_wild_row_is_no_pattern_and_has_no_main_cause():
    matrix = noise(100, 8, 3)
    matrix[3] = 15
    said = opening(save(matrix), "-k", 2)
    scores = np.linalg.svd(matrix - matrix.mean(axis=0))[0][:, 0]
    assert re.match(rf"One row dominates PC1.* row 4 \(line 5\) alone accounts for {scores[3] ** 2:.0%} of PC1", said)
    assert "main pattern" not in said
    assert "No single variable accounts for most of its T²." in said
    assert "One row dominates" not in opening("data.csv", "-k", 2, "--robust")


def test_one_wild_cell_is_the_main_cause():
    matrix = noise(100, 8, 3)
    matrix[3, 2] = -30
    assert "Its main cause is a low value of v2, which accounts for" in opening(save(matrix), "-k", 2)


def test_long_names_that_differ_in_the_middle_stay_distinct():
    names = [f"{'pressure at the inlet of the ' * 2}tank {j}{' during the night shift' * 2}" for j in range(4)]
    said = opening(save(following(noise(80, 1, 5)[:, 0]), names=names))
    assert re.search(r"rises with .*…0 .*…1 .*…2 .* falls with .*…3 ", said)


def test_an_unrelated_sorted_column_does_not_switch_off_the_allowance():
    series = drifting(400, 2, 5, correlation=0.4)
    matrix = following(series[:, 0])
    alone, scores = p_of_other(matrix, series[:, 1])
    assert alone > stats.pearsonr(series[:, 1], scores).pvalue
    assert_close(p_of_other(matrix, series[:, 1], half=["a"] * 200 + ["b"] * 200)[0], alone)
