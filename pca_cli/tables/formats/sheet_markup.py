"""What the XML of an xlsx file says and calamine does not pass on: its extent, hidden lines and bare formulas."""

import io
import posixpath
import re
import zipfile
from collections.abc import Sequence
from itertools import product
from typing import BinaryIO
from xml.etree import ElementTree

from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.values import Value
from pca_cli.wording import quoted

CELL_BYTES = 100  # the memory that a cell takes on its way in
XML_GROWTH = 5  # and a byte of XML
LARGE_AREA = 3_000_000  # cells; a sheet so large and all but empty has a stray cell
_REMEDY = "Clear any stray cells far from the table, or save it as CSV."

_FILLED_FAR_RIGHT = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_FILLED = re.compile(rb'.*<c r="([A-Z]+)(\d+)"[^>/]*>', re.DOTALL)
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>/]*)>\s*<f\b([^>]*/>|[^<]*</f>)\s*(?:<v>([^<]*))?')
_ARRAY_END = re.compile(rb'^(?=[^>]*t="array")[^>]*ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_CALCULATE_ON_LOAD = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"[^>/]*>')
_HIDDEN_COLUMNS = re.compile(rb'<col (?=[^>]*hidden="(?:1|true)")(?=[^>]*min="(\d+)")(?=[^>]*max="(\d+)")')


class SheetDetails(Value):
    uncalculated: Sequence[tuple[int, int]] = ()  # the row and the column, from 0, of each formula with no value
    hidden_rows: int = 0
    hidden_columns: Sequence[int] = ()


class Markup:
    """For another kind of workbook it knows nothing."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._name = name
        self._archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
        entries = self._archive.infolist() if self._archive else []
        unpacked = sum(entry.file_size for entry in entries if entry.filename.endswith(".xml"))
        require_memory(XML_GROWTH * unpacked, f"Unpacking {name}", _REMEDY)

    def of_sheet(self, sheet: str) -> SheetDetails:
        xml = self._sheet_xml(sheet)
        self._require_room(xml, sheet)
        has_hidden = b'hidden="1"' in xml or b'hidden="true"' in xml
        spans = _HIDDEN_COLUMNS.findall(xml) if has_hidden else []
        return SheetDetails(
            uncalculated=self._uncalculated(xml) if b"<f" in xml else (),
            hidden_rows=len(_HIDDEN_ROW.findall(xml)) if has_hidden else 0,
            hidden_columns=[j for first, last in spans for j in range(int(first) - 1, int(last))],
        )

    def _part(self, name: str) -> bytes:
        return self._archive.read(name) if self._archive and name in self._archive.namelist() else b""

    def _sheet_xml(self, sheet: str) -> bytes:
        book = self._part("xl/workbook.xml")
        links = self._part("xl/_rels/workbook.xml.rels")
        if not book or not links:
            return b""
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
        for entry in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            if entry.get("name") == sheet:
                link = next((value for key, value in entry.items() if key.endswith("}id")), None)
                return self._part(posixpath.join("xl", targets.get(link, "")).lstrip("/"))
        return b""

    def _require_room(self, xml: bytes, sheet: str) -> None:
        """A small file can stand for a vast sheet, by one cell far from the others."""
        last = _LAST_FILLED.match(xml)
        if not last:
            return
        rightmost = max({last[1], *_FILLED_FAR_RIGHT.findall(xml)}, key=_column_number)
        area = int(last[2]) * (_column_number(rightmost) + 1)
        if area > max(LARGE_AREA, 200 * xml.count(b"</c>")):
            corner = f"{rightmost.decode()}{last[2].decode()}"
            raise PcaError(f"{self._name}: sheet {quoted(sheet)} reaches {corner}, but is all but empty. {_REMEDY}")
        require_memory(CELL_BYTES * area, f"Unpacking {self._name}", _REMEDY)

    def _uncalculated(self, xml: bytes) -> list[tuple[int, int]]:
        """The formulas with no value. openpyxl stores none, and XlsxWriter stores 0 unless it is given one.

        XlsxWriter also asks for a calculation on loading. A spreadsheet removes that request when it saves the file,
        so while it is there, a stored 0 cannot be believed.
        """
        has_placeholders = bool(_CALCULATE_ON_LOAD.search(self._part("xl/workbook.xml")))
        places: list[tuple[int, int]] = []
        for letters, row, attributes, formula, value in _FORMULA.findall(xml):
            if (has_placeholders and value == b"0") or (not value and b't="str"' not in attributes):
                array = _ARRAY_END.search(formula)  # only the first cell of an array holds its formula
                last_letters, last_row = array.groups() if array else (letters, row)
                rows = range(int(row) - 1, int(last_row))
                columns = range(_column_number(letters), _column_number(last_letters) + 1)
                if array:
                    require_memory(CELL_BYTES * len(rows) * len(columns), f"Unpacking {self._name}", _REMEDY)
                places += product(rows, columns)
        return places


def is_encrypted(stream: BinaryIO) -> bool:
    """Such a workbook is kept inside a file of the old kind."""
    return stream.read(4) == b"\xd0\xcf\x11\xe0" and "EncryptedPackage".encode("utf-16-le") in stream.read()


def with_plain_part_names(stream: BinaryIO) -> BinaryIO:
    """Some programs on Windows write xl\\workbook.xml."""
    if not zipfile.is_zipfile(stream):
        return stream
    archive = zipfile.ZipFile(stream)
    if not any("\\" in name for name in archive.namelist()):
        return stream
    require_memory(sum(entry.file_size for entry in archive.infolist()), "Unpacking the workbook", _REMEDY)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as plain:
        for name in archive.namelist():
            plain.writestr(name.replace("\\", "/"), archive.read(name))
    return copy


def column_letters(number: int) -> str:
    """A for 0, and AA for 26."""
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def _column_number(letters: bytes) -> int:
    return int(sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))) - 1
