"""What SPSS, Stata and SAS files declare: types, labels, dates and weights."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.stats_weights import spss_weight, stata_weight
from tests.helpers import assert_close, write
from tests.tables.formats.reading import opened, refusal, spare_memory, texts_of, values_of

FRAME = pd.DataFrame({"name": ["Ann", "Bob"], "a": [1.0, 2.0], "w": [3.0, 5.0]})


def patch(path, old, new):
    content = Path(path).read_bytes()
    assert old in content
    return write(content.replace(old, new, 1), path)


def test_stata_quarters_are_not_read_as_months():
    frame = pd.DataFrame(dict.fromkeys(["month", "quarter", "plain"], (1.0, 201.0, np.nan)))
    pyreadstat.write_dta(frame, "d", variable_format={"month": "%tm", "quarter": "%tq"})
    table = opened("d")
    assert texts_of(table, "month") == ["1960-02-01", "1976-10-01", ""]
    assert texts_of(table, "quarter") == ["1960-04-01", "2010-04-01", ""]
    assert texts_of(table, "plain") == ["1", "201", ""]


def test_years_and_impossible_dates_stay_numbers_but_are_not_measurements():
    frame = pd.DataFrame({"year": [2001.0, 2002.0], "day": [1.0, 9e9]})
    pyreadstat.write_dta(frame, "d", variable_format={"year": "%ty", "day": "%td"})
    table = opened("d")
    assert_close(values_of(table), frame.to_numpy())
    assert [table.schema[name].role for name in frame] == [Role.YEAR, Role.ID]


@pytest.mark.parametrize(("save", "second"), [(pyreadstat.write_sav, 86_400), (pyreadstat.write_xport, 1)])
def test_spss_counts_dates_in_seconds_and_sas_in_days(save, second):
    save(pd.DataFrame({"day": [second, 2.0 * second]}), "d", variable_format={"day": "DATE9"})
    expected = ["1582-10-15", "1582-10-16"] if save is pyreadstat.write_sav else ["1960-01-02", "1960-01-03"]
    assert texts_of(opened("d"), "day") == expected


def test_strings_are_text_and_a_label_is_optional():
    pyreadstat.write_sav(FRAME.assign(name=["01", "02"]), "d", column_labels={"a": "Age"})
    schema = opened("d").schema
    assert [(schema[name].type, schema[name].label) for name in FRAME] == [("text", ""), (None, "Age"), (None, "")]


def test_a_value_label_can_be_named_as_missing():
    pyreadstat.write_sav(FRAME, "d", variable_value_labels={"a": {1: "Yes", 2: "Refused"}})
    assert_close(values_of(opened("d", na="refused"), "a"), [[1], [np.nan]])


def test_stata_integers_with_gaps_are_numbers():
    pd.DataFrame({"n": pd.array([7, None], dtype="Int16")}).to_stata("d", write_index=False)
    assert opened("d").head_of("n").storage == "numbers"


def test_a_marker_matches_a_stata_float_and_a_double_keeps_its_digits():
    pd.DataFrame({"a": np.float32([-999.9, 1]), "b": [0.1, 1]}).to_stata("d", write_index=False)
    assert_close(values_of(opened("d", na="-999.9")), [[np.nan, 0.1], [1, 1]], rtol=0)


def test_text_in_another_encoding_asks_for_the_encoding():
    pyreadstat.write_xport(FRAME, "d")
    patch("d", b"Bob", "Zoé".encode("cp1252"))
    assert "encoding=" in refusal("d")
    assert texts_of(opened("d", encoding="cp1252"), "name") == ["Ann", "Zoé"]


def test_an_spss_file_that_states_the_wrong_encoding_asks_for_the_right_one():
    pyreadstat.write_sav(FRAME, "d")
    patch("d", b"Ann", "Åsa".encode("cp1252"))
    assert "encoding=" in refusal("d", encoding="ascii")
    assert "encoding=" in refusal("d", encoding="idna")  # Python knows it, and pyreadstat does not


@pytest.mark.parametrize("save", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
def test_a_file_that_is_cut_short_is_not_blamed_on_its_encoding(save):
    save(FRAME, "d")
    message = refusal(write(Path("d").read_bytes()[:-70], "d"))
    assert "cut short" in message
    assert "encoding" not in message


def test_more_cells_than_the_file_can_hold_are_damage():
    pyreadstat.write_dta(FRAME, "d")
    patch("d", b"<N>" + struct.pack("<I", 2), b"<N>" + struct.pack("<I", 10**7))
    assert "30,000,000 cells" in refusal("d")


def test_memory_is_checked_although_a_transport_file_does_not_state_its_rows():
    pyreadstat.write_xport(FRAME, "d")
    with spare_memory(100):
        assert "of memory" in refusal("d")


def spss_dictionary(byte_order, weight_record):
    """A header and the records of three variables: a string of two records, and two numbers."""

    def record(width, label=b"", missing_values=0):
        start = struct.pack(f"{byte_order}4i16x", 2, width, bool(label), missing_values)
        stored_label = struct.pack(f"{byte_order}i8s", len(label), label) if label else b""
        return start + stored_label + bytes(8 * abs(missing_values))

    header = struct.pack(f"{byte_order}64xi8xi96x", 2, weight_record)
    end = struct.pack(f"{byte_order}i28x", 999)
    return io.BytesIO(header + record(16, b"Names") + record(-1) + record(0, b"Age now", -3) + record(0) + end)


@pytest.mark.parametrize("byte_order", "<>")
def test_the_spss_weight_is_found_by_the_number_of_its_record(byte_order):
    weights = [spss_weight(spss_dictionary(byte_order, number), ["age", "w"]) for number in range(6)]
    assert weights == [None, None, None, "age", "w", None]


def test_an_spss_file_declares_its_weight():
    pyreadstat.write_sav(FRAME, "d")
    content = bytearray(Path("d").read_bytes())
    struct.pack_into("<i", content, 76, 3)
    assert opened(write(bytes(content), "d")).schema.having(Role.DECLARED_WEIGHTS) == ["w"]


def svyset(weight, name_bytes=33):
    return b"_dta".ljust(name_bytes, b"\0") + b"_svy_wvar".ljust(name_bytes, b"\0") + weight + b"\0"


@pytest.mark.parametrize("name_bytes", [33, 129], ids=["Stata 13", "Stata 14"])
def test_the_stata_weight_must_be_a_numeric_variable(name_bytes):
    assert stata_weight(io.BytesIO(svyset(b"w", name_bytes)), ["a", "w"], 3) == "w"
    assert stata_weight(io.BytesIO(svyset(b"name", name_bytes)), ["a", "w"], 3) is None


def test_the_stata_weight_is_found_after_the_metadata_of_many_columns():
    columns = 2000
    metadata = bytes(700 * columns)  # each has a name, a format, a label and the name of its value labels
    assert stata_weight(io.BytesIO(metadata + svyset(b"w")), ["w"], columns) == "w"


def test_a_stata_file_declares_its_weight():
    FRAME.to_stata("d", version=114, write_index=False)
    end_and_first_cell = bytes(5) + b"Ann"
    patch("d", end_and_first_cell, struct.pack("<bi", 1, len(svyset(b"w"))) + svyset(b"w") + end_and_first_cell)
    assert opened("d").schema.having(Role.DECLARED_WEIGHTS) == ["w"]
