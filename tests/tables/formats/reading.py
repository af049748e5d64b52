"""Opening a table and reading its rows without a fit, for the tests of the formats."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.running import machine
from pca_cli.running.threads import Threads
from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Request
from pca_cli.tables.formats import registry
from pca_cli.tables.formats.format import Expected, Opening
from pca_cli.tables.table import Pass

NOTHING_EXPECTED = Expected()


def opened(path, sheet=None, expected=NOTHING_EXPECTED, **options):
    reading = ReadSettings(**options)
    return registry.open_file(Opening(Source(path, reading.encoding), Origin(path, 0), reading, expected, sheet))


def refusal(path, **options):
    """The message with which a file is refused."""
    with pytest.raises(PcaError) as caught:
        opened(path, **options)
    return str(caught.value)


def sheets_in(path):
    source = Source(path, "utf-8")
    return registry.detect_format(source).sheet_names(source)


def blocks_of(table, request, **how):
    return [block for part in table.parts(request, Pass(Threads(1), **how)) for block in part()]


def values_of(table, *names):
    """The columns as a matrix. By default, these are all the columns that hold numbers."""
    names = names or [name for name in table.names if table.schema.is_numeric(name)]
    return np.vstack([block.values for block in blocks_of(table, Request(names))])


def texts_of(table, name):
    return [text for block in blocks_of(table, Request([], [name])) for text in block.cells[name].texts]


@contextmanager
def spare_memory(size):
    """Pretend that the machine has only this many bytes for the data."""
    with mock.patch.object(machine, "memory_limit", return_value=machine.BASE_MEMORY + size):
        yield
