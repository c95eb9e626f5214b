"""Scoring saved models, comparing two, and reason codes."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
LOSS = mr.Loss.by_action({"lend": {"good": 0, "bad": "0.5 * amount"}, "refuse": {"good": 10, "bad": 0}})


def loans(n_rows, seed, worsening=0.0):
    rng = np.random.default_rng(seed)
    x, shop = rng.normal(size=n_rows), rng.choice(["web", "street"], n_rows)
    is_bad = 2 * x + (shop == "web") - 2 + worsening > rng.logistic(size=n_rows)
    amount = rng.uniform(10, 100, n_rows).round()
    return pl.DataFrame({"x": x, "shop": shop, "amount": amount, "y": np.where(is_bad, "bad", "good")})


@pytest.fixture(scope="module")
def model():
    return mr.NaiveBayes(loss=LOSS).fit(loans(4000, 0), "y")


def paid(model, rows):
    lends = model.decide(rows).action == "lend"
    return np.where(rows["y"] == "bad", lends * 0.5 * rows["amount"].to_numpy(), ~lends * 10.0)


def test_score_is_what_the_decisions_cost(model):
    rows = loans(3000, 1)
    result, losses = mr.score(model, rows, "y", by="shop"), paid(model, rows)
    assert (result.loss, result.claimed_loss) == pytest.approx(
        (losses.mean(), model.decide(rows).risk.mean())
    )
    assert np.ptp(result.interval) == pytest.approx(2 * 1.96 * losses.std() / 3000**0.5, rel=0.15)
    web, is_web = result.segments.row(1, named=True), (rows["shop"] == "web").to_numpy()
    assert (web["segment"], web["rows"]) == ("web", is_web.sum())
    assert web["loss"] == pytest.approx(losses[is_web].mean())
    assert web["high"] - web["loss"] == pytest.approx(1.96 * losses[is_web].std() / is_web.sum() ** 0.5, 0.01)
    assert web["share_lend"] == pytest.approx((model.decide(rows).action[is_web] == "lend").mean())
    assert result.excess_interval[0] < 0 < result.excess_interval[1]


def test_a_stale_model_does_worse_than_it_claims(model):
    result = mr.score(model, loans(3000, 1, worsening=1.5), "y")
    assert "worse than it claims" in str(result)
    assert (result.calibration["observed"] > result.calibration["stated"]).all()
    assert not result.drift["alarm"].any()


def test_weights_gaps_and_ranges(model):
    rows = loans(500, 2).with_columns(y=pl.when(pl.col("amount") > 20).then("y"), w=pl.int_range(500) % 3)
    result = mr.score(model, rows, "y", by="x", sample_weight="w")
    kept = rows.drop_nulls()
    assert result.loss == pytest.approx(np.average(paid(model, kept), weights=kept["w"]))
    assert (len(result.segments), result.segments["rows"].sum()) == (5, (kept["w"] > 0).sum())


def test_labels_that_the_model_never_met():
    rows = loans(300, 0)
    model = mr.NaiveBayes().fit(rows, "y")
    labels = np.where(np.arange(300) < 30, "fraud", rows["y"])
    assert mr.score(model, rows, labels).loss == pytest.approx((model.predict(rows) != labels).mean())
    with pytest.raises(mr.InputError, match="Spell them as in training"):
        mr.score(model, rows, np.arange(300) % 2)


def test_without_labels(model):
    rows = loans(1000, 1).drop("y").with_columns(pl.col("x") + 1)
    outlook = mr.score(model, rows, by="shop")
    assert outlook.claimed_loss == pytest.approx(model.decide(rows).risk.mean())
    assert "Drift: x moved" in str(outlook)


@pytest.mark.parametrize("cv", [3, KFold(3, shuffle=True)])
def test_compare_is_paired(cv):
    rows = loans(1500, 3)
    X, loss = rows["x", "amount"], LOSS
    same = mr.compare(mr.NaiveBayes(), mr.NaiveBayes(), X, rows["y"], loss, cv, random_state=None)
    assert (same.difference, same.interval, same.better) == (0, (0, 0), None)
    close = mr.compare(mr.NaiveBayes(), LogisticRegression(), X, rows["y"], loss, cv)
    assert np.ptp(close.interval) < np.ptp(close.a.interval) / 2
    clear = mr.compare(DummyClassifier(), mr.NaiveBayes(loss=loss), X, rows["y"], cv=cv)
    assert 0 < clear.interval[0] < clear.difference < clear.interval[1]
    assert "b (NaiveBayes) is better" in str(clear)


def test_reason_codes_are_the_likelihood_ratios(model):
    rows = loans(200, 4)
    codes, explanation = mr.reason_codes(model, rows, n=2), model.explain(rows)
    toward_bad = -np.diff(explanation.contributions)[..., 0]
    odds = np.exp(toward_bad * np.where(model.decide(rows).action == "refuse", 1, -1)[:, None])
    expected = [
        (row, rank, explanation.columns[j], pytest.approx(odds[row, j]))
        for row in range(200)
        for rank, j in enumerate(np.argsort(-odds[row])[:2], 1)
        if odds[row, j] >= 1.1
    ]
    assert codes.drop("value").rows() == expected
    against = mr.reason_codes(model, rows, toward="bad")
    assert against.filter(column="shop")["value"].unique().to_list() == ["web"]
    assert mr.reason_codes(model, rows[:0]).columns == ["row", "rank", "column", "value", "odds"]


def test_the_commands(run, model, tmp_path):
    rows, weak = loans(800, 5), mr.NaiveBayes().fit(loans(500, 0).drop("x"), "y")
    new, bare, ours, theirs = (tmp_path / name for name in ("new.csv", "bare.csv", "a.model", "b.model"))
    rows.write_csv(new), rows.drop("y").write_csv(bare), model.save(ours), weak.save(theirs)
    figures = json.loads(run("score", ours, new, "--by", "shop", "--against", theirs, "--json").out)
    assert figures["loss"] == pytest.approx(paid(model, rows).mean())
    assert figures["against"]["difference"] == pytest.approx(
        mr.compare(model, weak, rows, "y", cv=None).difference
    )
    assert [segment["segment"] for segment in figures["segments"]] == ["street", "web"]
    assert "a.model is better" in run("score", ours, new, "--against", theirs).out
    assert json.loads(run("score", ours, bare, "--json").out)["claimed_loss"] == figures["claimed_loss"]
    assert "no labels to compare" in run("score", ours, bare, "--against", theirs).err
    assert run("reasons", ours, bare, "-o", tmp_path / "codes.parquet").code == 0
    assert pl.read_parquet(tmp_path / "codes.parquet").equals(mr.reason_codes(model, rows))
    compared = run("evaluate", new, "--target", "y", "--model", "naive", "--against", "tan", "--json")
    expected = mr.compare(mr.NaiveBayes(), mr.NaiveBayes(dependence="tan"), rows, "y")
    assert json.loads(compared.out)["against"]["difference"] == pytest.approx(expected.difference)


def test_the_report_on_a_saved_model(run, model, tmp_path):
    rows = loans(800, 5).with_columns(pl.col("x") + 1)
    new, bare, ours, page = (tmp_path / name for name in ("new.csv", "bare.csv", "a.model", "r.html"))
    rows.write_csv(new), rows.drop("y").write_csv(bare), model.save(ours)
    for flags in [bare], [new, "--against", ours]:
        assert run("score", ours, *flags, "--by", "shop", "--report", page).code == 0
        text = page.read_text("utf-8")
        assert "These columns have moved: x." in text
        assert "<th>street</th>" in text
        assert ("Chance could explain" in text) == ("--against" in flags)


def test_scoring_the_training_rows_says_so(run, tmp_path):
    rows, path, data = loans(400, 6), tmp_path / "m.model", tmp_path / "rows.csv"
    rows.write_csv(data)
    assert run("fit", data, "--target", "y", "-o", path).code == 0
    assert run("score", path, data).out.startswith("400 training rows")
    model = mr.load(path)
    assert [finding.kind for finding in mr.score(model, rows.reverse(), "y").findings_] == ["seen"]
    assert mr.score(model, loans(400, 7), "y").findings_ == []


def test_a_feature_may_also_weigh_and_split_however_it_is_spelled(run, model, tmp_path):
    rows = loans(300, 8)
    expected = np.average(paid(model, rows), weights=rows["amount"])
    assert mr.score(model, rows, "y", sample_weight="amount").loss == pytest.approx(expected)
    model.save(path := tmp_path / "m.model"), rows.rename(str.upper).write_csv(data := tmp_path / "new.csv")
    figures = json.loads(run("score", path, data, "--weight", "amount", "--by", "shop", "--json").out)
    assert (figures["loss"], len(figures["segments"])) == (pytest.approx(expected), 2)
