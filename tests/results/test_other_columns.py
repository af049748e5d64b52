"""A column that is copied beside the scores gets a type only if that type loses nothing."""

import pandas as pd
import pytest

from pca_cli import PcaError, fit
from pca_cli.results.other_columns import prepare_other_columns
from pca_cli.tables.scan import as_list
from tests.helpers import warnings_in
from tests.passes.measurements import as_file, measurements

# For each column: its cells, and the type that it gets in a Parquet file and in a workbook.
CASES = {
    "date": (["20240131", "20240201"], "times", "times"),
    "word": (["north", "south"], "text", "text"),
    "count": (["-3", ""], "integers", "integers"),
    "amount": (["1.5", "2"], "floats", "floats"),
    "long": (["1", str(10**15)], "integers", "text"),  # a spreadsheet keeps 15 digits
    "low": (["1", str(-(10**15))], "integers", "text"),
    "longer": (["1", str(2**64)], "text", "text"),
    "class": (["1", "2"], "integers", "integers"),
    "padded": (["007", "012"], "text", "text"),
    "flag": (["true", "FALSE"], "booleans", "booleans"),
    "answer": (["yes", "no"], "text", "text"),
    "day": (["2024-01-31", ""], "times", "times"),
    "zoned": (["2024-01-31T12:00+02:00", "2024-02-01T12:00+02:00"], "times", "text"),
    "clock": (["12:30", "13:45"], "text", "text"),
    "ambiguous": (["01/02/2024", "03/04/2024"], "text", "text"),
}


def fitted(other_columns, **options):
    return fit(as_file(measurements(**other_columns)), k=1, columns="a,b,c,d", **options)


def output_types(model, form):
    analysis = model.analysis
    return {column.name: column.written_as for column in prepare_other_columns(analysis, analysis.other_columns, form)}


def test_each_format_gets_the_types_that_it_can_hold(caplog):
    model = fitted({name: cells for name, (cells, _, _) in CASES.items()})
    assert set(output_types(model, "csv").values()) == {"text"}
    assert output_types(model, "parquet") == {name: type for name, (_, type, _) in CASES.items()}
    assert output_types(model, "xlsx") == {name: type for name, (_, _, type) in CASES.items()}
    assert not warnings_in(caplog, "written as text")


def test_typed_cells_keep_their_values():
    columns = {
        "long": [str(2**53 + 1), ""],
        "flag": ["true", ""],
        "zoned": CASES["zoned"][0],
        "amount": ["1.23456789", ""],
    }
    first, second = fitted(columns).project()[list(columns)][:2].to_dict("records")
    assert first == {"long": 2**53 + 1, "flag": True, "zoned": pd.Timestamp("2024-01-31 10:00Z"), "amount": 1.23456789}
    assert pd.isna([second["long"], second["flag"], second["amount"]]).all()


def test_groups_are_integers_only_if_they_are_plain_whole_numbers():
    columns = {"plain": ["1", "2"], "padded": ["01", "02"], "dose": ["0.5", "1"], "mixed": ["1", "x"]}
    types = output_types(fitted(columns, type=dict.fromkeys(columns, "group")), "parquet")
    assert types == {"plain": "integers", "padded": "text", "dose": "text", "mixed": "text"}


def mostly(cells, *others):
    return [*others, *cells * 24][:24]


def test_a_column_with_a_cell_of_the_wrong_kind_is_text_with_a_warning(caplog):
    assert output_types(fitted({"mass": mostly(["1.5", "2.5"], "1.5", "lost")}), "parquet") == {"mass": "text"}
    (warning,) = warnings_in(caplog, "written as text")
    assert "'mass' is written as text, since it has 1 cell that cannot be read as a number" in warning


def test_several_such_columns_share_one_warning(caplog):
    columns = {"mass": mostly(["1.5"], "2.5", "lost", "inf"), "day": mostly(["2024-01-31"], "2024-01-30", "soon")}
    assert set(output_types(fitted(columns), "parquet").values()) == {"text"}
    (warning,) = warnings_in(caplog, "written as text")
    assert "a number or time: 'mass' (2 cells), 'day' (1 cell)." in warning


def test_under_a_given_type_only_the_rows_that_are_kept_must_fit():
    columns = {"site": ["x", "y"], "mass": ["1.5", "lost"], "day": ["2024-01-31", "soon"]}
    types = {"mass": "number", "day": "time"}
    first = fitted(columns, type=types, where="site == 'x'").project().iloc[0]
    assert (first["mass"], first["day"]) == (1.5, pd.Timestamp("2024-01-31"))
    with pytest.raises(PcaError, match="line 3, column 'mass': 'lost'"):
        fitted(columns, type=types).project()


def test_a_typed_input_keeps_its_types_unless_the_user_or_the_format_says_otherwise():
    table = measurements(small=[1, 2], code=["1", "2"], given=["1", "2"])
    model = fit(table, k=1, columns="a,b,c,d", type={"given": "number"})
    assert output_types(model, "parquet") == {"small": "stored", "code": "stored", "given": "integers"}
    assert output_types(model, "xlsx") == {"small": "integers", "code": "text", "given": "integers"}


def test_a_column_whose_files_differ_in_its_type_is_typed_by_its_values():
    measurements(n=[1, 2], m=[1, 2]).to_parquet("a.parquet")
    measurements(n=[1.5, 2], m=[1, 2], seed=1).to_parquet("b.parquet")
    assert output_types(fit("a.parquet", "b.parquet", columns="a,b"), "parquet")["n"] == "floats"


def test_single_precision_is_widened_without_stray_digits():
    analysis = fit(measurements(dose=[0.1]).astype("float32"), k=1, columns="a,b").analysis
    (column,) = prepare_other_columns(analysis, ["dose"], "xlsx")
    (written,) = analysis.scan(["dose"], lambda block, rows: column.output(block), as_list).total
    assert set(written.flat) == {0.1}
