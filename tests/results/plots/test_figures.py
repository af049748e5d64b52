"""What the figures hold."""

from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Ellipse
from scipy import stats

from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots import canvas
from pca_cli.results.plots.drawing import draw, render_image
from pca_cli.settings.plots import PlotSettings
from tests.helpers import (
    ENV,
    IRIS,
    SAMPLES,
    WINE,
    analyse,
    assert_close,
    correlated,
    fitted,
    numbers,
    pca,
    records,
    save,
    standardised,
    svd,
    tagged,
    write,
)

WINE_ROWS = standardised(np.loadtxt(WINE, delimiter=",", skiprows=1, usecols=range(13)))


@pytest.fixture(autouse=True)
def house_style():
    with canvas.house_style():
        yield


def figure_of(analysis, kind="scores", **options):
    figure = draw(analysis, PlotSettings(kind, dpi=100, **options))
    figure.canvas.draw()
    return figure


def points(axes):
    return np.vstack([layer.get_offsets() for layer in tagged(axes, "rows")])


def labels(axes):
    return [text.get_text() for text in tagged(axes, "label")]


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def caption(figure):
    return " ".join(figure.get_supxlabel().split())


def test_points_are_exactly_the_projected_numbers():
    figure = figure_of(analyse(WINE, scale=True), pcs=(3, 1))
    (axes,), shares = figure.axes, svd(WINE_ROWS)[0] / 13
    assert (points(axes) == numbers(records(pca("project", WINE, "--scale").stdout), "PC3", "PC1")).all()
    assert (axes.get_xlabel(), axes.get_ylabel()) == (f"PC3 ({shares[2]:.1%})", f"PC1 ({shares[0]:.1%})")
    assert_close(*np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0], rtol=0.01)
    assert caption(figure) == "n = 178; 13 variables, centred and scaled."


@pytest.mark.parametrize(("kind", "seed"), [("scores", 0), ("scores", 1), ("biplot", 2), ("biplot", 3)])
def test_labels_never_overlap_or_leave_the_frame(kind, seed):
    names = [f"Station {'north' * (i % 2)} {i}" for i in range(55)]
    axes = figure_of(analyse(save(correlated(55, 4, seed), name=names), scale=True), kind).axes[0]
    boxes, frame = [text.get_window_extent() for text in tagged(axes, "label")], axes.get_window_extent()
    assert {" ".join(name.split()) for name in names} <= set(labels(axes))
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(frame.contains(*box.min) and frame.contains(*box.max) for box in boxes)


def test_labels_by_default_only_for_few_rows_with_names():
    many = analyse(save(correlated(70, 3), name=[f"n{i}" for i in range(70)]))
    assert not labels(figure_of(many).axes[0])
    assert len(labels(figure_of(many, label="name").axes[0])) == 70
    assert not labels(figure_of(analyse(SAMPLES / "monday.csv"), label="none").axes[0])


def test_categories_get_colours_shapes_and_a_legend_outside():
    figure = figure_of(analyse(save(correlated(60, 3), label=[10, 2, ""] * 20)), color="label")
    layers = tagged(figure.axes[0], "rows")
    assert legend(figure) == ["2", "10", "(missing)"]
    assert len({layer.get_paths()[0].vertices.tobytes() for layer in layers}) == 3
    assert not figure.axes[0].get_legend().get_window_extent().overlaps(figure.axes[0].get_window_extent())


def test_dozens_of_categories_fit_on_the_page():
    figure = figure_of(analyse(save(correlated(300, 3), site=[f"site {i % 60}" for i in range(300)])), color="site")
    box = figure.axes[0].get_legend().get_window_extent()
    assert (len(legend(figure)), legend(figure)[-1], len(points(figure.axes[0]))) == (40, "21 others", 300)
    assert figure.bbox.contains(*box.min)
    assert figure.bbox.contains(*box.max)


def test_a_quantity_gets_a_colour_bar_and_no_ellipses():
    analysis = analyse(IRIS)
    bar = figure_of(analysis, color="petal_length").axes[1]
    assert (bar.get_ylabel(), bar.get_ylim()) == ("petal_length", (1.0, 6.9))
    with pytest.raises(UsageError, match="quantity"):
        figure_of(analysis, color="petal_length", ellipse=True)


def test_colour_from_meta():
    analysis = analyse(SAMPLES / "genes.csv", transpose=True, transform="vst", meta=str(SAMPLES / "samples.csv"))
    figure = figure_of(analysis, color="treatment")
    control, treated = (layer.get_offsets()[:, 0] for layer in tagged(figure.axes[0], "rows"))
    assert legend(figure) == ["control", "treated"]
    assert (np.outer(control, treated) < 0).all()  # the planted effect puts them on either side


def test_an_ellipse_holds_95_percent_of_normal_rows():
    figure = figure_of(analyse(save(correlated(15_000, 3))), ellipse=True)
    (axes,) = figure.axes
    (ellipse,) = (patch for patch in axes.patches if isinstance(patch, Ellipse))
    on_unit_circle = ellipse.get_patch_transform().inverted().transform(points(axes))
    assert_close(np.mean(np.hypot(*on_unit_circle.T) <= 1), 0.95, atol=0.006)
    assert "95% data ellipses" in caption(figure)


def ellipses(axes):
    return [patch for patch in axes.patches if isinstance(patch, Ellipse)]


def test_a_small_group_gets_a_wider_ellipse_or_none(caplog):
    analysis = analyse(save(matrix := correlated(9, 2), group=["six"] * 6 + ["three"] * 3))
    figure = figure_of(analysis, color="group", ellipse=True)
    (ellipse,) = ellipses(figure.axes[0])
    assert_close(np.square([ellipse.width, ellipse.height]) / 4, svd(matrix[:6])[0] * 2 * stats.f.ppf(0.95, 2, 5))
    assert "Too few rows for one: three." in caption(figure)
    assert "none for: three" in caplog.text


def on_new_rows(path):
    process = analyse(SAMPLES / "process.csv", scale=True, k=2)
    return process.on_new_rows([str(SAMPLES / path)], process.data.reading)


def test_new_rows_are_drawn_with_the_models_ellipse():
    (ellipse,) = ellipses(figure_of(analysis := on_new_rows("monday.csv"), alpha=0.05).axes[0])
    limit = 2 * (200**2 - 1) / (200 * 198) * stats.f.ppf(0.95, 2, 198)
    assert_close(
        np.square([ellipse.width, ellipse.height]) / 4, limit * analysis.model.decomposition.explained_variance
    )


def test_control_runs_along_dates_and_rings_the_alarms():
    t2, q = figure_of(on_new_rows("runs.xlsx"), "control", x="day").axes
    assert list(points(q)[:, 0]) == list(np.arange("2024-03-01", "2024-04-10", dtype="datetime64[D]").astype(float))
    assert [len(tagged(axes, "alarm")[0].get_offsets()) for axes in (t2, q)] == [0, 8]


def test_causes_names_the_sensor_that_drifts():
    _, q = figure_of(on_new_rows("tuesday.csv"), "causes", row="T040").axes
    assert (q.get_yticklabels()[0].get_text(), "over its limit" in q.get_title()) == ("pressure", True)
    assert_close(sum(bar.get_width() for bar in q.patches), 1.0)
    with pytest.raises(PcaError, match="no row is labelled 'T041'"):
        figure_of(on_new_rows("tuesday.csv"), "causes", row="T041")


def test_shapes_are_apart_from_colours():
    figure = figure_of(
        analyse(save(correlated(60, 3), a=["x", "y"] * 30, b=["u", "v", "w"] * 20)), color="a", shape="b"
    )
    assert legend(figure) == ["a", "x", "y", "", "b", "u", "v", "w"]
    layers = tagged(figure.axes[0], "rows")
    assert [(len(layer.get_offsets()), len(np.unique(layer.get_facecolors(), axis=0))) for layer in layers] == [
        (20, 2)
    ] * 3


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"])
def test_dates_are_a_colour_scale(form):
    when = pd.date_range("2021-01-01", periods=250)
    bar = figure_of(analyse(save(correlated(250, 3), when=when.strftime(form))), color="when").axes[1]
    assert bar.get_ylim() == tuple(when[[0, -1]].to_numpy().astype("datetime64[D]").astype(float))


def test_dates_that_could_be_read_two_ways_are_not_guessed():
    analysis = analyse(save(correlated(9, 3), when=[f"0{i}/02/2024" for i in range(1, 10)]))
    with pytest.raises(PcaError, match="the day or the month"):
        figure_of(analysis, pcs=(1,), x="when")


@pytest.mark.parametrize(("n", "count"), [(None, 25), (7, 7)])
def test_a_questionnaire_keeps_all_its_bars_and_names(n, count):
    analysis = analyse(save(correlated(60, 25)), scale=True)
    assert len(figure_of(analysis, "weights", n=n).axes[0].patches) == count
    assert len(labels(figure_of(analysis, "variables", n=n).axes[0])) == count


def test_numbered_columns_are_lines_only_if_they_are_smooth():
    spectra = pd.read_csv(SAMPLES / "spectra.csv").iloc[:, 1:].to_numpy()
    for matrix, is_line in ((spectra, True), (correlated(40, 101), False)):
        axes = figure_of(analyse(save(matrix, names=[f"x_{j:03}" for j in range(101)])), "weights").axes[0]
        assert bool(tagged(axes, "weights")) == is_line


def test_scree_shows_the_errors_of_cross_validation():
    errors = tagged(figure_of(analyse(SAMPLES / "questionnaire.csv", k="cv"), "scree").axes[2], "errors")[0]
    assert np.argmin(errors.get_ydata()) == 3  # its three traits


def test_a_long_path_keeps_its_end():
    assert canvas.drawn_name("/projects/rnaseq/2024/aligned/sorted/HBR_1.bam") == "…/2024/aligned/sorted/HBR_1.bam"


def test_a_font_that_cannot_be_read_is_passed_over(monkeypatch):
    monkeypatch.setattr(canvas.font_manager, "findSystemFonts", lambda: [write("no font", "NotoSansCJK.ttc")])
    assert render_image(analyse(IRIS), PlotSettings(dpi=50), "png").startswith(b"\x89PNG")


def test_many_rows_are_sampled_with_extremes_and_rare_groups():
    matrix, kinds = np.round(correlated(150_000, 2), 3), ["common"] * 150_000
    matrix[77], kinds[140_000] = (90, 90), "rare"
    analysis = analyse(save(matrix, kind=kinds))
    figure, scores = figure_of(analysis, color="kind"), fitted("data.csv").scores()
    drawn = points(figure.axes[0])
    assert all(np.isclose(drawn, scores[row]).all(axis=1).any() for row in (77, 140_000))
    assert f"n = 150,000; 2 variables, centred. A sample of {len(drawn):,} is drawn" in caption(figure)
    assert len(drawn) < 22_000


def test_the_sample_is_fair_to_data_simulated_from_the_same_seed():
    on_the_right = np.random.default_rng(0).random(60_000) > 0.5
    matrix = np.round(correlated(60_000, 2, seed=1) + np.c_[100 * on_the_right], 2)
    assert_close(np.mean(points(figure_of(analyse(save(matrix))).axes[0])[:, 0] > 0), 0.5, atol=0.03)


def test_three_components_give_a_grid_of_pairs():
    names = [(axes.get_xlabel()[:3], axes.get_ylabel()[:3]) for axes in figure_of(analyse(IRIS), pcs=(1, 2, 4)).axes]
    assert names == [("PC1", "PC2"), ("PC1", "PC4"), ("PC2", "PC4")]


def tips(axes):
    return np.array([arrow.get_path().vertices[-3] for arrow in tagged(axes, "arrow")])


def test_arrows_are_correlations_and_the_biplot_states_their_scale():
    analysis = analyse(WINE, scale=True)
    correlations = np.corrcoef(WINE_ROWS.T, (WINE_ROWS @ analysis.model.decomposition.weights[:, :2]).T)[:13, 13:]
    expected = correlations[np.argsort(-np.hypot(*correlations.T))]
    assert_close(tips(figure_of(analysis, "variables").axes[0]), expected, atol=0.02)
    biplot = figure_of(analysis, "biplot")
    factor = float(caption(biplot).split("× ")[1].rstrip("."))
    assert_close(tips(biplot.axes[0]) / factor, expected, atol=0.02)


def test_scree_goes_past_k_and_names_the_rules():
    axes, _ = figure_of(analyse(WINE, scale=True, k=2), "scree").axes
    assert_close([bar.get_height() for bar in axes.patches], svd(WINE_ROWS)[0][:10], 1e-6)
    rules = [text.get_text() for text in axes.get_legend().get_texts()]
    assert rules == ["Kaiser's rule keeps 3", "Broken stick keeps 2", "Parallel analysis keeps 3"]


def test_weights_are_bars_or_lines_over_wavelengths():
    bars = figure_of(analyse(WINE, scale=True), "weights", pcs=(2,)).axes[0].patches
    assert_close(np.abs([bar.get_width() for bar in bars]), np.sort(np.abs(svd(WINE_ROWS)[1][1]))[::-1], atol=1e-9)
    panels = figure_of(analyse(SAMPLES / "spectra.csv"), "weights").axes
    assert list(tagged(panels[0], "weights")[0].get_xdata()) == list(range(400, 701, 3))
    assert panels[-1].get_xlabel() == "Wavelength (nm)"


def test_axes_draws_the_components_through_the_demeaned_columns():
    line = np.loadtxt(SAMPLES / "line.csv", delimiter=",", skiprows=1)
    (axes,) = figure_of(analyse(SAMPLES / "line.csv"), "axes").axes
    slopes = [drawn.get_slope() for drawn in axes.lines if drawn.get_label().startswith("PC")]
    assert_close(points(axes), line - line.mean(axis=0), atol=1e-12)
    assert_close(slopes, svd(line)[1][:, 1] / svd(line)[1][:, 0])


def test_both_ascents_climb_from_one_start_to_the_top():
    height, _ = figure_of(analyse(WINE, scale=True), "convergence", pcs=(2,)).axes
    plain, accelerated = (line.get_ydata() for line in height.lines)
    assert_close(plain[0], accelerated[0])
    assert_close([plain[-1], accelerated[-1]], [svd(WINE_ROWS)[0][1] * 177 / 178] * 2)


def test_outliers_labels_the_rows_beyond_the_limits():
    process = analyse(SAMPLES / "process.csv", scale=True, k=2)
    (axes,) = figure_of(process.on_new_rows([str(SAMPLES / "tuesday.csv")], process.data.reading), "outliers").axes
    t2_line, q_line = tagged(axes, "limit")
    assert sorted(labels(axes)) == [f"T{run:03}" for run in range(33, 41)]
    assert (points(axes) > [t2_line.get_xdata()[0], q_line.get_ydata()[0]]).any(axis=1).sum() == 8


@pytest.mark.parametrize(
    ("options", "complaint"), [({"pcs": (1, 5)}, "needs PC5"), ({"kind": "outliers"}, "no residual")]
)
def test_what_cannot_be_drawn_is_refused(options, complaint):
    with pytest.raises(PcaError, match=complaint):
        figure_of(analyse(IRIS, k=4), **options)


def test_names_are_drawn_as_typed_in_valid_svg():
    path = save(correlated(20, 3), names=["cost_$_per_$", "a<b", "c\x01--d"], group=["_ctl", "x"] * 10)
    svg = render_image(analyse(path), PlotSettings("biplot", color="group", title="$5 or $6"), "svg")
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert all(name in svg.decode() for name in ("cost_$_per_$", "a&lt;b", "_ctl", "$5 or $6"))


def test_one_warning_names_a_font_to_install(monkeypatch, caplog):
    monkeypatch.setattr(canvas, "_CJK_FONTS", ())
    render_image(
        analyse(save(correlated(9, 2), names=["温度", "湿度"]), scale=True), PlotSettings("weights", dpi=50), "png"
    )
    (warning,) = (record.message for record in caplog.records if record.levelname == "WARNING")
    assert "Noto Sans CJK" in warning


@pytest.mark.parametrize(("name", "magic"), [("p.svg", b"<?xml"), ("p.pdf", b"%PDF"), ("-", b"\x89PNG")])
def test_the_same_bytes_whatever_the_settings_around(name, magic):
    def image(**variables):
        done = pca("plot", SAMPLES / "monday.csv", "--kind", "biplot", "--dpi", 60, "-o", name, env=ENV | variables)
        return done.stdout or Path(name).read_bytes()

    first = image()
    Path("matplotlibrc").write_text("font.size: 30\naxes.facecolor: red\n")
    assert first.startswith(magic)
    assert first == image(MPLBACKEND="module://absent", SOURCE_DATE_EPOCH="5")
