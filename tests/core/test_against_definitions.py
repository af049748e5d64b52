"""Transforms, weights, categories, rotation and the tables for a paper, against their definitions."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, signal, stats
from scipy.spatial.transform import Rotation

from pca_cli import fit
from pca_cli.errors import PcaError
from tests.helpers import (
    SAMPLES,
    analyse,
    assert_close,
    assert_same_directions,
    correlated,
    fitted,
    numbers,
    pca,
    records,
    save,
    small_blocks,
    standardised,
    svd,
    write,
)

AMOUNTS = np.exp(correlated(40, 9) / 4)
SURVEY = SAMPLES / "questionnaire.csv"
ANSWERS = pd.read_csv(SURVEY).iloc[:, 1:].to_numpy(float)
PCS, RCS = ("PC1", "PC2", "PC3"), ("RC1", "RC2", "RC3")
BY_DEFINITION = {
    "log": np.log(AMOUNTS),
    "cpm,log1p": np.log(1 + 1e6 * AMOUNTS / AMOUNTS.sum(axis=1)[:, None]),
    "hellinger": np.sqrt(AMOUNTS / AMOUNTS.sum(axis=1)[:, None]),
    "clr": np.log(AMOUNTS / stats.gmean(AMOUNTS, axis=1)[:, None]),
    "snv": stats.zscore(AMOUNTS, axis=1, ddof=1),
    "savgol:5:2:1": signal.savgol_filter(AMOUNTS, 5, 2, 1),
    "log,pareto": np.log(AMOUNTS) / np.sqrt(np.log(AMOUNTS).std(axis=0, ddof=1)),
}


def table(*arguments):
    return records(pca(*arguments).stdout)


def shown(what, *options, names=RCS):
    return numbers(table("components", SURVEY, "--scale", "-k", 3, *options, "--show", what, "--format", "csv"), *names)


@pytest.mark.parametrize("steps", BY_DEFINITION)
@pytest.mark.parametrize("top", [9, 5])
def test_a_step_treats_one_new_row_as_it_treated_the_fitted_ones(steps, top):
    expected = BY_DEFINITION[steps][:, np.sort(np.argsort(-BY_DEFINITION[steps].var(axis=0))[:top])]
    with small_blocks(2000):
        pca("fit", save(AMOUNTS), "--transform", steps, "--top", top, "-k", 3, "-o", "m.json")
    pca("compare-sklearn", "data.csv", "-m", "m.json")
    (row,) = table("project", save(AMOUNTS[7:8, ::-1], names=[f"v{j}" for j in range(9)][::-1]), "-m", "m.json")
    assert list(row) == list(PCS)
    assert_close(
        np.abs(numbers([row], *PCS)[0]), np.abs(svd(expected)[1][:3] @ (expected - expected.mean(axis=0))[7]), 1e-7
    )


@pytest.mark.parametrize(
    ("steps", "cells", "complaint"),
    [
        ("log", [1, 0, 2], "column 'v1': 0 is not above 0"),
        ("cpm", [0, 0, 0], "all zeros"),
        ("snv", [2, 2, 2], "constant"),
        ("hellinger", [1, 2, -1], "'v2': -1 is negative"),
        ("vst", [1, 2, -1], "negative"),
    ],
)
def test_a_step_names_what_it_cannot_take(steps, cells, complaint):
    with pytest.raises(PcaError, match=f"line 42.*{complaint}"):
        analyse(save(np.vstack([AMOUNTS[:, :3], cells])), transform=steps)


@pytest.mark.parametrize("steps", ["clr", "savgol:5:2:1", "log,pareto"])
def test_a_row_with_a_gap_is_dropped_before_any_step_learns(steps):
    model = fitted(save(np.vstack([AMOUNTS, [np.nan, *range(50, 58)]])), transform=steps, missing="drop", k=2)
    assert_close(model.explained_variance, svd(BY_DEFINITION[steps])[0][:2])


def test_log_ratios_have_one_component_fewer():
    assert fitted(save(1e4 * AMOUNTS**0.01), transform="clr").k == 8


@pytest.mark.parametrize(
    ("steps", "expected", "units"),
    [
        ("log,pareto", AMOUNTS, "original units"),
        ("cpm,log", 1e6 * AMOUNTS / AMOUNTS.sum(axis=1)[:, None], "cpm cannot be undone"),
    ],
)
def test_reconstruction_undoes_what_can_be_undone(steps, expected, units):
    done = pca("project", save(AMOUNTS), "--transform", steps, "-k", 9, "--reconstruct")
    assert_close(numbers(records(done.stdout), *(f"v{j}" for j in range(9))), expected, 1e-8)
    assert units in done.stderr


@pytest.mark.parametrize("is_sparse", [False, True])
def test_vst_finds_the_planted_trend_and_evens_out_depth_and_spread(is_sparse):
    random, means, depths = (
        np.random.default_rng(0),
        np.exp(np.linspace(2, 9, 1500)),
        np.exp(np.linspace(-0.7, 0.7, 200)),
    )
    dispersions = 0.05 + 2 / means
    counts = random.poisson(depths[:, None] * random.gamma(1 / dispersions, means * dispersions, (200, 1500)))
    counts[np.arange(1500) % 200, np.arange(1500)] *= not is_sparse
    model = fit(counts, transform="vst", k=199)
    preparation = model.preparation
    assert_close([preparation.steps[0].asymptote, preparation.steps[0].extra], [0.05, 2], rtol=0.25)
    stable = model.reconstruct(model.scores())
    assert np.ptp(np.median(stable - np.median(stable, axis=0), axis=1)) < 0.12  # the depths span 2 on this scale
    assert_close(
        np.median(stats.iqr(stable, axis=0, scale="normal").reshape(5, -1), axis=1),
        [np.sqrt(0.05) / np.log(2)] * 5,
        rtol=0.1,
    )


def test_vst_takes_out_the_poisson_noise_of_shallow_samples():
    """With no dispersion beyond a constant one, the trend has no part in 1/mean, however unequal the depths."""
    random, means, depths = np.random.default_rng(0), np.geomspace(8, 3000, 1500), np.geomspace(0.3, 30, 200)
    counts = random.poisson(depths[:, None] * random.gamma(20, means / 20, (200, 1500)))
    (step,) = fit(counts, transform="vst", k=1).preparation.steps
    assert_close(step.asymptote, 0.05, rtol=0.05)
    assert step.extra < 0.2


def test_the_gene_sample_needs_its_depths_corrected():
    options = (
        "--transpose",
        "--top",
        100,
        "--meta",
        SAMPLES / "samples.csv",
        "--show",
        "supplementary",
        "--format",
        "csv",
    )
    by_log, by_vst = (
        float(table("components", SAMPLES / "genes.csv", "--transform", step, *options)[0]["PC1"])
        for step in ("log1p", "vst")
    )
    assert (by_log < 0.2, by_vst > 0.95) == (True, True)


@pytest.mark.parametrize("scale", [(), ("--scale",)])
def test_row_weights(scale):
    matrix, weights = correlated(40, 4), np.arange(40) % 7 * 1e3
    covariance = np.cov(matrix.T, aweights=weights)
    deviations = np.sqrt(covariance.diagonal()) if scale else np.ones(4)
    variances, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    options = (
        save(matrix, w=weights, dose=matrix[:, 0] ** 2),
        "--row-weights",
        "w",
        "--exclude",
        "dose",
        "-k",
        3,
        *scale,
    )
    model = json.loads(pca("fit", *options).stdout)
    assert_close(model["explained_variance"], variances[:0:-1])
    assert_close([model["n_samples"], model["effective_rows"]], [34, weights.sum() ** 2 / (weights @ weights)])
    scores = numbers(table("project", *options), *PCS)  # also of the rows of weight 0
    assert_same_directions(scores.T, ((matrix - np.average(matrix, 0, weights)) / deviations @ directions[:, :0:-1]).T)
    joint = np.cov(matrix[:, 0] ** 2, scores[:, 0], aweights=weights)
    dose = table("components", *options, "--show", "supplementary", "--format", "csv")[1]
    assert_close(float(dose["PC1"]), joint[0, 1] / np.sqrt(joint[0, 0] * joint[1, 1]))
    pca("compare-sklearn", *options)


@pytest.mark.parametrize(("cell", "complaint"), [("-1", "'-1' is not a valid weight"), ("", "the weight is missing")])
def test_a_bad_weight_is_named(cell, complaint):
    with pytest.raises(PcaError, match=f"line 4, column 'w': {complaint}"):
        analyse(save(correlated(5, 2), w=[1, 2, cell, 1, 1]), row_weights="w", missing="drop")


@pytest.mark.parametrize("numeric", [3, 0])
def test_categories_are_famd_and_an_unseen_level_is_missing(numeric):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(correlated(60, 3)[:, :numeric]).rename(columns="v{}".format)
    frame = frame.assign(soil=random.choice(["clay", "loam", "sand"], 60), plot=random.choice([1, 2], 60))
    indicators = pd.get_dummies(frame[["soil", "plot"]].astype(str), prefix_sep="=").astype(float)
    shares = indicators.mean()
    expected = np.hstack(
        [standardised(frame.iloc[:, :numeric].to_numpy()), (indicators - shares) / np.sqrt(shares * 60 / 59)]
    )
    model = fit(frame, categorical="soil,plot", k=2)
    assert model.columns[numeric:] == tuple(indicators)
    assert_close(model.explained_variance, svd(expected)[0][:2])
    assert_same_directions(model.scores(frame).T, (expected @ svd(expected)[1][:2].T).T)

    frame.to_csv("d.csv", index=False)
    pca("fit", "d.csv", "--categorical", "soil,plot", "-k", 2, "-o", "m.json")
    pca("compare-sklearn", "d.csv", "-m", "m.json")
    frame[:2].assign(soil=["clay", "peat"]).to_csv("new.csv", index=False)
    assert (
        "line 3, column 'soil': 'peat' is a level that the fit did not see"
        in pca("project", "new.csv", "-m", "m.json", status=1).stderr
    )
    done = pca("project", "new.csv", "-m", "m.json", "--missing", "drop")
    assert ([row["PC1"] == "" for row in records(done.stdout)], "soil=peat" in done.stderr) == ([False, True], True)


def test_an_id_is_no_category():
    with pytest.raises(PcaError, match="38 levels in 40 rows"):
        analyse(save(AMOUNTS, who=[f"p{i % 38}" for i in range(40)]), categorical="who")


def test_varimax_is_the_top_of_kaisers_criterion():
    plain = shown("loadings", names=PCS)
    rows = plain / np.linalg.norm(plain, axis=1)[:, None]

    def turned(angles):
        return Rotation.from_rotvec(angles).as_matrix()

    best = optimize.minimize(
        lambda angles: -np.square(rows @ turned(angles)).var(axis=0).sum(), [0.3, 0.2, 0.1], tol=1e-10
    ).x
    expected = plain @ turned(best)
    loadings = shown("loadings", "--rotate", "varimax")
    assert_same_directions(loadings.T, expected[:, np.argsort(-(expected**2).sum(axis=0))].T, atol=1e-5)
    assert (loadings.max(axis=0) > -loadings.min(axis=0)).all()


def test_promax_follows_its_definition():
    varimax = shown("loadings", "--rotate", "varimax")
    mixing = np.linalg.pinv(varimax) @ (varimax * np.abs(varimax) ** 3)
    mixing *= np.sqrt(np.diag(np.linalg.inv(mixing.T @ mixing)))
    expected, phi = varimax @ mixing, np.linalg.inv(mixing.T @ mixing)
    order = np.argsort(-np.diag(phi @ expected.T @ expected))
    assert_same_directions(shown("loadings", "--rotate", "promax").T, expected[:, order].T, atol=1e-9)


@pytest.mark.parametrize("how", ["varimax", "promax"])
def test_rotated_scores_go_with_their_tables_and_leave_the_rest_alone(how):
    pca("fit", SURVEY, "--scale", "-k", 5, "--rotate", how, "-o", "m.json")
    rows = table("project", SURVEY, "-m", "m.json", "-k", 3)
    scores = numbers(rows, *RCS)
    assert_close(np.cov(scores.T), shown("component-correlations", "--rotate", how), atol=1e-9)
    assert_close(np.corrcoef(ANSWERS.T, scores.T)[:12, 12:], shown("structure", "--rotate", how), atol=1e-9)
    assert_close(standardised(ANSWERS) @ shown("weights", "--rotate", how), scores, atol=1e-9)
    options = ("project", SURVEY, "--scale", "-k", 3, "--reconstruct", "--diagnostics")
    plain, rotated = (numbers(table(*options, *more), "calm_1", "T2", "Q") for more in ((), ("--rotate", how)))
    assert_close(rotated, plain)


def test_communalities_and_adequacy():
    correlations, (variances, directions) = np.corrcoef(ANSWERS.T), svd(standardised(ANSWERS))
    assert_close(shown("communalities", names=["communality"])[:, 0], variances[:3] @ directions[:3] ** 2)

    def partial(i, j):
        others = np.column_stack([np.ones(300), np.delete(ANSWERS, [i, j], axis=1)])
        return np.corrcoef((ANSWERS[:, [i, j]] - others @ np.linalg.lstsq(others, ANSWERS[:, [i, j]])[0]).T)[0, 1]

    shared, own = (
        (correlations**2).sum(axis=0) - 1,
        np.array([sum(partial(i, j) ** 2 for j in range(12) if j != i) for i in range(12)]),
    )
    chi2 = -(299 - 29 / 6) * np.log(np.linalg.det(correlations))
    expected = [shared.sum() / (shared + own).sum(), *(shared / (shared + own)), chi2, 66, stats.chi2.sf(chi2, 66)]
    assert_close(shown("adequacy", names=["value"])[:, 0], expected, 1e-8)
    pca("fit", SURVEY, "-o", "m.json")
    assert_close(
        numbers(table("components", SURVEY, "-m", "m.json", "--show", "adequacy", "--format", "csv"), "value")[:, 0],
        expected,
        1e-8,
    )
    assert (
        "follows from others"
        in pca("components", save(correlated(30, 4, rank=3)), "--show", "adequacy", status=1).stderr
    )


def test_a_table_for_a_paper_is_sorted_cut_and_aligned():
    options = ("components", SURVEY, "--scale", "-k", 3, "--rotate", "varimax", "--show", "loadings")
    lines = pca(*options, "--sort", "--cut", 0.3, "--format", "markdown").stdout.decode().splitlines()[2:14]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    assert [[bool(cell) for cell in row[1:]].index(True) for row in rows] == [0] * 4 + [1] * 4 + [2] * 4
    assert {len(cell.partition(".")[2]) for row in rows for cell in row[1:] if cell} == {4}
    assert pca(*options, "--sort", "--cut", 0.3, "--format", "csv").stdout == pca(*options, "--format", "csv").stdout


def test_top_shows_genes_by_their_symbols():
    path = write("id,symbol,A,B,C\ng1,ACT,1,50,99.5\ng2,,30,2,1\ng3,TUB,5,6,8\ng4,TUB,1,1,2\n")
    rows = table("components", path, "--transpose", "--names", "symbol", "--show", "top", "-n", 3, "--format", "csv")
    assert [(row["component"], row["rank"], row["column"]) for row in rows[:3]] == [
        ("PC1", "1", "ACT"),
        ("PC1", "2", "g2"),
        ("PC1", "3", "TUB (g3)"),
    ]


def test_a_gap_before_a_row_wise_step_offers_only_the_policy_that_works():
    with pytest.raises(PcaError, match=r"line 3, column 'b': .* Choose --missing drop\. "):
        analyse(write("a,b,c\n1,2,3\n4,,6\n7,8,2\n"), transform=["snv"])
