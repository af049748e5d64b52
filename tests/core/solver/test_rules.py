"""Cross-validation on data whose number of factors is known."""

import numpy as np
import pytest

import pca_cli
from tests.helpers import SAMPLES


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation_does_not_follow_smooth_noise(seed):
    random = np.random.default_rng(seed)
    grid = np.linspace(0, 1, 200)
    peaks = np.exp(-(((grid - np.array([[0.2], [0.5], [0.8]])) / 0.25) ** 2))
    waves = np.cos(np.pi * np.outer(np.arange(1, 101), grid))
    smooth_noise = (random.standard_normal((45, 100)) / np.arange(5, 105) ** 1.2) @ waves
    spectra = random.standard_normal((45, 3)) @ peaks + 0.1 * smooth_noise
    assert 3 <= pca_cli.fit(spectra, k="cv").k <= 5


def test_cross_validation_keeps_clear_factors_that_parallel_analysis_misses():
    random = np.random.default_rng(0)
    signal = (random.standard_normal((45, 4)) * 0.3 ** np.arange(4)) @ random.standard_normal((4, 200))
    table = signal + 0.01 * random.standard_normal((45, 200))
    assert pca_cli.fit(table, k="auto").k < pca_cli.fit(table, k="cv").k == 4


def test_cross_validation_keeps_weak_factors_that_beat_chance():
    random = np.random.default_rng(0)
    table = 0.4 * random.standard_normal((60, 3)) @ random.standard_normal((3, 200)) + random.standard_normal((60, 200))
    assert pca_cli.fit(table, k="cv").k == 3


def test_cross_validation_finds_the_three_peaks_of_the_sample_spectra():
    assert pca_cli.fit(SAMPLES / "spectra.csv", k="cv").k == 3


@pytest.mark.parametrize(("doubtful", "expected"), [(3, 5), (4, 2)])
def test_only_a_run_of_four_doubtful_components_is_dropped(doubtful, expected):
    # Orthogonal columns give exact variances: two large, then some that each lower the error by about a tenth.
    random = np.random.default_rng(0)
    table = random.standard_normal((40, 39))
    scores = np.linalg.qr(table - table.mean(axis=0))[0]
    weights = np.linalg.qr(random.standard_normal((400, 39)))[0]
    variances = np.array([300, 200, *[5] * doubtful, *[1] * (37 - doubtful)])
    assert pca_cli.fit(scores * np.sqrt(variances) @ weights.T, k="cv").k == expected
