import os

import numpy as np
import pytest

import minrisk as mr

dd = pytest.importorskip("dask.dataframe")
pytestmark = [pytest.mark.usefixtures("client"), pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")]

LOSS = mr.Loss.by_action(
    {"approve": {"bad": "2 * amount", "fraud": 9, "good": 0}, "decline": {"bad": 0, "fraud": 0, "good": 1}}
).with_reject(0.5)


@pytest.fixture(scope="module")
def table(cases):
    return cases.drop(columns="weight")


@pytest.fixture(scope="module")
def model(table):
    return mr.NaiveBayes().fit(table, "outcome")


def assert_same(found, expected, rows):
    assert found.kinds_ == expected.kinds_
    np.testing.assert_allclose(found.predict_proba(rows), expected.predict_proba(rows), rtol=0, atol=1e-9)


@pytest.mark.parametrize("make", [mr.NaiveBayes, mr.GaussianBayes, lambda: mr.NaiveBayes(dependence="tan")])
def test_a_fit_on_the_cluster_equals_one_in_memory(make, cases):
    found = make().fit(dd.from_pandas(cases, npartitions=7), "outcome", "weight")
    assert found.kinds_["serial"] == "identifier"
    assert_same(found, make().fit(cases, "outcome", "weight"), cases)


def test_labels_may_be_a_series_or_in_memory_and_partitions_may_be_empty(table, model):
    frame = dd.from_pandas(table, npartitions=6)
    assert_same(mr.NaiveBayes().fit(frame.drop(columns="outcome"), table["outcome"].to_numpy()), model, table)
    frame, kept = frame[frame.serial.between(1500, 4500)], table[table.serial.between(1500, 4500)]
    expected = mr.NaiveBayes().fit(kept, "outcome")
    assert_same(mr.NaiveBayes().fit(frame, "outcome"), expected, table)
    assert_same(mr.NaiveBayes().fit(frame.drop(columns="outcome"), frame.outcome), expected, table)
    np.testing.assert_allclose(np.asarray(model.predict_proba(frame)), model.predict_proba(kept))


def test_files_and_further_batches(table, model, tmp_path):
    dd.from_pandas(table[:4000], npartitions=4).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    found = mr.NaiveBayes().fit(frame.drop(columns="outcome"), frame.outcome)
    assert_same(found.partial_fit(dd.from_pandas(table[4000:], npartitions=2), "outcome"), model, table)


def test_posteriors_and_decisions_are_lazy_and_equal(table, model):
    frame = dd.from_pandas(table, npartitions=3)
    np.testing.assert_allclose(model.predict_proba(frame).compute(), model.predict_proba(table))
    assert (model.predict(frame) == model.predict(table)).all()
    lazy, expected = model.decide(frame, LOSS), model.decide(table, LOSS)
    assert lazy.action.compute().tolist() == expected.action.tolist()
    np.testing.assert_allclose(lazy.risk.compute(), expected.risk)


@pytest.mark.parametrize(
    ("capacity", "prices"),
    [({"reject": 0.05}, None), ({"reject": 100, "decline": 0.2}, {"approve": 0.1}), (None, {"reject": 0.2})],
)
def test_a_capacity_gives_the_optimum_over_all_partitions(table, model, capacity, prices):
    frame = dd.from_pandas(table, npartitions=4)
    found = model.decide(frame[frame.serial > 1600], LOSS, capacity, prices).compute()
    expected = model.decide(table[1601:], LOSS, capacity, prices)
    assert (
        found.action.tolist() == expected.action.tolist() != model.decide(table[1601:], LOSS).action.tolist()
    )
    assert found.index.equals(table.index[1601:])
    np.testing.assert_allclose(found.risk, expected.risk)


def test_estimated_priors_and_reasons_are_those_in_memory(table, model):
    rows, settings = table[1000:2400], {"capacity": {"reject": 20}, "priors": "estimate", "reasons": 2}
    frame = dd.from_pandas(rows, npartitions=3)
    assert model.estimate_priors(frame).interval["bad"] == pytest.approx(
        model.estimate_priors(rows).interval["bad"]
    )
    found, expected = model.decide(frame, LOSS, **settings).compute(), model.decide(rows, LOSS, **settings)
    assert (found.action.tolist(), found.reasons.tolist()) == (expected.action.tolist(), expected.reasons)
    np.testing.assert_allclose(found.p_bad, expected.posterior[:, 0], atol=1e-7)
    assert mr.reasons(model, frame).compute().tolist() == mr.reasons(model, rows)


def test_a_workers_note_reaches_the_client(table, model):
    frame = dd.from_pandas(
        table.assign(region=table.region.mask(table.index % 2 == 0, "abroad")), npartitions=2
    )
    with pytest.warns(mr.MinriskNote, match="'region' has values that training never saw"):
        model.decide(frame).compute()


def test_capped_decisions_line_up_with_a_frame_whose_index_repeats(table, model, tmp_path):
    table.to_csv(tmp_path / "cases.csv", index=False)
    frame = dd.read_csv(tmp_path / "cases.csv", blocksize=100_000)
    found = frame.assign(action=model.decide(frame, LOSS, {"reject": 0.05}).action).compute()
    assert found.action.tolist() == model.decide(table, LOSS, {"reject": 0.05}).action.tolist()


def test_mistakes_arrive_as_minrisk_errors(table, model):
    frame = dd.from_pandas(table, npartitions=3)
    infinite = frame.assign(amount=frame.amount.where(frame.serial != 4321, np.inf))
    unreadable = frame.map_partitions(lambda rows: rows["absent"], meta=frame._meta)
    by_row = mr.Loss.zero_one(model.classes_).with_reject(np.ones(2000))
    for attempt, cause in [
        (lambda: mr.NaiveBayes().fit(infinite, "outcome"), r"'amount', data row 4322"),
        (lambda: model.predict_proba(infinite).compute(), r"partition 2.*'amount'"),
        (lambda: mr.NaiveBayes().fit(unreadable, "outcome"), "KeyError"),
        (lambda: mr.NaiveBayes().fit(frame, "result"), "no column 'result'"),
        (lambda: mr.NaiveBayes().fit(frame, frame.outcome.repartition(npartitions=2)), "3 partitions"),
        (lambda: mr.NaiveBayes().fit(frame[frame.serial < 0], "outcome"), "no rows"),
        (lambda: model.predict_proba(frame.drop(columns="plan")), "lacks 'plan'"),
        (lambda: model.decide(frame, LOSS, {"reject": 1.5}), "share of the rows"),
        (lambda: model.decide(frame, by_row), "in a column"),
    ]:
        with pytest.raises(mr.MinriskError, match=cause):
            attempt()


def test_the_default_costs_the_same_within_two_percent(table):
    training, held_out = table[::2], table[1::2]
    costs, truth = LOSS.values(len(held_out), held_out), np.unique(held_out.outcome, return_inverse=True)[1]

    def cost(rows):
        choice = mr.BayesClassifier().fit(rows, "outcome").decide(held_out, LOSS).choice
        return costs[choice, truth, np.arange(len(truth))].mean()

    assert cost(dd.from_pandas(training, npartitions=5)) == pytest.approx(cost(training), rel=0.02)


def test_killing_a_worker_during_a_fit_changes_nothing(table, model, client, tmp_path):
    def dying_in_the_last_pass(rows, partition_info=None):
        if partition_info["number"] == 5:
            visit = len(list(tmp_path.iterdir()))
            (tmp_path / str(visit)).touch()
            if visit == 2:
                os._exit(1)
        return rows

    before, frame = set(client.run(os.getpid).values()), dd.from_pandas(table, npartitions=8)
    found = mr.NaiveBayes().fit(frame.map_partitions(dying_in_the_last_pass, meta=frame._meta), "outcome")
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert_same(found, model, table)
