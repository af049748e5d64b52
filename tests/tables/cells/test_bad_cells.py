"""The error for a cell that cannot be analysed names the cell, and offers only remedies that would work."""

import numpy as np
import pytest

from pca_cli.errors import CellError, PcaError, TableCheckError
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.checks import CellRules, check_cells
from pca_cli.tables.cells.likert import LikertFormat
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat
from pca_cli.tables.cells.units import Units

DROPPING_FLAGS = NumberFormat(".", drops_flags=True)


def block_of(*lines, numbers=PLAIN, first_line=2):
    """Make a block with the columns a, b, … from lines whose cells are separated by |. A line may be blank."""
    numbered = list(enumerate(lines, first_line))
    cells = np.array([line.split("|") for line in lines if line], dtype=object)
    return Block(
        columns=list("abcde"[: cells.shape[1]]),
        values=numbers.read(cells.ravel().tolist()).reshape(cells.shape),
        cells={},
        origin=Origin("data.csv", 0),
        lines=np.array([number for number, line in numbered if line]),
        numbers=numbers,
        written=cells,
        blank_lines=[number for number, line in numbered if not line],
    )


def error_for(*lines, numbers=PLAIN, **rules):
    with pytest.raises(CellError) as error:
        check_cells(block_of(*lines, numbers=numbers), CellRules(**rules))
    return error.value


@pytest.mark.parametrize(
    ("cell", "numbers", "fact"),
    [
        ("", PLAIN, "the value is missing. Choose missing='drop', 'mean' or 'iterative'"),
        ("NA", PLAIN, "the value is missing ('NA')"),
        ("<LOD", PLAIN, "does not say what the limit is"),
        ("<0.05", PLAIN, "below_limit='half'"),
        ("<0,05", NumberFormat(".", below_limit="half"), "not a finite number in a known format"),
        ("5 d", PLAIN, "accept='flags'"),
        ("5 kg", PLAIN, "a unit or an unknown flag"),
        ("1,5", PLAIN, "the decimal point of this file"),
        ("1.5", NumberFormat(","), "the decimal comma of this file"),
        ("1,5 p", DROPPING_FLAGS, "the decimal point of this file"),
    ],
)
def test_the_error_says_what_is_wrong_with_the_cell(cell, numbers, fact):
    message = str(error_for("1|2", f"3|{cell}", numbers=numbers))
    assert message.startswith("data.csv, line 3, column 'b'")
    assert fact in message


def test_a_sure_flag_is_a_failed_check():
    with pytest.raises(TableCheckError, match="accept='flags'"):
        check_cells(block_of("1|4.9 p"), CellRules())


def test_imputation_is_not_offered_if_a_step_needs_complete_rows():
    assert "Choose missing='drop'." in str(error_for("1|", may_fill=False))


def test_only_text_casts_doubt_on_the_type_of_its_column():
    assert error_for("1|north").columns == ["b"]
    assert error_for("1|inf").columns == []


def test_only_the_first_column_is_suspected_of_holding_labels():
    assert "holds labels" in str(error_for("north|1", first_column="a"))
    assert "holds labels" not in str(error_for("1|north", first_column="a"))
    assert "exclude" not in str(error_for("north|1", first_column="a", may_exclude=False))


@pytest.mark.parametrize(
    ("lines", "remedy"),
    [
        (["mass|height", "1|2"], "second header, give drop_rows='mass'"),
        (["1|2", "mass|height"], "second table starts here, give skip_rows=2"),
        (["", "mass|height"], "second table starts here, give skip_rows=2"),
    ],
)
def test_a_row_of_names_is_a_second_header_or_starts_a_second_table(lines, remedy):
    assert remedy in str(error_for(*lines, may_hold_notes=True))


@pytest.mark.parametrize("line", ["lost", "lost|2", "lost|lost", "n.d.|n.d.|n.d.|lost"])
def test_a_row_is_no_header_if_it_has_a_number_or_repeats_one_word(line):
    assert "header" not in str(error_for(line, may_hold_notes=True))


def test_numbers_in_place_of_answers_are_no_header():
    scale = LikertFormat(scale=("Never", "Sometimes", "Often"))
    assert "the score of an answer" in str(error_for("3|1", numbers=scale, may_hold_notes=True))
    assert "mark it as missing with na='4'" in str(error_for("4|1", numbers=scale, may_hold_notes=True))


def test_a_row_with_few_numbers_below_a_blank_line_may_start_a_second_table():
    above = ["1|2|3|4", ""]
    assert "skip_rows=3" in str(error_for(*above, "Table|2||", may_hold_notes=True))
    assert "skip_rows" not in str(error_for(*above, "lost|2|3|4", may_hold_notes=True))
    assert "skip_rows" not in str(error_for(*above, "Table|2||", may_hold_notes=False))


def test_a_label_without_values_may_be_a_note():
    block = block_of("1|2", "|").with_cells({"pond": TextCells(["Ash", "Provisional"], PLAIN)})
    with pytest.raises(CellError, match="is a note, give drop_rows='Provisional'"):
        check_cells(block, CellRules(first_column="pond", may_hold_notes=True))


def test_yes_and_no_are_read_as_1_and_0_only_among_ones_and_zeros():
    checked = check_cells(block_of("2.5|yes", "3.5|No", "4.5|1"), CellRules())
    assert checked.values.tolist() == [[2.5, 1], [3.5, 0], [4.5, 1]]
    assert "'yes' is not a number" in str(error_for("yes", "2"))


def units_in(*lines):
    """Check the units of a table that has a block for each line."""
    first, *later = (Units.of(block_of(line, first_line=number)) for number, line in enumerate(lines, 2))
    return sum(later, first).require_consistent(["a", "b"])


@pytest.mark.parametrize("plain", ["7", "-7"])
def test_a_plain_number_in_a_later_block_conflicts_with_a_percentage(plain):
    with pytest.raises(PcaError, match=r"'b' is in plain numbers at data.csv, line 4.* in percent at data.csv, line 2"):
        units_in("1|5%", "2|6%", f"0|{plain}")


def test_zero_fits_any_unit_and_a_plain_number_fits_a_currency():
    assert units_in("$1|5%", "2|0") == {"a": "$", "b": "%"}
