"""Sorting flat options, from a command line or from keywords, into settings."""

from collections.abc import Mapping
from typing import Any

from pca_cli.settings.checks import require, require_one_place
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
        in_one_place = {
            option("robust"): fitting.robust,
            option("missing", "iterative"): fitting.missing == "iterative",
            option("matrix"): fitting.matrix,
        }
        for feature, is_given in in_one_place.items():
            require_one_place(reading.scheduler if is_given else None, feature)
        of_rows = {"where": reading.where, "set": reading.set, "meta": reading.meta, "type": reading.type}
        of_rows["likert"] = reading.likert
        for name, value in of_rows.items():
            require(
                not (value and fitting.matrix),
                f"{option(name)} needs the rows, and with {option('matrix')} there are none.",
            )


class Reuse(Value):
    """The settings for using a model that is already fitted."""

    reading: ReadSettings
    k: int | None = None  # to keep only its first components
    missing: MissingPolicy | None = None  # to override its policy

    @classmethod
    def from_options(cls, options: Options, beside: str, may_adjust: bool = True) -> "Reuse":
        """`beside` is what to call the model in a message."""
        adjusting = ("missing",) if isinstance(options.get("k"), str) else ("missing", "k")
        allowed = adjusting if may_adjust else ()
        settled = [name for name in FITTING_OPTIONS if options.get(name) is not None and name not in allowed]
        shown = ", ".join(option("k", options["k"]) if name == "k" else option(name) for name in settled)
        require(not settled, f"{shown} cannot go with {beside}: the model has settled that. Leave one of them out.")
        k = FitSettings(k=options.get("k")).k
        missing = options.get("missing") and FitSettings(k=1, missing=options["missing"]).missing
        return cls(ReadSettings.from_options(options), k if isinstance(k, int) else None, missing)
