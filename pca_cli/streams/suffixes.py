"""Choosing the output format from the suffix of a file's name."""

from pathlib import Path

from pca_cli.settings.checks import require

COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")
# The suffixes of each format that a command writes, with the usual one first. `plot` checks its own suffixes.
_SUFFIXES = {
    "csv": ("csv",),
    "tsv": ("tsv", "tab"),
    "xlsx": ("xlsx",),
    "parquet": ("parquet", "pq"),
    "json": ("json",),
    "markdown": ("md", "markdown"),
    "html": ("html", "htm"),
    "latex": ("tex", "latex"),
}
_FORMATS = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes}
# Well-known formats that these commands cannot write. Such a suffix is refused, so that no file has a misleading name.
_OTHER_SUFFIXES = {
    "spreadsheets": "xls xlsm xlsb xltx ods fods numbers",
    "statistics packages": "rds rda rdata qs fst sav zsav por dta sas7bdat xpt jmp mat arff jld2",
    "arrays": "npy npz h5 hdf hdf5 h5ad h5mu h5seurat loom zarr mtx nc fits biom gct",
    "tables and databases": "feather arrow arrows ipc orc avro dbf db sqlite sqlite3 duckdb mdb accdb sql",
    "serialised objects": "pkl pickle joblib onnx pmml pt pth safetensors jsonl ndjson geojson xml yaml yml toml",
    "documents": "doc docx odt rtf ppt pptx odp epub ipynb rmd qmd rst typ",
    "images": "png svg svgz pdf eps ps pgf tif tiff jpg jpeg gif bmp webp avif heic emf wmf",
    "archives": "zip tar tgz 7z rar lz4 lzma br",
}
_KNOWN_SUFFIXES = {*_FORMATS, *" ".join(_OTHER_SUFFIXES.values()).split()}


def format_of(path: str | None, command: str, *writable: str) -> str | None:
    """Return the format that `path` names under any compression suffix, or None if it names no known format.

    A known format that is not in `writable` is a usage error.
    """
    name = Path((path or "").lower())
    suffix = Path(name.stem if name.suffix in COMPRESSED_SUFFIXES else name).suffix[1:]
    if suffix not in _KNOWN_SUFFIXES:
        return None
    choices = ", ".join(f".{_SUFFIXES[form][0]}" for form in writable)
    require(_FORMATS.get(suffix) in writable, f"{command} cannot write .{suffix}. End the name with one of: {choices}.")
    return _FORMATS[suffix]
