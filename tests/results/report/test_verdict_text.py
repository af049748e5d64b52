"""What the report says about outliers, given verdicts that are made by hand."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from pca_cli.passes.verdicts import MainCause, Row, Verdict, Verdicts
from pca_cli.results.report import outlier_section
from pca_cli.results.report.flagged import CONSTANT_IN_FIT, Cause, CauseCount, Outlier
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.verdict_text import MAX_DESCRIBED_FILES, verdict_paragraphs
from pca_cli.results.row_names import RowNames
from pca_cli.tables.blocks import Origin
from pca_cli.values import replace
from tests.results.report.pages import tables_in, text_of

ORIGIN = Origin("data.csv", 0)
HIGH_FLOW = Cause("flow", "high", "Q")


def row(number, label=None):
    return Row(number, ORIGIN, number + 1, f"r{number}" if label is None else label)


def verdict(flagged=0, rows=100, **fields):
    """Give a verdict on rows of which chance alone would flag 2%."""
    causes = [MainCause("flow", "high", flagged)] if flagged else []
    return replace(Verdict("", rows, 0, 0, 0, flagged, flagged, ["flow"], causes, [], [], 0.02, 1.0), **fields)


def outlier(number=7, excess=5.0, **fields):
    return replace(Outlier(row(number), excess, (1.0, 2.0), False, HIGH_FLOW, 0.8, "flow 80%"), **fields)


def findings(*files, total=None, extreme=None, is_new=True, can_judge=True, worst=(), by_cause=None):
    """Give the part of the findings that is about outliers. `extreme` maps a file's number to its extreme row."""
    flagged = SimpleNamespace(
        alarms=SimpleNamespace(can_judge=can_judge, is_new=is_new, false_alarm_rate=0.02),
        verdicts=Verdicts(files, total or files[0]),
        extreme_row=(extreme or {}).get,
        worst=worst,
        by_cause=by_cause or {},
    )
    names = RowNames("", {0: ORIGIN}, [f"f{i}.csv" for i in range(len(files))] if len(files) > 1 else ())
    return SimpleNamespace(flagged=flagged, points=SimpleNamespace(names=names))


def said(*files, **fields):
    return verdict_paragraphs(findings(*files, **fields), Nouns())


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        (verdict(0), r"None of the 100 rows is flagged as an outlier\."),
        (verdict(1), r"1 of the 100 rows is flagged .* no further out, than chance explains\."),
        (verdict(2), r"2 of the 100 rows are flagged .* no further out, than chance explains\."),
        (verdict(30), r"30 of the 100 .* more than chance explains: .* about 2\. .* flow high \(30 rows\)\."),
        (verdict(9, rows=10), r".* would flag fewer than one\. .*"),
        (verdict(0, rows=1), r"The only row is not flagged as an outlier\."),
        (verdict(1, rows=1), r"The only row is flagged .*"),
        (verdict(0, unchecked=5), r"5 of 100 rows could not be checked.* None of the 95 checked rows .*"),
        (verdict(0, rows=1, unchecked=1), r"The only row could not be checked, because of missing values\."),
        (verdict(0, empty_columns=["flow"]), r"The column flow has no usable values\. None .*"),
        (verdict(0, rows=0), r"It has no rows\."),
        (verdict(0, rows=0, left_out=8), r"The filter left out all 8 rows\."),
    ],
)
def test_the_verdict_counts_the_rows_and_compares_them_with_chance(file, pattern):
    (paragraph,) = said(file)
    assert re.fullmatch(pattern, paragraph)


def test_fitted_rows_are_given_the_expected_count_and_no_reassurance():
    assert said(verdict(2), is_new=False)[0].endswith("chance alone would flag about 2.")


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({}, "a high value of flow, which accounts for 80% of its Q."),
        ({"cause_share": 0.4}, "No single variable accounts for most of its Q."),
        ({"cause": Cause("flow", "high", CONSTANT_IN_FIT)}, "flow, which was constant in the fit."),
    ],
)
def test_an_extreme_row_is_named_with_its_cause(fields, ending):
    (paragraph,) = said(verdict(1), extreme={0: outlier(**fields)})
    assert "flagged as an outlier. The worst, r7, " in paragraph
    assert paragraph.endswith(ending)


@pytest.mark.parametrize(("label", "name"), [("Acme Inc.", "Acme Inc"), ("...", "..."), ("", "row 7 (line 8)")])
def test_a_label_loses_a_full_stop_that_would_end_the_sentence(label, name):
    assert f"The worst, {name}, is" in said(verdict(1), extreme={0: outlier(row=row(7, label))})[0]


@pytest.mark.parametrize(
    ("runs", "ending"),
    [(1, "starts at r1."), (2, "Another starts at r2."), (4, "Others start at r2; at r3; at r4."), (6, "at 2 more.")],
)
def test_the_first_few_runs_of_alarms_are_named_and_the_rest_counted(runs, ending):
    assert said(verdict(3, starts=[row(i + 1) for i in range(runs)]))[0].endswith(ending)


@pytest.mark.parametrize(
    ("files", "fields", "pattern"),
    [
        ([verdict(0), verdict(30)], {}, r"1 of the 2 files fails .*: f1.csv\."),
        ([verdict(30), verdict(0), verdict(30)], {}, r"2 of the 3 files fail .*: f0.csv, f2.csv\."),
        ([verdict(1), verdict(1)], {"total": verdict(2, 200)}, r"Across the 2 files, 2 of the 200 rows .* outliers\."),
        ([verdict(7), verdict(7)], {"total": verdict(14, 200)}, r"Across .* more than chance explains: .* about 4\."),
        ([verdict(1), verdict(1)], {"extreme": {1: outlier()}}, r"Across .* some of the alarms in f1.csv\."),
        ([verdict(3, starts=[row(1)]), verdict(1)], {}, r"Across .* some of the alarms in f0.csv\."),
    ],
)
def test_several_files_get_a_headline_and_a_line_each(files, fields, pattern):
    headline, *lines = said(*files, **fields)
    assert re.fullmatch(pattern, headline)
    assert [line.split(":")[0] for line in lines] == [f"f{i}.csv" for i in range(len(files))]


def test_of_many_files_those_of_most_concern_get_a_line():
    _, *lines, last = said(*[verdict(0)] * 18, verdict(1), verdict(30), extreme={18: outlier()})
    assert len(lines) == MAX_DESCRIBED_FILES
    assert [line.split(":")[0] for line in lines[-2:]] == ["f18.csv", "f19.csv"]
    assert "all 20 files" in last


@pytest.fixture
def section(monkeypatch):
    monkeypatch.setattr(outlier_section, "_distance_figure", lambda *_: None)
    monkeypatch.setattr(outlier_section, "figure_html", lambda *_: "<figure></figure>")
    return lambda *files, **fields: outlier_section.outliers(findings(*files, **fields), None, Nouns())


def test_there_is_no_chart_without_limits_or_without_checked_rows(section):
    assert "too few were fitted" in section(verdict(0), can_judge=False)
    assert "<figure>" not in section(verdict(0), can_judge=False) + section(verdict(0, unchecked=100))
    assert "<figure>" in section(verdict(0))
    assert not tables_in(section(verdict(0)))


def test_the_table_of_files_gives_causes_only_where_chance_does_not_explain_the_alarms(section):
    (table,) = tables_in(section(verdict(30), verdict(2), verdict(3, starts=[row(5)]), total=verdict(0)))
    assert [(line["verdict"], line["main causes"], line["start"]) for line in table] == [
        ("fails", "flow high (30 rows)", ""),
        ("passes", "", ""),
        ("passes", "flow high (3 rows)", "r5"),
    ]


@pytest.mark.parametrize(("excess", "shown"), [(1234.56, "1,234.6"), (2e7, "2.0e+07"), (np.inf, "–")])
def test_one_flagged_row_gets_one_table(section, excess, shown):
    page = section(verdict(1), worst=[outlier(excess=excess)])
    ((line,),) = tables_in(page)
    assert (line["row"], line["÷ limit"]) == ("r7", shown)
    assert "These are" not in page


@pytest.mark.parametrize(("flagged", "heading"), [(20, "All 20 flagged"), (25, "The 20 furthest out of the 25")])
def test_many_flagged_rows_are_listed_by_distance_and_again_in_order(section, flagged, heading):
    page = section(verdict(flagged), worst=[outlier(number) for number in range(20, 0, -1)])
    _, furthest, in_order = ([line["row"] for line in table] for table in tables_in(page))
    assert furthest == [f"r{number}" for number in range(20, 5, -1)]
    assert in_order == [f"r{number}" for number in range(1, 21)]
    assert f"These are 15 of {flagged}." in page
    assert heading in page


def test_the_commonest_causes_come_first_and_a_rare_one_is_kept_if_it_is_severe(section):
    counts = {f"v{j}": CauseCount(2, row(j), 2 + j / 100) for j in range(25)}
    counts |= {"severe": CauseCount(1, row(30), 90.0), "common": CauseCount(9, row(31), 1.5)}
    page = section(verdict(60), by_cause={Cause(name, "high", "Q"): count for name, count in counts.items()})
    shown = [line["variable"] for line in tables_in(page)[0]]
    assert shown == ["common", *(f"v{j}" for j in range(24, 5, -1)), "severe"]
    assert "Not shown: 12 rows with 6 rarer causes." in text_of(page)


def test_a_table_of_all_the_causes_has_no_note(section):
    assert "Not shown" not in section(verdict(2), by_cause={HIGH_FLOW: CauseCount(2, row(1), 3.0)})
