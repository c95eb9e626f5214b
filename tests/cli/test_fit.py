import io
import json

import numpy as np
import polars as pl
import pytest

import minrisk as mr
from minrisk.files.formats import text

MODELS = ["auto", "naive", "tan", "aode", "gaussian"]


@pytest.fixture(scope="module")
def loans(examples):
    return pl.read_csv(examples / "loans.csv").drop("id")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(run):
    def fit_rows(rows, *flags, model="naive"):
        rows.write_csv("rows.csv")
        outcome = run("fit", "rows.csv", "--target", "outcome", "--model", model, "-o", "m.model", *flags)
        assert outcome.code == 0, outcome.err
        return mr.load("m.model")

    return fit_rows


@pytest.fixture
def update(run):
    def update_with(rows, *flags):
        rows.write_csv("more.csv")
        return run("update", "m.model", "more.csv", *flags)

    return update_with


def assert_alike(ours, theirs, cases):
    np.testing.assert_allclose(ours.predict_proba(cases), theirs.predict_proba(cases), rtol=0, atol=1e-9)


def decided(run, cases, *flags):
    cases.write_csv("cases.csv")
    outcome = run("decide", "m.model", "cases.csv", *flags)
    assert outcome.code == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out))["p_good"].to_numpy()


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("absent.csv", ["--target", "outcome"], "absent.csv"),
        ("rows.csv", ["--target", "result"], "no column 'result'. Its columns are: age, income"),
        ("rows.csv", ["--target", "outcome", "--columns", "wage=numeric"], "no column 'wage'"),
        ("rows.csv", ["--target", "outcome", "--columns", "age=old"], "kind of column 'age'"),
        ("rows.csv", ["--target", "outcome", "--weight", "outcome"], "both the target and the weight"),
        ("rows.csv", ["--target", "outcome", "--loss", "other.csv"], "when the truth is 'bad'"),
        ("rows.csv", ["--target", "years_employed", "--target-kind", "class"], "looks continuous"),
        ("stray.csv", ["--target", "outcome"], "pass --columns income=categorical"),
    ],
)
def test_a_mistake_gets_one_message_and_keeps_the_old_file(run, loans, tmp_path, data, flags, message):
    loans.write_csv("rows.csv")
    loans.with_columns(loans["income"].cast(str).scatter(5, "ask")).write_csv("stray.csv")
    (tmp_path / "other.csv").write_text("action,good,fraud\napprove,0,5\ndecline,1,0\n")
    (tmp_path / "m.model").write_text("old")
    outcome = run("fit", data, *flags, "-o", "m.model")
    assert (outcome.code, outcome.out, outcome.err.count("Error:")) == (1, "", 1)
    assert message in outcome.err
    assert (tmp_path / "m.model").read_text() == "old"


def test_fit_does_not_overwrite_its_data(run, loans):
    loans.write_csv("rows.csv")
    assert "overwrite" in run("fit", "rows.csv", "--target", "outcome", "-o", "rows.csv").err
    assert pl.read_csv("rows.csv").equals(loans)


def test_batches_sorted_by_class_give_the_fit_in_memory(fit, loans, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 4096)
    assert_alike(fit(loans.sort("outcome")), mr.NaiveBayes().fit(loans, "outcome"), loans)


def test_show_gives_the_kinds_classes_and_parameters(run, fit, loans, examples):
    fit(loans, "--loss", examples / "loss.csv", "--estimate", "ml", "--columns", "months=categorical")
    shown = json.loads(run("show", "m.model", "--json").out)
    assert shown["rows"] == dict(loans["outcome"].value_counts().rows())
    assert [shown["kinds"][name] for name in ("age", "months")] == ["numeric", "categorical"]
    assert "approve" in run("show", "m.model").out
    parameters = pl.read_csv(
        io.StringIO(run("show", "m.model", "--parameters").out), infer_schema_length=None
    )
    mean = parameters.filter(column="age", parameter="mean", **{"class": "bad"})["estimate"].item()
    assert mean == pytest.approx(loans.filter(outcome="bad")["age"].mean())


def test_show_refuses_what_is_no_model(run, examples):
    assert "not a minrisk model file" in run("show", examples / "loans.csv").err


def test_the_decimal_flag_settles_the_loss_file_too(run, fit, update, loans, tmp_path):
    (tmp_path / "loss.csv").write_text("action;good;bad\napprove;0;1,500\ndecline;1;0\n")
    rows = loans.select("age", "outcome")
    assert "--decimal" in (fit(rows) and update(rows, "--loss", "loss.csv")).err
    assert update(rows, "--loss", "loss.csv", "--decimal", "comma", "--again").code == 0
    assert "1.5" in run("show", "m.model").out.partition("Loss")[2]
    fit(rows, "--loss", "loss.csv", "--decimal", "point")
    assert "1500" in run("show", "m.model").out.partition("Loss")[2].replace(",", "")


def test_a_faulty_loss_file_is_not_offered_the_datas_flags(run, examples, tmp_path):
    (tmp_path / "loss.csv").write_text("action,truth,loss\napprove,good,0\napprove,bad,1,5\ndecline,good,1\n")
    outcome = run("fit", examples / "loans.csv", "--target", "outcome", "--loss", "loss.csv", "-o", "m.model")
    assert "line 3" in outcome.err and "--" not in outcome.err


@pytest.mark.parametrize("model", MODELS)
def test_a_category_na_stays_one_without_the_flag(run, fit, update, loans, model):
    rows = loans[:400].with_columns(
        pl.col("housing").replace("rent", "NA"),
        region=pl.col("outcome").replace({"good": "NA", "bad": "EU"}).shuffle(0),
    )
    fitted = fit(rows, "--not-missing", "NA", model=model)
    np.testing.assert_allclose(decided(run, rows), fitted.predict_proba(rows)[:, 1], atol=1e-9)
    assert update(rows, "--again").code == 0
    assert_alike(mr.load("m.model"), fitted.partial_fit(rows, "outcome", again=True), rows)


def test_the_model_remembers_what_means_missing(run, fit, update, loans):
    gap = pl.int_range(pl.len()) % 5 == 0
    blank, coded = (
        loans[:200].with_columns(
            income=pl.when(gap).then(number).otherwise("income"),
            housing=pl.when(gap).then(pl.lit(word)).otherwise("housing"),
        )
        for number, word in [(None, None), (-999, "unknown")]
    )
    fitted = fit(coded, "--missing=-999", "--missing", "unknown")
    assert update(coded, "--again").code == 0
    assert_alike(mr.load("m.model"), fitted.partial_fit(blank.drop("outcome"), blank["outcome"]), blank)
    np.testing.assert_allclose(decided(run, coded), fitted.predict_proba(blank)[:, 1], atol=1e-9)
    taken_back = decided(run, coded, "--not-missing=-999")
    np.testing.assert_allclose(fitted.predict_proba(coded), fitted.predict_proba(blank), atol=1e-9)
    nearly = coded.with_columns(pl.col("income").cast(float).replace(-999, -999 + 1e-9))
    np.testing.assert_allclose(taken_back, fitted.predict_proba(nearly)[:, 1], atol=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_decide_matches_names_and_categories_in_any_letter_case(run, fit, loans, model):
    fit(loans[:400], model=model)
    shouted = loans[:50].with_columns(pl.col(pl.String).str.to_uppercase()).rename(str.upper)
    np.testing.assert_array_equal(decided(run, shouted), decided(run, loans[:50]))


def test_update_in_other_letter_case_equals_one_fit(fit, update, loans):
    fit(loans[:1000])
    shouted = loans[1000:1900].with_columns(pl.col(pl.String).str.to_uppercase())
    outcome = update(pl.concat([shouted, loans[1900:]]).rename(str.title), "--json")
    assert json.loads(outcome.out) == {"added_rows": 1000, "rows": 2000, "new_classes": [], "outgrown": False}
    assert_alike(mr.load("m.model"), mr.NaiveBayes().fit(loans, "outcome"), loans)


def test_update_keeps_apart_the_spellings_that_the_model_knows(fit, update, loans):
    rows = loans.with_columns(pl.col("housing").replace({"rent": "Own"}))
    more = pl.concat([rows.filter(housing="own"), rows.filter(housing="Own")[:2]])
    fit(rows)
    assert update(more).code == 0
    assert_alike(mr.load("m.model"), mr.NaiveBayes().fit(pl.concat([rows, more]), "outcome"), rows)


def test_update_reads_labels_as_the_model_has_them(fit, update, loans):
    fit(loans.with_columns(outcome=pl.Series(["01", "2", "more", "NA"] * 500)), "--not-missing", "NA")
    outcome = update(loans[:200].with_columns(outcome=pl.Series(["2"] * 198 + ["more", "NA"])), "--json")
    assert (json.loads(outcome.out)["added_rows"], json.loads(outcome.out)["new_classes"]) == (200, [])


def test_update_with_a_new_class_needs_a_loss_for_it(fit, update, loans, examples, tmp_path):
    fit(loans, "--loss", examples / "loss.csv")
    before, frauds = (tmp_path / "m.model").read_bytes(), loans[:30].with_columns(outcome=pl.lit("fraud"))
    refused = update(frauds)
    assert refused.code == 1 and "'fraud'" in refused.err and "--loss" in refused.err
    assert (tmp_path / "m.model").read_bytes() == before
    (tmp_path / "loss.csv").write_text("action,good,bad,fraud\napprove,0,5,9\ndecline,1,0,0\n")
    assert "New classes: fraud" in update(frauds, "--loss", "loss.csv").err
    assert mr.load("m.model").classes_.tolist() == ["bad", "fraud", "good"]


def test_update_needs_the_models_columns_and_reads_no_others(fit, update, loans):
    fit(loans)
    assert "no column 'income'" in update(loans.drop("income")).err
    outcome = update(loans.with_columns(opened=pl.lit("01/02/2024")), "--again")
    assert outcome.code == 0 and "Left out 'opened'" in outcome.err


@pytest.mark.parametrize("model", ["auto", "naive"])
def test_update_refuses_rows_that_the_model_holds(fit, update, loans, model):
    fit(loans[:300], model=model)
    refused = update(loans[:300])
    assert refused.code == 1 and "--again" in refused.err
    assert json.loads(update(loans[:300], "--again", "--json").out)["rows"] == 600


def test_update_counts_weights(fit, update, loans):
    fit(loans[:1000])
    assert update(loans[1000:].with_columns(n=2), "--weight", "n").code == 0
    assert_alike(mr.load("m.model"), mr.NaiveBayes().fit(pl.concat([loans, loans[1000:]]), "outcome"), loans)


def test_update_finds_an_arrays_columns_by_position(update, loans):
    rows = loans.select("age", "amount", "outcome")
    X, y = rows.drop("outcome").to_numpy(), rows["outcome"].to_numpy()
    mr.NaiveBayes().fit(X[:1000], y[:1000]).save("m.model")
    assert "--target" in update(rows[1000:]).err
    assert update(rows[1000:], "--target", "outcome").code == 0
    assert_alike(mr.load("m.model"), mr.NaiveBayes().fit(X, y), X)


def test_update_says_when_the_plan_is_outgrown(fit, update, loans):
    fit(loans[:100], model="auto")
    assert "outgrown" not in update(loans[100:150]).err
    assert "outgrown" in update(loans[150:]).err


@pytest.mark.parametrize("flags", [["fit", "-o"], ["evaluate", "--report"]])
def test_a_table_is_not_replaced_by_a_model_or_a_page(run, examples, tmp_path, flags):
    (tmp_path / "new.csv").write_text("a,b\n1,2\n")
    assert run(*flags, "new.csv", examples / "loans.csv", "--target", "outcome").code == 1
    assert (tmp_path / "new.csv").read_text() == "a,b\n1,2\n"


def test_the_target_can_be_declared_categorical(fit, loans):
    rows = loans.with_columns(outcome=pl.Series(["0", "1"] * 1000).scatter(7, "maybe"))
    assert fit(rows, "--columns", "Outcome=categorical").classes_.tolist() == ["0", "1", "maybe"]


def test_update_names_new_categories(fit, update, loans):
    fit(loans)
    assert "such as 'rented'" in update(loans.with_columns(pl.col("housing").replace("rent", "rented"))).err


def test_settings_as_typed_in_other_locales(run, fit, loans):
    fit(loans)
    clean = run("decide", "m.model", "rows.csv", "--reject", "0.2", "--priors", "bad=30%,good=70%")
    assert clean.code == 0
    assert run("decide", "m.model", "rows.csv", "--reject", "0,2", "--priors", "bad=30％，good=70％") == clean
    assert "two readings" in run("decide", "m.model", "rows.csv", "--reject", "1,500").err
