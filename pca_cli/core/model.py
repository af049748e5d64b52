"""A fitted PCA: all that is needed to treat new rows as the fitted ones were treated."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import require_spare_components
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.renames import Renames
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import require_policy
from pca_cli.core.summary.summary import Summary
from pca_cli.core.view import View
from pca_cli.settings.fitting import DEFAULT_K, MissingPolicy, Solver
from pca_cli.settings.reading import ColumnType, Conventions
from pca_cli.settings.shaping import Shaping
from pca_cli.values import Value, cached, replace


class Provenance(Value):
    """How a model came about."""

    target: Target
    solver: Solver
    iterations: tuple[int, ...]  # gradient steps for each component; 0 if an eigendecomposition found it
    residuals: tuple[float, ...]  # of each component's gradient
    conventions: Conventions = Conventions()
    excluded_outliers: int | None = None  # how many rows a robust fit left out
    summary: Summary | None = None  # of the rows, if the model can be updated
    digests: tuple[str, ...] = ()  # and then of each file and each batch of them
    group_digests: tuple[str, ...] = ()  # and of each group of --by
    mostly_missing: tuple[str, ...] = ()  # the columns that had gaps in at least half of the fitted rows
    types: dict[str, ColumnType] = {}  # that --type gave
    shaping: Shaping = Shaping()
    flipped: tuple[int, ...] = ()  # the components that were turned round, from 1
    names: dict[str, tuple[str, ...]] = {}  # for the columns, by what --names was given
    renames: Renames = Renames()

    @property
    def decomposed(self) -> int:
        """How many components an eigendecomposition found, in place of the ascent."""
        return self.iterations.count(0)


class Model(Value):
    preparation: Preparation
    decomposition: Decomposition
    provenance: Provenance
    monitoring: Monitoring | None = None  # until it is calibrated
    aliases: tuple[str, ...] = ()  # for showing the columns by other names
    groups: ScoreGroups = ScoreGroups()

    @property
    def renames(self) -> Renames:
        return self.provenance.renames

    @cached
    def columns(self) -> tuple[str, ...]:
        """The analysed columns as results show them. Their own names are in `preparation.columns`."""
        if self.renames:
            return self.renames.variables(self.preparation, self.aliases)
        return self.aliases or self.preparation.columns

    @property
    def shown_preparation(self) -> Preparation:
        """The preparation with its columns under their new names, for captions and sentences."""
        return self.renames.in_preparation(self.preparation)

    @property
    def k(self) -> int:
        return self.decomposition.k

    @cached
    def view(self) -> View:
        return replace(self.decomposition.view, new_names=self.renames.components)

    @property
    def is_short(self) -> bool:
        """Whether it has fewer components than were asked for."""
        target = self.provenance.target
        if target.variance is not None:
            return bool(self.decomposition.shares.sum() < target.variance - 1e-9)
        return not isinstance(target.k, str) and self.k < (target.k or DEFAULT_K)

    @property
    def usual_range(self) -> tuple[Vector, Vector] | None:
        """Of the cells that were fitted: three deviations each way, if the steps allow a way back."""
        if self.preparation.lasting_steps:
            return None
        fit = self.decomposition
        reach = 3 * np.sqrt(fit.column_variance) * fit.units
        with np.errstate(over="ignore"):
            ends = self.preparation.invert(np.array([fit.mean - reach, fit.mean + reach]))
        low, high = ends[:, : len(self.preparation.inputs)]
        return low, high

    def first(self, k: int) -> "Model":
        """The model with at most k components."""
        earlier = self.provenance
        flipped = tuple(number for number in earlier.flipped if number <= k)
        provenance = replace(
            earlier,
            target=Target(k),
            iterations=earlier.iterations[:k],
            residuals=earlier.residuals[:k],
            flipped=flipped,
        )
        if k >= self.k:
            return replace(self, provenance=provenance)
        fit = self.decomposition.first(k)
        groups = ScoreGroups(cuts=self.groups.cuts)  # the clusters rest on all the components
        if fit.rotation:  # these are rotated anew
            fit = fit.flipped(flipped)
            groups = ScoreGroups()
            provenance = replace(provenance, renames=replace(self.renames, components={}))
        monitoring = self.monitoring and self.monitoring.first(k, self.decomposition.explained_variance)
        return replace(self, decomposition=fit, provenance=provenance, monitoring=monitoring, groups=groups)

    def with_policy(self, missing: MissingPolicy) -> "Model":
        require_policy(self.preparation.steps, missing)
        if missing == "iterative":
            require_spare_components(self.k, self.decomposition.most_components)
        return replace(self, preparation=replace(self.preparation, missing=missing))

    def reconstruct(self, scores: Matrix) -> Matrix:
        """The rows that these scores stand for, in original units as far as the steps can be undone."""
        return self.preparation.invert(self.decomposition.rows_for(scores))
