"""Finding the parts of a folder that holds one Parquet table, as Spark, Dask and pandas write it."""

from pathlib import Path
from urllib.parse import unquote

from pca_cli.errors import PcaError
from pca_cli.streams.sources import reading_errors
from pca_cli.wording import natural_order

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"  # stands for a missing value in a partition folder's name

# These formats keep the files of deleted rows, and only their log says which files are current.
# Each entry gives a glob that finds the log, the name of the format, and a way to export the table.
_VERSIONED_TABLES = (
    ("_delta_log", "a Delta Lake table", "deltalake's DeltaTable(path).to_pandas().to_parquet('table.parquet')"),
    (
        "metadata/*.metadata.json",
        "an Iceberg table",
        "PyIceberg's table.scan().to_pandas().to_parquet('table.parquet')",
    ),
    (".hoodie", "a Hudi table", "Spark's spark.read.format('hudi').load(path).write.parquet('table')"),
)


def parquet_parts(folder: str) -> list[tuple[str, dict[str, str]]]:
    """Return the path of each part in order, with the column values that its folders give, as in year=2024/."""
    with reading_errors(folder):
        _refuse_versioned_table(Path(folder))
        relative_paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
        files = [path for path in relative_paths if not any(name.startswith(("_", ".")) for name in path.parts)]
        parts = [path for path in files if _is_parquet(folder / path)]
    if not parts:
        raise PcaError(f"{folder} is a folder with no Parquet parts. Name its files, as in {Path(folder, '*.csv')}.")
    for path in files:
        if path.suffix in (".parquet", ".pq") and path not in parts:
            raise PcaError(f"{folder / path} is empty or damaged, so the table is incomplete. Write it again.")
    parts.sort(key=lambda path: natural_order(str(path)))
    return [(str(folder / path), _partition_values(path)) for path in parts]


def _refuse_versioned_table(folder: Path) -> None:
    """Refuse a folder that is a Delta Lake, Iceberg or Hudi table, contains one, or is a partition of one."""
    root = folder.resolve()
    while "=" in root.name:  # a partition folder, such as year=2024
        root = root.parent
    if root.name == "data":  # Iceberg keeps its parts there
        root = root.parent
    for log_pattern, kind, export in _VERSIONED_TABLES:
        if any(root.glob(log_pattern)) or any(folder.rglob(log_pattern)):
            raise PcaError(
                f"{folder} holds the files of {kind}, which pca does not read, since they can include deleted rows. "
                f"Export the table first, for example with {export}."
            )


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _partition_values(path: Path) -> dict[str, str]:
    """Return the column values that a part's folders give: {"year": "2024"} for year=2024/part-0.parquet."""
    pairs = (name.partition("=") for name in path.parent.parts)
    return {unquote(column): "" if value == HIVE_NULL else unquote(value) for column, equals, value in pairs if equals}
