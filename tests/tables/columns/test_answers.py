"""Recognising the items of a questionnaire, in order to suggest --likert."""

import pytest

from pca_cli.tables.columns.answers import SharedAnswers, answers_like, largest_block, likert_offer, shared_answers
from tests.tables.columns.typed_tables import typed_table

FREQUENCIES = "Often,Never,Sometimes,Often,Never"
TEAMS = "Ajax,Porto,Celtic,Ajax,Porto"


def sharing(answers, columns=("q1", "q2")):
    return SharedAnswers(list(columns), {answer.lower(): answer for answer in answers.split(",")})


def columns_sharing(table):
    return [group.columns for group in shared_answers(table, table.names)]


@pytest.mark.parametrize(
    ("answers", "scale"),
    [
        ("OFTEN,NEVER", ("NEVER", "Sometimes", "OFTEN")),
        ("Often,Never,Refused,-99", ("Never", "Sometimes", "Often")),
        ("4 = Lots,1 = Some,2", ("1 = Some", "2", "3", "4 = Lots")),
        ("Refused,Unknown", None),
        ("1 = Some,1 = Lots,2", None),
        ("Room 1,Room 40", None),
    ],
)
def test_the_answers_are_put_in_order_if_their_scale_is_known_or_numbered(answers, scale):
    assert sharing(answers).scale == scale


def test_two_columns_need_a_known_scale_to_look_like_items_and_three_do_not():
    assert sharing("Never,Often").is_likely_a_scale
    assert not sharing("Ajax,Porto", ["home", "away"]).is_likely_a_scale
    assert sharing("Meh,Wow", ["q1", "q2", "q3"]).is_likely_a_scale


def test_the_offer_gives_the_scale_and_marks_the_other_answers_as_missing():
    offer = likert_offer([sharing("Often,Never,Refused")])
    assert "likert='Never,Sometimes,Often', na='Refused', missing='drop'" in offer


def test_numbers_and_columns_with_a_given_type_are_not_answers_in_words():
    columns = {"q1": FREQUENCIES, "q2": FREQUENCIES, "q3": FREQUENCIES, "batch": "1,2,1,2,1", "site": "1,2,1,2,1"}
    assert columns_sharing(typed_table(columns, given={"q3": "group"})) == [["q1", "q2"]]


def test_columns_in_which_no_cell_repeats_are_not_items():
    assert columns_sharing(typed_table({"name": "Ann,Bo,Cy", "partner": "Bo,Cy,Ann"})) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("often1", [["often1", "often2"], ["team1", "team2", "team3"]]),
        ("team1", [["often1", "often2"], ["team1", "team2", "team3"]]),
        ("trust1", [["trust1", "trust2"]]),
        ("pain", []),
        ("remark", []),
    ],
)
def test_the_items_that_go_with_a_column(name, expected):
    columns = {
        **dict.fromkeys(["often1", "often2"], FREQUENCIES),
        **dict.fromkeys(["team1", "team2", "team3"], TEAMS),
        **dict.fromkeys(["trust1", "trust2"], "No trust - 1,2,3,4,2"),
        "count": "2,3,4,3,2",
        "pain": "Little - 1,2,3,4,2",
        "remark": "ok,ok,late,ok,ok",
    }
    table = typed_table(columns)
    assert [group.columns for group in answers_like(table, name, table.names)] == expected


def test_columns_whose_numbers_conflict_are_not_one_numbered_scale():
    table = typed_table({"q1": "Low - 1,2,3,2,2", "q2": "Low - 1,2,3,2,40"})
    assert answers_like(table, "q1", table.names) == []


def test_the_largest_block_of_names_shares_a_stem_if_any_two_do():
    assert largest_block(["age", "trust_1", "q1", "trust_2"]) == ["trust_1", "trust_2"]
    assert largest_block(["calm", "tense"]) == ["calm", "tense"]
