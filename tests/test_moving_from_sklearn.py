"""The table in docs/methods/textbook-models.md: each call gives its scikit-learn original's probabilities."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

import minrisk as mr

PRIORS = [0.2, 0.5, 0.3]
rng = np.random.default_rng(0)
y = rng.choice(3, size=600, p=[0.5, 0.3, 0.2])
numbers = (rng.normal(size=(600, 6)) * (1 + 0.3 * y[:, None]) + 0.4 * y[:, None]) @ rng.normal(size=(6, 6))
counts = rng.poisson(rng.uniform(0.2, 2, size=(3, 6))[y])
codes = np.minimum(counts, 3)

PAIRS = [
    (GaussianNB(var_smoothing=0), mr.NaiveBayes(columns="gaussian", estimate="ml"), numbers),
    (GaussianNB(var_smoothing=0, priors=PRIORS), mr.NaiveBayes(priors=PRIORS, estimate="ml"), numbers),
    (MultinomialNB(), mr.NaiveBayes(columns="multinomial"), counts),
    (MultinomialNB(alpha=0.1), mr.NaiveBayes(alpha=0.1), csr_array(counts)),
    (MultinomialNB(fit_prior=False), mr.NaiveBayes(columns="multinomial", priors=[1 / 3] * 3), counts),
    (BernoulliNB(), mr.NaiveBayes(columns="bernoulli"), counts),
    (BernoulliNB(alpha=0.1), mr.NaiveBayes(columns="bernoulli", alpha=0.1), csr_array(counts)),
    (CategoricalNB(), mr.NaiveBayes(columns="categorical"), codes),
    (CategoricalNB(alpha=2), mr.NaiveBayes(columns="categorical", alpha=2), codes),
    (LinearDiscriminantAnalysis(), mr.GaussianBayes(covariance="shared", estimate="ml"), numbers),
    (
        LinearDiscriminantAnalysis(solver="lsqr"),
        mr.GaussianBayes(covariance="shared", estimate="ml"),
        numbers,
    ),
    (LinearDiscriminantAnalysis(priors=PRIORS), mr.GaussianBayes("shared", PRIORS, estimate="ml"), numbers),
    (QuadraticDiscriminantAnalysis(), mr.GaussianBayes(covariance="full", estimate="ml"), numbers),
    (QuadraticDiscriminantAnalysis(priors=PRIORS), mr.GaussianBayes("full", PRIORS, estimate="ml"), numbers),
]


@pytest.mark.parametrize(("original", "ours", "X"), PAIRS, ids=[repr(pair[0]) for pair in PAIRS])
def test_probabilities_equal_the_original(original, ours, X):
    expected = original.fit(X[:400], y[:400]).predict_proba(X[400:])
    np.testing.assert_allclose(ours.fit(X[:400], y[:400]).predict_proba(X[400:]), expected, rtol=0, atol=1e-9)
