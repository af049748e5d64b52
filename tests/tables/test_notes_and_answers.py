"""Where notes, answers in words and flags meet, no row may be lost and no note analysed."""

import numpy as np
import pytest
from scipy.io import savemat

from pca_cli import PcaError, fit
from tests.helpers import assert_close, correlated, svd, write

SCALE = ["Never", "Sometimes", "Often"]
SCORES = np.random.default_rng(0).integers(0, 3, (14, 3))
ANSWERS = [f"r{i},{','.join(SCALE[score] for score in row)}" for i, row in enumerate(SCORES)]
VALUES = correlated(12, 3).round(2)
NUMBERS = "id,a,b,c\n" + "".join(f"r{i},{a},{b},{c}\n" for i, (a, b, c) in enumerate(VALUES))


def assert_pca_of(rows, path, **options):
    assert_close(fit(path, k=2, **options).explained_variance, svd(rows.astype(float))[0][:2])


@pytest.mark.parametrize(
    "note", ["Source: our survey, wave 2, online, UK", "Source:,our survey,,", "Legend,,,\nNever,not once,,"]
)
def test_a_note_below_answers_is_no_respondent(note):
    path = write("\n".join(["id,q1,q2,q3", *ANSWERS, "", note, ""]))
    assert_pca_of(SCORES, path, likert=SCALE)


def test_respondents_below_a_blank_line_need_no_number():
    with_age = [f"{row},{20 + i}" for i, row in enumerate(ANSWERS[:12])]
    without = [f"{row}," for row in ANSWERS[12:]]
    path = write("\n".join(["id,q1,q2,q3,age", *with_age, "", *without, ""]))
    assert_pca_of(SCORES, path, likert=SCALE, exclude="age")


@pytest.mark.parametrize("row", ["r12,>100,>100,>100", "r12,5 kg,4 kg,3 kg", "r12;5.1;4.2;3.1"])
def test_a_faulty_row_below_a_blank_line_is_no_note(row):
    with pytest.raises(PcaError, match="line 15"):
        fit(write(f"{NUMBERS}\n{row}\n"))


def test_a_survey_with_no_header_keeps_its_first_respondent():
    path = write("".join(row.partition(",")[2] + "\n" for row in ANSWERS))
    with pytest.raises(PcaError, match="header=False"):
        fit(path, likert=SCALE)
    assert_pca_of(SCORES, path, likert=SCALE, header=False)


def test_accepted_flags_make_no_measurement_of_labels():
    days = np.arange(12) % 3 * 2 + 1
    rows = "".join(f"{day} d,{a} p,{b}\n" for day, (a, b, _) in zip(days, VALUES, strict=True))
    path = write(f"dose,a,b\n{rows}")
    with pytest.raises(PcaError, match=r"'dose'.*exclude="):
        fit(path, accept="flags")
    assert_pca_of(VALUES[:, :2], path, accept="flags", exclude="dose")
    assert_pca_of(np.column_stack([days, VALUES[:, :2]]), path, accept="flags", type="dose=number")


def test_a_variable_of_a_matrix_may_be_called_mean():
    path = write(",mean,sd,max\nmean,4,1,2\nsd,1,3,1\nmax,2,1,5\n")
    expected = np.linalg.eigvalsh([[4, 1, 2], [1, 3, 1], [2, 1, 5]])[::-1]
    assert_close(fit(path, matrix=200).explained_variance, expected)


def test_the_vectors_of_a_struct_are_not_passed_over_for_its_labels():
    vectors = dict(zip("abc", VALUES.T, strict=True))
    savemat("d.mat", {"d": vectors | {"labels": np.eye(2)[np.arange(12) % 2]}})
    with pytest.raises(PcaError, match="several tables"):
        fit("d.mat")
    assert_pca_of(VALUES, "d.mat", sheet="d")


def test_a_symmetric_matrix_that_is_cut_short():
    path = write("%%MatrixMarket matrix array real symmetric\n4 4\n" + "1\n2\n3\n4\n5\n6\n7\n", "d.mtx")
    with pytest.raises(PcaError, match="cut short"):
        fit(path)
