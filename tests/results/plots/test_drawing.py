"""Which components a plot shows, and which plots go into the caller's axes."""

import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.drawing import shown_components
from pca_cli.settings.plots import PlotSettings
from pca_cli.wording import option
from tests.helpers import correlated
from tests.results.plots.helpers import blank_axes, sketch, table


@pytest.mark.parametrize(
    ("kind", "k", "shown"),
    [("scores", 1, [0]), ("scores", 4, [0, 1]), ("weights", 6, range(6)), ("weights", 7, range(3))],
)
def test_the_components_that_are_shown_by_default(kind, k, shown):
    assert shown_components(table(correlated(12, 8), {"k": k}).model, PlotSettings(kind)) == list(shown)


@pytest.mark.parametrize(
    ("kind", "pcs", "columns", "to_change"),
    [("scores", (1, 3), 4, "pcs"), ("3d", (1, 2, 3), 4, "kind"), ("3d", (), 4, "kind"), ("scores", (3,), 2, "pcs")],
)
def test_a_missing_component_gets_only_the_remedies_that_would_work(kind, pcs, columns, to_change):
    with pytest.raises(PcaError, match="needs PC3") as error:
        shown_components(table(correlated(8, columns), {"k": 2}).model, PlotSettings(kind, pcs))
    assert f"change {option(to_change)}." in str(error.value)
    assert ("Fit the model" in str(error.value)) == (columns > 2)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"pcs": (1, 2, 3)}, r"1, ?2"),
        ({"pcs": (1, 2), "x": "t"}, "for 2 components"),
        ({"kind": "weights", "pcs": (1, 2)}, "for 2 components"),
        ({"kind": "3d"}, "projection='3d'"),
    ],
)
def test_a_plot_that_does_not_suit_the_callers_axes_is_refused(options, remedy):
    with pytest.raises(UsageError, match=remedy):
        sketch(table(t=[0.5, 1.5, 2.5, 3.5, 4.5]), ax=blank_axes(), **options)


@pytest.mark.parametrize(("kind", "projection"), [("scores", None), ("3d", "3d")])
def test_a_single_panel_is_drawn_into_the_callers_axes(kind, projection):
    axes = blank_axes(projection=projection)
    assert sketch(table(correlated(6, 3)), kind, ax=axes).axes == [axes]
    assert axes.get_xlabel().startswith("PC1")
