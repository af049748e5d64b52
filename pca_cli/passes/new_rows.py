"""Rows that a model has not seen. It settles their columns, and they must keep its conventions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.passes import account
from pca_cli.passes.dataset import Dataset, computed, shaped
from pca_cli.passes.intake import Facts, Intake
from pca_cli.settings.checks import require
from pca_cli.settings.expressions import parse_definition
from pca_cli.settings.reading import Reading
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.counts import count_doubts
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.registry import doubts_of_pass
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.names import Names, loosely
from pca_cli.tables.opening import open_table
from pca_cli.tables.scan import Outcome, Total
from pca_cli.tables.table import Table
from pca_cli.values import replace

NO_ROWS = "A model from --matrix has no means, and so gives no scores. For those, fit the rows themselves."


def open_new_rows(model: Model, data: Sequence[Any], reading: Reading) -> tuple[Dataset, list[str]]:
    """The data, and the columns of it that are carried."""
    preparation = model.preparation
    conventions = model.provenance.conventions
    shaping = model.provenance.shaping
    require(not shaping.matrix, NO_ROWS)
    reading = conventions.applied_to(reading)
    numbers = shaping.pivot_columns[1:] if shaping.pivot else preparation.inputs
    in_file = _before_definitions(numbers, shaping.set)
    files = open_table(data, reading, Expected(in_file, conventions, allows_others=True))
    stop_for(count_doubts(files, preparation.steps), reading.accept)
    table = shaped(files, _others(files, in_file, preparation.below_top), reading, is_new=True)
    table = computed(table, _definitions(model, table, reading, numbers), reading.where)
    dataset = Dataset(table, files, reading, data)
    if shaping.by:
        from pca_cli.passes.grouped import grouped

        exact = [table.names[field] for field in table.locate(numbers)]
        checking = partial(_checked_before_grouping, dataset)
        dataset = grouped(dataset, shaping, exact, preparation.missing, checking, expected=preparation.inputs)
    dataset.table.locate([*preparation.inputs, *preparation.needs])
    return dataset, _others(dataset.table, preparation.inputs, preparation.below_top)


def check_new_rows(model: Model, dataset: Dataset, facts: Facts) -> None:
    table = dataset.table
    table.tell(facts.notes)
    facts.notes[Units].settled(model.preparation.inputs, model.provenance.conventions.units)
    evidence = replace(facts.evidence(table, model.preparation), is_new=True, usual_range=model.usual_range)
    stop_for(doubts_of_pass(evidence), dataset.reading.accept)
    account.tell_new_rows(table, model.preparation, facts)


def _checked_before_grouping(
    dataset: Dataset, intake: Intake, read: Callable[[Intake], Outcome[Total]]
) -> Outcome[Total]:
    outcome = read(replace(intake, is_new=True))
    dataset.table.tell(outcome.notes)
    evidence = replace(Facts(outcome.notes).evidence(dataset.table, intake.preparation), is_new=True)
    stop_for(doubts_of_pass(evidence), dataset.reading.accept)
    return outcome


def _before_definitions(columns: Sequence[str], definitions: Sequence[str]) -> Sequence[str]:
    """The columns of a file that these are made from."""
    for definition in reversed(list(map(parse_definition, definitions))):
        place = Names(columns).find(str(definition.name))
        if place is not None:
            columns = tuple(dict.fromkeys([*columns[:place], *definition.columns, *columns[place + 1 :]]))
    return columns


def _definitions(model: Model, table: Table, reading: Reading, numbers: Sequence[str]) -> list[str]:
    """The user's --set, and then the model's. One that the scores do not need is left out if it cannot be done."""
    shaping = model.provenance.shaping
    if not shaping.set:
        return list(reading.set)
    compact = {"".join(text.split()) for text in shaping.set}
    own = [text for text in reading.set if "".join(text.split()) not in compact]
    if len(own) < len(reading.set):
        log.info("The model has the same --set already, so it is done only once.")
    names = [*table.names, *(str(parse_definition(text).name) for text in own)]
    used = [*numbers, *model.preparation.needs, *shaping.by, *shaping.pivot_columns[:1]]
    needed = [name for name in _before_definitions(used, shaping.set) if name and Names(names).find(name) is None]
    if needed and not shaping.by:
        computed(table, own, ()).locate(_before_definitions(numbers, shaping.set))
    known = set(map(loosely, names))
    possible = []
    for definition in map(parse_definition, shaping.set):
        if needed or known.issuperset(map(loosely, definition.columns)):
            possible.append(definition.typed)
            known.add(loosely(str(definition.name)))
    return own + possible


def _others(table: Table, read: Sequence[str], passed_over: Sequence[str]) -> list[str]:
    if table.names == read:  # as most are; a search is slow if they are many
        return []
    taken = {*table.schema.finder.find_all(read), *table.schema.finder.find_all(passed_over)}
    return [name for field, name in enumerate(table.names) if field not in taken]
