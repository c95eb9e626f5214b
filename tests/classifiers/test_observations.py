"""Few rows, weights and repeats. All the tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import log_loss

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")


def customers(n, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 5)).round(3), columns=list("abcde"))
    X["region"] = random.choice(list("nsew"), n)
    return X, (1.2 * X.a - 0.8 * X.b + (X.region == "n") + random.logistic(size=n) > 1).to_numpy()


def coarse(n, seed=0):
    X, y = customers(n, seed)
    return X[["a", "b"]].round().clip(-1, 1).astype(str).assign(region=X.region), y


def visits(n, seed=0, each=3):
    """Several rows for each customer, who keeps a label and all but two columns."""
    X, y = customers(n, seed)
    who, random = np.repeat(np.arange(n), each), np.random.default_rng(seed + 100)
    return X.iloc[who].assign(d=random.normal(size=len(who)), e=random.normal(size=len(who))), y[who], who


def kinds(fitted):
    return [finding.kind for finding in fitted.findings_]


def assert_honest(model, X, y, slack=0.04):
    """The error that the model expects on new rows is the one that it makes, and it beats a constant."""
    posterior = model.predict_proba(X)
    made = np.mean(model.classes_[posterior.argmax(axis=1)] != y)
    assert abs(np.mean(1 - posterior.max(axis=1)) - made) < slack
    assert log_loss(y, posterior) < 0.9 * log_loss(y, np.full(len(y), y.mean()))


NEW = customers(4000, 99)


def test_more_rows_help_with_no_cliff():
    def loss(n):
        fits = (
            mr.BayesClassifier().fit(X[:n], y[:n]) for X, y in (customers(100, seed) for seed in range(8))
        )
        return np.mean([log_loss(NEW[1], model.predict_proba(NEW[0])) for model in fits])

    losses = [loss(n) for n in (16, 23, 24, 50, 100)]
    assert np.diff(losses).max() < 0.04
    assert losses[0] < 0.75 and losses[-1] < 0.6


def test_noise_gives_about_the_prior_and_says_so():
    X, y = customers(600)[0], np.random.default_rng(1).random(600) < 0.3
    model = mr.BayesClassifier().fit(X, y)
    assert np.abs(model.predict_proba(NEW[0])[:, 1] - y.mean()).max() < 0.05
    assert kinds(model) == kinds(mr.NaiveBayes().fit(X, y)) == ["no_signal"]
    assert kinds(mr.BayesClassifier().fit(X, np.zeros(600))) == ["no_signal"]
    assert kinds(mr.BayesClassifier().fit(*customers(600))) == []


@pytest.mark.parametrize("weight", [1 / 500, 20, 1234.5])
def test_the_scale_of_the_weights_does_not_matter(weight):
    X, y = customers(500)
    plain, weighted = mr.BayesClassifier().fit(X, y), mr.BayesClassifier().fit(X, y, np.full(500, weight))
    assert_allclose(weighted.predict_proba(NEW[0]), plain.predict_proba(NEW[0]), atol=0.02)


def test_weighting_a_class_up_is_stating_the_priors():
    X, y = customers(500)
    weights = np.where(y, 1, 20)
    stated = mr.BayesClassifier(priors=np.bincount(y, weights) / weights.sum()).fit(X, y)
    weighted = mr.BayesClassifier().fit(X, y, weights)
    assert_allclose(weighted.predict_proba(NEW[0]), stated.predict_proba(NEW[0]), atol=0.02)


@pytest.mark.parametrize(("n", "normalize"), [(3000, False), (3000, True), (200_000, False)])
def test_a_table_of_counts_is_its_rows(n, normalize):
    (X, y), (new, truth) = coarse(n), coarse(4000, 99)
    counted = X.assign(y=y).value_counts(normalize=normalize).reset_index(name="n")
    model = mr.BayesClassifier().fit(counted, "y", "n")
    assert_honest(model, new, truth)
    assert log_loss(truth, model.predict_proba(new)) < 0.02 + log_loss(
        truth, mr.BayesClassifier().fit(X, y).predict_proba(new)
    )
    assert kinds(model) == []


def test_a_table_of_counts_is_evaluated_as_its_rows():
    X, y = coarse(3000)
    counted = mr.evaluate(
        mr.BayesClassifier(), X.assign(y=y).value_counts().reset_index(), "y", sample_weight="count"
    )
    rows = mr.evaluate(mr.BayesClassifier(), X, y)
    assert counted.log_loss == pytest.approx(rows.log_loss, abs=0.01)
    assert np.ptp(counted.interval) == pytest.approx(np.ptp(rows.interval), rel=0.3)


def test_a_table_pasted_twice_gives_the_model_of_the_table():
    X, y = customers(500)
    twice = mr.BayesClassifier().fit(pd.concat([X, X], ignore_index=True), np.tile(y, 2))
    assert_allclose(
        twice.predict_proba(NEW[0]), mr.BayesClassifier().fit(X, y).predict_proba(NEW[0]), atol=1e-6
    )
    assert kinds(twice) == ["repeats"]


def test_oversampling_is_honest_and_advises_priors():
    X, y = customers(800)
    rows = np.append(np.arange(800), np.random.default_rng(0).choice(np.flatnonzero(y), 1500))
    assert_honest(mr.BayesClassifier(priors=np.bincount(y) / 800).fit(X.iloc[rows], y[rows]), *NEW)
    assert "state the priors" in mr.BayesClassifier().fit(X.iloc[rows], y[rows]).findings_[0].message


@pytest.mark.parametrize("how", ["unmarked", "id column", "groups"])
def test_several_rows_for_each_customer_are_honest(how):
    X, y, who = visits(700)
    new = NEW[0].assign(customer="new") if how == "id column" else NEW[0]
    X = X.assign(customer=[f"c{n}" for n in who]) if how != "unmarked" else X
    groups = "customer" if how == "groups" else None
    model = mr.BayesClassifier().fit(X, y, groups=groups)
    assert_honest(model, new, NEW[1])
    result = mr.evaluate(mr.BayesClassifier(), X, y, groups=groups)
    assert result.loss == pytest.approx(np.mean(model.predict(new) != NEW[1]), abs=0.05)
    assert "repeats" in kinds(model) and "repeats" in kinds(result)


def test_repeats_are_found_in_a_table_far_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr("minrisk.models.fitting.passes.PLANNING_ROWS", 2000)
    X, y, who = visits(2500, each=4)
    model = mr.BayesClassifier(columns={"who": "categorical"}).fit(X.assign(who=who), y)
    assert_honest(model, NEW[0].assign(who=-1), NEW[1])


def test_another_librarys_model_is_not_tested_on_copies_of_its_rows():
    X, y = (np.repeat(a, 2, axis=0) for a in (customers(400)[0].iloc[:, :5].to_numpy(), customers(400)[1]))
    assert mr.evaluate(ExtraTreesClassifier(20, random_state=0), X, y).loss > 0.2


@pytest.mark.parametrize("suffix", [False, True])
def test_repeated_texts_are_honest(suffix):
    def texts(n, seed):
        random = np.random.default_rng(seed)
        y = random.random(n) < 0.5
        words = random.integers(0, 2000, (n, 14))
        words[:, 0] = np.where(y == (random.random(n) < 0.8), 3000, 3001)
        return [" ".join(f"w{w}" for w in row) for row in words], y

    X, y = texts(500, 0)
    repeated = [f"{text} ref{i}x{copy}" if suffix else text for copy in range(3) for i, text in enumerate(X)]
    assert_honest(mr.BayesClassifier().fit(repeated, np.tile(y, 3)), *texts(2000, 1), slack=0.06)
    assert mr.evaluate(mr.BayesClassifier(), repeated, np.tile(y, 3)).loss > 0.15


def test_a_batch_that_the_model_holds_is_not_added_unless_asked(tmp_path):
    (X, y), (more, labels) = customers(300), customers(100, 1)
    mr.BayesClassifier().fit(X, y).partial_fit(more, labels).save(tmp_path / "m")
    model = mr.load(tmp_path / "m")
    before = model.predict_proba(X)
    with pytest.raises(mr.InputError, match="already holds these 300"):
        model.partial_fit(X[::-1], y[::-1], again=False)
    with pytest.warns(mr.MinriskNote, match="already holds these 100"):
        model.partial_fit(more, labels)
    assert (model.predict_proba(X) == before).all()
    assert sum(model.partial_fit(more, labels, again=True).describe().rows.values()) == 500


def test_small_batches_may_recur_by_chance():
    model, (X, y) = mr.BayesClassifier().fit(*coarse(100)), coarse(3, 1)
    assert (
        sum(model.partial_fit(X, y, again=False).partial_fit(X, y, again=False).describe().rows.values())
        == 106
    )


def test_a_column_that_starts_empty_joins_the_default_later():
    X, y = customers(1500)
    model = mr.BayesClassifier().fit(X[:300].assign(a=np.nan), y[:300])
    for start in range(300, 1500, 300):
        model.partial_fit(X[start : start + 300], y[start : start + 300])
    assert_honest(model, *NEW)


def test_a_textbook_model_refuses_weights_that_its_prior_would_drown():
    X, y = customers(100)
    with pytest.raises(mr.InputError, match="less than one row for each class"):
        mr.NaiveBayes().fit(X, y, np.full(100, 0.01))
