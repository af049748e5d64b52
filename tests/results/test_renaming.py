"""--rename: new names in every result, while options keep the old ones."""

import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import pca_cli as pca
from pca_cli.results.analysis import Analysis
from pca_cli.settings.reading import ReadSettings
from tests.helpers import small_blocks
from tests.passes.measurements import as_file

NAMES = {"v0": "Body mass", "arm": "Group", "trt": "Treated", "PC1": "Size", "age": "Years"}
OLD = re.compile(r"\b(v0|arm|trt|PC1|age)\b")


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    is_treated = np.arange(40) % 2
    values = random.normal(size=(40, 4)) + 4 * is_treated[:, None]
    data = pd.DataFrame(values, columns=["v0", "v1", "v2", "v3"])
    return data.assign(arm=np.where(is_treated, "trt", "ctl"), age=random.normal(50, 9, 40))


@pytest.fixture
def model(frame):
    return pca.fit(frame, k=2, exclude="age", rename=NAMES)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize("name", ["variance", "top", "loadings", "paper", "matrix", "supplementary", "tests"])
def test_a_table_differs_only_in_its_names(frame, model, name):
    plain = pca.fit(frame, k=2, exclude="age").table(name).to_csv()
    assert model.table(name).to_csv() == OLD.sub(lambda match: NAMES[match[0]], plain)


def test_scores_have_new_headers_and_levels(frame, model):
    scores = model.project(keep="arm")
    assert list(scores) == ["Group", "Size", "PC2"]
    assert list(scores.Group) == list(frame.arm.replace("trt", "Treated"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kind": "biplot", "color": "arm", "shape": "arm", "arrows": "age"}, {"Body mass", "Treated", "Years"}),
        ({"x": "arm", "color": "age"}, {"Group", "Treated", "Years"}),
        ({"label": "arm"}, {"Treated"}),
        ({"kind": "weights"}, {"Body mass"}),
    ],
)
def test_a_figure_has_no_old_name(model, options, expected):
    drawn = texts(model.plot(**options))
    assert expected <= set(drawn)
    assert not OLD.search(" ".join(drawn))


def test_order_takes_the_old_names(model):
    drawn = texts(model.plot(color="arm", order="trt,ctl"))
    assert drawn.index("Treated") < drawn.index("ctl")


def test_the_report_has_old_names_only_in_its_command(frame):
    page = pca.fit(frame, k=2, remove="age", rename=NAMES | {"ctl": "<b>$x$"}).report()
    assert "<b>$x$" not in page
    data = re.search(r'id="data">(.*?)</script>', page)[1]
    body = page[page.index("<main>") : page.index("To reproduce this report")]
    words = html.unescape(re.sub(r"<[^>]*>", " ", body))
    assert re.search(r"Group separates the two groups along Size: Treated is higher than <b>\$x\$", words)
    assert "The effects of Years" in words
    assert "Treated" in data
    assert not OLD.search(words + data)


def test_a_model_keeps_its_names_and_takes_more(frame, model, tmp_path):
    model.save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["columns"][0] == "v0"
    loaded = pca.load(tmp_path / "m.json")
    scores = loaded.project(frame[frame.arm == "ctl"], rename=["ctl=Control", "PC2=Shape"])
    assert list(scores) == ["Group", "Years", "Size", "Shape"]
    assert set(scores.Group) == {"Control"}
    with pytest.raises(pca.PcaError, match="Two levels of column"):
        loaded.project(frame.replace("ctl", "Treated"))
    with pytest.raises(pca.PcaError, match=r"new name for .PC1"):
        loaded.table(rename="Size=Bulk")


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ("trtt=A", "nearest names are: trt"),
        ("PC3=A", "is named .PC3"),
        ("arm=trtt=A", "has no level .trtt"),
        ("v0", "takes OLD=NEW"),
        ("v0=", "takes OLD=NEW"),
        ("v0=v1", "Two columns"),
        ("v0=arm", "Two columns"),
        ("trt=ctl", "Two levels"),
        (["trt=A", "ctl=A"], "Two levels"),
        ("PC1=PC2", "Two components"),
        ("PC1=arm", "Two columns of the output"),
        (["v0=A", "v0=B"], "two names"),
    ],
)
def test_a_bad_name_is_an_error(frame, rename, message):
    with pytest.raises(pca.PcaError, match=message):
        pca.fit(frame, k=2, rename=rename).project()


def test_names_can_be_swapped_and_hold_an_equals_sign(frame):
    scores = pca.fit(frame, k=2).project(rename={"trt": "ctl", "ctl": "trt", "PC1": "Size (n=40)"})
    assert list(scores.arm[:2]) == ["trt", "ctl"]
    assert "Size (n=40)" in scores


def test_a_column_of_groups_can_have_an_equals_sign_in_parentheses(frame):
    assert "Arm (n=40)" in pca.fit(frame, k=2).project(rename={"arm": "Arm (n=40)"})


def test_scores_under_other_names_are_not_reconstructed(frame):
    model = pca.fit(frame, k=2)
    with pytest.raises(pca.PcaError, match="the columns PC1, PC2"):
        model.reconstruct(model.project(rename={"PC1": "Size"}))


def test_a_code_in_two_columns_needs_its_column(frame):
    model = pca.fit(frame.assign(sex=[1, 2] * 20), k=2, type="sex=group", quantiles=2)
    with pytest.raises(pca.PcaError, match="sex=1=Male"):
        model.project(rename="1=Male")
    scores = model.project(rename="sex=1=Male")
    assert (set(scores.sex), set(scores["quantile"])) == ({"Male", "2"}, {1, 2})
    assert set(model.project(rename="quantile=1=Low")["quantile"]) == {"Low", "2"}


def test_indicators_take_both_new_names(frame):
    table = pca.fit(frame, k=2, categorical="arm", rename=NAMES).table("loadings").to_csv()
    assert "Group=Treated" in table
    assert "Group=ctl" in table


def test_components_that_are_rotated_again_lose_their_names(frame):
    model = pca.fit(frame, k=3, rotate="varimax", rename="RC1=Size")
    assert "Size" in model.project()
    assert "RC1" in model.project(k=2)


def test_names_keeps_the_ids_and_combines_with_rename(frame, tmp_path):
    (tmp_path / "a.csv").write_text("id,symbol\nv0,A\nv1,B\nv2,C\nv3,D\n")
    options = {"names": "symbol", "annotations": str(tmp_path / "a.csv"), "rename": ["A=First", "v1=Second"]}
    table = pd.read_csv(io.StringIO(pca.fit(frame, k=2, exclude="age", **options).table("loadings").to_csv()))
    assert list(table["column"]) == ["First", "Second", "C", "D"]
    assert list(table["id"]) == ["v0", "v1", "v2", "v3"]


def test_keep_leaves_the_groups_of_the_same_fit(frame):
    model = pca.fit(frame, k=2, clusters=2, quantiles=2)
    assert set(model.project(keep="none")) == {"cluster", "quantile", "PC1", "PC2"}
    assert set(model.project(keep="arm")) == {"arm", "cluster", "quantile", "PC1", "PC2"}
    assert set(model.project(frame, keep="arm")) == {"arm", "PC1", "PC2"}


def test_palette_and_row_take_the_old_names(frame):
    model = pca.fit(frame.assign(sample=[f"s{i}" for i in range(40)]), k=2, rename=NAMES | {"s3": "Odd one"})
    figure = model.plot(color="arm", palette="trt=#ff0000,ctl=#0000ff", row="s3")
    legend = figure.axes[0].get_legend()
    colours = {
        text.get_text(): mark.get_color() for text, mark in zip(legend.texts, legend.legend_handles, strict=True)
    }
    assert colours == {"Treated": "#ff0000", "ctl": "#0000ff"}
    assert "Odd one" in texts(figure)
    assert "Odd one" in texts(model.plot(kind="causes", row="s3"))


def test_an_update_keeps_the_names_and_adds_to_them(frame):
    model = pca.fit(frame[:20], k=2, exclude="age", updatable=True, rename=NAMES)
    updated = pca.update(model, frame[20:], rename="ctl=Control", accept="drift")
    scores = updated.project(frame)
    assert list(scores) == ["Group", "Years", "Size", "PC2"]
    assert set(scores.Group) == {"Control", "Treated"}


def test_clusters_and_columns_of_few_whole_numbers_have_levels(frame):
    options = {"clusters": 2, "exclude": "age,dose", "rename": {"cluster=2": "High", "dose=5": "Full"}}
    renames = pca.fit(frame.assign(dose=[0, 5] * 20), k=1, **options).analysis.model.renames
    assert renames.levels == {"cluster": {"2": "High"}, "dose": {"5": "Full"}}


def test_a_word_is_renamed_in_every_column_that_has_it(frame):
    renames = pca.fit(frame.assign(earlier=frame["arm"]), k=1, rename={"trt": "Treated"}).analysis.model.renames
    assert renames.levels == {"arm": {"trt": "Treated"}, "earlier": {"trt": "Treated"}}


def test_an_indicator_takes_its_name_from_its_level(frame):
    model = pca.fit(frame, k=1, categorical="arm", rename={"arm=trt": "Treated"})
    assert model.table("weights").index[-1] == "arm=Treated"


def test_a_misspelled_level_is_not_taken_for_a_new_name_of_its_column(frame):
    with pytest.raises(pca.PcaError, match="has no level 'tr'"):
        pca.fit(frame, k=1, rename={"arm=tr": "Treated"})


def test_an_unknown_name_is_blamed_on_the_lack_of_rows_only_if_there_are_none(frame, model):
    with pytest.raises(pca.PcaError, match="nearest names") as with_rows:
        model.table(rename={"ctrl": "Control"})
    with pytest.raises(pca.PcaError, match="No rows are read"):
        Analysis(model.analysis.model).with_display_names(ReadSettings(rename=("ctl=Control",)))
    assert "No rows" not in str(with_rows.value)


def test_saved_names_cost_no_pass_over_columns_without_renamed_levels(frame):
    model = pca.fit(frame, k=1, rename={"PC1": "Size"})
    with small_blocks(8000):
        analysis = model.analysis.on_new_rows([as_file(frame)], ReadSettings())
        assert analysis.with_display_names(ReadSettings(rename=("v0=Mass",))).table.column("arm").is_guess
