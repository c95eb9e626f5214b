"""One table by every route gives one model, which answers alike by every route."""

import datetime as dt

import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
N_ROWS = 120


def simulated(seed):
    """A table with gaps in its own types, and the same as a person might type it."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=N_ROWS)
    marks = str.maketrans(",.", random.choice([",.", ".,"]))
    dates = random.choice(["%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y年%m月%d日"])

    def counts(top):
        return (random.integers(top, size=N_ROWS) + y * (top // 3)).tolist()

    columns = {
        "amount": ([n / 4 for n in counts(20_000)], lambda v: f"€{v:,.2f}".translate(marks)),
        "rate": ([n / 1000 for n in counts(90)], lambda v: f"{100 * v:.1f}%".translate(marks)),
        "children": (counts(4), str),
        "opened": ([dt.date(2024, 1, 1) + dt.timedelta(n) for n in counts(300)], lambda v: v.strftime(dates)),
        "wait": ([dt.timedelta(minutes=n) for n in counts(400)], lambda v: str(v)[:-3]),
        "member": ([n > 2 for n in counts(5)], lambda v: str(v).upper()),
        "zip": ([f"0{2130 + n}" for n in counts(4)], str),
        "home": ([["own", "rent", "with parents", "其他"][n] for n in counts(3)], lambda v: f" {v}"),
    }
    typed, written = {}, {}
    for name, (values, write) in columns.items():
        typed[name] = [None if random.random() < 0.08 else value for value in values]
        gap = str(random.choice(["", "NA", "?", "#N/A"]))
        written[name] = [gap if value is None else write(value) for value in typed[name]]
    return (pl.DataFrame(table | {"y": np.array(["bad", "good"])[y]}) for table in (typed, written))


def routes(seed):
    typed, written = simulated(seed)
    typed.write_parquet("typed.parquet")
    typed.with_columns(written["wait"]).write_excel("typed.xlsx")
    written.write_csv("written.csv", separator=";" if seed % 2 else ",")
    written.write_excel("written.xlsx")
    frames = {"files": ["typed.parquet", "typed.xlsx", "written.csv", "written.xlsx"], "frames": []}
    for table in typed, written:
        pandas = table.to_pandas()
        frames["frames"] += [
            table,
            table.lazy(),
            pandas,
            pa.table(table),
            table.to_dicts(),
            dd.from_pandas(pandas, 3),
        ]
    return typed, written, frames["frames"], frames["files"]


@pytest.mark.parametrize(("seed", "model"), [(0, "naive"), (1, "naive"), (2, "tan"), (3, "auto")])
def test_every_route_agrees(run, seed, model):
    make = {
        "naive": mr.NaiveBayes,
        "tan": lambda: mr.NaiveBayes(dependence="tan"),
        "auto": mr.BayesClassifier,
    }[model]
    typed, written, frames, files = routes(seed)
    first = make().fit(typed, "y")
    expected = first.predict_proba(typed)
    assert expected[:, 0].std() > 0.1
    models = [make().fit(frame, "y") for frame in frames]
    for path in files:
        assert run("fit", path, "--target", "y", "--model", model, "-o", "m.model").code == 0
        models.append(mr.load("m.model"))
    for fitted in models:
        assert fitted.kinds_ == first.kinds_
        for table in typed, written:
            assert_allclose(fitted.predict_proba(table), expected, atol=1e-7)
    for fitted in first, models[-2]:
        for frame in frames:
            assert_allclose(np.asarray(fitted.predict_proba(frame)), expected, atol=1e-7)
        fitted.save("m.model")
        for path in files:
            assert run("decide", "m.model", path, "-o", "out.parquet").code == 0
            assert_allclose(pl.read_parquet("out.parquet")["p_bad"], expected[:, 0], atol=1e-7)
    for table in typed, written:
        found = [models[-2].predict_proba_one(row)["bad"] for row in table[:12].to_dicts()]
        assert_allclose(found, expected[:12, 0], atol=1e-7)
