import io
import os
import re
import shutil
import subprocess
import tomllib
import warnings
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from scipy import stats
from sklearn.dummy import DummyClassifier

import minrisk as mr

MARKUP, DOLLARS = "<script>document.title=1</script>", r"_$\frac{ 好$"


@pytest.fixture(scope="module")
def evaluation():
    rng = np.random.default_rng(0)
    y = rng.choice([MARKUP, DOLLARS], 300)
    X = {"<i>$收入^^$</i>": rng.normal(2.0 * (y == MARKUP)), "noise": rng.normal(size=300)}
    return mr.evaluate(mr.NaiveBayes(), X, y, mr.Loss.zero_one([MARKUP, DOLLARS]).with_reject(0.3))


@pytest.fixture(scope="module")
def page(evaluation, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    mr.write_report(evaluation, path, title="<u>报告</u>")
    return path


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def drawn(plot, *arguments, **options):
    """Draw to a file, where a bad formula raises and a missing glyph warns."""
    ax = Figure().add_subplot()
    has_chinese = any("CJK" in font.name for font in font_manager.fontManager.ttflist)
    with warnings.catch_warnings():
        warnings.filterwarnings("error" if has_chinese else "ignore", "Glyph")
        assert plot(*arguments, ax=ax, **options) is ax
        ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


def test_the_page_is_self_contained_and_leads_with_the_loss(page, evaluation):
    parsed = Page(page.read_text(encoding="utf-8"))
    assert len(parsed.links) == 6
    assert all(link.startswith("data:image/png") for link in parsed.links)
    order = ["when the chance of", "saved", f"{evaluation.loss:.3g}", "Example", "Log loss"]
    assert (places := list(map(parsed.text.index, order))) == sorted(places)
    assert "<i>$收入^^$</i> is " in parsed.text


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_markup_stays_text_in_a_browser(page, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={tmp_path}", page.as_uri()]
    shown = Page(
        subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    )
    assert not shown.tags & {"script", "i", "u"}
    assert all(text in shown.text for text in (MARKUP, DOLLARS, "<u>报告</u>"))


def test_a_report_on_any_classifier_with_one_class(tmp_path):
    mr.write_report(mr.evaluate(DummyClassifier(), np.zeros((10, 1)), ["a"] * 10), tmp_path / "r.html")
    assert "do not show that the model beats always choosing a" in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )


def test_plots_show_the_evaluation_with_labels_as_text(evaluation):
    assert drawn(mr.plot_losses, evaluation).patches[0].get_width() == evaluation.loss
    assert sum(int(text.get_text()) for text in drawn(mr.plot_confusion, evaluation).texts) == 300
    stated, observed = drawn(mr.plot_calibration, evaluation).lines[1].get_data()
    assert np.abs(stated - observed).mean() < 0.12
    coverage, loss = drawn(mr.plot_risk_coverage, evaluation).lines[0].get_data()
    assert (coverage[-1], loss[-1]) == pytest.approx((1, 1 - evaluation.accuracy))
    assert loss[len(loss) // 2] < loss[-1]
    kept, anew = (line.get_ydata() for line in drawn(mr.plot_cost_sensitivity, evaluation).lines[:2])
    assert kept[4] == anew[4] == pytest.approx(evaluation.loss)
    assert anew[-1] < kept[-1]
    assert drawn(mr.plot_columns, evaluation).get_yticklabels()[0].get_text() == "<i>$收入^^$</i>"


@pytest.mark.parametrize("dimension", [1, 2])
def test_densities_over_their_decision_regions(dimension):
    family = stats.norm if dimension == 1 else lambda mean: stats.multivariate_normal([mean, 0])
    known = mr.KnownDensities({DOLLARS: family(0), "b": family(2)})
    X = np.concatenate([each.rvs(size=500, random_state=0) for each in known.densities.values()]).reshape(
        1000, -1
    )
    fitted = mr.NaiveBayes().fit(X, np.repeat([DOLLARS, "b"], 500))
    for model in known, fitted:
        ax = drawn(mr.plot_densities, model, X=X)
        [image] = ax.images
        regions = image.get_array()[len(image.get_array()) // 2]
        assert np.linspace(*image.get_extent()[:2], len(regions))[regions.argmax()] == pytest.approx(
            1, abs=0.1
        )
        assert ax.get_legend().get_texts()[0].get_text() == DOLLARS


def calls(model=None, **limits):
    """The loss varies far more from row to row than the saving does."""
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.3
    loss = mr.Loss.from_matrix([[40, 340], [0, 500]], actions=["call", "skip"], truths=[False, True])
    return mr.evaluate(model or mr.NaiveBayes(), {"x": rng.normal(2.0 * y)}, y, loss, **limits)


@pytest.mark.parametrize("limit", [{"capacity": {"call": 30}}, {"budget": mr.Budget(150, {"call": 5})}])
def test_under_a_limit_the_saving_is_paired_and_its_curve_stops(limit, tmp_path):
    found = calls(**limit)
    assert found.interval[1] > found.constant_loss
    mr.write_report(found, tmp_path / "r.html")
    text = Page((tmp_path / "r.html").read_text("utf-8")).text
    assert "do not show" not in text
    assert "binds" in text
    threshold = float(re.search(r"call when the chance of True is above ([\d.]+)%", text)[1])
    assert threshold == pytest.approx(100 * np.sort(found.posterior[:, 1])[-30], abs=1)
    cases, saved = drawn(mr.plot_savings, found).lines[1].get_data()
    assert (cases[-1], saved[-1]) == pytest.approx((30, 600 * (found.constant_loss - found.loss)))


def test_only_mistakes_are_shaded():
    shading = drawn(mr.plot_confusion, calls()).images[0].get_array()
    assert (shading > 0).tolist() == [[True, False], [False, True]]


def test_an_additive_model_has_its_scorecard_drawn(tmp_path):
    mr.write_report(calls(mr.BayesClassifier(interactions=False), cv=2), tmp_path / "r.html")
    assert 'alt="x"' in (tmp_path / "r.html").read_text("utf-8").partition("The scorecard")[2]


@pytest.mark.parametrize(
    "path", sorted((Path(mr.__file__).parent / "language").glob("*.toml")), ids=lambda p: p.stem
)
def test_every_sentence_has_both_languages_and_the_same_values(path):
    for key, texts in tomllib.loads(path.read_text("utf-8")).items():
        english, chinese = (set(re.findall(r"\{(\w+)", texts[language])) for language in ("en", "zh"))
        assert english == chinese, key
