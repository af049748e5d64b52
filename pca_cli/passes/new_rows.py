"""Rows that a model has not seen. It settles their columns, and they must keep its conventions."""

from collections.abc import Sequence
from typing import Any

from pca_cli.core.model import Model
from pca_cli.passes import account
from pca_cli.passes.dataset import Dataset, shaped
from pca_cli.passes.intake import Facts
from pca_cli.settings.reading import Reading
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.registry import doubts_of_pass
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from pca_cli.tables.table import Table
from pca_cli.values import replace


def open_new_rows(model: Model, data: Sequence[Any], reading: Reading) -> tuple[Dataset, list[str]]:
    """The data, and the columns of it that are carried."""
    preparation = model.preparation
    conventions = model.provenance.conventions
    reading = conventions.applied_to(reading)
    files = open_table(data, reading, Expected(preparation.inputs, conventions, allows_others=True))
    table = shaped(files, _carried(model, files), reading, is_new=True)
    table.locate([*preparation.inputs, *preparation.needs])
    return Dataset(table, files, reading, data), _carried(model, table)


def check_new_rows(model: Model, dataset: Dataset, facts: Facts) -> None:
    table = dataset.table
    table.tell(facts.notes)
    facts.notes[Units].settled(model.preparation.inputs, model.provenance.conventions.units)
    evidence = replace(facts.evidence(table, model.preparation), is_new=True, usual_range=model.usual_range)
    stop_for(doubts_of_pass(evidence), dataset.reading.accept)
    account.tell_new_rows(table, model.preparation, facts)


def _carried(model: Model, table: Table) -> list[str]:
    preparation = model.preparation
    if table.names == preparation.inputs:  # as most are; a search is slow if they are many
        return []
    read = set(table.schema.finder.find_all(preparation.inputs))
    passed_over = set(table.schema.finder.find_all(preparation.below_top))
    return [name for field, name in enumerate(table.names) if field not in read and field not in passed_over]
