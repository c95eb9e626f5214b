import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import minrisk as mr

ESTIMATORS = [
    mr.BayesClassifier(),
    mr.NaiveBayes(),
    mr.NaiveBayes(dependence="tan"),
    mr.NaiveBayes(dependence="aode"),
    mr.GaussianBayes(),
]


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
@parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_in_processes_by_loss(mixed):
    X, y = mixed()
    loss = mr.Loss.zero_one(set(y))
    search = GridSearchCV(
        mr.NaiveBayes(), {"columns": ["ignore", None]}, scoring=loss.scorer(), n_jobs=2, cv=3
    )
    assert search.fit(X, y).best_params_ == {"columns": None}


def test_weights_are_routed_through_a_pipeline(mixed):
    X, y = mixed(gaps=0)
    X, weights = X[["a", "b"]], 1 + np.arange(300) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        model = mr.NaiveBayes().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        split = [(np.arange(200), np.arange(200, 300))]
        fitted = cross_validate(
            pipeline, X, y, cv=split, params={"sample_weight": weights}, return_estimator=True
        )
    direct = mr.NaiveBayes().fit(X[:200], y[:200], weights[:200])
    assert_allclose(fitted["estimator"][0].predict_proba(X), direct.predict_proba(X))


LOSS = mr.Loss.by_action({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
ENCODERS = {
    "cross_val_predict": lambda model, X, y: cross_val_predict(model, X, y, method="predict_proba"),
    "calibrated": lambda model, X, y: (
        CalibratedClassifierCV(model, ensemble=False).fit(X, y).predict_proba(X)
    ),
    "voting": lambda model, X, y: VotingClassifier([("a", model)], voting="soft").fit(X, y).predict_proba(X),
    "hard voting": lambda model, X, y: VotingClassifier([("a", model)]).fit(X, y).predict(X) == y[0],
    "stacking": lambda model, X, y: StackingClassifier([("a", model)]).fit(X, y).predict_proba(X),
}


def loans(good="good", bad="bad"):
    rng = np.random.default_rng(0)
    is_bad = rng.random(200) < 0.3
    return rng.normal(1.5 * is_bad)[:, None], np.where(is_bad, bad, good)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_loss_and_priors_keep_their_classes_under_encoded_labels(encoder):
    for model, labels, in_order in [
        (mr.NaiveBayes(loss=LOSS), ("good", "bad"), None),
        (mr.NaiveBayes(loss=LOSS, priors={"good": 0.9, "bad": 0.1}), ("good", "bad"), [0.1, 0.9]),
        (mr.NaiveBayes(priors={2: 0.1, 1: 0.9}), (1, 2), [0.9, 0.1]),
    ]:
        found, expected = (
            ENCODERS[encoder](m, *loans(*labels)) for m in (model, mr.NaiveBayes(priors=in_order))
        )
        assert_allclose(found, expected)


def test_a_users_own_codes_are_not_taken_for_names():
    with pytest.raises(mr.InputError, match="no loss for action"):
        mr.NaiveBayes(loss=LOSS).fit(*loans(0, 1))


def test_encoded_labels_that_cannot_be_told_get_a_remedy():
    loss, (X, y) = mr.Loss.by_action({"act": {"good": 0, "bad": 5, "fraud": 9}}), loans()
    with pytest.raises(mr.InputError, match=r"encoded the labels.*pass it to minrisk.decide"):
        ENCODERS["voting"](mr.NaiveBayes(loss=loss), X, y)
    posterior = ENCODERS["voting"](mr.NaiveBayes(priors=[0.1, 0.9]), X, y)
    assert_allclose(mr.decide(posterior, loss, ["bad", "good"]).risk, 5 * posterior[:, 0])


def test_the_scorer_takes_weights_alone_in_a_dict_and_by_routing():
    (X, y), weights = loans(), 1.0 + np.arange(200) % 7
    split = [(np.arange(100), np.arange(100, 200))]
    approved = mr.NaiveBayes().fit(X[:100], y[:100], weights[:100]).predict_proba(X[100:])[:, 0] < 1 / 6
    expected = -np.average(
        np.where(approved, 5 * (y[100:] == "bad"), y[100:] == "good"), weights=weights[100:]
    )

    def searched(model, scorer):
        for scoring, key in (scorer, "score"), ({"loss": scorer}, "loss"):
            search = GridSearchCV(model, {"alpha": [1]}, scoring=scoring, cv=split, refit=False)
            yield search.fit(X, y, sample_weight=weights).cv_results_[f"mean_test_{key}"][0]

    assert list(searched(mr.NaiveBayes(), LOSS.scorer())) == pytest.approx([expected] * 2)
    with sklearn.config_context(enable_metadata_routing=True):
        model = mr.NaiveBayes().set_fit_request(sample_weight=True)
        asking = pickle.loads(pickle.dumps(LOSS.scorer().set_score_request(sample_weight=True)))
        assert list(searched(model, asking)) == pytest.approx([expected] * 2)
        assert list(searched(model, LOSS.scorer())) == pytest.approx([expected] * 2)


def test_the_scorer_tunes_a_threshold_or_says_what_to_do_instead():
    def cost(truth, predicted):
        return np.where(predicted == "good", 5 * (truth == "bad"), truth == "good").mean()

    def tuned(scorer):
        found = TunedThresholdClassifierCV(mr.NaiveBayes(), scoring=scorer, thresholds=20).fit(*loans())
        return found.best_threshold_, found.best_score_

    assert tuned(LOSS.scorer()) == pytest.approx(tuned(make_scorer(cost, greater_is_better=False)))
    with pytest.raises(mr.InputError, match="CalibratedClassifierCV"):
        tuned(LOSS.with_reject(0.4).scorer())
    posterior = ENCODERS["calibrated"](mr.NaiveBayes(), *loans())
    assert mr.decide(posterior, LOSS.with_reject(0.4), ["bad", "good"]).counts["reject"] > 0
