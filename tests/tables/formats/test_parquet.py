"""Parquet files and folders: the types of their columns, their indexes, and how their rows are cut into parts."""

import gzip
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Request
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats import parquet
from pca_cli.tables.formats.folders import parquet_parts
from pca_cli.tables.table import Pass
from tests.helpers import assert_close, write
from tests.tables.formats.reading import blocks_of, opened, texts_of, values_of

CLUSTER = "a cluster that is never contacted"
HOUR = 3600e6  # microseconds


def saved(columns, **options):
    pq.write_table(pa.table(columns), "d.parquet", **options)
    return "d.parquet"


def with_index(index, rows=6):
    """A file in groups of two rows, whose metadata describes this RangeIndex."""
    metadata = {"pandas": json.dumps({"index_columns": [{"kind": "range"} | index], "columns": []})}
    return saved(pa.table({"a": np.arange(rows) / 2}, metadata=metadata), row_group_size=2)


@pytest.mark.parametrize(
    ("array", "column_type", "storage", "text"),
    [
        (pa.array([7]), None, "numbers", "7"),
        (pa.array([0.1], pa.float32()), None, "numbers", "0.1"),
        (pa.array([Decimal("1.50")]), None, "numbers", "1.50"),
        (pa.array(["007"]), None, "text", "007"),
        (pa.array(["007"], pa.large_string()), None, "text", "007"),
        (pa.array(["007"]).dictionary_encode(), "group", "text", "007"),
        (pa.array([True]), "true/false", "truths", "True"),
        (pa.array([date(2024, 3, 1)]), "time", "times", "2024-03-01"),
        (pa.array([datetime(2024, 3, 1)]), "time", "times", "2024-03-01"),
        (pa.array([datetime(2024, 3, 1, 8, 30)]), "time", "times", "2024-03-01 08:30:00"),
        (pa.array([time(8, 30)]), "time", "text", "08:30:00"),
        (pa.array([timedelta(hours=2)]), "text", "text", "2:00:00"),
    ],
    ids=lambda value: str(value.type) if isinstance(value, pa.Array) else "",
)
def test_each_arrow_type_is_declared_and_shown(array, column_type, storage, text):
    table = opened(saved({"a": pa.concat_arrays([array, pa.nulls(1, array.type)])}))
    cells = table.head(0)
    assert (table.schema["a"].type, table.schema["a"].stored_type) == (column_type, array.type)
    assert (cells.storage, cells.texts) == (storage, [text, ""])
    assert table.schema.stored_as_text.tolist() == [text == "007"]
    assert (cells.arrow_strings is not None) == (text == "007" and column_type != "group")


def test_periods_are_times_and_not_the_integers_that_store_them():
    pd.DataFrame({"quarter": pd.PeriodIndex(["2020Q2", None], freq="Q")}).to_parquet("d.parquet")
    table = opened("d.parquet")
    assert texts_of(table, "quarter") == ["2020Q2", ""]
    assert (table.schema["quarter"].type, table.schema["quarter"].stored_type) == ("time", None)


def test_a_column_is_numeric_if_it_holds_any_number():
    columns = {"gaps": [1.5, None], "empty": pa.nulls(2, pa.float64()), "digits": ["1,5", "2"], "words": ["u", "v"]}
    table = opened(saved(columns))
    assert table.schema.numeric.tolist() == [True, False, True, False]
    assert_close(values_of(table), [[1.5, 1.5], [np.nan, 2]])


def test_the_given_decimal_mark_settles_an_ambiguous_cell():
    assert values_of(opened(saved({"a": ["1,234"]}), decimal=",")).item() == 1.234


def test_times_are_in_utc_with_the_offsets_of_their_zone():
    one_am = datetime(1970, 1, 1, 1)
    zones = {"plain": None, "tokyo": "Asia/Tokyo", "unknown": "Mars/Olympus"}
    columns = {name: pa.array([one_am], pa.timestamp("us", zone)) for name, zone in zones.items()}
    table = opened(saved(columns | {"text": ["1970-01-01T03:00:00+02:00"]}))
    cells = list(map(table.head_of, table.names))
    assert [column.times["day first"].item() for column in cells] == [HOUR] * 4
    assert [column.utc_offsets for column in cells] == [None, [9 * HOUR], None, [2 * HOUR]]
    assert table.head_of("unknown").texts[0].startswith("1970-01-01 01:00")


def test_a_date_is_its_midnight():
    assert opened(saved({"day": [date(1970, 1, 2)]})).head(0).times["day first"].item() == 24 * HOUR


def test_cells_are_taken_by_mask_or_by_position():
    cells = opened(saved({"a": list("uvw")})).head(0)
    assert cells.take(np.array([True, False, True])).texts == ["u", "w"]
    assert cells.take(np.array([2, 0])).texts == ["w", "u"]


def test_a_stored_index_names_the_rows():
    pd.DataFrame({"a": [1.5]}, pd.Index(["u"], name="site")).to_parquet("d.parquet")
    assert opened("d.parquet").schema.having(Role.ROW_NAMES) == ["site"]
    assert opened(saved({"a": [1.5], "__null_dask_index__": [0]})).schema.having(Role.ROW_NAMES) == [""]


@pytest.mark.parametrize(
    "index",
    [{"name": None, "stop": 6}, {"name": "a", "stop": 6}, {"name": "run", "stop": 9}],
    ids=["unnamed", "also a column", "stale"],
)
def test_a_range_index_that_adds_nothing_is_ignored(index):
    assert opened(with_index({"start": 0, "step": 1} | index)).names == ("a",)


@pytest.mark.parametrize("scheduler", [None, CLUSTER])
def test_rows_keep_their_numbers_and_their_index_across_row_groups(scheduler, monkeypatch):
    monkeypatch.setattr(parquet, "RANGE_BYTES", 1)
    table = opened(with_index({"name": "year", "start": 2000, "stop": 2030, "step": 5}))
    blocks = blocks_of(table, Request(["a", "year"]), scheduler=scheduler)
    assert [block.lines.tolist() for block in blocks] == [[1, 2], [3, 4], [5, 6]]
    assert np.vstack([block.values for block in blocks]).tolist() == [[i / 2, 2000 + 5 * i] for i in range(6)]


@pytest.mark.parametrize("scheduler", [None, CLUSTER])
@pytest.mark.parametrize(("index_name", "width"), [(None, 1), ("run", 2)])
def test_a_file_without_rows_gives_one_empty_block(scheduler, index_name, width):
    table = opened(with_index({"name": index_name, "start": 0, "stop": 0, "step": 1}, rows=0))
    (block,) = blocks_of(table, Request(table.names), scheduler=scheduler)
    assert block.values.shape == (0, width)


def test_small_row_groups_go_to_one_worker_together():
    table = opened(saved({"a": np.arange(6.0)}, row_group_size=2))
    assert len(list(table.parts(Request(["a"]), Pass(Threads(1), CLUSTER)))) == 1


def test_workers_cannot_read_a_compressed_file():
    path = write(gzip.compress(Path(saved({"a": [1.0]})).read_bytes()), "d.parquet.gz")
    with pytest.raises(UsageError, match="compressed or piped"):
        blocks_of(opened(path), Request(["a"]), scheduler=CLUSTER)


def test_progress_adds_up_to_the_size_of_the_file():
    path = saved({"a": np.arange(4.0)}, row_group_size=2)
    reports = []
    blocks_of(opened(path), Request(["a"]), advance=reports.append)
    assert reports == [Path(path).stat().st_size // 2] * 2


@pytest.mark.parametrize(("rows", "is_all_in_head"), [(100, True), (101, False)])
def test_a_file_knows_whether_its_first_rows_are_all_its_rows(rows, is_all_in_head, monkeypatch):
    monkeypatch.setattr(parquet, "HEAD_CELLS", 100)
    assert opened(saved({"a": np.ones(rows)})).outline.is_all_in_head == is_all_in_head


def touch(*paths, content="PAR1"):
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write(content, path)


def test_the_folders_of_a_part_give_the_values_of_columns():
    touch("t/site=a%20b/x/part-10", "t/site=a%20b/x/part-9", "t/site=__HIVE_DEFAULT_PARTITION__/p", "t/_temporary/p")
    touch("t/notes.txt", content="About")
    assert dict(parquet_parts("t")) == {
        "t/site=a%20b/x/part-9": {"site": "a b"},
        "t/site=a%20b/x/part-10": {"site": "a b"},
        "t/site=__HIVE_DEFAULT_PARTITION__/p": {"site": ""},
    }


def test_the_data_folder_of_an_iceberg_table_is_refused():
    touch("t/data/part.parquet", "t/metadata/v1.metadata.json")
    with pytest.raises(PcaError, match="Iceberg"):
        parquet_parts("t/data")
