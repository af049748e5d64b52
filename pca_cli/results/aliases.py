"""The option --names, which shows the analysed columns under aliases, such as gene symbols in place of ids."""

import re
from collections import Counter
from collections.abc import Sequence

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.steps.levels import is_missing_word
from pca_cli.errors import PcaError
from pca_cli.results.display import ResultTable
from pca_cli.settings.checks import require
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.names import Names, distinct, tidy
from pca_cli.tables.schema import Schema
from pca_cli.values import replace
from pca_cli.wording import listed, option

_VERSION_SUFFIX = re.compile(r"(?<=\d)\.\d+$")  # as in ENSG00000000003.15


def saved_aliases(model: Model, label_name: str) -> tuple[str, ...] | None:
    """Return the aliases that the model has saved under `label_name`, or None if it has none."""
    keys = list(model.provenance.names)
    index = Names(keys).find(label_name)
    return None if index is None else model.provenance.names[keys[index]]


def with_column_aliases(model: Model, reading: ReadSettings, schema: Schema | None) -> Model:
    """Return the model with the aliases that --names asks for, both for display and to be saved.

    The aliases come from --annotations if it is given, or else from the model, or else from the labels in the data
    file.
    """
    label_name = reading.names
    if not label_name:
        return model
    columns = model.preparation.columns
    aliases = saved_aliases(model, label_name)
    if reading.annotations:
        aliases = _distinct_aliases(
            columns, _look_up_labels(columns, reading.annotations, reading.encoding, label_name)
        )
    elif aliases is None:
        labels = [schema[name].label if schema else "" for name in columns]
        is_transposed = bool(schema and schema.transposed_from)
        means_the_labels = label_name.lower() == "label" or bool(schema and schema.is_sparse)
        require(
            is_transposed or (means_the_labels and any(labels)),
            f"{option('names')} takes a column of the file under {option('transpose')}, "
            f"a column of {option('annotations', 'FILE')}, or `label` for a file whose variables have labels.",
        )
        aliases = _distinct_aliases(columns, labels)
    provenance = replace(model.provenance, names={**model.provenance.names, label_name: aliases})
    return replace(model, aliases=aliases, provenance=provenance)


def with_id_column(table: ResultTable, model: Model) -> ResultTable:
    """Under --names, append a column of ids to a table of variables. The table's display is left as it is."""
    name_columns = [j for j, heading in enumerate(table.header) if heading in ("column", "Variable")]
    if not model.aliases or not name_columns:
        return table
    id_of = dict(zip(model.columns, model.preparation.columns, strict=True))
    rows = [[*row, id_of.get(str(row[name_columns[0]]), "")] for row in table.rows]
    return replace(table, header=[*table.header, *distinct(["id"], taken=table.header)], rows=rows)


def _look_up_labels(columns: Sequence[str], path: str, encoding: str, label_name: str) -> list[str]:
    """Return each variable's entry in the column `label_name` of the annotations file, or a blank if it has none."""
    from pca_cli.tables.reshaping.lookup import Lookup

    lookup = Lookup(path, encoding, option("annotations"), allows_repeats=True)
    cells = lookup.columns[Names(lookup.names).select_one(label_name, option("names"))].texts
    ids = list(map(tidy, columns))
    rows = lookup.rows
    if rows.keys().isdisjoint(ids):  # the ids may differ only in their version numbers
        ids = [_VERSION_SUFFIX.sub("", variable_id) for variable_id in ids]
        rows = {_VERSION_SUFFIX.sub("", key): row for key, row in reversed(rows.items())}
    absent = [name for name, variable_id in zip(columns, ids, strict=True) if variable_id not in rows]
    if len(absent) == len(columns):
        raise PcaError(
            f"No variable is in the first column of {lookup.name}. The data has {listed(columns, 3)}, "
            f"and that file has {listed(lookup.rows, 3)}. Its first column must hold the data's ids."
        )
    if absent:
        log.warning(f"{lookup.name} lacks {len(absent):,} of the variables, which keep their ids: {listed(absent, 5)}.")
    return [cells[rows.get(variable_id, lookup.blank_row)] for variable_id in ids]


def _distinct_aliases(columns: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """Turn labels into distinct aliases. A blank label is replaced by the id, and a repeated one gets the id added."""
    aliases = [
        name if is_missing_word(tidy(label)) else tidy(label) for name, label in zip(columns, labels, strict=True)
    ]
    counts = Counter(aliases)
    pairs = zip(columns, aliases, strict=True)
    return tuple(alias if counts[alias] == 1 or alias == name else f"{alias} ({name})" for name, alias in pairs)
