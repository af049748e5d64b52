"""Write the files in sample_data/. Its README describes them."""

from pathlib import Path

import numpy as np
import pandas as pd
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
    level = random.normal(5, 1.2, 400) + np.c_[treated, second_batch] @ effects + random.normal(0, 0.2, (12, 400))
    names = [f"S{i + 1:02}" for i in range(12)]
    genes = pd.DataFrame(random.poisson(np.exp(level)).T, columns=names)
    genes.insert(0, "gene", [f"gene_{i + 1:03}" for i in range(400)])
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


if __name__ == "__main__":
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
        "monday": process(40, 5, "M"),
        "tuesday": faulty_batch(),
    }
    for name, table in tables.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, lineterminator="\n", float_format="%.10g")
