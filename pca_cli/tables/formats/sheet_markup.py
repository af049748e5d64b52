"""Facts in the XML of an xlsx file that calamine omits: a sheet's extent, hidden cells and uncalculated formulas."""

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

MEMORY_PER_CELL = 100  # the memory that a cell needs while it is being read
MEMORY_PER_XML_BYTE = 5  # bytes of memory needed to parse each byte of XML
# A sheet that exceeds both of these limits is almost empty, and probably has a stray cell far from its table.
LARGE_AREA = 3_000_000  # cells
MAX_AREA_PER_FILLED_CELL = 200
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # the first bytes of the container that .xls files use
_REMEDY = "Clear any stray cells far from the table, or save it as CSV."

_FILLED_FAR_RIGHT = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_FILLED = re.compile(rb'.*<c r="([A-Z]+)(\d+)"[^>/]*>', re.DOTALL)
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>/]*)>\s*<f\b([^>]*/>|[^<]*</f>)\s*(?:<v>([^<]*))?')
_ARRAY_END = re.compile(rb'^(?=[^>]*t="array")[^>]*ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_CALCULATE_ON_LOAD = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"[^>/]*>')
_HIDDEN_COLUMNS = re.compile(rb'<col (?=[^>]*hidden="(?:1|true)")(?=[^>]*min="(\d+)")(?=[^>]*max="(\d+)")')


class SheetDetails(Value):
    """The uncalculated formulas and the hidden rows and columns of one sheet."""

    uncalculated: Sequence[tuple[int, int]] = ()  # the row and the column, from 0, of each formula with no value
    hidden_rows: int = 0  # how many rows are hidden
    hidden_columns: Sequence[int] = ()  # positions, from 0


class Markup:
    """The XML inside an xlsx workbook. For any other kind of workbook, the details of every sheet are empty."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._name = name
        self._archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
        entries = self._archive.infolist() if self._archive else []
        unpacked = sum(entry.file_size for entry in entries if entry.filename.endswith(".xml"))
        require_memory(MEMORY_PER_XML_BYTE * unpacked, f"Unpacking {name}", _REMEDY)

    def sheet_details(self, sheet: str) -> SheetDetails:
        xml = self._sheet_xml(sheet)
        self._require_size_fits(xml, sheet)
        has_hidden = b'hidden="1"' in xml or b'hidden="true"' in xml
        spans = _HIDDEN_COLUMNS.findall(xml) if has_hidden else []
        return SheetDetails(
            uncalculated=self._find_uncalculated(xml) if b"<f" in xml else (),
            hidden_rows=len(_HIDDEN_ROW.findall(xml)) if has_hidden else 0,
            hidden_columns=[j for first, last in spans for j in range(int(first) - 1, int(last))],
        )

    def _read_part(self, name: str) -> bytes:
        """Return the contents of a file in the archive, or no bytes if it is absent."""
        return self._archive.read(name) if self._archive and name in self._archive.namelist() else b""

    def _sheet_xml(self, sheet: str) -> bytes:
        book = self._read_part("xl/workbook.xml")
        links = self._read_part("xl/_rels/workbook.xml.rels")
        if not book or not links:
            return b""
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
        for entry in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            if entry.get("name") == sheet:
                link = next((value for key, value in entry.items() if key.endswith("}id")), None)
                return self._read_part(posixpath.join("xl", targets.get(link, "")).lstrip("/"))
        return b""

    def _require_size_fits(self, xml: bytes, sheet: str) -> None:
        """Raise if the sheet is too large to read. One stray cell can give a small file a vast sheet."""
        last = _LAST_FILLED.match(xml)
        if not last:
            return
        rightmost = max({last[1], *_FILLED_FAR_RIGHT.findall(xml)}, key=_column_number)
        area = int(last[2]) * (_column_number(rightmost) + 1)
        if area > max(LARGE_AREA, MAX_AREA_PER_FILLED_CELL * xml.count(b"</c>")):
            corner = f"{rightmost.decode()}{last[2].decode()}"
            raise PcaError(f"{self._name}: sheet {quoted(sheet)} reaches {corner}, but is almost empty. {_REMEDY}")
        require_memory(MEMORY_PER_CELL * area, f"Unpacking {self._name}", _REMEDY)

    def _find_uncalculated(self, xml: bytes) -> list[tuple[int, int]]:
        """Return the row and column of each formula that has no calculated value.

        openpyxl stores no value for a formula, and XlsxWriter stores 0 by default. XlsxWriter also requests a
        calculation on loading. A spreadsheet program removes that request when it saves the file, so while the request
        is present, a stored 0 cannot be trusted.
        """
        has_placeholders = bool(_CALCULATE_ON_LOAD.search(self._read_part("xl/workbook.xml")))
        positions: list[tuple[int, int]] = []
        for letters, row, attributes, formula, value in _FORMULA.findall(xml):
            if (has_placeholders and value == b"0") or (not value and b't="str"' not in attributes):
                array = _ARRAY_END.search(formula)  # only the first cell of an array holds its formula
                last_letters, last_row = array.groups() if array else (letters, row)
                rows = range(int(row) - 1, int(last_row))
                columns = range(_column_number(letters), _column_number(last_letters) + 1)
                if array:
                    require_memory(MEMORY_PER_CELL * len(rows) * len(columns), f"Unpacking {self._name}", _REMEDY)
                positions += product(rows, columns)
        return positions


def is_encrypted(stream: BinaryIO) -> bool:
    """Return True for an encrypted workbook, which is stored inside the same container as an .xls file."""
    return stream.read(4) == _OLE_SIGNATURE and "EncryptedPackage".encode("utf-16-le") in stream.read()


def normalise_part_names(stream: BinaryIO) -> BinaryIO:
    """Return the workbook with forward slashes in its paths. Some Windows programs write xl\\workbook.xml."""
    if not zipfile.is_zipfile(stream):
        return stream
    archive = zipfile.ZipFile(stream)
    if not any("\\" in name for name in archive.namelist()):
        return stream
    require_memory(sum(entry.file_size for entry in archive.infolist()), "Unpacking the workbook", _REMEDY)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as rewritten:
        for name in archive.namelist():
            rewritten.writestr(name.replace("\\", "/"), archive.read(name))
    return copy


def column_letters(number: int) -> str:
    """Return the letters of a spreadsheet column: A for 0, and AA for 26."""
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def _column_number(letters: bytes) -> int:
    """Return the position of a spreadsheet column: 0 for A, and 26 for AA."""
    return int(sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))) - 1
