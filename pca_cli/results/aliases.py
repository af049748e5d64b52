"""--names: other names to show the analysed columns by."""

import re
from collections import Counter
from collections.abc import Sequence

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.steps.levels import MISSING_WORDS
from pca_cli.errors import PcaError
from pca_cli.results.display import ResultTable
from pca_cli.settings.checks import require
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.names import Names, distinct, tidy
from pca_cli.tables.schema import Schema
from pca_cli.values import replace
from pca_cli.wording import listed, option

_VERSION = re.compile(r"(?<=\d)\.\d+$")  # as in ENSG00000000003.15


def kept_names(model: Model, wanted: str) -> tuple[str, ...] | None:
    keys = list(model.provenance.names)
    place = Names(keys).find(wanted)
    return None if place is None else model.provenance.names[keys[place]]


def with_names(model: Model, reading: ReadSettings, schema: Schema | None) -> Model:
    """The model, showing and keeping the names that --names asks for."""
    wanted = reading.names
    if not wanted:
        return model
    columns = model.preparation.columns
    aliases = kept_names(model, wanted)
    if reading.annotations:
        aliases = _distinct_aliases(columns, _looked_up(columns, reading.annotations, reading.encoding, wanted))
    elif aliases is None:
        labels = [schema[name].label if schema else "" for name in columns]
        is_transposed = bool(schema and schema.transposed_from)
        means_the_labels = wanted.lower() == "label" or bool(schema and schema.is_sparse)
        require(
            is_transposed or (means_the_labels and any(labels)),
            f"{option('names')} takes a column of the file under {option('transpose')}, "
            f"a column of {option('annotations', 'FILE')}, or `label` for a file whose variables have labels.",
        )
        aliases = _distinct_aliases(columns, labels)
    provenance = replace(model.provenance, names={**model.provenance.names, wanted: aliases})
    return replace(model, aliases=aliases, provenance=provenance)


def with_ids(report: ResultTable, model: Model) -> ResultTable:
    """Under --names, give a table of variables a last column with their ids. The display for people has none."""
    places = [place for place, heading in enumerate(report.header) if heading in ("column", "Variable")]
    if not model.aliases or not places:
        return report
    id_of = dict(zip(model.columns, model.preparation.columns, strict=True))
    rows = [[*row, id_of.get(str(row[places[0]]), "")] for row in report.rows]
    return replace(report, header=[*report.header, *distinct(["id"], taken=report.header)], rows=rows)


def _looked_up(columns: Sequence[str], path: str, encoding: str, wanted: str) -> list[str]:
    from pca_cli.tables.reshaping.lookup import Lookup

    lookup = Lookup(path, encoding, option("annotations"), allows_repeats=True)
    cells = lookup.columns[Names(lookup.names).select_one(wanted, option("names"))].texts
    ids = list(map(tidy, columns))
    rows = lookup.rows
    if rows.keys().isdisjoint(ids):
        ids = [_VERSION.sub("", one) for one in ids]
        rows = {_VERSION.sub("", key): row for key, row in reversed(rows.items())}
    absent = [name for name, one in zip(columns, ids, strict=True) if one not in rows]
    if len(absent) == len(columns):
        raise PcaError(
            f"No variable is in the first column of {lookup.name}. The data has {listed(columns, 3)}, "
            f"and that file has {listed(lookup.rows, 3)}. Put the same ids first in it."
        )
    if absent:
        log.warning(f"{lookup.name} lacks {len(absent):,} of the variables, which keep their ids: {listed(absent, 5)}.")
    return [cells[rows.get(one, lookup.blank_row)] for one in ids]


def _distinct_aliases(columns: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """A blank one keeps its id, and a repeated one gains it."""
    aliases = [
        name if tidy(label).lower() in MISSING_WORDS else tidy(label)
        for name, label in zip(columns, labels, strict=True)
    ]
    counts = Counter(aliases)
    pairs = zip(columns, aliases, strict=True)
    return tuple(alias if counts[alias] == 1 or alias == name else f"{alias} ({name})" for name, alias in pairs)
