"""Which associations with other columns the report states, and how it words them and the main pattern."""

import re

import numpy as np
import pytest

from pca_cli.results.report import prose, sections
from pca_cli.results.report.chance import is_clearly_larger
from pca_cli.results.report.findings import Axis, Findings
from pca_cli.results.report.phrases import format_names, percent
from pca_cli.results.supplementary import AssociationTest, Relation
from pca_cli.values import replace
from tests.results.report.pages import analysis_of, findings_of, frame, tables_in, uncorrelated

AXES = [Axis("PC1", 0.6, 1), Axis("PC2", 0.2, 1)]


def association(column, share, p=None, component=0, untested=None, **relation):
    """Give the test of a numeric column against one of two components, in 50 rows."""
    strengths = np.full(3 if component > 1 else 2, np.sqrt(share))
    relation = replace(Relation(column, "r", 50, 50.0, strengths, None), **relation)
    return AssociationTest(relation, component, untested, p, p)


def trend(share, **relation):
    return association("day", share, untested="time", is_time=True, **relation)


def groups(share, count):
    ends = [("placebo", "drug")] * 2
    return association("arm", share, 1e-5, measure="eta2", strengths=np.full(2, share), terms=count - 1, ends=ends)


def with_tests(*tests, above_chance=2):
    return Findings(None, AXES, None, None, list(tests), None, [], [], above_chance, None, None)


def columns_of(tests):
    return [test.relation.column for test in tests]


def test_links_are_significant_or_protected_and_ordered_by_their_share_of_all_the_variance():
    findings = with_tests(
        association("second", 0.5, 0.01, component=1),
        association("chance", 0.9, 0.05),
        association("first", 0.2, 0.04),
        association("protected", 0.1, untested="protected"),
        association("removed", 0.9, untested="removed"),
        association("undrawn", 0.9, 0.001, component=2),
    )
    assert columns_of(findings.links) == ["first", "second", "protected"]


@pytest.mark.parametrize(("r", "is_link"), [(0.31, False), (0.33, True)])
def test_a_trend_is_a_link_if_it_would_be_significant_among_the_components(r, is_link):
    # In 50 rows, the critical value of r is 0.279 at 0.05, and 0.317 at 0.05 / 2.
    assert bool(with_tests(trend(r**2)).links) == is_link


def test_the_strongest_test_of_a_column_has_the_least_p_or_else_the_largest_share():
    tests = [association("a", 0.5, 0.2), association("a", 0.1, 0.01), trend(0.1), trend(0.3)]
    assert [round(test.share, 2) for test in with_tests(*tests).strongest_tests] == [0.3, 0.1]


@pytest.mark.parametrize(
    ("tests", "above_chance", "leading"),
    [
        pytest.param([association("a", 0.3, 0.01)], 1, ["a"], id="weak, but first"),
        pytest.param([association("a", 0.3, 0.01)], None, ["a"], id="weak, and chance is unknown"),
        pytest.param([association("a", 0.3, 0.01)], 0, [], id="weak, on noise"),
        pytest.param([association("a", 0.3, 1e-4)], 0, ["a"], id="strong, on noise"),
        pytest.param([association("a", 0.3, 0.01), association("b", 0.2, 0.01)], 1, ["a"], id="weak, and second"),
        pytest.param([association("a", 0.3, 0.01), association("b", 0.2, 1e-4)], 1, ["a", "b"], id="strong second"),
        pytest.param([association("a", 0.09, 1e-4)], 1, [], id="a small share"),
        pytest.param([trend(0.45)], 1, [], id="a trend with under half"),
        pytest.param([trend(0.55)], 0, ["day"], id="a trend with over half"),
    ],
)
def test_a_link_opens_the_report_only_with_enough_evidence(tests, above_chance, leading):
    assert columns_of(with_tests(*tests, above_chance=above_chance).leading_links) == leading


@pytest.mark.parametrize(
    ("ratio", "rows", "is_larger"), [(1.62, 100, False), (1.65, 100, True), (1.19, 1e6, False), (1.21, 1e6, True)]
)
def test_a_variance_is_clearly_larger_beyond_sampling_error_and_by_a_fifth(ratio, rows, is_larger):
    # For 100 rows, exp(2.45 × 2 / √100) = 1.63.
    assert is_clearly_larger(3 * ratio, 3, rows) == is_larger


@pytest.fixture(scope="module")
def study():
    """PC1 has the weights 0.8, -0.48 and 0.36, and the three components have 64%, 25% and 11% of the variance."""
    directions = np.array([[0.8, -0.48, 0.36], [0, 0.6, 0.8], [0.6, 0.64, -0.48]])
    analysis = analysis_of(frame(uncorrelated(50, 3) * np.sqrt([64, 25, 11]) @ directions), k=2)
    return analysis, replace(findings_of(analysis), above_chance=2, independent_rows=None)


def opening(study, *tests, **fields):
    analysis, findings = study
    return prose.opening_paragraphs(analysis, replace(findings, tests=list(tests), **fields))


def test_a_link_is_worded_for_its_kind_of_column(study):
    dose = association("dose", 0.25, 0.002)
    for test, pattern in [
        (dose, r"PC1 rises with dose\. .* 25% of the variance of PC1 \(adjusted p = [0.]+2\d*\)\."),
        (replace(dose, is_autocorrelated=True), r".*, allowing for autocorrelation\)\."),
        (association("dose", 0.25, 0.002, strengths=np.array([-0.5, 0])), r"PC1 falls with dose\..*"),
        (association("dose", 0.25, untested="protected"), r".* not tested, since protecting .*"),
        (trend(0.64), r"PC1 rises over time \(r = 0.80 with day\)\. .* was not tested\."),
        (trend(0.64, is_clock=True), r"PC1 rises with the time of day .*"),
        (groups(0.5, 2), r"arm separates the two groups along PC1: drug is higher than placebo\..*"),
        (groups(0.5, 3), r"arm separates the groups along PC1: drug is highest and placebo lowest\..*"),
        (groups(0.49, 2), r"The mean of PC1 differs by arm.*"),
    ]:
        assert re.fullmatch(pattern, opening(study, test)[0])


def test_the_main_pattern_names_the_variables_with_at_least_half_of_the_largest_weight(study):
    pattern, _ = opening(study)
    assert pattern == "The main pattern, PC1, holds 64.0% of the variance. It rises with v0, and falls with v1."


def test_pc1_is_not_the_main_pattern_unless_it_beats_both_chance_and_pc2(study):
    assert opening(study, above_chance=None)[0].startswith("PC1 holds 64.0% of the variance, and PC2 holds 25.0%.")
    assert opening(study, independent_rows=10)[0].startswith("PC1 holds")
    assert opening(study, above_chance=0)[0].startswith("No component beats chance: ")
    assert "allowing for autocorrelation" in opening(study, above_chance=0, independent_rows=10)[0]


def test_a_lone_component_is_compared_with_all_the_remaining_variance(study):
    assert opening(study, axes=[Axis("PC1", 0.9, 1)])[0].startswith("The main pattern")
    assert opening(study, axes=[Axis("PC1", 0.6, 1)])[0].startswith("PC1 holds 60.0% of the variance. ")


def test_without_a_leading_link_the_other_columns_are_accounted_for(study):
    small_link = association("age", 0.09, 0.01)
    tests = [association("coin", 0.01, 0.9), trend(0.3), small_link, association("mass", 0.9, untested="analysed")]
    sentence = opening(study, *tests)[1]
    assert "no link between a kept component and coin. The column day was not tested" in sentence
    assert opening(study, trend(0.3), skipped=["name"])[1].startswith("The columns day and name were not tested")


def test_the_table_of_other_columns_gives_a_direction_only_for_a_link(study):
    analysis, findings = study
    tests = [association("c", 0.1, 0.5), association("b", 0.2, 0.02), association("a", 0.3, 0.002), trend(0.01)]
    markup = sections.other_columns(analysis.model, replace(findings, tests=tests, skipped=["name"]))
    (table,) = tables_in(markup)
    assert [(row["column"], row["share"], row["finding"]) for row in table] == [
        ("a", "30%", "rises"),
        ("b", "20%", "rises; the evidence is weak"),
        ("day", "1%", "not tested, since it is a time"),
        ("c", "10%", "no more than chance explains"),
    ]
    assert [row["adjusted p"].strip("0.") for row in table] == ["2", "2", "–", "5"]
    assert "Holm" in markup
    assert "hold one value: name." in markup
    assert "Holm" not in sections.other_columns(analysis.model, replace(findings, tests=[trend(0.01)]))


def test_a_long_table_says_how_much_of_it_is_shown(study):
    analysis, findings = study
    tests = [association(f"c{i}", 0.1, 0.5) for i in range(50)]
    markup = sections.other_columns(analysis.model, replace(findings, tests=tests))
    assert f"The first {len(tables_in(markup)[0])} of 50 are shown." in markup


@pytest.mark.parametrize(("labels", "text"), [("abc", "a, b and c"), ("abcde", "a, b and 3 more")])
def test_a_list_is_cut_only_if_that_hides_several_names(labels, text):
    assert format_names(labels, limit=2) == text


@pytest.mark.parametrize(("share", "text"), [(0.994, "99%"), (0.996, "over 99%"), (1, "100%")])
def test_a_share_is_never_rounded_up_to_everything(share, text):
    assert percent(share) == text
