"""The page's sentences: what was found, and how."""

import numpy as np

from pca_cli import __version__
from pca_cli.core.model import Model
from pca_cli.results.report.findings import Findings
from pca_cli.wording import counted, listed, shortened

TOLD_OF = 3  # components
STRONG = 0.25  # of a component's variance, for a column beside the analysed ones to be mentioned
_GAPS = {
    "error": "",
    "drop": " Rows with missing cells were left out.",
    "mean": " Missing cells were filled with their column's mean.",
    "iterative": " Missing cells were filled by regularised iterative PCA.",
}
_RULES: dict[object, str] = {"auto": "Horn's parallel analysis", "cv": "Cross-validation", "kaiser": "Kaiser's rule"}


def summary(model: Model, findings: Findings, is_new: bool) -> list[str]:
    kept = (
        f"{counted(model.k, 'component')} {'holds' if model.k == 1 else 'hold'} {model.decomposition.shares.sum():.1%}"
    )
    table = f"{counted(model.decomposition.n_samples, 'row')} of {len(model.columns):,} columns"
    if is_new:
        new = counted(findings.points.count, "new row")
        sentences = [f"This page checks {new} against a model of {table}, in which {kept} of the variance."]
    else:
        sentences = [f"In {table}, {kept} of the variance."]
    sentences += [_component(model, pc) for pc in range(min(model.k, TOLD_OF))]
    for relation, pc, explained in findings.strongest_relations()[:3]:
        name = relation.column
        component = model.view.names[pc]
        if explained >= STRONG and name not in [one.column for one in model.preparation.categories]:
            sentences.append(f"{name} goes with {component}, and accounts for {explained:.0%} of its variance.")
    return [*sentences, outliers(findings)]


def outliers(findings: Findings) -> str:
    alarms = findings.alarms
    count = findings.points.count
    if not alarms.can_judge:
        return "There are too few rows to tell an outlier."
    if not findings.flagged:
        return f"None of the {counted(count, 'row')} is flagged as unusual."
    by_chance = count * alarms.alpha * int(np.isfinite(alarms.usual).sum())
    expected = "fewer than one" if by_chance < 0.95 else f"about {by_chance:,.0f}"
    verb = "are" if findings.flagged > 1 else "is"
    some = f"{findings.flagged:,} of the {counted(count, 'row')}"
    return f"{some} {verb} flagged as unusual, where chance would flag {expected}."


def methods(model: Model, alpha: float) -> str:
    preparation = model.preparation
    target = model.provenance.target
    captions = ", then ".join(step.caption for step in preparation.steps)
    steps = [f"transformed by {captions}"] if captions else []
    if preparation.below_top:
        kept = len(model.columns)
        steps.append(f"cut down to the {kept:,} most variable of {kept + len(preparation.below_top):,}")
    steps.append("centred" if model.decomposition.scale is None else "centred and scaled to unit variance")
    text = f"Principal component analysis of {counted(model.decomposition.n_samples, 'row')} was done with pca-cli {__version__}."
    text += f" The columns were {', '.join(steps)}."
    text += _GAPS[preparation.missing]
    if preparation.categories:
        categories = listed(one.column for one in preparation.categories)
        text += f" The categories in {categories} were coded as in factor analysis of mixed data."
    if preparation.row_weights:
        text += f" Rows were weighted by {preparation.row_weights}."
    if model.provenance.outsiders is not None:
        text += f" A robust search left {counted(model.provenance.outsiders, 'row')} out of the fit."
    if target.found is not None:
        text += f" {_RULES[target.k]} on the correlations supported {counted(target.found, 'component')}."
    text += f" Gradient ascent on the projected variance found {counted(model.k, 'component')}"
    text += f", which were rotated by {model.decomposition.rotation.name}." if model.decomposition.rotation else "."
    return f"{text} Rows were flagged by Hotelling's T² and the squared residual Q, each at α = {alpha:g}."


def _component(model: Model, pc: int) -> str:
    view = model.view
    values = model.view.pattern[:, pc]
    order = np.argsort(-np.abs(values), kind="stable")[:4]
    heavy = [j for j in order if abs(values[j]) >= abs(values[order[0]]) / 2]
    sides = [
        (verb, [shortened(model.columns[j], 40) for j in heavy if sign * values[j] > 0])
        for verb, sign in (("rises", 1), ("falls", -1))
    ]
    story = ", and ".join(f"{verb} with {_and(names)}" for verb, names in sides if names)
    return f"{view.names[pc]} ({view.shares[pc]:.1%}) {story}."


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
