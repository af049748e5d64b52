"""A table of results is laid out alike in each format."""

import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

from pca_cli.results import markup, rendering
from pca_cli.results.display import Display, ResultTable
from pca_cli.results.latex import latex_table
from pca_cli.results.rendering import write_tables
from pca_cli.values import replace

DISPLAY = Display(
    header=["name", "PC1"],
    rows=[["a", "0.50"], ["a long name", ""], ["Variance", "12.3"]],
    note="A note.",
    footer_start=2,
)
TABLE = ResultTable(["name", "PC1"], [["a", 0.504], ["a long name", 0.01], ["Variance", 12.34]], DISPLAY)
PLAIN = replace(TABLE, display=replace(DISPLAY, note="", footer_start=None))


def written(form, **tables):
    write_tables(tables, form, "out")
    return Path("out").read_text("utf-8")


def test_text_has_words_on_the_left_and_a_gap_above_the_footer():
    header, _, first, _, gap, footer, _, note = written("table", loadings=TABLE).splitlines()
    assert first.startswith("a ")
    assert len(header) == len(first) == len(footer)
    assert (gap, note) == ("", "A note.")


def test_a_bar_is_drawn_to_the_nearest_eighth_of_a_character():
    lines = written("table", shares=replace(PLAIN, display=replace(PLAIN.display, bars=[1, 0.5, 1 / 32]))).splitlines()
    assert [line.split()[-1] for line in lines[2:]] == ["█" * 16, "█" * 8, "▌"]


@pytest.mark.parametrize(("is_terminal", "no_color"), [(True, ""), (True, "1"), (False, "")])
def test_colour_is_only_for_a_terminal_that_wants_it(is_terminal, no_color, monkeypatch):
    monkeypatch.setattr(rendering, "is_terminal", lambda path: is_terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    assert ("\x1b[" in written("table", loadings=TABLE)) == (is_terminal and not no_color)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_escape_codes_in_csv_are_made_harmless_only_on_a_terminal(is_terminal, monkeypatch):
    monkeypatch.setattr(rendering, "is_terminal", lambda path: is_terminal)
    assert ("\x1b" in written("csv", loadings=replace(TABLE, rows=[["\x1b[2J", 1.5]]))) != is_terminal


def test_markdown_aligns_numbers_right_and_puts_any_note_below():
    rows = "| name | PC1 |\n| :-- | --: |\n| a | 0.50 |\n| a long name |  |\n| Variance | 12.3 |\n"
    assert written("markdown", loadings=PLAIN) == rows
    assert written("markdown", loadings=TABLE) == rows + "\nA note.\n"


def test_json_has_keys_only_for_several_tables():
    records = json.loads(written("json", loadings=TABLE))
    assert records[0] == {"name": "a", "PC1": 0.504}
    assert json.loads(written("json", first=TABLE, second=PLAIN)) == {"first": records, "second": records}


def test_csv_keeps_integers_and_leaves_missing_numbers_blank():
    table = ResultTable(["name", "rank", "p"], [["a", 1, None], ["b", 2, 0.25]], DISPLAY)
    assert written("csv", top=table) == "name,rank,p\na,1,\nb,2,0.25\n"


def sheet_of(table):
    write_tables({"loadings": table}, "xlsx", "out.xlsx")
    return openpyxl.load_workbook("out.xlsx").active


def test_a_sheet_looks_like_the_printed_table_and_holds_the_exact_numbers():
    sheet = sheet_of(TABLE)
    rows = [("a", 0.504), ("a long name", None), ("Variance", 12.34)]
    assert list(sheet.values) == [("name", "PC1"), *rows, (None, None), ("A note.", None)]
    assert [sheet[cell].number_format for cell in ("B2", "B4")] == ["0.00", "0.0"]
    assert [cell.alignment.horizontal for cell in sheet[1]] == ["left", "right"]
    assert [cell.row for cell in sheet["A"] if cell.border.top.style] == [1, 4]
    assert [cell.row for cell in sheet["A"] if cell.border.bottom.style] == [1, 4]
    assert sheet.column_dimensions["A"].width > len("a long name")


def test_a_sheet_of_a_table_without_a_footer_has_every_number():
    assert sheet_of(PLAIN)["B3"].value == 0.01


@pytest.mark.parametrize("kind", ["", "cards"])
def test_html_marks_the_numbers_and_the_footer(kind):
    table, note = ElementTree.fromstring(f"<body>{markup.table(DISPLAY, kind)}</body>")
    assert [row.get("class") for row in table.iter("tr")] == [None, None, None, "rule"]
    assert [cell.attrib for cell in table.iter("th")] == [{}, {"class": "number"}]
    assert [cell.get("data-name") for cell in table.iter("td")] == (["name", "PC1"] if kind else [None, None]) * 3
    assert note.text == "A note."


def test_html_has_no_empty_paragraph_for_a_missing_note():
    assert "<p" not in markup.table(PLAIN.display)


@pytest.mark.parametrize(("rows", "is_long"), [(40, False), (41, True)])
def test_latex_asks_only_for_the_packages_that_it_needs(rows, is_long):
    preamble, opening, *body = latex_table(Display(["name", "PC1"], [["a-b", "1"]] * rows)).splitlines()
    assert ("longtable" in preamble) == ("longtable" in opening) == (r"\midrule\endhead" in body) == is_long
    assert "fontenc" not in preamble
    assert opening.endswith("{lr}")
    assert r"a-b & 1 \\" in body


def test_latex_has_a_rule_above_the_footer():
    assert "\\midrule\nVariance" in latex_table(DISPLAY)
