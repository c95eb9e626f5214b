import numpy as np
import pandas as pd
import pytest

import minrisk as mr


@pytest.fixture(scope="session")
def clinic():
    """Simulated. `marker` and `scan` are N(2, 1) and N(1, 1) for the ill, and N(0, 1) for the well."""

    def patients(n, seed):
        random = np.random.default_rng(seed)
        ill = random.random(n) < 0.25
        X = pd.DataFrame({"marker": random.normal(2 * ill), "scan": random.normal(ill)})
        X["copy"] = X.scan + random.normal(0, 0.02, n)
        X["cough"] = np.where(random.random(n) < 0.2 + 0.4 * ill, "yes", "no")
        return X, np.where(ill, "ill", "well")

    return patients


@pytest.fixture(scope="session")
def model(clinic):
    return mr.BayesClassifier().fit(*clinic(6000, 0))


@pytest.fixture(scope="session")
def loss():
    return mr.Loss.by_action({"wait": {"ill": 3, "well": 0}, "treat": {"ill": 0, "well": 1}})


@pytest.fixture(scope="session")
def chance_without_marker():
    """The true P(ill | scan, cough)."""

    def chance(X):
        odds = np.exp(X.scan - 0.5) * np.where(X.cough == "yes", 3, 0.5) / 3
        return (odds / (1 + odds)).to_numpy()

    return chance
