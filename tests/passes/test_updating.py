"""An update keeps the choices of the first fit, learns no fault from a few rows, and offers remedies that work."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, load, update
from tests.helpers import assert_close, factors, pca, save, small_blocks, svd, warnings_in
from tests.passes.measurements import as_file, measurements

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


def test_an_update_keeps_a_flipped_component_flipped():
    pca("fit", save(ROWS[:60]), "-k", 3, "--flip", 2, "--updatable", "-o", "m.json")
    pca("fit", save(ROWS[60:90]), "--update", "m.json", "-o", "m.json")
    pca("fit", save(ROWS[90:120]), "--update", "m.json", "-o", "m.json")
    directions = svd(ROWS[:120])[1][:3]
    largest_weights = directions[range(3), np.abs(directions).argmax(axis=1)]  # positive, unless flipped
    signs = np.sign(largest_weights) * [1, -1, 1]
    assert_close(load("m.json").components, signs[:, None] * directions, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"variance": 0.8},
        {"k": "kaiser", "scale": True},
        {"k": 3, "rotate": "promax", "flip": [1, 3]},
        {"k": 2, "transform": "log", "missing": "drop"},
        {"k": 2, "row_weights": "w", "missing": "mean"},
        {"k": 2, "set": "ratio = a / b", "exclude": "c", "rename": {"PC1": "Size"}},
        {"k": 2, "solver": "plain", "seed": 7, "tol": 1e-10},
    ],
    ids=lambda options: " ".join(options),
)
def test_an_update_keeps_every_choice_of_the_first_fit(options):
    table = pd.DataFrame(ROWS[:90] + 20, columns=list("abcdefgw"))
    if "missing" in options:
        table.loc[[5, 70], "a"] = np.nan
    updated = update(fit(table[:60], updatable=True, **options), table[60:])
    at_once = fit(table, updatable=True, **options)
    pd.testing.assert_frame_equal(updated.table("weights"), at_once.table("weights"), atol=1e-7)
    for choice in ("solver", "flipped", "shaping", "conventions"):
        assert getattr(updated.analysis.model.provenance, choice) == getattr(at_once.analysis.model.provenance, choice)


def test_an_update_reads_cells_as_the_first_fit_did():
    def lab_results(rows, path):
        cells = (rows + 20).astype(object)
        cells[3, 0] = "<36"
        cells[4, 1] = "lost"
        return save(cells, path)

    model = fit(lab_results(ROWS[:60], "first.csv"), k=2, below_limit="half", na="lost", missing="drop", updatable=True)
    model = update(update(model, lab_results(ROWS[60:90], "second.csv")), lab_results(ROWS[90:120], "third.csv"))
    expected = ROWS[:120] + 20
    expected[[3, 63, 93], 0] = 18
    assert_close(model.mean, np.delete(expected, [4, 64, 94], axis=0).mean(axis=0))


@pytest.fixture(scope="module")
def small_model():
    return fit(measurements(60), k=2, updatable=True)


def test_a_model_must_have_been_made_updatable():
    with pytest.raises(PcaError, match="updatable"):
        update(fit(measurements(), k=2), measurements())


def test_the_same_rows_are_recognised_in_any_order_and_any_split(small_model):
    rows = measurements(60)[::-1]
    with pytest.raises(PcaError, match=r"has the rows of a\.csv, b\.csv already"):
        update(small_model, as_file(rows[:20], "a.csv"), as_file(rows[20:], "b.csv"))


def test_the_same_groups_are_recognised():
    model = fit(measurements(lot=list("ABCDEFGH")), k=1, by="lot", aggregate="mean", updatable=True)
    with pytest.raises(PcaError, match=r"would count as two rows: H\."):
        update(model, measurements(lot=list("HIJ")))


def test_new_groups_are_added_without_a_warning(caplog):
    rows = measurements(60, lot=[f"L{i}" for i in range(60)])
    model = fit(rows[:50], k=2, scale=True, by="lot", aggregate="mean", updatable=True)
    assert update(model, rows[50:]).n_samples == 60
    assert not warnings_in(caplog)
    assert "could not be checked" not in caplog.text


def test_files_that_add_no_rows_are_named_with_the_reason(small_model, caplog):
    rows = measurements(60, site=["x", "y"])
    files = {"good.csv": rows[:10], "filtered.csv": rows[1:2], "empty.csv": rows[:0], "also.csv": rows[:0]}
    update(small_model, *(as_file(table, path) for path, table in files.items()), where="site == 'x'")
    assert warnings_in(caplog, "no rows to add in empty.csv, also.csv.")
    assert warnings_in(caplog, "every row of filtered.csv.")


def test_files_too_small_to_fail_alone_are_judged_together(small_model):
    rows = measurements(60)[:12].copy()
    rows.loc[::4, "a"] += 30  # one row in each file
    with pytest.raises(PcaError, match="3 of the 12 rows of the new files") as error:
        update(small_model, *(as_file(rows[i : i + 4], f"{i}.csv") for i in (0, 4, 8)))
    assert "starts at" not in str(error.value)


def test_minus_zero_does_not_disguise_repeated_rows():
    rows = measurements(60, z=[0.0, 0.5])
    with pytest.raises(PcaError, match="already"):
        update(fit(rows, k=2, updatable=True), rows.assign(z=[-0.0, 0.5] * 30))
