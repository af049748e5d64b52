"""The options that a message offers are pasted into the command that caused it, and must give the right numbers."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.helpers import assert_close, correlated, numbers, pca, records, small_blocks, svd, write

PLAIN = pd.DataFrame(correlated(24, 3), columns=["a", "b", "c"])
PANEL = PLAIN.assign(year=np.tile(np.arange(2001, 2009), 3), firm=np.repeat(["Oak", "Fir", "Yew"], 8))
WIDE = PANEL.pivot(index="year", columns="firm", values="a")
CHANGES = WIDE.diff()[1:]
LONG = PANEL[["year", "firm", "a"]]
GAP = PLAIN.mask((PLAIN.index == 4)[:, None] & (PLAIN.columns == "a"))
SITES = PLAIN.assign(site=["p", "q", "r"] * 8)
SPECTRA = pd.DataFrame({"nm": np.linspace(400, 700, 24)}).join(PLAIN)
COUNTS = (PLAIN * 10).round()


def centred_by_site(table):
    return table[["a", "b", "c"]] - table.groupby("site")[["a", "b", "c"]].transform("mean")


def offered(message, *options):
    """Each option with the first value that the message gives it."""
    value = r"""(?:'[^']*'|"[^"]*"|[^\s'";])+?(?=[.,;]?(?:\s|$))"""
    found = (re.search(rf"{option}[ =]{value}", message) for option in options)
    return [word for match in found for word in shlex.split(match[0])]


def assert_pca_of(expected, *arguments):
    model = json.loads(pca("fit", *arguments, "-k", 2).stdout)
    assert_close(model["explained_variance"], svd(np.asarray(expected, float))[0][:2], 1e-6)


CASES = {  # the table, the options that fail, the options to paste, and the rows that should then be analysed
    "panel by firm": (PANEL, "--diff year", "--by --pivot", CHANGES),
    "panel by year": (PANEL.sort_values("year"), "--diff year", "--by --pivot", CHANGES),
    "shuffled panel": (PANEL.sample(frac=1, random_state=0), "--diff year", "--by --pivot", CHANGES),
    "numbered panel": (PANEL.assign(firm=np.repeat([7, 3, 9], 8)), "--diff year", "--by --pivot", CHANGES),
    "panel of one measurement": (LONG, "--diff year", "--by --pivot", CHANGES),
    "repeated times": (
        PANEL.drop(columns="firm"),
        "--diff year",
        "--by --aggregate",
        PLAIN.groupby(PANEL.year).mean().diff()[1:],
    ),
    "wavelengths": (SPECTRA, "", "--accept", PLAIN),
    "repeated pair": (pd.concat([LONG, LONG]), "--by year --pivot firm=a", "--aggregate", WIDE),
    "by alone": (SITES, "--by site", "--aggregate", SITES.groupby("site").mean()),
    "blank key": (
        SITES.assign(site=["", *SITES.site[1:]]),
        "--by site --aggregate mean",
        "--where",
        SITES[1:].groupby("site").mean(),
    ),
    "blank batch": (SITES.assign(site=["", *SITES.site[1:]]), "--remove site", "--missing", centred_by_site(SITES[1:])),
    "numbered batches": (PLAIN.assign(g=[1, 2, 3] * 8), "--remove g", "--type", centred_by_site(SITES)),
    "mostly gaps": (PLAIN.assign(d=PLAIN.a[:5]), "--missing mean", "--exclude", PLAIN),
    "minus one": (COUNTS.mask(GAP.isna(), -1), "--missing drop", "--na", COUNTS.drop(4)),
    "step of the ascent": (PLAIN, "--eta 0.001", "--solver", PLAIN),
    "whole rows": (
        GAP,
        "--transform clr --missing mean",
        "Use --missing",
        np.log(PLAIN.drop(4)).pipe(lambda logs: logs.sub(logs.mean(axis=1), axis=0)),
    ),
}


@pytest.mark.parametrize(("table", "given", "to_paste", "expected"), CASES.values(), ids=CASES)
def test_the_advice_works(table, given, to_paste, expected):
    arguments = [write(table.to_csv(index=False)), *given.split()]
    is_usage = given.startswith(("--eta", "--transform")) or given == "--by site"
    message = pca("fit", *arguments, status=2 if is_usage else 1).stderr
    advice = message[message.index(to_paste) :] if to_paste.startswith("Use") else message
    assert_pca_of(expected, *arguments, *offered(advice, *re.findall(r"--\S+", to_paste)))


def test_a_panel_whose_first_series_is_longer_than_the_head():
    table = pd.DataFrame(correlated(200, 2), columns=["a", "b"]).assign(
        t=[*range(100)] * 2, firm=np.repeat(["x", "y"], 100)
    )
    path = write(table.to_csv(index=False))
    with small_blocks(500):
        advice = offered(pca("fit", path, "--diff", "t", status=1).stderr, "--by", "--pivot")
        assert_pca_of(table.pivot(index="t", columns="firm", values="a").diff()[1:], path, "--diff", "t", *advice)


def test_new_groups_are_sorted_by_time_too():
    path = write(LONG.assign(year=LONG.year.map("15/03/{}".format)).sample(frac=1, random_state=1).to_csv(index=False))
    pca("fit", path, "--by", "year", "--pivot", "firm=a", "--diff", "year", "-o", "m.json")
    scores = records(pca("project", path, "-m", "m.json").stdout)
    assert [row["year"] for row in scores] == [f"15/03/{year}" for year in WIDE.index]
    assert_close(numbers(scores[1:], "PC1").var(ddof=1), svd(CHANGES.to_numpy())[0][0], 1e-6)


@pytest.mark.parametrize("levels", [["p", "q", "r's"], [1, 2, 3]])
def test_a_level_whose_rows_all_weigh_nothing(levels):
    path = write(PLAIN.assign(site=levels * 8, w=[1, 1, 0] * 8).to_csv(index=False))
    options = ["--remove", "site", "--row-weights", "w", "--type", "site=group"]
    expected = centred_by_site(SITES[SITES.site != "r"])
    assert_pca_of(expected, path, *options)
    assert "Dropped" not in pca("fit", path, *options, "--missing", "drop").stderr
    pca("fit", path, *options, "-o", "m.json")
    advice = offered(pca("project", path, "-m", "m.json", status=1).stderr, "--where")
    scores = numbers(records(pca("project", path, "-m", "m.json", *advice).stdout), "PC1")
    assert_close(scores.var(ddof=1), svd(expected.to_numpy())[0][0], 1e-6)


@pytest.mark.parametrize(
    ("table", "given", "new", "to_paste", "expected"),
    [
        (PLAIN, "", PLAIN.rename(columns={"a": "new a"}), "--set", PLAIN),
        (
            LONG,
            "--by year --pivot firm=a",
            pd.concat([LONG[:16], LONG[16:].assign(firm="Ash")]),
            "--where --missing",
            WIDE[["Oak", "Fir"]],
        ),
    ],
    ids=["renamed column", "new key"],
)
def test_the_advice_for_new_rows_works(table, given, new, to_paste, expected):
    pca("fit", write(table.to_csv(index=False)), *given.split(), "-o", "m.json")
    arguments = ["project", write(new.to_csv(index=False), "new.csv"), "-m", "m.json"]
    advice = offered(pca(*arguments, status=1).stderr, *to_paste.split())
    scores = numbers(records(pca(*arguments, *advice).stdout), "PC1", "PC2", "PC3")
    assert_close(scores.var(axis=0, ddof=1).sum(), expected.var().sum(), 1e-6)


def test_a_misspelt_word_gets_the_choices():
    message = pca("fit", write(PLAIN.to_csv()), "--accept", "rows,nins", status=2).stderr
    assert re.search(
        r"--accept takes orientation, nines, .* or \w+, not 'nins'\. Did you mean --accept nines\?", message
    )
