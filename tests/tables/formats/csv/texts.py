"""The parts of the CSV reader, built from a short text in memory."""

import numpy as np

from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Request
from pca_cli.tables.formats.csv.chunks import Chunk
from pca_cli.tables.formats.csv.head import read_head
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.format import Expected, Opening
from pca_cli.wording import COMMAND, using_interface

ORIGIN = Origin("data.csv", 0)
NOTHING_EXPECTED = Expected()


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def opening_of(text, expected=NOTHING_EXPECTED, **options):
    return Opening(Source.of_bytes(ORIGIN.name, as_bytes(text)), ORIGIN, ReadSettings(**options), expected)


@using_interface(COMMAND)
def head_of(text, expected=NOTHING_EXPECTED, **options):
    return read_head(opening_of(text, expected, **options))


def extraction_of(first_rows, numeric=None, text=(), expects_missing=False, **options):
    """A request for columns of a file that starts with `first_rows`. By default it asks for all that hold numbers."""
    layout = head_of(first_rows, **options).layout
    names = layout.names
    if numeric is None:
        numeric = [names[j] for j in np.flatnonzero(layout.numeric)]
    fields = np.array([names.index(name) for name in numeric], np.intp)
    request = Request(list(numeric), list(text), expects_missing)
    return Extraction(request, layout, fields, {name: names.index(name) for name in text})


def chunk_of(text, first_line=11, is_last=False):
    data = as_bytes(text)
    return Chunk(data, ORIGIN, first_line, len(data.splitlines()), is_last)
