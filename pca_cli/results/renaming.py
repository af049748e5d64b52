"""The option --rename OLD=NEW: finding what each OLD refers to, and checking that the new names are distinct.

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
from pca_cli.tables.names import Names, loose_key
from pca_cli.tables.scan import as_list, scan
from pca_cli.values import replace
from pca_cli.wording import column_name, column_phrase, listed, option, quoted

MAX_SUGGESTED_LEVELS = 200  # how many levels are kept, per column and block, only to suggest the nearest name

Levels = dict[str, set[str]]  # maps a column's name to its levels


class Renamable(NamedTuple):
    """A component, column or level that can be renamed."""

    kind: Literal["component", "column", "level"]
    name: str
    column: str = ""  # the column that a level belongs to


def with_renames(
    model: Model,
    requests: Sequence[str],
    dataset: Dataset | None,
    other_columns: Sequence[str],
    group_columns: Mapping[str, str],
    has_new_rows: bool,
) -> Model:
    """Return the model with the OLD=NEW `requests` added to its saved renames.

    The other arguments are the fields of `Analysis` with the same names.
    """
    saved = model.renames
    if not requests and not saved:
        return model
    targets = _components_and_columns(model, dataset.table.names if dataset else ())
    splits = list(map(rename_splits, requests))
    longest_olds = [pairs[0][0] for pairs in splits]
    may_name_levels = any(old not in targets for old in longest_olds)
    # New rows may hold a level that is spelled like a saved new name, so their levels are searched too.
    searched = [
        name
        for name in other_columns
        if name not in group_columns.values() and (may_name_levels or (has_new_rows and name in saved.levels))
    ]
    levels = _collect_levels(model, dataset, searched, _possible_levels(splits, saved))
    levels |= _group_levels(model.groups, group_columns)
    targets = _level_targets(levels) | targets

    new_names: dict[Renamable, str] = {}
    for request, pairs in zip(requests, splits, strict=True):
        matches, new = _resolve_request(request, pairs, targets, levels, saved, has_rows=dataset is not None)
        for target in matches:
            if new_names.setdefault(target, new) != new:
                raise PcaError(
                    f"{option('rename')} gives {quoted(target.name)} two names, {quoted(new_names[target])} and "
                    f"{quoted(new)}. Keep one of them."
                )
    model = replace(model, provenance=replace(model.provenance, renames=_merge_renames(saved, new_names)))
    _require_distinct(model, other_columns, levels)
    return model


def _components_and_columns(model: Model, table_names: Sequence[str]) -> dict[str, list[Renamable]]:
    """Map each name of a component or column to what it refers to.

    If a name has several meanings, a component wins over a column, and a column over an alias.
    """
    preparation = model.preparation
    shaping = model.provenance.shaping
    variables = preparation.columns[: len(preparation.columns) - preparation.indicator_count]
    columns = [*table_names, *variables, *preparation.needs, *shaping.by, *model.groups.names]
    columns += filter(None, [preparation.row_weights, *shaping.pivot_columns, *model.renames.columns])
    return (
        {alias: [Renamable("column", name)] for name, alias in zip(variables, model.aliases, strict=False)}
        | {column_name(name): [Renamable("column", name)] for name in columns}
        | {name: [Renamable("component", name)] for name in model.decomposition.view.names}
    )


def _possible_levels(splits: Sequence[Sequence[tuple[str, str]]], saved: Renames) -> set[str]:
    """Return each old or new name that could be a level, in the form in which levels are compared."""
    names = [name for pairs in splits for old, new in pairs for name in (old, old.partition("=")[2], new)]
    names += [name for levels in saved.levels.values() for pair in levels.items() for name in pair]
    return {loose_key(spelling(name)) for name in names}


def _level_targets(levels: Levels) -> dict[str, list[Renamable]]:
    """Map both LEVEL and COLUMN=LEVEL to the levels that they refer to. A bare LEVEL may be in several columns."""
    targets: dict[str, list[Renamable]] = {}
    for column, names in levels.items():
        for name in sorted(filter(None, names)):
            for key in (name, f"{column_name(column)}={name}"):
                targets.setdefault(key, []).append(Renamable("level", name, column))
    return targets


def _collect_levels(model: Model, dataset: Dataset | None, searched: Sequence[str], wanted: Collection[str]) -> Levels:
    """Collect the levels that the model knows, and those in the `searched` columns. Searching takes a pass."""
    levels = {category.column: set(map(spelling, category.levels)) for category in model.preparation.categories}
    if dataset is None:
        return {column: set(names) for column, names in model.renames.levels.items()} | levels
    if searched:
        work = partial(_levels_in_block, wanted)
        blocks = scan(dataset.table, Request((), searched), work, as_list, dataset.new_pass(will_reread=True)).total
        dataset.confirm_types(searched)
        for name in searched:
            column = dataset.table.column(name)
            if column.is_categorical or column.may_be_groups:
                levels.setdefault(name, set()).update(*(block[name] for block in blocks))
    return levels


def _group_levels(groups: ScoreGroups, group_columns: Mapping[str, str]) -> Levels:
    """Return the levels of the cluster and quantile columns, which are numbered from 1."""
    counts = {
        "cluster": 0 if groups.centres is None else len(groups.centres),
        "quantile": 0 if groups.cuts is None else len(groups.cuts) + 1,
    }
    return {group_columns.get(name, name): {str(i + 1) for i in range(counts[name])} for name in groups.names}


def _levels_in_block(wanted: Collection[str], block: Block) -> Levels:
    """Return the `wanted` levels of each column in the block, and a few others to suggest.

    Keeping every level would take too much memory, since a column of ids has a level for each row.
    """
    levels = {}
    for name, cells in block.cells.items():
        spelled = list(map(spelling, cells.distinct))
        levels[name] = {*spelled[:MAX_SUGGESTED_LEVELS], *(level for level in spelled if loose_key(level) in wanted)}
    return levels


def _resolve_request(
    request: str,
    pairs: Sequence[tuple[str, str]],
    targets: Mapping[str, list[Renamable]],
    levels: Levels,
    saved: Renames,
    has_rows: bool,
) -> tuple[list[Renamable], str]:
    """Return the things that one OLD=NEW refers to, and their new name.

    `pairs` lists the ways to split the request at an equals sign. The longest OLD that names something wins.
    """
    names = Names(list(targets))
    for old, new in pairs:
        indices = [index for index in (names.find(old), names.find(spelling(old))) if index is not None]
        if not indices:
            continue
        matches = targets[names.names[indices[0]]]
        first = matches[0]
        # A numeric code such as 1 means something different in each column, so it needs the column's name.
        if len(matches) > 1 and first.name.lstrip("-").isdecimal():
            columns = listed(target.column for target in matches)
            raise PcaError(
                f"{option('rename', request)}: {quoted(old)} is a level of {columns}. "
                f"Name the column too, as in {option('rename', f'{column_name(first.column)}={request}')}."
            )
        if first.kind == "column" and first.name in levels and "=" in re.sub(r"\(.*\)", "", new):
            raise PcaError(
                f"{option('rename', request)}: the {column_phrase(old)} has no level {quoted(new.partition('=')[0])}. "
                f"Its levels include: {listed(sorted(levels[first.name]))}. "
                "In a new name for the column itself, put an equals sign inside parentheses."
            )
        return matches, new
    shortest_old = pairs[-1][0]
    raise _unknown_name_error(request, shortest_old, targets, saved, has_rows)


def _unknown_name_error(request: str, old: str, known: Collection[str], saved: Renames, has_rows: bool) -> PcaError:
    """Return the error for an OLD that names nothing, with the names that the user may have meant."""
    fault = f"{option('rename', request)}: no column, level or component is named {quoted(old)}."
    for renamed in (saved.components, saved.columns, *saved.levels.values()):
        for earlier, new in renamed.items():
            if new == old:
                return PcaError(f"{fault} That is the model's new name for {quoted(earlier)}, so give the old name.")
    by_key = {loose_key(name): name for name in known}
    nearest = difflib.get_close_matches(loose_key(old), by_key, cutoff=0)
    scope = "" if has_rows else " No rows are read here, so only the names in the model are known."
    return PcaError(f"{fault} The nearest names are: {listed(by_key[key] for key in nearest)}.{scope}")


def _merge_renames(saved: Renames, new_names: Mapping[Renamable, str]) -> Renames:
    components = dict(saved.components)
    columns = dict(saved.columns)
    levels = {column: dict(names) for column, names in saved.levels.items()}
    for target, new in new_names.items():
        if target.kind == "level":
            levels.setdefault(target.column, {})[target.name] = new
        elif target.kind == "component":
            components[target.name] = new
        else:
            columns[target.name] = new
    return Renames(components, columns, levels)


def _require_distinct(model: Model, other_columns: Iterable[str], levels: Levels) -> None:
    """Raise an error if two components, two columns, or two levels of one column would have the same name."""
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
