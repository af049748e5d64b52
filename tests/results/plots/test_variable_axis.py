"""Which names of columns form an axis, such as wavelengths, years or maturities."""

from types import SimpleNamespace

import numpy as np
import pytest

from pca_cli.results.plots.variable_axis import variable_axis
from tests.helpers import assert_close


def axis_of(names, weights=None, original=None, aliases=()):
    """The axis of a model with these names. By default its weights rise smoothly."""
    weights = np.linspace(0, 1, len(names)) if weights is None else weights
    return variable_axis(
        SimpleNamespace(
            columns=tuple(names),
            aliases=tuple(aliases),
            preparation=SimpleNamespace(columns=tuple(original or names)),
            decomposition=SimpleNamespace(components=[weights]),
        )
    )


def spelled(form, numbers):
    return [form.format(number) for number in numbers]


def test_maturities_are_measured_in_years_and_keep_their_names():
    names = ("73d", "6M", "1Y", "10 years")
    axis = axis_of(names)
    assert_close(axis.positions, [0.2, 0.5, 1, 10])
    assert (axis.name, axis.ticks) == ("Maturity", names)


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(["6M", "1Y", "2Y"], id="too few maturities"),
        pytest.param(["1m", "2m", "5m", "10m"], id="perhaps metres"),
        pytest.param(["0M", "6M", "1Y", "2Y"], id="zero has no logarithm"),
        pytest.param(["6M", "3M", "1Y", "2Y"], id="maturities out of order"),
        pytest.param(["3M", "6M", "1Y", "2Y", "spread"], id="another column"),
        pytest.param(spelled("{}nm", range(400, 405)), id="too few wavelengths"),
        pytest.param(spelled("{}nm", [400, 402, 401, 403, 404, 405]), id="wavelengths out of order"),
        pytest.param(spelled("x{}", range(1, 21)), id="few nameless columns"),
        pytest.param(spelled("band{}", range(20)), id="few numbered columns"),
        pytest.param(spelled("a{}", range(15)) + spelled("b{}", range(15, 30)), id="two prefixes"),
    ],
)
def test_these_names_form_no_axis(names):
    assert axis_of(names) is None


@pytest.mark.parametrize(
    ("form", "numbers", "name"),
    [
        ("{}nm", range(400, 406), "Wavelength (nm)"),
        ("{} cm-1", range(4000, 3994, -1), "Variable (cm-1)"),
        ("{}", range(400, 406), "Variable"),
        ("band{}", range(21), "Variable"),
        ("x{}", range(1, 22), "Variable"),
        ("{}", range(1900, 2000), "Year"),
        ("{}", range(1900, 1990, 2), "Year"),
        ("{}", range(1900, 1992, 2), "Variable"),
        ("{}.5", range(1900, 1906), "Variable"),
        ("{}", range(2200, 2206), "Variable"),
        ("wl{}", range(1900, 1906), "Variable"),
        ("gdp{}", range(1990, 2020), "Year"),
    ],
)
def test_an_axis_is_named_after_what_its_numbers_look_like(form, numbers, name):
    axis = axis_of(spelled(form, numbers))
    assert (axis.name, axis.ticks) == (name, ())
    assert_close(np.floor(axis.positions), numbers)


@pytest.mark.parametrize(("correlation", "is_spectrum"), [(0.85, True), (0.75, False)])
@pytest.mark.parametrize("form", ["band{}", "x{}"])
def test_numbered_columns_are_a_spectrum_if_neighbouring_weights_are_alike(form, correlation, is_spectrum):
    wave = 0.1 * np.cos(np.arccos(correlation) * np.arange(200))  # a wave's lag-1 correlation is the cosine of its step
    assert (axis_of(spelled(form, range(200)), wave) is not None) == is_spectrum


@pytest.mark.parametrize(("count", "band_starts"), [(21, (10,)), (20, ())])
def test_only_a_long_axis_is_broken_at_a_gap(count, band_starts):
    wavelengths = [*range(400, 410), *range(500, 490 + count)]
    assert axis_of(spelled("{}nm", wavelengths)).band_starts == band_starts


@pytest.mark.parametrize("source", ["original", "aliases"])
def test_renamed_maturities_keep_their_positions_under_their_new_names(source):
    new_names = ("bill", "note", "long note", "bond")
    axis = axis_of(new_names, **{source: ["6M", "2Y", "10Y", "30Y"]})
    assert_close(axis.positions, [0.5, 2, 10, 30])
    assert axis.ticks == new_names
