"""What a file declares is believed."""

import datetime
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
import xlsxwriter
from scipy.io import savemat

from pca_cli.errors import PcaError
from pca_cli.running import machine
from tests.helpers import analyse, assert_close, correlated, fitted, pca, records, svd, write

MATRIX = correlated(30, 3).round(3)
FRAME = pd.DataFrame(MATRIX, columns=list("abc"))
LINES = [list("abc"), *MATRIX.tolist()]
NAMES = [f"g{i}" for i in range(30)]


def is_the_plain_table(*paths, **options):
    assert_close(fitted(*paths, **options).explained_variance, svd(MATRIX)[0])


def projected(*arguments):
    return records(pca("project", *arguments, "-k", 1).stdout)


def book(**sheets):
    result = openpyxl.Workbook()
    result.remove(result.active)
    for name, lines in sheets.items():
        sheet = result.create_sheet(name)
        for line in lines:
            sheet.append(line)
    return result


def as_npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def zipped(members):
    with zipfile.ZipFile("d.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "d.zip"


@pytest.mark.parametrize("name", ["store", "__null_dask_index__", None])
def test_a_parquet_index_periods_and_categories_are_carried(name):
    frame = FRAME.assign(quarter=pd.period_range("2020Q1", periods=30, freq="Q"), plot=pd.Categorical([5, 900] * 15))
    frame.set_index(pd.Index(np.arange(30) ** 3, name=name)).to_parquet("d.parquet")
    is_the_plain_table("d.parquet")
    assert projected("d.parquet")[1].items() >= {"quarter": "2020Q2", "plot": "900"}.items()


def test_a_parquet_index_names_the_variables():
    FRAME.set_axis(NAMES).to_parquet("d.parquet")
    model = fitted("d.parquet", transpose=True)
    assert (model.columns, model.n_samples) == (tuple(NAMES), 3)


def test_a_folder_of_parts_is_one_table_in_order():
    frame = FRAME.assign(name=NAMES, year=np.arange(30) // 2 + 1)
    frame.to_parquet("parts", partition_cols=["year"], index=False)
    write("", "parts/_SUCCESS")
    is_the_plain_table("parts")
    assert [(row["name"], int(row["year"])) for row in projected("parts")] == list(zip(NAMES, frame.year, strict=True))
    write("", "parts/lost.parquet")
    assert "lost.parquet is empty" in pca("fit", "parts", status=1).stderr


@pytest.mark.parametrize("save", [lambda frame: frame.to_parquet("d"), lambda frame: write(as_npy(frame), "d")])
def test_a_marker_in_single_precision(save):
    save(FRAME.assign(a=FRAME.a.mask(FRAME.index == 3, -999.9)).astype("float32"))
    assert "--na=-999.9;" in pca("fit", "d", status=1).stderr
    assert fitted("d", na=-999.9, missing="drop").n_samples == 29


def test_odd_parquet_columns():
    far = pa.array([2**58] * 30, pa.timestamp("us"))
    zoned = pa.array([0] * 30, pa.timestamp("s", tz="Mars/Olympus"))
    pq.write_table(pa.table([*map(pa.array, MATRIX.T), far, zoned], names=["a", "a", "b", "far", "zoned"]), "d.parquet")
    is_the_plain_table("d.parquet")
    assert projected("d.parquet")[0]["far"].startswith("11103-")
    last = pa.array([datetime.datetime(9999, 12, 31)] * 30, pa.timestamp("us"))
    pq.write_table(
        pa.Table.from_pandas(FRAME).append_column("end", last), "d.parquet", use_deprecated_int96_timestamps=True
    )
    assert projected("d.parquet")[0]["end"] == "9999-12-31"


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_midnight_keeps_its_time_among_other_times(suffix):
    frame = FRAME.assign(when=pd.date_range("2024", periods=30, freq="h"), day=pd.date_range("2024", periods=30))
    (frame.to_parquet if suffix == "parquet" else frame.to_excel)(f"d.{suffix}", index=False)
    assert projected(f"d.{suffix}")[0].items() >= {"when": "2024-01-01 00:00:00", "day": "2024-01-01"}.items()


def test_npy_fields_with_several_values():
    records = np.zeros(30, [("name", "S4"), ("a", ">f8"), ("rest", "f8", 2)])
    records["name"], records["a"], records["rest"] = NAMES, MATRIX[:, 0], MATRIX[:, 1:]
    np.save("d.npy", records)
    is_the_plain_table("d.npy")


@pytest.mark.parametrize("title", [None, "Survey"])
def test_a_table_that_starts_in_column_b(title):
    book(data=[[title], [None, "n", *"abc"], *([None, i + 1, *row] for i, row in enumerate(LINES[1:]))]).save("d.xlsx")
    is_the_plain_table("d.xlsx")
    assert list(projected("d.xlsx")[0]) == ["n", "PC1"]
    lines = [[title], [None, None, *"abc"], *([None, name, *row] for name, row in zip(NAMES, LINES[1:], strict=True))]
    book(data=lines).save("d.xlsx")
    assert fitted("d.xlsx", transpose=True).columns == tuple(NAMES)
    lines[9][3] = "x"
    book(data=lines).save("d.xlsx")
    assert "data!D10" in pca("fit", "d.xlsx", status=1).stderr


def test_a_hidden_sheet_is_read_only_by_name_and_hidden_lines_are_told(caplog):
    workbook = book(lookup=LINES[:9], data=LINES)
    workbook["lookup"].sheet_state = "hidden"
    workbook["data"].row_dimensions[4].hidden = workbook["data"].column_dimensions["B"].hidden = True
    workbook.save("d.xlsx")
    is_the_plain_table("d.xlsx")
    assert "1 hidden row and 1 hidden column" in caplog.text
    is_the_plain_table("d.xlsx", sheet="*")
    assert fitted("d.xlsx", sheet="lookup").n_samples == 8


def test_sheets_stack():
    book(y2023=LINES[:11], y2024=[LINES[0], *LINES[11:]], other=LINES[:5]).save("d.xlsx")
    is_the_plain_table("d.xlsx", sheet=["y2023", "y2024"])
    sources = [row["source"] for row in projected("d.xlsx", "--sheet", "y*", "--source")]
    assert sources == ["d.xlsx#y2023"] * 10 + ["d.xlsx#y2024"] * 20
    assert "no table 'z*'" in pca("fit", "d.xlsx", "--sheet", "y*", "--sheet", "z*", status=1).stderr


def test_formulas_with_no_value_stop_only_where_they_would_be_analysed():
    lines = [[*"abc", "sum"], *([*row, f"=A{i}+B{i}"] for i, row in enumerate(LINES[1:], 2))]
    book(data=lines).save("bare.xlsx")
    with xlsxwriter.Workbook("zeros.xlsx") as workbook:
        sheet = workbook.add_worksheet("data")
        for i, line in enumerate(lines):
            sheet.write_row(i, 0, line)
    for path in ("bare.xlsx", "zeros.xlsx"):
        assert "data!D2 (column 'sum'): its formula has no stored value" in pca("fit", path, status=1).stderr
        is_the_plain_table(path, exclude="sum")


def test_a_merged_label_holds_for_all_its_rows():
    workbook = book(
        data=[["site", *"abc"], *([{0: "north", 15: "south"}.get(i), *row] for i, row in enumerate(LINES[1:]))]
    )
    workbook["data"].merge_cells("A2:A16")
    workbook["data"].merge_cells("A17:A31")
    workbook.save("d.xlsx")
    assert [row["site"] for row in projected("d.xlsx")] == ["north"] * 15 + ["south"] * 15


def test_stray_cells_beside_a_table_are_carried_and_one_far_off_is_named():
    workbook = book(data=LINES)
    workbook["data"]["D3"], workbook["data"]["D6"] = 1, 2
    workbook.save("d.xlsx")
    is_the_plain_table("d.xlsx")
    workbook["data"]["Z1048576"] = 1
    workbook.save("d.xlsx")
    assert "reaches Z1048576" in pca("fit", "d.xlsx", status=1).stderr


def test_a_workbook_with_backslashes_or_a_password():
    book(data=LINES).save("d.xlsx")
    with zipfile.ZipFile("d.xlsx") as parts:
        is_the_plain_table(zipped({name.replace("/", "\\"): parts.read(name) for name in parts.namelist()}))
    locked = write(b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "locked.xlsx")
    assert "password" in pca("fit", locked, status=1).stderr


def test_a_full_disk_under_a_workbook_is_named():
    FRAME.sample(3000, replace=True, random_state=0).to_csv("d.csv", index=False)
    limit = (20_000, 20_000)
    done = pca("project", "d.csv", "-o", "o.xlsx", status=1, preexec_fn=lambda: machine.resource.setrlimit(1, limit))
    assert "File too large" in done.stderr
    assert not Path("o.xlsx").exists()


@pytest.mark.parametrize("name", ["./iris.csv", "citations.csv", "licenses.csv"])
def test_a_zip_gives_the_table_that_it_holds(name):
    table = FRAME.to_csv(index=False)
    is_the_plain_table(zipped({name: table, "README.txt": "Read me."}))
    is_the_plain_table(zipped({"other.csv": table[:60], name: table}), sheet=name)
    with pytest.raises(PcaError, match="no table"):
        analyse(zipped({name: table}), sheet="absent.csv")


def test_arff_declares_categories_and_quotes_labels():
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n@attribute site1 {1,2}\n"
    rows = "".join(f"{a},{b},{c},{i % 2 + 1},'north west'\n" for i, (a, b, c) in enumerate(MATRIX))
    path = write(f"{head}@attribute name string\n@data\n{rows}")
    is_the_plain_table(path)
    assert projected(path)[0]["name"] == "north west"


def test_geo_metadata_with_a_line_break():
    table = FRAME.set_axis(pd.Index(NAMES, name="ID_REF")).to_csv(sep="\t")
    text = f'!Series_title\t"One\ntwo"\n!series_matrix_table_begin\n{table}!series_matrix_table_end\n'
    assert_close(fitted(write(text), transpose=True).explained_variance, svd(MATRIX.T)[0][:2])


@pytest.mark.parametrize("writer", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
def test_spss_stata_and_sas(writer):
    writer(FRAME.assign(code=[str(i**2) for i in range(30)]), "d", column_labels={"a": "Sleeps well"})
    is_the_plain_table("d")
    assert fitted("d").table("weights", names="label").index.tolist() == ["Sleeps well", "b", "c"]
    assert pca("fit", "-", stdin=Path("d").read_bytes()).stdout == pca("fit", "d").stdout


def test_spss_declares_missing_values_and_value_labels():
    frame = FRAME.assign(q1=[1, 2, 3, 4, 8] * 6, sex=[1, 2] * 15)
    labels = {"q1": {1: "never", 2: "seldom", 3: "often", 4: "always"}, "sex": {1: "male", 2: "female"}}
    pyreadstat.write_sav(frame, "d.zsav", compress=True, variable_value_labels=labels, missing_ranges={"q1": [8]})
    expected = frame[frame.q1 < 8][[*"abc", "q1"]].to_numpy()
    assert_close(fitted("d.zsav", missing="drop").explained_variance, svd(expected)[0])
    assert [row["sex"] for row in projected("d.zsav", "--missing", "drop")[:2]] == ["male", "female"]


def test_r_data_frames_and_matrices():
    frame = FRAME.assign(dose=pd.Categorical(["1", "50"] * 15)).set_axis(pd.Index(NAMES, dtype=object))
    rdata.write_rds("d.rds", frame)
    is_the_plain_table("d.rds")
    assert list(projected("d.rds")[0].items())[:2] == [("dose", "1"), ("", "g0")]
    rdata.write_rda("d.RData", {"frame": frame, "matrix": MATRIX, "note": "text"})
    assert "frame, matrix" in pca("fit", "d.RData", status=1).stderr
    is_the_plain_table("d.RData", sheet="matrix")
    FRAME.assign(name=NAMES).to_csv("d.csv", index=False)
    assert projected("d.csv", "--meta", "d.RData#frame")[1]["dose"] == "50"


def test_matlab_matrices():
    savemat("d.mat", {"x": MATRIX, "labels": np.arange(30), "note": "text"}, do_compression=True)
    is_the_plain_table("d.mat")
    savemat("d.mat", {"x": MATRIX[:5], "y": MATRIX})
    is_the_plain_table("d.mat", sheet="y")


@pytest.mark.parametrize(
    "save",
    [
        lambda: pyreadstat.write_sav(FRAME, "d"),
        lambda: savemat("d", {"x": MATRIX}, False),
        lambda: rdata.write_rds("d", MATRIX),
    ],
)
def test_a_table_too_large_for_the_memory_is_refused(save, monkeypatch):
    save()
    monkeypatch.setattr(machine, "memory_limit", lambda: 300e6 + 100)
    assert "Reading d needs" in pca("fit", "d", status=1).stderr


def test_a_missing_reader_gives_the_install_command(monkeypatch):
    pyreadstat.write_sav(FRAME, "d.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "pip install '.[stats]'" in pca("fit", "d.sav", status=1).stderr


def tar_archive():
    import tarfile

    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("d.csv"))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (FRAME.to_json(orient="records"), "JSON"),
        (FRAME.to_json(indent=2), "JSON"),
        (tar_archive(), "tar"),
        (b"CDF\x01\x00\x00", "NetCDF"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t5\n", "VCF"),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_a_known_format_is_refused_by_its_name(content, name):
    message = pca("fit", write(content), status=1).stderr
    assert name in message
    assert "encoding" not in message
