"""The steps that rest on other columns than the analysed ones: --diff and --remove."""

import numpy as np

from pca_cli import log
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import Covariate, RemoveEffects
from pca_cli.core.steps.levels import is_na_a_level, spelling
from pca_cli.core.steps.step import Step
from pca_cli.passes.roles import ColumnRoles
from pca_cli.tables.roles.assignment import having
from pca_cli.tables.roles.kinds import Profile, has_padded_cells, kind_of
from pca_cli.tables.roles.role import ADDED, Role
from pca_cli.tables.table import Table
from pca_cli.wording import quoted

FEW_LEVELS = 12


def steps_on_covariates(columns: ColumnRoles) -> list[Step]:
    table = columns.dataset.table
    steps: list[Step] = [Difference(name) for name in having(columns.roles, Role.TIME)]
    removed = tuple(_covariate(table, name) for name in having(columns.roles, Role.REMOVED))
    protected = tuple(_covariate(table, name) for name in having(columns.roles, Role.PROTECTED))
    return [*steps, RemoveEffects(removed, protected)] if removed else steps


def _covariate(table: Table, name: str) -> Covariate:
    """Text and codes are groups, and other numbers are slopes."""
    cells = table.head_of(name)
    numbers = table.number_format(name)
    profile = Profile.of(cells, numbers)
    declared = table.schema[name]
    kind = declared.role if declared.role and declared.role not in ADDED else kind_of(name, profile)
    counts_the_rows = kind is Role.ID and not profile.repeats and not profile.texts  # as the order of a run does
    is_coded = bool(declared.value_labels) or has_padded_cells(cells)
    if is_coded or not (kind in (Role.MEASUREMENT, Role.YEAR) or counts_the_rows):
        markers = numbers.na if is_na_a_level(cells, numbers.na) else (*numbers.na, "NA")
        log.info(f"{quoted(name)} is fitted as groups.")
        return Covariate(name, gaps=tuple(map(spelling, markers)))
    if profile.is_whole and 2 < len(profile.levels) <= min(FEW_LEVELS, profile.numbers / 2):
        word = name if name.isidentifier() else f"`{name}`"
        as_text = f"""--set "{word}=part({word}, ' ', 1)\""""
        log.warning(
            f"{quoted(name)} is fitted as a slope. If its numbers stand for groups, make them text with {as_text}."
        )
    else:
        log.info(f"{quoted(name)} is fitted as a slope.")
    values = numbers.read(cells)
    return Covariate(name, centre=float(next(iter(values[np.isfinite(values)]), 0)))
