"""Finding what each OLD of --rename names, and checking that the new names keep things apart.

OLD is looked for among the components, then the columns, and then the levels. A level can be given as COLUMN=LEVEL.
"""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model
from pca_cli.core.renames import Renames, name_clash
from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.settings.reading import rename_splits
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.names import Names, loosely
from pca_cli.tables.scan import as_list, scan
from pca_cli.values import replace
from pca_cli.wording import column_name, column_phrase, listed, option, quoted

MOST_OFFERED = 200  # levels of a column that are kept only to suggest the nearest name

Levels = dict[str, set[str]]  # by column


class Target(NamedTuple):
    """One thing that can be renamed."""

    kind: Literal["component", "column", "level"]
    name: str
    column: str = ""  # of a level


def with_renames(
    model: Model,
    given: Sequence[str],
    dataset: Dataset | None,
    other_columns: Sequence[str],
    group_columns: Mapping[str, str],
    has_new_rows: bool,
) -> Model:
    """Return the model with these OLD=NEW added to the names that it has. The arguments are fields of `Analysis`."""
    saved = model.renames
    if not given and not saved:
        return model
    targets = _components_and_columns(model, dataset.table.names if dataset else ())
    splits = list(map(rename_splits, given))
    longest_olds = [pairs[0][0] for pairs in splits]
    may_name_levels = any(old not in targets for old in longest_olds)
    # New rows may hold a level that is spelled as a saved new name.
    searched = [
        name
        for name in other_columns
        if name not in group_columns.values() and (may_name_levels or (has_new_rows and name in saved.levels))
    ]
    levels = _levels(model, dataset, searched, _possible_levels(splits, saved))
    levels |= _group_levels(model.groups, group_columns)
    targets = _level_targets(levels) | targets

    chosen: dict[Target, str] = {}
    for text, pairs in zip(given, splits, strict=True):
        found, new = _find(text, pairs, targets, levels, saved, has_rows=dataset is not None)
        for target in found:
            if chosen.setdefault(target, new) != new:
                raise PcaError(
                    f"{option('rename')} gives {quoted(target.name)} two names, {quoted(chosen[target])} and "
                    f"{quoted(new)}. Keep one of them."
                )
    model = replace(model, provenance=replace(model.provenance, renames=_added(saved, chosen)))
    _require_distinct(model, other_columns, levels)
    return model


def _components_and_columns(model: Model, table_names: Sequence[str]) -> dict[str, list[Target]]:
    """Map each name that OLD can be to what it stands for. A later entry replaces an earlier one."""
    preparation = model.preparation
    shaping = model.provenance.shaping
    variables = preparation.columns[: len(preparation.columns) - preparation.indicator_count]
    columns = [*table_names, *variables, *preparation.needs, *shaping.by, *model.groups.names]
    columns += filter(None, [preparation.row_weights, *shaping.pivot_columns, *model.renames.columns])
    return (
        {alias: [Target("column", name)] for name, alias in zip(variables, model.aliases, strict=False)}
        | {column_name(name): [Target("column", name)] for name in columns}
        | {name: [Target("component", name)] for name in model.decomposition.view.names}
    )


def _possible_levels(splits: Sequence[Sequence[tuple[str, str]]], saved: Renames) -> set[str]:
    """Return each old or new name that could be a level, in the form in which levels are compared."""
    names = [name for pairs in splits for old, new in pairs for name in (old, old.partition("=")[2], new)]
    names += [name for levels in saved.levels.values() for pair in levels.items() for name in pair]
    return {loosely(spelling(name)) for name in names}


def _level_targets(levels: Levels) -> dict[str, list[Target]]:
    targets: dict[str, list[Target]] = {}
    for column, names in levels.items():
        for name in sorted(filter(None, names)):
            for key in (name, f"{column_name(column)}={name}"):
                targets.setdefault(key, []).append(Target("level", name, column))
    return targets


def _levels(model: Model, dataset: Dataset | None, searched: Sequence[str], wanted: Collection[str]) -> Levels:
    """Collect the levels that the model knows, and those of the searched columns, which takes a pass."""
    levels = {category.column: set(map(spelling, category.levels)) for category in model.preparation.categories}
    if dataset is None:
        return {column: set(names) for column, names in model.renames.levels.items()} | levels
    if searched:
        work = partial(_levels_in_block, wanted)
        blocks = scan(dataset.table, Request((), searched), work, as_list, dataset.new_pass(keep=True)).total
        dataset.confirm_types(searched)
        for name in searched:
            column = dataset.table.column(name)
            if column.is_categorical or column.may_be_groups:
                levels.setdefault(name, set()).update(*(block[name] for block in blocks))
    return levels


def _group_levels(groups: ScoreGroups, group_columns: Mapping[str, str]) -> Levels:
    counts = {
        "cluster": 0 if groups.centres is None else len(groups.centres),
        "quantile": 0 if groups.cuts is None else len(groups.cuts) + 1,
    }
    return {group_columns.get(name, name): {str(i + 1) for i in range(counts[name])} for name in groups.names}


def _levels_in_block(wanted: Collection[str], block: Block) -> Levels:
    """A column of ids has a level for each row, so only the wanted levels and a few others are kept."""
    levels = {}
    for name, cells in block.cells.items():
        spelled = list(map(spelling, cells.distinct))
        levels[name] = {*spelled[:MOST_OFFERED], *(level for level in spelled if loosely(level) in wanted)}
    return levels


def _find(
    text: str,
    pairs: Sequence[tuple[str, str]],
    targets: Mapping[str, list[Target]],
    levels: Levels,
    saved: Renames,
    has_rows: bool,
) -> tuple[list[Target], str]:
    """Return the things that one OLD=NEW names, and their new name. The longest OLD that names something wins."""
    names = Names(list(targets))
    for old, new in pairs:
        places = [place for place in (names.find(old), names.find(spelling(old))) if place is not None]
        if not places:
            continue
        found = targets[names.names[places[0]]]
        first = found[0]
        if len(found) > 1 and first.name.lstrip("-").isdecimal():  # code 1 means something else in each column
            raise PcaError(
                f"{option('rename', text)}: {quoted(old)} is a level of {listed(one.column for one in found)}. "
                f"Name the column too, as in {option('rename', f'{column_name(first.column)}={text}')}."
            )
        if first.kind == "column" and first.name in levels and "=" in re.sub(r"\(.*\)", "", new):
            raise PcaError(
                f"{option('rename', text)}: the {column_phrase(old)} has no level {quoted(new.partition('=')[0])}. "
                f"Its levels include: {listed(sorted(levels[first.name]))}. "
                "In a new name for the column itself, put an equals sign inside parentheses."
            )
        return found, new
    shortest_old = pairs[-1][0]
    raise _unknown(text, shortest_old, targets, saved, has_rows)


def _unknown(text: str, old: str, known: Collection[str], saved: Renames, has_rows: bool) -> PcaError:
    fault = f"{option('rename', text)}: no column, level or component is named {quoted(old)}."
    for renamed in (saved.components, saved.columns, *saved.levels.values()):
        for earlier, new in renamed.items():
            if new == old:
                return PcaError(f"{fault} That is the model's new name for {quoted(earlier)}, so give the old name.")
    by_key = {loosely(name): name for name in known}
    nearest = difflib.get_close_matches(loosely(old), by_key, cutoff=0)
    scope = "" if has_rows else " No rows are read here, so only the names in the model are known."
    return PcaError(f"{fault} The nearest names are: {listed(by_key[key] for key in nearest)}.{scope}")


def _added(saved: Renames, chosen: Mapping[Target, str]) -> Renames:
    components = dict(saved.components)
    columns = dict(saved.columns)
    levels = {column: dict(names) for column, names in saved.levels.items()}
    for target, new in chosen.items():
        if target.kind == "level":
            levels.setdefault(target.column, {})[target.name] = new
        else:
            (components if target.kind == "component" else columns)[target.name] = new
    return Renames(components, columns, levels)


def _require_distinct(model: Model, other_columns: Iterable[str], levels: Levels) -> None:
    renames = model.renames
    renames.require_distinct(model.view.names, "components")
    renames.require_distinct([*model.columns, *map(renames.column, other_columns)], "columns")
    for column, renamed in renames.levels.items():
        # A saved level that these rows lack can clash only with another new name.
        present = levels.get(column, set())
        shown = Counter(spelling(renamed.get(level, level)) for level in present)
        new_names = Counter(map(spelling, renamed.values()))
        for name, count in (shown | new_names).items():
            if count > 1:
                raise name_clash(name, f"levels of {column_phrase(column)}")
