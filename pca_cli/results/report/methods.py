"""The report's methods paragraph, written as for a paper. Every statement about the fit comes from the model.

The helpers return lists in which a sentence that does not apply is a false value, such as None or 0.
"""

from collections import defaultdict

import numpy as np

from pca_cli import __version__
from pca_cli.core.model import Model
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.step import Step
from pca_cli.results.analysis import Analysis
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.phrases import format_name, format_names
from pca_cli.wording import counted, in_prose

_MISSING_POLICIES = {
    "drop": "rows with missing values were left out",
    "mean": "missing values were imputed by their variable's mean",
    "iterative": "missing values were imputed by regularised iterative PCA",
}
_BELOW_LIMIT = {"half": "half of that limit", "limit": "that limit", "missing": "missing"}
_RULES: dict[object, str] = {"auto": "Horn's parallel analysis", "cv": "Cross-validation", "kaiser": "Kaiser's rule"}


def methods_paragraph(analysis: Analysis, findings: Findings) -> str:
    """Return the methods paragraph as plain text."""
    model = analysis.model
    rows = counted(model.decomposition.n_samples, "row")
    missing_policy = _MISSING_POLICIES.get(model.preparation.missing)
    opening = f"Principal component analysis of {rows} was done with pca-cli {__version__}."
    if analysis.has_new_rows:
        opening = f"A principal component model of {rows} was applied to new rows with pca-cli {__version__}."
    sentences = [
        opening,
        *_describe_shaping(model),
        missing_policy and not analysis.has_new_rows and f"Any {missing_policy}.",
        *_describe_preparation(model),
        *_describe_solution(model),
        *(_describe_new_rows(analysis) if analysis.has_new_rows else ()),
        *_describe_tests(model, findings),
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)


def _describe_shaping(model: Model) -> list[object]:
    shaping = model.provenance.shaping
    conventions = model.provenance.conventions
    display_name = model.renames.column
    by_scale = defaultdict(list)
    for name, scale in conventions.likert.items():
        by_scale[", ".join(f"{answer} = {score}" for score, answer in enumerate(scale, 1))].append(display_name(name))
    fit = "The fit" if model.provenance.summary is None else "Before any updates, the fit"
    key, value = (format_name(display_name(name)) for name in shaping.pivot_columns)
    return [
        conventions.transpose and "The table was transposed.",
        conventions.below_limit
        and f"Any values below a detection limit were taken as {_BELOW_LIMIT[conventions.below_limit]}.",
        *(f"The answers in {format_names(names)} were scored as {scores}." for scores, names in by_scale.items()),
        shaping.set and f"These columns were computed: {'; '.join(shaping.set)}.",
        shaping.where and f"{fit} used only the rows where {_join_conditions(shaping.where)}.",
        shaping.by and f"The rows were grouped by {format_names(map(display_name, shaping.by))}.",
        shaping.pivot and f"Each level of {key} became a variable, with its numbers from the column {value}.",
        shaping.aggregate and f"The {shaping.aggregate} of each group was taken.",
    ]


def _describe_preparation(model: Model) -> list[object]:
    preparation = model.shown_preparation
    categories = format_names(category.column for category in preparation.categories)
    count = len(model.columns)
    chosen = f"marked as {preparation.top_mark}" if preparation.top_mark else "of highest variance"
    scaled = " and standardised" + ("" if categories else ", so this is PCA of the correlation matrix")
    return [
        *map(_describe_step, preparation.steps),
        preparation.below_top
        and f"The {count:,} variables {chosen} were kept, of {count + len(preparation.below_top):,}.",
        f"The variables were centred{'' if model.decomposition.scale is None else scaled}.",
        categories and f"The categories in {categories} were coded as in factor analysis of mixed data.",
        preparation.row_weights and f"Rows were weighted by {format_name(preparation.row_weights)}.",
    ]


def _describe_solution(model: Model) -> list[object]:
    provenance = model.provenance
    target = provenance.target
    rotation = model.decomposition.rotation
    groups = model.groups
    flipped = in_prose([model.view.names[number - 1] for number in provenance.flipped])
    n_by_eigendecomposition = provenance.n_by_eigendecomposition
    by_ascent = model.k - n_by_eigendecomposition
    return [
        provenance.excluded_outliers is not None
        and f"A robust search left {counted(provenance.excluded_outliers, 'row')} out of the fit.",
        target.found is not None
        and f"{_RULES[target.k]} on the correlations supported {counted(target.found, 'component')}.",
        n_by_eigendecomposition
        and f"A direct eigendecomposition found {counted(n_by_eigendecomposition, 'component')}.",
        by_ascent and f"Gradient ascent on the projected variance found {counted(by_ascent, 'component')}.",
        rotation and model.k > 1 and f"The components were rotated by {rotation.name}.",
        flipped and f"The sign of {flipped} was reversed.",
        groups.centres is not None and f"The scores were grouped into {len(groups.centres)} clusters by k-means.",
        groups.cuts is not None and f"The first component was cut into {len(groups.cuts) + 1} quantiles.",
    ]


def _describe_new_rows(analysis: Analysis) -> list[object]:
    reading = analysis.data.reading
    missing_policy = _MISSING_POLICIES.get(analysis.model.preparation.missing)
    return [
        reading.set and f"For the new rows, these columns were computed: {'; '.join(reading.set)}.",
        reading.where and f"Of the new rows, only those where {_join_conditions(reading.where)} were checked.",
        missing_policy and f"In the new data, any {missing_policy}.",
    ]


def _describe_tests(model: Model, findings: Findings) -> list[object]:
    alarms = findings.flagged.alarms
    measures = (
        "Hotelling's T²," if np.isinf(alarms.usual_limits.q) else "Hotelling's T² and the squared residual Q, each"
    )
    return [
        findings.above_chance is not None
        and model.provenance.target.k != "auto"
        and "The components were compared with chance by Horn's parallel analysis on the correlations.",
        any(not test.untested for test in findings.tests)
        and "Other columns were tested against the scores by Pearson's r or by one-way ANOVA, with Holm's adjustment.",
        any(test.is_autocorrelated for test in findings.tests)
        and "Where the rows were autocorrelated, their effective number was found by Bartlett's approximation.",
        alarms.can_judge and f"Rows were flagged by {measures} at α = {alarms.alpha:g}.",
    ]


def _join_conditions(conditions: tuple[str, ...]) -> str:
    """Join the conditions with "and"."""
    return conditions[0] if len(conditions) == 1 else " and ".join(f"({condition})" for condition in conditions)


def _describe_step(step: Step) -> str:
    """Return a sentence that describes a preprocessing step."""
    if isinstance(step, Difference):
        order = format_name(step.column)
        return f"Each row was replaced by its change from the previous row in {order}, which leaves one row fewer."
    if not isinstance(step, RemoveEffects):
        return f"The values were transformed by {step.caption}."
    removed = in_prose(
        [
            f"{format_name(effect.column)} ({'groups' if effect.centre is None else 'a slope'})"
            for effect in step.removed
        ]
    )
    kept = (
        f", while keeping those of {format_names(effect.column for effect in step.protected)}" if step.protected else ""
    )
    return f"The effects of {removed} were removed by linear regression{kept}."
