"""The registry of steps: parses --transform, and checks that its steps can go with the other options."""

from collections.abc import Sequence

from pca_cli.core.steps.by_column import Log, Log1p, Pareto
from pca_cli.core.steps.compositions import CentredLogRatio, CountsPerMillion, Hellinger, Total
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.spectra import SavitzkyGolay, StandardNormalVariate
from pca_cli.core.steps.step import Step
from pca_cli.core.steps.vst import VarianceStabilising
from pca_cli.settings.checks import require, split_at_commas
from pca_cli.settings.fitting import NOT_UPDATABLE, FitSettings, MissingPolicy
from pca_cli.wording import option

TRANSFORMS: tuple[type[Step], ...] = (
    Log1p,
    Log,
    CountsPerMillion,
    Total,
    VarianceStabilising,
    CentredLogRatio,
    Hellinger,
    StandardNormalVariate,
    SavitzkyGolay,
    Pareto,
)
TRANSFORMS_BY_NAME = {str(kind.__struct_config__.tag): kind for kind in TRANSFORMS}
STEPS = (*TRANSFORMS, Difference, RemoveEffects)  # the kinds of step that a model file can hold


def parse_transforms(fitting: FitSettings) -> tuple[Step, ...]:
    """Return the steps that --transform names, not yet learned. Raise an error if they conflict with an option."""
    texts = ["log1p"] if fitting.log1p else split_at_commas(fitting.transform)
    steps = tuple(map(_parse_step, texts))
    names = [step.name for step in steps]
    require("vst" not in names[1:], f"{option('transform', 'vst')} needs raw counts, so it must come first.")
    if "pareto" in names:  # categories imply --scale
        require(
            not fitting.scale,
            f"{option('transform', 'pareto')} cannot go with {option('scale')} or {option('categorical')}, "
            "which would undo it.",
        )
    for step in steps:
        if step.is_learned:
            transform = option("transform", step.name)
            require(not fitting.updatable, f"{transform} cannot go with {option('updatable')}: {NOT_UPDATABLE}.")
            require(
                not fitting.robust,
                f"{transform} cannot go with {option('robust')}: the step would be fitted to the outliers too.",
            )
    check_missing_policy(steps, fitting.missing)
    return steps


def check_missing_policy(steps: Sequence[Step], missing: MissingPolicy) -> None:
    """Raise an error if a step needs whole rows, and the policy for missing values would leave rows incomplete."""
    for step in steps:
        clash = f"{option('missing', missing)} cannot go with the step {step.name}, which needs whole rows"
        require(not step.is_row_wise or missing in ("error", "drop"), f"{clash}. Use {option('missing', 'drop')}.")


def _parse_step(text: str) -> Step:
    """Parse one step of --transform, such as log or savgol:11:2:1."""
    name, *arguments = text.lower().split(":")
    names = ", ".join(TRANSFORMS_BY_NAME)
    require(name in TRANSFORMS_BY_NAME, f"{option('transform')} has no step {name!r}. The steps are: {names}.")
    return TRANSFORMS_BY_NAME[name].parse(arguments)
