"""Which options of `project` go together."""

import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.projection import ProjectSettings


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"whiten": True, "reconstruct": True}, "changes the scores"),
        ({"append": True, "reconstruct": True}, "adds the scores"),
        ({"append": True, "keep": "name"}, "writes every column"),
        ({"explain": 0}, "1 or more"),
        ({"max_outliers": 5}, "from 0 to 1"),
        ({"summary": ""}, "Name a file"),
        ({"alpha": 0.05}, "sets the limits for diagnostics"),
        ({"alpha": 1, "diagnostics": True}, "below 1"),
    ],
    ids=str,
)
def test_options_that_are_refused(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        ProjectSettings(**options)


@pytest.mark.parametrize(
    ("options", "depends_on_k"),
    [
        ({"whiten": True, "append": True}, None),
        ({"reconstruct": True, "keep": "name"}, "reconstruct=True"),
        ({"explain": 1, "alpha": 0.05}, "diagnostics=True"),
        ({"max_outliers": 0}, "diagnostics=True"),
        ({"summary": "verdict.json"}, "diagnostics=True"),
    ],
    ids=str,
)
def test_reconstruction_and_every_option_that_needs_diagnostics_depend_on_k(options, depends_on_k):
    assert ProjectSettings(**options).depends_on_k == depends_on_k
