import numpy as np
import pytest

from pca_cli.errors import PcaError, UsageError
from tests.helpers import analyse, assert_close, fitted, numbers, pca, records, small_blocks, svd, write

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
        "Geneid,Start,End,Length,entrez_id,A,B,C,D\n"
        + "".join(f"g{i},{i},{9 * i},{8 * i},{i + 70},{row}\n" for i, row in enumerate(ROWS)),
        GENES + "__no_feature,9000,1,5000,70\n",
    ],
    ids=[
        "plain",
        "header one short",
        "no names",
        "annotation",
        "wavelengths",
        "totals",
        "a row of groups",
        "featureCounts",
        "HTSeq",
    ],
)
def test_variables_in_rows(text):
    with small_blocks(100):
        assert_close(fitted(write(text), transpose=True).explained_variance, svd(COUNTS.T)[0][:3])


def test_exclude_takes_samples_and_variables():
    model = fitted(write(GENES), transpose=True, exclude=("B,g0",))
    assert_close(model.explained_variance, svd(COUNTS.T[[0, 2, 3], 1:])[0][:2])


@pytest.mark.parametrize(("cell", "complaint"), [("", "missing"), ("-1", "log1p")])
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


def test_a_row_of_sums_is_a_doubt_in_either_orientation():
    path = write(GENES + "reads," + ",".join(map(str, COUNTS.sum(axis=0))))
    with pytest.raises(PcaError, match=r"line 42: the row 'reads' is the sum of the others.*--exclude 'reads'"):
        analyse(path, transpose=True)
    assert_close(fitted(path, transpose=True, exclude="reads").explained_variance, svd(COUNTS.T)[0][:3])


@pytest.mark.parametrize(("options", "samples"), [({"rows": "A,C*"}, [0, 2]), ({"drop_rows": "[AB]"}, [2, 3])])
def test_samples_are_chosen_by_label(options, samples):
    assert_close(fitted(write(GENES), transpose=True, **options).mean, COUNTS.T[samples].mean(axis=0))


def test_a_position_is_ambiguous():
    with pytest.raises(UsageError, match="row or a column"):
        analyse(write(GENES), transpose=True, exclude="2-3")


def test_meta_finds_a_sample_by_its_file_name():
    data = write(GENES.replace("A,B,C,D", "/data/S_1.bam,/data/S_10.sorted.bam,S_2Aligned.out.bam,S_3"))
    meta = write("id,group\nS_10,b\nS_1,a\nS_2,c\nS_3,d\n", "meta.csv")
    done = pca("project", data, "--transpose", "--meta", meta)
    assert [row["group"] for row in records(done.stdout)] == list("abcd")
    assert "'/data/S_1.bam' does 'S_1'" in done.stderr


def test_variables_in_rows_each_have_their_own_unit_and_groups_are_carried():
    text = "what,A,B,C\ngroup,wt,NA,ko\nrate,5%,7%,1%\ncost,$3,$9,$4\nmass,1,2,7\n"
    assert_close(fitted(write(text), transpose=True).mean, [0.13 / 3, 16 / 3, 10 / 3])
    assert [row["group"] for row in records(pca("project", "data.csv", "--transpose").stdout)] == ["wt", "NA", "ko"]
