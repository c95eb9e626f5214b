import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, cross_validate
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


def expected_failures(estimator):
    reason = "a weighted row is held out whole, where its repeats would vouch for each other"
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if isinstance(estimator, mr.BayesClassifier) else {}


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=True)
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
