"""A folder that is one table: Parquet parts, as Spark, Dask and pandas write them."""

from pathlib import Path
from urllib.parse import unquote

from pca_cli.errors import PcaError
from pca_cli.streams.sources import reading_errors
from pca_cli.wording import natural_order


def parquet_parts(folder: str) -> list[tuple[str, dict[str, str]]]:
    """Each part in order, with the columns that its own folders give, as in year=2024/."""
    with reading_errors(folder):
        inside = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
        files = [path for path in inside if not any(name.startswith(("_", ".")) for name in path.parts)]
        parts = [path for path in files if _is_parquet(folder / path)]
    if not parts:
        raise PcaError(f"{folder} is a folder with no Parquet parts. Name its files, as in {Path(folder, '*.csv')}.")
    for path in files:
        if path.suffix in (".parquet", ".pq") and path not in parts:
            raise PcaError(f"{folder / path} is empty or damaged, so the table is not whole. Write it again.")
    parts.sort(key=lambda path: natural_order(str(path)))
    return [(str(folder / path), _partition(path)) for path in parts]


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _partition(path: Path) -> dict[str, str]:
    pairs = (name.partition("=") for name in path.parent.parts)
    return {unquote(column): unquote(value) for column, equals, value in pairs if equals}
