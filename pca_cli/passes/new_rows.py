"""Rows that a saved model has not seen. It settles their columns, and they must keep its conventions."""

from collections.abc import Sequence
from typing import Any

from pca_cli.core.model import Model
from pca_cli.passes import account
from pca_cli.settings import Reading
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.facts import Facts
from pca_cli.tables.names import Names
from pca_cli.tables.opening import Expected, open_table
from pca_cli.tables.screening import Screen
from pca_cli.tables.table import Table


def open_new_rows(model: Model, data: Sequence[Any], reading: Reading) -> tuple[Table, list[str]]:
    """The table, and the columns of it that are carried."""
    preparation = model.preparation
    conventions = model.conventions
    expected = Expected(preparation.inputs, conventions, allows_others=True)
    table = open_table(data, conventions.applied_to(reading), expected)
    table.first.locate(preparation.sources[len(preparation.inputs) :])
    used = {*table.first.locate(preparation.inputs), *Names(table.names).find_all(preparation.below_top)}
    return table, [name for position, name in enumerate(table.names) if position not in used]


def check_new_rows(model: Model, table: Table, screen: Screen, facts: Facts) -> None:
    columns = model.preparation.inputs
    screen.tell(facts.screened)
    facts.units.settled(columns, model.conventions.units)
    nines = facts.extremes.doubts(columns, facts.rows, model.usual_range)
    stop_for([*nines, *facts.screened.totals.doubts()], table.reading.accept)
    account.tell_new_rows(table, model, facts)
