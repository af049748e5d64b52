"""Which columns are analysed."""

import numpy as np
import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.names import Names, distinct
from tests.helpers import analyse, assert_close, correlated, fitted, pca, save, small_blocks, svd, write

MATRIX = correlated(300, 2)
WHOLE = np.random.default_rng(0).integers(0, 1000, 300)


def analysed(name, cells, **options):
    with small_blocks(1000):
        return fitted(save(MATRIX, **{name: cells}), **options)


@pytest.mark.parametrize(
    "name", ["", "id", "Index", "DATE", "timestamp", "Unnamed: 0", "sample_id", "PassengerId", "Class"]
)
def test_carried_by_name(name):
    assert analysed(name, WHOLE).columns == ("v0", "v1")


@pytest.mark.parametrize(
    ("name", "cells"), [("acid", WHOLE), ("GRID", WHOLE), ("index", WHOLE / 7), ("t", 5 * np.arange(300))]
)
def test_measurements_that_look_a_little_like_ids(name, cells):
    assert analysed(name, cells).columns == (name, "v0", "v1")


def test_a_counter_is_carried_if_two_columns_remain(caplog):
    assert analysed("t", np.delete(np.arange(303), [5, 90, 200])).columns == ("v0", "v1")
    assert "Not analysed: t (a row counter)" in caplog.text
    assert fitted(save(MATRIX[:, :1], t=range(300))).columns == ("t", "v0")


def test_columns_overrides_the_rules_and_exclude_adds_to_them():
    assert analysed("id", WHOLE, columns=("id,v1",)).columns == ("id", "v1")
    assert analysed("z", WHOLE, exclude=("v0",)).columns == ("z", "v1")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("hour", np.r_[np.arange(200), np.arange(100) * 7 % 200]),
        ("id", np.r_[WHOLE[:-1], 0.5]),
        ("z", np.r_[np.zeros(250), WHOLE[:50]]),
    ],
)
def test_a_column_that_changes_its_ways_further_down(name, cells):
    assert_close(analysed(name, cells).explained_variance, svd(np.c_[cells, MATRIX])[0])


def test_a_column_that_fills_late():
    cells = [""] * 200 + list(WHOLE[200:])
    assert_close(analysed("late", cells, missing="drop").explained_variance, svd(np.c_[WHOLE, MATRIX][200:])[0])
    with pytest.raises(PcaError, match="line 2, column 'late'"):
        analysed("late", cells)


def test_a_column_that_fills_late_in_a_pipe():
    path = save(np.tile(MATRIX, (200, 1)), late=[""] * 59_700 + list(WHOLE))
    with open(path, "rb") as file:
        assert (
            pca("fit", "-", "--missing", "drop", stdin=file.read()).stdout
            == pca("fit", path, "--missing", "drop").stdout
        )


@pytest.mark.parametrize("cells", [[""] * 300, ["NA"] * 300, [""] * 299 + ["cracked"]])
def test_an_empty_or_late_text_column_drops_no_rows(cells, caplog):
    assert analysed("note", cells, missing="drop").n_samples == 300
    assert "note (" in caplog.text


def test_mostly_numbers_never_turn_into_text():
    with pytest.raises(PcaError, match="line 2, column 'z': 'pending'"):
        analysed("z", ["pending"] * 100 + list(WHOLE[100:]))


def test_text_at_regular_steps_does_not_hide_the_numbers_between():
    cells = np.where(np.arange(300) % 10 == 0, "blank", WHOLE)
    with pytest.raises(PcaError, match="line 2, column 'z': 'blank'"):
        analyse(save(MATRIX, z=cells))


def test_text_with_many_numbers_is_a_warning(caplog):
    analysed("z", ["pending"] * 200 + list(WHOLE[200:]))
    assert "100 of its cells are numbers" in caplog.text


def test_formatted_numbers_are_analysed():
    model = fitted(write('cost,rate\n"$1,200.50",5%\n($300),12.5%\n$40,0\n'))
    assert_close(model.mean, [940.5 / 3, 0.175 / 3])


NAMES = Names(["3", "a, b", "gene_1", "gene_2", "1960", "1961", "Mass [kg]", "x-y"])


@pytest.mark.parametrize(
    ("selection", "positions"),
    [
        ("3", [0]),
        ("4", [3]),
        ("2-4", [1, 2, 3]),
        ("1960:1961", [4, 5]),
        ("gene_*,8", [2, 3, 7]),
        ("a, b,x-y", [1, 7]),
        ("mass [KG]", [6]),
    ],
)
def test_selection(selection, positions):
    assert NAMES.select([selection], "--columns") == [NAMES.names[j] for j in positions]


def test_an_item_that_matches_nothing_offers_the_nearest():
    with pytest.raises(PcaError, match=r"'gen_1'.*nearest names are: gene_1"):
        NAMES.select(["gene_2,gen_1"], "--columns")


def test_case_matters_only_where_it_tells_names_apart():
    assert Names(["t", "T", "Mass"]).find_all(["T", "mass", "t"]) == [1, 2, 0]
    assert Names(["t", "x"]).find_all(["T", "t"]) == [None, 0]


def test_distinct_names():
    assert distinct(["a", "a", "a_2", "b"], taken=["b"]) == ["a", "a_3", "a_2", "b_2"]


@pytest.mark.parametrize(
    ("name", "first", "is_carried"),
    [
        ("day", 45352, True),
        ("Visit date", 45352.25, True),
        ("date_of_birth", 19800101, True),
        ("day", 3.5, False),
        ("steps per day", 25000, False),
        ("sales to date", 25000, False),
    ],
)
def test_dates_that_lost_their_format_are_carried(name, first, is_carried):
    path = write(f"a,{name},b\n" + "".join(f"{i % 5}.5,{first + 2 * i},{i % 3}.25\n" for i in range(12)))
    assert (name not in fitted(path).columns) == is_carried
