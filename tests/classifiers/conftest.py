import numpy as np
import pandas as pd
import pytest

import minrisk as mr

MODELS = {
    "naive ml": lambda **k: mr.NaiveBayes(estimate="ml", **k),
    "naive map": lambda **k: mr.NaiveBayes(estimate="map", alpha=2, **k),
    "naive": mr.NaiveBayes,
    "tan": lambda **k: mr.NaiveBayes(dependence="tan", **k),
    "aode": lambda **k: mr.NaiveBayes(dependence="aode", **k),
    "qda": mr.GaussianBayes,
    "lda ml": lambda **k: mr.GaussianBayes(covariance="shared", estimate="ml", **k),
    "default": mr.BayesClassifier,
}
UNPLANNED = ["naive ml", "naive map", "naive", "qda", "lda ml"]


@pytest.fixture(params=MODELS, scope="session")
def make(request):
    """Each classifier in turn."""
    return MODELS[request.param]


@pytest.fixture(params=[name for name in MODELS if name != "default"], scope="session")
def make_textbook(request):
    return MODELS[request.param]


@pytest.fixture(params=UNPLANNED, scope="session")
def make_unplanned(request):
    """The classifiers whose statistics are counts and moments, which need no plan."""
    return MODELS[request.param]


@pytest.fixture(scope="session")
def mixed():
    """Simulated numbers and strings, with gaps, and three classes that depend on an interaction."""

    def simulate(n_rows=300, seed=0, gaps=0.05):
        random = np.random.default_rng(seed)
        a, b = random.normal(size=(2, n_rows))
        colour = random.choice(["red", "green", "blue"], n_rows)
        size = random.choice(["small", "large"], n_rows)
        score = a + a * b + (colour == "red") + random.normal(size=n_rows)
        table = pd.DataFrame({"a": a, "b": 50 + 10 * b, "colour": colour, "size": size})
        labels = np.array(["low", "mid", "top"])[np.searchsorted(np.quantile(score, [0.4, 0.75]), score)]
        return table.mask(random.random(table.shape) < gaps), labels

    return simulate
