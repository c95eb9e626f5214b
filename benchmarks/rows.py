"""The cost of decisions against the number of training rows, beside an expertly prepared LightGBM.

    uv run --group benchmarks python benchmarks/rows.py

The orders are simulated. Their risk depends on the hour and weekday, a region's day, 5,000 products within
40 families, a map, and interactions of numbers. Cost is the mean loss at five ratios of the two mistakes,
over that of the best constant action.
"""

import time

import lightgbm as lgb
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import TargetEncoder

import minrisk as mr

SIZES = 10_000, 30_000, 100_000, 300_000, 1_000_000


def orders(n, seed):
    random, world = np.random.default_rng(seed), np.random.default_rng(0)
    days, region = random.uniform(0, 365, n), random.integers(8, size=n)
    product = (5000 * random.random(n) ** 2).astype(int)
    north, east = random.random((2, n))
    numbers = random.normal(size=(4, n))
    at = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).dt.round("min")
    risk = 0.6 * np.sin(2 * np.pi * days) + 0.7 * ((at.dt.day_of_week > 4) & (region < 4)) - 1.2
    risk += world.normal(0, 0.4, (366, 8))[days.astype(int), region]
    risk += world.normal(0, 0.5, 40)[product % 40] + world.normal(0, 0.5, 5000)[product]
    risk += 0.7 * np.sin(14 * north) * np.cos(11 * east)
    risk += 0.6 * numbers[0] * (numbers[1] > 0) + 0.5 * numbers[2] * numbers[3] + 0.3 * np.abs(numbers[1])
    words = {"region": region, "product": product, "family": product % 40}
    table = pd.DataFrame(
        {name: pd.Series(codes).map(f"{name[0]}{{}}".format) for name, codes in words.items()}
    )
    table = table.assign(at=at, north=north, east=east, **dict(zip("abcd", numbers, strict=True)))
    return table, random.random(n) < expit(risk.to_numpy())


def by_minrisk(train, y, test):
    return mr.BayesClassifier().fit(train, y).predict_proba(test)[:, 1]


def by_lightgbm(train, y, test):
    """With calendar parts and target statistics, and as many trees as early stopping chooses."""

    def prepared(table, encoded):
        at = table["at"].dt
        parts = at.day_of_week, at.hour + at.minute / 60, at.day_of_year, table["region"].str[1:].astype(int)
        return np.column_stack([*parts, encoded, table.select_dtypes("float")])

    encoder, large = TargetEncoder(smooth=10.0), ["product", "family"]
    train = prepared(train, encoder.fit_transform(train[large], y))
    test = prepared(test, encoder.transform(test[large]))
    fit, stop, y_fit, y_stop = train_test_split(train, y, test_size=0.15, random_state=0)
    stopping = {"eval_X": stop, "eval_y": y_stop, "callbacks": [lgb.early_stopping(20, verbose=False)]}
    search = lgb.LGBMClassifier(n_estimators=1000, verbose=-1).fit(
        fit, y_fit, categorical_feature=[3], **stopping
    )
    model = lgb.LGBMClassifier(n_estimators=search.best_iteration_, verbose=-1)
    return model.fit(train, y, categorical_feature=[3]).predict_proba(test)[:, 1]


def cost(chances, y):
    def loss(acts, miss):
        return np.mean(np.where(acts, ~y, miss * y))

    ratios = [
        loss(chances * m > 1 - chances, m) / min(loss(True, m), loss(False, m)) for m in (0.3, 1, 2, 4, 8)
    ]
    return float(np.mean(ratios))


if __name__ == "__main__":
    test, truth = orders(100_000, 1)
    by_minrisk(*orders(60_000, 2), test)  # compiles
    print("| Rows | minrisk | LightGBM | Seconds |\n|---|---|---|---|")
    for size in SIZES:
        train, y = orders(size, size)
        costs, seconds = [], []
        for model in (by_minrisk, by_lightgbm):
            start = time.perf_counter()
            costs.append(cost(model(train, y, test), truth))
            seconds.append(time.perf_counter() - start)
        print(
            f"| {size:,} | {costs[0]:.3f} | {costs[1]:.3f} | {seconds[0]:.1f} against {seconds[1]:.1f} |",
            flush=True,
        )
