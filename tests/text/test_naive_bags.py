import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import minrisk as mr


def naive_text(texts, labels, **settings):
    return mr.NaiveBayes(columns="text", **settings).fit(pl.DataFrame({"text": texts}), labels)


@pytest.mark.parametrize("alpha", [1.0, 0.1])
def test_words_equal_scikit_learn(reviews, alpha):
    table, labels = reviews
    weights = np.arange(len(labels)) % 3 + 0.5
    matrix = CountVectorizer(token_pattern=r"[\u4e00-\u9fff]|\w+").fit_transform(table["text"])
    expected = MultinomialNB(alpha=alpha).fit(matrix, labels, weights).predict_proba(matrix)
    assert_allclose(mr.NaiveBayes(alpha=alpha).fit(table, labels, weights).predict_proba(table), expected)


def test_chinese_needs_no_segmenter():
    model = naive_text(["免费领取大奖", "明天下午开会"], ["spam", "ham"])
    assert model.predict(pl.DataFrame({"text": ["领取免费大奖"]})).tolist() == ["spam"]


@pytest.mark.parametrize("estimate", ["ml", "bayes"])
def test_blank_and_new_words_give_the_prior(estimate):
    model = naive_text(["win cash", "see you", "see me"], ["spam", "ham", "ham"], estimate=estimate)
    assert_allclose(model.predict_proba(pl.DataFrame({"text": ["", None, "zebra"]})), [[2 / 3, 1 / 3]] * 3)


def test_batches_with_late_words_and_classes_equal_one_fit(reviews):
    table, labels = reviews
    model = mr.NaiveBayes(columns="text")
    for rows in np.array_split(np.argsort(labels)[::-1], 5):
        model.partial_fit(table[rows], labels[rows])
    assert_allclose(model.predict_proba(table), mr.NaiveBayes().fit(table, labels).predict_proba(table))


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, csr_array])
def test_counts_equal_scikit_learn_and_add_up(counts, layout):
    matrix, labels = counts
    model = mr.NaiveBayes(columns="multinomial").fit(layout(matrix), labels)
    expected = MultinomialNB().fit(matrix, labels).predict_proba(matrix)
    assert_allclose(model.predict_proba(layout(matrix)), expected, atol=1e-9)
    explanation = model.explain(layout(matrix))
    assert_allclose(softmax(explanation.baseline + explanation.contributions.sum(axis=1), axis=1), expected)


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_zero_counts_by_maximum_likelihood(layout):
    model = mr.NaiveBayes(columns="multinomial", estimate="ml").fit(layout([[2, 0], [1, 1]]), ["a", "b"])
    assert_allclose(model.predict_proba(layout([[1, 0], [0, 1]])), [[2 / 3, 1 / 3], [0, 1]])
