"""The steps by name, and which can go together."""

from collections.abc import Sequence

from pca_cli.core.steps import step as steps
from pca_cli.core.steps import vst
from pca_cli.core.steps.step import Step
from pca_cli.settings import NOT_EXACT, Fitting, MissingPolicy, require

_ALL: tuple[type[Step], ...] = (
    *(steps.Log1p, steps.Log, steps.CountsPerMillion, vst.VarianceStabilising, steps.CentredLogRatio, steps.Hellinger),
    *(steps.StandardNormalVariate, steps.SavitzkyGolay, steps.Pareto),
)
STEPS = {step.name: step for step in _ALL}


def steps_of(fitting: Fitting) -> tuple[Step, ...]:
    texts = ["log1p"] if fitting.log1p else [text for some in fitting.transform for text in some.split(",")]
    chosen = []
    for name, *arguments in (text.strip().lower().split(":") for text in texts):
        require(name in STEPS, f"--transform has no step {name!r}. The steps are: {', '.join(STEPS)}.")
        chosen.append(STEPS[name].parse(arguments))
    names = [step.name for step in chosen]
    require("vst" not in names[1:], "--transform vst needs raw counts, so it must come first.")
    if "pareto" in names:  # categories imply --scale
        require(not fitting.scale, "--transform pareto cannot go with --scale or --categorical, which would undo it.")
    for name in (step.name for step in chosen if step.is_learned):
        require(not fitting.updatable, f"--transform {name} cannot go with --updatable: {NOT_EXACT}.")
        require(not fitting.robust, f"--transform {name} cannot go with --robust: it would learn from the bad rows.")
    require_policy(chosen, fitting.missing)
    return tuple(chosen)


def require_policy(chosen: Sequence[Step], missing: MissingPolicy) -> None:
    for name in (step.name for step in chosen if step.is_row_wise):
        clash = f"--missing {missing} cannot go with the step {name}, which needs whole rows"
        require(missing in ("error", "drop"), f"{clash}. Use --missing drop.")
