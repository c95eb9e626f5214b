import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import minrisk as mr


def test_watermelon(shared_data):
    table = pd.read_csv(shared_data / "reference" / "watermelon3.csv").drop(columns="编号")
    model = mr.NaiveBayes(estimate="ml").fit(table, "好瓜")
    assert list(model.classes_) == ["否", "是"]
    assert model.predict_proba(table[:1])[0, 1] == pytest.approx(0.999021015, abs=1e-9)
    assert np.divide(*model.predict_proba(table[:1])[0]) == pytest.approx(4.3658767e-5 / 0.04455231, rel=1e-6)


@pytest.mark.parametrize(
    ("estimate", "alpha", "extra"), [("ml", 1, 0), ("map", 1, 0), ("map", 3, 2), ("bayes", 1, 1)]
)
def test_categories_add_pseudo_counts(estimate, alpha, extra):
    table = {"colour": ["red", "red", "blue", "red", "blue", "blue", "blue"]}
    model = mr.NaiveBayes(estimate=estimate, alpha=alpha).fit(table, list("aaabbbb"))
    joint = np.array([3 * (2 + extra) / (3 + 2 * extra), 4 * (1 + extra) / (4 + 2 * extra)])
    assert_allclose(model.predict_proba({"colour": ["red"]})[0], joint / joint.sum())


def test_gaussian_predictive_is_students_t():
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], [7, 12])
    X = random.normal(size=(19, 11)) + y[:, None]
    within = (sum(X[y == k].var(axis=0) * (y == k).sum() for k in (0, 1)) + 0.01 * X.var(axis=0)) / 17.01
    scores = []
    for own in X[y == 0], X[y == 1]:
        n, gap = len(own), own.mean(axis=0) - X.mean(axis=0)
        squares = within + n * own.var(axis=0) + 0.01 * n / (n + 0.01) * gap**2
        scale = np.sqrt(squares / (n + 1) * (1 + 1 / (n + 0.01)))
        scores.append(
            np.log(n) + stats.t(n + 1, X.mean(axis=0) + gap * n / (n + 0.01), scale).logpdf(X).sum(axis=1)
        )
    assert_allclose(
        mr.NaiveBayes().fit(X, y).predict_proba(X), softmax(np.transpose(scores), axis=1), atol=1e-12
    )


def test_poisson_by_ml_and_bayes():
    X, y, asked = np.array([[0, 1, 2, 4, 7, 4]]).T, [0, 0, 0, 1, 1, 1], np.array([[0], [3], [30]])
    likelihoods = {
        "ml": stats.poisson([1, 5]).logpmf(asked),
        "bayes": stats.nbinom([4, 16], (10 / 3) / (13 / 3)).logpmf(asked),
    }
    for estimate, logs in likelihoods.items():
        model = mr.NaiveBayes(columns="poisson", estimate=estimate).fit(X, y)
        assert_allclose(model.predict_proba(asked), softmax(logs, axis=1))


def test_kernel_finds_a_shape_that_a_gaussian_cannot():
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    x = np.where(
        y, random.choice([-0.95, 0.95], 6000) + 0.3 * random.normal(size=6000), random.normal(size=6000)
    )
    asked = np.array([[-1.0], [0.0], [1.0]])
    two_humps = (stats.norm(-0.95, 0.3).pdf(asked) + stats.norm(0.95, 0.3).pdf(asked)) / 2
    truth = two_humps / (two_humps + stats.norm.pdf(asked))
    assert_allclose(
        mr.NaiveBayes(columns="kernel").fit(x[:, None], y).predict_proba(asked)[:, 1:], truth, atol=0.06
    )


def test_bernoulli_counts_an_outcome_that_never_occurred_and_reads_words():
    model = mr.NaiveBayes(columns="bernoulli").fit(
        {"flag": [0, 0, 0], "word": ["yes", "no", "no"]}, ["a", "b", "b"]
    )
    joint = np.array([1 / 3 * 1 / 3 * 2 / 3, 2 / 3 * 1 / 4 * 1 / 4])
    assert_allclose(model.predict_proba({"flag": [1], "word": ["yes"]})[0], joint / joint.sum())


def test_an_experts_prior_pulls_its_class_mean():
    table, y = {"height": [165.0, 170, 175, 168, 172, 174, 176, 180]}, ["girl"] * 3 + ["boy"] * 5
    model = mr.NaiveBayes(parameter_priors={"height": {"girl": mr.Normal(mean=160, sd=5)}}).fit(table, y)
    means = model.parameters().filter(parameter="mean")
    strength = (130 + 0.01 * np.var(table["height"])) / 6.01 / 25
    assert means.filter(**{"class": "girl"})["estimate"].item() == pytest.approx(
        (160 * strength + 510) / (strength + 3)
    )
    assert means.filter(**{"class": "boy"})["estimate"].item() == pytest.approx(174, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"estimate": "mle"}, "estimate must be one of"),
        ({"alpha": -1}, "alpha"),
        ({"dependence": "tree"}, "dependence"),
        ({"columns": {"z": "numeric"}}, "no column 'z'"),
        ({"columns": {"x": "number"}}, "kind of column 'x'"),
        ({"parameter_priors": {"x": {"a": 3}}}, "mr.Normal"),
        ({"parameter_priors": {"x": {"c": mr.Normal(0, 1)}}}, "'c'"),
        ({"priors": {"a": 0.5, "c": 0.5}}, "classes are: a, b"),
        ({"loss": mr.Loss.zero_one("ac")}, "truth is 'b'"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(mr.MinriskError, match=cause):
        mr.NaiveBayes(**settings).fit({"x": [1.0, 2, 3, 4]}, list("aabb"))
