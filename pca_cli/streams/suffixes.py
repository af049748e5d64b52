"""What the suffix of an output says."""

from pathlib import Path

from pca_cli.settings.checks import require

COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")
_FORMATS = {
    **{name: name for name in ("csv", "tsv", "xlsx", "parquet", "json", "html", "png", "svg", "pdf")},
    "tab": "tsv",
    "pq": "parquet",
    "md": "markdown",
    "markdown": "markdown",
    "htm": "html",
}
_NEVER_WRITTEN = {"xls", "xlsm", "xlsb", "ods", "npy", "npz", "zip", "feather", "arrow", "h5", "hdf5", "pkl", "rds"}
_NEVER_WRITTEN |= {"sav", "dta", "jpg", "jpeg", "docx", "jsonl", "xml"}


def format_of(path: str | None, command: str, *writable: str) -> str | None:
    """None if the name says nothing. Any compression suffix is looked under."""
    name = Path((path or "").lower())
    suffix = Path(name.stem if name.suffix in COMPRESSED_SUFFIXES else name).suffix[1:]
    if suffix not in _FORMATS and suffix not in _NEVER_WRITTEN:
        return None
    choices = ", ".join(f".{'md' if form == 'markdown' else form}" for form in writable)
    require(_FORMATS.get(suffix) in writable, f"{command} cannot write .{suffix}. End the name with one of: {choices}.")
    return _FORMATS[suffix]
