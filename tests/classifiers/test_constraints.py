"""Monotone and additive models, on simulated tables."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.metrics import log_loss

import minrisk as mr
from minrisk.models.explaining.scorecard import scorecard
from minrisk.report.scorecard_plot import plot_points

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
MONOTONE = {"late": "bad", "income": "good"}


def loans(n, seed=0, slope=1.0):
    """Risk dips at three late payments, and their effect depends on the job."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "late": random.poisson(1.5, n),
            "income": random.normal(size=n),
            "job": random.choice(list("abc"), n),
        }
    )
    X["age"], X["twin"] = random.uniform(20, 70, n), X.income + random.normal(0, 0.7, n)
    risk = slope * X.late * np.where(X.job == "a", 1.5, 0.2) - 1.5 * (X.late == 3) - slope * X.income - 1
    return X, np.where(random.random(n) < expit(risk + (X.age < 30)), "bad", "good")


def assert_monotone(model):
    X = loans(300, 9)[0]
    X.loc[:20, "job"], X.loc[20:40, "age"] = "unheard of", np.nan
    for column, values, sign in ("late", np.arange(-1, 12), 1), ("income", np.linspace(-5, 5, 25), -1):
        bad = np.array([model.predict_proba(X.assign(**{column: value}))[:, 0] for value in values])
        assert (sign * np.diff(bad, axis=0)).min() > -1e-12


@pytest.mark.parametrize("interactions", [True, False])
@pytest.mark.parametrize("n", [60, 6000])
def test_every_row_is_monotone_also_after_contrary_updates(n, interactions, tmp_path):
    model = mr.BayesClassifier(monotone=MONOTONE, interactions=interactions).fit(*loans(n))
    assert_monotone(model)
    model.save(tmp_path / "m")
    assert_monotone(mr.load(tmp_path / "m").partial_fit(*loans(3000, 1, slope=-1)))


def test_monotone_columns_still_meet_the_others():
    X, y = loans(5000, 1)
    joint, additive = (
        mr.BayesClassifier(monotone=MONOTONE, interactions=i).fit(*loans(8000)) for i in (True, False)
    )
    assert log_loss(y, joint.predict_proba(X)) < log_loss(y, additive.predict_proba(X)) - 0.01


@pytest.mark.parametrize(
    ("monotone", "message"),
    [
        ({"wage": "bad"}, "no column 'wage'"),
        ({"job": "bad"}, "of kind categorical"),
        ({"late": "poor"}, "bad, good"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(monotone, message):
    with pytest.raises(mr.InputError, match=message):
        mr.BayesClassifier(monotone=monotone).fit(*loans(100))


def test_a_third_class_is_refused_and_the_model_kept():
    (X, y), model = loans(200), mr.BayesClassifier(monotone=MONOTONE)
    with pytest.raises(mr.InputError, match="exactly two classes"):
        model.fit(X, y).partial_fit(X[:5], ["fraud"] * 5)
    assert list(model.classes_) == ["bad", "good"]


def test_the_points_add_up_to_the_log_odds():
    model, X = mr.BayesClassifier(interactions=False).fit(*loans(3000)), loans(50, 1)[0]
    card, odds = scorecard(model.classifier_), 0
    for table in card.tables:
        if table.column == "job":
            odds += X.job.map(dict(zip(table.labels, table.points, strict=True))).to_numpy()
        else:
            edges = [float(label.split()[-1]) for label in table.labels[:-1]]
            odds += np.array(table.points)[np.searchsorted(edges, X[table.column])]
    assert max(len(table.labels) for table in card.tables) <= 16
    assert_allclose(card.base["good"] + odds, logit(model.predict_proba(X)[:, 1]), atol=1e-9)


def test_a_scorecard_is_drawn_in_the_report_s_language():
    x = np.random.default_rng(0).normal(size=(300, 1))
    table = mr.BayesClassifier(interactions=False).fit(x, x[:, 0] > 0).describe().points.tables[0]
    assert table.labels[0].startswith("up to")
    assert plot_points(table, language="zh").get_yticklabels()[0].get_text().endswith("及以下")
