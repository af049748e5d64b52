"""A zip archive: a workbook, or one that holds tables."""

import re
import zipfile

from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats import registry, workbook
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.ten_x import matrices_with_names
from pca_cli.tables.names import Sheets
from pca_cli.tables.table import FileTable
from pca_cli.values import replace
from pca_cli.wording import listed, option

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NEVER_A_TABLE = re.compile(r"(.*/)?(__MACOSX/.*|\.[^/]*)|.*/")
_SELDOM_A_TABLE = re.compile(
    r"(.*/)?(index|(readme|licen[cs]e|citation)(?![^/]*\.(csv|tsv|xlsx?|parquet))[^/]*)"
    r"|.*\.(md|pdf|names|html?|docx?|png|jpe?g|json|xml|rels|r|py)",
    re.IGNORECASE,
)


def sheet_names(source: Source) -> Sheets:
    files = _files(source)
    if _is_workbook(files):
        return workbook.sheet_names(source)
    tables = _likely_tables(files)
    member = _member(source, files, tables[0]) if len(tables) == 1 else None
    if member and hasattr(registry.format_of(member), "sheet_names"):
        inner: Sheets = registry.format_of(member).sheet_names(member)
        return Sheets(inner.listed, [*inner.by_name_only, *files])
    return Sheets(tables, [name for name in files if name not in tables])


def open_table(opening: Opening) -> FileTable:
    files = _files(opening.source)
    if _is_workbook(files):
        return workbook.open_table(opening)
    if files.keys() >= {"format.npy", "shape.npy", "data.npy"}:
        from pca_cli.tables.formats.sparse_files import open_npz

        return open_npz(opening)
    _refuse_ten_x(files, opening)
    tables = _likely_tables(files)
    if not tables and opening.sheet is None:
        raise PcaError(
            f"{opening.source.name} holds no table: {listed(files, 20)}. If one of these is, give {option('sheet')}."
        )
    is_inner_sheet = opening.sheet is not None and opening.sheet not in files
    member = _member(opening.source, files, tables[0] if is_inner_sheet else opening.only_table(tables))
    origin = Origin(member.name, opening.origin.number)
    return registry.open_file(
        replace(opening, source=member, origin=origin, sheet=opening.sheet if is_inner_sheet else None)
    )


def _refuse_ten_x(files: dict[str, zipfile.ZipInfo], opening: Opening) -> None:
    """Without its barcodes and features, a 10x matrix would be analysed with genes as rows."""
    chosen = [name for name in matrices_with_names(files) if opening.sheet in (None, name)]
    if chosen and not (opening.sheet and opening.reading.transpose):
        raise PcaError(
            f"{opening.source.name} holds a 10x matrix, whose barcodes and features are not read from a zip. "
            f"Unzip it, and name {chosen[0]}."
        )


def _files(source: Source) -> dict[str, zipfile.ZipInfo]:
    """By their plain names, since archivers also write ./table.csv and folder\\table.csv."""
    with source.seekable() as stream, reading_errors(source.name):
        entries = zipfile.ZipFile(stream).infolist()
    by_name = {entry.filename.replace("\\", "/").removeprefix("./"): entry for entry in entries}
    return {name: entry for name, entry in by_name.items() if name and not _NEVER_A_TABLE.fullmatch(name)}


def _is_workbook(files: dict[str, zipfile.ZipInfo]) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(files)


def _likely_tables(files: dict[str, zipfile.ZipInfo]) -> list[str]:
    return [name for name in files if not _SELDOM_A_TABLE.fullmatch(name)]


def _member(source: Source, files: dict[str, zipfile.ZipInfo], name: str) -> Source:
    entry = files[name]
    require_memory(entry.file_size, f"Unpacking {source.name}", f"Unzip it, and name {name}.")
    return source.member(entry.filename, entry.file_size)
