"""The paragraph of methods, as a paper would have it."""

from pca_cli import __version__, log
from pca_cli.core.model import Model
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.step import Step
from pca_cli.results.report.findings import Findings
from pca_cli.wording import column_name, counted, in_prose

_GAPS = {
    "drop": "Rows with missing values were left out.",
    "mean": "Missing values were imputed by their variable's mean.",
    "iterative": "Missing values were imputed by regularised iterative PCA.",
}
_RULES: dict[object, str] = {"auto": "Horn's parallel analysis", "cv": "Cross-validation", "kaiser": "Kaiser's rule"}


def methods(model: Model, findings: Findings) -> str:
    fit = model.decomposition
    preparation = model.preparation
    provenance = model.provenance
    target = provenance.target
    groups = model.groups
    categories = in_prose([category.column for category in preparation.categories])
    flipped = in_prose([model.view.names[number - 1] for number in provenance.flipped])
    d = len(model.columns)
    alpha = findings.flagged.alarms.alpha
    decomposed = provenance.decomposed
    climbed = model.k - decomposed
    chosen = f"marked as {preparation.top_mark}" if preparation.top_mark else "of highest variance"
    sentences = [
        f"Principal component analysis of {counted(fit.n_samples, 'row')} was done with pca-cli {__version__}.",
        *(line for line, level in log.account_so_far().items() if level == log.SHAPING),
        *map(_step, preparation.steps),
        preparation.below_top and f"The {d:,} variables {chosen} were kept, of {d + len(preparation.below_top):,}.",
        "The variables were centred"
        + ("." if fit.scale is None else " and standardised, so this is PCA of the correlation matrix."),
        _GAPS.get(preparation.missing),
        categories and f"The categories in {categories} were coded as in factor analysis of mixed data.",
        preparation.row_weights and f"Rows were weighted by {preparation.row_weights}.",
        provenance.outsiders is not None
        and f"A robust search left {counted(provenance.outsiders, 'row')} out of the fit.",
        target.found is not None
        and f"{_RULES[target.k]} on the correlations supported {counted(target.found, 'component')}.",
        decomposed and f"A direct eigendecomposition found {counted(decomposed, 'component')}.",
        climbed and f"Gradient ascent on the projected variance found {counted(climbed, 'component')}.",
        fit.rotation and f"The components were rotated by {fit.rotation.name}.",
        flipped and f"The sign of {flipped} was reversed.",
        groups.centres is not None and f"The scores were grouped into {len(groups.centres)} clusters by k-means.",
        groups.cuts is not None and f"The first component was cut into {len(groups.cuts) + 1} quantiles.",
        findings.tests
        and "Other columns were tested against the scores by Pearson's r or by one-way ANOVA, with Holm's adjustment.",
        f"Rows were flagged by Hotelling's T² and the squared residual Q, each at α = {alpha:g}.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)


def _step(step: Step) -> str:
    if isinstance(step, Difference):
        order = column_name(step.column)
        return f"Each row was replaced by its change from the one before it in {order}, which leaves one row fewer."
    if not isinstance(step, RemoveEffects):
        return f"The values were transformed by {step.caption}."
    removed = in_prose(
        [f"{column_name(one.column)} ({'groups' if one.centre is None else 'a slope'})" for one in step.removed]
    )
    kept = f", while keeping those of {in_prose([one.column for one in step.protected])}" if step.protected else ""
    return f"The effects of {removed} were removed by linear regression{kept}."
