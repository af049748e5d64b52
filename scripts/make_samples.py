"""Write the files in sample_data/. Its README describes them."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import mmwrite
from scipy.sparse import coo_array
from sklearn import datasets

FOLDER = Path(__file__).parent.parent / "sample_data"
SENSORS = ["temperature", "pressure", "flow", "viscosity", "torque", "humidity"]


def line() -> pd.DataFrame:
    random = np.random.default_rng(1)
    x = random.uniform(0, 100, 100)
    return pd.DataFrame({"x": x, "y": 0.75 * x + 3 + random.normal(0, 10, 100)}).round(3)


def iris() -> pd.DataFrame:
    data = datasets.load_iris()
    frame = pd.DataFrame(data.data, columns=["sepal_length", "sepal_width", "petal_length", "petal_width"])
    return frame.assign(species=data.target_names[data.target])


def wine() -> pd.DataFrame:
    data = datasets.load_wine()
    frame = pd.DataFrame(data.data, columns=data.feature_names)
    frame = frame.rename(columns={"od280/od315_of_diluted_wines": "od280_od315"})
    return frame.assign(cultivar=np.array(["Barolo", "Grignolino", "Barbera"])[data.target])


def genes_and_samples() -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.default_rng(2)
    treated, second_batch = np.arange(12) >= 6, np.arange(12) % 2 == 1
    effects = random.normal(0, 1, (2, 400)) * (random.random((2, 400)) < 0.2) * [[1.4], [0.8]]
    level = random.normal(4, 1.6, 400) + np.c_[treated, second_batch] @ effects + random.normal(0, 0.2, (12, 400))
    names = [f"S{i + 1:02}" for i in range(12)]
    depth = np.c_[[0.4, 2.5, 3, 0.3, 1, 1.2, 2.8, 0.35, 0.45, 3.2, 1.1, 0.9]]
    genes = pd.DataFrame(random.poisson(depth * np.exp(level)).T, columns=names)
    genes.insert(0, "gene", [f"gene_{i + 1:03}" for i in range(400)])
    genes.insert(1, "symbol", [f"Sim{'abcdefghijklmnopqrst'[i % 20]}{i // 20 + 1}" for i in range(400)])
    samples = {
        "sample": names,
        "treatment": np.where(treated, "treated", "control"),
        "batch": np.where(second_batch, "B", "A"),
        "rna_quality": random.uniform(7, 10, 12).round(1),
    }
    return genes, pd.DataFrame(samples).iloc[random.permutation(12)]


def spectra() -> pd.DataFrame:
    random = np.random.default_rng(3)
    wavelengths = np.arange(400, 701, 3)
    peaks = np.exp(-(((wavelengths - np.c_[[470, 540, 630]]) / np.c_[[25, 35, 20]]) ** 2))
    amounts = random.uniform(0.1, 1, (40, 3)) * [1, 0.7, 0.4]
    absorbance = amounts @ peaks + random.normal(0, 0.02, (40, len(wavelengths)))
    frame = pd.DataFrame(absorbance.round(4), columns=[f"{wavelength}nm" for wavelength in wavelengths])
    frame.insert(0, "mixture", [f"M{i + 1:02}" for i in range(40)])
    return frame


def powders() -> pd.DataFrame:
    """The light that a powder scatters shifts and stretches its whole spectrum, and hides the one peak that varies."""
    random, wavelengths = np.random.default_rng(9), np.arange(1100, 1701, 5)
    peaks = np.exp(-(((wavelengths - np.c_[[1210, 1450, 1580]]) / np.c_[[50, 45, 70]]) ** 2))
    moisture = random.uniform(4, 12, 40).round(1)
    clean = np.c_[np.full(40, 0.5), moisture / 25, np.full(40, 0.7)] @ peaks + (wavelengths - 1100) / 3000
    absorbance = clean * random.normal(1, 0.2, (40, 1)) + random.normal(0.4, 0.12, (40, 1))
    frame = pd.DataFrame(
        (absorbance + random.normal(0, 0.002, clean.shape)).round(4), columns=[f"{nm}nm" for nm in wavelengths]
    )
    return pd.concat(
        [pd.DataFrame({"powder": [f"P{i + 1:02}" for i in range(40)], "moisture": moisture}), frame], axis=1
    )


def questionnaire() -> pd.DataFrame:
    """Twelve items on a scale of five, from three related traits. The fourth of each trait is worded in reverse."""
    random = np.random.default_rng(10)
    traits = random.multivariate_normal(np.zeros(3), 0.7 * np.eye(3) + 0.3, 300, method="cholesky")
    loadings = np.tile([0.85, 0.75, 0.65, -0.7], 3)
    answers = np.repeat(traits, 4, axis=1) * loadings + random.normal(size=(300, 12)) * np.sqrt(1 - loadings**2)
    items = [f"{trait}_{i}" for trait in ("calm", "social", "tidy") for i in range(1, 5)]
    frame = pd.DataFrame(np.clip(np.round(3 + 1.1 * answers), 1, 5).astype(int), columns=items)
    frame.insert(0, "respondent", [f"Q{i + 1:03}" for i in range(300)])
    return frame


def sediments() -> pd.DataFrame:
    """Percentages of six minerals, which add up to 100."""
    random, source = np.random.default_rng(11), np.arange(45) % 3
    typical = np.log([[55, 20, 12, 8, 4, 1], [50, 12, 25, 8, 2, 3], [52, 18, 14, 4, 10, 2]])
    amounts = np.exp(typical[source] + random.normal(0, 0.18, (45, 6)))
    minerals = ["quartz", "feldspar", "clay", "calcite", "mica", "oxides"]
    frame = pd.DataFrame((100 * amounts / amounts.sum(axis=1, keepdims=True)).round(2), columns=minerals)
    frame.insert(0, "core", [f"C{i + 1:02}" for i in range(45)])
    return frame.assign(setting=np.array(["river", "lake", "dune"])[source])


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """As a person would keep it: with a title, dates, a total, and a sheet of notes."""
    with pd.ExcelWriter(path, engine="xlsxwriter", date_format="yyyy-mm-dd") as book:
        book.book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        dated = table.copy()
        dated.insert(1, "day", pd.date_range("2024-03-01", periods=len(table)).date)
        dated.to_excel(book, sheet_name="Runs", startrow=2, index=False)
        book.sheets["Runs"].write(0, 0, "Simulated runs of line 2")
        book.sheets["Runs"].write_row(len(table) + 3, 0, ["Total", "", *table[SENSORS].sum().round(2)])
        book.book.add_worksheet("Notes").write(0, 0, "The pressure drifts over the last eight runs.")


def process(rows: int, seed: int, prefix: str) -> pd.DataFrame:
    """Six sensors that follow two hidden causes."""
    random = np.random.default_rng(seed)
    causes = np.array([[1, 0.8, 0.2, -0.9, 0.1, 0.6], [0.2, 0.5, 1, 0.3, -0.9, -0.7]])
    standard = random.normal(0, 1, (rows, 2)) @ causes + random.normal(0, 0.2, (rows, 6))
    frame = pd.DataFrame(standard * [3, 0.2, 8, 15, 2, 4] + [180, 4.5, 120, 300, 35, 45], columns=SENSORS).round(2)
    frame.insert(0, "run", [f"{prefix}{i + 1:03}" for i in range(rows)])
    return frame


def faulty_batch() -> pd.DataFrame:
    frame = process(40, 6, "T")
    frame.loc[32:, "pressure"] = (frame.loc[32:, "pressure"] + np.linspace(0.3, 0.6, 8)).round(2)
    return frame


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    holes = np.random.default_rng(7).random((len(frame), len(SENSORS))) < 0.08
    return frame.assign(**frame[SENSORS].mask(holes))


def yields() -> pd.DataFrame:
    """Nelson and Siegel's level, slope and curvature, each on a random walk. The newest day comes first."""
    random = np.random.default_rng(20)
    years = np.array([1 / 12, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 30])
    slope = (1 - np.exp(-0.6 * years)) / (0.6 * years)
    shapes = np.array([np.ones(len(years)), slope, slope - np.exp(-0.6 * years)])
    factors = np.array([4, -1, 0]) + np.cumsum(random.normal(0, [0.05, 0.04, 0.07], (250, 3)), axis=0)
    names = [f"{round(12 * term)} Mo" if term < 1 else f"{term:.0f} Yr" for term in years]
    frame = pd.DataFrame(factors @ shapes + random.normal(0, 0.003, (250, len(years))), columns=names).round(2)
    frame.insert(0, "Date", pd.bdate_range("2024-01-02", periods=250).strftime("%m/%d/%Y"))
    return frame[::-1]


def rivers() -> pd.DataFrame:
    random = np.random.default_rng(21)
    visits = pd.MultiIndex.from_product([["upper", "mill", "town", "mouth"], range(1, 13)], names=["site", "month"])
    load = np.repeat([0, 0.4, 1.2, 0.9], 12) + random.normal(0, 0.15, 48)
    warmth = -np.cos(np.tile(np.arange(12), 4) * np.pi / 6)
    effects = {
        "nitrate": (2, 0.8, -0.2),
        "phosphate": (0.1, 1, 0.2),
        "chloride": (20, 0.6, 0),
        "oxygen": (10, -0.2, -0.2),
    }
    columns = {
        name: usual * np.exp(by_load * load + by_warmth * warmth + random.normal(0, 0.08, 48))
        for name, (usual, by_load, by_warmth) in effects.items()
    }
    wide = pd.DataFrame(columns, index=visits).round(2).reset_index()
    return wide.melt(["site", "month"], var_name="parameter")


def lower_triangle(frame: pd.DataFrame) -> pd.DataFrame:
    correlations = frame.filter(regex=r"_\d$").corr().round(2)
    return correlations.where(np.tri(len(correlations), dtype=bool)).rename_axis("item").reset_index()


def write_cells(folder: Path) -> None:
    """Counts as 10x Genomics' software writes them, with the genes in rows."""
    random = np.random.default_rng(22)
    moves = random.normal(0, 1.2, (3, 200)) * (random.random((3, 200)) < 0.25)
    rates = np.exp(random.normal(-1.8, 1.2, 200) + moves[np.arange(150) % 3] + random.normal(0, 0.3, (150, 1)))
    folder.mkdir(exist_ok=True)
    mmwrite(folder / "matrix.mtx", coo_array(random.poisson(rates).T))
    (folder / "barcodes.tsv").write_text("".join(f"cell{i + 1:03}\n" for i in range(150)))
    (folder / "features.tsv").write_text("".join(f"G{j + 1:03}\tSim{j + 1}\tGene Expression\n" for j in range(200)))


if __name__ == "__main__":
    write_cells(FOLDER / "cells")
    genes, samples = genes_and_samples()
    tables = {
        "line": line(),
        "iris": iris(),
        "wine": wine(),
        "genes": genes,
        "samples": samples,
        "spectra": spectra(),
        "process": process(200, 4, "R"),
        "process_gaps": with_gaps(process(200, 4, "R")),
        "powders": powders(),
        "questionnaire": questionnaire(),
        "correlations": lower_triangle(questionnaire()),
        "yields": yields(),
        "rivers": rivers(),
        "sediments": sediments(),
        "monday": process(40, 5, "M"),
        "tuesday": faulty_batch(),
    }
    for name, table in tables.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, lineterminator="\n", float_format="%.10g")
    write_workbook(faulty_batch(), FOLDER / "runs.xlsx")
