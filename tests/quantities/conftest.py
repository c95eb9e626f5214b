import numpy as np
import polars as pl
import pytest

import minrisk as mr


@pytest.fixture(scope="session")
def shops():
    """Simulated rows, whose demand is Gaussian about `usual` with an sd of 4, or of 10 in the city."""

    def make(n_rows, seed=0):
        random = np.random.default_rng(seed)
        heat, place = random.normal(size=n_rows), random.choice(["city", "town", "village"], n_rows)
        usual, sd = 100 + 12 * heat + 25 * (place == "city"), np.where(place == "city", 10, 4)
        X = pl.DataFrame({"heat": heat, "place": place, "margin": random.uniform(1, 6, n_rows)})
        return X, pl.Series("demand", random.normal(usual, sd)), usual, sd

    return make


@pytest.fixture(scope="session")
def model(shops):
    return mr.BayesRegressor().fit(*shops(2000)[:2])


@pytest.fixture(scope="session")
def vehicles():
    return mr.Loss.by_outcome({"van": "80 + 3 * GREATEST(demand - 100, 0)", "lorry": "130"})


@pytest.fixture(scope="session")
def coverage():
    """Of the 90% intervals. Where outcomes repeat, anything from the open one's to the closed one's."""

    def of(model, X, y):
        (low, high), y = model.predict_interval(X, 0.9), np.asarray(y)
        return np.clip(0.9, np.mean((low < y) & (y < high)), np.mean((low <= y) & (y <= high)))

    return of
