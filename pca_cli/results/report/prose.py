"""The report's sentences about what was found. Each one is built from evidence that `Findings` holds."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.model import Model
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import format_p_value
from pca_cli.results.report import verdict_text
from pca_cli.results.report.chance import is_clearly_larger
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.phrases import format_name, format_names, percent
from pca_cli.results.supplementary import AssociationTest
from pca_cli.wording import counted, in_prose

# Groups are said to be separated if they account for this share of a component's variance.
# The means of two groups of equal size are then two standard deviations apart.
MIN_SEPARATING_SHARE = 0.5
MAX_LISTED_SHARES = 6  # with more rotated components, only the range of their shares is given
MAX_NAMED_VARIABLES = 3  # on each side of a component


def opening_paragraphs(analysis: Analysis, findings: Findings) -> list[str]:
    """Return the paragraphs that open the report, with the main finding first.

    For new rows, that is the verdict on outliers. Otherwise it is the strongest link or pattern.
    """
    model = analysis.model
    nouns = Nouns.of(analysis)
    links = [_describe_link(model, test, analysis.other_columns) for test in findings.leading_links]
    verdict = verdict_text.verdict_paragraphs(findings, nouns)
    if analysis.has_new_rows:
        return [*verdict, *links]
    dominance = _describe_dominant_row(findings, nouns)
    if links:
        return [*links, *dominance, *verdict]
    return [
        *(dominance or [_describe_pattern(model, findings, nouns)]),
        *_describe_unlinked_columns(findings),
        *verdict,
    ]


def _describe_link(model: Model, test: AssociationTest, other_columns: Sequence[str] = ()) -> str:
    """Describe the association between a column and a component, with its evidence."""
    name = model.view.names[test.component]
    column = format_name(test.relation.name, list(map(model.renames.column, other_columns)))
    groups = "two groups" if test.relation.terms == 1 else "groups"
    if test.relation.is_time:
        # Times of day may pass midnight, and are then not in the order of time.
        when = "with the time of day" if test.relation.is_clock else "over time"
        finding = f"{name} {describe_direction(test)} {when} (r = {test.value:.2f} with {column})."
    elif test.relation.measure == "r":
        finding = f"{name} {describe_direction(test)} with {column}."
    elif test.share >= MIN_SEPARATING_SHARE:
        finding = f"{column} separates the {groups} along {name}: {describe_direction(test)}."
    else:
        finding = f"The mean of {name} differs by {column}: {describe_direction(test)}."
    return f"{finding} {_describe_evidence(test, name)}"


def describe_direction(test: AssociationTest) -> str:
    """Return a phrase for the direction of an association, such as "rises" or "A is higher than B"."""
    if test.relation.measure == "r":
        return "rises" if test.value > 0 else "falls"
    ends = test.relation.ends[test.component]
    low, high = (format_name(end, ends) for end in ends)
    return f"{high} is higher than {low}" if test.relation.terms == 1 else f"{high} is highest and {low} lowest"


def describe_component(model: Model, pc: int) -> str:
    """Return a sentence with a component's share of the variance and its main variables. `pc` counts from 0."""
    return f"{model.view.names[pc]} ({model.view.shares[pc]:.1%}) {_heaviest_variables(model, pc)}."


def _describe_evidence(test: AssociationTest, component_name: str) -> str:
    """Describe the strength of an association, and give its p value or say that it was not tested."""
    accounts = f"accounts for {percent(test.share)} of the variance of {component_name}"
    if test.untested == "time":
        return f"This trend {accounts}. It describes these rows, and was not tested."
    if test.p_holm is None:
        return f"It {accounts}. It was not tested, since protecting a column can make its effect look clearer."
    allowance = ", allowing for autocorrelation" if test.is_autocorrelated else ""
    return f"It {accounts} (adjusted p {format_p_value(test.p_holm, with_sign=True)}{allowance})."


def _describe_dominant_row(findings: Findings, nouns: Nouns) -> list[str]:
    """Return a sentence about the row that dominates the first component, if there is such a row."""
    if findings.dominant_row is None:
        return []
    row, share = findings.dominant_row
    first = findings.axes[0]
    return [
        f"One {nouns.row} dominates {first.name}, which holds {first.share:.1%} of the variance: "
        f"{verdict_text.row_in_sentence(findings, row)} alone accounts for {percent(share)} of {first.name}."
    ]


def _describe_pattern(model: Model, findings: Findings, nouns: Nouns) -> str:
    """Describe the leading components.

    The first is called the main pattern only if it beats chance and is clearly larger than the second.
    """
    view = model.view
    if findings.above_chance == 0 and findings.independent_rows:
        return (
            f"No component beats chance, allowing for autocorrelation: unrelated {nouns.variable}s with this much "
            "drift could be just as correlated, so the pattern in the plot may be noise."
        )
    if findings.above_chance == 0:
        return (
            f"No component beats chance: the {nouns.variable}s are no more correlated than unrelated ones could be, "
            "so the pattern in the plot may be noise."
        )
    if view.is_rotated and model.k > 1:
        shares = [f"{share:.1%}" for share in view.shares]
        held = (
            in_prose(shares)
            if model.k <= MAX_LISTED_SHARES
            else f"from {view.shares.min():.1%} to {view.shares.max():.1%}"
        )
        return f"The {counted(model.k, 'rotated component')} hold {held} of the variance."
    first, *later = findings.axes
    holds = f"holds {first.share:.1%} of the variance"
    variables = _heaviest_variables(model, 0)
    next_share = later[0].share if later else 1 - first.share
    rows = findings.independent_rows or model.decomposition.effective_rows
    if findings.above_chance and is_clearly_larger(first.share, next_share, rows):
        return f"The main pattern, {first.name}, {holds}. It {variables}."
    second = f", and {later[0].name} holds {next_share:.1%}" if later else ""
    return f"{first.name} {holds}{second}. {first.name} {variables}."


def _heaviest_variables(model: Model, pc: int) -> str:
    """Return a phrase such as "rises with a, and falls with b", for weights of at least half the largest."""
    values = model.view.coefficients[:, pc]
    order = np.argsort(-np.abs(values), kind="stable")
    heavy = order[np.abs(values[order]) >= abs(values[order[0]]) / 2]
    sides = {"rises": heavy[values[heavy] > 0], "falls": heavy[values[heavy] < 0]}
    return ", and ".join(
        f"{verb} with {format_names((model.columns[j] for j in side), MAX_NAMED_VARIABLES, among=model.columns)}"
        for verb, side in sides.items()
        if len(side)
    )


def _describe_unlinked_columns(findings: Findings) -> list[str]:
    """Name the columns that were tested without result, and those that were not tested at all."""
    linked = {test.relation.column for test in findings.links if test.p_holm is not None}
    others = [test for test in findings.strongest_tests if test.relation.column not in linked]
    tested = [test.relation.name for test in others if not test.untested]
    untested = [test.relation.name for test in others if test.untested not in (None, "analysed")]
    untested += findings.untested_names
    sentences = []
    if tested:
        sentences.append(
            f"The tests found no link between a kept component and {format_names(tested, conjunction='or')}."
        )
    if untested:
        subject = "The column {} was" if len(untested) == 1 else "The columns {} were"
        sentences.append(f"{subject.format(format_names(untested))} not tested for a link with the components.")
    return [" ".join(sentences)] if sentences else []
