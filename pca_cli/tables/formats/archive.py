"""The reader for zip files. A zip file may be a workbook, a SciPy .npz file or an archive of tables."""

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

# An xlsx, xlsb or ods workbook contains one of these files.
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NPZ_PARTS = {"format.npy", "shape.npy", "data.npy"}
# These are macOS metadata, hidden files and folders.
_NEVER_A_TABLE = re.compile(r"(.*/)?(__MACOSX/.*|\.[^/]*)|.*/")
# Documentation, images and scripts are read only if --sheet names them.
_SELDOM_A_TABLE = re.compile(
    r"(.*/)?(index|(readme|licen[cs]e|citation)(?![^/]*\.(csv|tsv|xlsx?|parquet))[^/]*)"
    r"|.*\.(md|pdf|names|html?|docx?|png|jpe?g|json|xml|rels|r|py)",
    re.IGNORECASE,
)


def sheet_names(source: Source) -> Sheets:
    """Return the choices for --sheet. If the archive's only table file has sheets, those are the choices."""
    files = _list_files(source)
    if _is_workbook(files):
        return workbook.sheet_names(source)
    tables = _likely_tables(files)
    member = _open_member(source, files, tables[0]) if len(tables) == 1 else None
    if member and hasattr(registry.detect_format(member), "sheet_names"):
        inner: Sheets = registry.detect_format(member).sheet_names(member)
        return Sheets(inner.listed, [*inner.by_name_only, *files])
    return Sheets(tables, [name for name in files if name not in tables])


def open_table(opening: Opening) -> FileTable:
    files = _list_files(opening.source)
    if _is_workbook(files):
        return workbook.open_table(opening)
    if files.keys() >= _NPZ_PARTS:
        from pca_cli.tables.formats.sparse_files import open_npz

        return open_npz(opening)
    _refuse_ten_x(files, opening)
    tables = _likely_tables(files)
    if not tables and opening.sheet is None:
        raise PcaError(
            f"{opening.source.name} holds no table that pca recognises. Its files are: {listed(files, 20)}. "
            f"If one of them is a table, choose it with {option('sheet')}."
        )
    is_inner_sheet = opening.sheet is not None and opening.sheet not in files
    member_name = tables[0] if is_inner_sheet else opening.choose_table(tables)
    member = _open_member(opening.source, files, member_name)
    origin = Origin(member.name, opening.origin.number)
    inner_sheet = opening.sheet if is_inner_sheet else None
    return registry.open_file(replace(opening, source=member, origin=origin, sheet=inner_sheet))


def _refuse_ten_x(files: dict[str, zipfile.ZipInfo], opening: Opening) -> None:
    """Refuse a zipped 10x matrix, unless --sheet names it and --transpose is given.

    Its barcodes and features are not read from a zip, so it would be analysed with the genes as rows.
    """
    chosen = [name for name in matrices_with_names(files) if opening.sheet in (None, name)]
    if chosen and not (opening.sheet and opening.reading.transpose):
        raise PcaError(
            f"{opening.source.name} holds a 10x matrix, whose barcodes and features are not read from a zip. "
            f"Unzip it, and name {chosen[0]}."
        )


def _list_files(source: Source) -> dict[str, zipfile.ZipInfo]:
    """Return the files by their normalised names, since archivers also write ./table.csv and folder\\table.csv."""
    with source.seekable() as stream, reading_errors(source.name):
        entries = zipfile.ZipFile(stream).infolist()
    by_name = {entry.filename.replace("\\", "/").removeprefix("./"): entry for entry in entries}
    return {name: entry for name, entry in by_name.items() if name and not _NEVER_A_TABLE.fullmatch(name)}


def _is_workbook(files: dict[str, zipfile.ZipInfo]) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(files)


def _likely_tables(files: dict[str, zipfile.ZipInfo]) -> list[str]:
    return [name for name in files if not _SELDOM_A_TABLE.fullmatch(name)]


def _open_member(source: Source, files: dict[str, zipfile.ZipInfo], name: str) -> Source:
    entry = files[name]
    require_memory(entry.file_size, f"Unpacking {source.name}", f"Unzip it, and name {name}.")
    return source.member(entry.filename, entry.file_size)
