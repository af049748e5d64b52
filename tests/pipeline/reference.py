"""The pipeline that the pages under docs/ describe, in plain pandas and NumPy.

Nothing here comes from `pca_cli`, so the two can agree only if both follow the documentation.
Options are the keywords of `pca_cli.fit`, with a list wherever an option takes several values.
Every table names its rows in the column `sample`.

The documentation leaves a few details open. A comment that starts with "Undocumented" marks each choice made here.
"""

from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

# These columns hold whole numbers, but their names say that they are not measurements.
CODES = ["patient_id", "batch", "visit_date", "run_date"]

# Each expression is written twice, as `pca` reads it and in pandas, so that the reference needs no parser.
CONDITIONS = {
    "age >= 30": lambda t: t.age >= 30,
    "dose * 2 < 9 or age > 60": lambda t: (t.dose * 2 < 9) | (t.age > 60),
    "batch != 2": lambda t: t.batch != 2,
    "zinc > 12": lambda t: t.zinc > 12,
    "iron != 20": lambda t: t.iron.notna() & (t.iron != 20),  # A missing value makes any comparison false.
    "not missing(lead)": lambda t: t.lead.notna(),
    "site != 'north_a'": lambda t: t.site != "north_a",
    "site in ('north_a', 'south_a', 'south_b')": lambda t: t.site.isin(["north_a", "south_a", "south_b"]),
    "not (treatment == 'low' and site == 'south_b')": lambda t: ~((t.treatment == "low") & (t.site == "south_b")),
    "day >= '2024-02-01'": lambda t: pd.to_datetime(t.day) >= "2024-02-01",
    "day > '2024-01-10' and day <= '2024-06-15'": lambda t: pd.to_datetime(t.day).between("2024-01-11", "2024-06-15"),
    "visit_date >= 20240201": lambda t: t.visit_date >= 20240201,
    "visit_date < '2024-06-01'": lambda t: t.visit_date < 20240601,
}
FORMULAS = {
    "ratio=zinc/iron": lambda t: t.zinc / t.iron,
    "iron=sqrt(iron) + 1": lambda t: np.sqrt(t.iron) + 1,
    "load=log1p(`free copper` ** 2 + lead)": lambda t: np.log1p(t["free copper"] ** 2 + t.lead),
    "rich=zinc > lead": lambda t: (t.zinc > t.lead).astype(float),
    "value=value * 2 + 1": lambda t: t.value * 2 + 1,
    "coast=part(site, '_', 1)": lambda t: t.site.str.split("_").str[0],
}


class Reference:
    """A fit of `table`, with its results as pandas objects that are labelled by column and by sample."""

    def __init__(self, table, options, meta=None):
        self.options = options
        self.meta = meta
        rows = self._shape(table, filtered=True)
        # Undocumented: a pivot's other columns of numbers are carried.
        self.inputs = self._choose_inputs(rows[self._pivot_keys(table)] if "pivot" in options else rows)
        self.steps = []
        self._learn_steps(rows)
        self._learn_components(rows)
        self.scores = self._score(rows)

    def score_new_rows(self, table):
        """Score rows as a saved model does, which remembers everything but the filters."""
        return self._score(self._shape(table, filtered=False))

    def _listed(self, *names):
        """Gather the values of some options in one list."""
        values = [self.options.get(name, []) for name in names]
        return [item for value in values for item in (value if isinstance(value, list) else [value])]

    def _shape(self, table, filtered):
        """Join, compute, filter and group, which leaves one row for each sample."""
        if self.meta is not None:
            table = table.merge(self.meta, on="sample", how="left")
        for formula in self._listed("set"):
            table = table.assign(**{formula.partition("=")[0]: FORMULAS[formula]})
        if filtered:
            table = self._filter(table)
        if "by" in self.options:
            return self._group(table)
        return table.set_index("sample")

    def _filter(self, table):
        for condition in self._listed("where"):
            table = table[CONDITIONS[condition](table)]
        if "rows" in self.options:
            table = table[table["sample"].isin(matching(table["sample"], self.options["rows"]))]
        return table[~table["sample"].isin(matching(table["sample"], self._listed("drop_rows")))]

    def _group(self, table):
        how = self.options.get("aggregate", "mean")
        groups = table.groupby("sample", sort=False)
        if "pivot" in self.options:
            key, value = self.options["pivot"].split("=")
            pairs = aggregate(table.groupby(["sample", key])[value], how)
            values = pairs.unstack(fill_value=0 if how == "sum" else np.nan)
        else:
            values = aggregate(groups[self._choose_inputs(table)], how)
        # Undocumented: a column with another role, such as a weight, stays as it is and is not summed.
        constant = [name for name, counts in groups.nunique().items() if counts.max() == 1 and name not in values]
        return groups[constant].first().join(values)

    def _pivot_keys(self, table):
        return table[self.options["pivot"].partition("=")[0]].unique()

    def _choose_inputs(self, table):
        """Name the columns of numbers that are analysed."""
        if "columns" in self.options:
            names = matching(table.columns, self.options["columns"])
        else:
            other_columns = CODES if self.meta is None else [*CODES, *self.meta.columns]
            names = [name for name in table.select_dtypes("number") if name not in other_columns]
        with_other_roles = self._listed("exclude", "remove", "protect", "row_weights", "categorical", "diff")
        return [name for name in names if name not in with_other_roles]

    def _learn_steps(self, rows):
        """Let each step learn from what the steps before it give."""
        for name in self._listed("transform"):
            self.steps.append(transform(name, *self._values_to_learn_from(rows)))
        if "diff" in self.options:
            self.steps.append(differences(self.options["diff"]))
        if "remove" in self.options:
            removed, protected = self._listed("remove"), self._listed("protect")
            self.steps.append(removal(removed, protected, rows, *self._values_to_learn_from(rows)))
        if "top" in self.options:
            self.steps.append(top(self.options["top"], *self._values_to_learn_from(rows)))
        if "categorical" in self.options:
            self.steps.append(indicators(self._listed("categorical"), rows.loc[self._fitted_values(rows)[0].index]))

    def _prepare(self, rows):
        values = rows[self.inputs].astype(float)
        for step in self.steps:
            values = step(values, rows)
        return values

    def _values_to_learn_from(self, rows):
        # Undocumented: until --top has chosen the columns, a row with gaps still counts if it has any values.
        return self._fitted_values(rows, drop_if_missing="all" if "top" in self.options else "any")

    def _fitted_values(self, rows, drop_if_missing="any"):
        """Give the prepared values of the rows that count in the fit, and the weights of those rows."""
        values = self._prepare(rows)
        if self.options.get("missing") == "drop":
            values = values.dropna(how=drop_if_missing)
        weights = rows[self.options["row_weights"]] if "row_weights" in self.options else pd.Series(1.0, rows.index)
        values = values[weights[values.index] > 0]
        return values, weights[values.index]

    def _learn_components(self, rows):
        values, weights = self._fitted_values(rows)
        self.mean = mean(values, weights)
        values = values.fillna(self.mean)
        self.scale = self._choose_scale(values, weights)
        matrix = covariance(values / self.scale, weights)
        variances, vectors = np.linalg.eigh(matrix)
        variances, vectors = variances[::-1], vectors[:, ::-1]
        shares = variances / variances.sum()
        k = self._choose_k(shares)
        self.variances, self.shares = variances[:k], shares[:k]
        components = pd.DataFrame(vectors[:, :k], values.columns, [f"PC{i + 1}" for i in range(k)])
        self.components = components.apply(with_largest_weight_positive)
        for name in self._listed("flip"):
            self.components[name] *= -1

    def _choose_scale(self, values, weights):
        if not self.options.get("scale") and "categorical" not in self.options:
            return pd.Series(1.0, values.columns)
        scale = np.sqrt(variance(values, weights))
        # The indicator of a level with share p is divided by √(p·n / (n − 1)).
        levels = [name for name in values if "=" in name]
        scale[levels] = np.sqrt(self.mean[levels] * correction(weights))
        return scale

    def _choose_k(self, shares):
        if "variance" in self.options:
            return 1 + np.count_nonzero(shares.cumsum() < self.options["variance"])
        rank = np.count_nonzero(shares > 1e-13)
        return min(self.options.get("k", 10), rank)

    def _score(self, rows):
        values = self._prepare(rows)
        if self.options.get("missing") == "mean":
            values = values.fillna(self.mean)
        return (((values - self.mean) / self.scale) @ self.components).reindex(rows.index)


def matching(names, patterns):
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def aggregate(groups, how):
    """Combine the values that are there. A group with none stays missing, also under `sum`."""
    return groups.agg(how).where(groups.count() > 0)


def with_largest_weight_positive(component):
    """Settle the sign. Among weights of nearly the same size, the first name in sort order decides."""
    sizes = component.abs()
    largest = min(component.index[sizes >= sizes.max() - 1e-6])
    return component * np.sign(component[largest])


# Weighted moments, as R's cov.wt has them. A mean or a variance is that of the cells that are there.


def mean(values, weights):
    return values.mul(weights, axis=0).sum() / values.notna().mul(weights, axis=0).sum()


def correction(weights):
    """With equal weights, this is n / (n − 1)."""
    shares = weights / weights.sum()
    return 1 / (1 - (shares**2).sum())


def covariance(values, weights):
    centred = (values - mean(values, weights)).to_numpy()
    shares = (weights / weights.sum()).to_numpy()
    return (centred.T * shares) @ centred * correction(weights)


def variance(values, weights):
    def of_column(column):
        cells = column.dropna()
        return np.cov(cells, aweights=weights[cells.index]).item()

    return values.apply(of_column)


# Each function below returns a step. A step takes the values and the table's rows, and gives new values.


def transform(name, fitted, weights):
    def shares(x):
        return x.div(x.sum(axis=1, skipna=False), axis=0)

    def centred(x):
        return x.sub(x.mean(axis=1, skipna=False), axis=0)

    if name == "pareto":
        deviations = np.sqrt(variance(fitted, weights))
        return lambda values, rows: values / np.sqrt(deviations)
    formula = {
        "log": np.log,
        "log1p": np.log1p,
        "total:100": lambda x: 100 * shares(x),
        "hellinger": lambda x: np.sqrt(shares(x)),
        "clr": lambda x: centred(np.log(x)),
        "snv": lambda x: centred(x).div(x.std(axis=1), axis=0),
    }[name]
    return lambda values, rows: formula(values)


def differences(time):
    """Take from each row the one before it in time. The earliest row has no difference."""

    def step(values, rows):
        return values.loc[rows[time].sort_values().index].diff().iloc[1:]

    return step


def removal(removed, protected, rows, fitted, weights):
    """Regress each variable on all the named columns, and subtract the effect of the removed ones."""
    rows = rows.loc[fitted.index]
    terms = {name: term(rows[name], weights) for name in removed + protected}

    def design(rows, names):
        return np.column_stack([terms[name](rows[name]) for name in names])

    whole_design = np.column_stack([design(rows, removed + protected), np.ones(len(rows))])
    coefficients = np.column_stack([regress(fitted[name], whole_design, weights) for name in fitted])

    def step(values, rows):
        unwanted = design(rows.loc[values.index], removed)
        return values - unwanted @ coefficients[: unwanted.shape[1]]

    return step


def term(fitted, weights):
    """Text and codes get sum-to-zero contrasts, and any other number gets a centred slope."""
    if pd.api.types.is_numeric_dtype(fitted) and fitted.name not in CODES:
        centre = np.average(fitted, weights=weights)
        return lambda column: column - centre
    *levels, last = fitted.unique()
    return lambda column: np.column_stack([1.0 * (column == level) - (column == last) for level in levels])


def regress(column, design, weights):
    """Find the weighted least-squares coefficients from the cells that are there."""
    present = column.notna().to_numpy()
    root = np.sqrt(weights.to_numpy()[present])
    return np.linalg.lstsq(design[present] * root[:, None], column[present] * root)[0]


def top(count, fitted, weights):
    kept = variance(fitted, weights).nlargest(count).index
    return lambda values, rows: values[kept]


def indicators(names, fitted_rows):
    """Add the column `name=level` for each fitted level. A level that the fit has not seen is missing."""
    levels = {name: fitted_rows[name].unique() for name in names}

    def step(values, rows):
        for name in names:
            seen = rows[name].isin(levels[name])
            for level in levels[name]:
                values = values.assign(**{f"{name}={level}": (1.0 * (rows[name] == level)).where(seen)})
        return values

    return step
