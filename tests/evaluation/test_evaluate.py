import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import minrisk as mr

LOSS = mr.Loss.by_action({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})


def gaussians(n_rows, share=0.3, seed=0):
    rng = np.random.default_rng(seed)
    is_bad = rng.random(n_rows) < share
    return rng.normal(2.0 * is_bad)[:, None], np.where(is_bad, "bad", "good")


@pytest.mark.parametrize("model", [LogisticRegression(), mr.NaiveBayes()])
def test_the_figures_are_those_computed_by_hand(model):
    (X, y), folds = gaussians(600), StratifiedKFold(4)
    result = mr.evaluate(model, X, y, LOSS, cv=folds)
    posterior = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    p, bad = posterior[:, 0], y == "bad"
    losses = np.where(p <= 1 / 6, 5 * bad, ~bad)
    half_width = 1.96 * losses.std() / np.sqrt(600)
    assert result.loss == pytest.approx(losses.mean())
    assert result.interval == pytest.approx(
        (losses.mean() - half_width, losses.mean() + half_width), abs=0.02
    )
    assert result.claimed_loss == pytest.approx(np.minimum(5 * p, 1 - p).mean())
    assert result.most_probable_loss == pytest.approx(np.where(p < 0.5, 5 * bad, ~bad).mean())
    assert (result.constant_action, result.constant_loss) == ("decline", pytest.approx(np.mean(~bad)))
    assert result.confusion["approve"]["bad"] == np.sum(bad & (p <= 1 / 6))
    assert result.log_loss == pytest.approx(log_loss(y, posterior))
    assert not hasattr(model, "classes_")


def test_groups_stop_a_model_from_recognising_its_rows():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(100), 6)
    X, y = rng.normal(size=(100, 2))[person], rng.integers(0, 2, 100)[person]
    leaky = mr.evaluate(KNeighborsClassifier(1), X, y, groups=np.arange(600))
    honest = mr.evaluate(KNeighborsClassifier(1), X, y, groups=person)
    assert leaky.loss == 0 < leaky.interval[1]
    assert honest.loss > 0.35
    assert np.ptp(honest.interval) > 0.15  # as for 100 people, not 600 rows


def test_time_ordered_splits_never_see_the_future():
    day = np.random.default_rng(0).permutation(np.repeat(np.arange(60), 5))

    class Spy(DummyClassifier):
        def fit(self, X, y):
            self.latest_ = X.day.max()
            return super().fit(X, y)

        def predict_proba(self, X):
            assert X.day.min() > self.latest_
            return super().predict_proba(X)

    X = pd.DataFrame({"day": day, "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")})
    assert sorted(mr.evaluate(Spy(), X, day % 2, time="date").rows) == np.flatnonzero(day >= 10).tolist()


@pytest.mark.parametrize("model", [LogisticRegression(), mr.NaiveBayes(), mr.BayesClassifier()])
def test_a_class_absent_from_a_fold_and_rows_without_a_label(model):
    X, y = gaussians(60)
    y = np.array(["a", None, *y[2:]], object)
    with pytest.warns(mr.MinriskNote, match="1 of 60"):
        result = mr.evaluate(model, X, y)
    assert result.classes == ("a", "bad", "good")
    assert result.confusion["a"]["a"] == 0
    assert (len(result.rows), result.accuracy > 0.7) == (59, True)


def test_a_classifier_without_probabilities():
    with pytest.warns(mr.MinriskNote, match="no probabilities"):
        result = mr.evaluate(LinearSVC(), *gaussians(200), LOSS)
    assert result.loss == result.most_probable_loss > result.claimed_loss == 0


@pytest.mark.parametrize("model", [LogisticRegression(), mr.NaiveBayes()])
def test_cost_columns_are_not_features(model):
    y = gaussians(300)[1]
    X = pd.DataFrame({"noise": np.random.default_rng(5).normal(size=300), "fee": 2.0 + 5 * (y == "bad")})
    result = mr.evaluate(model, X, y, mr.Loss.zero_one(["bad", "good"]).with_reject("fee"))
    assert result.columns == ("noise",)
    assert result.accuracy < 0.8


def test_per_row_costs_beat_average_costs_on_simulated_fraud():
    X, y = gaussians(6000, share=0.05)
    amount = np.random.default_rng(1).lognormal(4, 1.5, 6000)

    def evaluated(missed):
        loss = mr.Loss.by_action({"pass": {"good": 0, "bad": missed}, "check": {"good": 10, "bad": 10}})
        return mr.evaluate(mr.NaiveBayes(), X, y, loss)

    by_row, average = evaluated(amount), evaluated(amount.mean())
    paid = np.where(average.decisions.action == "pass", (amount * (y == "bad"))[average.rows], 10)
    assert by_row.loss < 0.85 * paid.mean()


@pytest.mark.parametrize("model", [LogisticRegression(), mr.NaiveBayes()])
def test_priors_evaluate_for_another_population(model):
    result = mr.evaluate(model, *gaussians(8000, share=0.1), priors={"bad": 0.5, "good": 0.5})
    assert (result.loss, result.constant_loss) == pytest.approx((0.1587, 0.5), abs=0.02)


def test_a_capacity_binds_the_decisions_and_the_baseline():
    result = mr.evaluate(mr.NaiveBayes(), *gaussians(500), LOSS.with_reject(0.1), capacity={"reject": 0.1})
    assert (result.decisions.counts["reject"], result.constant_action) == (50, "decline")


@pytest.mark.parametrize(("loss", "bayes_risk"), [(None, 0.158655), (LOSS, 0.300192)])
def test_estimated_bounds_hold_the_bayes_risk_whatever_the_model(loss, bayes_risk):
    X, y = gaussians(4000, share=0.5)
    good, useless = (
        mr.bayes_risk_bounds(mr.evaluate(m, X, y, loss)) for m in (mr.NaiveBayes(), DummyClassifier())
    )
    assert 0.3 * bayes_risk < good.low < bayes_risk < good.high + 0.02 < bayes_risk + 0.05
    assert useless.low < bayes_risk < useless.high
    assert "estimates" in str(good)


@pytest.mark.parametrize("n_classes", [2, 5, 26])
def test_the_lower_bound_is_cover_and_harts_under_zero_one_loss(n_classes):
    from minrisk.evaluation.bounds import least_risk

    worst = 1 - 1 / n_classes
    bound = least_risk(1 - np.eye(n_classes), np.full(n_classes, 1 / n_classes), 0.3)
    assert bound == pytest.approx(worst * (1 - np.sqrt(1 - 0.3 / worst)), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "folds"),
        ({"cv": "time"}, "cv must be"),
        ({"groups": [1, 2] * 10}, "2 groups"),
        ({"time": [1] * 20}, "same time"),
        ({"groups": [1]}, "1 values"),
    ],
)
def test_bad_splits_are_named(options, message):
    with pytest.raises(mr.InputError, match=message):
        mr.evaluate(mr.NaiveBayes(), *gaussians(20), **options)


def test_german_credit(shared_data):
    result = mr.evaluate(
        mr.BayesClassifier(), pd.read_csv(shared_data / "tables/credit_g.csv.gz"), "class", LOSS
    )
    assert result.loss <= 0.57
    assert result.constant_loss == pytest.approx(0.7)
    assert result.claimed_loss == pytest.approx(result.loss, abs=0.08)


def overlapping():
    rng = np.random.default_rng(0)
    is_bad = rng.random(200) < 0.3
    return rng.normal(size=(200, 1)) + is_bad[:, None], np.where(is_bad, "bad", "good")


def test_weights_reach_a_pipeline_or_are_refused():
    X, y = overlapping()
    weights = np.where(y == "bad", 3.0, 1.0)
    bare, piped = (
        mr.evaluate(model, X, y, sample_weight=weights).posterior
        for model in (LogisticRegression(), make_pipeline(make_pipeline(LogisticRegression())))
    )
    assert piped == pytest.approx(bare)
    with pytest.raises(mr.InputError, match="KNeighborsClassifier takes no sample weights"):
        mr.evaluate(KNeighborsClassifier(), X, y, sample_weight=weights)


def test_a_splitter_that_lacks_its_groups_is_a_clear_error():
    with pytest.raises(mr.InputError, match="GroupKFold cannot split"):
        mr.evaluate(LogisticRegression(), *overlapping(), cv=GroupKFold(3))


def test_a_note_is_said_once_for_all_folds():
    with pytest.warns(mr.MinriskNote, match="no probabilities") as notes:
        mr.evaluate(LinearSVC(), *overlapping())
    assert len(notes) == 1


def test_bounds_ignore_caps_and_say_so():
    free, capped = (
        mr.bayes_risk_bounds(
            mr.evaluate(mr.NaiveBayes(), *overlapping(), LOSS.with_reject(0.6), capacity=cap)
        )
        for cap in (None, {"decline": 0, "reject": 1})
    )
    assert (capped.low, capped.high) == (free.low, free.high)
    assert "without the caps" in str(capped)
