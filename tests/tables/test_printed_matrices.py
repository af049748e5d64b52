"""--matrix, on matrices as journals and programs print them."""

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError, TableCheckError
from tests.helpers import assert_close, fitted, write

NAMES = ("Pay", "Rest", "Noise", "Joy")
R = np.array([[1, 0.4, -0.2, 0.6], [0.4, 1, -0.1, 0.3], [-0.2, -0.1, 1, -0.5], [0.6, 0.3, -0.5, 1]])
DEVIATIONS = np.array([2.0, 3, 1, 4])
COVARIANCES = pd.DataFrame(R * np.outer(DEVIATIONS, DEVIATIONS), NAMES, NAMES).round(2)


def assert_pca_of(matrix, path, names=NAMES, **options):
    model = fitted(path, matrix=90, **options)
    assert model.columns == names
    assert_close(model.explained_variance, np.linalg.eigvalsh(matrix)[::-1], 1e-6)


def lines(text):
    return write(text.replace("|", "\n") + "\n")


@pytest.mark.parametrize(
    "text",
    [
        "Item,M,SD,1,2,3|1. Pay,3,.5,,,|2. Rest,2,.7,.4**,,|3. Noise,4,.9,-.2,-.1,|4. Joy,5,.6,.6*,.3,-.5",
        "Item,M,SD,1,2,3|Pay,3,.5,—,,|Rest,2,.7,.4,—,|Noise,4,.9,-.2,-.1,—|Joy,5,.6,.6,.3,-.5",
        "Item,1,2,3,M|1. Pay,,,,3|2. Rest,.4,,,2|3. Noise,-.2,-.1,,4|4. Joy,.6,.3,-.5,5",
        "No,Item,M,1,2,3|1,Pay,3,,,|2,Rest,2,.4,,|3,Noise,4,-.2,-.1,|4,Joy,5,.6,.3,-.5",
        "Item,(1),(2),(3)|(1) Pay,1|(2) Rest,.4,1|(3) Noise,-.2,-.1,1|(4) Joy,.6,.3,-.5",
        ",Pay,Rest,Noise|Pay,,,|Rest,.4,,|Noise,-.2,-.1,|Joy,.6,.3,-.5|SD,.5,.7,.9",
        ",Pay,Rest,Noise|Rest,.4,,|Noise,-.2,-.1,|Joy,.6,.3,-.5",
        "Item,M,2,3,4|1. Pay,3,.4,-.2,.6|2. Rest,2,,-.1,.3|3. Noise,4,,,-.5|4. Joy,5,,,",
        ",Pay,Rest,Noise,Joy|Pay,1|Rest,.4,1|Noise,-.2,-.1,1|Joy,.6,.3,-.5,1|Alpha,.8,.7,.9,.8",
        ",Pay,Rest,Noise,Joy|Pay,1,x,x,x|Rest,.4,1,x,x|Noise,-.2,-.1,1,x|Joy,.6,.3,-.5,1",
        ",Pay,Rest,Noise,Joy|Pay,1|Rest,.4,1|Noise,(0.2),(0.1),1|Joy,.6,.3,(0.5),1",
        "       Pay  Rest  Noise  Joy|Pay    1|Rest   .4   1|Noise -.2  -.1   1|Joy    .6   .3  -.5   1",
        "       Pay  Rest  Noise  Joy|Pay    1  .4  -.2  .6|Rest      1  -.1  .3|Noise        1  -.5|Joy            1",
        "Item  M  1  2  3|1. Pay  3|2. Rest  2  .4|3. Noise  4  -.2  -.1|4. Joy  5  .6  .3  -.5",
    ],
)
def test_triangles(text):
    assert_pca_of(R, lines(text))


@pytest.mark.parametrize(
    "text",
    [
        COVARIANCES.to_string(),
        "Covariances\n" + COVARIANCES.to_string(),
        COVARIANCES.to_string(index=False),
        COVARIANCES.to_csv(sep=" ", index_label=False),
        COVARIANCES.to_csv(sep="\t", index_label=False),
        COVARIANCES.to_csv(sep=";", decimal=","),
        COVARIANCES.to_csv(index=False),
        COVARIANCES.to_csv(header=False),
        COVARIANCES.to_csv(header=False, index=False),
        COVARIANCES.to_string(header=False, index=False),
        COVARIANCES.rename(index="{} scale".format, columns="{} scale".format).to_csv(),
    ],
)
def test_what_the_check_recognises_is_read(text):
    with pytest.raises(TableCheckError, match="covariance matrix"):
        fitted(write(text))
    assert_close(fitted(write(text), matrix=90).explained_variance, np.linalg.eigvalsh(COVARIANCES)[::-1], 1e-6)


@pytest.mark.parametrize(
    "text",
    [
        ",Pay,Rest,Noise,Joy|Pay,(.8)|Rest,.4,(.7)|Noise,-.2,-.1,--|Joy,.6,.3,-.5,[.9]",
        ",Pay,Rest,Noise,Joy|Pay,2.1|Rest,.4**,1.3|Noise,-.2,-.1,.7|Joy,.6,.3,-.5,1.9",
        ",SD,Pay,Rest,Noise|Pay,2.1,2.1|Rest,1.3,.4,1.3|Noise,.7,-.2,-.1,.7|Joy,1.9,.6,.3,-.5",
    ],
)
def test_a_diagonal_that_holds_no_variances_is_replaced(text, caplog):
    assert_pca_of(R, lines(text))
    assert "replaced by 1" in caplog.text


@pytest.mark.parametrize("diagonal", [[0.82, 0.9, 0.75, 0.88], [12.5, 9.1, 7.7, 10.2]])
def test_a_doubtful_diagonal_stops_the_run(diagonal):
    matrix = R + np.diag(np.array(diagonal) - 1)
    path = write(pd.DataFrame(matrix, NAMES, NAMES).round(2).to_csv())
    with pytest.raises(TableCheckError, match=r"diagonal.*accept='matrix'"):
        fitted(path, matrix=90)
    assert_pca_of(matrix, path, accept="matrix")


@pytest.mark.parametrize(
    "text",
    [
        "Item,M,SD,1,2,3|1. Pay,3,.5,,,|2. Rest,2,.7,.4**,,|3. Noise,4,.9,-.2,-.1*,|4. Joy,5,.6,.6*,.3,-.5*",
        ",Pay,Rest,Noise,Joy|Pay,.8,,,|Rest,.4*,.7,,|Noise,-.2,-.1,.9,|Joy,.6**,.3*,-.5*,.8",
    ],
)
def test_the_check_recognises_a_journals_triangle(text):
    with pytest.raises(TableCheckError, match="Give matrix="):
        fitted(lines(text))
    assert_pca_of(R, lines(text))


def test_deviations_confirm_small_variances():
    table = pd.DataFrame(R * 0.81, NAMES, NAMES).round(3).assign(SD=0.9)
    assert_pca_of(R * 0.81, write(table.to_csv()))


def spss_rows(type, matrix):
    return "|".join(f"{type},{name},{','.join(map(str, row))}" for name, row in zip(NAMES, matrix, strict=True))


@pytest.mark.parametrize("counts", ["N,,90,90,90,90", spss_rows("N", np.eye(4) + 90)])
@pytest.mark.parametrize(("type", "matrix"), [("CORR", R), ("COV", COVARIANCES.to_numpy())])
def test_the_layout_of_spss(counts, type, matrix):
    path = lines(
        f"ROWTYPE_,VARNAME_,{','.join(NAMES)}|MEAN,,5,6,7,8|STDDEV,,2,3,1,4|{counts}|{spss_rows(type, matrix)}"
    )
    with pytest.raises(TableCheckError, match="Give matrix=90;"):
        fitted(path)
    assert_pca_of(matrix, path)


def test_several_matrices_in_one_file_are_refused():
    with pytest.raises(PcaError, match="several matrices"):
        fitted(lines(f"ROWTYPE_,VARNAME_,{','.join(NAMES)}|{spss_rows('CORR', R)}|{spss_rows('CORR', R)}"), matrix=90)
