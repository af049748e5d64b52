"""Downloads from statistical agencies: notes below the data, missing-value markers, flags and workbooks."""

import json
import re
import shlex
import warnings
from itertools import cycle

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from tests.helpers import assert_close, correlated, fitted, numbers, pca, records, small_blocks, svd, write

VALUES = correlated(12, 4).round(2)
PLACES = [f"Place {letter}" for letter in "ABCDEFGHIJKL"]
ROWS = [[place, *row] for place, row in zip(PLACES, VALUES.tolist(), strict=True)]
YEARS = ["2017", "2018", "2019", "2020"]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


TABLE = lines([["place", *"abcd"], *ROWS])
BARE = lines(["abcd", *VALUES.tolist()])


def assert_fits(*arguments, values=VALUES):
    done = pca("fit", *arguments, "-k", 2)
    assert_close(json.loads(done.stdout)["explained_variance"], svd(values)[0][:2])
    return done.stderr


def advice(name, *arguments):
    """The option and its first value, as the error gives them."""
    message = pca("fit", *arguments, status=1).stderr
    return shlex.split(re.search(rf"{name}[ =](?:'[^']*'|[^\s|]*[^\s.;,|])", message)[0])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("d.xlsx")
    return "d.xlsx"


FOOTERS = {
    "one note": "\nSource: a survey\n",
    "padded notes": ",,,,\nData from a database,,,,\nLast Updated: 01/01/2024,,,,\n",
    "commas": "\nCompiled by one, two, three, four, five, six and seven\n",
    "a year": "\nSource: a bank, 2020\nLast updated,2024,,,\n",
    "legend": "\nSpecial value\n:,not available\n\ne,estimated\n",
    "metadata": '\nCode,Name,Notes\nA.1,First,"Two\n\nlines"\n' + "B.2,Second,More words\n" * 500,
    "base period": "\nCode,Name,Base,Unit,Source,Topic\nA.1,Output,2015,dollars,a bank,economy\n",
}


@pytest.mark.parametrize("table", [TABLE, BARE], ids=["labelled", "bare"])
@pytest.mark.parametrize("kind", FOOTERS)
def test_notes_below_a_blank_line_are_skipped(kind, table):
    path = write(table + FOOTERS[kind])
    assert assert_fits(path, "--missing", "mean").count("line 15: the lines from") == 1


@pytest.mark.parametrize("size", [40, 64, 97, 150, 333])
def test_notes_may_span_chunks(size):
    with small_blocks(size):
        assert "line 15" in assert_fits(write(TABLE + FOOTERS["metadata"]))


def test_notes_are_skipped_in_several_files_and_in_a_transposed_one():
    path = write(TABLE + FOOTERS["one note"])
    other = write(lines([["place", *"abcd"], *ROWS[:5]]) + FOOTERS["legend"], "other.csv")
    assert "1 other file" in assert_fits(path, other, values=np.vstack([VALUES, VALUES[:5]]))
    assert "look like notes" in assert_fits(path, "--transpose", values=VALUES.T)


@pytest.mark.parametrize("table", [TABLE, BARE], ids=["labelled", "bare"])
@pytest.mark.parametrize(
    "notes",
    [
        "Source: a survey\n",
        "Source: a bank, 2020\n",
        "Source: one, two\n* provisional\n",
        '"Note: the bank\'s figures [revised], as they stood at the end of the last financial year",,,\n\nMore\n',
    ],
)
def test_the_remedy_for_an_adjoining_note_works(notes, table):
    path = write(table + notes)
    assert_fits(path, *advice("--drop-rows", path))


def test_the_remedy_for_a_note_that_looks_like_a_row_works():
    path = write(
        lines([["name", "id", *"abcd"], *([row[0], row[0][-1], *row[1:]] for row in ROWS)]) + "Provisional,,,,,\n"
    )
    assert_fits(path, *advice("--drop-rows", path))


def test_a_first_row_of_markers_does_not_decide_the_delimiter():
    assert_fits(write(lines([["geo", *YEARS], ["Isle", *[": "] * 4], *ROWS], "\t")), "--missing", "drop")


def test_the_remedy_for_an_adjoining_note_works_with_transposing():
    path = write(TABLE + "Source: a survey\n")
    assert_fits(path, "--transpose", *advice("--drop-rows", path, "--transpose"), values=VALUES.T)


@pytest.mark.parametrize(
    "row",
    ["Isle,,,,\n", "Latin America & the Caribbean (IDA & IBRD),,,,\n", "\nIsle,..,..,..,..\n", "Isle,,,,\n\nA note\n"],
)
def test_a_labelled_row_with_no_values_is_a_row(row):
    assert "the value is missing" in pca("fit", write(TABLE + row), status=1).stderr


def test_a_second_table_of_numbers_stops():
    path = write(TABLE + "\nLast year\nplace,a,b,c,d\nIsle,1,2,3,4\n\nSource: a survey\n")
    assert "second table" in pca("fit", path, "--missing", "drop", status=1).stderr


@pytest.mark.parametrize("marker", ["..", "...", "…", ":", ": "])
@pytest.mark.parametrize("is_german", [False, True])
def test_markers_are_missing(marker, is_german):
    text = TABLE + "Isle,1.5,@,2.5,3.5\n"
    if is_german:
        text = text.replace(",", ";").replace(".", ",").replace("1,5;@", "1.001,5;@")
    assert_fits(write(text.replace("@", marker)), "--missing", "drop")


@pytest.mark.parametrize("flag", [" p", " e", " d", " bdu", "*", " (p)"])
def test_flags_are_dropped_on_request_and_for_new_rows(flag):
    path = write(lines([["place", *"abcd"], *([*row[:4], f"{row[4]}{flag * (i % 2)}"] for i, row in enumerate(ROWS))]))
    remedy = advice("--accept", path)
    assert_fits(path, *remedy)
    pca("fit", path, *remedy, "-k", 2, "-o", "m.json")
    scores = numbers(records(pca("project", path, "-m", "m.json").stdout), "PC1", "PC2")
    assert_close(scores.var(axis=0, ddof=1), svd(VALUES)[0][:2], 1e-5)


@pytest.mark.parametrize("unit", ["kg", "m", "in", "bn"])
def test_a_unit_is_not_dropped_as_a_flag(unit):
    path = write(TABLE + f"Isle,1,2,3,4 {unit}\n")
    assert "unit" in pca("fit", path, "--accept", "flags", status=1).stderr


def test_bn_after_a_zero_is_two_flags():
    path = write(TABLE + "Isle,1,2,3,0 bn\n")
    assert_fits(path, *advice("--accept", path), values=np.vstack([VALUES, [1, 2, 3, 0]]))


@pytest.mark.parametrize("others", [["3 bn", "1.2 bn"], ["0 bn", "0 bn", "3 bn"]])
def test_a_zero_does_not_make_amounts_in_billions_look_like_numbers(others):
    amounts = cycle(["0 bn", *others])
    path = write(lines([["place", *"abcd", "debt"], *([*row, next(amounts)] for row in ROWS)]))
    assert_fits(path)
    assert "--na" not in pca("fit", path).stderr


def test_flags_in_a_data_frame():
    from pca_cli import fit

    frame = pd.DataFrame(VALUES, columns=list("abcd"))
    frame["d"] = [f"{value} p" for value in frame["d"]]
    assert_close(fit(frame, accept="flags").explained_variance, svd(VALUES)[0])


def test_world_bank_databank():
    header = ["Series Name", "Series Code", "Country Name", "Country Code", *(f"{y} [YR{y}]" for y in YEARS)]
    rows = [['"Growth, annual"', "NY.G", row[0], row[0][-1] * 3, *row[1:]] for row in ROWS]
    gap = [['"Growth, annual"', "NY.G", "Isle", "ISL", *[".."] * 4]]
    notes = ",,,,,,,\n" * 3 + "Data from database: Indicators,,,,,,,\nLast Updated: 12/16/2024,,,,,,,\n"
    path = write(lines([header, *rows, *gap]) + notes)
    assert_fits(path, *advice("--missing", path))


def test_world_bank_bulk_file():
    header = ["Country Name", "Country Code", "Indicator Name", "Indicator Code", "2016", *YEARS, "2021"]
    rows = [[row[0], row[0][-1] * 3, "Growth (annual %)", "NY.G", "", *row[1:], ""] for row in ROWS]
    rows.append(["Not classified", "INX", "Growth (annual %)", "NY.G", *[""] * 6])
    top = '\ufeff"Data Source","World Development Indicators",\n\n"Last Updated Date","2024-12-16",\n\n'
    path = write(top + lines([*(f'"{cell}"' for cell in row), ""] for row in [header, *rows]))
    assert_fits(path, *advice("--missing", path))


def test_eurostat_tsv():
    flags = [[" ", " b", " d", " ep"][(i + j) % 4] for i in range(12) for j in range(3)]
    rows = [
        [f"A,PC_ACT,{row[0][-1] * 2}", *(f"{row[j + 1]}{flags[3 * i + j]}" for j in range(3)), f"{row[4]} p"]
        for i, row in enumerate(ROWS)
    ]
    header = ["freq,unit,geo\\TIME_PERIOD", *(f"{year} " for year in YEARS)]
    path = write(lines([header, *rows, ["A,PC_ACT,XK", ": ", ": c", ": @C", "4.5 u"]], "\t"), "d.tsv")
    remedy = advice("--accept", path)
    assert_fits(path, *remedy, *advice("--missing", path, *remedy))


@pytest.mark.parametrize("has_flags", [True, False])
def test_eurostat_workbook(has_flags):
    def spread(label, cells, flag=None):
        return [label, *(one for cell in cells for one in ((cell, flag) if has_flags else (cell,)))]

    data = [
        ["Data extracted on 01/02/2025 10:00:00 from [ESTAT]"],
        ["Dataset: ", "Unemployment [une_rt_a]"],
        ["Last updated: ", "12/12/2024 23:00"],
        [],
        ["Time frequency", None, "Annual"],
        ["Unit of measure", None, "Percentage"],
        [],
        spread("TIME", YEARS),
        ["GEO (Labels)"],
        *(spread(row[0], row[1:], "p" if i % 5 == 0 else None) for i, row in enumerate(ROWS)),
        [],
        ["Special value"],
        [":", "not available"],
        ["Observation flags:"],
        ["p", "provisional"],
    ]
    structure = [["Dimension", "Position", "Label"], *(["Time", i, year] for i, year in enumerate(YEARS, 1))]
    assert_fits(workbook(Summary=[["Contents", "Unit"], ["Sheet 1", "Percentage"]], Structure=structure, Data=data))


def test_the_one_readable_sheet_is_read():
    typed = [["place", *"abcd"], *([str(cell) for cell in row] for row in ROWS)]
    assert "'Notes'" in assert_fits(workbook(Notes=[["Code", "Meaning"], ["a", "Height"]], Data=typed))
    table = [["place", *"abcd"], *ROWS]
    assert "--sheet" in pca("fit", workbook(One=table, Two=table[:5]), status=1).stderr
    assert (
        "--sheet" in pca("fit", workbook(Faulty=[*table[:5], [], ["x", "y", "z"], *table], Two=table), status=1).stderr
    )


def test_a_placeholder_among_formulas_with_values():
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet("data")
        for i, row in enumerate([[*"abcd"], *VALUES.tolist()]):
            sheet.write_row(i, 0, row)
        sheet.write_formula("A2", "=1*B2", None, VALUES[0, 0])
        sheet.write_formula("C5", "=A5+B5")
        sheet.write_array_formula("D2:D13", "{=A2:A13*2}")
    assert "data!C5 (column 'c'): its formula" in pca("fit", "d.xlsx", "--exclude", "d", status=1).stderr
    assert (
        "its formula" in pca("fit", "d.xlsx", "--exclude", "c", "--where", "a != " + str(VALUES[0, 0]), status=1).stderr
    )
    with warnings.catch_warnings(action="error"):
        assert_close(fitted("d.xlsx", exclude="c,d").explained_variance, svd(VALUES[:, :2])[0])
