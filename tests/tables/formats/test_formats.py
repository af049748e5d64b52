"""Workbooks, Parquet, arrays and archives, in and out."""

import datetime
import decimal
import gzip
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from pca_cli.errors import PcaError
from pca_cli.running import machine
from pca_cli.streams.writers import workbook as writers
from pca_cli.tables.formats import parquet
from tests.helpers import analyse, assert_close, correlated, fitted, numbers, pca, records, save, svd, write

MATRIX = np.round(correlated(30, 4), 4)
IDS = [f"{i:03}" for i in range(30)]
FRAME = pd.DataFrame({"sample": IDS} | dict(zip("abcd", MATRIX.T, strict=True)))
SHEET = [["Lab results"], [], list(FRAME), *FRAME.to_numpy().tolist(), ["Total", *MATRIX.sum(axis=0).tolist()]]
FORMULAS, HARMLESS = ['=HYPERLINK("x")', "@SUM(1)", "+1+1", "-2+3", "-a"], ["-5", "+1.5e3", "+/+", "-", "a=b"]


def workbook(name="d.xlsx", **sheets):
    if name.endswith(".xls"):
        book = xlwt.Workbook()
        for title, rows in sheets.items():
            sheet = book.add_sheet(title)
            for i, row in enumerate(rows):
                for j, cell in enumerate(row):
                    sheet.write(i, j, cell)
        book.save(name)
        return name
    with pd.ExcelWriter(name, engine="odf" if name.endswith(".ods") else "openpyxl") as book:
        for title, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=title, header=False, index=False)
    return name


def zipped(*paths):
    with zipfile.ZipFile("d.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.write(path)
    return "d.zip"


def as_parquet(frame=FRAME, name="d.parquet"):
    frame.to_parquet(name, row_group_size=7)
    return name


def as_npy(array):
    np.save("d.npy", array)
    return "d.npy"


FILES = {
    "xlsx": lambda: workbook(Notes=[["About"]], Data=SHEET),
    "xls": lambda: workbook("d.xls", Data=SHEET),
    "ods": lambda: workbook("d.ods", Data=SHEET),
    "parquet": as_parquet,
    "parquet in gzip": lambda: write(gzip.compress(Path(as_parquet()).read_bytes())),
    "npy": lambda: as_npy(np.asfortranarray(MATRIX)),
    "npy with names": lambda: as_npy(FRAME.iloc[:, 1:].to_records(index=False)),
    "zip": lambda: zipped(save(MATRIX), write("About", "README.txt")),
    "workbook in zip": lambda: zipped(workbook(Data=SHEET)),
}


@pytest.mark.parametrize("kind", FILES)
def test_any_format_is_told_by_content_from_a_file_or_a_pipe(kind):
    content = Path(FILES[kind]()).read_bytes()
    scores = pca("project", write(content, "no_suffix")).stdout
    assert_close(numbers(records(scores), "PC1", "PC2", "PC3", "PC4").var(axis=0, ddof=1), svd(MATRIX)[0])
    assert pca("project", "-", stdin=content).stdout == scores
    assert "cut" in pca("fit", write(content[:-40], "cut"), status=1).stderr


def test_cells_of_a_sheet_keep_their_types():
    book = openpyxl.Workbook()
    for row in (
        ["id", "day", "a", "b"],
        ["007", datetime.date(2024, 3, 1), 1, 2.5],
        ["two\nlines", datetime.datetime(2024, 3, 2, 8, 30), 3, 1],
        ["x", None, "#DIV/0!", 4],
    ):
        book.active.append(row)
    book.active.title = "Data"
    book.save("d.xlsx")
    assert "d.xlsx, Data!C4 (column 'a'): the value is missing" in pca("fit", "d.xlsx", status=1).stderr
    rows = records(pca("project", "d.xlsx", "--missing", "drop").stdout)
    assert [(row["id"], row["day"]) for row in rows[:2]] == [
        ("007", "2024-03-01 00:00:00"),
        ("two\nlines", "2024-03-02 08:30:00"),
    ]


def test_a_formula_gives_its_stored_value():
    with pd.ExcelWriter("d.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, index=False)
        book.sheets["Sheet1"].write_formula(1, 1, "=1+1", None, MATRIX[0, 0])
    assert_close(fitted("d.xlsx").mean, MATRIX.mean(axis=0))


def test_several_tables_are_named_and_chosen():
    for path, second in (
        (workbook(May=SHEET, June=SHEET[:13]), "June"),
        (zipped(save(MATRIX, "May.csv"), save(MATRIX[:10], "June.csv")), "June.csv"),
    ):
        with pytest.raises(PcaError, match=r"May.*, June.*--sheet"):
            analyse(path)
        assert [fitted(path, sheet=sheet).n_samples for sheet in (1, second)] == [30, 10]


def test_a_small_file_that_stands_for_a_vast_one_is_refused(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = 1, 2
    book.save("far.xlsx")
    monkeypatch.setattr(machine, "memory_limit", lambda: 310e6)
    for path in ("far.xlsx", zipped(write("1,2\n" * 5_000_000))):
        with pytest.raises(PcaError, match=r"Unpacking .* needs about|almost empty"):
            analyse(path)


def test_an_array_of_objects_is_never_unpickled():
    class Loud:
        def __reduce__(self):
            return Path("unpickled").touch, ()

    content = Path(as_npy(np.array([[Loud(), 1]]))).read_bytes()
    for data, stdin in (("d.npy", b""), ("-", content)):
        pca("fit", data, stdin=stdin, status=1)
    assert not Path("unpickled").exists()


def test_carried_columns_keep_their_types_from_parquet_to_parquet(monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 1)
    other_columns = pa.table(
        {
            "id": pa.array([2**60 + i for i in range(29)] + [None]),
            "when": pd.date_range("2024-01-01", periods=30, tz="Europe/Paris"),
            "kind": pa.array(["a", "b", None] * 10).dictionary_encode(),
            "tags": [[1, 2]] * 30,
        }
    )
    table = other_columns.append_column("price", pa.array([decimal.Decimal(f"{value:.4f}") for value in MATRIX[:, 0]]))
    pq.write_table(table.append_column("b", pa.array(MATRIX[:, 1])), "d.parquet", row_group_size=7)
    pca("project", "d.parquet", "--drop-rows", 2**60 + 3, "-k", 1, "--diagnostics", "-o", "s.parquet")
    written = pq.read_table("s.parquet")
    assert written.select(range(4)).schema == pq.read_schema("d.parquet").remove(5).remove(4)
    assert written.select(range(4)).to_pylist() == other_columns.to_pylist()[:3] + other_columns.to_pylist()[4:]
    assert_close(np.var(written["PC1"].to_numpy(), ddof=1), svd(np.delete(MATRIX, 3, axis=0)[:, :2])[0][0])
    assert written["outlier"].type == pa.bool_()


def test_a_fault_in_parquet_has_its_row():
    with pytest.raises(PcaError, match=r"d\.parquet, row 24, column 'b': the value is missing"):
        analyse(as_parquet(FRAME.assign(b=FRAME.b.mask(FRAME.index == 23))))


def test_without_pyarrow_the_message_gives_the_install_command(monkeypatch):
    as_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "pip install '.[parquet]'" in pca("fit", "d.parquet", status=1).stderr


@pytest.mark.parametrize("command", ["project", "components"])
@pytest.mark.parametrize(
    ("name", "read"),
    [("o.tsv", pd.read_table), ("o.csv.gz", pd.read_csv), ("o.xlsx", pd.read_excel), ("o.parquet", pd.read_parquet)],
)
def test_the_suffix_says_what_is_written_and_the_bytes_repeat(command, name, read):
    path = save(MATRIX, note=["a\tb", 'c,"d"'] * 15)
    pca(command, path, "--scale", "-o", "plain.csv")
    pca(command, path, "--scale", "-o", name)
    first = Path(name).read_bytes()
    pd.testing.assert_frame_equal(read(name), pd.read_csv("plain.csv"), rtol=1e-14)
    pca(command, "-", "--scale", "-o", name, stdin=Path(path).read_bytes())
    assert Path(name).read_bytes() == first


def test_scores_past_a_sheets_limit_are_refused(monkeypatch):
    monkeypatch.setattr(writers, "MAX_SHEET_ROWS", 30)
    assert "A sheet holds 29 rows" in pca("project", save(MATRIX), "-o", write("old", "o.xlsx"), status=1).stderr
    assert Path("o.xlsx").read_text() == "old"


def test_text_stays_text():
    path = save(MATRIX[:10], names=["=a", "b|*c*", "c", "d"], **{"@site": FORMULAS + HARMLESS})
    done = pca("project", path)
    assert [row["'@site"] for row in records(done.stdout)] == [f"'{text}" for text in FORMULAS] + HARMLESS
    assert "6 text cells" in done.stderr
    assert [row["@site"] for row in records(pca("project", path, "--verbatim").stdout)] == FORMULAS + HARMLESS
    pca("project", path, "-o", "s.xlsx")
    assert [(cell.value, cell.data_type) for cell in openpyxl.load_workbook("s.xlsx").active["A"][1:]] == [
        (text, "s") for text in FORMULAS + HARMLESS
    ]
    assert b"\n'=a," in pca("components", path, "--show", "weights", "--format", "csv").stdout
    assert rb"| b\|\*c\* |" in pca("components", path, "--show", "weights", "--format", "markdown").stdout


def test_files_of_mixed_formats_may_have_other_columns_besides():
    FRAME[:10].to_csv("a.csv", index=False)
    paths = [
        "a.csv",
        as_parquet(FRAME[10:20].drop(columns="sample").assign(note="x")),
        workbook(Data=[SHEET[2], *SHEET[23:33]]),
    ]
    assert "no column named sample" in pca("fit", *paths, status=1).stderr
    done = pca("project", *paths, "--columns", "a:d", "--source")
    rows = records(done.stdout)
    assert [(row["source"], row["sample"]) for row in rows] == list(
        zip(np.repeat(paths, 10), IDS[:10] + [""] * 10 + IDS[20:], strict=True)
    )
    assert_close(numbers(rows, "PC1")[:, 0].var(ddof=1), svd(MATRIX)[0][0])
    assert "note. They are not read" in done.stderr


def test_meta_takes_any_format():
    groups = pd.DataFrame({"sample": IDS[::-1], "group": [f"g{i}" for i in IDS[::-1]]})
    workbook(Data=SHEET, Samples=[list(groups), *groups.to_numpy().tolist()])
    for meta in (as_parquet(groups), "d.xlsx#Samples"):
        assert [row["group"] for row in records(pca("project", "d.xlsx", "--meta", meta).stdout)] == [
            f"g{i}" for i in IDS
        ]


def test_a_sheet_of_numbers_typed_as_text_is_told_from_a_note():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"Read me": ["Exported as text"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"a": ["1.5", "2", "4"], "b": ["3", "7.5", "0"]}).to_excel(book, sheet_name="Data", index=False)
    assert_close(fitted("book.xlsx").mean, [2.5, 3.5])
