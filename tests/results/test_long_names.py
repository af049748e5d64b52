"""Long names are shortened, but never to the same text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

from pca_cli.results.plots.canvas import drawn_names
from pca_cli.wording import listed, shorten_distinctly
from tests.helpers import factors, fitted, save

SITES = ("north", "south", "east", "west", "upper", "lower")


def long_name(word, subject="pressure"):
    return f"{subject} measured at the inlet of the {word} reactor during the night shift"


def test_a_name_is_cut_only_if_it_is_too_long():
    assert shorten_distinctly(["abcdefghijkl", "abcdefghijklm"], 12) == ["abcdefghijkl", "abcdefg…jklm"]


def test_names_keep_the_word_in_which_they_differ():
    names = [long_name("north"), long_name("northeast"), long_name("north")]
    north, northeast, again = shorten_distinctly(names, 32)
    assert north == again == "pressure…north reactor d…t shift"
    assert "northeast" in northeast
    assert len(set(listed(long_name(site, "the mean pressure") for site in SITES).split(", "))) == len(SITES)


def test_paths_that_differ_only_at_the_start_stay_different():
    first, second = drawn_names(f"/{run}/projects/rnaseq/2024/aligned/sorted/HBR_1.bam" for run in ("one", "two"))
    assert (first[:4], second[:4]) == ("/one", "/two")


@given(st.lists(st.lists(st.sampled_from(["a" * 20, "b c " * 5, "1", "2", "…", "/"])).map("".join)), st.integers(4, 40))
def test_different_names_stay_different(names, most):
    short = shorten_distinctly(names, most)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert all(len(text) <= most or text == name for name, text in zip(names, short, strict=True))


@pytest.mark.parametrize(
    ("kind", "options", "subject"),
    [
        ("weights", {}, "pres"),
        ("variables", {}, "pres"),
        ("biplot", {}, "pres"),
        ("matrix", {}, "pres"),
        ("causes", {"row": "row 3"}, "pres"),
        ("scores", {"color": "group"}, "flow"),
        ("scores", {"x": "group"}, "flow"),
    ],
)
def test_figures_tell_long_names_apart(kind, options, subject):
    groups = [long_name(site, "flow") for site in SITES] * 12
    model = fitted(save(factors(72, 6), names=list(map(long_name, SITES)), group=groups), k=2)
    texts = {text.get_text() for text in model.plot(kind=kind, **options).findobj(Text)}
    assert all(any(text.startswith(subject) and site in text for text in texts) for site in SITES)
