"""The gate, the summary, an update, the report and the control chart agree about each file."""

import html
import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, update
from tests.helpers import factors, pca, save, small_blocks, tagged, write

ROWS = factors(1200, 8)
DAYS = pd.date_range("2024-01-01", periods=600).strftime("%Y-%m-%d").tolist()


@pytest.fixture(autouse=True)
def saved_model():
    pca("fit", save(ROWS[:600]), "-k", 3, "--missing", "mean", "--updatable", "-o", "m.json")


def faulty():
    """A stray alarm in row 46, and a fault from row 161 on."""
    rows = ROWS[800:1000].copy()
    rows[[45, *range(160, 200)], 4] += 5
    return rows


def lots():
    return [save(ROWS[600:800], "a.csv"), save(faulty(), "b.csv"), save(ROWS[1000:], "c.csv")]


def page(*arguments):
    pca("report", *arguments, "-o", "r.html")
    return html.unescape(Path("r.html").read_text())


def summary(*arguments, model="m.json", status=0):
    pca("project", *arguments, "-m", model, "--summary", "s.json", "-o", "out.csv", status=status)
    return json.loads(Path("s.json").read_text())["files"]


def test_all_uses_name_the_bad_file_its_cause_and_its_start():
    files = lots()
    a, b, c = summary(*files)
    assert [one["beyond_chance"] for one in (a, b, c)] == [False, True, False]
    assert (a["start"], b["start"], c["start"]) == (None, {"row": 361, "label": None, "place": "line 162"}, None)
    gate = pca("project", *files, "-m", "m.json", "--max-outliers", 0.1, status=4).stderr.split("error:")[1]
    refusal = pca("fit", *files, "--update", "m.json", status=1).stderr.split("error:")[1]
    report = page(*files, "-m", "m.json")
    assert "1 of the 3 files fails the check for outliers: b.csv." in report
    for text in (gate, refusal, re.search("<p>(b.csv: .*?)</p>", report)[1]):
        assert re.search(rf"{b['flagged']} of (the )?200 rows.*v4 high \(41 rows\).*starts at row 361 \(", text)
        assert set(re.findall(r"\w\.csv", text)) == {"b.csv"}
    assert f"All {a['flagged'] + b['flagged'] + c['flagged']} flagged rows" in report
    assert report.split("<details>")[1].split("</details>")[0].count("<tr>") == 1 + sum(
        one["flagged"] for one in (a, b, c)
    )


def test_the_start_does_not_depend_on_the_blocks():
    path = save(faulty(), run=[f"R{i}" for i in range(200)])
    with small_blocks(500):
        assert summary(path, "--keep", "none")[0]["start"] == {"row": 161, "label": "R160", "place": "line 162"}


@pytest.mark.parametrize("order", [np.arange(200)[::-1], np.random.default_rng(0).permutation(200)])
def test_x_gives_the_order_of_time(order):
    path = save(faulty()[order], day=np.array(DAYS)[order])
    assert f"starts at {DAYS[160]}." in page(path, "-m", "m.json", "--x", "day")


@pytest.mark.parametrize("step", [1, -1])
def test_diff_gives_the_order_of_time(step):
    pca("fit", save(ROWS[:600].cumsum(axis=0), day=DAYS), "-k", 3, "--diff", "day", "-o", "d.json")
    path = save(faulty().cumsum(axis=0)[::step], day=DAYS[:200][::step])
    (verdict,) = summary(path, model="d.json")
    assert (verdict["rows"], verdict["unchecked"], verdict["start"]["label"]) == (199, 0, DAYS[160])


def without_v5(rows, path):
    return save(np.where(np.arange(8) == 5, np.nan, rows), path)


def test_an_empty_column_fails_from_ten_rows():
    assert summary(without_v5(ROWS[600:609], "dead.csv"), "--max-outliers", 0.9)[0]["empty_columns"] == []
    assert summary(without_v5(ROWS[600:610], "dead.csv"), "--max-outliers", 0.9, status=4)[0]["empty_columns"] == ["v5"]
    assert "The column v5 has no usable values." in page("dead.csv", "-m", "m.json")
    assert "v5 has no usable values" in pca("fit", "dead.csv", "--update", "m.json", status=1).stderr
    pca("fit", "dead.csv", "--update", "m.json", "--accept", "drift")


@pytest.mark.parametrize(("gaps", "empty"), [(299, ["v5"]), (300, [])])
def test_a_column_that_was_mostly_missing_may_be_empty(gaps, empty):
    rows = ROWS[:600].copy()
    rows[:gaps, 5] = np.nan
    pca("fit", save(rows), "-k", 3, "--missing", "mean", "-o", "m.json")
    assert summary(without_v5(ROWS[600:700], "dead.csv"))[0]["empty_columns"] == empty


def test_a_file_without_rows_fails_and_one_row_is_singular():
    nothing = write(",".join(f"v{j}" for j in range(8)) + "\n", "nothing.csv")
    report = page(save(ROWS[600:601], "one.csv"), nothing, "-m", "m.json")
    assert "fails the check for outliers: nothing.csv." in report
    assert "nothing.csv: It has no rows." in report
    assert "one.csv: The only row is not flagged as an outlier." in report


def test_fitted_rows_get_no_reassurance():
    report = page(save(ROWS[:600]), "-k", 3)
    assert "chance alone would flag about 12" in report
    assert "no further out" not in report


@pytest.mark.parametrize(("rows", "faults", "stops"), [(300, 8, False), (300, 45, True), (5, 1, False), (5, 5, True)])
def test_an_update_stops_for_over_a_tenth_beyond_chance(rows, faults, stops):
    new = ROWS[600 : 600 + rows].copy()
    new[:faults, 4] += 5
    stderr = pca("fit", save(new), "--update", "m.json", status=int(stops)).stderr
    assert re.search(rf"The model flags \d+ of {rows} new rows \([\d.]+%\)", stderr)
    assert ("--accept drift" in stderr) == stops


def test_python_callers_get_the_same_verdict():
    model = fit(ROWS[:600], k=3, updatable=True)
    with pytest.raises(PcaError, match=r"starts at row 161\. "):
        update(model, faulty())
    frame = pd.DataFrame(faulty(), index=[f"R{i}" for i in range(200)], columns=[f"v{j}" for j in range(8)])
    with pytest.raises(PcaError, match=r"starts at R160 \(row 161\)"):
        fit(save(ROWS[:600]), k=3).project(frame, max_outliers=0.1)


def test_the_output_keeps_its_old_file_if_the_summary_fails():
    Path("s.json").mkdir()
    write("old", "out.csv")
    pca("project", *lots(), "-m", "m.json", "--summary", "s.json", "-o", "out.csv", status=1)
    assert Path("out.csv").read_text() == "old"


def test_the_chart_marks_the_files_and_its_label_is_a_name_for_row():
    model = fit(save(ROWS[:600]), k=3)
    files = lots()
    top, bottom = model.plot(*files, kind="control").axes
    assert [line.get_xdata()[0] for line in tagged(bottom, "border")] == [200.5, 400.5]
    assert sorted(text.get_text() for text in tagged(top, "file")) == files
    (label,) = tagged(top, "label")
    assert (label.get_text(), label.xy[0]) == ("row 361", 361)
    assert label.get_window_extent().y0 >= top.get_window_extent().y1
    for name in ("361", "row 361", "row 361 (b.csv, line 162)"):
        assert "over its limit" in model.plot(*files, kind="causes", row=name).axes[1].get_title()
    assert "within its limit" in model.plot(*files, kind="causes", row="360").axes[1].get_title()


@pytest.mark.parametrize(("seconds", "width"), [(1, 7.5), (1, 6), (18, 6), (200, 7.5), (420, 3.5)])
def test_times_of_day_are_distinct_and_do_not_overlap(seconds, width):
    times = pd.date_range("2024-01-01", periods=200, freq=f"{seconds}s").strftime("%H:%M:%S").tolist()
    model = fit(save(ROWS[:600]), k=3)
    axes = model.plot(save(faulty(), time=times), kind="control", x="time", size=(width, 5)).axes[-1]
    labels = axes.get_xticklabels()
    assert len(labels) >= 3
    for left, right in pairwise(labels):
        assert left.get_text() != right.get_text()
        assert left.get_window_extent().x1 < right.get_window_extent().x0


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%H:%M"])
def test_a_column_of_times_gives_the_order_unasked(form, step):
    times = pd.date_range("2024-01-01 20:00", periods=200, freq="10min").strftime(form).tolist()
    path = save(faulty()[::step], time=times[::step])
    line = 162 if step == 1 else 41
    with small_blocks(2000):
        assert summary(path, "--keep", "none")[0]["start"]["place"] == f"line {line}"
    assert f"line {line})" in pca("fit", path, "--update", "m.json", status=1).stderr


def test_the_page_and_the_chart_follow_a_falling_column_of_times():
    path = save(faulty()[::-1], day=DAYS[:200][::-1])
    assert f"starts at {DAYS[160]}." in page(path, "-m", "m.json")
    top = fit(save(ROWS[:600], "old.csv"), k=3).plot(path, kind="control").axes[0]
    assert [label.get_text() for label in tagged(top, "label")] == [DAYS[160]]


def test_times_that_fall_in_each_block_but_not_throughout_give_no_order():
    path = save(faulty(), day=DAYS[:100][::-1] + DAYS[100:200][::-1])
    with small_blocks(500):
        assert summary(path)[0]["start"]["row"] == 161


@pytest.mark.parametrize("step", [1, -1])
def test_a_fault_across_midnight_is_one_fault(step):
    times = pd.date_range("2024-01-01 08:00", periods=200, freq="5min").strftime("%H:%M").tolist()
    model = fit(save(ROWS[:600]), k=3)
    top = model.plot(save(faulty()[::step], time=times[::step]), kind="control", x="time").axes[0]
    trace = top.lines[0].get_xdata()
    np.testing.assert_allclose(np.diff(trace), 5 / 1440)
    (label,) = tagged(top, "label")
    assert label.get_text() == "21:20"
    assert label.xy[0] == pytest.approx(trace[160])


def test_a_file_that_a_filter_empties_is_not_said_to_have_no_rows():
    files = [save(ROWS[600:700], "a.csv", site=["x"] * 100), save(ROWS[700:800], "b.csv", site=["y"] * 100)]
    options = (*files, "--where", "site == 'x'")
    gate = pca("project", *options, "-m", "m.json", "--max-outliers", 0.5, status=4).stderr
    assert "the filter left out all 100 rows in b.csv" in gate
    assert "b.csv: The filter left out all 100 rows." in page(*options, "-m", "m.json")
    assert "The filter left out every row of b.csv" in pca("fit", *options, "--update", "m.json").stderr


def test_unchecked_rows_are_not_called_outliers():
    rows = faulty()
    rows[:30, 5] = np.nan
    options = ("-m", "m.json", "--missing", "drop", "--max-outliers", 0.1)
    mixed = pca("project", save(rows), *options, status=4).stderr
    assert re.search(r"fail, with 4\d flagged and 30 that could not be checked", mixed)
    assert "30 of 30 rows (100.0%) could not be checked" in pca("project", save(rows[:30]), *options, status=4).stderr


def test_input_that_cannot_be_read_has_status_1_and_no_summary():
    pca("fit", save(ROWS[:600]), "-k", 3, "-o", "strict.json")
    good = save(ROWS[600:700], "good.csv")
    for bad in (write("", "zero.csv"), without_v5(ROWS[700:800], "dead.csv")):
        pca("project", good, bad, "-m", "strict.json", "--max-outliers", 0.1, "--summary", "s.json", status=1)
        assert not Path("s.json").exists()


def test_dropped_rows_are_numbered_and_filtered_rows_are_not():
    rows = faulty()
    rows[:10, 5] = np.nan
    path = save(rows, site=["x"] * 10 + ["y"] * 190)
    assert summary(path, "--missing", "drop")[0]["start"]["row"] == 161
    assert summary(path, "--where", "site == 'y'")[0]["start"]["row"] == 151


def test_long_causes_differ_and_full_stops_are_dropped():
    names = [f"{'pressure at the inlet of the ' * 2}tank {j} {'during the night shift ' * 2}." for j in range(8)]
    pca("fit", save(ROWS[:600], names=names), "-k", 3, "-o", "long.json")
    rows = faulty()
    rows[100:130, 2] += 9
    path = save(rows, names=names, note=[f"Run {i} ended." for i in range(200)])
    said = re.search("The main causes are.*?</p>", page(path, "-m", "long.json"))[0]
    assert re.search(r"…4 .* high \(41 rows\), .*…2 .* high \(\d+ rows\)", said)
    assert "starts at Run 100 ended. Another starts at Run 160 ended.</p>" in said
