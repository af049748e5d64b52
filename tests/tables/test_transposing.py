import numpy as np
import pytest

from pca_cli.errors import PcaError
from tests.helpers import analyse, assert_close, numbers, pca, records, small_blocks, svd, write

COUNTS = np.random.default_rng(0).integers(0, 500, (40, 4))
ROWS = [",".join(map(str, row)) for row in COUNTS]
GENES = "gene,A,B,C,D\n" + "".join(f"g{i},{row}\n" for i, row in enumerate(ROWS))


@pytest.mark.parametrize(
    "text",
    [
        GENES,
        GENES.replace("gene,", ""),
        "\n".join(ROWS),
        "gene,symbol,A,B,C,D\n" + "".join(f'g{i},"a,b",{row}\n' for i, row in enumerate(ROWS)),
        "nm,A,B,C,D\n" + "".join(f"{400 + i / 2},{row}\n" for i, row in enumerate(ROWS)),
        GENES + "Total," + ",".join(map(str, COUNTS.sum(axis=0))),
        GENES.replace("\n", "\ngroup,wt,wt,ko,ko\n", 1),
    ],
    ids=["plain", "header one short", "no names", "annotation", "wavelengths", "totals", "a row of groups"],
)
def test_variables_in_rows(text):
    with small_blocks(100):
        assert_close(analyse(write(text), transpose=True).model.explained_variance, svd(COUNTS.T)[0][:3])


def test_exclude_takes_samples_and_variables():
    model = analyse(write(GENES), transpose=True, exclude=("B,g0",)).model
    assert_close(model.explained_variance, svd(COUNTS.T[[0, 2, 3], 1:])[0][:2])


@pytest.mark.parametrize(("cell", "complaint"), [("", "missing"), ("-1", "--log1p")])
def test_a_fault_has_its_place_in_the_file(cell, complaint):
    with pytest.raises(PcaError, match=f"line 42, column 'C'.*{complaint}"):
        analyse(write(GENES + f"last,1,2,{cell},4\n"), transpose=True, log1p=True)


def test_model_remembers_the_orientation_and_the_top_columns():
    options = ("--transpose", "--log1p", "--top", 10, "-k", 2)
    pca("fit", write(GENES), *options, "-o", "m.json")
    saved = records(pca("project", "-", "-m", "m.json", stdin=GENES.encode()).stdout)
    logged = np.log1p(COUNTS.T)
    top = logged[:, np.argsort(-logged.var(axis=0))[:10]]
    assert [list(row.values())[:-2] for row in saved] == [["A"], ["B"], ["C"], ["D"]]
    assert_close(np.abs(numbers(saved, "PC1", "PC2")), np.abs((top - top.mean(axis=0)) @ svd(top)[1][:2].T))


def test_a_row_of_sums_is_noticed_in_either_orientation(caplog):
    analyse(write(GENES + "reads," + ",".join(map(str, COUNTS.sum(axis=0)))), transpose=True)
    assert "line 42: the last row is the sum of the others" in caplog.text


def test_variables_in_rows_each_have_their_own_unit_and_groups_are_carried():
    text = "what,A,B,C\ngroup,wt,NA,ko\nrate,5%,7%,1%\ncost,$3,$9,$4\nmass,1,2,7\n"
    assert_close(analyse(write(text), transpose=True).model.mean, [0.13 / 3, 16 / 3, 10 / 3])
    assert [row["group"] for row in records(pca("project", "data.csv", "--transpose").stdout)] == ["wt", "NA", "ko"]
