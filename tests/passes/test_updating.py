"""An update must not learn a fault from a few rows, and its remedies must work."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, load, update
from tests.helpers import factors, pca, save, small_blocks

ROWS = factors(1200, 8)
TIMES = pd.date_range("2024-03-01", periods=600, freq="h").strftime("%Y-%m-%d %H:%M")


def refusal_and_updated_model(path, **options):
    """Run the update, and then again with the remedy that it offers."""
    fit(save(ROWS[:600], "first.csv"), k=3, updatable=True, **options).save("m.json")
    command = ("fit", path, "--update", "m.json", "-o", "u.json")
    with small_blocks(20_000):
        said = pca(*command, status=1).stderr
    pca(*command, *shlex.split(re.search(r"out with (--.*?)(; or give|\.$)", said, re.MULTILINE)[1]))
    return said, load("u.json")


@pytest.mark.parametrize("shift", [50, -50])
@pytest.mark.parametrize(
    ("count", "labels", "name", "remedy"),
    [
        (1, {"time": TIMES}, TIMES[599], "--drop-rows"),
        (6, {"id": range(1001, 1601)}, "1595 (row 595", "--drop-rows"),
        (45, {"time": TIMES}, TIMES[555], "--where"),
        (6, {}, "row 595 (line 596)", "--where"),
    ],
)
def test_a_few_far_rows_stop_an_update_and_the_remedy_drops_just_them(count, labels, name, remedy, shift):
    new = ROWS[600:].copy()
    new[-count:, 4] += shift
    said, model = refusal_and_updated_model(save(new, **labels))
    assert name in said
    assert remedy in said
    assert "--accept drift" in said
    assert model.analysis.model.decomposition.n_samples == 1200 - count


def test_the_filter_keeps_rows_with_gaps():
    new = ROWS[600:].copy()
    new[:3, 4] = np.nan
    new[-6:, 4] += 50
    _, model = refusal_and_updated_model(save(new), missing="mean")
    assert model.analysis.model.decomposition.n_samples == 1194


@pytest.mark.parametrize(("growth", "stops"), [(0.4, False), (0.6, True)])
def test_the_residual_variance_may_grow_by_half(growth, stops):
    variances, directions = np.linalg.eigh(np.cov(ROWS[:600].T))
    new = ROWS[600:].copy()
    new[7] = ROWS[:600].mean(axis=0) + np.sqrt(growth * 1200 * variances[:5].sum()) * directions[:, 0]
    model = fit(ROWS[:600], k=3, updatable=True)
    if stops:
        with pytest.raises(PcaError, match=r"row 8\. Adding it would multiply the residual variance by about 1\.6"):
            update(model, new)
    update(model, new, **{"accept": "drift"} if stops else {})


@pytest.mark.parametrize(("growth", "stops"), [(2.7, False), (3.3, True)])
def test_the_deviation_of_a_column_may_double(growth, stops):
    rows = np.random.default_rng(0).normal(size=(400, 30))
    model = fit(rows[:200], k=3, updatable=True)
    rows[207, 4] = -np.sqrt(growth * 400 * rows[:200, 4].var())
    if stops:
        with pytest.raises(PcaError, match=r"multiply the variance of .* by about 4\.[23]"):
            update(model, rows[200:])
    else:
        update(model, rows[200:])


def test_good_batches_with_heavy_tails_pass():
    for seed in range(10):
        rows = factors(1200, 8, seed) + 0.3 * np.random.default_rng(seed).standard_t(4, (1200, 8))
        update(fit(rows[:600], k=3, updatable=True), rows[600:])


def test_the_remedy_for_a_gap_works_in_an_update():
    new = ROWS[600:].copy()
    new[5:15, 1] = np.nan
    said, model = refusal_and_updated_model(save(new))
    assert "--missing" not in said
    assert model.analysis.model.decomposition.n_samples == 1190


def test_the_start_of_a_drift_is_named_by_its_label():
    fit(save(ROWS[:600], "first.csv"), k=3, updatable=True).save("m.json")
    new = ROWS[600:].copy()
    new[400:, 4] += 5
    assert f"starts at {TIMES[400]}" in pca("fit", save(new, time=TIMES), "--update", "m.json", status=1).stderr
