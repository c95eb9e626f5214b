"""Forgetting, and the model's card."""

import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")


def stream(n_rows, turn, seed=0):
    """The direction that tells the classes apart turns steadily through an angle."""
    rng, angle = np.random.default_rng(seed), np.linspace(0, turn, n_rows)
    a, b, noise = rng.normal(size=(3, n_rows))
    y = 3 * (np.cos(angle) * a + np.sin(angle) * b) > rng.logistic(size=n_rows)
    return pl.DataFrame({"a": a, "b": b, "noise": noise, "y": np.where(y, "bad", "good")})


def updated(model, rows, size):
    for batch in rows.iter_slices(size):
        model.partial_fit(batch, "y")
    return model


@pytest.mark.parametrize("size", [300, 1500, 3000])
def test_a_row_counts_by_its_age_however_the_rows_came(size):
    rows = stream(3000, 1).with_columns(
        y=pl.when(pl.int_range(3000) < 2000).then("y").otherwise(pl.lit("new"))
    )
    model, weights = (
        updated(mr.BayesClassifier(half_life=400), rows, size),
        0.5 ** (np.arange(3000)[::-1] / 400),
    )
    expected = [weights[(rows["y"] == name).to_numpy()].sum() for name in model.classes_]
    assert model.classifier_.totals == pytest.approx(expected)
    assert "fitted on 3,000 rows" in str(model.describe())


def test_an_order_by_class_is_not_taken_for_time():
    rows, model = stream(600, 0), mr.BayesClassifier(half_life=200)
    with pytest.raises(mr.InputError, match=r"sorted by class.*shuffle"):
        model.fit(rows.sort("y"), "y")
    model.fit(rows.sort("y").sample(fraction=1, shuffle=True, seed=0), "y")
    for learn in model.partial_fit, model.refit:
        with pytest.raises(mr.InputError, match="sorted by class"):
            learn(stream(300, 0, seed=1).sort("y"), "y")
    model.partial_fit(stream(25, 0, seed=2).sort("y"), "y")  # so few may be sorted by chance
    assert model.priors_ == pytest.approx([0.5, 0.5], abs=0.1)


def test_the_newest_rows_are_not_taken_for_the_oldest():
    rows = stream(400, 1).with_columns(day=(19_000 + pl.int_range(400) // 5).cast(pl.Date))
    model = mr.BayesClassifier(half_life=200)
    with pytest.raises(mr.InputError, match="newest first by 'day'"):
        model.fit(rows.reverse(), "y")
    model.fit(rows[:300], "y")
    with pytest.raises(mr.InputError, match="newest first by 'day'"):
        model.partial_fit(rows[300:].reverse(), "y")
    assert "400 rows" in str(model.partial_fit(rows[300:], "y").describe())


def test_it_keeps_up_with_a_drifting_stream():
    old, new = stream(13_000, np.pi).iter_slices(12_000)
    window = min(mr.score(mr.BayesClassifier().fit(old[-n:], "y"), new, "y").log_loss for n in (700, 2000))
    for size in 500, 6000, 12_000:
        assert (
            mr.score(updated(mr.BayesClassifier(half_life=500), old, size), new, "y").log_loss < 1.1 * window
        )
    assert mr.score(updated(mr.BayesClassifier(), old, 2000), new, "y").log_loss > 1.3 * window


def test_a_long_half_life_costs_nothing():
    old, new = stream(8000, 0).iter_slices(6000)
    plain, forgetting = (updated(mr.BayesClassifier(half_life=rows), old, 1000) for rows in (None, 20_000))
    assert mr.score(forgetting, new, "y").log_loss < 1.005 * mr.score(plain, new, "y").log_loss


def test_the_commands_forget_and_know_rows_again(run, tmp_path):
    first, second = stream(2000, 1).iter_slices(1000)
    first.write_parquet(a := tmp_path / "a.parquet"), second.write_parquet(b := tmp_path / "b.parquet")
    assert run("fit", a, "--target", "y", "--half-life", 200, "-o", path := tmp_path / "m.model").code == 0
    assert "Added 1,000 rows" in run("update", path, b).err
    assert all("already holds" in run("update", path, rows).err for rows in (a, b))
    assert mr.load(path).classifier_.totals.sum() == pytest.approx((0.5 ** (np.arange(2000) / 200)).sum())
    assert "Last updated" in run("show", path).out


def test_evaluating_by_time_forgets_by_time_whatever_the_order_of_the_rows():
    rows, model = stream(6000, 3).with_row_index("day"), mr.BayesClassifier({"day": "ignore"}, half_life=300)
    in_order, shuffled = (
        mr.evaluate(model, own, "y", time=own["day"]).loss
        for own in (rows, rows.sample(fraction=1, shuffle=True, seed=0))
    )
    assert shuffled == pytest.approx(in_order)


def test_the_card(run, tmp_path):
    loss = mr.Loss.by_action({"lend": {"good": 0, "bad": 5}, "refuse": {"good": 1, "bad": 0}})
    rows, path = stream(23_000, 0), tmp_path / "m.model"
    model = mr.BayesClassifier(loss=loss).fit(rows[:3000], "y")
    model.save(path)
    card, fresh = json.loads(run("show", path, "--json").out), mr.score(model, rows[3000:], "y")
    history = card["history"]
    assert (history["version"], history["n_rows"]) == (mr.__version__, 3000)
    assert 0 <= (datetime.now(UTC) - datetime.fromisoformat(history["fitted_at"])).total_seconds() < 3600
    assert history["held_out"]["loss"] == pytest.approx(fresh.loss, rel=0.1)
    assert history["held_out"]["log_loss"] == pytest.approx(fresh.log_loss, rel=0.1)
    assert card["columns"]["a"] > 0.9
    assert "Held-out loss per case" in run("show", path).out
    assert ["weight" in run("show", path, *flags).out for flags in ([], ["--terms"])] == [False, True]
    assert "Held-out loss per case" not in str(model.set_params(loss=loss.with_reject(0.2)).describe())


def test_a_scorecard_is_shown(run, tmp_path):
    mr.BayesClassifier(interactions=False).fit(stream(500, 0), "y").save(path := tmp_path / "m.model")
    assert "Points: add them up" in run("show", path).out
    assert json.loads(run("show", path, "--json").out)["points"]["tables"][0]["column"] == "a"
