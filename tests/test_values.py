"""Adding up values, as the notes of a pass are added up."""

from pca_cli.values import Sum


class Tally(Sum):
    rows: int
    lines: tuple[int, ...]
    gaps: dict[str, int]


def test_a_sum_adds_field_by_field_and_a_dict_key_by_key():
    total = Tally(5, (2,), {"a": 1, "b": 2}) + Tally(3, (9,), {"b": 10, "c": 20})
    assert total == Tally(8, (2, 9), {"a": 1, "b": 12, "c": 20})
