"""Alarms, gates, updates and rules for k, on rows as processes give them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter, savgol_filter

from pca_cli import PcaError, fit, update
from tests.helpers import SAMPLES, assert_close, factors, pca, records, save, small_blocks, to_json, write


def following(rows, correlation, seed):
    noise = factors(rows + 200, 20, seed)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=0)[200:]


def with_gaps(rows, share):
    return np.where(np.random.default_rng(1).random(rows.shape) < share, np.nan, rows)


def flagged(model, *rows):
    return model.project(*rows, diagnostics=True)["outlier"].astype(float).mean()


@pytest.mark.parametrize("options", [{}, {"updatable": True}])
def test_limits_hold_for_rows_that_follow_one_another(options):
    series = [following(1300, 0.9, seed) for seed in range(12)]
    models = [fit(rows[:300], k=3, **options) for rows in series]
    assert np.mean([flagged(model, rows[300:]) for model, rows in zip(models, series, strict=True)]) < 0.045
    assert flagged(models[0], series[0][300:] + 3 * np.eye(20)[7]) > 0.9


def test_a_short_slow_stretch_sets_no_limits():
    rows = following(140, 0.95, 0)
    pca("fit", save(rows[:40]), "-k", 3, "-o", "m.json")
    refusal = pca("project", save(rows[40:]), "-m", "m.json", "--max-outliers", 0.9, status=4).stderr
    assert "too few to set limits" in refusal


def test_rows_that_are_only_sorted_by_group_keep_their_limits():
    rows = factors(300, 20) + np.repeat([0, 8, 16], 100)[:, None]
    adjustments = fit(rows, k=4).analysis.monitoring(for_new_rows=True).adjustments
    assert (adjustments.score_correlation, adjustments.residual_correlation) == (0, 0)


def test_the_limits_do_not_depend_on_the_threads():
    path = save(following(6000, 0.9, 0))
    with small_blocks(50_000):
        assert to_json(fit(path, k=3, jobs=1)) == to_json(fit(path, k=3, jobs=3))


def test_heavy_tails_widen_the_limits():
    shares = []
    for seed in range(10):
        rows = factors(1200, 20, seed) / np.sqrt(np.random.default_rng(seed + 50).chisquare(4, (1200, 1)) / 2)
        model = fit(rows[:200], k=3)
        shares.append([flagged(model), flagged(model, rows[200:])])
    assert np.mean(shares, axis=0).max() < 0.045


def test_a_row_with_gaps_is_judged_by_least_squares_on_its_cells():
    rows = factors(201, 12)
    model = fit(rows[:200], k=3, missing="mean")
    rows[200, :2] = np.nan
    _, squares, *_ = np.linalg.lstsq(model.components.T[2:], (rows[200] - model.mean)[2:])
    assert_close(model.project(rows[200:], diagnostics=True)["Q"][0], squares[0] * (12 - 3) / (10 - 3), 1e-6)


@pytest.mark.parametrize("policy", ["mean", "iterative"])
def test_gaps_raise_no_alarms_and_hide_no_fault(policy):
    rows = with_gaps(factors(2200, 20), 0.05)
    model = fit(rows[:200], k=3, missing=policy)
    assert max(flagged(model), flagged(model, rows[200:])) < 0.045
    assert flagged(model, rows[200:] + 4 * np.eye(20)[7]) > 0.9


@pytest.mark.parametrize("policy", ["drop", "mean", "iterative"])
def test_a_row_with_too_few_cells_fails_the_gate(policy):
    pca("fit", save(factors(80, 6)), "-k", 3, "--missing", policy, "-o", "m.json")
    path = write("run,v0,v1,v2,v3,v4,v5\nr1,1,2,3,,,\n")
    done = pca("project", path, "-m", "m.json", "--max-outliers", 0.5, status=4)
    (row,) = records(done.stdout)
    assert (row["T2"], row["Q"], row["outlier"]) == ("", "", "")


def test_a_constant_that_moves_is_the_cause_of_an_alarm():
    rows = np.column_stack([factors(203, 8, seed=1), [0.001] * 202 + [0.1]])
    verdicts = fit(rows[:200], k=3, scale=True).project(rows[200:], explain=2)
    assert verdicts["outlier"].tolist() == [False, False, True]
    assert verdicts["causes"][2] == "x9 (constant in the fit)"


def test_each_file_must_pass_and_the_summary_survives():
    months = np.split(factors(1200, 12), 6)
    pca("fit", save(months[0]), "-k", 3, "-o", "m.json")
    months[5] = months[5] - 4 * np.eye(12)[7]
    paths = [save(months[i], f"{i}.csv") for i in range(1, 6)]
    gate = ("-m", "m.json", "--max-outliers", 0.25, "--summary", "s.json")
    pca("project", *paths[:4], *gate)
    done = pca("project", *paths, *gate, "--source", status=4)
    summary = json.loads(Path("s.json").read_text())
    last = [row for row in records(done.stdout) if row["source"] == "5.csv"]
    assert summary["files"][-1]["over_Q"] == sum(float(row["Q"]) > summary["limits"]["Q"] for row in last) > 190
    assert summary["files"][-1]["causes"][0] | {"rows": 0} == {"column": "v7", "direction": "low", "rows": 0}
    assert "In 5.csv" in done.stderr


def test_a_small_file_may_be_over_the_share_by_chance():
    rows = factors(605, 12)
    pca("fit", save(rows[:300]), "-k", 3, "-o", "m.json")
    rows[600, 3] += 9
    pca("project", save(rows[300:600], "1.csv"), save(rows[600:], "2.csv"), "-m", "m.json", "--max-outliers", 0.1)


def test_a_renamed_sensor_is_offered():
    pca("fit", save(factors(50, 4)), "-o", "m.json")
    path = save(factors(5, 4), names=["v0", "v1", "flow rate", "v3"])
    assert "--set 'v2=`flow rate`'" in pca("project", path, "-m", "m.json", status=1).stderr


def test_an_update_stops_for_repeats_and_drift():
    first, second, third = np.split(factors(600, 12), 3)
    model = update(fit(first, k=3, updatable=True), second)
    for rows, failed_check in ((first, "repeats"), (second, "repeats"), (third + 4 * np.eye(12)[7], "drift")):
        with pytest.raises(PcaError, match=f"accept='{failed_check}'"):
            update(model, rows)
        assert update(model, rows, accept=failed_check).n_samples == 600
    assert update(model, third).n_samples == 600


def test_cross_validation_allows_for_the_dimension_that_clr_takes():
    assert fit(SAMPLES / "sediments.csv", transform="clr", k="cv").k <= 3
    assert [fit(np.exp(0.3 * factors(300, 8, seed)), transform="clr", k="cv").k for seed in range(4)] == [3] * 4


def test_filled_cells_are_no_evidence_of_factors(caplog):
    for seed in range(5):
        model = fit(
            with_gaps(np.random.default_rng(seed + 2).normal(size=(200, 30)), 0.3), missing="iterative", k="auto"
        )
    assert caplog.text.count("better than chance") >= 4
    assert model.table("adequacy")["value"].iloc[-1] > 0.001


def test_a_rule_says_when_large_units_have_taken_the_factors_place(caplog):
    noise = np.random.default_rng(5).normal(0, 30, (300, 4))
    fit(np.hstack([factors(300, 12), noise]), k="auto")
    assert "To keep the factors, add scale=True" in caplog.text


def test_savgol_filters_each_band_and_leaves_other_columns_out():
    bands = [np.arange(900, 940, 2), np.arange(1100, 1140, 2)]
    spectra = pd.DataFrame(factors(20, 40), columns=np.concatenate(bands).astype(str))
    model = fit(spectra.assign(octane=np.linspace(80.5, 90, 20)), transform="savgol:7:2:1", k=2)
    expected = np.hstack([savgol_filter(spectra[band.astype(str)], 7, 2, 1) for band in bands])
    assert_close(model.mean, expected.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize("rows", ["s10..s19", "row 11..20", "11-20"])
def test_the_causes_of_a_range_of_rows(rows):
    matrix = factors(230, 12)
    matrix[210:220, 7] += 5
    model = fit(save(matrix[:200]), k=3)
    path = save(matrix[200:], "new.csv", name=[f"s{i}" for i in range(30)])
    panel = model.plot(path, kind="causes", row=rows).axes[1]
    mean = model.project(path, diagnostics=True)["Q"][10:20].mean()
    assert panel.get_title().startswith(f"Mean Q = {mean:.3g}, over")
    assert panel.get_yticklabels()[0].get_text() == "v7"
