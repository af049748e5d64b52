"""The steps from the cells of a printed matrix to a symmetric one: its layout, its diagonal and its rounding."""

from unittest import mock

import numpy as np
import pytest

from pca_cli.errors import PcaError, TableCheckError
from pca_cli.running import machine
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Origin, Place
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.matrix_diagonal import with_true_diagonal
from pca_cli.tables.matrix_grid import Grid, read_printed, rounding_of
from pca_cli.tables.matrix_layout import find_square
from pca_cli.tables.spss_matrix import declared_count
from pca_cli.tables.square_matrix import read_square, symmetric
from pca_cli.tables.table import Pass
from tests.helpers import assert_close
from tests.tables.columns.typed_tables import FirstRows

R = np.array([[1, 0.4, -0.2], [0.4, 1, -0.1], [-0.2, -0.1, 1]])
NAMES = ["Pay", "Rest", "Noise"]


def grid_of(text):
    """Make a grid from a header and rows, which are separated by |. Short rows are filled with blanks."""
    names, *rows = (line.split(",") for line in text.split("|"))
    cells = np.array([row + [""] * (len(names) - len(row)) for row in rows], dtype=object)
    values = read_printed(cells.ravel().tolist(), PLAIN).reshape(cells.shape)
    return Grid(names, cells, values, [Place(Origin("r.csv", 0), line) for line in range(2, len(rows) + 2)])


def square_of(text):
    return find_square(grid_of(text), "r.csv")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id,Pay,Rest,Noise|10,1|20,.4,1|30,-.2,-.1,1", NAMES),  # the rows are labelled by numbers
        ("No,1,2,3,M|1,1,,,5|2,.4,1,,6|3,-.2,-.1,1,7", ["1", "2", "3"]),
        ("No,Item,Pay,Rest,Noise|1,a,1|2,b,.4,1|3,c,-.2,-.1,1", NAMES),
        ("M,Item,1,2,3|5,1. Pay,1|6,2. Rest,.4,1|7,3. Noise,-.2,-.1,1", NAMES),
        ("Item,M,1,2,3|Pay,5,1|Rest,6,.4,1|Noise,7,-.2,-.1,1", NAMES),
        ("1,2,3|1|.4,1|-.2,-.1,1", ["1", "2", "3"]),
        ("Item,Pay,Rest,Noise|a,1|b,.4,1|c,-.2,-.1,1", NAMES),
        ("Item,Pay,Rest,Noise|Pay,1,.4,-.2|Rest,1,-.1|Noise,1", NAMES),  # an upper triangle that has slid left
    ],
)
def test_the_variables_are_found_and_named(text, names):
    grid = square_of(text).grid
    assert grid.names == names
    assert_close(symmetric(grid)[0], R)


def test_an_upper_triangle_may_lack_its_first_column_and_its_last_row():
    grid = square_of("Item,2,3,4,5|1. Pay,.4,-.2,.6,.1|2. Rest,,-.1,.3,.2|3. Noise,,,-.5,.3|4. Joy,,,,.4").grid
    assert grid.names == [*NAMES, "Joy", "5"]
    assert symmetric(grid)[0][-1].tolist() == [0.1, 0.2, 0.3, 0.4, 1]


def test_a_column_of_means_before_the_labels_is_left_out_with_a_warning(caplog):
    square_of("M,Item,1,2,3|5,1. Pay,1|6,2. Rest,.4,1|7,3. Noise,-.2,-.1,1")
    assert "of the matrix: M." in caplog.text


def test_a_named_column_before_numbered_ones_is_not_a_variable(caplog):
    assert square_of("Item,Share,1,2,3|1. Pay,.5,1|2. Rest,.6,.4,1|3. Noise,.7,-.2,-.1,1").grid.names == NAMES
    assert "of the matrix: Share." in caplog.text


@pytest.mark.parametrize("text", ["1,2,3,4|1,.4,-.2,.6|.4,1,-.1,.3", "Item,a,b,c,d|x,1,.4,-.2,.6|y,.4,1,-.1,.3"])
def test_rows_that_match_no_column_must_be_as_many_as_the_columns(text):
    with pytest.raises(PcaError, match="2 rows and 4 columns"):
        square_of(text)


def test_only_the_row_of_standard_deviations_is_read_as_such():
    matrix = "Item,Pay,Rest,Noise|Pay,1|Rest,.4,1|Noise,-.2,-.1,1|Mean,5,6,7"
    assert square_of(matrix).deviations is None
    assert square_of(f"{matrix}|SD,2,3,4").deviations.tolist() == [2, 3, 4]


@pytest.mark.parametrize(("variance", "is_replaced"), [("0.25", False), ("0.305", False), ("0.311", True)])
def test_a_variance_is_the_square_of_its_printed_deviation_to_within_rounding(variance, is_replaced):
    # A printed 0.5 may be up to 0.55. With 1% more, its square is 0.308.
    grid = grid_of(f"a,b|{variance}|.1,{variance}")
    diagonal = with_true_diagonal(grid, np.array([0.5, 0.5]), accepted=()).values.diagonal()
    assert diagonal.tolist() == [1 if is_replaced else float(variance)] * 2


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("a,b|1.2|.4,.9", True),
        ("a,b|.5|.2,.4", True),  # too low for reliabilities
        ("a,b|4|.1,9", False),  # too weak for a table of correlations
        ("a,b|.8123|.4,.7", False),  # too many decimals for a journal
        ("a,b|.8|.4,0", False),
        ("a,b|.8|.4,", False),
    ],
)
def test_a_diagonal_that_may_hold_variances_is_kept_with_a_warning_if_in_doubt(text, warns, caplog):
    grid = grid_of(text)
    assert with_true_diagonal(grid, np.array([2, np.nan]), accepted=()) is grid
    assert ("read as variances" in caplog.text) is warns


@pytest.mark.parametrize(
    "text", ["a,b|.8|.1,.7", "a,b|9|.4,12", "a,b|.3|.4,.2"], ids=["reliabilities", "too large", "too small"]
)
def test_a_diagonal_that_is_unlikely_to_hold_variances_stops_the_run(text):
    with pytest.raises(TableCheckError, match="write 1 on the diagonal"):
        with_true_diagonal(grid_of(text), None, accepted=())


@pytest.mark.parametrize(
    ("values", "rounding"), [([3, 20], 0.5), ([0.5, 0.25, np.nan], 0.005), ([1e-11], 5e-12), ([1 / 3], 0)]
)
def test_rounding_is_half_a_unit_of_the_last_decimal(values, rounding):
    assert_close(rounding_of(np.array(values)), rounding)


@pytest.mark.parametrize(
    ("text", "covariance"), [("a,b|4,0|.4,9", 0.4), ("a,b|4,.4|0,9", 0.4), ("a,b|4,.4|x,9", 0.4), ("a,b|4,0|0,9", 0)]
)
def test_zeros_or_marks_in_one_triangle_only_fill_it(text, covariance):
    assert symmetric(grid_of(text))[0].tolist() == [[4, covariance], [covariance, 9]]


def test_mirror_cells_may_differ_by_one_in_their_last_decimal():
    matrix, rounding = symmetric(grid_of("a,b|4,2.5|2.6,9"))
    assert_close(matrix, [[4, 2.55], [2.55, 9]])
    assert_close(rounding, np.linalg.norm(0.05 / np.outer([2, 3], [2, 3])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b|4,2.5|2.7,9", "line 2, column 'b': '2.5' differs from '2.7'"),
        ("a,b|4|.4,-9", "line 3, column 'b': '-9' cannot be a variance"),
    ],
)
def test_the_cell_that_no_covariance_matrix_could_have_is_named(text, message):
    with pytest.raises(PcaError, match=message):
        symmetric(grid_of(text))


def test_a_matrix_that_would_not_fit_in_memory_is_refused_before_it_is_read():
    table = FirstRows({f"v{j}": "1" for j in range(1000)})
    limit = machine.BASE_MEMORY + 8 * 1000**2  # room for the numbers, but not for their text
    with (
        mock.patch.object(machine, "memory_limit", return_value=limit),
        pytest.raises(PcaError, match="1,000 variables"),
    ):
        read_square(table, Pass(Threads(1)))


@pytest.mark.parametrize(("row_type", "count"), [("N", 88), ("MEAN", None)])
def test_spss_declares_the_smallest_count_if_it_has_any(row_type, count):
    table = FirstRows({"ROWTYPE_": f"{row_type},CORR,CORR", "VARNAME_": ",a,b", "a": "90,1,.4", "b": "88,.4,1"})
    assert declared_count(table, "ROWTYPE_") == count
