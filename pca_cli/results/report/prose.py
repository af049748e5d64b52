"""The page's sentences on what was found."""

import re

import numpy as np

from pca_cli.core.model import Model
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import p_as_shown
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import Outlier
from pca_cli.results.supplementary import Test
from pca_cli.tables.columns.column import ADDED
from pca_cli.values import Value
from pca_cli.wording import column_name, counted, in_prose, listed, shortened, shortened_apart

LINKS_TOLD = 3
LEADING_SHARE = 0.1  # of a component's variance, for a link to be the main finding
WHAT_A_COMPONENT_IS = (
    "A principal component is a weighted sum of the {variables} that captures as much as it can of how the {rows} "
    "differ; in the plot, {rows} that lie close together are alike."
)
_GENES = re.compile(r"(?i:gene)|^ENS[A-Z]*G\d")


class Nouns(Value):
    row: str = "row"
    variable: str = "variable"

    @classmethod
    def of(cls, analysis: Analysis) -> "Nouns":
        in_file = analysis.data.files.schema.transposed_from
        if not in_file or analysis.table.outline.is_grouped:
            return cls()
        are_genes = _GENES.search(in_file[0]) or _GENES.search(analysis.model.preparation.columns[0])
        return cls("sample", "gene" if are_genes else "variable")


def lead(analysis: Analysis, findings: Findings) -> list[str]:
    """The main finding first: on new rows their verdict, and otherwise the strongest link or pattern."""
    model = analysis.model
    nouns = Nouns.of(analysis)
    links = [link(model, test) for test in leading_links(findings)]
    if analysis.has_new_rows:
        return [*verdict(findings, nouns), *links]
    if model.provenance.target.found == 0:
        noise = (
            "No component stands out from what unrelated variables would give, so the pattern in the plot may be noise."
        )
        return [noise, *verdict(findings, nouns)]
    if not links:
        return [component(model, 0, is_lead=True), *_no_links(findings), *verdict(findings, nouns)]
    return [*links, *verdict(findings, nouns)]


def leading_links(findings: Findings) -> list[Test]:
    best: dict[str, Test] = {}
    for test in findings.links:
        if test.share >= LEADING_SHARE:
            best.setdefault(test.relation.column, test)
    return list(best.values())[:LINKS_TOLD]


def link(model: Model, test: Test) -> str:
    name = model.view.names[test.component]
    column = shortened(column_name(test.relation.column), 60)
    p = p_as_shown(test.p_holm, with_sign=True)
    evidence = f"It accounts for {test.share:.0%} of the variance of {name} (adjusted p {p})."
    if test.relation.measure == "r":
        return f"{name} {direction(test)} {column}. {evidence}"
    groups = "two groups" if test.relation.terms == 1 else "groups"
    return f"{column} separates the {groups} along {name}: {direction(test)}. {evidence}"


def direction(test: Test) -> str:
    if test.relation.measure == "r":
        return "rises with" if test.value > 0 else "falls with"
    low, high = shortened_apart(test.relation.ends[test.component], 40)
    return f"{high} is higher than {low}" if test.relation.terms == 1 else f"{high} is highest and {low} lowest"


def component(model: Model, pc: int, is_lead: bool = False) -> str:
    view = model.view
    values = view.pattern[:, pc]
    order = np.argsort(-np.abs(values), kind="stable")
    heavy = order[np.abs(values[order]) >= abs(values[order[0]]) / 2]
    columns = shortened_apart(model.columns, 40)
    stories = []
    for verb, side in (("rises", heavy[values[heavy] > 0]), ("falls", heavy[values[heavy] < 0])):
        names = [columns[j] for j in side[: 4 if len(side) == 4 else 3]]
        more = [f"{len(side) - len(names):,} more"] if len(side) > len(names) else []
        if names:
            stories.append(f"{verb} with {in_prose(names + more)}")
    story = ", and ".join(stories)
    if is_lead:
        return f"The main pattern, {view.names[pc]}, holds {view.shares[pc]:.1%} of the variance. It {story}."
    return f"{view.names[pc]} ({view.shares[pc]:.1%}) {story}."


def scope(analysis: Analysis, findings: Findings) -> list[str]:
    """What was analysed, and what was left out."""
    model = analysis.model
    fit = model.decomposition
    preparation = model.preparation
    nouns = Nouns.of(analysis)
    count = len(model.columns) - preparation.indicator_count + len(preparation.categories)
    variables = counted(count, nouns.variable)
    if preparation.below_top:
        chosen = f"marked as {preparation.top_mark}" if preparation.top_mark else "most variable"
        variables = f"the {count:,} {chosen} of {counted(count + len(preparation.below_top), nouns.variable)}"
    subject = "The model was fitted earlier, to" if analysis.has_new_rows else "The analysis covers"
    kept = (
        f"{counted(model.k, 'component')} {'holds' if model.k == 1 else 'hold'} {fit.shares.sum():.1%} of the variance"
    )
    sentences = [f"{subject} {counted(fit.n_samples, nouns.row)} and {variables}. {kept}."]
    dropped = findings.facts.dropped
    if dropped:
        sentences.append(f"Left out for missing values: {dropped:,} of {counted(findings.facts.rows, nouns.row)}.")
    schema = analysis.table.schema
    categories = {category.column for category in preparation.categories}
    others = [name for name in analysis.carried if name and name not in categories and schema[name].role not in ADDED]
    others = [name for name in others if name != findings.points.picture.label]
    if others:
        sentences.append(f"Not analysed, but kept to describe the {nouns.row}s: {listed(others, 12)}.")
    return [*sentences, WHAT_A_COMPONENT_IS.format(variables=f"{nouns.variable}s", rows=f"{nouns.row}s")]


def verdict(findings: Findings, nouns: Nouns) -> list[str]:
    flagged = findings.flagged
    if not flagged.alarms.can_judge:
        return [f"The {nouns.row}s could not be checked for outliers, since the fit has too few to set limits."]
    sentences = []
    rows = f"the {counted(flagged.checked, nouns.row)}"
    if flagged.unchecked:
        sentences.append(
            f"{flagged.unchecked:,} of {counted(flagged.rows, nouns.row)} could not be checked, for missing values."
        )
        rows = f"the other {flagged.checked:,}"
    if not flagged.count:
        return [*sentences, f"None of {rows} is flagged as an outlier."] if flagged.checked else sentences
    some = (
        f"{flagged.count:,} of {rows} {'is flagged as an outlier' if flagged.count == 1 else 'are flagged as outliers'}"
    )
    expected = f"about {flagged.expected:,.0f}" if flagged.expected >= 0.95 else "fewer than one"
    worst = flagged.beyond_chance
    if flagged.are_too_many:
        return [
            *sentences,
            f"{some}. That is more than chance explains, which would flag {expected}. {_main_cause(findings)}",
        ]
    if worst:
        cause = worst.causes.split(";")[0]
        return [
            *sentences,
            f"{some}. {row_name(findings, worst)} is further out than chance explains; its main cause is {cause}.",
        ]
    return [*sentences, f"{some}, but no more, and no further out, than chance explains."]


def row_name(findings: Findings, row: Outlier) -> str:
    return findings.points.names(row.label, row.file, row.line)


def _main_cause(findings: Findings) -> str:
    flagged = findings.flagged
    commonest = sorted(flagged.by_cause.items(), key=lambda pair: -pair[1].rows)[:3]
    told = [
        f"{shortened(cause.column, 60)} is {cause.direction} in {seen.rows:,}, "
        f"first at {seen.first.when or row_name(findings, seen.first)}"
        for cause, seen in commonest
        if seen.rows >= max(2, flagged.count / 10)
    ]
    return f"Among them, {'; '.join(told)}." if told else ""


def _no_links(findings: Findings) -> list[str]:
    """Where there were other columns, a reader will ask about them."""
    if not findings.tests or findings.links:
        return []
    return ["None of the other columns goes with a component by more than chance explains."]
