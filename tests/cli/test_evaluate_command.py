import json

import polars as pl
import pytest

import minrisk as mr


@pytest.fixture
def evaluate(run, examples):
    common = [
        examples / "loans.csv",
        "--target",
        "Outcome",
        "--loss",
        examples / "loss.csv",
        "--model",
        "naive",
    ]
    return lambda *options: run("evaluate", *common, *options)


@pytest.mark.filterwarnings("ignore::minrisk.errors.MinriskNote")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--folds", 3, "--seed", 2], {"cv": 3, "random_state": 2}),
        (["--groups", "age", "--capacity", "reject=10%"], {"groups": "age", "capacity": {"reject": 0.1}}),
        (["--time", "age", "--weight", "months"], {"time": "age", "sample_weight": "months"}),
        (["--priors", "bad=5%,good=95%"], {"priors": {"bad": 0.05, "good": 0.95}}),
    ],
)
def test_the_command_gives_pythons_figures(evaluate, examples, flags, options):
    figures = json.loads(evaluate("--reject", 0.4, "--json", *flags).out)
    loss = mr.Loss.read(examples / "loss.csv").with_reject(0.4)
    result = mr.evaluate(mr.NaiveBayes(), pl.read_csv(examples / "loans.csv"), "outcome", loss, **options)
    assert [figures["loss"], *figures["interval"]] == pytest.approx([result.loss, *result.interval])
    assert figures["confusion"] == result.confusion


def test_text_bounds_and_report(evaluate, tmp_path):
    outcome = evaluate("--bounds", "--report", tmp_path / "report.html")
    assert all(
        words in outcome.out for words in ("95% interval", "always decline", "estimates, not guarantees")
    )
    assert outcome.out.count("Left out 'id'") == 1
    assert "Decisions about outcome in loans.csv" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "result"], "no column 'result'"),
        (["--target", "housing"], "Add the row: approve,family,<loss>"),
        (["--time", "income"], "no place in time"),
        (["--groups", "housing"], "3 groups"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_the_report(evaluate, tmp_path, flags, message):
    (tmp_path / "report.html").write_text("precious")
    outcome = evaluate(*flags, "--report", tmp_path / "report.html")
    assert (outcome.code, outcome.out, (tmp_path / "report.html").read_text()) == (1, "", "precious")
    assert message in outcome.err


def test_churn_with_four_cost_columns(run, shared_data, tmp_path):
    data, loss = shared_data / "reference/churn_tv_costs.csv", tmp_path / "loss.csv"
    loss.write_text("action,0,1\noffer,C_FP,C_TP\nnothing,C_TN,C_FN\n")
    common = [data, "--target", "target", "--loss", loss, "--model", "naive"]
    figures = json.loads(run("evaluate", *common, "--json").out)
    run("fit", *common, "-o", tmp_path / "model")
    run("decide", tmp_path / "model", data, "-o", tmp_path / "out.csv")
    rows = pl.read_csv(tmp_path / "out.csv", infer_schema_length=None)
    assert figures["constant_loss"] == pytest.approx((rows["target"] * rows["C_FN"]).mean())
    assert {kind for name, kind in mr.load(tmp_path / "model").kinds_.items() if name[:2] == "C_"} == {
        "ignore"
    }
    stays, leaves = rows[:, -2].to_numpy(), rows[:, -1].to_numpy()
    offer, nothing = (
        stays * rows[a].to_numpy() + leaves * rows[b].to_numpy()
        for a, b in [("C_FP", "C_TP"), ("C_TN", "C_FN")]
    )
    assert rows["risk"].to_numpy() == pytest.approx(offer.clip(max=nothing))
