"""The page's sentences on what was found. Each is built from a value in `Findings` that holds its evidence."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.model import Model
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import p_as_shown
from pca_cli.results.report import verdict_text
from pca_cli.results.report.chance import is_clearly_larger
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.phrases import all_named, named, percent
from pca_cli.results.supplementary import Test
from pca_cli.wording import counted, in_prose

SEPARATING_SHARE = 0.5  # of a component's variance; two equal groups are then two standard deviations apart
MOST_SHARES = 6


def lead(analysis: Analysis, findings: Findings) -> list[str]:
    """The main finding comes first: on new rows their verdict, and otherwise the strongest link or pattern."""
    model = analysis.model
    nouns = Nouns.of(analysis)
    links = [link(model, test, analysis.other_columns) for test in findings.leading_links]
    verdict = verdict_text.verdict(findings, nouns)
    if analysis.has_new_rows:
        return [*verdict, *links]
    dominance = _dominance(findings, nouns)
    if links:
        return [*links, *dominance, *verdict]
    return [*(dominance or [_pattern(model, findings, nouns)]), *_without_a_link(findings), *verdict]


def link(model: Model, test: Test, other_columns: Sequence[str] = ()) -> str:
    name = model.view.names[test.component]
    column = named(test.relation.name, list(map(model.renames.column, other_columns)))
    groups = "two groups" if test.relation.terms == 1 else "groups"
    if test.relation.is_time:
        # Times of day may pass midnight, and are then not in the order of time.
        when = "with the time of day" if test.relation.is_clock else "over time"
        finding = f"{name} {direction(test)} {when} (r = {test.value:.2f} with {column})."
    elif test.relation.measure == "r":
        finding = f"{name} {direction(test)} with {column}."
    elif test.share >= SEPARATING_SHARE:
        finding = f"{column} separates the {groups} along {name}: {direction(test)}."
    else:
        finding = f"The mean of {name} differs by {column}: {direction(test)}."
    return f"{finding} {_evidence(test, name)}"


def direction(test: Test) -> str:
    if test.relation.measure == "r":
        return "rises" if test.value > 0 else "falls"
    ends = test.relation.ends[test.component]
    low, high = (named(end, ends) for end in ends)
    return f"{high} is higher than {low}" if test.relation.terms == 1 else f"{high} is highest and {low} lowest"


def component(model: Model, pc: int) -> str:
    return f"{model.view.names[pc]} ({model.view.shares[pc]:.1%}) {_heaviest_variables(model, pc)}."


def _evidence(test: Test, component_name: str) -> str:
    accounts = f"accounts for {percent(test.share)} of the variance of {component_name}"
    if test.untested == "time":
        return f"This trend {accounts}. It describes these rows, and was not tested."
    if test.p_holm is None:
        return f"It {accounts}. It was not tested, since protecting a column can make its effect look clearer."
    allowance = ", allowing for autocorrelation" if test.is_autocorrelated else ""
    return f"It {accounts} (adjusted p {p_as_shown(test.p_holm, with_sign=True)}{allowance})."


def _dominance(findings: Findings, nouns: Nouns) -> list[str]:
    if findings.dominant_row is None:
        return []
    row, share = findings.dominant_row
    first = findings.axes[0]
    return [
        f"One {nouns.row} makes {first.name}, which holds {first.share:.1%} of the variance: "
        f"{verdict_text.row_in_sentence(findings, row)} alone accounts for {percent(share)} of {first.name}."
    ]


def _pattern(model: Model, findings: Findings, nouns: Nouns) -> str:
    """A component is called the main pattern only if it beats chance and is clearly larger than the next."""
    view = model.view
    if findings.above_chance == 0 and findings.independent_rows:
        return (
            f"No component beats chance, allowing for autocorrelation: unrelated {nouns.variable}s that drift as "
            "these do could be as correlated, so the pattern in the plot may be noise."
        )
    if findings.above_chance == 0:
        return (
            f"No component beats chance: the {nouns.variable}s are no more correlated than unrelated ones could be, "
            "so the pattern in the plot may be noise."
        )
    if view.is_rotated and model.k > 1:
        shares = [f"{share:.1%}" for share in view.shares]
        held = (
            in_prose(shares) if model.k <= MOST_SHARES else f"from {view.shares.min():.1%} to {view.shares.max():.1%}"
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
    values = model.view.pattern[:, pc]
    order = np.argsort(-np.abs(values), kind="stable")
    heavy = order[np.abs(values[order]) >= abs(values[order[0]]) / 2]
    sides = {"rises": heavy[values[heavy] > 0], "falls": heavy[values[heavy] < 0]}
    return ", and ".join(
        f"{verb} with {all_named((model.columns[j] for j in side), 3, among=model.columns)}"
        for verb, side in sides.items()
        if len(side)
    )


def _without_a_link(findings: Findings) -> list[str]:
    """Name the columns that were tested without result, and those that were not tested at all."""
    linked = {test.relation.column for test in findings.links if test.p_holm is not None}
    others = [test for test in findings.strongest_tests if test.relation.column not in linked]
    tested = [test.relation.name for test in others if not test.untested]
    untested = [test.relation.name for test in others if test.untested not in (None, "analysed")]
    untested += findings.untested_names
    sentences = []
    if tested:
        sentences.append(f"The tests found no link between a kept component and {all_named(tested, conjunction='or')}.")
    if untested:
        subject = "The column {} was" if len(untested) == 1 else "The columns {} were"
        sentences.append(f"{subject.format(all_named(untested))} not tested for a link with the components.")
    return [" ".join(sentences)] if sentences else []
