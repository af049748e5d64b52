"""Opens and checks rows that a model has not seen. The model decides which columns are read, and how."""

from collections.abc import Sequence
from typing import Any

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.errors import PcaError
from pca_cli.passes import fit_log
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.likert import scales_for_new_rows
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.passes.reshapes import Recipe, apply_expressions_and_grouping, build_typed_dataset
from pca_cli.settings.checks import require
from pca_cli.settings.expressions import Expression, parse_definition
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.cells.units import Units
from pca_cli.tables.checks.counts import check_counts
from pca_cli.tables.checks.failed_check import stop_unless_accepted
from pca_cli.tables.checks.registry import check_all_rows
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.names import Names, loose_key
from pca_cli.tables.opening import open_table
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import listed, option, quoted, together


def require_rows(model: Model) -> None:
    """Stop if the model was fitted to a matrix, since such a model cannot score rows."""
    message = f"A model from {option('matrix')} has no means, and so gives no scores. To get scores, fit the rows."
    require(not model.provenance.shaping.matrix, message)


def open_new_rows(model: Model, data: Sequence[Any], reading: ReadSettings) -> tuple[Dataset, list[str]]:
    """Open the data as the model's own data was opened.

    Return it with the names of the columns that are not analysed.
    """
    preparation = model.preparation
    conventions = model.provenance.conventions
    shaping = model.provenance.shaping
    require_rows(model)
    reading = conventions.applied_to(reading)
    numbers = shaping.pivot_columns[1:] if shaping.pivot else preparation.inputs
    in_file = _source_columns(numbers, shaping.set)
    files = open_table(data, reading, Expected(in_file, conventions, allows_others=True))
    if not reading.sheet:
        _require_same_layer(conventions.layer, files.first.layer)
    stop_unless_accepted(check_counts(files, preparation.steps), reading.accept)
    types = ColumnTypes(files, reading.na, conventions)
    for name, type in model.provenance.types.items():
        types.add_given(dict.fromkeys(files.known([name]) or [name], type))  # the file may spell it in another case
    other_columns = _other_columns(files, in_file, preparation.below_top)
    recipe = Recipe(
        reading, shaping, preparation.missing, other_columns=other_columns, values=numbers, expected=preparation.inputs
    )
    recipe = replace(recipe, time=preparation.difference.column if preparation.difference else None)
    recipe = replace(recipe, scales=scales_for_new_rows(files, reading, conventions.likert))
    dataset = build_typed_dataset(files, types, recipe)
    recipe = replace(recipe, definitions=_definitions_to_apply(model, dataset.table, reading, numbers))
    # Scores are written as the rows are read, so a wrong guess about a type could not be corrected later.
    dataset.confirm_types(_columns_of_unknown_type(dataset.table, recipe, in_file), in_file)
    dataset = apply_expressions_and_grouping(dataset, recipe)
    _check_given_types(dataset, preparation.inputs)
    _check_pivot_keys(dataset, model)
    dataset.table.locate([*preparation.inputs, *preparation.needs])
    return dataset, _other_columns(dataset.table, preparation.inputs, preparation.below_top)


def check_new_rows(model: Model, dataset: Dataset, pass_counts: PassCounts, is_update: bool = False) -> None:
    """Run the checks that need all the new rows, and log what was read."""
    table = dataset.table
    table.log_summary(pass_counts.notes)
    pass_counts.notes[Units].require_consistent(model.preparation.inputs, model.provenance.conventions.units)
    evidence = replace(pass_counts.evidence(table, model.preparation), is_new=True, usual_range=model.usual_range)
    stop_unless_accepted(check_all_rows(evidence), dataset.reading.accept)
    fit_log.log_new_rows(table, model.preparation, pass_counts, is_update)


def _require_same_layer(fitted: str | None, default: str | None) -> None:
    """Stop if an AnnData's default matrix is not the one that was fitted. One may be counts, and the other logs."""
    if fitted and default and fitted != default:
        raise PcaError(
            f"The model was fitted to the matrix {fitted} of an AnnData, but the new rows would be read from "
            f"{default}. Give {option('sheet', fitted)}, or {option('sheet', default)} if that holds the same "
            "kind of values."
        )


def _columns_of_unknown_type(table: Table, recipe: Recipe, in_file: Sequence[str]) -> list[str]:
    """Return the columns that an expression reads and whose types must be confirmed.

    The model settles the type of a column that it recorded or analyses, unless the column holds times.
    """
    columns = map(table.column, table.known(recipe.expression_columns))
    read_by_model = set(table.known(in_file)) if recipe.expressions else set()
    return [
        column.name
        for column in columns
        if column.type == "time" or not (column.basis == "model" or column.name in read_by_model)
    ]


def _check_given_types(dataset: Dataset, inputs: Sequence[str]) -> None:
    """Stop if --type gives an analysed column any type but number."""
    for name, type in dataset.given_types.items():
        is_allowed = type == "number" or name not in inputs
        require(
            is_allowed, f"The model analyses {quoted(name)} as a number, so {option('type')} cannot make it a {type}."
        )


def _check_pivot_keys(dataset: Dataset, model: Model) -> None:
    """Warn of --pivot keys that the fit did not see.

    Stop if a fitted key is also absent, as that suggests a misspelling.
    """
    if dataset.groups is None or not dataset.groups.pivot:
        return
    preparation = model.preparation
    key = dataset.groups.pivot[0]
    found = set(dataset.groups.pivot_keys)
    seen = {*model.provenance.shaping.pivot_keys, *preparation.inputs, *preparation.below_top, *preparation.needs}
    unseen = [name for name in dataset.groups.pivot_keys if name not in seen]
    absent = [name for name in preparation.inputs if name not in found and name not in dataset.groups.labels]
    if unseen and absent:
        is_number = dataset.typed.column(key).type == "number" if key in dataset.typed.names else False
        condition = f"`{key}` not in ({', '.join(name if is_number else repr(name) for name in unseen)})"
        needs_filling = preparation.missing == "error" and model.provenance.shaping.aggregate != "sum"
        remedies = [option("where", condition), *([option("missing", "mean")] if needs_filling else [])]
        raise PcaError(
            f"The column {quoted(key)} has {listed(map(quoted, unseen))}, which the fit did not see, and lacks "
            f"{listed(map(quoted, absent))}, which it did. If a key is spelled in another way, correct it. "
            f"If it is really new, leave it out with {together(remedies)}."
        )
    if unseen:
        log.warning(f"The fit did not see these keys of {quoted(key)}, so they are not scored: {listed(unseen)}.")


def _source_columns(columns: Sequence[str], definitions: Sequence[str]) -> Sequence[str]:
    """Return `columns`, with each column that --set defines replaced by the columns that it is computed from."""
    for definition in reversed(list(map(parse_definition, definitions))):
        position = Names(columns).find(str(definition.name))
        if position is not None:
            columns = tuple(dict.fromkeys([*columns[:position], *definition.columns, *columns[position + 1 :]]))
    return columns


def _definitions_to_apply(
    model: Model, table: Table, reading: ReadSettings, numbers: Sequence[str]
) -> list[Expression]:
    """Return the user's --set definitions, followed by the model's.

    A definition of the model is skipped if its columns are absent and the scores do not need it.
    """
    shaping = model.provenance.shaping
    if not shaping.set:
        return list(map(parse_definition, reading.set))
    model_texts = {"".join(text.split()) for text in shaping.set}
    user_texts = [text for text in reading.set if "".join(text.split()) not in model_texts]
    if len(user_texts) < len(reading.set):
        log.info(f"The model has the same {option('set')} already, so it is done only once.")
    names = [*table.names, *(str(parse_definition(text).name) for text in user_texts)]
    used = [*numbers, *model.preparation.needs, *shaping.by, *shaping.pivot_columns[:1]]
    absent = [name for name in _source_columns(used, shaping.set) if name and Names(names).find(name) is None]
    if absent and not shaping.by:  # `locate` raises an error that names all absent columns and the nearest names
        defined = Names(names[len(table.names) :])
        table.locate([name for name in _source_columns(numbers, shaping.set) if defined.find(name) is None])
    known = set(map(loose_key, names))
    # If a needed column is absent, every definition is kept, so that the error names the one that needs it.
    possible = []
    for definition in map(parse_definition, shaping.set):
        if absent or known.issuperset(map(loose_key, definition.columns)):
            possible.append(replace(definition, is_from_model=True, from_format_3=shaping.from_format_3))
            known.add(loose_key(str(definition.name)))
    return [*map(parse_definition, user_texts), *possible]


def _other_columns(table: Table, read: Sequence[str], below_top: Sequence[str]) -> list[str]:
    """Return the table's columns that the model neither reads nor discarded under --top."""
    if table.names == read:  # the usual case, which avoids a slow search among many columns
        return []
    taken = {*table.schema.finder.find_all(read), *table.schema.finder.find_all(below_top)}
    return [name for field, name in enumerate(table.names) if field not in taken]
