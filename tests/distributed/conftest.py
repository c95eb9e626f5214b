import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(processes=True, scheduler_kwargs=scheduler, **settings) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def cases():
    """Simulated rows sorted by class, with an ID, gaps, a category that comes late, and a weight."""
    rng, n_rows = np.random.default_rng(0), 6000
    outcome = np.sort(rng.choice(["bad", "fraud", "good"], n_rows, p=[0.3, 0.05, 0.65]))
    level = np.unique(outcome, return_inverse=True)[1]
    income = rng.normal(0.6 * level, 1)
    return pd.DataFrame(
        {
            "serial": np.arange(n_rows),
            "income": np.where(rng.random(n_rows) < 0.05, np.nan, income + 1e4),
            "amount": np.abs(income + rng.normal(size=n_rows) * (1 + level)),
            "region": np.array(["north", "south", "east", "west"])[rng.integers(2 + level)],
            "plan": np.where(rng.random(n_rows) < 0.3 + 0.2 * level, "basic", "full"),
            "weight": rng.integers(3, size=n_rows),
            "outcome": outcome,
        }
    )
