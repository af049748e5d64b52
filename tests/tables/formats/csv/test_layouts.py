"""Each way of saving a table reads as the clean table does, or is refused by name."""

import bz2
import gzip
import lzma
import re

import numpy as np
import pytest
from xopen import xopen

from pca_cli.errors import PcaError
from pca_cli.tables.formats.csv import chunks
from pca_cli.tables.formats.csv import head as csv_head
from tests.helpers import analyse, assert_close, correlated, fitted, save, small_blocks, svd, write

ROWS = np.array(
    [[5.5, 120, 0.25], [3.25, 180, 0.5], [7.5, 150, 1.75], [1.5, 110, 0.75], [6.25, 190, 2.5], [4.5, 130, 1.25]]
)
LINES = [",".join(f"{value:g}" for value in row) for row in ROWS]
BODY = "".join(f"{line}\n" for line in LINES)
CLEAN = "p,q,r\n" + BODY
NAMED = "site,p,q,r\n" + "".join(f"s{i},{line}\n" for i, line in enumerate(LINES))
PQR, UNNAMED = ("p", "q", "r"), ("x1", "x2", "x3")


def each_row(template, header):
    return (
        header
        + "\n"
        + "".join(
            template.format(*row, line=line, i=i) + "\n" for i, (row, line) in enumerate(zip(ROWS, LINES, strict=True))
        )
    )


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "pipes with spaces": CLEAN.replace(",", " | "),
    "tabs": CLEAN.replace(",", "\t"),
    "single spaces": CLEAN.replace(",", " "),
    "aligned columns": each_row("{:8g}{:8g}{:8g}  ", "       p       q       r"),
    "spaces and tabs": each_row("{:g} \t{:g}  {:g}", "p q\tr"),
    "one doubled tab": CLEAN.replace(",", "\t").replace("7.5\t", "7.5\t\t"),
    "tabs, and labels that end in numbers": each_row("plot {i}\t{:g}\t{:g}\t{:g}", "plot name\tp\tq\tr"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_row('"{:g}","{:g}","{:g}"', "p,q,r").replace(".", ","),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "spaces before quoted cells": each_row('{line}, "a, b"', "p, q, r, note"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("0.75\n", "0.75\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "newlines in cells": each_row('"one\r\n""two"",\n",{line}', "note,p,q,r"),
    "inch marks": each_row('{i}" pipe,{line}', "part,p,q,r"),
    "title": "Soil survey\n\n" + CLEAN,
    "padded title": "Soil survey,,\n,,\n" + CLEAN,
    "metadata": "Operator,Lab 2\nSamples,6\nGain,1.5,dB\n\n" + CLEAN,
    "comments": "# made today, by hand, twice\n# 1,2,3\n" + CLEAN,
    "comment below the header": "p,q,r\n# checked\n" + BODY,
    "commented header": "# p,q,r\n" + BODY,
    "commented header between spaces": "# " + CLEAN.replace(",", " "),
    "labels that start with #": each_row("#{i} site,{line}", "site,p,q,r"),
    "header one short": each_row('"{i}",{line}', '"p","q","r"'),
    "trailing delimiter on the header": "p,q,r,\n" + BODY,
    "trailing delimiter on the rows": each_row("{line},", "p,q,r"),
    "trailing delimiters on both": CLEAN.replace("\n", ",,\n"),
    "trailing delimiter on one row": CLEAN.replace("1.75\n", "1.75,\n"),
    "units": "p,q,r\nkg,(mm),mg/L\n" + BODY,
    "units that are dashes": NAMED.replace("\n", "\n,-,-,-\n", 1),
    "group row above the header": "Soil,,Water\n" + CLEAN,
    "empty rows": CLEAN.replace("1.75\n", '1.75\n\n,,\n \n"","",""\n') + ",,\n\n",
    "totals": NAMED + "Grand Total,28.5,880,7\n,,,\n",
    "totals with the label among the numbers": CLEAN + "Total,880,7\n",
    "exponents": each_row("{:e},{:E},+{:g}", "p,q,r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "padded xz streams": b"".join(lzma.compress(line.encode()) + bytes(8) for line in CLEAN.splitlines(True)),
    "Qualtrics": "p,q,r\nHow old?,2,3\n" + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n" + BODY,
    "GEO": '!Series_title,"x"\n\n!Sample_taxid,1,2\n!Sample_n,3,4\n!series_matrix_table_begin\n'
    + CLEAN
    + "!series_matrix_table_end\n",
    "ARFF": "% soil\n@relation s\n@attribute p real\n@ATTRIBUTE 'q' real\n@attribute r real\n@attribute s {0,1}\n\n"
    + each_row("{line},1", "@data")
    + "%\n% end\n",
    "age bands": each_row("{line},<25", "p,q,r,age").replace("1.75,<25", "1.75,25-34"),
    "bz2": bz2.compress(CLEAN.encode()),
}
OTHER_NAMES = {
    "no header": (BODY, UNNAMED),
    "no header below a title": ("Soil survey\n" + BODY, UNNAMED),
    "years": ("2019,2020,2021\n" + BODY, ("2019", "2020", "2021")),
    "wavelengths": ("1100,1102.5,1105\n" + BODY, ("1100", "1102.5", "1105")),
    "0, 1, 2 beside an index": (each_row("{i},{line}", ",0,1,2"), ("0", "1", "2")),
    "duplicate names": ("p,p,p_2\n" + BODY, ("p", "p_3", "p_2")),
    "an empty name": ("p,,r\n" + BODY, ("p", "x2", "r")),
    "sodium": ("Na,K,Ca\n" + BODY, ("Na", "K", "Ca")),
    "aligned names with spaces": (
        each_row("{:g}   {:g}   {:g}", "dry mass   q   wet mass"),
        ("dry mass", "q", "wet mass"),
    ),
}
REFUSED = {
    "empty cell": (CLEAN.replace(",150,", ",,"), "line 4, column 'q'.*--missing"),
    "spreadsheet error": (CLEAN.replace("150", "#DIV/0!"), "line 4, column 'q'.*#DIV/0!.*--missing"),
    "text among numbers": (CLEAN.replace("150", "150g"), "line 4, column 'q': '150g'"),
    "text in the first row": (CLEAN.replace(LINES[0], "<1,<2,<3"), "line 2, column 'p': '<1'"),
    "text in the first row, no header": (BODY.replace("120", "12O"), "line 1, column 'x2'"),
    "True": (CLEAN.replace("150", "True"), "line 4"),
    "digits with an underscore": (CLEAN.replace("150", "1_50"), "line 4"),
    "NUL in a number": (CLEAN.replace("150", "1\x0050"), "line 4"),
    "infinity": (CLEAN.replace("150", "inf"), "line 4"),
    "overflow": (CLEAN.replace("150", "1e999"), "line 4"),
    "overflow in the square": (CLEAN.replace("150", "1e200"), "line 4.*limit"),
    "short row": (CLEAN.replace(",150", ""), "line 4 has 2 fields"),
    "short row before a text column": (each_row("{line},ok", "p,q,r,note").replace("1.75,ok", "1.75"), "line 4 has 3"),
    "short row among trailing delimiters": (each_row("{line},", "p,q,r").replace(",150", ""), "line 4 has 3"),
    "long row": (CLEAN.replace("150", "1,150"), "line 4 has 4 fields"),
    "long first row": (CLEAN.replace("120", "1,120"), "line 2 has 4 fields"),
    "short first row, no header": (BODY.replace(",120", ""), "line 1 has 2 fields"),
    "unclosed quote": (NAMED.replace("s2", '"s2'), "line 4: a quote"),
    "two stray quotes": (NAMED.replace("s1", '"s1').replace("s4", '"s4'), "line 3: a quote"),
    "ditto marks": (NAMED.replace("s1", '"').replace("s4", '"'), "line 3: a quote"),
    "footer": (CLEAN + "Source: a survey\n", "line 8.*footer"),
    "padded footer": (NAMED + "Source: a survey,,,\nsee the report,,,\n", "line 8.*footer"),
    "totals and means": (NAMED + "Total,28.5,880,7\nMean,4.75,146.67,1.1667\n", "line 9.*'Mean'"),
    "totals that are out of date": (NAMED + "Total,28.5,880,9\n", "line 8.*'Total'"),
    "unlabelled sums": (NAMED + ",28.5,880,7\n", "line 8.*sum of the others.*label it Total"),
    "below a limit": (CLEAN.replace("150", "<5"), "line 4, column 'q': '<5'.*--below-limit"),
    "all below a limit": (each_row("{line},≤0.05", "p,q,r,s"), "line 2, column 's'.*--below-limit"),
    "below an unknown limit": (CLEAN.replace("150", "<LOD"), "line 4.*what the limit is"),
    "mostly flagged numbers": (
        each_row("{line},1{i} d", "p,q,r,s").replace("10 d", "10"),
        "line 3, column 's': '11 d'.*flag",
    ),
    "only flagged numbers": (each_row("{line},1{i} b", "p,q,r,s"), "line 2, column 's': '10 b'.*flag"),
    "damaged second xz stream": (lzma.compress(CLEAN.encode()) + b"?" + lzma.compress(BODY.encode())[1:], "damaged"),
    "damaged second bz2 stream": (bz2.compress(CLEAN.encode()) + b"?" + bz2.compress(BODY.encode())[1:], "damaged"),
    "cut xz": (lzma.compress(CLEAN.encode())[:-9], "cut short"),
    "second table": (CLEAN + "\n" + CLEAN, "line 9.*second table"),
    "second table under years": (("2019,2020,2021\n" + BODY) * 2, "line 8 repeats the header"),
    "titled second table": (NAMED + ",,,\nLast year,,,\ns9,1,2,3\n", "line 9.*second table"),
    "larger second table": ("a,b\n1,2\n3,5\n\n" + CLEAN, "line 5: a second table.*--skip-rows 4"),
    "header of another width": ("p,q,r,s,t\n" + BODY, "line 1 has 5 names"),
    "header that lacks a name": ("p,q\n" + BODY, "line 1.*not a row name"),
    "thousands or decimals": ("p;q\n1,250;3\n7,500;4\n", "line 2, column 'p'.*--decimal"),
    "German thousands or decimals": ("p;q\n1.250;3\n750;4\n", "line 2, column 'p'.*--decimal"),
    "a comma among points": (CLEAN.replace(",", ";").replace("7.5", "7,5"), "line 4.*--decimal"),
    "percent among plain numbers": (CLEAN.replace("150", "15%"), "percent at data.csv, line 4.*unit"),
    "two currencies": ("p,q\n$5,1\n€7,2\n", "line 3.*unit"),
    "numbers marked as text": ("p,q,r\n'5,1,2\n'7,2,9\n", "line 2, column 'p'"),
    "Latin-1": (NAMED.replace("s2", "sé").encode("latin-1"), "line 4.*--encoding"),
    "UTF-16": (CLEAN.encode("utf-16"), "--encoding"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "data.csv.*cut short"),
    "empty": ("\n\n", "empty"),
    "one row": ("p,q\n1,2\n", "1 row"),
    "unknown delimiter": (CLEAN.replace(",", "!"), "0 columns.*--delimiter"),
}


def assert_reads_as_the_clean_table(path, names=PQR, **options):
    model = fitted(path, **options)
    assert model.columns == names
    assert_close(model.mean, ROWS.mean(axis=0))
    assert_close(model.explained_variance, svd(ROWS)[0])


@pytest.mark.parametrize("missing", ["error", "mean"])
@pytest.mark.parametrize("kind", VARIANTS)
def test_variant(kind, missing):
    assert_reads_as_the_clean_table(write(VARIANTS[kind]), missing=missing)


@pytest.mark.parametrize("kind", OTHER_NAMES)
def test_variant_with_other_names(kind):
    text, names = OTHER_NAMES[kind]
    assert_reads_as_the_clean_table(write(text), names)


@pytest.mark.parametrize("kind", REFUSED)
def test_refusal(kind):
    text, complaint = REFUSED[kind]
    with pytest.raises(PcaError, match=complaint):
        analyse(write(text))


@pytest.mark.parametrize("kind", [kind for kind in REFUSED if re.search("short|long|footer|quote|table", kind)])
def test_allowing_gaps_excuses_no_broken_row(kind):
    text, complaint = REFUSED[kind]
    with pytest.raises(PcaError, match=complaint):
        analyse(write(text), missing="drop")


def test_zstd():
    with xopen("data.zst", "w", threads=0) as file:
        file.write(CLEAN)
    assert_reads_as_the_clean_table("data.zst")
    with open("data.zst", "rb") as file:  # pzstd starts with a skippable frame
        assert_reads_as_the_clean_table(write(b"\x50\x2a\x4d\x18\x04\0\0\0abcd" + file.read()))


@pytest.mark.parametrize(("rule", "value"), [("half", 2.5), ("limit", 5), ("missing", 146)])
def test_below_a_limit(rule, value):
    model = fitted(write(CLEAN.replace("150", "< 5")), below_limit=rule, missing="mean")
    assert_close(model.mean[1], (730 + value) / 6)


def test_a_doubtful_point_is_refused_past_the_head_too():
    text = "p;q\n" + "750;3\n620;4\n" * 300 + "1.250;5\n"
    with small_blocks(500), pytest.raises(PcaError, match=r"line 602, column 'p'.*--decimal"):
        analyse(write(text))


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_encoding(encoding):
    assert_reads_as_the_clean_table(write(("温,q,r\n" + BODY).encode(encoding)), ("温", "q", "r"), encoding=encoding)


def test_overrides():
    text = 'an "odd title\n3!1!2\n' + BODY.replace(",", "!").replace(".", ",")
    assert_reads_as_the_clean_table(write(text), ("3", "1", "2"), skip_rows=1, header=True, delimiter="!", decimal=",")
    assert fitted(write("2019,2020,2021\n" + BODY), header=False).n_samples == 7


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (BODY, "line 1 holds numbers.*--header"),
        ("2019,2020,2021\n" + BODY, "line 1 holds numbers.*--no-header"),
        (VARIANTS["units"], "line 2 is taken for units"),
        (VARIANTS["totals"], "line 8.*total.*left out"),
        (each_row("{line},{i} kg", "p,q,r,mass"), "'mass'.*amounts"),
        ("a,b,c\n" + CLEAN, "line 2 is taken for the header.*--skip-rows 0"),
    ],
)
def test_a_guess_is_a_warning(text, warning, caplog):
    analyse(write(text), scale=True)
    (record,) = (record for record in caplog.records if record.levelname == "WARNING")
    assert re.search(warning, record.message)


def test_a_rising_first_row_like_the_others_is_data():
    assert fitted(write("1,2,3\n4,5,6\n7,8,10\n")).n_samples == 3


def test_years_in_step_are_a_header_even_over_numbers_of_their_size():
    assert fitted(write("area,2019,2020,2021\nA,1500,2100,1900\nB,2050,1800,2300\n")).n_samples == 2


def test_account_states_the_layout(caplog):
    analyse(write("Survey\n\n" + VARIANTS["decimal commas"]))
    assert "6 rows, separated by semicolons, decimal comma, header on line 3, 2 lines above skipped" in caplog.text


def test_several_files_in_any_layout_are_one_table():
    second = "R;P;Q\n" + "".join(f"{r};{p};{q}\n".replace(".", ",") for p, q, r in ROWS[2:])
    first = write("p,q,r\n" + "\n".join(LINES[:2]), "a.csv")
    model = fitted(first, write("p,q,r\n", "none.csv"), write(gzip.compress(second.encode()), "b.gz"))
    assert_close(model.explained_variance, svd(ROWS)[0])


@pytest.mark.parametrize(
    ("other", "complaint"), [("p,q\n1,2\n", "b.csv has no column named r"), (NAMED, "lacks: site")]
)
def test_files_with_other_columns_are_refused(other, complaint):
    with pytest.raises(PcaError, match=complaint):
        analyse(write(CLEAN), write(other, "b.csv"))


@pytest.mark.parametrize("width", [3, 200])
@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("fault", ["", "x", "1,2", "inf", '"', "7,5\n1", "\udcff"])
def test_a_fault_deep_in_the_file_has_its_true_line(width, labelled, fault):
    labels = {"note": ["two\nlines"] + ["one"] * 299} if labelled else {}
    with open(save(np.round(correlated(300, width), 2), **labels)) as file:
        lines = file.read().splitlines()
    lines[250] = lines[250].rsplit(",", 1)[0] + "," + fault
    path = write("\n".join(lines).encode(errors="surrogateescape"))
    with small_blocks(4000), pytest.raises(PcaError, match=r"line 251\b"):
        analyse(path)


def test_a_short_and_a_long_row_do_not_cancel_in_a_wide_table():
    with open(save(correlated(40, 200))) as file:
        lines = file.read().splitlines()
    lines[20:22] = lines[20].rsplit(",", 1)[0], lines[21] + ",1"
    with pytest.raises(PcaError, match="line 21 has 199 fields"):
        analyse(write("\n".join(lines)), missing="mean")


@pytest.mark.parametrize("text", [CLEAN + "1,2," + "9" * 9000, CLEAN + BODY * 9 + '1,2,"' + "9\n" * 9000, "x" * 9000])
def test_a_record_past_the_limit_is_refused(text, monkeypatch):
    for module in (chunks, csv_head):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 2000)
    with small_blocks(500, head=50), pytest.raises(PcaError, match=r"line \d+.*limit"):
        analyse(write(text))


def test_too_many_columns_are_refused():
    with pytest.raises(PcaError, match="2,000,001 columns, and the limit is 2,000,000"):
        analyse(write("1," * 2_000_000 + "1\n"))
