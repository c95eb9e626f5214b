import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB

import minrisk as mr
from minrisk.models.plans.default.text import plan_counts, plan_text
from minrisk.statistics import feature_counts
from minrisk.statistics.labels import Labels
from minrisk.tables.adapters.inputs import as_table


def labelled(classes):
    codes = np.unique(classes, return_inverse=True)[1].astype(np.int32)
    return Labels(codes, 1.0 + np.arange(len(codes)) % 3, 3)


def fitted(term, table, labels):
    return term.with_statistic(term.summarise(table, labels))


@pytest.fixture(params=["text", "counts"])
def planned(request, reviews, counts):
    """An unfitted term, its table and weighted labels."""
    data, classes = reviews if request.param == "text" else (csr_array(counts[0]), counts[1])
    table, labels = as_table(data[:80]), labelled(classes[:80])
    terms = (
        plan_text(table, labels, "text")
        if request.param == "text"
        else plan_counts(table, labels, table.names)
    )
    return terms[0], table, labels


def test_held_out_scores_equal_a_fit_without_the_row(planned):
    term, table, labels = planned
    held_out = fitted(term, table, labels).held_out_scores(table, labels)
    for row in (0, 1, 41):
        others = np.delete(np.arange(table.n_rows), row)
        refitted = fitted(term, table.rows(others), labels[others])
        expected = refitted.part_scores(table.rows(slice(row, row + 1)), 3)[:, 0]
        assert_allclose(held_out[:-1, row], expected[:-1], atol=1e-9)
        # The discriminant is held out as a probability, and then measured from the shares of all rows.
        drift = labels[others].totals / labels[others].totals.sum() - labels.totals / labels.totals.sum()
        assert_allclose(held_out[-1, row], expected[-1] + 2 * drift, atol=1e-9)


@pytest.mark.parametrize("most_cells", [feature_counts.MOST_CELLS, 64])
def test_batches_equal_one_fit_within_the_memory_limit(planned, most_cells, monkeypatch):
    monkeypatch.setattr(feature_counts, "MOST_CELLS", most_cells)
    term, table, labels = planned
    a, b, c = (term.summarise(table.rows(s), labels[s]) for s in (slice(0, 3), slice(3, 50), slice(50, 80)))
    merged = term.with_statistic(c.merged(a).merged(b))
    assert_allclose(
        merged.part_scores(table, 3), fitted(term, table, labels).part_scores(table, 3), atol=1e-9
    )
    assert max(len(kind.cells) for kind in merged.statistic.by_kind) <= most_cells


def test_reordered_classes_reorder_the_scores(planned):
    term, table, labels = planned
    whole, positions = fitted(term, table, labels), np.array([2, 0, 1])
    moved = term.with_statistic(whole.statistic.among_classes(positions, 3))
    assert_allclose(moved.part_scores(table, 3)[..., positions], whole.part_scores(table, 3), atol=1e-9)


def test_the_discriminant_is_the_ridge_estimate_of_the_class(counts):
    table, labels = as_table(csr_array(counts[0])), labelled(counts[1])
    term = fitted(plan_counts(table, labels, table.names)[0], table, labels)
    vectors = np.sqrt(counts[0] / counts[0].sum(axis=1, keepdims=True))
    estimates = Ridge().fit(vectors, np.eye(3)[labels.codes], labels.weights).predict(vectors)
    expected = 2 * (estimates - labels.totals / labels.totals.sum())
    assert_allclose(term.part_scores(table, 3)[-1], expected, atol=1e-9)


def test_the_shares_of_words_add_up(reviews):
    table, labels = as_table(reviews[0][:60]), labelled(reviews[1][:60])
    term = fitted(plan_text(table, labels, "text")[0], table, labels)
    ((_, documents),) = term.words(table, np.ones(len(term.parts)))
    assert_allclose([shares.sum(axis=0) for _, shares in documents], term.part_scores(table, 3).sum(axis=0))
    assert all(word in reviews[0]["text"][0].lower() for word in documents[0][0])


def test_negation_is_learnt_and_survives_saving(reviews, tmp_path):
    table, labels = reviews
    model = mr.BayesClassifier().fit(table[:400], labels[:400])
    assert (model.predict(table[400:]) == labels[400:]).mean() > 0.97
    model.save(tmp_path / "reviews.model")
    assert_allclose(mr.load(tmp_path / "reviews.model").predict_proba(table), model.predict_proba(table))


def test_blank_and_foreign_documents_get_about_the_prior(reviews):
    table, labels = reviews
    model = mr.BayesClassifier().fit(table, labels)
    prior = np.unique(labels, return_counts=True)[1] / len(labels)
    assert_allclose(
        model.predict_proba(pl.DataFrame({"text": ["", None, "zqxj vvk"]})), [prior] * 3, atol=0.1
    )


def test_blanks_that_predict_the_class_are_evidence(reviews):
    table, labels = reviews
    table = table.with_columns(text=pl.when(pl.Series(labels != "query")).then("text"))
    assert mr.BayesClassifier().fit(table, labels).predict_proba_one({"text": None})["query"] > 0.9


def test_random_labels_teach_nothing(reviews):
    labels = np.random.default_rng(2).integers(0, 2, 600)
    model = mr.BayesClassifier().fit(reviews[0][:200], labels[:200])
    assert log_loss(labels[200:], model.predict_proba(reviews[0][200:])) < np.log(2) + 0.03


def test_a_class_of_one_row_and_text_without_words():
    labels = ["a"] * 20 + ["b"] * 19 + ["c"]
    for texts in ([""] * 40, ["red fox"] * 20 + ["blue whale"] * 19 + ["green frog"]):
        table = pl.DataFrame({"text": texts})
        assert_allclose(
            mr.BayesClassifier(columns="text").fit(table, labels).predict_proba(table).sum(axis=1), 1
        )


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_counts_match_the_true_family_and_add_up(counts, layout):
    matrix, labels = counts
    model = mr.BayesClassifier(columns="multinomial").fit(layout(matrix[:300]), labels[:300])
    cases = np.vstack([matrix[300:], np.zeros(300)])
    posterior, explanation = model.predict_proba(layout(cases)), model.explain(layout(cases))
    naive = MultinomialNB().fit(matrix[:300], labels[:300]).predict_proba(matrix[300:])
    assert log_loss(labels[300:], posterior[:-1]) < log_loss(labels[300:], naive) + 0.05
    assert_allclose(softmax(explanation.baseline + explanation.contributions.sum(axis=1), axis=1), posterior)
