"""Write a model file of each kind from simulated data, with some cases and their posteriors.

The files stand for those that users have saved: once a format is released, they must keep opening.
Run this again only for a new format: python tests/model_files/make_fixtures.py
"""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

import minrisk as mr
from minrisk.storage.model_file import FORMAT
from minrisk.storage.tags import TAGS, type_of

FOLDER = Path(__file__).parent / f"format{FORMAT}"
CLASSES = np.array(["high", "low"])
WORDS = [["late", "owed", "逾期", "the"], ["paid", "early", "按时", "the"]]
LOSS = mr.Loss.by_action({"approve": {"high": 5, "low": 0}, "decline": {"high": 0, "low": 1}})


def table(n_rows, random):
    """Columns of every kind. The class also sets the correlation of x and y, and the parity of p and q."""
    k = random.integers(2, size=n_rows)
    x, p = random.normal(size=n_rows).round(1), random.integers(2, size=n_rows)
    columns = {
        "x": x,
        "y": (np.where(k, x, -x) + random.normal(0.5 * k, 1)).round(1),
        "age": pl.Series(np.where(random.random(n_rows) < 0.1, np.nan, random.poisson(30 + 3 * k))).fill_nan(
            None
        ),
        "p": np.array(["north", "南"])[p],
        "q": (p + k + (random.random(n_rows) < 0.25)) % 2 == 1,
        "flag": random.binomial(1, 0.4 + 0.2 * k),
        "visits": random.poisson(2 + k),
        "red": random.poisson(1 + k),
        "blue": random.poisson(2 - k),
        "note": [" ".join(random.choice(WORDS[c] * 2 + WORDS[1 - c], 3)) for c in k],
    }
    return pl.DataFrame(columns), CLASSES[k]


def plain(n_rows, random):
    X, y = table(n_rows, random)
    return X.select("x", "y", "age", "p", "q"), y


def texts(n_rows, random):
    X, y = table(n_rows, random)
    return X.select("note"), y


def counts(n_rows, random):
    k = random.integers(2, size=n_rows)
    return pl.DataFrame(random.poisson(0.3 + 0.3 * (np.arange(30) % 2 == k[:, None]))), CLASSES[k]


def wide(n_rows, random):
    """More columns than the default searches jointly, each with a little to say."""
    k = random.integers(2, size=n_rows)
    values = random.random((n_rows, 320)) < 0.3 + 0.06 * k[:, None]
    return pl.DataFrame(values).with_columns(pl.nth(range(160)).cast(pl.Int8)), CLASSES[k]


def visits(n_rows, random):
    """Rows enough for trees, with many shops, and a class that pairs of columns set together."""
    shop, X = random.integers(300, size=n_rows), random.normal(size=(8, n_rows)).round()
    odds = np.sin(shop) + X[0] + 4 * (np.sin(2 * X[1:4]) * X[4:7]).sum(axis=0)
    k = (random.logistic(size=n_rows) < odds).astype(int)
    return pl.DataFrame(X.T, list("uvwxyzab")).with_columns(shop=np.char.add("s", shop.astype(str))), CLASSES[
        k
    ]


FAMILIES = {"y": "kernel", "flag": "bernoulli", "visits": "poisson", "note": "text"}
FAMILIES |= {"red": "multinomial", "blue": "multinomial"}
BELIEFS = {
    "x": {"low": mr.Normal(0, 1)},
    "flag": {"low": mr.Beta(3, 2)},
    "visits": {"high": mr.Gamma(2, 1)},
    "p": {"high": mr.Dirichlet({"north": 2, "南": 3})},
}
MODELS = {
    "naive": (mr.NaiveBayes(FAMILIES, {"high": 0.2, "low": 0.8}, LOSS, parameter_priors=BELIEFS), table, 200),
    "tan": (mr.NaiveBayes(dependence="tan"), plain, 200),
    "aode": (mr.NaiveBayes(dependence="aode"), plain, 200),
    "gaussian_full": (mr.GaussianBayes("full"), plain, 200),
    "gaussian_shared": (mr.GaussianBayes("shared", estimate="ml"), plain, 200),
    "default_table": (mr.BayesClassifier(loss=LOSS), plain, 400),
    "default_text": (mr.BayesClassifier(columns="text"), texts, 100),
    "default_sparse": (mr.BayesClassifier(), counts, 100),
    "default_wide": (mr.BayesClassifier(), wide, 80),
    "default_large": (mr.BayesClassifier(), visits, 9000),
    "default_monotone": (mr.BayesClassifier(monotone={"u": "low"}), visits, 2000),
    "default_additive": (mr.BayesClassifier(interactions=False), counts, 600),
}


LEVELS = [0.1, 0.5, 0.9]
REGRESSORS = {"default": mr.BayesRegressor({"note": "text"}), "line": mr.BayesianRegression()}


def amounts(name, n_rows, seed):
    """Columns that the regressor of this name takes, and outcomes that are often 0."""
    X, k = table(n_rows, np.random.default_rng(seed))
    y = (X["y"].to_numpy() + 2 * (k == "low")).clip(0)
    return X.select("x", "visits", *(() if name == "line" else ("p", "note"))), y


def as_input(name, frame):
    return csr_array(frame.to_numpy()) if name.endswith("sparse") else frame


def stored(path):
    """The cases kept beside a model file, and the posteriors that the model gave them when it was saved."""
    name, frame = path.stem, pl.read_ndjson(path.with_suffix(".jsonl"))
    return as_input(name, frame.drop("posterior")), np.array(frame["posterior"].to_list())


def fields_by_tag():
    """What the format allows: each tag's fields, in no order."""
    return {tag: sorted(field.name for field in fields(type_of(tag))) for tag in sorted(TAGS)}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    lines = (f"{json.dumps(tag)}: {json.dumps(names)}" for tag, names in fields_by_tag().items())
    (FOLDER / "fields.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for name, (model, simulated, n_rows) in MODELS.items():
        random = np.random.default_rng(1)
        (X, y), (cases, _) = simulated(n_rows, random), simulated(6, random)
        model.fit(as_input(name, X), y).save(FOLDER / f"{name}.mr")
        posterior = model.predict_proba(as_input(name, cases))
        cases.with_columns(posterior=pl.Series(posterior.tolist())).write_ndjson(FOLDER / f"{name}.jsonl")
    for name, model in REGRESSORS.items():
        cases = amounts(name, 6, 2)[0]
        model.fit(*amounts(name, 80, 1)).save(FOLDER / f"{name}.regressor")
        quantiles = pl.Series(model.predict_quantiles(cases, LEVELS).tolist())
        cases.with_columns(posterior=quantiles).write_ndjson(FOLDER / f"{name}.jsonl")
