"""A problem that many columns share gets one warning, which names them all."""

import re

import numpy as np
import pytest

from tests.helpers import correlated, fitted, save

ROWS = 20
VALUES = correlated(ROWS, 3)

one_column_or_several = pytest.mark.parametrize("names", [["ash"], ["ash", "birch", "cedar"]], ids=["one", "several"])


def table_with(names, cells):
    """Write three columns of measurements, and a column with each name that repeats `cells`."""
    return save(VALUES, **dict.fromkeys(names, np.resize(cells, ROWS)))


def only_warning(caplog, subject, names):
    """Return the one warning about a subject, after checking that it names exactly these columns."""
    [warning] = [
        record.message for record in caplog.records if record.levelname == "WARNING" and subject in record.message
    ]
    assert list(dict.fromkeys(re.findall(r"\b(?:ash|birch|cedar|v\d)\b", warning))) == names
    return warning


@one_column_or_several
def test_numbers_among_text(names, caplog):
    fitted(table_with(names, ["low", "high", "low", "7"]))
    warning = only_warning(caplog, "read as text", names)
    assert f"{5 * len(names)} of {'its' if len(names) == 1 else 'their'} cells are numbers" in warning


@one_column_or_several
def test_amounts_with_units(names, caplog):
    fitted(table_with(names, [f"{mass} kg" for mass in range(10, 30)]))
    warning = only_warning(caplog, "amounts such as '10 kg'", names)
    assert warning.startswith("Column " if len(names) == 1 else "Columns ")
    assert "flags" not in warning


@one_column_or_several
def test_na_among_codes(names, caplog):
    fitted(table_with(names, ["EU", "NA", "APAC"]), categorical=names, k=1)
    only_warning(caplog, "NA is treated as a level", names)


@one_column_or_several
def test_too_few_answers_on_the_scale(names, caplog):
    scored = np.resize(["Never", "Often", "Sometimes"], ROWS)
    unscored = np.resize(["Never", "Often", "Daily", "Weekly", "Monthly"], ROWS)
    fitted(save(VALUES, scored=scored, **dict.fromkeys(names, unscored)), likert="Never,Sometimes,Often")
    assert only_warning(caplog, "not scored", names).count("40%") == len(names)


@one_column_or_several
def test_dates_that_could_start_with_the_day_or_the_month(names, caplog):
    fitted(table_with(names, ["01/02/2024", "03/04/2024"]), k=1).table("supplementary")
    warning = only_warning(caplog, "the day or the month", names)
    assert ("The same holds" in warning) == (len(names) > 1)


@one_column_or_several
def test_few_whole_numbers_that_get_a_correlation(names, caplog):
    fitted(table_with(names, [1, 2, 3]), exclude=names, k=1).table("tests")
    assert f"type='{','.join(names)}=group'" in only_warning(caplog, "few distinct numbers", names)


@one_column_or_several
def test_cells_that_a_correlation_leaves_out(names, caplog):
    fitted(table_with(names, [*np.arange(9) / 4, "lost"]), exclude=names, k=1).table("supplementary")
    assert only_warning(caplog, "correlations leave out", names).count("2 cells") == len(names)


@one_column_or_several
def test_columns_that_are_written_as_text(names, caplog):
    fitted(table_with(names, [*np.arange(9) / 4, "lost"]), exclude=names, k=1).project()
    assert only_warning(caplog, "written as text", names).count("2 cells") == len(names)
