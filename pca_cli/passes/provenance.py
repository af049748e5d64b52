"""What a model records of how its table was read, so that new rows can be read in the same way."""

from typing import Any

from pca_cli.core.steps.preparation import Preparation
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.digests import Digests, group_digests
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.settings.expressions import parse_definition
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import Conventions
from pca_cli.settings.shaping import Shaping
from pca_cli.tables.cells.units import Units
from pca_cli.values import replace

_CHECKS_ACCEPTED_ONCE = ("repeats", "drift")  # a model does not remember that these checks were accepted


def provenance_fields(
    dataset: Dataset, plan: FitPlan, preparation: Preparation, pass_counts: PassCounts, excluded_outliers: int
) -> dict[str, Any]:
    """Return the fields of the model's provenance that come from its table."""
    fitting = plan.fitting
    shaping = _shaping(dataset, plan)
    return {
        "shaping": shaping,
        "types": dataset.given_types,
        "conventions": _conventions(dataset, shaping, pass_counts.notes[Units].require_consistent(preparation.inputs)),
        "excluded_outliers": excluded_outliers if fitting.robust else None,
        "digests": pass_counts.notes[Digests].texts if fitting.updatable else (),
        "group_digests": tuple(group_digests(dataset.groups.keys)) if fitting.updatable and dataset.groups else (),
        "mostly_missing": _mostly_missing(preparation, pass_counts),
    }


def _mostly_missing(preparation: Preparation, pass_counts: PassCounts) -> tuple[str, ...]:
    """Return the columns in which at least half of the values were missing and had to be filled."""
    if preparation.missing in ("error", "drop"):  # then every fitted row is complete
        return ()
    return tuple(
        name
        for name, gaps in zip(preparation.sources, pass_counts.missing_counts, strict=True)
        if 2 * gaps >= pass_counts.rows
    )


def _shaping(dataset: Dataset, plan: FitPlan) -> Shaping:
    """Return the options that reshaped the table, in the form that the model saves."""
    shaping = replace(plan.fitting.shaping(plan.reading.set), where=plan.reading.where)
    if dataset.groups is None:
        return shaping
    # Exact names are kept, since a position or a glob could mean another column in a new file.
    groups = dataset.groups
    return replace(shaping, by=tuple(groups.by), pivot="=".join(groups.pivot) or None, pivot_keys=groups.pivot_keys)


def _conventions(dataset: Dataset, shaping: Shaping, units: dict[str, str]) -> Conventions:
    """Return the conventions by which the files were read, such as missing-value marks, units and date orders."""
    reading = dataset.reading
    files = dataset.files
    used_names = [name for text in shaping.set for name in parse_definition(text).columns]
    used_names += [*shaping.by, *shaping.pivot_columns[:1]] if shaping.pivot else shaping.by
    columns = [
        column for column in map(dataset.typed.column, dataset.typed.known(used_names)) if column.type != "number"
    ]
    times = [column for column in columns if column.type == "time"]
    return Conventions(
        na=reading.na,
        transpose=reading.transpose,
        decimal_comma=any(file.outline.numbers.decimal == "," for file in files.files()),
        units=units,
        below_limit=reading.below_limit,
        accepted=tuple(check for check in reading.accept if check not in _CHECKS_ACCEPTED_ONCE),
        nameless_width=None if files.schema.has_header else len(files.names),
        found_types={column.name: column.type for column in columns},
        with_level_na=tuple(column.name for column in columns if not column.is_missing("NA")),
        date_orders={column.name: column.profile.date_orders[0] for column in times if not column.is_ambiguous},
        likert=dict(dataset.scales),
        layer=files.first.layer,
    )
