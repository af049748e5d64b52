"""Seeded random tables, each with a legal mix of options.

Every case describes the same kind of study: samples, some facts about each, and six measured metals.
The table has a row for each sample, or several rows for each, or is in long form.
"""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd

METALS = ["zinc", "iron", "lead", "free copper", "tin_a", "tin_b"]
# A table has these columns only if an option mentions them, since they would otherwise be analysed.
COVARIATES = ["age", "dose", "survey_weight"]
# Under --meta, these columns move to a file of their own.
FACTS = ["site", "treatment", "batch", "patient_id", *COVARIATES]
STEPS_ON_WHOLE_ROWS = {"clr", "hellinger", "total:100", "snv"}

# Each patient gives one sample in each round. The last round is held back from the fit, as new rows.
PATIENTS = 24
FITTED_ROUNDS = 4


@dataclass(frozen=True)
class Case:
    options: dict
    rounds: list  # These tables are fitted together.
    new_rows: pd.DataFrame
    meta: pd.DataFrame | None

    @property
    def table(self):
        return pd.concat(self.rounds, ignore_index=True)


def make_case(seed, options):
    """Make tables that suit the options."""
    generator = np.random.default_rng(seed)
    samples = make_samples(generator)
    samples = samples.drop(columns=[name for name in COVARIATES if name not in str(options)])
    meta = None
    if "meta" in options:
        facts = [name for name in FACTS if name in samples]
        meta = samples[["sample", *facts]].sample(frac=1, random_state=generator)
        samples = samples.drop(columns=facts)
    rounds = [samples[start : start + PATIENTS] for start in range(0, len(samples), PATIENTS)]
    *rounds, new_rows = [lay_out(rows, options, generator) for rows in rounds]
    if "diff" in options and generator.random() < 0.5:
        rounds = [rows[::-1] for rows in reversed(rounds)]  # The newest row comes first.
    return Case(options, rounds, new_rows, meta)


def make_samples(generator):
    """Make a row for each sample, with positive measurements that depend on the facts about it."""
    count = PATIENTS * (FITTED_ROUNDS + 1)
    days = pd.date_range("2024-01-01", periods=count, freq="2D")
    samples = pd.DataFrame(
        {
            "sample": [f"S{number:03}" for number in range(count)],
            "day": days.strftime("%Y-%m-%d"),
            "visit_date": days.strftime("%Y%m%d").astype(int),
            "patient_id": np.resize(100 + generator.choice(400, PATIENTS, replace=False), count),
            "run_date": generator.choice([20240902, 20240909, 20241007, 20241104], count),
            "site": generator.choice(["north_a", "north_b", "south_a", "south_b"], count),
            "treatment": generator.choice(["control", "low", "high"], count),
            "batch": generator.integers(1, 5, count),
            "age": generator.integers(20, 80, count),
            "dose": generator.uniform(1, 6, count).round(3),
            "survey_weight": generator.uniform(0.5, 3, count).round(2) * (generator.random(count) > 0.05),
        }
    )
    groups = pd.get_dummies(samples[["site", "treatment", "batch"]].astype(str), dtype=float)
    causes = np.column_stack([groups, samples.age / 40, samples.dose / 4, generator.normal(size=(count, 8))])
    logarithms = (causes - causes.mean(axis=0)) @ generator.normal(0, 0.1, (causes.shape[1], len(METALS)))
    samples[METALS] = np.exp(3 + logarithms).round(4)
    return samples


def lay_out(rows, options, generator):
    """Give the rows the repeats, the gaps and the long form that the options expect."""
    rows = rows.copy()
    if "aggregate" in options:
        rows = rows.loc[rows.index.repeat(generator.integers(1, 4, len(rows)))].reset_index(drop=True)
        rows[METALS] = (rows[METALS] * generator.uniform(0.8, 1.2, rows[METALS].shape)).round(4)
    if "missing" in options:
        rows[METALS] = rows[METALS].mask(generator.random(rows[METALS].shape) < 0.02)
    if "pivot" in options:
        rows = rows.melt(rows.columns.drop(METALS), METALS, var_name="metal", ignore_index=False)
        rows = rows.sort_index(kind="stable")
        if "missing" in options and options.get("aggregate") != "sum":
            rows = rows[generator.random(len(rows)) > 0.01]  # Some pairs are absent altogether.
    if "by" in options and "diff" not in options:
        rows = rows.sample(frac=1, random_state=generator)  # The rows of a group need not be neighbours.
    return rows.reset_index(drop=True)


class Dice(random.Random):
    """Seeded random choices."""

    def chance(self, probability):
        return self.random() < probability

    def one_or_two(self, choices):
        return self.sample(choices, min(len(choices), self.choice([1, 2])))


def random_options(seed):
    """Draw a mix of options. Each choice looks at the earlier ones, so that the mix is legal."""
    dice = Dice(seed)
    options = {}
    for add in (add_grouping, add_formulas, add_filters, add_steps, add_regression, add_columns, add_fitting):
        add(options, dice)
    return options


def add_grouping(options, dice):
    if dice.chance(0.3):
        options["meta"] = "meta.csv"
    if dice.chance(0.25):
        options["aggregate"] = dice.choice(["mean", "sum", "median"])
    if dice.chance(0.25):
        options["pivot"] = "metal=value"
    if "aggregate" in options or "pivot" in options:
        options["by"] = "sample"


def add_formulas(options, dice):
    if not dice.chance(0.35):
        return
    if "pivot" in options:
        options["set"] = ["value=value * 2 + 1"]
    else:
        options["set"] = dice.one_or_two(
            ["ratio=zinc/iron", "iron=sqrt(iron) + 1", "load=log1p(`free copper` ** 2 + lead)", "rich=zinc > lead"]
        )


def add_filters(options, dice):
    conditions = [
        "age >= 30",
        "dose * 2 < 9 or age > 60",
        "batch != 2",
        "site != 'north_a'",
        "site in ('north_a', 'south_a', 'south_b')",
        "not (treatment == 'low' and site == 'south_b')",
        "day >= '2024-02-01'",
        "day > '2024-01-10' and day <= '2024-06-15'",
        "visit_date >= 20240201",
    ]
    if "pivot" not in options:
        conditions += ["zinc > 12", "iron != 20", "not missing(lead)"]
    if dice.chance(0.5):
        options["where"] = dice.one_or_two(conditions)
    if dice.chance(0.15):
        options["rows"] = ["S0[0-7]*", "S08?"]
    if dice.chance(0.15):
        options["drop_rows"] = ["S04*", "S0?7"]


def add_steps(options, dice):
    transforms = [["log1p"], ["pareto"], ["log1p", "pareto"], ["hellinger"], ["total:100", "log1p"], ["snv"]]
    if "rich=zinc > lead" not in options.get("set", []):  # A 0 has no logarithm.
        transforms += [["log"], ["clr"], ["log", "snv"]]
    if dice.chance(0.65):
        options["transform"] = dice.choice(transforms)
    if dice.chance(0.45):
        needs_whole_rows = STEPS_ON_WHOLE_ROWS.intersection(options.get("transform", []))
        options["missing"] = "drop" if needs_whole_rows else dice.choice(["drop", "mean", "mean"])
    if dice.chance(0.2):
        options["diff"] = dice.choice(["day", "visit_date"])
    if dice.chance(0.25):
        options["row_weights"] = "survey_weight"


def unfiltered(names, options):
    """Leave out the columns that --where mentions, since new rows could have a level that the fit has not seen."""
    return [name for name in names if name not in str(options.get("where"))]


def add_regression(options, dice):
    if not dice.chance(0.4):
        return
    options["remove"] = dice.one_or_two([*unfiltered(["site", "batch"], options), "age", "dose"])
    if "site" not in options["remove"] and dice.chance(0.25):
        options["set"] = [*options.get("set", []), "coast=part(site, '_', 1)"]
        options["remove"].append("coast")
    if dice.chance(0.5):
        others = [name for name in ("treatment", "age", "dose") if name not in options["remove"]]
        options["protect"] = dice.one_or_two(others)


def add_columns(options, dice):
    if dice.chance(0.2):
        options["columns"] = ["zinc", "tin_*", "lead", "free copper"]
    elif dice.chance(0.2):
        options["exclude"] = [dice.choice(METALS)]
    if dice.chance(0.2):
        options["top"] = 4
    rules_out_categories = "top" in options or "remove" in options or "pareto" in options.get("transform", [])
    if not rules_out_categories and dice.chance(0.4):
        options["categorical"] = dice.one_or_two(unfiltered(["treatment", "site", "batch"], options))


def add_fitting(options, dice):
    if "pareto" not in options.get("transform", []) and dice.chance(0.5):
        options["scale"] = True
    if dice.chance(0.5):
        options["k"] = dice.choice([2, 3])
    elif dice.chance(0.6):
        options["variance"] = dice.choice([0.7, 0.9])
    if dice.chance(0.25):
        options["flip"] = dice.one_or_two(["PC1", "PC2"]) if "k" in options else ["PC1"]


# These mixes depend on the types and levels of columns, so they are not left to chance.
CHOSEN_MIXES = {
    "slope-after-pivot": {"by": "sample", "pivot": "metal=value", "remove": ["age"]},
    "slope-from-meta": {"meta": "meta.csv", "by": "sample", "aggregate": "sum", "remove": ["age", "batch"]},
    "repeated-id": {"remove": ["patient_id"], "protect": ["treatment"]},
    "iso-date-compared": {
        "where": ["day >= '2024-02-01'", "day > '2024-01-10' and day <= '2024-06-15'"],
        "by": "sample",
        "aggregate": "mean",
        "categorical": ["treatment"],
        "row_weights": "survey_weight",
    },
    "weighted-regression": {
        "transform": ["log"],
        "remove": ["site", "dose"],
        "protect": ["treatment", "age"],
        "row_weights": "survey_weight",
        "missing": "mean",
    },
    "numeric-date-removed": {"remove": ["run_date"]},
    "numeric-date-compared": {"where": ["visit_date < '2024-06-01'"]},
    "unseen-category": {"where": ["site != 'north_a'"], "categorical": ["site", "batch"], "missing": "mean"},
    "meta-analysed": {"meta": "meta.csv", "columns": ["zinc", "tin_*", "age", "dose"], "where": ["age >= 30"]},
}
# For a longer search, raise the number of seeds.
RANDOM_MIXES = {f"seed-{seed}": random_options(seed) for seed in range(20)}
MIXES = CHOSEN_MIXES | RANDOM_MIXES
