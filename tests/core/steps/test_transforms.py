"""The steps of --transform: their arguments, the parameters that a model file may hold, and their results."""

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.steps.by_column import Pareto
from pca_cli.core.steps.registry import parse_transforms
from pca_cli.core.steps.spectra import SavitzkyGolay
from pca_cli.core.steps.vst import VarianceStabilising, _dispersion_trend
from pca_cli.core.steps.wavelengths import band_starts
from pca_cli.errors import PcaError, UsageError
from pca_cli.settings.fitting import FitSettings
from tests.core.examples import block_of, survey_of
from tests.helpers import assert_close


@pytest.mark.parametrize(
    "text",
    [
        *("total", "total:ten", "total:0", "total:10:20"),
        *("savgol:5:2", "savgol:5:two:1", "savgol:4:2:1", "savgol:5:5:1", "savgol:5:2:3", "savgol:123456789:2:1"),
    ],
)
def test_wrong_arguments_are_refused_with_what_the_step_needs(text):
    with pytest.raises(UsageError, match=f"{text.split(':')[0]}.* needs"):
        parse_transforms(FitSettings(transform=(text,)))


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Pareto(np.ones(8)), True),
        (Pareto(), False),
        (Pareto(np.ones(7)), False),
        (Pareto(np.arange(8.0)), False),
        (SavitzkyGolay(3, 1, 0, band_starts=(5,)), True),
        (SavitzkyGolay(3, 1, 0, band_starts=(6,)), False),  # the second band has two columns
        (VarianceStabilising(np.arange(8.0), 0.1, 0), True),
        (VarianceStabilising(None, 0.1, 0), False),
        (VarianceStabilising(np.ones(7), 0.1, 0), False),
        (VarianceStabilising(np.zeros(8), 0.1, 0), False),
        (VarianceStabilising(np.ones(8), 0, 0), False),
        (VarianceStabilising(np.ones(8), 0.1, -1), False),
    ],
)
def test_a_saved_step_must_suit_the_eight_columns_of_its_model(step, expected):
    assert step.is_valid(8) == expected


def test_pareto_scaling_uses_the_row_weights():
    values = np.array([[1.0], [2], [6], [9]])
    weights = [5, 1, 1, 2]
    block = block_of(values, weights)
    deviation = np.sqrt(np.cov(values.T, aweights=weights))
    assert_close(Pareto().learn(survey_of(block), "error").apply(block), values / np.sqrt(deviation))


def test_rounded_wavelengths_stay_one_band_up_to_a_real_gap():
    positions = np.round(np.arange(60) * 1.4)  # spacings of 1 and 2
    assert band_starts(positions) == ()
    assert band_starts(np.delete(positions, range(30, 35))) == (30,)


def test_vst_takes_a_size_factor_from_the_positive_counts_of_the_reference_genes():
    step = VarianceStabilising(np.array([10.0, 10, 10, 10, 0]), asymptote=0.1)
    deep = step.apply(block_of([[0, 20, 40, 160, 400]]))  # the median ratio is 4
    assert_close(deep, step.apply(block_of([[0, 5, 10, 40, 100]])))
    # DESeq2's formula, for a trend without a Poisson part.
    normalised = np.array([[0, 5, 10, 40, 100]])
    assert_close(deep, np.log2(np.exp(2 * np.arcsinh(np.sqrt(0.1 * normalised))) / 0.4))


def test_vst_refuses_a_row_with_no_counts_in_the_reference_genes():
    step = VarianceStabilising(np.array([10.0, 10, 0]), asymptote=0.1)
    with pytest.raises(PcaError, match=r"line 3.*size factor"):
        step.check(block_of([[1, 0, 0], [0, 0, 9]]))


def test_vst_passes_on_an_incomplete_row_as_missing():
    step = VarianceStabilising(np.array([10.0, 10, 0]), asymptote=0.1)
    assert np.isnan(step.apply(block_of([[0, 0, np.nan], [1, np.nan, 3]]))).all()


def test_vst_scales_its_size_factors_to_a_geometric_mean_of_one_if_every_gene_has_a_zero():
    counts = np.random.default_rng(0).poisson(np.outer([1, 2, 3, 5], np.arange(20, 33))) * (np.arange(13) < 12)
    counts[np.arange(12) % 4, np.arange(12)] = 0
    step = VarianceStabilising().learn(survey_of(block_of(counts)), "error")
    assert step.reference[12] == 0  # a gene that is never counted
    ratios = counts[:, :12] / step.reference[:12]
    size_factors = [np.median(row[row > 0]) for row in ratios]
    assert_close(stats.gmean(size_factors), 1)


def test_the_dispersion_trend_leaves_out_only_the_genes_that_are_far_from_it():
    means = np.repeat([10.0, 100, 1000], 12)
    # At each mean, ten genes average out to the trend. One lies far below it, and one far above.
    ratios = np.tile([0.005, 1.995, *np.ones(8), 1e-6, 1000], 3)
    assert_close(_dispersion_trend(means, ratios * (0.02 + 1 / means)), (0.02, 1), rtol=1e-6)
