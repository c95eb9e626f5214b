"""What is timed. Each feature yields (work, our call, the peer's call) for one shape of input."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import simulated
from lightgbm import LGBMClassifier, LGBMRegressor
from peer_script import MixedNB
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import BayesianRidge, LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import minrisk as mr

FORMS = {
    "numpy": lambda X: X,
    "fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "pandas": lambda X: pd.DataFrame(X).add_prefix("c"),
    "polars": pl.DataFrame,
}
FRAMES = {"pandas": lambda X: X.to_pandas(), "polars": lambda X: X}
COMMAND = [str(Path(sys.executable).with_name("minrisk"))]


def fit_and_score(label, ours, peer, X, y, peer_X=None):
    peer_X = X if peer_X is None else peer_X
    yield f"{label}, fit", partial(ours.fit, X, y), partial(peer.fit, peer_X, y)
    yield f"{label}, posteriors", partial(ours.predict_proba, X), partial(peer.predict_proba, peer_X)


def in_forms(ours, peer, X, y):
    for name, form in FORMS.items():
        yield from fit_and_score(name, ours, peer, form(X), y)


def gaussian(n_rows, n_classes):
    yield from in_forms(mr.NaiveBayes(estimate="ml"), GaussianNB(), *simulated.numbers(n_rows, 50, n_classes))


def student(n_rows, n_classes):
    yield from fit_and_score(
        "numpy", mr.NaiveBayes(), GaussianNB(), *simulated.numbers(n_rows, 50, n_classes)
    )


def categorical(n_rows, n_classes):
    model = mr.NaiveBayes(columns="categorical")
    yield from in_forms(model, CategoricalNB(), *simulated.codes(n_rows, 30, n_classes))


def sparse_counts(n_rows, n_classes):
    yield from fit_and_score(
        "sparse", mr.NaiveBayes(), MultinomialNB(), *simulated.counts(n_rows, 100_000, n_classes)
    )


def dense_counts(n_rows, n_classes):
    X, y = simulated.codes(n_rows, 50, n_classes)
    yield from fit_and_score("numpy", mr.NaiveBayes(columns="multinomial"), MultinomialNB(), 1.0 * X, y)


def bernoulli(n_rows, n_classes):
    model = mr.NaiveBayes(columns="bernoulli")
    yield from fit_and_score("numpy", model, BernoulliNB(), *simulated.numbers(n_rows, 50, n_classes))
    yield from fit_and_score("sparse", model, BernoulliNB(), *simulated.counts(n_rows, 100_000, n_classes))


def full_covariance(n_rows, n_classes):
    if n_rows > 60 * n_classes:  # else the peer refuses
        model = mr.GaussianBayes(estimate="ml")
        yield from in_forms(model, QuadraticDiscriminantAnalysis(), *simulated.numbers(n_rows, 50, n_classes))


def shared_covariance(n_rows, n_classes):
    model, peer = mr.GaussianBayes("shared", estimate="ml"), LinearDiscriminantAnalysis(solver="lsqr")
    yield from fit_and_score("numpy", model, peer, *simulated.numbers(n_rows, 50, n_classes))


def mixed_frame(n_rows, n_classes):
    X, y = simulated.mixed(n_rows, 30, n_classes)
    for name, form in FRAMES.items():
        yield from fit_and_score(name, mr.NaiveBayes(), MixedNB(), form(X), y, X.to_pandas())


def text(n_rows, n_classes):
    peer = make_pipeline(CountVectorizer(), MultinomialNB())
    yield from fit_and_score("list", mr.NaiveBayes(), peer, *simulated.texts(n_rows, 50_000, n_classes))


def default(n_rows, n_classes):
    X, y = simulated.mixed(n_rows, 30, n_classes)
    coded = X.to_pandas().astype({name: "category" for name in X.columns if X[name].dtype == pl.String})
    peer = LGBMClassifier(n_estimators=300, verbose=-1)
    yield from fit_and_score("pandas", mr.BayesClassifier(), peer, X.to_pandas(), y, coded)


def default_text(n_rows, n_classes):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    peer, texts = make_pipeline(words, LogisticRegression(C=20)), simulated.texts(n_rows, 50_000, n_classes)
    yield from fit_and_score("list", mr.BayesClassifier(), peer, *texts)


def one_row(n_rows, n_classes):
    X, y = simulated.numbers(n_rows, 50, n_classes)
    ours, peer = mr.NaiveBayes().fit(X, y), partial(GaussianNB().fit(X, y).predict_proba, X[:1])
    yield "numpy", partial(ours.predict_proba, X[:1]), peer
    yield (
        "dict",
        partial(ours.predict_proba_one, {f"x{j}": value for j, value in enumerate(X[0].tolist())}),
        peer,
    )


def one_record(n_rows, n_classes):
    X, y = simulated.mixed(n_rows, 15, n_classes)
    coded = X.with_columns(pl.selectors.string().rank("dense")).to_numpy()
    peer = LGBMClassifier(n_estimators=300, verbose=-1).fit(coded, y).booster_
    ours = mr.BayesClassifier().fit(X, y)
    yield "dict", partial(ours.predict_proba_one, X.row(0, named=True)), partial(peer.predict, coded[:1])


def wide(n_rows, n_classes):
    X, y = simulated.numbers(n_rows, 50_000, n_classes)
    yield from fit_and_score("numbers", mr.NaiveBayes(estimate="ml"), GaussianNB(), X, y)
    X, y = simulated.codes(n_rows, 50_000, n_classes)
    yield from fit_and_score("counts", mr.NaiveBayes("multinomial"), MultinomialNB(), 1.0 * X, y)


def unknown(n_rows, n_classes):
    X, y = simulated.mixed(n_rows, 30, n_classes)
    model, lacking = mr.BayesClassifier().fit(X, y), X.columns[:1]
    complete, pending = partial(model.predict_proba, X), X.drop(lacking)
    yield "one column against none", partial(model.predict_proba, pending, lacking), complete
    yield "a test against a posterior", partial(model.value_of_information, pending, lacking), complete


def quantity(n_rows, n_classes):
    X, y = simulated.mixed(n_rows, 30, n_classes)
    amounts = np.exp(X["n0"].to_numpy() / 2) * np.random.default_rng(0).gamma(2 + (y == y[0]))
    coded = X.to_pandas().astype({name: "category" for name in X.columns if X[name].dtype == pl.String})
    ours = mr.BayesRegressor(loss=mr.Loss.linear(4, 1))
    peer = LGBMRegressor(objective="quantile", alpha=0.8, n_estimators=300, verbose=-1)
    yield "fit", partial(ours.fit, X, amounts), partial(peer.fit, coded, amounts)
    yield "decide", partial(ours.decide, X), partial(peer.predict, coded)


def commands(n_rows, n_classes):
    X, y = simulated.mixed(max(n_rows, 5000), 15, n_classes)
    with tempfile.TemporaryDirectory() as name:
        run = partial(subprocess.run, cwd=name, check=True, capture_output=True)
        X = X.with_columns(pl.selectors.float().round(4))
        X.with_columns(y=y).write_csv(Path(name, "train.csv"))
        X.head(n_rows).write_csv(Path(name, "new.csv"))
        script = [sys.executable, str(Path(__file__).with_name("peer_script.py"))]
        fit = [*COMMAND, "fit", "train.csv", "--target", "y", "-o", "model", "--model"]
        decide = partial(run, [*COMMAND, "decide", "model", "new.csv", "-o", "ours.csv"])
        yield "fit, naive", partial(run, [*fit, "naive"]), partial(run, [*script, "fit"])
        yield "decide, naive", decide, partial(run, [*script, "decide"])
        run([*fit, "auto"])
        yield "decide, default", decide, partial(run, [*script, "decide"])


def help_command(n_rows, n_classes):
    run = partial(subprocess.run, check=True, capture_output=True)
    yield (
        "against import numpy",
        partial(run, [*COMMAND, "--help"]),
        partial(run, [sys.executable, "-c", "import numpy"]),
    )


def bootstrap(n_rows, n_classes):
    values = np.random.default_rng(0).exponential(size=n_rows)
    peer = partial(stats.bootstrap, (values,), np.mean, batch=500)
    yield "BCa of the mean", partial(mr.bootstrap, values, "mean"), peer


def regression(n_rows, n_classes):
    X, noise = simulated.numbers(n_rows, 50, n_classes)
    y = X @ np.arange(50) + noise
    yield "numpy, fit", partial(mr.BayesianRegression().fit, X, y), partial(BayesianRidge().fit, X, y)


def capacity(n_rows, n_classes):
    posterior = np.random.default_rng(0).dirichlet(np.ones(n_classes), n_rows)
    uncapped = partial(mr.decide, posterior, mr.Loss.zero_one(range(n_classes)).with_reject(0.3))
    yield "one cap against none", partial(uncapped, capacity={"reject": 0.1}), uncapped


# feature: its headline (rows, classes). Those in GRID also run at every size and number of classes.
HEADLINES = {
    gaussian: [(1_000_000, 5)],
    student: [(1_000_000, 5)],
    categorical: [(1_000_000, 5)],
    sparse_counts: [(200_000, 20)],
    dense_counts: [(1_000_000, 5)],
    bernoulli: [(200_000, 5)],
    full_covariance: [(300_000, 5)],
    shared_covariance: [(300_000, 5)],
    mixed_frame: [(1_000_000, 5)],
    text: [(100_000, 5)],
    default: [(1_000_000, 2)],
    default_text: [(20_000, 5)],
    one_row: [(1000, 5)],
    one_record: [(50_000, 2)],
    wide: [(200, 2)],
    unknown: [(100_000, 2)],
    quantity: [(200_000, 2), (1000, 2)],
    commands: [(2_000_000, 2), (100, 2)],
    help_command: [(0, 0)],
    bootstrap: [(10_000, 1)],
    regression: [(300_000, 5)],
    capacity: [(1_000_000, 2)],
}
OF_ONE_SIZE = default_text, one_row, one_record, wide, help_command, bootstrap
GRID = [feature for feature in HEADLINES if feature not in OF_ONE_SIZE]
