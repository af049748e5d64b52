"""Choosing the writer for an output format."""

from pca_cli.settings.checks import require
from pca_cli.streams.writers.columns import Writer
from pca_cli.streams.writers.delimited import Delimited
from pca_cli.streams.writers.parquet import Parquet
from pca_cli.streams.writers.workbook import Workbook


def writer_for(form: str | None, verbatim: bool = False) -> Writer:
    """Return the writer for the format `form`. The default is CSV."""
    if form not in ("xlsx", "parquet"):
        return Delimited("\t" if form == "tsv" else ",", verbatim)
    require(not verbatim, f"--verbatim is for CSV and TSV. In .{form}, text is always written as it is.")
    return Workbook() if form == "xlsx" else Parquet()
