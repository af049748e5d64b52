"""What is timed."""

from dataclasses import dataclass

TALL, WIDE, MEDIUM, COUNTS = (1_000_000, 50), (500, 20_000), (200_000, 50), (2500, 2000, "counts")
GENES = (60_000, 200, "genes")
TIMED = (500_000, 40, "timed")
EIGH = "--solver covariance_eigh"
REMOVE = "--remove level"


@dataclass(frozen=True)
class Case:
    name: str
    data: tuple[int, int, str]
    options: str = "-k 10"
    a_options: str | None = None  # if they are not the same
    has_b: bool = False
    command: str = "fit"
    output: str = ""  # its suffix


AGAINST_PEERS = [
    Case("150 × 12", (150, 12, "plain"), has_b=True),
    Case("1,000,000 × 50", (*TALL, "plain"), has_b=True),
    Case("The same as Parquet", (*TALL, "parquet")),
    Case("The same, `project`", (*TALL, "plain"), has_b=True, command="project", output=".csv"),
    Case("The same, `--where`", (*TALL, "plain"), "--where 'v0 > v1'"),
    Case("The same, `--set`", (*TALL, "plain"), "--set 'x = v0 * v1 / 100'"),
    Case("500,000 × 40 with a time and a site, `--diff`", TIMED, "--diff time"),
    Case("The same, `--remove`", TIMED, "--remove site"),
    Case("The same, `--by` with a mean", TIMED, "--by site --aggregate mean"),
    Case("100,000 × 20 in long form, `--pivot`", (100_000, 20, "long"), "--by sample --pivot variable=value"),
    Case("100,000 × 40, `--clusters`", (100_000, 40, "plain"), "-k 6 --clusters 5", command="project", output=".tsv"),
    Case("The same, `--append`", (100_000, 40, "plain"), "--append", command="project", output=".tsv"),
    Case("300,000 × 40, `project --append`", (300_000, 40, "plain"), "--append", command="project", output=".csv"),
    Case("100,000 × 20, `--remove` with 1,000 levels", (100_000, 20, "more-levels"), REMOVE, f"{REMOVE} --group-means"),
    Case(
        "The same `--remove` with 5% missing",
        (100_000, 20, "levels-and-gaps"),
        f"{REMOVE} --missing mean",
        f"{REMOVE} --missing mean --group-means",
    ),
    Case("150,000 rows with 300 levels, `--categorical`", (150_000, 2, "levels"), "--categorical level"),
    Case("The same with 1,000 levels", (150_000, 2, "more-levels"), "--categorical level"),
    Case("100,000 × 40 from SPSS", (100_000, 40, "spss")),
    Case("The same from Stata", (100_000, 40, "stata")),
    Case("The same from R", (100_000, 40, "r")),
    Case("The same from MATLAB", (100_000, 40, "matlab")),
    Case("5,000 × 20,000 counts from Matrix Market", (5000, 20_000, "market")),
    Case("50,000 × 784", (50_000, 784, "plain"), has_b=True),
    Case("500 × 20,000", (*WIDE, "plain"), has_b=True),
    Case("6,000 × 5,000", (6000, 5000, "plain")),
    Case("The same, `-k 50`", (6000, 5000, "plain"), "-k 50"),
    Case("The same, against an exact A", (6000, 5000, "plain"), "-k 50", f"-k 50 {EIGH}"),
    Case("60,000 genes × 200, `--transpose`", GENES, "--transpose"),
    Case("The same, `compare-sklearn`", GENES, "--transpose", "--transpose --solver full", command="compare-sklearn"),
    Case("2,000 files of 100 × 50", (*MEDIUM, "many")),
    Case("200,000 × 50 with blank lines", (*MEDIUM, "spaced")),
    Case("200,000 × 50 with notes that span lines", (*MEDIUM, "notes")),
    Case("200,000 × 50 with one `$` column", (*MEDIUM, "dollars")),
    Case('200,000 × 50 of `"1,234.56"`', (*MEDIUM, "thousands")),
    Case('50,000 × 50 of `"$(1,234.56)"`', (50_000, 50, "accounts")),
    Case("200,000 × 50 with 5% missing, `--missing mean`", (*MEDIUM, "gaps"), "--missing mean"),
    Case("The same, `--missing iterative`", (*MEDIUM, "gaps"), "-k 10 --missing iterative"),
    Case("20,000 × 50, `plot`", (20_000, 50, "plain"), command="plot", output=".png"),
    Case("The same, `project` to xlsx", (20_000, 50, "plain"), command="project", output=".xlsx"),
    Case("The same, from xlsx", (20_000, 50, "workbook")),
    Case("2,500 × 2,000 counts, `--scale -k auto`", COUNTS, "--scale -k auto", "--scale"),
    Case("The same, `-k 500`", COUNTS, "-k 500", f"-k 500 {EIGH}"),
    Case("The same, `--scale --variance 0.99`", COUNTS, "--scale --variance 0.99", f"--scale --variance 0.99 {EIGH}"),
    Case("2,500 × 2,000 with 30 strong factors, `-k 400`", (2500, 2000, "factors"), "-k 400", f"-k 400 {EIGH}"),
]

CELLS = (50_000, 20_000)
ALL_GENES = "--transform total:10000,log1p -k 20"
TOP_GENES = "--transform total:10000,log1p --top 2000 --scale -k 50"
# The style of the file, our options, and the script in single_cell.py.
SINGLE_CELL = {
    "2,000 genes, against scanpy's default": ("cells", TOP_GENES, "scanpy"),
    "The same, against scanpy with `covariance_eigh`": ("cells", TOP_GENES, "covariance_eigh"),
    "All genes, against scikit-learn's sparse `PCA`": ("cells", ALL_GENES, "sklearn"),
    "The same from `.npz`": ("npz", ALL_GENES, "sklearn"),
}

IN_MEMORY = [(150, 12, 2), (20_000, 50, 10), (*TALL, 10), (*WIDE, 10)]  # rows, columns and k
PYTHON_JOBS = [(50_000, 40, "timed"), TIMED]

# Each is run at a usual size and at ten times it. A word in capitals is a file of that style.
USUAL_SHAPES = {
    "study": (30_000, 40),
    "gzip": (30_000, 40),
    "samples": (30_000, 40),
    "genes": (6000, 96),
    "cells": (5000, 20_000),
    "counts": (10_000, 20),
    "plain": (600, 500),
}
OPTIONS = [
    "fit STUDY -k 6 --updatable -o model.json",
    "fit STUDY --update model.json --accept repeats",
    "fit GZIP",
    "fit STUDY --scale -k cv --rotate promax",
    "fit STUDY --row-weights w",
    "fit STUDY --categorical site",
    "fit STUDY --exclude w --transform snv,savgol:7:2:1",
    "fit STUDY --drop-rows 's1*'",
    "fit STUDY -k 6 --robust",
    "project STUDY -m model.json --explain 3 -o out.csv",
    "project STUDY -m model.json --reconstruct -o out.parquet",
    "project STUDY -m model.json --meta SAMPLES -o out.csv.gz",
    "project STUDY -k 6 --clusters 5 --quantiles 5 --append -o out.csv",
    "components STUDY --show tests",
    "components STUDY --scale -k 6 --rotate oblimin --show paper",
    "plot STUDY --kind matrix -o out.png",
    "plot STUDY --pcs 1 --x site -o out.png",
    "plot STUDY --kind biplot --color site -o out.png",
    "plot STUDY -m model.json --kind control -o out.png",
    "report STUDY -o out.html",
    "compare-sklearn STUDY",
    "fit STUDY --by site --aggregate median",
    "project STUDY -m model.json --summary summary.json -o out.csv",
    "plot STUDY --kind 3d -o out.png",
    "fit PLAIN -k 100 --rotate varimax",
    "fit COUNTS --transform vst",
    f"fit CELLS {TOP_GENES} -o cells.json",
    "project CELLS -m cells.json -o out.parquet",
    "plot CELLS -m cells.json -o out.png",
    "report CELLS -m cells.json -o out.html",
    "fit GENES --transpose --transform vst --top 500",
    "components GENES --transpose --show loadings -o out.csv",
    "project GENES --transpose -k 3 --reconstruct -o out.csv",
    "report GENES --transpose -o out.html",
]
