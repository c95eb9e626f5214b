"""Simulated inputs for the benchmarks. Each function returns (X, y)."""

import numpy as np
import polars as pl
from scipy import sparse


def numbers(n_rows, n_columns, n_classes):
    random = np.random.default_rng(0)
    y = random.permutation(n_rows) % n_classes
    X = random.standard_normal((n_rows, n_columns))
    X += 0.3 * random.standard_normal((n_classes, n_columns))[y]
    return X, y


def codes(n_rows, n_columns, n_classes):
    X, y = numbers(n_rows, n_columns, n_classes)
    return np.clip(2 * X + 4, 0, 7).astype(np.int64), y


def mixed(n_rows, n_columns, n_classes):
    """Two thirds numbers and one third strings. The class follows sums, products and thresholds of them."""
    random = np.random.default_rng(0)
    n_numbers = n_columns * 2 // 3
    X = random.standard_normal((n_columns, n_rows))
    X[1:] += 0.5 * X[:-1]
    scores = (
        random.gumbel(size=(n_classes, n_rows)) + 0.2 * random.standard_normal((n_classes, n_columns)) @ X
    )
    for own in scores:
        a, b, c = random.choice(n_columns, 3, replace=False)
        own += 0.5 * X[a] * X[b] + (X[c] > 0.5)
    words = pl.Series([f"level {letter}" for letter in "abcdefghij"])
    columns = {f"n{j}": X[j] for j in range(n_numbers)}
    columns |= {f"s{j}": words[np.clip(2 * X[j] + 5, 0, 9).astype(int)] for j in range(n_numbers, n_columns)}
    y = scores.argmax(axis=0)
    y[: 2 * n_classes] = np.arange(2 * n_classes) % n_classes
    return pl.DataFrame(columns), y


def _zipf(random, n_rows, n_words, n_classes, length):
    y = random.permutation(n_rows) % n_classes
    ranks = (n_words ** random.random((n_rows, length))).astype(np.int64)
    return (ranks + (random.random(ranks.shape) < 0.2) * 37 * y[:, None]) % n_words, y


def counts(n_rows, n_columns, n_classes, length=100):
    words, y = _zipf(np.random.default_rng(0), n_rows, n_columns, n_classes, length)
    entries = (
        np.ones(words.size),
        words.ravel().astype(np.int32),
        np.arange(n_rows + 1, dtype=np.int32) * length,
    )
    X = sparse.csr_array(entries, (n_rows, n_columns))
    X.sum_duplicates()
    return X, y


def texts(n_rows, n_words, n_classes, length=50):
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    vocabulary = np.array(
        ["".join(random.choice(letters, random.integers(2, 10))) for _ in range(n_words)], object
    )
    words, y = _zipf(random, n_rows, n_words, n_classes, length)
    return [" ".join(document) for document in vocabulary[words]], y
