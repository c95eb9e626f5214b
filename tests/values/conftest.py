import io

import polars as pl
import pytest

import minrisk as mr


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def by_command(run):
    """Naive Bayes fitted by `minrisk fit` on one column with the classes a, a, a, b, b, b."""

    def fit(cells, *flags, labels="aaabbb"):
        pl.DataFrame({"x": cells, "y": list(labels)}).write_csv("rows.csv")
        outcome = run("fit", "rows.csv", "--target", "y", "--model", "naive", "-o", "m.model", *flags)
        assert outcome.code == 0, outcome.err
        return mr.load("m.model")

    return fit


@pytest.fixture
def decide(run):
    """P(a) for each cell by `minrisk decide`, or else its message."""

    def ask(cells, *flags):
        pl.DataFrame({"row": range(len(cells)), "x": cells}).write_csv("cases.csv")
        outcome = run("decide", "m.model", "cases.csv", *flags)
        return outcome.err if outcome.code else pl.read_csv(io.StringIO(outcome.out))["p_a"].to_list()

    return ask
