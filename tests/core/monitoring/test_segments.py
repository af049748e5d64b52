"""No segment of the fitted rows, and no few gross errors, may set a limit."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from pca_cli import fit, update
from pca_cli.core.monitoring.segments import _steadiest_half, find_unusual_segments, is_gross
from tests.helpers import analyse, factors, pca, save, small_blocks

WARNING = "far from the other fitted rows"


def plant(rows, seed=0):
    return lfilter([0.71], [1, -0.7], factors(rows + 50, 12, seed), axis=0)[50:]


def with_stretch(rows=600, start=200, stop=260):
    matrix = plant(rows)
    matrix[start:stop, 0] += 6
    return matrix


def flagged(model, *rows):
    return model.project(*rows, diagnostics=True)["outlier"].astype(float).to_numpy()


def start_up(rows):
    rows[:, 0] += 30 * np.exp(-50 * np.arange(len(rows)) / len(rows))


def gross_errors(rows):
    rows[[51, 322, 540, 777], [0, 3, 6, 9]] += 0.6 * np.sqrt(len(rows))


@pytest.mark.parametrize("disturb", [start_up, gross_errors])
@pytest.mark.parametrize(("n", "options"), [(1000, {}), (1000, {"updatable": True}), (8000, {})])
def test_faults_are_still_caught(disturb, n, options):
    fitted, good = np.split(plant(n + 1000), [n])
    disturb(fitted)
    model = fit(fitted, k=3, scale=True, accept="nines", **options)
    assert flagged(model, good).mean() < 0.05
    assert flagged(model, good + 6 * np.eye(12)[5]).mean() > 0.9


@pytest.mark.parametrize("added", [20, 1000])
def test_an_update_does_not_bring_the_start_up_back(added):
    first, second, good = np.split(plant(3000), 3)
    start_up(first)
    model = update(fit(first, k=3, scale=True, updatable=True), second[:added])
    assert flagged(model, good).mean() < 0.05
    assert flagged(model, good + 6 * np.eye(12)[5]).mean() > 0.9


def test_a_small_quiet_batch_does_not_narrow_the_limit():
    first, second, good = np.split(factors(3000, 12), 3)
    model = update(fit(first, k=3, updatable=True), 0.3 * second[:100])
    assert flagged(model, good).mean() < 0.05


def test_the_stretch_is_flagged_among_the_fitted_rows():
    is_flagged = flagged(fit(with_stretch(), k=3))
    assert is_flagged[200:260].all()
    assert np.delete(is_flagged, np.s_[200:260]).mean() < 0.05


@pytest.mark.parametrize(("length", "is_found"), [(4, False), (5, True), (80, True), (180, True), (200, False)])
def test_the_length_of_a_stretch(length, is_found):
    rows = np.random.default_rng(0).normal(size=(400, 10))
    rows[100 : 100 + length] += 20
    assert find_unusual_segments(rows, rows, 2, np.arange(400), 400) == (
        (range(100, 100 + length),) if is_found else ()
    )


def test_a_second_mode_that_recurs_is_normal():
    rows = np.random.default_rng(0).normal(size=(400, 10))
    rows[np.arange(400) % 100 < 40] += 20
    assert find_unusual_segments(rows, rows, 2, np.arange(400), 400) == ()


def noise(d=10):
    """400 rows of bounded noise about 100, so that none is unusual by chance."""
    return np.random.default_rng(0).uniform(99, 101, size=(400, d))


def segments_of(rows, k=2):
    return find_unusual_segments(rows, rows, k, np.arange(len(rows)), len(rows))


@pytest.mark.parametrize(
    ("shifted", "expected"),
    [
        pytest.param(np.r_[100:110, 114:120], [range(100, 120)], id="a dip of four rows"),
        pytest.param(np.r_[100:110, 115:120], [range(100, 110), range(115, 120)], id="a break of five rows"),
        pytest.param(np.r_[100:130:2], [], id="never five in a row"),
        pytest.param(np.r_[20:50, 200:230], [range(20, 50), range(200, 230)], id="two short segments"),
        pytest.param(np.r_[20:110, 300:320], [range(20, 110), range(300, 320)], id="over a quarter, mostly in one"),
        pytest.param(np.r_[200:255, 300:355], [], id="over a quarter, in two equal parts"),
        pytest.param(np.r_[200:248, 300:348], [range(200, 248), range(300, 348)], id="just under a quarter"),
        pytest.param(np.r_[200:248, 252, 300:348, 352], [], id="over a quarter with the dips"),
    ],
)
def test_which_shifted_rows_form_segments(shifted, expected):
    rows = noise()
    rows[shifted] += 20
    assert list(segments_of(rows)) == expected


def test_a_short_segment_is_found_beside_a_second_mode():
    rows = noise()
    rows[240:, 0] += 20
    rows[20:110, 1] += 40
    assert segments_of(rows) == (range(20, 110),)


@pytest.mark.parametrize("origin", [0, 1e8])
@pytest.mark.parametrize("start", [0, 60, 130, 230])
def test_a_long_segment_is_found_wherever_it_lies(start, origin):
    rows = noise() + origin
    rows[start : start + 170] += 20
    assert segments_of(rows) == (range(start, start + 170),)


@pytest.mark.parametrize(
    ("far", "faint", "expected"),
    [
        pytest.param(range(100, 160), range(160, 170), range(100, 170), id="after"),
        pytest.param(range(100, 160), range(90, 100), range(90, 160), id="before"),
        pytest.param(range(100, 160), range(160, 164), range(100, 160), id="too short"),
        pytest.param(range(100, 160), range(180, 190), range(100, 160), id="not adjoining"),
        pytest.param(range(90), range(90, 200), range(90), id="half of all the rows"),
    ],
)
def test_a_segment_takes_in_a_faint_end_that_only_the_residuals_of_a_refit_show(far, faint, expected):
    random = np.random.default_rng(1)
    rows = noise() + 10 * random.uniform(-1, 1, size=(400, 1))
    rows[far] += 200
    rows[faint, 0] += 3.5
    assert segments_of(rows, k=1) == (expected,)


def test_a_segment_includes_the_raised_rows_that_lead_up_to_it():
    rows = noise()
    rows[97:100] = 100.9
    rows[100:120] += 20
    assert segments_of(rows) == (range(97, 120),)


def test_missing_values_neither_make_a_segment_nor_hide_one():
    rows = noise()
    rows[100:270, :5] += 20
    rows[300:, 0] = np.nan
    rows[::7, 1] = np.nan
    assert segments_of(rows) == (range(100, 270),)


def test_the_steadiest_half_has_the_least_variance_and_may_wrap_around_the_end():
    rows = noise()
    rows[100:300] = 100 + 5 * (rows[100:300] - 100)
    rows[np.r_[:100, 300:400]] -= 20
    rows += 1e9  # far from 0, where a variance from sums of squares would lose its digits
    assert np.flatnonzero(_steadiest_half(rows)).tolist() == [*range(100), *range(300, 400)]


def test_among_many_columns_a_segment_must_also_be_four_times_as_far_as_the_median_row():
    rows = noise(d=100)
    rows[100:120] = 100 + 1.7 * (rows[100:120] - 100)
    assert segments_of(rows) == ()
    rows[100:120] = 100 + 1.7 * (rows[100:120] - 100)
    assert segments_of(rows) == (range(100, 120),)


def test_a_segment_reaches_up_to_the_sampled_rows_on_either_side():
    rows = noise()
    rows[100:120] += 20
    assert find_unusual_segments(rows, rows, 2, 10 * np.arange(400), 4000) == (range(991, 1200),)


@pytest.mark.parametrize(("count", "found"), [(39, 0), (40, 1)])
def test_a_gross_error_can_be_told_only_among_forty_rows(count, found):
    q = np.append(np.linspace(1, 2, count - 1), 1000)
    assert is_gross(q).sum() == found


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("length", [120, 200, 270])
def test_a_long_start_up_is_named(length, scale):
    rows = factors(600, 12)
    rows[:length, 0] += np.linspace(30, 0, length)
    (segment,) = analyse(save(rows), k=3, scale=scale).fit.calibrator.segments
    assert segment.start == 0
    assert 0.9 * length < segment.stop < length + 10


@pytest.mark.parametrize("seed", range(4))
def test_the_suggested_filter_removes_the_faint_end_of_a_start_up(seed):
    rows = factors(300, 8, seed)
    rows[:, 0] += 40 * np.exp(-np.arange(300) / 8)
    command = ("fit", save(rows, id=range(1001, 1301)), "--scale", "-k", 3, "-o", "m.json")
    remedy = shlex.split(re.search(r"with (--where .*) or with --robust", pca(*command).stderr)[1])
    assert WARNING not in pca(*command, *remedy).stderr


def test_steady_rows_have_no_stretch(caplog):
    for seed in range(10):
        flagged(fit(plant(300, seed), k=3))
    assert WARNING not in caplog.text


TIMES = pd.date_range("2024-03-01", periods=600, freq="h")


@pytest.mark.parametrize(
    "order",
    [
        {"time": TIMES.strftime("%Y-%m-%d %H:%M")},
        {"logged at": TIMES.strftime("%d.%m.%Y %H:%M")[::-1]},
        {"id": range(1001, 1601)},
    ],
)
def test_the_suggested_filter_removes_just_the_stretch(order):
    command = ("fit", save(with_stretch(), **order), "-k", 3, "-o", "m.json")
    with small_blocks(20_000):
        said = pca(*command).stderr
    assert "line 202 to line 261" in said
    remedy = shlex.split(re.search(r"with (--where .*) or with --robust", said)[1])
    said = pca(*command, *remedy).stderr
    assert WARNING not in said
    assert '"n_samples": 540' in Path("m.json").read_text()


def test_lines_allow_for_dropped_rows_and_robust_is_a_remedy():
    matrix = with_stretch()
    matrix[10:30, 4] = np.nan
    command = ("fit", save(matrix), "-k", 3, "--missing", "drop", "-o", "m.json")
    said = pca(*command).stderr
    assert "line 202 to line 261" in said
    assert "fit again with --robust." in said
    assert WARNING not in pca(*command, "--robust").stderr


def test_robust_is_not_suggested_where_it_is_refused():
    said = pca("fit", save(with_stretch()), "-k", 3, "--updatable", "-o", "m.json").stderr
    assert "remove them and fit again" in said


def test_rows_are_counted_if_the_file_is_gone(caplog):
    path = save(with_stretch())
    model = fit(path, k=3)
    Path(path).unlink()
    model.save("m.json")
    assert "fitted rows 201 to 260" in caplog.text


def test_naming_a_stretch_does_not_use_up_a_pipe():
    done = pca("project", "-", "-k", 3, "--diagnostics", stdin=Path(save(with_stretch())).read_bytes())
    assert "line 202 to line 261" in done.stderr
    assert len(done.stdout.splitlines()) == 601
