"""However a table reaches `pca`, the results are those of the documented pipeline."""

import io
import zlib
from functools import cache

import pandas as pd
import pytest

import pca_cli
from tests.helpers import assert_close, pca, small_blocks
from tests.pipeline.cases import MIXES, make_case
from tests.pipeline.reference import Reference

# A saved model does not remember these options, so each new batch of rows is given them again.
NOT_REMEMBERED = {"meta", "where"}
# An update refuses the first five. The labels of the last two need not all occur in each batch.
NOT_FOR_UPDATES = {"top", "categorical", "diff", "remove", "pareto", "rows", "drop_rows"}


@cache
def case_and_reference(name):
    case = make_case(zlib.crc32(name.encode()), MIXES[name])
    return case, Reference(case.table, case.options, case.meta)


@pytest.fixture
def case(name):
    """The tables and options of a mix, with the file for --meta in place."""
    case, _ = case_and_reference(name)
    print(case.options)  # A failing test shows this.
    if case.meta is not None:
        write_csv(case.meta, case.options["meta"])
    return case


@pytest.fixture
def expected(name):
    _, reference = case_and_reference(name)
    return reference


def mixes(without=frozenset()):
    """Run a test on every mix that has none of these options and steps."""
    names = [name for name, options in MIXES.items() if without.isdisjoint([*options, *options.get("transform", [])])]
    return pytest.mark.parametrize("name", names)


def write_csv(table, path="data.csv"):
    table.to_csv(path, index=False)
    return path


def as_arguments(options):
    """Spell Python's keywords as the command's options."""
    arguments = []
    for keyword, value in options.items():
        flag = "-k" if keyword == "k" else "--" + keyword.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif keyword in ("set", "where"):
            arguments += [f"{flag}={expression}" for expression in value]
        else:
            arguments += [flag, ",".join(value) if isinstance(value, list) else value]
    return arguments


def project_by_command(*arguments):
    return pd.read_csv(io.BytesIO(pca("project", *arguments).stdout))


def assert_same_model(model, expected):
    """Columns are matched by name. Signs must agree too, since the documentation settles them."""
    columns = list(model.columns)
    assert sorted(columns) == sorted(expected.mean.index)
    assert_close(model.explained_variance, expected.variances)
    assert_close(model.shares, expected.shares)
    assert_close(model.mean, expected.mean[columns], atol=1e-11)
    assert_close(model.components, expected.components.loc[columns].T, atol=1e-8)


def assert_same_scores(projected, expected):
    """The same samples come in the same order, and the same ones have empty scores."""
    assert list(projected["sample"]) == list(expected.index)
    scores = projected.filter(regex=r"^PC\d+$")
    assert list(scores) == list(expected)
    assert_close(scores.to_numpy(float), expected, atol=1e-8 * expected.abs().max(axis=None))


def assert_same_fit(model, expected):
    assert_same_model(model, expected)
    assert_same_scores(model.project(), expected.scores)


@mixes()
def test_one_file_through_the_command(case, expected):
    projected = project_by_command(write_csv(case.table), *as_arguments(case.options))
    assert_same_scores(projected, expected.scores)


@mixes()
def test_one_file_in_small_blocks(case, expected):
    path = write_csv(case.table)
    with small_blocks(len(case.table) * 25, head=600):
        assert_same_fit(pca_cli.fit(path, **case.options), expected)


@mixes()
def test_split_files(case, expected):
    tables = [*case.rounds[:-1], case.rounds[-1].iloc[:, ::-1]]  # A later file may have its columns in any order.
    paths = [write_csv(table, f"round{number}.csv") for number, table in enumerate(tables)]
    assert_same_fit(pca_cli.fit(*paths, **case.options), expected)


@mixes(without={"diff"})
def test_shuffled_rows(case, expected):
    model = pca_cli.fit(write_csv(case.table.sample(frac=1, random_state=0)), **case.options)
    assert_same_model(model, expected)
    assert_same_scores(model.project().sort_values("sample"), expected.scores.sort_index())


@mixes()
def test_parquet_with_dates_and_categories(case, expected):
    pytest.importorskip("pyarrow")
    table = case.table.assign(day=pd.to_datetime(case.table.day).dt.date)
    table.astype({name: "category" for name in ("site", "treatment") if name in table}).to_parquet("data.parquet")
    assert_same_fit(pca_cli.fit("data.parquet", **case.options), expected)


@mixes()
def test_data_frame(case, expected):
    assert_same_fit(pca_cli.fit(case.table, **case.options), expected)


@mixes()
def test_saved_model_on_new_rows(case, expected):
    pca("fit", write_csv(case.table), *as_arguments(case.options), "-o", "model.json")
    model = pca_cli.load("model.json")
    assert_same_model(model, expected)

    scores = expected.score_new_rows(case.new_rows)
    meta = {"meta": case.options["meta"]} if "meta" in case.options else {}
    assert_same_scores(model.project(case.new_rows, **meta), scores)
    path = write_csv(case.new_rows, "new.csv")
    assert_same_scores(project_by_command(path, "-m", "model.json", *as_arguments(meta)), scores)


@mixes(without=NOT_FOR_UPDATES)
def test_update_equals_one_fit(case, expected):
    *earlier, last = [write_csv(table, f"round{number}.csv") for number, table in enumerate(case.rounds)]
    pca_cli.fit(*earlier, updatable=True, **case.options).save("model.json")
    repeated = {keyword: value for keyword, value in case.options.items() if keyword in NOT_REMEMBERED}
    assert_same_model(pca_cli.update(pca_cli.load("model.json"), last, **repeated), expected)
