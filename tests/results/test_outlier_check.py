"""What --max-outliers and --summary say about files with known numbers of alarms."""

import pytest

from pca_cli import fit
from pca_cli.errors import CheckFailedError
from pca_cli.passes.verdicts import MainCause, Row, Verdicts
from pca_cli.results.alarms import Alarms
from pca_cli.results.outlier_check import OutlierCheck
from pca_cli.tables.blocks import Origin
from tests.helpers import factors, warnings_in
from tests.passes.test_verdicts import verdict


@pytest.fixture(scope="module")
def alarms():
    return Alarms.of(fit(factors(60, 6), k=3).analysis, alpha=None)


def gate(alarms, *files):
    counts = {name: sum(getattr(file, name) for file in files) for name in ("rows", "flagged", "unchecked")}
    return OutlierCheck(alarms, Verdicts(files, verdict("", **counts)))


def failures(alarms, *files, max_share=0.1):
    try:
        gate(alarms, *files).check(max_share)
    except CheckFailedError as error:
        return error.args
    return ()


@pytest.mark.parametrize(("count", "left_out"), [(9, None), (10, None), (11, 1), (25, 15)])
def test_ten_failures_are_listed_and_the_rest_are_counted(alarms, count, left_out):
    messages = failures(alarms, *(verdict(f"day{i}.csv", rows=0) for i in range(count)))
    assert all(f"no rows in day{i}.csv" in message for i, message in enumerate(messages[:10]))
    if left_out:
        (last,) = messages[10:]
        assert f"leaves out {left_out} more" in last
    else:
        assert len(messages) == count


@pytest.mark.parametrize(
    ("rows", "flagged", "unchecked", "said"),
    [
        (5, 1, 0, "1 of 5 rows (20.0%) is flagged"),
        (100, 11, 0, "11 of 100 rows (11.0%) are flagged"),
        (100, 0, 11, "11 of 100 rows (11.0%) could not be checked"),
        (100, 50, 6, "56 of 100 rows (56.0%) fail, with 50 flagged and 6 that could not"),
    ],
)
def test_a_single_file_fails_once_with_its_counts(alarms, rows, flagged, unchecked, said):
    (message,) = failures(alarms, verdict(rows=rows, flagged=flagged, unchecked=unchecked))
    assert message.startswith(said)
    assert "starts at" not in message


def test_exactly_the_allowed_share_passes(alarms):
    assert not failures(alarms, verdict(flagged=6, unchecked=4))


def test_the_failure_of_a_single_file_names_its_cause(alarms):
    (message,) = failures(alarms, verdict(flagged=20, causes=[MainCause("flow", "low", 20)]))
    assert "flow low (20 rows)" in message


def test_several_files_are_judged_together_and_alone(alarms):
    together, alone = failures(alarms, verdict("good.csv", flagged=2), verdict("bad.csv", flagged=40))
    assert "together, 42 of 200 rows" in together
    assert alone.startswith("In bad.csv, 40 of 100 rows")


def test_files_that_lack_the_same_columns_share_a_sentence_of_one_warning(alarms, caplog):
    empty = {"a.csv": ["flow"], "b.csv": [], "c.csv": ["flow", "level"], "d.csv": ["flow"]}
    gate(alarms, *(verdict(name, empty_columns=columns) for name, columns in empty.items())).log_summary()
    (warning,) = warnings_in(caplog)
    assert "In a.csv, d.csv, the column flow has" in warning
    assert "In c.csv, the columns flow, level have" in warning
    assert "b.csv" not in warning


def test_files_past_the_tenth_sentence_are_counted(alarms, caplog):
    columns = [f"sensor{j}" for j in [*range(12), 11]]
    gate(alarms, *(verdict(f"day{i}.csv", empty_columns=[name]) for i, name in enumerate(columns))).log_summary()
    (warning,) = warnings_in(caplog)
    assert "sensor9" in warning
    assert "sensor10" not in warning
    assert "3 other files" in warning


def test_the_log_gives_the_count_over_each_limit(alarms, caplog):
    gate(alarms, verdict(flagged=8, unchecked=20)).log_summary()
    t2, q = alarms.usual_limits
    assert f"8 of 80 rows (10.0%): 0 with T2 over {t2:.6g} and 8 with Q over {q:.6g} (alpha 0.01)" in caplog.text
    assert "20 of 100 rows could not be checked" in caplog.text


def test_the_summary_has_null_for_a_missing_limit_or_label():
    alarms = Alarms.of(fit(factors(60, 3), k=3).analysis, alpha=None)  # which leaves no residual
    summary = gate(alarms, verdict(flagged=9, starts=[Row(7, Origin("a.csv", 0), 8)])).summary()
    assert summary["limits"] == {"T2": alarms.usual_limits.t2, "Q": None}
    assert summary["files"][0]["start"] == {"row": 7, "label": None, "place": "line 8"}
