import numpy as np
import polars as pl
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


def customers(rng, n_rows, share, drift=0.0, apart=1.5):
    """Simulated. Four near copies of one column make naive Bayes far too sure."""
    is_fraud = rng.random(n_rows) < share
    hidden = rng.normal(apart * is_fraud + drift)
    columns = {f"copy{j}": rng.normal(hidden, 0.4) for j in range(4)}
    columns["amount"], columns["noise"] = rng.lognormal(0.5 * is_fraud, 1.2), rng.normal(size=n_rows)
    columns["shop"] = np.where(rng.random(n_rows) < 0.3 + 0.3 * is_fraud, "web", "street")
    return pl.DataFrame(columns), np.where(is_fraud, "fraud", "fine")


@pytest.fixture(
    scope="module",
    params=[mr.BayesClassifier(), mr.NaiveBayes(), mr.NaiveBayes(dependence="tan"), mr.GaussianBayes()],
    ids=["default", "naive", "tan", "gaussian"],
)
def fitted(request):
    return request.param.fit(*customers(np.random.default_rng(0), 3000, 0.2))


@pytest.mark.parametrize("n_rows", [1, 20, 300, 50_000])
def test_a_change_of_shares_alone_passes_at_any_size(fitted, n_rows):
    rng = np.random.default_rng(n_rows)
    for share in 0, 0.07, 0.6, 1:
        X = customers(rng, n_rows, share)[0]
        found = fitted.estimate_priors(X)
        low, high = found.interval["fraud"]
        assert 0 <= low <= found.shares["fraud"] <= high <= 1
        assert abs(found.shares["fraud"] - share) < 0.1 + 4 / n_rows**0.5
        assert mr.estimate_priors(fitted.predict_proba(X), fitted.priors_).sum() == pytest.approx(1)


@pytest.mark.parametrize("drift", [3, -1])
def test_classes_that_drifted_are_refused_and_stated_priors_go_on(fitted, drift):
    X = customers(np.random.default_rng(1), 1000, 0.07, drift)[0]
    with pytest.raises(mr.InputError, match=r"no mixture of the classes.*'copy.*state the class shares"):
        fitted.decide(X, priors="estimate")
    stated = {"fine": 0.93, "fraud": 0.07}
    assert fitted.decide(X, priors=stated).posterior == pytest.approx(
        fitted.with_priors(stated).predict_proba(X)
    )


def test_one_column_that_disagrees_with_the_rest_is_refused():
    rng = np.random.default_rng(8)
    y = rng.random(2000) < 0.3
    model = mr.NaiveBayes().fit(rng.normal(np.outer(y, [1, 0.4, 0.4, 0.4])), y)
    X = rng.normal([0.9, 0, 0, 0], size=(1000, 4))
    with pytest.raises(mr.InputError, match="most in 'x0'"):
        model.estimate_priors(X)


def test_drift_in_a_column_that_says_nothing_passes(fitted):
    X = customers(np.random.default_rng(2), 5000, 0.5)[0].with_columns(pl.col("noise") + 0.5)
    assert fitted.estimate_priors(X).shares["fraud"] == pytest.approx(0.5, abs=0.07)


def test_a_blank_column_is_no_drift_where_gaps_are_no_evidence():
    rng = np.random.default_rng(3)
    model, X = mr.NaiveBayes().fit(*customers(rng, 3000, 0.2)), customers(rng, 5000, 0.8)[0]
    blanked = X.with_columns(copy0=pl.lit(None, pl.Float64), shop=pl.lit(None, pl.String))
    assert model.estimate_priors(blanked).shares["fraud"] == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(("n_training", "n_rows"), [(300, 3000), (2000, 100)])
def test_intervals_cover_the_share_although_the_model_is_overconfident(n_training, n_rows):
    rng, covered, widths = np.random.default_rng(4), [], []
    for share in [0.07, 0.5, 0.9] * 25:
        model = mr.NaiveBayes().fit(*customers(rng, n_training, 0.3))
        low, high = model.estimate_priors(customers(rng, n_rows, share)[0]).interval["fraud"]
        covered.append(low <= share <= high)
        widths.append(high - low)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.4


@pytest.mark.parametrize("share", [0.07, 0.5])
def test_intervals_from_calibrated_posteriors_alone_have_their_level(share):
    rng, model = np.random.default_rng(5), known(0.2, 1.5)
    found = [
        mr.estimate_priors(model.predict_proba(draw(rng, 400, share, 1.5)[0]), TRAINING, level=0.8)
        for _ in range(250)
    ]
    covered = [each.interval["fraud"][0] <= share <= each.interval["fraud"][1] for each in found]
    assert np.mean(covered) == pytest.approx(0.8, abs=0.07)


def test_posteriors_alone_show_rows_beyond_every_class():
    x = draw(np.random.default_rng(6), 500, 0.07, 1.5)[0] + 3
    with pytest.raises(mr.InputError, match="every row leans to 'fraud'"):
        mr.estimate_priors(known(0.2, 1.5).predict_proba(x), TRAINING)


def test_a_class_without_rows_and_a_lone_class():
    X, y = customers(np.random.default_rng(7), 500, 0.3)
    waiting = mr.NaiveBayes().partial_fit(X, y, classes=["fine", "fraud", "theft"]).estimate_priors(X)
    assert waiting.shares == pytest.approx({"fine": 0.7, "fraud": 0.3, "theft": 0}, abs=0.1)
    assert mr.NaiveBayes().fit(X, ["fine"] * 500).estimate_priors(X).interval == {"fine": (1, 1)}


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
def test_weighted_and_repeated_training_rows_give_no_false_refusal():
    rng = np.random.default_rng(9)
    (X, y), new = customers(rng, 600, 0.5), customers(rng, 20_000, 0.7)[0]
    thinned = mr.BayesClassifier().fit(X, y, np.where(y == "fine", 20, 1))
    repeated = mr.BayesClassifier().fit(pl.concat([X] * 10), np.tile(y, 10))
    for model in thinned, repeated:
        low, high = model.estimate_priors(new).interval["fraud"]
        assert 0.5 < low < 0.7 < high < 0.9
