"""Which options suit each table, and which formats ignore them."""

import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.tables import CompareSettings, TableSettings


@pytest.mark.parametrize(
    "options", [{"show": "top", "n": 1}, {"show": "matrix", "cut": 0}, {"show": "communalities", "sort": True}], ids=str
)
def test_options_that_are_accepted(options):
    TableSettings(**options)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"show": "loadings", "n": 3}, "how many columns"),
        ({"show": "top", "n": 0}, "1 or more"),
        ({"show": "loadings", "cut": -0.1}, "0 or more"),
        ({"show": "variance", "cut": 0.3}, "cut= goes with"),
        ({"show": "variance", "sort": True}, "sort=True goes with"),
        ({"digits": 16}, "from 0 to 15"),
    ],
    ids=str,
)
def test_options_that_are_refused(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        TableSettings(**options)


@pytest.mark.parametrize(("digits", "shown"), [(None, "-0.004"), (0, "0"), (5, "-0.00400")])
def test_digits_replace_a_tables_own_format_and_give_no_negative_zero(digits, shown):
    assert format(-0.004, TableSettings(digits=digits).style(".3f")) == shown


@pytest.mark.parametrize(
    ("options", "form", "warns"),
    [
        ({"show": "loadings", "sort": True}, "csv", True),
        ({"show": "loadings", "cut": 0.3}, "xlsx", True),
        ({"show": "paper", "digits": 0}, "json", True),
        ({"show": "paper", "digits": 0}, "xlsx", False),
        ({"show": "loadings", "sort": True}, "markdown", False),
        ({"show": "loadings"}, "csv", False),
    ],
    ids=str,
)
def test_a_format_for_programs_warns_that_it_ignores_options_for_people(options, form, warns, caplog):
    TableSettings(**options).warn_if_unused(form)
    assert bool(caplog.records) == warns


def test_a_comparison_takes_a_tolerance_of_zero_but_no_less():
    CompareSettings(tolerance=0)
    with pytest.raises(UsageError, match="0 or more"):
        CompareSettings(tolerance=-1e-9)
