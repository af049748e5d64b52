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


OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
LIKERT = ("--likert", ",".join(OFTEN))
SCORES = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (30, 3)), columns=["q1", "q2", "q3"])
WORDS = SCORES.map(lambda score: OFTEN[score - 1])
NAMED = PLAIN.rename(index="s{}".format).rename_axis("site")
LATER = (100 * NAMED[:8] ** 2).rename(index=str.upper).rename(index="{}b".format)


def refusal(*arguments, status=1):
    return pca("fit", *arguments, status=status).stderr


def with_line(table, position, line):
    lines = table.to_csv(index=False).splitlines()
    return write("\n".join([*lines[:position], line, *lines[position:], ""]))


def assert_scores_of(expected, *arguments):
    scores = numbers(records(pca("project", *arguments).stdout), "PC1", "PC2", "PC3")
    centred = (expected - expected.mean()).to_numpy()
    assert_close(scores @ scores.T, centred @ centred.T, 1e-6)


@pytest.mark.parametrize("codes", [SCORES, SCORES - 1, SCORES.astype(float), WORDS.assign(q2=SCORES.q2)])
def test_new_rows_that_are_scored_already(codes):
    pca("fit", write(WORDS.to_csv(index=False)), *LIKERT, "-o", "m.json")
    arguments = [write(codes.to_csv(index=False), "new.csv"), "-m", "m.json"]
    message = pca("project", *arguments, status=1).stderr
    assert "--na" not in message
    assert_scores_of(SCORES, *arguments, *offered(message, "--likert"))


def test_a_score_among_words_is_not_called_missing():
    assert "--na" not in refusal(with_line(WORDS, 5, "Often,3,Never"), *LIKERT)


def test_the_scale_of_another_column_is_refused_for_new_rows():
    short = ("--likert", "Always,Never")
    path = write(WORDS.assign(q4=["Never", "Always"] * 15).to_csv(index=False))
    pca("fit", path, *LIKERT, *short, "-o", "m.json")
    assert "The model scores 'q4'" in pca("project", path, "-m", "m.json", *LIKERT, status=2).stderr
    assert pca("project", path, "-m", "m.json", *short, *LIKERT).stdout == pca("project", path, "-m", "m.json").stdout


def test_a_second_header_of_questions_is_skipped():
    path = with_line(WORDS, 1, "Do you run?,Do you swim?,How often you walk to work")
    assert_pca_of(SCORES, path, *offered(refusal(path), "--likert"))
    assert "line 2 is taken for units or a second header" in pca("fit", path, *LIKERT, "-o", "m.json").stderr
    assert_scores_of(SCORES, path, "-m", "m.json")


@pytest.mark.parametrize("has_labels", [False, True])
def test_a_second_header_of_single_words(has_labels):
    table = WORDS.rename(index="r{}".format).reset_index(names="who") if has_labels else WORDS
    path = with_line(table, 1, "Person," * has_labels + "Running,Swimming,Walking")
    message = refusal(path, *LIKERT)
    assert message.count("--") == 1
    assert_pca_of(SCORES, path, *LIKERT, *offered(message, "--drop-rows"))


@pytest.mark.parametrize("position", [1, 2, 9, 31])
def test_a_row_of_codes_among_words_leaves_the_header(position):
    path = with_line(WORDS, position, "-99,-99,-99")
    message = refusal(path)
    assert "q1, q2, q3" in message
    assert_pca_of(SCORES, path, *offered(message, "--likert", "--na", "--missing"))


def test_an_item_with_only_the_numbers_of_a_mixed_scale():
    scale = ["None", "1", "2", "5", "10+"]
    scores = SCORES.assign(q4=SCORES.q1.clip(2, 4)[::-1].to_numpy())
    answers = scores.map(lambda score: scale[score - 1]).assign(visits=[1, 2, 5] * 10)
    expected = scores.assign(visits=answers.visits)
    assert_pca_of(expected, write(answers.to_csv(index=False)), "--likert", ",".join(scale))


def test_a_whole_survey_is_offered_one_block():
    ticks = {f"pet_{pet}": [pet, 0, 0] * 10 for pet in ("cat", "dog", "fish")}
    path = write(WORDS.assign(**ticks, other=["Never", "Red", "Blue"] * 10).to_csv(index=False))
    advice = offered(refusal(path), "--columns", "--likert")
    assert_pca_of(SCORES, path, *advice)
    assert_pca_of(SCORES, path, *LIKERT, *offered(refusal(path, *LIKERT), "--columns"))
    assert "is not scored" not in pca("fit", path, *advice).stderr
    assert "'other' is not scored" in pca("fit", path, *LIKERT, "--exclude", "pet*").stderr


@pytest.mark.parametrize("flagged", ["4.9 p", "4.9 d"])
def test_a_flag_in_a_column_that_only_a_condition_reads(flagged):
    arguments = [write(PLAIN.assign(g=[flagged, *range(23)]).to_csv(index=False)), "--exclude", "g", "--where", "g > 3"]
    assert_pca_of(PLAIN.drop(range(1, 5)), *arguments, *offered(refusal(*arguments), "--accept"))


@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_many_series_in_rows_with_many_gaps(missing):
    values = pd.DataFrame(correlated(12, 80).T, columns=[f"{year} [YR{year}]" for year in range(2001, 2013)])
    values.iloc[1::2, 2:] = np.nan
    names = [f"Indicator {i}, yearly (% of GDP)" for i in range(80)]
    labels = pd.DataFrame({"Country Name": "Peru", "Country Code": "PER", "Series Name": names, "Series Code": "X"})
    arguments = [write(labels.join(values).to_csv(index=False, na_rep="..")), "--missing", missing]
    assert "give --transpose" in refusal(*arguments)
    message = refusal(*arguments, "--transpose")
    assert len(message) < 1500
    assert_pca_of(values.iloc[[0, 2, 4]].T, *arguments, "--transpose", *offered(message, "--columns"))


@pytest.mark.parametrize(
    ("title", "second"), [("", LATER), ("Last year\n", LATER), ("Last year,,,\n", LATER), ("", LATER[["a", "b"]])]
)
def test_a_second_table_can_be_read(title, second):
    path = write(f"{NAMED.to_csv()}\n{title}{second.to_csv()}")
    message = refusal(path)
    assert message.count("--") == 1
    assert_pca_of(second, path, *offered(message, "--skip-rows"))


def test_a_second_table_without_a_header_can_be_left_out():
    path = write(f"{NAMED.to_csv()}\n{LATER.to_csv(header=False)}")
    assert_pca_of(NAMED, path, *offered(refusal(path), "--drop-rows"))


@pytest.mark.parametrize(("name", "is_offered"), [("{}", False), ("{} [YR2000]", False), ("gene{}", True)])
def test_only_counts_are_offered_a_transform_for_depth(name, is_offered):
    random = np.random.default_rng(0)
    counts = random.poisson(np.outer(random.uniform(1, 9, 20), random.uniform(100, 900, 12)))
    table = pd.DataFrame(counts, columns=list(map(name.format, range(2000, 2012)))).rename(index="s{}".format)
    assert ("vst" in pca("fit", write(table.to_csv())).stderr) == is_offered


@pytest.mark.parametrize(("given", "to_paste", "rows"), [((), "--rows", 200), (("--rows", "*G1*"), "--drop-rows", 100)])
def test_units_that_change_below_the_head(given, to_paste, rows):
    labels = [f"A,{unit},G{i:03}" for unit in ("EUR", "MIO_EUR") for i in range(200)]
    table = pd.DataFrame(correlated(400, 3), labels, [2001, 2002, 2003]).rename_axis("freq,unit,geo\\TIME_PERIOD")
    arguments = [write(table.to_csv(sep="\t"), "d.tsv"), *given]
    with small_blocks(500):
        assert_pca_of(table[200 - rows : 200], *arguments, *offered(refusal(*arguments), to_paste))


@pytest.mark.parametrize("cell", ["(.30)**", "(.30**)", "-.30**"])
def test_a_negative_correlation_in_brackets_with_stars(cell):
    path = write(f",a,b,c\na,1,,\nb,{cell},1,\nc,.20*,.40**,1\n")
    model = json.loads(pca("fit", path, "--matrix", 100, "-k", 2).stdout)
    expected = np.linalg.eigvalsh([[1, -0.3, 0.2], [-0.3, 1, 0.4], [0.2, 0.4, 1]])
    assert_close(model["explained_variance"], expected[:0:-1], 1e-6)


def test_a_matrix_above_five_rows_of_statistics():
    statistics = PLAIN.agg(["mean", "std", "min", "max", "median"])
    path = write(pd.concat([PLAIN.corr(), statistics]).to_csv())
    assert "--matrix" in refusal(path)
    assert_pca_of(PLAIN / PLAIN.std(), path, "--matrix", 24)
