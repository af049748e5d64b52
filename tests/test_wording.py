"""The phrases that messages share, and the spelling of options in each interface."""

import pytest

from pca_cli import wording
from pca_cli.wording import COMMAND, ESTIMATOR, PYTHON, option, repeated_option, together, using_interface


def test_control_characters_are_shown_as_escapes():
    assert wording.printable("a\x1b[0m\nb") == r"a\x1b[0m\nb"


@pytest.mark.parametrize(("length", "shown"), [(10, "abcdefghij"), (9, "abcde…hij"), (2, "a…")])
def test_a_long_text_keeps_both_ends_within_the_length(length, shown):
    assert wording.shortened("abcdefghij", length) == shown


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        pytest.param(["short", "a rather longer name"], ["short", "a rather l… name"], id="cut in the middle"),
        pytest.param(["a rather longer name"] * 2, ["a rather l… name"] * 2, id="the same name twice"),
        pytest.param(
            ["concentration of lead in soil", "concentration of zinc in soil"],
            ["conc…lead in…oil", "conc…zinc in…oil"],
            id="resumed where they differ",
        ),
        pytest.param(
            ["concentration of lead in soil", "concentration of lime in soil"],
            ["conc…lead in…oil", "conc…lime in…oil"],
            id="resumed at the start of the word",
        ),
        pytest.param(
            ["sample0000000000001_left", "sample0000000000002_left"],
            ["samp…00001_left", "samp…00002_left"],
            id="resumed within a long word",
        ),
    ],
)
def test_shortened_names_stay_different(names, shown):
    assert wording.shorten_distinctly(names, 16) == shown


def test_names_are_left_whole_if_there_is_no_room_to_tell_them_apart():
    names = ["concentration of lead in soil", "concentration of zinc in soil"]
    assert wording.shorten_distinctly(names, 11) == names


def test_a_name_is_left_whole_if_its_short_form_is_another_name():
    names = ["concentration of lead in soil", "concentration of zinc in soil", "conc…lead in…oil"]
    assert wording.shorten_distinctly(names, 16) == [names[0], "conc…zinc in…oil", names[2]]


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("net mass", "net mass"),
        ("Temp.", "Temp"),
        ("I like maths.", "“I like maths”"),
        ("mass, dry", "“mass, dry”"),
        ("...", "..."),
        ("", "row names"),
    ],
)
def test_a_label_in_a_sentence_has_no_full_stop_and_is_quoted_if_it_is_a_phrase(label, shown):
    assert wording.labels_for_sentences([label], 40) == {label: shown}


@pytest.mark.parametrize(
    ("names", "shown"), [("ab", "a, b"), ("abc", "a, b, c"), ("abcd", "a, b and 2 more"), ([""], "row names")]
)
def test_a_list_counts_its_remainder_unless_that_is_one_name(names, shown):
    assert wording.listed(names, most=2) == shown


def test_a_list_shortens_long_names_unless_told_not_to():
    assert "…" in wording.listed(["x" * 100])
    assert wording.listed(["x" * 100], whole=True) == "x" * 100


def test_a_run_of_numbered_names_shows_only_its_ends_so_that_a_stray_name_stands_out():
    names = ["q1", "q2", "q3", "q4", "age", "v1", "v2", "v3", "v4", "v5"]
    assert wording.list_by_pattern(names) == "q1, q2, q3, q4, age, v1 … v5 (5)"


def test_a_very_long_list_keeps_both_ends_and_counts_the_middle():
    names = [first + second for first in "abcdefghij" for second in "abcdefghij"]
    start, count, end = wording.list_by_pattern(names).split("…")
    shown = (start + end).replace(",", " ").split()
    half = len(shown) // 2
    assert 0 < half < 40
    assert shown == names[:half] + names[-half:]
    assert count == f" {100 - len(shown)} more "


def test_names_sort_by_the_value_of_their_numbers_and_without_regard_to_case():
    ordered = ["-10", "-2", "3", "day", "day 2", "Day 10", "day 10 late", "night"]
    backwards = ordered[::-1]
    assert sorted(backwards, key=wording.natural_order) == ordered


@pytest.mark.parametrize(
    ("paths", "shown"),
    [
        (["x/y/a.csv", "x/y/b.csv"], ["a.csv", "b.csv"]),
        (["x/mon/a.csv", "x/tue/a.csv", "x/tue/b.csv"], ["mon/a.csv", "tue/a.csv", "b.csv"]),
        (["a.csv", "x/y/a.csv"], ["a.csv", "y/a.csv"]),
        (["x/a.csv", "x/a.csv"], ["a.csv", "a.csv"]),
        (["x/a.csv", "x\\a.csv"], ["x/a.csv", "x/a.csv"]),
    ],
)
def test_a_file_is_named_with_just_enough_folders(paths, shown):
    assert wording.shortest_paths(paths) == shown


@pytest.mark.parametrize(("names", "shown"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c")])
def test_names_in_prose(names, shown):
    assert wording.in_prose(list(names)) == shown


@pytest.mark.parametrize(("size", "shown"), [(999e6, "999 MB"), (1e9, "1.0 GB")])
def test_sizes(size, shown):
    assert wording.in_bytes(size) == shown


@pytest.mark.parametrize(
    ("arguments", "in_a_command", "in_python"),
    [
        (["scale"], "--scale", "scale=True"),
        (["header", False], "--no-header", "header=False"),
        (["drop_rows"], "--drop-rows", "drop_rows="),
        (["missing", "mean", "drop"], "--missing mean or drop", "missing='mean' or 'drop'"),
        (["where", "a > 1"], "--where 'a > 1'", "where='a > 1'"),
        (["k"], "-k", "k"),
        (["k", 3], "-k 3", "k=3"),
        (["show", "top"], "--show top", "name='top'"),
    ],
)
def test_an_option_is_spelled_as_the_user_would_type_it(arguments, in_a_command, in_python):
    with using_interface(COMMAND):
        assert option(*arguments) == in_a_command
    assert option(*arguments) == in_python


@pytest.mark.parametrize(
    ("interface", "values", "shown"),
    [
        (COMMAND, ["?", "n/a"], "-k 2 --na '?' --na n/a"),
        (PYTHON, ["?", "n/a"], "k=2, na=['?', 'n/a']"),
        (ESTIMATOR, ["?"], "n_components=2, na='?'"),
    ],
)
def test_several_options_are_written_as_one_command_or_call(interface, values, shown):
    with using_interface(interface):
        assert together([option("k", 2), repeated_option("na", values)]) == shown


def test_work_that_is_handed_on_keeps_the_interface_of_its_caller():
    with using_interface(COMMAND):
        spell = wording.with_current_interface(option)
    assert spell("scale") == "--scale"


@pytest.mark.parametrize(
    ("name", "shown"), [("mass", "mass"), ("net mass", "`net mass`"), ("in", "`in`"), ("", "`row names`")]
)
def test_a_column_in_an_expression_is_in_backticks_unless_it_is_a_plain_word(name, shown):
    assert wording.column_in_expression(name) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [("plain", "plain"), ("a > 1", "'a > 1'"), ("a == 'b'", "\"a == 'b'\""), ("'$5", "''\"'\"'$5'")],
)
def test_text_with_an_apostrophe_gets_double_quotes_only_if_the_shell_would_expand_nothing(text, shown):
    assert wording.shell_quoted(text) == shown
