import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm

import minrisk as mr

TRAINING = {"fine": 0.8, "fraud": 0.2}


def draw(rng, n_rows, share, apart=3.0):
    is_fraud = rng.random(n_rows) < share
    return rng.normal(apart * is_fraud)[:, None], np.where(is_fraud, "fraud", "fine")


def known(share, apart=3.0):
    return mr.KnownDensities({"fine": norm(0, 1), "fraud": norm(apart, 1)}, [1 - share, share])


def test_shifted_posteriors_are_those_of_the_new_priors():
    x = np.linspace(-2, 5, 9)
    shifted = mr.shift_priors(known(0.2).predict_proba(x), TRAINING, {"fraud": 0.01, "fine": 0.99})
    assert shifted == pytest.approx(known(0.01).predict_proba(x))


@pytest.mark.parametrize(("share", "apart"), [(0.6, 3), (0.01, 0.3), (0.5, 0.1), (0, 2)])
def test_estimated_priors_maximise_the_likelihood(share, apart):
    x = draw(np.random.default_rng(0), 5000, share, apart)[0]
    best = minimize_scalar(
        lambda s: -np.log((1 - s) * norm.pdf(x) + s * norm.pdf(x, apart)).sum(),
        bounds=(0, 1),
        options={"xatol": 1e-9},
    )
    estimated = mr.estimate_priors(known(0.2, apart).predict_proba(x), TRAINING)
    assert estimated["fraud"] == pytest.approx(best.x, abs=1e-5)


@pytest.mark.parametrize("model", [mr.NaiveBayes(), mr.BayesClassifier()], ids=["naive", "default"])
def test_a_model_trained_at_one_fifth_serves_at_one_in_two_hundred(model):
    rng = np.random.default_rng(1)
    model.fit(*draw(rng, 20_000, 0.2))
    X, y = draw(rng, 200_000, 0.005)
    priors = mr.estimate_priors(model.predict_proba(X), model.priors_)
    loss = mr.Loss.by_action({"pass": {"fine": 0, "fraud": 20}, "stop": {"fine": 1, "fraud": 0}})

    def cost(decisions):
        return np.where(decisions.action == "pass", 20 * (y == "fraud"), y == "fine").mean()

    assert priors[1] == pytest.approx(0.005, abs=0.002)
    assert cost(model.with_priors(priors).decide(X, loss)) <= 1.1 * cost(known(0.005).decide(X, loss))


@pytest.mark.parametrize(
    ("priors", "message"),
    [({"fine": 0.5, "scam": 0.5}, "classes are"), ([0.5, 0.6], "sum to 1"), ([1], "each class")],
)
def test_bad_priors_are_named(priors, message):
    with pytest.raises(mr.InputError, match=message):
        mr.shift_priors([[0.5, 0.5]], TRAINING, priors)


def test_priors_out_of_the_classes_order_are_not_guessed_at():
    with pytest.raises(mr.InputError, match="classes="):
        mr.estimate_priors([[0.5, 0.5]], {"fraud": 0.2, "fine": 0.8})


def test_too_many_training_priors_are_named():
    with pytest.raises(mr.InputError, match="3 training priors, but the posterior has 2"):
        mr.estimate_priors(np.full((4, 2), 0.5), [0.7, 0.2, 0.1])
