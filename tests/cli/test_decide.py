import io
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import minrisk as mr


@pytest.fixture(scope="module")
def loans(examples):
    return pl.read_csv(examples / "loans.csv").drop("id")


@pytest.fixture(scope="module")
def model(loans, examples):
    return mr.NaiveBayes(loss=mr.Loss.read(examples / "loss.csv")).fit(loans[:1000], "outcome")


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("decide") / "loans.model"
    model.save(path)
    return path


@pytest.fixture(scope="module")
def new(examples):
    return examples / "new_loans.csv"


def decided(outcome):
    assert outcome.code == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out))


def test_rows_come_back_as_typed_with_pythons_decisions(run, saved, model, new):
    outcome = run("decide", saved, new, "--reject", 0.4)
    expected = model.decide(pl.read_csv(new), model.loss.with_reject(0.4))
    assert [line.rsplit(",", 4)[0] for line in outcome.out.splitlines()] == new.read_text().splitlines()
    assert decided(outcome).columns[-4:] == ["action", "risk", "p_bad", "p_good"]
    assert decided(outcome)["action"].to_list() == expected.action.tolist()
    assert decided(outcome)["risk"].to_numpy() == pytest.approx(expected.risk)


@pytest.mark.parametrize("capacity", [{"reject": 0.1}, {"reject": 15, "decline": 0.05}])
def test_a_capacity_over_batches_is_the_optimum_and_its_prices_repeat_it(
    run, saved, model, new, examples, tmp_path, capacity
):
    cases, loss = pl.read_csv(new), examples / "loss_by_amount.csv"
    parts = [tmp_path / f"{number}.csv" for number in range(4)]
    for path, part in zip(parts, cases.iter_slices(50), strict=True):
        part.write_csv(path)
    common = ["decide", saved, *parts, "--loss", loss, "--reject", 150]
    caps = [f"--capacity={action}={cap}" for action, cap in capacity.items()]
    figures = json.loads(run(*common, *caps, "-o", tmp_path / "out.parquet", "--json").out)
    expected = model.decide(cases, mr.Loss.read(loss).with_reject(150), capacity)
    assert pl.read_parquet(tmp_path / "out.parquet")["action"].to_list() == expected.action.tolist()
    assert (figures["counts"], figures["prices"]) == (expected.counts, pytest.approx(expected.prices))
    prices = [f"--price={action}={price}" for action, price in figures["prices"].items()]
    assert decided(run(*common, *prices))["action"].to_list() == expected.action.tolist()


def test_priors_given_and_estimated(run, saved, model, new):
    cases = pl.read_csv(new)
    estimated = mr.estimate_priors(model.predict_proba(cases), model.priors_)
    for flag, priors in ("good=95%,Bad=0.05", [0.05, 0.95]), ("estimate", estimated):
        p_bad = decided(run("decide", saved, new, "--priors", flag))["p_bad"].to_numpy()
        assert p_bad == pytest.approx(model.with_priors(priors).predict_proba(cases)[:, 0])


def test_estimated_priors_have_intervals_and_are_refused_after_drift(run, saved, model, new, tmp_path):
    cases, estimating = pl.read_csv(new), ["--priors", "estimate", "-o", tmp_path / "out.csv"]
    expected = model.estimate_priors(cases)
    assert str(expected) in run("decide", saved, new, *estimating).err
    figures = json.loads(run("decide", saved, new, *estimating, "--json").out)
    assert figures["prior_intervals"]["bad"] == pytest.approx(expected.interval["bad"])
    cases.with_columns(pl.col("late_payments") + 4).write_csv(tmp_path / "drifted.csv")
    outcome = run("decide", saved, tmp_path / "drifted.csv", *estimating)
    assert (outcome.code, "no mixture" in outcome.err, "'late_payments'" in outcome.err) == (1, True, True)
    assert run("decide", saved, tmp_path / "drifted.csv", "--priors", "bad=7%,good=93%").code == 0


def test_python_gives_the_commands_table(run, saved, model, new):
    flags = ["--reject=0.4", "--capacity=reject=5%", "--priors=estimate", "--reasons=2"]
    cases, loss = pl.read_csv(new), model.loss.with_reject(0.4)
    decisions = model.decide(cases, loss, {"reject": 0.05}, priors="estimate", reasons=2)
    assert_frame_equal(decided(run("decide", saved, new, *flags)), decisions.to_frame(cases))


def test_labels_with_signs_match_the_loss_file(run, tmp_path):
    data, loss, model = tmp_path / "data.csv", tmp_path / "loss.csv", tmp_path / "signs.model"
    data.write_text("x,y\n1,-1\n2,-1\n3,-1\n4,+1\n5,+1\n6,+1\n")
    loss.write_text("action,truth,loss\npass,-1,0\npass,+1,5\nstop,-1,1\nstop,1,0\n")
    assert run("fit", data, "--target=y", "--model=naive", "--loss", loss, "-o", model).code == 0
    assert decided(run("decide", model, data))["action"].gather([0, 5]).to_list() == ["pass", "stop"]


def test_the_remedies_that_messages_offer_work(run, saved, new, examples, tmp_path):
    def after(message, *wrong):
        outcome = run("decide", saved, new, *wrong)
        assert (outcome.code, message in outcome.err) == (1, True), outcome.err
        return lambda *mended: run("decide", saved, new, *mended).code

    held_out, loss, pairs = examples / "loans.csv", tmp_path / "loss.csv", "action,truth,loss\npass,good,0\n"
    assert after("--reject COST", "--capacity=reject=5")("--capacity=reject=5", "--reject=0.4") == 0
    assert after("leave one action without", "--capacity=approve=5,decline=5")("--capacity=approve=5") == 0
    assert after("a whole number of rows", "--capacity=decline=5.5")("--capacity=decline=5") == 0
    assert after("with a decimal point", "--reject=1,500")("--reject=1500") == 0
    assert after("to a file with -o", "--json")("--json", "-o", tmp_path / "out.csv") == 0
    assert (
        after("allow more errors", "--max-error=0.01%", "--held-out", held_out)(
            "--max-error=18%", "--held-out", held_out
        )
        == 0
    )
    call = 'action,truth,loss\n"call, twice",good,0\n'
    for wrong, message, mended in [
        (pairs, "Add the row: pass,bad,<loss>", pairs + "pass,bad,5\n"),
        (call, 'Add the row: "call, twice",bad,<loss>', call + '"call, twice",bad,5\n'),
        ("action,good\npass,0\n", "a column for 'bad'", "action,good,bad\npass,0,5\n"),
        (pairs + "pass,bad,\n", "write 0", pairs + "pass,bad,0\n"),
        (",good,bad\npass,0,5\n", "first header cell, action", "action,good,bad\npass,0,5\n"),
    ]:
        loss.write_text(wrong)
        again = after(message, "--loss", loss)
        loss.write_text(mended)
        assert again("--loss", loss) == 0


def test_a_promise_on_errors(run, saved, model, loans, new, tmp_path):
    held_out = loans[1000:]
    held_out.write_csv(tmp_path / "held.csv")
    outcome = run("decide", saved, new, "--max-error", "18%", "--held-out", tmp_path / "held.csv")
    promise = mr.promise_errors(model.predict_proba(held_out), held_out["outcome"], 0.18)
    assert 0 < promise.coverage < 1
    assert (
        decided(outcome)["action"].to_list() == model.decide(pl.read_csv(new), promise.loss).action.tolist()
    )
    assert "With 95% confidence" in outcome.err


def test_reasons_name_odd_values_and_no_input_column_is_lost(run, saved, new, tmp_path):
    cases = pl.read_csv(new)[:1].with_columns(
        purpose=pl.lit("yacht"), income=None, risk=pl.lit("high"), input_risk=7
    )
    cases.rename({"age": "AGE"}).write_csv(tmp_path / "odd.csv")
    outcome = run("decide", saved, tmp_path / "odd.csv", "--reasons", 2)
    [row] = decided(outcome).to_dicts()
    assert "training never saw, such as 'yacht'" in outcome.err
    assert row["reasons"].endswith("Missing: income. Not seen in training: purpose is yacht.")
    assert (row["input_input_risk"], row["input_risk"], row["AGE"]) == ("high", 7, cases["age"][0])


def test_a_file_without_rows(run, saved, new, tmp_path):
    pl.read_csv(new)[:0].write_csv(tmp_path / "none.csv")
    outcome = run("decide", saved, tmp_path / "none.csv", "--capacity", "decline=10%", "--reasons", 1)
    assert outcome.out.strip().endswith("months,action,risk,p_bad,p_good,reasons")


def test_a_model_of_an_array_reads_columns_by_position(run, tmp_path):
    mr.NaiveBayes().fit(np.array([[0.0, 5], [1, 6], [8, 5], [9, 6]]), [0, 0, 1, 1]).save(tmp_path / "m")
    (tmp_path / "cases.csv").write_text("height,width\n0.5,5\n8.5,5\n")
    assert decided(run("decide", tmp_path / "m", tmp_path / "cases.csv"))["action"].to_list() == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--capacity", "reject=10%"], "--reject COST"),
        (["--capacity", "approve=10%,decline=10%"], "room for 40 of the 200"),
        (["--capacity", "decline"], "NAME=NUMBER"),
        (["--capacity", "decline=ten"], "'ten'"),
        (["--priors", "fraud=0.1,good=0.9"], "classes are: bad, good"),
        (["--reject", "amount *"], "cannot be read"),
        (["--reject", "fee"], "no column 'fee'"),
        (["--reject", "income / 1000"], "income is missing"),
        (["--loss", "absent.csv"], "absent.csv"),
        (["--max-error", "1%"], "--held-out"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_the_output(run, saved, new, tmp_path, options, message):
    (tmp_path / "out.csv").write_text("precious")
    outcome = run("decide", saved, new, *options, "-o", tmp_path / "out.csv")
    assert (outcome.code, outcome.err.count("Error:")) == (1, 1)
    assert message in outcome.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_no_input_is_overwritten(run, saved, new):
    assert "overwrite" in run("decide", saved, new, "-o", saved).err


def test_no_heavy_library_is_imported(saved, new):
    options = ["--reject=0.4", "--capacity=reject=10%", "--priors=estimate", "--reasons=1"]
    command = [sys.executable, "-X", "importtime", "-m", "minrisk", "decide", saved, new, *options]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "polars" in imported
    assert not imported & {
        "sklearn",
        "pandas",
        "matplotlib",
        "scipy.stats",
        "scipy.optimize",
        "scipy.special",
    }
