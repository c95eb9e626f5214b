"""Half-lives on simulated streams, budgets against a linear programme, and the time that watching adds."""

import time
import warnings

import numpy as np
import polars as pl
import simulated
from scipy import sparse
from scipy.optimize import linprog

import minrisk as mr
from minrisk.models.watching.feed import FeedCheck
from minrisk.tables.adapters.inputs import as_table

LENDING = mr.Loss.by_action({"lend": {"good": 0, "bad": 5}, "refuse": {"good": 1, "bad": 0}})
# From the share of the stream gone by: the boundary's angle, and how far the columns have moved.
DRIFTS = {
    "turns": lambda t: (t * np.pi / 2, 0),
    "jumps": lambda t: ((t > 0.7) * np.pi / 2, 0),
    "moves": lambda t: (0 * t, 2 * t),
    "stays": lambda t: (0 * t, 0),
}


def stream(times, drift, seed):
    random, (angle, shift) = np.random.default_rng(seed), DRIFTS[drift](times)
    X, shop = random.normal(size=(6, len(times))), random.integers(5, size=len(times))
    odds = 2 * (np.cos(angle) * X[0] + np.sin(angle) * X[1]) + 0.7 * X[2] + (shop / 2 - 1) * np.cos(2 * angle)
    y = np.where(odds - 1.2 > random.logistic(size=len(times)), "bad", "good")
    return pl.DataFrame((X + shift).T).with_columns(shop=np.array(list("abcde"))[shop], y=y)


def half_lives(drift, seed, lives):
    old, new = stream(np.linspace(0, 1, 40_000), drift, seed), stream(np.ones(30_000), drift, 99)
    refits = [mr.BayesClassifier().fit(old[-n:], "y") for n in (2000, 5000, 10_000, 40_000)]
    models = [mr.BayesClassifier(half_life=rows) for rows in lives]
    for batch in old.iter_slices(2000):
        for model in models:
            model.partial_fit(batch, "y")
    losses = np.array([mr.score(model, new, "y", LENDING).loss for model in models + refits])
    return losses[: len(lives)] / losses[len(lives) :].min()


def excess_over_linear_programme(seed):
    """In units of the largest saving of one row."""
    random = np.random.default_rng(seed)
    n_rows, n_actions = random.choice([3, 20, 200, 1000]), random.integers(2, 6)
    posterior, costs = random.dirichlet([1, 1, 1], n_rows), random.uniform(0, 10, (n_actions, 3))
    spends = random.lognormal(size=(n_actions, random.choice([1, n_rows]))) * np.ones(n_rows)
    costs[0], spends[0] = costs[0] + 3, 0
    total, actions = random.uniform(0, 0.6) * spends.max(axis=0).sum(), list("abcde"[:n_actions])
    caps = {action: int(random.integers(n_rows)) for action in actions[1 : 1 + seed % 4]}
    loss = mr.Loss.from_matrix(costs, actions=actions, truths=[0, 1, 2])
    budget = mr.Budget(total, dict(zip(actions[1:], spends[1:], strict=True)))
    found = mr.decide(posterior, loss, [0, 1, 2], capacity=caps, budget=budget)
    assert found.spend.sum() <= total
    limits = [spends.T.ravel(), *(np.tile(np.equal(actions, action), n_rows) for action in caps)]
    one_each = sparse.kron(sparse.eye(n_rows), np.ones((1, n_actions)))
    best = linprog(found.risks.ravel(), limits, [total, *caps.values()], one_each, np.ones(n_rows)).fun
    return (found.risk.sum() - best) / max((found.risks[:, 0] - found.risks.min(axis=1)).max(), 1e-9)


def seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def added_time(model, X, y):
    """As shares of the time of predict_proba."""
    loss = mr.Loss.from_matrix(
        [[0, 5], [1, 1.5], [1.5, 0]], actions=["skip", "call", "gift"], truths=model.classes_
    )
    budget, base = mr.Budget(200_000, {"call": 1, "gift": 3}), seconds(lambda: model.predict_proba(X))
    added = {
        "score": seconds(lambda: mr.score(model, X, y, loss).interval) - base,
        "drift": seconds(lambda: model.drift(X)),
        "budget": seconds(lambda: model.decide(X, loss, budget=budget))
        - seconds(lambda: model.decide(X, loss)),
        "feed check": seconds(lambda: FeedCheck(model.classifier_).check_all([as_table(X)])),
    }
    return {"seconds": round(base, 2)} | {name: round(own / base, 3) for name, own in added.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", mr.MinriskNote)
    lives = None, 1000, 2500, 5000, 100_000
    for drift in DRIFTS:
        ratios = np.mean([half_lives(drift, seed, lives) for seed in (0, 1)], axis=0)
        print(drift, dict(zip(lives, ratios.round(3).tolist(), strict=True)), flush=True)
    excess = list(map(excess_over_linear_programme, range(400)))
    print(f"A budget's excess risk: mean {np.mean(excess):.2f}, most {max(excess):.2f}")
    X, y = simulated.mixed(1_000_000, 20, 2)
    for model in mr.BayesClassifier(n_jobs=1), mr.NaiveBayes(n_jobs=1):
        print(type(model).__name__, added_time(model.fit(X[:40_000], y[:40_000]), X, y))
