"""How a column's name, values and neighbours decide its type, and whether it is analysed."""

import numpy as np
import pytest

from pca_cli.tables.columns import naming
from pca_cli.tables.columns.clues import first_filled_field
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.columns.roles import RoleChoice, assign_roles, labels_first
from pca_cli.tables.schema import Declared
from tests.tables.columns.typed_tables import cells_of, profile_of, typed_table

MEASURED = {"mass": "1.5,2.5,0.5,4.5", "height": "7.5,6.5,9.5,8.5"}
NAMELESS = Declared(is_nameless=True)


def roles_of(columns, chosen=None, **options):
    """Return the roles of the columns that are not analysed, in a table that also has two measurements."""
    return assign_roles(typed_table(columns | MEASURED, **options), RoleChoice(chosen))


def column_of(name, cells, **options):
    return typed_table({name: cells} | MEASURED, **options).column(name)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("Sample_ID", "7,3,3,9", Role.ID),
        ("Unnamed: 0", "7,3,3,9", Role.ID),
        ("id_plot", "7,3,3,9", Role.ID),
        ("donorid", "7,3,5,9", Role.ID),
        ("donorid", "7,3,3,9", None),  # the values must confirm a doubtful name
        ("plot", "7,3,5,9", Role.ID),
        ("plot", "1,2,3,1,2,3", Role.ID),
        ("code", "007,012,345,020", Role.ID),
        ("year", "1500,2020,2200,2020", Role.YEAR),
        ("year", "9,12,16,12", None),
        ("TIME_PERIOD", "2019,2020,2021,2020", Role.YEAR),
        ("time", "2019,2020,2021,2020", None),
        ("day", "1,8,15,8", None),
        ("__no_feature", "120,98,143,77", Role.METADATA),
        ("status", "0,1,1,0", None),  # it is metadata only beside the other columns of Qualtrics
        ("region", "1,2,3,1,2,3,4,4", Role.OTHER_TYPE),
        ("region", "1,2,3,1,2,3,4,5", None),
    ],
)
def test_the_name_and_the_values_decide_together(name, cells, role):
    assert roles_of({name: cells}).get(name) is role


@pytest.mark.parametrize(
    ("name", "cells", "type"),
    [
        ("date", "20240131,20241201", "time"),
        ("date", "20240131,20241301", "number"),
        ("date", "101,1231", "number"),
        ("date", "20240131,99990101", "number"),
        ("revenue", "20240131,20241201", "number"),
        ("date", "2024-01-31,Total", "time"),
        ("dose", "2.5,Total,Mean", "number"),
    ],
)
def test_the_type_of_a_column(name, cells, type):
    assert column_of(name, cells).type == type


@pytest.mark.parametrize(
    ("test", "fitting", "others"),
    [
        (naming.is_id_name, ["", "zip", "id_plot", "Sample No"], ["id_3", "Plant No"]),
        (naming.may_be_an_id, ["patientid", "Plant No", "obs"], ["acid", "lipid", "mid"]),
        (naming.is_date_name, ["day", "visit_date"], ["sales to date", "days", "mass"]),
        (naming.is_class_name, ["region", "age group", "sex code"], ["region area", "dry season"]),
        (naming.may_be_a_code, ["ID...20", "Unnamed: 0", "region"], ["date 2", "mass"]),
    ],
)
def test_what_a_name_suggests(test, fitting, others):
    assert list(filter(test, fitting + others)) == fitting


@pytest.mark.parametrize(
    ("columns", "name", "role"),
    [
        ({"day": "1,8,15,8", "month": "1,1,2,2"}, "day", Role.ID),
        ({"Time": "2019,2020,2021,2020", "Time Code": "a,b,c,b"}, "Time", Role.YEAR),
        ({"FID": "1,1,2,2", "IID": "1,2,3,4", "SEX": "1,2,2,1"}, "SEX", Role.METADATA),
        ({"FID": "1,1,2,2", "IID": "1,2,3,4", "PAT": "0,0,0,1"}, "PAT", Role.METADATA),
    ],
)
def test_other_columns_can_show_what_a_column_is(columns, name, role):
    assert roles_of(columns)[name] is role


def test_leading_zeros_are_no_sign_of_a_code_if_most_columns_have_them():
    table = typed_table({"a": "007,012,009", "b": "031,004,120", "c": "150,275,310"})
    assert assign_roles(table, RoleChoice()) == {}
    assert table.column("a").type == "number"


def test_a_code_is_found_at_either_end_of_a_wide_table():
    middle = dict.fromkeys((f"v{j}" for j in range(500)), "1.5,2.5")
    table = typed_table({"v": "1.5,2.5", "left": "007,012", **middle, "right": "007,012"})
    assert list(assign_roles(table, RoleChoice())) == ["left", "right"]


def test_an_almost_empty_column_is_stray_only_if_its_name_is_missing_from_a_header():
    columns = {"a": "5.5,1.5,2.5,3.5", "x2": ",5,,"}
    assert roles_of(columns, declared={"x2": NAMELESS}) == {"x2": Role.ALMOST_EMPTY}
    assert column_of("x2", ",5,,").default_role is Role.ANALYSED
    assert column_of("x2", ",5,,", declared={"x2": NAMELESS}, has_header=False).default_role is Role.ANALYSED


@pytest.mark.parametrize(("cells", "declared", "first"), [(",,", NAMELESS, 1), ("1,2,3", NAMELESS, 0), (",,", None, 0)])
def test_a_table_starts_at_its_first_column_with_a_name_or_content(cells, declared, first):
    assert first_filled_field(typed_table({"x1": cells} | MEASURED, declared={"x1": declared or Declared()})) == first


def test_only_the_first_column_can_count_the_rows():
    table = typed_table({"t": range(12), "u": range(12)} | MEASURED)
    assert assign_roles(table, RoleChoice()) == {"t": Role.COUNTER}
    assert table.column("u").default_role is Role.ANALYSED


def test_a_row_counter_is_analysed_if_it_would_leave_only_one_column():
    assert assign_roles(typed_table({"t": range(12), "mass": np.arange(12) / 4}), RoleChoice()) == {}


@pytest.mark.parametrize(
    ("likely_rows", "role"),
    [(None, Role.ANALYSED), (10, Role.ANALYSED), (5000, Role.COUNTER), (0, Role.COUNTER)],
    ids=["whole file", "small file", "large file", "pipe"],
)
def test_scattered_numbers_may_be_a_shuffled_counter_if_enough_rows_follow(likely_rows, role):
    assert column_of("t", "4100,17,2950,803", likely_rows=likely_rows).default_role is role


def test_a_guess_is_decided_again_from_the_whole_column():
    table = typed_table({"t": "4100,17,2950,803"} | MEASURED, likely_rows=5000)
    assert table.column("t").is_guess
    table.types.confirm({"t": profile_of("4100,17,2950,803,66")})
    assert not table.column("t").is_guess
    assert table.column("t").default_role is Role.ANALYSED


def test_the_type_in_a_small_file_is_a_guess_only_if_a_total_was_set_aside():
    assert not column_of("dose", "1,2,3").is_guess
    assert column_of("dose", "1,2,Total").is_guess


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("t", range(12), True),
        ("id", "7,3,5", True),
        ("id", "7.5,3,5", False),
        ("date", "45352,45353", False),  # dates have distances between them, which ids lack
        ("plot", "7,3,5", False),
    ],
)
def test_numbers_that_only_name_the_rows(name, cells, is_id):
    assert column_of(name, cells).is_id is is_id


RATINGS = "1,5,3,3,1,5"


@pytest.mark.parametrize(
    ("neighbours", "is_item"),
    [
        ({"Rock": RATINGS, "Pop": RATINGS, "Jazz": RATINGS}, True),
        ({"Rock": RATINGS, "Pop": "2,5,3,3,2,5", "Jazz": RATINGS}, True),
        ({"Rock": RATINGS, "Pop": "2,4,3,3,2,4", "Jazz": RATINGS}, False),
        ({"Rock": RATINGS, "Pop": "1,5,3.5,3,1,5", "Jazz": RATINGS}, False),
        ({"Rock": RATINGS, "Group": RATINGS, "Jazz": RATINGS}, False),
        ({"item1": RATINGS, "item2": RATINGS, "item3": RATINGS}, False),
    ],
)
def test_country_is_a_kind_of_music_if_it_is_rated_and_named_like_its_neighbours(neighbours, is_item):
    column = typed_table({"Country": RATINGS} | neighbours).column("Country")
    assert (column.default_role is Role.ANALYSED) is is_item


def test_value_labels_make_groups_only_if_they_cover_every_value():
    labelled = {"declared": {"Country": Declared(value_labels={"1": "Hate", "3": "Bear", "5": "Love"})}}
    among_ratings = typed_table(dict.fromkeys(["Country", "Rock", "Pop", "Jazz"], RATINGS), **labelled)
    assert among_ratings.column("Country").type == "group"
    assert among_ratings.column("Country").default_role is Role.ANALYSED
    assert column_of("age", "34,51,99", declared={"age": Declared(value_labels={"99": "Refused"})}).type == "number"


@pytest.mark.parametrize(
    ("declared", "given", "role"),
    [
        (Role.ANNOTATION, "number", Role.ANALYSED),
        (Role.ANNOTATION, "group", Role.ANNOTATION),
        (Role.JOINED, "number", Role.JOINED),
    ],
)
def test_a_column_that_is_made_a_number_is_analysed_unless_an_option_added_it(declared, given, role):
    column = column_of("age", "34,51", declared={"age": Declared(role=declared)}, given={"age": given})
    assert column.default_role is role


def test_a_copy_is_analysed_if_it_holds_numbers_or_codes():
    table = typed_table({"year": "2019,2020", "region": "1,2", "site": "north,south"})
    roles = [table.types.of_copy("copy", table.column(name)).default_role for name in table.names]
    assert roles == [Role.ANALYSED, Role.ANALYSED, Role.OTHER_TYPE]


def test_a_computed_condition_is_true_or_false():
    types = typed_table(MEASURED).types
    assert types.of_computed_number("heavy", is_condition=True).type == "true/false"
    assert types.of_computed_number("ratio", is_condition=False).type == "number"


def test_na_is_missing_except_among_codes_in_capitals():
    assert column_of("region", "north,NA,south").is_missing("NA")
    assert not column_of("region", "EU,NA,APAC").is_missing("NA")


def test_choosing_columns_overrides_a_guess_but_not_a_given_type_or_emptiness():
    columns = {"batch": "1,2,1,2", "arm": "1,2,1,2", "dose": "1,2,1,2", "blank": ",,,", "age": "34,51,29,60"}
    roles = roles_of(
        columns,
        chosen=["batch", "arm", "dose", "blank", "mass"],
        given={"arm": "group", "dose": "number"},
        declared={"age": Declared(role=Role.JOINED)},
    )
    assert roles == {"arm": Role.OTHER_TYPE, "blank": Role.EMPTY, "age": Role.JOINED, "height": Role.UNCHOSEN}


@pytest.mark.parametrize(
    ("name", "cells", "is_best"), [("", "Ash,Birch", True), ("plot", "4,7", True), ("", "0,1", False)]
)
def test_row_names_label_the_rows_best_unless_they_are_bare_numbers(name, cells, is_best):
    columns = {"added": "a,b", "x2": ",", name: cells, "x3": "c,d", "remark": ","}
    declared = {
        "added": Declared(role=Role.JOINED),
        "x2": NAMELESS,
        "x3": NAMELESS,
        name: Declared(role=Role.ROW_NAMES),
    }
    best = [name, "x3", "remark"] if is_best else ["x3", "remark", name]
    assert labels_first(list(columns), typed_table(columns, declared=declared)) == [*best, "added", "x2"]


def test_groups_are_codes_if_they_are_written_as_numbers_and_not_declared_to_be_text():
    codes = profile_of("1,2,1")
    assert Column("batch", "group", basis="given", profile=codes).description == "class codes"
    assert Column("site", "group", profile=profile_of("north,south")).description == "groups"
    assert Column("zip", "text", basis="values", profile=codes).is_coded
    assert not Column("zip", "text", basis="given", profile=codes).is_coded


def test_a_few_whole_numbers_may_be_groups_until_their_type_is_given():
    assert column_of("dose", "1,2,3").may_be_groups
    assert not column_of("dose", "1,2,3", given={"dose": "number"}).may_be_groups


@pytest.mark.parametrize(("largest", "is_long"), [(2**53 - 1, False), (2**53, True), (-(2**53), True)])
def test_integers_are_long_from_where_a_float_may_round_them(largest, is_long):
    assert column_of("id", [1, largest]).has_long_integers is is_long


def test_the_amount_of_a_time_is_its_local_time_in_days():
    times = "1970-01-02T06:00+02:00,1970-01-03T12:00-05:00"
    assert column_of("at", times).amounts(cells_of(times)).tolist() == [1.25, 2.5]


def test_columns_of_times_are_read_alike_only_if_their_dates_have_the_same_order():
    day_first, month_first = "31/01/2024,01/02/2024", "01/31/2024,02/01/2024"
    assert not column_of("day", day_first).is_read_like(column_of("day", month_first))
    as_text = {"given": {"day": "text"}}
    assert column_of("day", day_first, **as_text).is_read_like(column_of("day", month_first, **as_text))
