"""No answer depends on order, size or place, and values decide before words do."""

import shlex

import numpy as np
import pandas as pd
import pytest

from tests.helpers import assert_close, correlated, fitted, pca, records, save, small_blocks, svd, write

MATRIX = correlated(60, 4).round(3)
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(40, (50, 6)), pd.Index([f"g{i}" for i in range(50)], name="gene")
)


@pytest.mark.parametrize("order", [1, -1])
def test_a_point_beside_a_file_of_decimal_commas_must_be_settled(order):
    paths = [write("x;y\n1,5;2,25\n3,5;1,75\n", "a.csv"), write("x;y\n2;4.125\n3;5.250\n", "b.csv")][::order]
    assert "b.csv, line 2, column 'y': '4.125'" in pca("fit", *paths, status=1).stderr


def test_a_point_far_down_a_later_file_must_be_settled_too():
    later = write("x;y\n" + "2;4\n3;5\n" * 70_000 + "1;4.125\n", "b.csv")
    assert "'4.125'" in pca("fit", write("x;y\n1,5;2,25\n3,5;1,75\n"), later, status=1).stderr


@pytest.mark.parametrize("block_size", [300, 10**6])
@pytest.mark.parametrize("place", [0, 31, 60])
def test_the_whole_table_decides_what_is_a_total(block_size, place):
    labels = ["Total" if i == 7 else f"s{i}" for i in range(60)]  # a company
    labels.insert(place, "All sites")
    path = save(np.insert(MATRIX, place, MATRIX.sum(axis=0), axis=0), site=labels)
    with small_blocks(block_size):
        assert_close(fitted(path, accept="rows").explained_variance, svd(MATRIX)[0])


def test_empty_rows_keep_their_places_or_are_told():
    path = write("x,y,z\n,,\n1,2,4\n,,\n3,1,5\n9,4,1\n5,5,2\n")
    rows = records(pca("project", path, "-k", 1, "--missing", "drop").stdout)
    assert [row["PC1"] == "" for row in rows] == [True, False, True, False, False, False]
    assert "Skipped 2 empty rows" in pca("project", path, "-k", 1).stderr


def test_one_file_twice_is_doubted():
    assert "--accept repeats" in pca("fit", save(MATRIX), "./data.csv", status=1).stderr
    assert fitted("data.csv", "data.csv", accept="repeats").n_samples == 120


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["1", "1.0", "2.50", "2.5"], ["1", "2.5", "2.50"]),
        (["EU", "NA", "APAC", "EU"], ["APAC", "EU", "NA"]),
        (["male", "NA", "female", "male"], ["female", "male"]),
        (["01", "1", "10", "100"], ["01", "1", "10", "100"]),
    ],
)
def test_which_spellings_are_one_level(cells, levels):
    model = fitted(save(MATRIX, c=cells * 15), categorical="c", missing="drop")
    assert model.columns[4:] == tuple(f"c={level}" for level in levels)


@pytest.mark.parametrize(
    ("names", "is_item"),
    [
        ("Dance Folk Country Pop Rock", True),
        ("Country Dance Folk Pop Rock", True),
        ("Country q1 q2 q3 q4", False),
        ("group Dance Folk Pop Rock", False),
    ],
)
def test_a_column_on_its_neighbours_scale_is_an_item(names, is_item):
    answers = np.random.default_rng(0).integers(1, 6, (80, 5))
    assert len(fitted(save(answers, names=names.split())).columns) == 4 + is_item


@pytest.mark.parametrize("name", ["CÓDIGO", "ID...20", "participant"])
def test_more_ids_are_carried(name):
    assert name not in fitted(save(MATRIX, note=["x"] * 60, **{name: np.arange(60) // 2 * 37 % 101})).columns


def test_qualtrics_with_two_header_rows():
    top = "StartDate,Status,Progress,Duration (in seconds),ResponseId,Q1,Q2\n"
    top += "Start Date,Response Type,Progress,Duration (in seconds),Response ID,I like tea,I like rain\n"
    rows = "".join(f"2024-01-01,0,{90 + i % 3},{i**2},R_{i},{i % 5},{i % 4}\n" for i in range(20))
    assert fitted(write(top + rows)).columns == ("Q1", "Q2")


def test_minus_one_among_genotypes_is_doubted_but_not_on_a_scale():
    genotypes = np.random.default_rng(0).integers(0, 3, (40, 12))
    pca("fit", save(genotypes - 1))
    genotypes[5, 7] = -1
    assert "line 7, column 'v7': -1 looks like a code" in pca("fit", save(genotypes), status=1).stderr


def test_annotations_are_no_samples_and_an_unknown_one_is_doubted():
    starts = np.arange(50) * 51_003 + 685
    COUNTS.add_prefix("s").assign(**{"Start Site": starts, "gene.length": 900}).to_csv("d.csv")
    assert fitted("d.csv", transpose=True).n_samples == 6
    COUNTS.add_prefix("s").assign(Ort=starts).to_csv("d.csv")
    assert "--drop-rows 'Ort'" in pca("fit", "d.csv", "--transpose", status=1).stderr
    assert fitted("d.csv", transpose=True, drop_rows="Ort").n_samples == 6


@pytest.mark.parametrize("gap", [" ", "."])
def test_maxquant_without_lfq_columns(gap, caplog):
    table = (
        COUNTS.add_prefix(f"Intensity{gap}s").join(COUNTS.add_prefix(f"Peptides{gap}s")).rename_axis(f"Protein{gap}IDs")
    )
    marks = {
        "Intensity": COUNTS.sum(axis=1),
        "Reverse": ["+"] + [""] * 49,
        f"Potential{gap}contaminant": [""] * 49 + ["+"],
    }
    table.assign(**marks).to_csv("d.txt", sep="\t")
    assert_close(fitted("d.txt", transpose=True).explained_variance, svd(COUNTS.to_numpy()[1:49].T * 1.0)[0][:5])
    assert "2 rows that MaxQuant marks" in caplog.text


@pytest.mark.parametrize("top", ["Wavelength (nm),a,b,c,d\n", "Sample,1,2,3,4\nGroup,1,1,2,2\n"])
def test_spectra_in_columns_lead_to_transpose(top):
    path = write(top + "".join(f"{1800 - 1.5 * i},{','.join(map(str, row))}\n" for i, row in enumerate(MATRIX)))
    assert "--transpose" in pca("fit", path, status=1).stderr
    assert_close(fitted(path, transpose=True).explained_variance, svd(MATRIX.T)[0][:3])


def test_a_mixed_first_column_is_offered_exclude_first():
    message = pca("fit", save(MATRIX, plot=[*np.arange(59) + 0.5, "7b"]), status=1).stderr
    assert message.index("--exclude plot") < message.index("--na")


def test_a_file_for_each_sample():
    for j in range(4):
        COUNTS[j].sample(frac=1, random_state=j).to_csv(f"s{j}.counts.gz", sep="\t", header=False)
    model = fitted(*(f"s{j}.counts.gz" for j in range(4)), transpose=True)
    assert_close(model.explained_variance, svd(COUNTS.to_numpy().T[:4] * 1.0)[0][:3])
    assert model.project()["sample"].tolist() == ["s0", "s1", "s2", "s3"]


def test_dropping_nearly_every_row_is_doubted():
    matrix = MATRIX.copy()
    matrix[np.arange(57), np.arange(57) % 4] = np.nan
    assert "would leave 3 of 60 rows" in pca("fit", save(matrix), "--missing", "drop", status=1).stderr


def test_a_suggested_list_can_be_pasted_and_a_long_name_keeps_its_figure():
    matrix = correlated(40, 30)
    matrix[:30, 5:] = matrix[:30, 0] = np.nan
    names = ["it's a " + "long " * 30 + "name", *(f"v {j}" for j in range(1, 30))]
    message = pca("fit", save(matrix, names=names), "--missing", "mean", status=1).stderr
    assert "long name' (75%)" in message
    options = shlex.split(message[message.index("--exclude") : message.index("; or give")])
    assert fitted("data.csv", exclude=options[1]).columns == tuple(names[1:5])
