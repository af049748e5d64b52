"""Grouping the flat options of a command line, or of a Python call, into settings."""

from collections.abc import Mapping
from typing import Any

from pca_cli.settings.checks import require, require_no_cluster
from pca_cli.settings.fitting import FitSettings, MissingPolicy, Solver
from pca_cli.settings.reading import ReadSettings
from pca_cli.values import Value
from pca_cli.wording import option

Options = Mapping[str, Any]  # None stands for an option that was not given

READING_OPTIONS = ReadSettings.__struct_fields__
FITTING_OPTIONS = (*FitSettings.__struct_fields__, "solver", *Solver.__struct_fields__[1:])


class FitPlan(Value):
    """All the settings of a fit."""

    reading: ReadSettings
    fitting: FitSettings
    solver: Solver

    @classmethod
    def from_options(cls, options: Options) -> "FitPlan":
        solver = Solver.from_options({**options, "name": options.get("solver")})
        return cls(ReadSettings.from_options(options), FitSettings.from_options(options), solver)

    def __post_init__(self) -> None:
        fitting = self.fitting
        reading = self.reading
        local_features = {
            option("robust"): fitting.robust,
            option("missing", "iterative"): fitting.missing == "iterative",
            option("matrix"): fitting.matrix,
        }
        for feature, is_given in local_features.items():
            require_no_cluster(reading.scheduler if is_given else None, feature)
        row_options = {
            "where": reading.where,
            "set": reading.set,
            "meta": reading.meta,
            "type": reading.type,
            "likert": reading.likert,
        }
        for name, value in row_options.items():
            require(
                not (value and fitting.matrix),
                f"{option(name)} needs the rows, and with {option('matrix')} there are none.",
            )


class Reuse(Value):
    """The settings for using a model that is already fitted."""

    reading: ReadSettings
    k: int | None = None  # keep only the model's first k components
    missing: MissingPolicy | None = None  # overrides the model's policy for missing values

    @classmethod
    def from_options(cls, options: Options, model_phrase: str, may_adjust: bool = True) -> "Reuse":
        """Build the settings, and raise a UsageError for any option that would need a new fit.

        `model_phrase` is what the message calls the model. With `may_adjust`, a numeric -k and --missing are allowed.
        """
        adjustable = ("missing",) if isinstance(options.get("k"), str) else ("missing", "k")
        allowed = adjustable if may_adjust else ()
        refused = [name for name in FITTING_OPTIONS if options.get(name) is not None and name not in allowed]
        shown = ", ".join(option("k", options["k"]) if name == "k" else option(name) for name in refused)
        require(
            not refused,
            f"{shown} cannot go with {model_phrase}: that was fixed when the model was fitted. Leave one of them out.",
        )
        k = FitSettings(k=options.get("k")).k
        missing = options.get("missing") and FitSettings(k=1, missing=options["missing"]).missing
        return cls(ReadSettings.from_options(options), k if isinstance(k, int) else None, missing)
