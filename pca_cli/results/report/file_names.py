"""The names under which the report shows files. Reports are sent to others, so they do not reveal folders."""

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

# This matches the folder in a quoted path that this run did not read. Such a path can come from a saved model's
# filter, or from an earlier Python call.
_QUOTED_FOLDER = (
    r"""(?<=['"])(?:(?:~?/|[A-Za-z]:\\)[^'"]+[/\\](?=[^'"])"""
    r"""|[^'"=\s]+[/\\](?=[^'"/\\]+\.(?:csv|tsv|txt|json|xlsx|parquet|gz)['"]))"""
)


class FileNames(Value):
    """The shortest distinct names of the files that an analysis read."""

    names: dict[str, str]  # the short name of each path, keyed by the path as it was given
    data: list[str]  # the paths of the data; a folder is listed once, and not file by file

    @classmethod
    def of(cls, analysis: Analysis, model_path: str | None = None) -> "FileNames":
        files = analysis.data.files
        reading = analysis.data.reading
        data = [os.fspath(item) for item in files.given if is_path(item)]
        data = data or [member.source.path for member in files.members if member.source]
        paths = list(dict.fromkeys(filter(None, [*data, model_path, reading.meta, reading.annotations])))
        return cls(dict(zip(paths, shortest_paths([str(Path(path)) for path in paths]), strict=True)), data)

    def without_folders(self, text: str) -> str:
        """Return the text with each known path replaced by its short name, and other folders removed."""
        return self._pattern.sub(lambda match: self._replacements.get(match[0], ""), text)

    def of_table(self, table_name: str) -> str:
        """Return the short name of the table. If the data is one folder of files, that is the folder's name."""
        if len(self.data) == 1 and os.path.isdir(self.data[0]):
            return self.names[self.data[0]]
        return self.without_folders(table_name)

    @cached
    def _replacements(self) -> dict[str, str]:
        """The replacement for each spelling of a known path. An absolute folder is replaced by nothing."""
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


def source_shortener(analysis: Analysis) -> Callable[[Block], Block]:
    """Return a function that removes the folders from a block's `source` column, and from any copy of it."""
    if not analysis.data.reading.source:
        return lambda block: block
    names = FileNames.of(analysis)
    labels = (printable(member.label) for member in analysis.data.files.members)
    renamed = {level for levels in analysis.model.renames.levels.values() for level in levels}
    return partial(_replace_labels, {label: names.without_folders(label) for label in labels if label not in renamed})


def _replace_labels(short_labels: dict[str, str], block: Block) -> Block:
    """Return the block with every cell that is a key of `short_labels` replaced by its value."""
    changed = {
        name: TextCells([short_labels.get(text, text) for text in cells.texts], PLAIN)
        for name, cells in block.cells.items()
        if not short_labels.keys().isdisjoint(cells.texts)
    }
    return block.with_cells(changed)
