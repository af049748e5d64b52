"""An alarm keeps its promise and names its cause; a fit resists bad rows, and takes new ones."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pca_cli import fit, load, update
from pca_cli.errors import PcaError
from pca_cli.files.model_json import from_json
from tests.helpers import (
    assert_close,
    assert_same_directions,
    correlated,
    factors,
    pca,
    records,
    save,
    standardised,
    svd,
    to_json,
    write,
)


def flagged_share(model, *rows):
    return model.project(*rows, diagnostics=True)["outlier"].mean()


def limits_of(*arguments):
    """Of T² and Q, as the account gives them."""
    account = pca("project", *arguments, "--diagnostics").stderr
    return [float(re.search(rf"{measure} over ([\d.e+-]+)", account)[1]) for measure in ("T2", "Q")]


def flags(*arguments):
    return [row["outlier"] == "true" for row in records(pca("project", *arguments, "--diagnostics").stdout)]


@pytest.mark.parametrize(
    ("n", "d", "options"),
    [
        (15, 6, {"k": 2}),
        (50, 20, {}),
        (40, 300, {"variance": 0.98}),
        (40, 300, {"k": 8, "scale": True}),
        (40, 300, {"k": 8, "updatable": True}),
        (300, 200, {"k": 60}),
        (900, 90, {"k": 45}),
        (20_000, 8, {"k": 3}),
    ],
)
def test_good_rows_are_flagged_at_about_twice_alpha(n, d, options):
    shares = []
    for seed in range(100 if n < 20 else 12 if n < 100 else 3):
        fitted, new = np.split(factors(n + 1000, d, seed), [n])
        model = fit(fitted, **options)
        shares.append([flagged_share(model, new), flagged_share(model.first(2), new), flagged_share(model)])
    assert ((np.mean(shares, axis=0) > 0.002) & (np.mean(shares, axis=0) < 0.045)).all(), np.mean(shares, axis=0)


def test_a_model_without_calibration_comes_near():
    shares = []
    for seed in range(10):
        fitted, new = np.split(factors(1050, 20, seed), [50])
        document = json.loads(to_json(fit(fitted, k=3))) | {"calibration": None}
        shares.append(flagged_share(load(write(json.dumps(document), "m.json")), new))
    assert 0.005 < np.mean(shares) < 0.04


def test_the_limits_of_t2_are_the_textbook_ones():
    pca("fit", save(correlated(50, 6)), "-k", 2, "-o", "m.json")
    for_new_rows = 2 * (50**2 - 1) / (50 * 48) * stats.f.ppf(0.97, 2, 48)
    assert_close(limits_of("data.csv", "-m", "m.json", "--alpha", 0.03)[0], for_new_rows, 1e-5)
    assert_close(limits_of("data.csv", "-k", 2, "--alpha", 0.03)[0], 49**2 / 50 * stats.beta.ppf(0.97, 1, 47 / 2), 1e-5)


def test_the_limits_of_q_are_the_quantile_of_its_known_distribution():
    """Noise of deviation 0.3 in 17 directions makes Q a multiple of χ²."""
    pca("fit", save(factors(4000, 20)), "-k", 3, "-o", "m.json")
    expected = 0.3**2 * stats.chi2.ppf(0.99, 17)
    assert_close([limits_of("data.csv", *model)[1] for model in (("-k", 3), ("-m", "m.json"))], [expected] * 2, 0.04)


def test_a_row_too_light_to_pull_the_fit_is_judged_as_a_new_one():
    fitted, others = np.split(factors(412, 40), [12])
    frame = pd.DataFrame(np.vstack([fitted, others])).add_prefix("v").assign(w=[1] * 12 + [1e-9] * 400)
    assert fit(frame, k=3, row_weights="w").project(diagnostics=True)["outlier"][12:].mean() < 0.1


def test_an_update_keeps_the_conventions():
    first, second, third = np.split(correlated(90, 3), 3)
    third[0, 0] = -7777
    updated = update(fit(first, k=1, updatable=True, na=-7777, missing="drop"), second)
    assert update(updated, third).n_samples == 89


@pytest.mark.parametrize(("deviation", "is_doubted"), [(5, True), (40, False)])
def test_a_code_in_new_rows_is_judged_against_three_deviations_of_the_fitted_ones(deviation, is_doubted):
    fitted = 30 + deviation * standardised(correlated(50, 3))
    pca("fit", save(fitted), "-k", 1, "-o", "m.json")
    pca("project", write("v0,v1,v2\n99,30,30\n"), "-m", "m.json", status=int(is_doubted))


def test_a_wild_row_of_a_small_study_is_flagged():
    matrix = correlated(15, 4)
    matrix[5] += 1000
    assert flags(save(matrix), "-k", 2)[5]


def test_too_few_rows_give_no_limit_and_pass_no_gate():
    done = pca("project", save(correlated(4, 6)), "-k", 3, "--max-outliers", 1, status=4)
    assert "4 rows are too few" in done.stderr
    assert {row["outlier"] for row in records(done.stdout)} == {""}


@pytest.mark.parametrize(("lines", "complaint"), [("", "no rows"), ("1,NA,3,4\n", "could not be checked: more than")])
def test_a_batch_that_cannot_be_checked_does_not_pass(lines, complaint):
    pca("fit", save(correlated(50, 4)), "-k", 2, "--missing", "drop", "-o", "m.json")
    assert (
        complaint
        in pca("project", write("v0,v1,v2,v3\n" + lines), "-m", "m.json", "--max-outliers", 0.5, status=4).stderr
    )


def test_causes_are_the_shares_of_the_measure_that_is_furthest_over():
    fitted = factors(300, 8)
    (variances, directions), mean = svd(fitted), fitted.mean(axis=0)
    new = mean + np.array([0 * mean, 6 * np.eye(8)[5], 20 * np.sqrt(variances[1]) * directions[1]])
    pca("fit", save(fitted), "-k", 3, "-o", "m.json")
    rows = records(pca("project", save(new), "-m", "m.json", "--explain", 2).stdout)
    residual = (np.eye(8) - directions[:3].T @ directions[:3])[5]
    for row, parts in zip(rows[1:], (residual**2 / (residual @ residual), directions[1] ** 2), strict=True):
        assert row["causes"] == "; ".join(f"v{j} {parts[j]:.0%}" for j in np.argsort(-parts)[:2])
    assert rows[0]["causes"] == ""


@pytest.mark.parametrize(("n", "d"), [(200, 10), (60, 500)])
@pytest.mark.parametrize("fault", ["a far cluster", "a cluster off the plane", "scatter"])
def test_a_quarter_of_bad_rows_does_not_sway_a_robust_fit(n, d, fault):
    matrix, random, bad = factors(n, d), np.random.default_rng(1), n // 4
    if fault == "scatter":
        matrix[:bad] += random.normal(0, 5, (bad, d))
    else:
        matrix[:bad] = 0.1 * matrix[:bad] + random.normal(0, 10 if "far" in fault else 3, d)
    path = save(matrix, name=[f"r{i}" for i in range(n)])
    found = flags(path, "-k", 3, "--robust")
    assert (all(found[:bad]), sum(found[bad:]) <= 0.06 * n) == (True, True)
    done = pca("fit", path, "-k", 3, "--robust")
    assert np.linalg.svd(json.loads(done.stdout)["components"] @ svd(matrix[bad:])[1][:3].T)[1].min() > np.cos(
        np.radians(3)
    )
    assert "r0, r1, r2" in done.stderr
    assert pca("fit", path, "-k", 3, "--robust", "--jobs", 1).stdout == done.stdout


def test_sound_rows_all_but_stay_in_a_robust_fit_which_scikit_learn_confirms():
    matrix = factors(2000, 10) * np.logspace(0, 3, 10)
    matrix[:5] *= 30
    model = pca("fit", save(matrix), "-k", 3, "--robust", "--scale").stdout
    assert 1975 <= json.loads(model)["n_samples"] <= 1995
    pca("compare-sklearn", "data.csv", "-k", 3, "--robust", "--scale")
    pca("compare-sklearn", "data.csv", "-m", write(model, "m.json"))


@pytest.mark.parametrize("rule", ["auto", "cv"])
@pytest.mark.parametrize(("n", "d"), [(500, 20), (100, 100), (40, 400)])
def test_a_rule_finds_three_factors_in_any_units_and_is_remembered(rule, n, d):
    matrix = factors(n, d) * np.exp(2 * np.random.default_rng(1).normal(size=d))
    model = fit(matrix, k=rule)
    assert json.loads(to_json(model))["target"].items() >= {"k": rule, "found": 3}.items()
    assert_close(model.explained_variance, svd(matrix)[0][:3])


@pytest.mark.parametrize(("n", "d"), [(300, 6), (30, 80)])
@pytest.mark.parametrize("options", [{"scale": True}, {"missing": "mean"}, {"transform": "log1p,snv"}])
def test_an_update_is_one_fit(n, d, options):
    matrix = correlated(n, d) + 1e3
    matrix[2 * n // 3 :, 0] += 3
    if "missing" in options:
        matrix[::4, 1] = np.nan
    fitting, (first, *later) = {"k": 3, "updatable": True, **options}, np.split(matrix, [n // 3, n - 1])
    model = fit(first, **fitting)
    for rows in later:
        model = update(load(write(to_json(model), "m.json")), rows)
    prepared = (
        standardised(np.log1p(matrix).T).T
        if "transform" in options
        else standardised(matrix)
        if "scale" in options
        else np.where(np.isnan(matrix), np.nanmean(matrix, axis=0), matrix)
    )
    assert model.n_samples == n
    assert_close(model.explained_variance, svd(prepared)[0][:3])
    assert_same_directions(model.components, svd(prepared)[1][:3], atol=1e-8)
    assert_close(
        model.analysis.monitoring(for_new_rows=True).calibration.mean,
        fit(matrix, **fitting).analysis.monitoring(for_new_rows=True).calibration.mean,
        rtol=1e-7,
    )


def test_update_from_the_shell_may_replace_its_model():
    matrix, weights = correlated(60, 4), np.arange(60) % 5 + 0.5
    pca("fit", save(matrix[:40], w=weights[:40]), "--row-weights", "w", "--variance", 1, "--updatable", "-o", "m.json")
    pca("fit", save(matrix[40:], w=weights[40:]), "--update", "m.json", "-o", "m.json")
    document = json.loads(Path("m.json").read_text())
    assert_close(document["explained_variance"], np.linalg.eigvalsh(np.cov(matrix.T, aweights=weights))[::-1])
    document["summary"]["parts"][0]["scatter"]["held"][0][0] *= 2
    with pytest.raises(PcaError, match='"summary" disagrees'):
        from_json(json.dumps(document).encode(), "m.json")
    pca("fit", "data.csv", "-o", "plain.json")
    assert json.loads(Path("plain.json").read_text())["summary"] is None
    assert "--updatable" in pca("fit", "data.csv", "--update", "plain.json", status=1).stderr


@pytest.mark.parametrize("missing", ["error", "mean"])
def test_an_updatable_model_holds_no_cell_of_the_data(missing):
    matrix = np.random.default_rng(5).uniform(1, 2, (30, 4)).round(7)
    first, later = save(matrix[:1], "first.csv"), save(matrix[1:], "later.csv")
    saved = pca("fit", first, later, "-k", 2, "--updatable", "--missing", missing).stdout.decode()
    assert [cell for cell in matrix.flat if f"{cell:.7f}"[:8] in saved] == []
