"""How numbers are formatted for people."""

import math

import pytest

from pca_cli.results.display import aligned_format, format_p_value


@pytest.mark.parametrize(
    ("values", "options", "shown"),
    [
        ([0.5, 0.01], {}, ["0.5000", "0.0100"]),
        ([1234.5, 0.01], {}, ["1234.500", "0.010"]),
        ([0.5, 0, math.inf], {}, ["0.5000", "0.0000", "inf"]),
        ([0, -0.0], {}, ["0.000", "0.000"]),
        ([12.5, 0.00123], {"resolve_smallest": True}, ["12.50000", "0.00123"]),
        ([123456.7, 1000], {"resolve_smallest": True}, ["123457", "1000"]),
        ([1.5e-5], {}, ["0.00001500"]),
        ([1.5e-6], {}, ["1.500e-06"]),
        ([1.5e11], {}, ["150000000000.000"]),
        ([1.5e12], {}, ["1.500e+12"]),
    ],
)
def test_numbers_line_up_and_keep_enough_digits(values, options, shown):
    assert [format(value, aligned_format(values, **options)) for value in values] == shown


@pytest.mark.parametrize(
    ("p", "options", "shown"),
    [
        (0.042, {}, "0.042"),
        (0.042, {"with_sign": True}, "= 0.042"),
        (0.001, {}, "0.001"),
        (0.0009, {"with_sign": True}, "< 0.001"),
        (0.0009, {"digits": 4}, "0.0009"),
    ],
)
def test_a_p_value_is_never_shown_as_zero(p, options, shown):
    assert format_p_value(p, **options) == shown
