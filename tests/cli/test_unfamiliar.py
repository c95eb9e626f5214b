"""What `decide`, in Python too, and `update` say about new rows that they still use."""

import numpy as np
import polars as pl
import pytest

import minrisk as mr

MODELS = ["auto", "naive", "tan", "gaussian"]


@pytest.fixture
def save(tmp_path):
    def saved(name, **columns):
        frame = pl.DataFrame(columns)
        frame.with_columns(y=pl.int_range(len(frame)) % 2).write_csv(tmp_path / name)
        return tmp_path / name

    return saved


@pytest.fixture
def fit(run, save, tmp_path):
    def fitted(model, **columns):
        path = tmp_path / "a.model"
        outcome = run("fit", save("old.csv", **columns), "--target", "y", "--model", model, "-o", path)
        assert outcome.code == 0, outcome.err
        return path

    return fitted


@pytest.mark.parametrize("model", MODELS)
def test_another_scale_is_said_once(run, save, fit, model):
    rng = np.random.default_rng(0)
    points, dollars = rng.integers(5, 26, 400), rng.lognormal(4, 0.7, 400).round(2)
    percentages = [f"{point}%" for point in points]
    for old, new in [
        (percentages, [6, 12]),
        (points, ["6%", "12%"]),
        (dollars, 100 * dollars[:30]),
        (100 * dollars, dollars[:30]),
    ]:
        path = fit(model, x=old)
        for command, *flags in [("decide", "--no-feed-check"), ("update",)]:
            outcome = run(command, path, save("new.csv", x=new), *flags)
            assert (outcome.code, outcome.err.count("Column 'x' is on another scale")) == (0, 1)


@pytest.mark.parametrize("model", MODELS)
def test_ordinary_rows_are_not_on_another_scale(run, save, fit, model):
    rng = np.random.default_rng(0)

    def columns(n, year):
        return {
            "skewed": rng.lognormal(0, 2, n),
            "centred": rng.normal(size=n),
            "sign": rng.choice([-1, 1], n),
            "rare": rng.exponential(1000, n) * (rng.random(n) < 0.05),
            "day": [f"{year}-01-{day:02}" for day in rng.integers(1, 29, n)],
        }

    path = fit(model, **columns(500, 1970))
    for n in [1, 2, 3, 5] * 5 + [1000]:
        outcome = run("decide", path, save("new.csv", **columns(n, 2024)))
        assert outcome.code == 0
        assert "scale" not in outcome.err


@pytest.mark.parametrize(("text", "n_notes"), [("x\n1\n\n2\n\n\n3\n", 1), ("x\n1\n2\n3\n\n", 0)])
def test_blank_lines_in_one_column(run, fit, tmp_path, text, n_notes):
    (tmp_path / "new.csv").write_text(text)
    outcome = run("decide", fit("naive", x=[1.5, 2.5, 1.0, 3.5]), tmp_path / "new.csv")
    assert (len(outcome.out.splitlines()), outcome.err.count("Blank lines")) == (4, n_notes)


def test_python_notices_what_the_command_does():
    rng = np.random.default_rng(0)
    old = pl.DataFrame({"rate": rng.uniform(0.05, 0.25, 100), "shop": rng.choice(["web", "street"], 100)})
    model, new = mr.NaiveBayes().fit(old, np.arange(100) % 2), {"rate": [6, 12], "shop": ["web", "phone"]}
    with pytest.warns(mr.MinriskNote) as notes:
        decisions = model.decide(new, reasons=1)
    scale, unseen = sorted(str(each.message) for each in notes)
    assert "'shop' has values that training never saw, such as 'phone'. Ask for reasons" in unseen
    assert "'rate' is on another scale than in training: about 6 here" in scale
    assert ["shop is phone" in reason for reason in decisions.reasons] == [False, True]
