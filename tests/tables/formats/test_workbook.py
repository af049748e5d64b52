"""Workbooks: which sheet is read, where its cells are, and what its XML says about them."""

import io
import zipfile
from xml.sax.saxutils import escape

import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.cells.numbers import UNCALCULATED
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.sheet_markup import Markup, column_letters, is_encrypted, normalise_part_names
from pca_cli.tables.formats.workbook import TRIAL_ROWS
from tests.helpers import assert_close
from tests.tables.formats.reading import opened, refusal, sheets_in, spare_memory, texts_of, values_of
from tests.tables.formats.test_archive import zipped

TABLE = [["a", "b"], [1, 2], [3, 5]]
WORDS = [["item", "meaning"], ["a", "age"], ["b", "mass"]]
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def cell_xml(place, value):
    if isinstance(value, str) and value.startswith("="):
        return f'<c r="{place}"><f>{value[1:]}</f></c>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'


def grid(rows, top=1, columns="ABCDEFG"):
    """The XML of a sheet's cells. The first of `rows` is the row `top`."""
    lines = []
    for i, row in enumerate(rows, top):
        cells = "".join(cell_xml(f"{letter}{i}", value) for letter, value in zip(columns, row, strict=False))
        lines.append(f'<row r="{i}">{cells}</row>')
    return f"<sheetData>{''.join(lines)}</sheetData>"


def book(settings="", hidden=(), **sheets):
    """Write the few parts that an xlsx file needs, which is many times as fast as using a library."""
    states = {name: "hidden" if name in hidden else "visible" for name in sheets}
    entries = "".join(f'<sheet name="{name}" state="{states[name]}" r:id="{i}"/>' for i, name in enumerate(sheets))
    links = "".join(
        f'<Relationship Id="{i}" Type="{RELATIONSHIPS}/worksheet" Target="worksheets/{i}.xml"/>'
        for i in range(len(sheets))
    )
    root = f'<Relationship Id="0" Type="{RELATIONSHIPS}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile("d.xlsx", "w") as parts:
        parts.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        parts.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{entries}</sheets>{settings}</workbook>'
        )
        parts.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for i, sheet in enumerate(sheets.values()):
            xml = sheet if isinstance(sheet, str) else grid(sheet)
            parts.writestr(f"xl/worksheets/{i}.xml", f"<worksheet>{xml}</worksheet>")
    return "d.xlsx"


def details(xml, settings=""):
    with open(book(settings, other=TABLE, data=xml), "rb") as stream:
        return Markup(stream, "d.xlsx").sheet_details("data")


def chosen_sheet(path, **options):
    return opened(path, **options).origin.sheet


def test_columns_are_lettered_as_in_a_spreadsheet():
    letters = {0: "A", 25: "Z", 26: "AA", 27: "AB", 701: "ZZ", 702: "AAA", 16_383: "XFD"}
    assert {number: column_letters(number) for number in letters} == letters


@pytest.mark.parametrize(
    ("other", "is_mentioned"),
    [
        pytest.param([], False, id="empty"),
        pytest.param(WORDS, False, id="words"),
        pytest.param([["total", 1, 2]], False, id="one row of numbers"),
        pytest.param([["low", 1], ["high", 2]], False, id="one column of numbers"),
        pytest.param([["site", 2020, 2021], ["u", 1, 2]], True, id="one row under a header of years"),
    ],
)
def test_the_only_sheet_with_a_table_of_numbers_is_read(other, is_mentioned, caplog):
    assert chosen_sheet(book(other=other, data=TABLE)) == "data"
    assert ("no table of numbers was found in 'other'" in caplog.text) == is_mentioned


def test_two_sheets_with_tables_need_a_choice_and_get_no_warning(caplog):
    assert "may, june" in refusal(book(may=TABLE, notes=WORDS, june=TABLE))
    assert not caplog.text


def test_a_sheet_that_cannot_be_judged_by_its_first_rows_competes_unless_it_is_smaller():
    far_down = grid([*TABLE, [8, 13]], top=TRIAL_ROWS + 1)
    assert "far, near" in refusal(book(far=far_down, near=TABLE))
    assert "far, farther" in refusal(book(far=far_down, farther=far_down))
    assert chosen_sheet(book(short=TABLE, long=[["Title"], [], [], *TABLE, [8, 13]]), skip_rows=3) == "long"


def test_without_a_table_the_sheet_that_holds_anything_is_read():
    assert chosen_sheet(book(empty=[], data=[["a"], [1], [2]])) == "data"
    assert "holds no table" not in refusal(book(empty=[], blank=[]))


@pytest.mark.parametrize("options", [{"expected": Expected(text_only=True)}, {"likert": "age,mass"}])
def test_a_sheet_of_words_competes_when_words_are_wanted(options):
    assert "words, data" in refusal(book(words=WORDS, data=TABLE), **options)


def test_a_note_is_no_table_of_words():
    path = book(note=[["Read me", None, None], [None, None, "by Ann"]], words=WORDS)
    assert chosen_sheet(path, expected=Expected(text_only=True)) == "words"


def test_sheets_that_are_all_too_short_are_offered_as_choices():
    short = [["site", 2020, 2021], ["u", 1, 2]]
    assert "may, june" in refusal(book(may=short, june=short))


def test_hidden_sheets_are_chosen_only_by_name():
    assert sheets_in(book(hidden=["lookup"], lookup=TABLE, data=TABLE)) == (["data"], ["lookup"])


def test_a_place_is_a_cell_reference_even_below_a_cell_of_several_lines():
    rows = [["id", "a"], ["three\nshort\nlines", 1], ["v", 2]]
    origin = opened(book(**{"May runs": grid(rows, top=3, columns="CD")})).origin
    last_line = 7  # two empty rows, the header, and three lines come before it
    assert origin.place(last_line, "a") == "d.xlsx, 'May runs'!D5 (column 'a')"
    assert origin.place(last_line) == origin.place(last_line, "computed") == "d.xlsx, sheet 'May runs', row 5"


def test_a_title_to_the_left_of_the_table_adds_no_column():
    table = opened(book(data=[["Survey"], *([None, *row] for row in TABLE)]))
    assert table.names == ("a", "b")
    assert "data!C3" in table.origin.place(3, "b")


def test_a_wide_margin_beside_a_table_without_a_header_adds_no_column():
    assert len(opened(book(data=[["Survey"], *([None, None, 1.5 * i, 2.5] for i in range(3))])).names) == 2


def test_an_empty_column_with_a_name_is_kept():
    assert opened(book(data=[["note", "a", "b"], [None, 1, 2], [None, 3, 5]])).names == ("note", "a", "b")


@pytest.mark.parametrize(("column", "is_mentioned"), [(2, False), (3, True), (4, True), (5, False)])
def test_a_hidden_column_is_mentioned_only_if_it_is_in_the_table(column, is_mentioned, caplog):
    hidden = f'<cols><col min="{column}" max="{column}" hidden="true"/></cols>'
    opened(book(data=hidden + grid([["Survey"], *([None, *row] for row in TABLE)], columns="BCD")))
    assert ("has 1 hidden column." in caplog.text) == is_mentioned


def test_a_merged_cell_fills_its_own_rows_and_may_lie_outside_the_table():
    rows = [["site", "a", "b"], ["u", 1, 2], [None, 3, 5], [None, 8, 13], ["v", 21, 34]]
    merges = "".join(f'<mergeCell ref="{span}"/>' for span in ("A2:A3", "A6:A7", "D1:D2"))
    assert texts_of(opened(book(data=f"{grid(rows)}<mergeCells>{merges}</mergeCells>")), "site") == ["u", "u", "", "v"]


def test_formulas_without_values_are_marked_even_at_the_edges_of_the_table():
    table = opened(book(data=[[None, "a"], ["=B2", 1, "=B2"], ["=B3", 2, "=B3"], ["=B4", None, "=B4"]]))
    assert table.head(0).texts == table.head(2).texts == [UNCALCULATED] * 3


def test_text_follows_the_given_decimal_mark_unless_the_sheet_has_fractions():
    assert_close(values_of(opened(book(data=[["a", "b"], [1, "1,5"], [2, "3"]]), decimal=",")), [[1, 1.5], [2, 3]])
    assert_close(values_of(opened(book(data=[["a", "b"], [1.125, 2], [3, 4]]), decimal=",")), [[1.125, 2], [3, 4]])


@pytest.mark.parametrize(
    ("cell", "is_placeholder", "positions"),
    [
        ('<c r="AB3"><f>1+1</f></c>', False, [(2, 27)]),
        ('<c r="B3"><f>1+1</f><v>2</v></c>', True, []),
        ('<c r="B3"><f>1-1</f><v>0</v></c>', False, []),
        ('<c r="B3"><f>1+1</f><v>0</v></c>', True, [(2, 1)]),
        ('<c r="B3" t="str"><f>""</f><v></v></c>', False, []),
        ('<c r="B3"><f t="array" ref="B3:C4">A1:B2</f></c>', False, [(2, 1), (2, 2), (3, 1), (3, 2)]),
    ],
    ids=["no value", "a value", "a true zero", "a placeholder", "empty text", "an array"],
)
def test_a_formula_is_uncalculated_if_it_has_no_value_that_can_be_trusted(cell, is_placeholder, positions):
    settings = '<calcPr fullCalcOnLoad="1"/>' if is_placeholder else ""
    assert list(details(cell, settings).uncalculated) == positions


@pytest.mark.parametrize("true", ["1", "true"])
def test_hidden_rows_and_columns_are_found(true):
    found = details(f'<col min="2" max="4" hidden="{true}"/><row r="1" hidden="{true}"></row><row r="2"></row>')
    assert (found.hidden_rows, found.hidden_columns) == (1, [1, 2, 3])


def test_a_vast_sheet_is_refused_if_it_is_almost_empty():
    details(cell_xml("CV1", 1) + cell_xml("A30000", 1))  # 100 columns, and so 3,000,000 cells
    with pytest.raises(PcaError, match="reaches CV30001"):
        details(cell_xml("CV1", 1) + cell_xml("A30001", 1))
    details("</c>" * 20_000 + cell_xml("CV30001", 1))


@pytest.mark.parametrize(
    "xml",
    [" " * 50_000, cell_xml("Z1000", 1), '<c r="A1"><f t="array" ref="A1:CV100">1</f></c>'],
    ids=["markup", "area", "array formula"],
)
def test_a_sheet_must_fit_in_memory(xml):
    with spare_memory(50_000), pytest.raises(PcaError, match="of memory"):
        details(xml)


@pytest.mark.parametrize("part", ["content.xml", "xl/workbook.xml"], ids=["ods", "xlsx without its links"])
def test_a_workbook_of_another_layout_has_no_details(part):
    with open(zipped({part: "<document/>"}), "rb") as stream:
        assert not Markup(stream, "d.zip").sheet_details("data").hidden_rows


def test_only_an_encrypted_package_in_an_xls_container_is_encrypted():
    container, package = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")
    contents = (container + package, container, b"PK\3\4" + package)
    assert [is_encrypted(io.BytesIO(content)) for content in contents] == [True, False, False]


def test_a_workbook_with_forward_slashes_is_not_copied():
    with open(book(data=TABLE), "rb") as stream:
        assert normalise_part_names(stream) is stream
