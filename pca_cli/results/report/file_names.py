"""The names that the page gives to files. A page is sent to others, so it does not say where the files are kept."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.opening import is_path
from pca_cli.values import Value, cached
from pca_cli.wording import printable, shortest_paths

# The folder of a file that this run did not read, such as one in a saved model's filter or in an earlier Python call.
_QUOTED_FOLDER = (
    r"""(?<=['"])(?:(?:~?/|[A-Za-z]:\\)[^'"]+[/\\](?=[^'"])"""
    r"""|[^'"=\s]+[/\\](?=[^'"/\\]+\.(?:csv|tsv|txt|json|xlsx|parquet|gz)['"]))"""
)


class FileNames(Value):
    names: dict[str, str]  # by the path as it was given
    data: list[str]  # the paths of the data, in which a folder stands for its files

    @classmethod
    def of(cls, analysis: Analysis, model_path: str | None = None) -> "FileNames":
        files = analysis.data.files
        reading = analysis.data.reading
        data = [os.fspath(one) for one in files.given if is_path(one)]
        data = data or [member.source.path for member in files.members if member.source]
        paths = list(dict.fromkeys(filter(None, [*data, model_path, reading.meta, reading.annotations])))
        return cls(dict(zip(paths, shortest_paths([str(Path(path)) for path in paths]), strict=True)), data)

    def without_folders(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._replacements.get(match[0], ""), text)

    def of_table(self, table_name: str) -> str:
        """A folder of parts goes by its own name."""
        if len(self.data) == 1 and os.path.isdir(self.data[0]):
            return self.names[self.data[0]]
        return self.without_folders(table_name)

    @cached
    def _replacements(self) -> dict[str, str]:
        paths = {name: name for name in self.names.values()}
        for path, name in self.names.items():
            for spelling in (path.rstrip("/"), str(Path(path))):
                paths[spelling] = paths[printable(spelling)] = name
        folders = {os.path.dirname(path) + "/": "" for path in paths if os.path.isabs(path) and path.count("/") > 1}
        return folders | paths

    @cached
    def _pattern(self) -> re.Pattern[str]:
        known = sorted(filter(None, self._replacements), key=len, reverse=True)
        return re.compile("|".join([*(rf"(?<![\w/.]){re.escape(path)}" for path in known), _QUOTED_FOLDER]))


def with_short_sources(analysis: Analysis) -> Callable[[Block], Block]:
    """Give a function that takes the folders out of the column of --source, and out of any copy of it."""
    if not analysis.data.reading.source:
        return lambda block: block
    names = FileNames.of(analysis)
    labels = (printable(member.label) for member in analysis.data.files.members)
    renamed = {level for levels in analysis.model.renames.levels.values() for level in levels}
    return partial(_with_labels, {label: names.without_folders(label) for label in labels if label not in renamed})


def _with_labels(short: dict[str, str], block: Block) -> Block:
    changed = {
        name: TextCells([short.get(text, text) for text in cells.texts], PLAIN)
        for name, cells in block.cells.items()
        if not short.keys().isdisjoint(cells.texts)
    }
    return block.with_cells(changed)
