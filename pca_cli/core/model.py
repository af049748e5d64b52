"""A fitted PCA, with everything that is needed to treat new rows as the fitted rows were treated."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import require_spare_components
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.renames import Renames
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import check_missing_policy
from pca_cli.core.summary.summary import Summary
from pca_cli.core.view import View
from pca_cli.settings.fitting import DEFAULT_K, MissingPolicy, Solver
from pca_cli.settings.reading import ColumnType, Conventions
from pca_cli.settings.shaping import Shaping
from pca_cli.values import Value, cached, replace

SHARE_TOLERANCE = 1e-9  # a share of the variance that misses its target by less than this has reached it
USUAL_RANGE_DEVIATIONS = 3  # standard deviations on each side of the mean


class Provenance(Value):
    """The settings that a model was fitted with, and the facts that were recorded during the fit."""

    target: Target
    solver: Solver
    iterations: tuple[int, ...]  # gradient steps for each component; 0 if an eigendecomposition found it
    residuals: tuple[float, ...]  # the final gradient residual ‖Cw − λw‖ / λ of each component
    conventions: Conventions = Conventions()
    excluded_outliers: int | None = None  # how many rows a robust fit left out
    # The next three fields are filled only if the model can be updated.
    summary: Summary | None = None  # the moments of the fitted rows
    digests: tuple[str, ...] = ()  # a hash of the rows of each file, and of each batch of files
    group_digests: tuple[str, ...] = ()  # a hash of the key of each group of --by
    mostly_missing: tuple[str, ...] = ()  # the columns that were missing in at least half of the fitted rows
    types: dict[str, ColumnType] = {}  # the column types that --type set
    shaping: Shaping = Shaping()
    flipped: tuple[int, ...] = ()  # the components whose signs were reversed, counted from 1
    names: dict[str, tuple[str, ...]] = {}  # aliases for the columns, keyed by the value of --names
    renames: Renames = Renames()

    @property
    def n_by_eigendecomposition(self) -> int:
        """The number of components that an eigendecomposition found instead of the ascent."""
        return self.iterations.count(0)


class Model(Value):
    """A fitted PCA: the preparation of the rows, the components, and the limits for outliers."""

    preparation: Preparation
    decomposition: Decomposition
    provenance: Provenance
    monitoring: Monitoring | None = None  # None until the outlier limits are calibrated
    aliases: tuple[str, ...] = ()  # the names from --names under which the columns are shown
    groups: ScoreGroups = ScoreGroups()

    @property
    def renames(self) -> Renames:
        return self.provenance.renames

    @cached
    def columns(self) -> tuple[str, ...]:
        """The names of the analysed columns as results show them. The original names are in `preparation.columns`."""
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
        """The components as results show them, with any rotation and any new names."""
        return replace(self.decomposition.view, new_names=self.renames.components)

    @property
    def has_too_few_components(self) -> bool:
        """True if the model has fewer components than were asked for, or explains less variance than was asked for."""
        target = self.provenance.target
        if target.variance is not None:
            return bool(self.decomposition.shares.sum() < target.variance - SHARE_TOLERANCE)
        return not isinstance(target.k, str) and self.k < (target.k or DEFAULT_K)

    @property
    def usual_range(self) -> tuple[Vector, Vector] | None:
        """The lower and upper ends of the usual range of each input column, in its original units.

        The range is the fitted mean ± 3 standard deviations. It is None if some step cannot be undone.
        """
        if self.preparation.irreversible_steps:
            return None
        fit = self.decomposition
        half_width = USUAL_RANGE_DEVIATIONS * np.sqrt(fit.column_variance) * fit.divisors
        with np.errstate(over="ignore"):
            ends = self.preparation.invert(np.array([fit.mean - half_width, fit.mean + half_width]))
        low, high = ends[:, : len(self.preparation.inputs)]
        return low, high

    def first(self, k: int) -> "Model":
        """Return the model with at most k components."""
        original = self.provenance
        flipped = tuple(number for number in original.flipped if number <= k)
        provenance = replace(
            original,
            target=Target(k),
            iterations=original.iterations[:k],
            residuals=original.residuals[:k],
            flipped=flipped,
        )
        if k >= self.k:
            return replace(self, provenance=provenance)
        fit = self.decomposition.first(k)
        groups = ScoreGroups(cuts=self.groups.cuts)  # the clusters are dropped, since they depend on all the components
        if fit.rotation:  # the rotation has been redone, so the old groups and component names no longer apply
            fit = fit.flipped(flipped)
            groups = ScoreGroups()
            provenance = replace(provenance, renames=replace(self.renames, components={}))
        monitoring = self.monitoring and self.monitoring.first(k, self.decomposition.explained_variance)
        return replace(self, decomposition=fit, provenance=provenance, monitoring=monitoring, groups=groups)

    def with_policy(self, missing: MissingPolicy) -> "Model":
        """Return the model with another policy for missing values, or raise PcaError if the model cannot use it."""
        check_missing_policy(self.preparation.steps, missing)
        if missing == "iterative":
            require_spare_components(self.k, self.decomposition.max_components)
        return replace(self, preparation=replace(self.preparation, missing=missing))

    def reconstruct(self, scores: Matrix) -> Matrix:
        """Reconstruct rows from their `scores` (n × k), in the original units as far as the steps can be undone."""
        return self.preparation.invert(self.decomposition.reconstruct(scores))
