"""The report's sentences about what was analysed, and what was left out or imputed."""

from pca_cli.core.model import Model
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.step import Step
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.results.analysis import Analysis
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.nouns import Nouns
from pca_cli.results.report.phrases import format_name, format_names
from pca_cli.tables.columns.column import ADDED_ROLES
from pca_cli.tables.reshaping.checking import Tally
from pca_cli.tables.reshaping.computing import Filtered
from pca_cli.tables.reshaping.screening import LeftOut
from pca_cli.wording import counted


def scope_paragraphs(analysis: Analysis, findings: Findings) -> list[str]:
    """Return the paragraphs that follow the score plot."""
    nouns = Nouns.of(analysis)
    paragraphs = (
        [
            _describe_size(analysis, nouns),
            *_describe_values(analysis.model),
            *_describe_kept_components(analysis.model, findings, nouns),
        ],
        [
            *_describe_left_out_rows(analysis, findings.pass_counts, nouns),
            *_describe_missing_values(analysis, findings.pass_counts),
        ],
        _describe_other_columns(analysis, findings, nouns),
        [_explain_components(analysis.model, nouns)],
    )
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _describe_size(analysis: Analysis, nouns: Nouns) -> str:
    """Say how many rows and variables were analysed."""
    model = analysis.model
    preparation = model.preparation
    count = len(model.columns) - preparation.indicator_count + len(preparation.categories)
    variables = counted(count, nouns.variable)
    if preparation.below_top:
        chosen = f"marked as {preparation.top_mark}" if preparation.top_mark else "most variable"
        variables = f"the {count:,} {chosen} of {counted(count + len(preparation.below_top), nouns.variable)}"
    subject = "The model was fitted earlier, to" if analysis.has_new_rows else "The analysis covers"
    return f"{subject} {counted(model.decomposition.n_samples, nouns.row)} and {variables}."


def _describe_values(model: Model) -> list[str]:
    """Say how the values were grouped, transformed and scaled."""
    shaping = model.provenance.shaping
    sentences = []
    if shaping.by:
        contents = f"the {shaping.aggregate}s" if shaping.aggregate else "the values"
        sentences.append(f"Each row holds {contents} for one {format_names(map(model.renames.column, shaping.by))}.")
    operations = list(map(_describe_step, model.shown_preparation.steps))
    if model.decomposition.scale is not None:
        operations.append("standardised")
    if operations:
        sentences.append(f"The values were {', then '.join(operations)}.")
    return sentences


def _describe_step(step: Step) -> str:
    """Return a phrase that completes "The values were ..." for a preprocessing step."""
    if isinstance(step, Difference):
        return f"replaced by their changes from one {format_name(step.column)} to the next"
    if isinstance(step, RemoveEffects):
        return f"corrected for {format_names(effect.column for effect in step.removed)}"
    return f"transformed by {step.caption}"


def _describe_kept_components(model: Model, findings: Findings, nouns: Nouns) -> list[str]:
    """Say how much variance the kept components hold, and whether parallel analysis supports them."""
    above_chance = findings.above_chance
    verb = "holds" if model.k == 1 else "hold"
    held = f"{counted(model.k, 'component')} {verb} {model.decomposition.shares.sum():.1%} of the variance."
    if above_chance is None:
        return [held, "The components were not tested against chance."]
    if above_chance == model.k:
        return [held]
    test = "Parallel analysis, which compares the correlations with chance,"
    if findings.independent_rows:
        worth = f"about {findings.independent_rows:,.0f} independent ones"
        test = f"The {nouns.row}s are autocorrelated, and amount to {worth}. For that many, parallel analysis"
    if not above_chance:
        return [held, f"{test} supports none."]
    return [held, f"{test} supports only {above_chance}. It can miss a small component that follows a large one."]


def _describe_left_out_rows(analysis: Analysis, pass_counts: PassCounts, nouns: Nouns) -> list[str]:
    """Say how many rows were left out, and for which reasons."""
    model = analysis.model
    groups = analysis.data.groups
    notes = groups.source_notes if groups else pass_counts.notes
    row = "input row" if groups else nouns.row
    reasons = []
    screened = notes.get(LeftOut)
    if screened and screened.unwanted:
        reasons.append(f"{counted(screened.unwanted, row)} by label")
    filtered = notes.get(Filtered)
    if filtered and filtered.after < filtered.before:
        reasons.append(f"{filtered.before - filtered.after:,} of {counted(filtered.before, row)} by the filter")
    if pass_counts.dropped:
        reasons.append(f"{pass_counts.dropped:,} of {counted(pass_counts.rows, nouns.row)} for missing values")
    lost_to_differencing = int(model.preparation.difference is not None)
    if lost_to_differencing:
        reasons.append(f"the earliest {nouns.row}, which has no earlier one to be compared with")
    if not analysis.has_new_rows:
        outliers = model.provenance.excluded_outliers or 0
        n_zero_weight = pass_counts.rows - pass_counts.dropped - lost_to_differencing - model.decomposition.n_samples
        if outliers:
            reasons.append(f"{counted(outliers, nouns.row)} that the robust fit found to be outlying")
        if model.preparation.row_weights and n_zero_weight > 0:
            reasons.append(f"{counted(n_zero_weight, nouns.row)} with a weight of zero")
    subject = "Left out of the new data" if analysis.has_new_rows else "Left out of the fit"
    return [f"{subject}: {'; '.join(reasons)}."] if reasons else []


def _describe_missing_values(analysis: Analysis, pass_counts: PassCounts) -> list[str]:
    """Say how many missing values were imputed, or skipped by an aggregate."""
    model = analysis.model
    groups = analysis.data.groups
    aggregate = model.provenance.shaping.aggregate
    sentences = []
    skipped = int(groups.source_notes[Tally].missing_counts.sum()) if groups and aggregate else 0
    if skipped:
        sentences.append(f"The {aggregate}s leave out {counted(skipped, 'missing value')}.")
    n_missing = int(pass_counts.missing_counts.sum())
    if n_missing and model.preparation.missing in ("mean", "iterative"):
        cells = counted(n_missing, "missing value") + (" of the new data" if analysis.has_new_rows else "")
        source = "with the variable's mean" if model.preparation.missing == "mean" else "from the components"
        sentences.append(f"{cells} {'was' if n_missing == 1 else 'were'} imputed {source}.")
    return sentences


def _describe_other_columns(analysis: Analysis, findings: Findings, nouns: Nouns) -> list[str]:
    schema = analysis.table.schema
    categorical = {category.column for category in analysis.model.preparation.categories}
    used = categorical | {findings.points.plot_settings.label}
    others = [
        name for name in analysis.other_columns if name and name not in used and schema[name].role not in ADDED_ROLES
    ]
    others = list(map(analysis.model.renames.column, others))
    if not others:
        return []
    return [f"These columns were not analysed, but were kept to describe the {nouns.row}s: {format_names(others)}."]


def _explain_components(model: Model, nouns: Nouns) -> str:
    """Explain principal components to a reader who does not know them."""
    variables = f"{nouns.variable}s"
    rows = f"{nouns.row}s"
    meaning = (
        f"A principal component (PC) is a weighted sum of the {variables} that captures as much as possible of the "
        f"variation between the {rows}."
    )
    if model.view.is_rotated and model.k > 1:
        meaning += (
            " RC means rotated component: the principal components were turned so that each "
            f"{nouns.variable} loads on as few as possible. Together they hold the same variance as before."
        )
    return f"{meaning} In the plot, {rows} that lie close together are alike on the components shown."
