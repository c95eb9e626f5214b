"""A cost expression has one value by every route, and in every database."""

import datetime as dt
import io
import random
import re
from functools import cache

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")

NEW_YEAR = dt.datetime(2024, 1, 1)
HOUR = dt.timedelta(hours=1)
# Each is met in the first row, and not in the second.
CONDITIONS = [
    ("ts >= TIMESTAMP '2024-01-01 00:00:00'", {"ts": [NEW_YEAR, NEW_YEAR - HOUR]}),
    (
        "ts = '2024-01-01 08:00:00+08:00'",
        {"ts": [NEW_YEAR.replace(tzinfo=dt.UTC), (NEW_YEAR + HOUR).replace(tzinfo=dt.UTC)]},
    ),
    ("day BETWEEN '2024-01-01' AND DATE '2024-01-31'", {"day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1)]}),
    (
        "b - a >= INTERVAL '1 hour'",
        {"a": [NEW_YEAR + HOUR] * 2, "b": [NEW_YEAR + 2 * HOUR, NEW_YEAR + 1.99 * HOUR]},
    ),
    ("b > a", {"a": [dt.date(2024, 1, 5)] * 2, "b": [dt.date(2024, 2, 1), dt.date(2023, 12, 9)]}),
    (
        "EXTRACT(month FROM day) = 2 AND DAY(day) = 29 AND YEAR(day) = 2024",
        {"day": [dt.date(2024, 2, 29), dt.date(2024, 3, 1)]},
    ),
    ("EXTRACT(dow FROM ts) = 0 AND HOUR(ts) = 23", {"ts": [NEW_YEAR - HOUR, NEW_YEAR]}),
    ("CAST(ts AS TEXT) LIKE '2024-01-01 01:%'", {"ts": [NEW_YEAR + HOUR, NEW_YEAR - HOUR]}),
    ("COALESCE(zip, '') = '10001'", {"zip": ["10001", None]}),
    ("COALESCE(zip, '') = '10001'", {"zip": [10001, None]}),
    ("zip = '02139'", {"zip": ["02139", "2139"]}),
    ("zip IN ('2139', '10001')", {"zip": [2139.0, None]}),
    ("version = '1.10'", {"version": ["1.10", "1.1"]}),
    ("card = '123456789012345678'", {"card": [123456789012345678, 123456789012345679]}),
    ("CAST(code AS TEXT) = '3'", {"code": [3, 4]}),
    ("CAST(code AS TEXT) = '3'", {"code": [3.0, 3.5]}),
    ("CAST(LEFT(zip, 2) AS INT) < 5", {"zip": ["02139", "10001"]}),
    ("COALESCE(region, 'south') = 'north'", {"region": ["north", None]}),
    ("region IS NULL", {"region": [None, "north"]}),
    ("LENGTH(region) = 5", {"region": ["north", "east"]}),
    ("region = 'north'", {"region": ["north", "North"]}),
    ("region IN ('north', 'west')", {"region": ["north", "WEST"]}),
    ("region < 'a'", {"region": ["Z", "b"]}),
    ("LOWER(city) = 'école' AND UPPER(city) || 'I' = UPPER('écolei')", {"city": ["ÉCOLE", "ecole"]}),
    ("city ILIKE 'izm%'", {"city": ["IZMIR", "ızmir"]}),
    ("origin = destination", {"origin": ["JFK", "JFK"], "destination": ["JFK", "jfk"]}),
    ("paid = billed", {"paid": [5, 5], "billed": [5.0, 5.5]}),
    ("EXTRACT(doy FROM day) = 366", {"day": [dt.date(2024, 12, 31), dt.date(2023, 12, 31)]}),
    ("load > release", {"load": [2, 1], "release": [1, 1]}),
    ("vip", {"vip": [True, False]}),
    ("vip = true", {"vip": [True, None]}),
    ("b <> 0 AND a / b > 2", {"a": [9, 9], "b": [4, 0]}),
]
CASES = [
    *((f"CASE WHEN {test} THEN 9 ELSE 1 END", cells, [9, 1]) for test, cells in CONDITIONS),
    ("a * (1.0 / 30000000)", {"a": [10**9, 0]}, [100 / 3, 0]),
    ("CAST(a AS INT) * 100", {"a": [3e7, -1.9]}, [3e9, -100]),
    ("a * a", {"a": [4 * 10**9, 3]}, [1.6e19, 9]),
    ("10 * EXP(-a)", {"a": [900, 0]}, [0, 10]),
    ("10 / (1 + EXP(a))", {"a": [900, -700]}, [0, 10]),
    ("FLOOR(LOG10(a)) + LOG(8, 2)", {"a": [1000, 999]}, [6, 5]),
    ("ROUND(a) + ROUND(a * 100, -2) + a // 2 + a % 2", {"a": [2.5, -3.5]}, [203.5, -406.5]),
    ("CASE WHEN b = 0 THEN 0 ELSE a / b END", {"a": [3, 3], "b": [2, 0]}, [1.5, 0]),
]
each_case = pytest.mark.parametrize(("cost", "cells", "values"), CASES, ids=[case[0] for case in CASES])


@pytest.fixture(scope="module")
def model():
    return mr.NaiveBayes().fit(pl.DataFrame({"x": ["u", "v"]}), ["good", "bad"])


def costing(cost):
    """The risk is the cost."""
    return mr.Loss.by_action({"act": {"good": cost, "bad": cost}})


def table(cells):
    return pl.DataFrame(cells).with_columns(x=pl.lit("u"))


def in_sql(database, model, cost, frame):
    return np.array(database.decide(model, frame, loss=costing(cost), keep=["place"])["risk"], float)


@each_case
def test_frames_records_and_dask(model, cost, cells, values):
    frame, loss = table(cells), costing(cost)
    for X in (frame, frame.to_pandas(), frame.to_arrow(), frame.to_dicts()):
        assert model.decide(X, loss).risk == pytest.approx(values)
    assert [model.decide([row], loss).risk[0] for row in frame.to_dicts()] == pytest.approx(values)
    decided = model.decide(dd.from_pandas(frame.to_pandas(), npartitions=2), loss)
    assert decided["risk"].compute(scheduler="sync").tolist() == pytest.approx(values)


@each_case
def test_the_command(run, model, tmp_path, cost, cells, values):
    model.save(tmp_path / "m.model")
    table(cells).to_pandas().to_csv(tmp_path / "new.csv", index=False)
    table(cells).write_parquet(tmp_path / "new.parquet")
    pl.DataFrame({"action": ["act"], "good": cost, "bad": cost}).write_csv(tmp_path / "loss.csv")
    for name in ("new.csv", "new.parquet"):
        outcome = run("decide", tmp_path / "m.model", tmp_path / name, "--loss", tmp_path / "loss.csv")
        assert outcome.code == 0, outcome.err
        assert pl.read_csv(io.StringIO(outcome.out))["risk"].to_list() == pytest.approx(values, rel=1e-5)


@each_case
def test_each_database(database, model, cost, cells, values):
    assert in_sql(database, model, cost, table(cells)) == pytest.approx(values)


def test_a_string_is_a_number_beside_a_column_of_numbers(database, model):
    cost, frame = "(zip = '02139') + (price = '2.50')", table({"zip": [2139, 1], "price": [2.5, 1.0]})
    assert model.decide(frame, costing(cost)).risk.tolist() == [2, 0]
    assert in_sql(database, model, cost, frame) == pytest.approx([2, 0])


def test_any_settings(unusual, model):
    for cost, cells, values in CASES[: len(CONDITIONS)]:
        assert in_sql(unusual, model, cost, table(cells)) == pytest.approx(values), cost


@pytest.mark.parametrize(
    ("cost", "cells"),
    [
        ("CASE WHEN a / b > 2 THEN 9 ELSE 1 END", {"a": [1, 1], "b": [1, 0]}),
        ("POWER(a, 0.5)", {"a": [1, -1]}),
        ("GREATEST(LN(a), 1)", {"a": [1, 0]}),
        ("a * a", {"a": [1.0, 1e200]}),
        ("Total billed", {"Total billed": [1, None]}),
        ('"Total billed" / b', {"Total billed": [1, None], "b": [1, 2]}),
        ("1 / LENGTH(TRIM(s, 'O''x'))", {"s": ["a", "O'x"]}),
    ],
)
def test_a_row_without_a_cost_gets_null_or_a_remedy_that_works(database, model, cost, cells):
    np.testing.assert_allclose(in_sql(database, model, cost, table(cells)), [1, np.nan])
    with pytest.raises(mr.InputError, match="row 2") as refusal:
        model.decide(table(cells), costing(cost))
    remedy = re.search("as in: (.*)", str(refusal.value))[1]
    assert model.decide(table(cells), costing(remedy)).risk == pytest.approx([1, 0])
    assert in_sql(database, model, remedy, table(cells)) == pytest.approx([1, 0])


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ("Total billed * 2", "double quotes"),
        ("HAVERSINE(a)", "HAVERSINE.*not among"),
        ("POWER(a)", "number of arguments"),
        ("a + 'north'", "neither a number nor a date"),
        ("a + INTERVAL '1 month'", "30 days"),
        ("SUBSTR(s, a) = 'b'", "whole number"),
        ("'open", "quote"),
        ("LENGTH(CONCAT())", "number of arguments"),
        ("'a' ~ '('", "unclosed group"),
    ],
)
def test_a_cost_without_a_meaning_is_refused(cost, message):
    with pytest.raises(mr.InputError, match=message):
        costing(cost)


def test_a_number_is_no_time(database, model):
    cost, frame = "ts > DATE '2024-01-01'", table({"ts": [1704240000]})
    assert np.isnan(in_sql(database, model, cost, frame)).all()
    with pytest.raises(mr.InputError, match="ts is 1704240000"):
        model.decide(frame, costing(cost))


def test_long_costs(database, model):
    frame = table({"zip": ["00007", "00499", "7"]})
    among = ", ".join(f"'{i:05}'" for i in range(500))
    assert in_sql(database, model, f"zip IN ({among})", frame) == pytest.approx([1, 1, 0])
    branches = " ".join(f"WHEN '{i:05}' THEN {i}" for i in range(100))
    assert in_sql(database, model, f"CASE zip {branches} ELSE -1 END", frame) == pytest.approx([7, -1, -1])


ROWS = table(
    {
        "a": [0.0, 1.0, -1.0, 2.5, -7.5, 900.0, 1e200, -1e-200, None, 3e7],
        "b": [3, 0, -2, None, 1, 2**40, 7, 0, 5, -900],
        "s": ["north", "North", None, "", " é ", "É", "南", "10", "a%_*[", "it's"],
        "flag": [True, False, None, True, False] * 2,
        "ts": [None, *(NEW_YEAR + HOUR * 101.5 * i for i in range(-4, 5))],
    }
)
# N stands for a number, T for a text and C for a condition. The first list of each has no such parts.
GRAMMAR = {
    "N": (
        "a; a; b; b; 0; 2; 0.5; -3; 1e150; NULL; flag; DAY(ts); EXTRACT(isodow FROM ts)",
        "(N + N); (N - N); (N * N); (N / N); -(N); (b % N); ABS(N); FLOOR(N); CEIL(N); ROUND(N); "
        "ROUND(a, 1); SQRT(N); EXP(N); "
        "LN(N); LOG10(N); POWER(N, N); SIGN(N); ATAN(N); ASIN(N); GREATEST(N, N); LEAST(N, N, N); "
        "COALESCE(N, N); NULLIF(N, 2); CAST(N AS INT); LENGTH(T); STRPOS(T, 'r'); (C); "
        "TRY_CAST(T AS DOUBLE); CASE WHEN C THEN N ELSE N END; "
        "CASE WHEN C THEN N WHEN C THEN N END; IF(C, N, N)",
    ),
    "T": (
        "s; s; s; 'north'; 'É'; ''; CAST(b AS TEXT); CAST(a AS TEXT)",
        "LOWER(T); UPPER(T); TRIM(T); (T || T); CONCAT(T, T); COALESCE(T, T); SUBSTR(T, 2, 3); RIGHT(T, 2); "
        "LEFT(T, 1); REPLACE(T, 'o', '0'); CASE WHEN C THEN T ELSE T END; CAST(FLOOR(N) AS TEXT)",
    ),
    "C": (
        "flag; a > 0; s IS NULL; a = b; s = '10'; ts > '2024-01-01'; ts IS NOT NULL; b IN (0, 7)",
        "N < N; N = N; N >= N; N BETWEEN N AND N; N IS NULL; N IS DISTINCT FROM N; T = T; T < UPPER(T); "
        "T IN ('north', 'é'); T LIKE '%or_h'; T NOT LIKE 'a%*['; T ILIKE '%É%'; ENDS_WITH(T, 'th'); "
        "(C AND C); (C OR C); NOT (C); (C) IS TRUE",
    ),
}


def drawn(draws, kind, depth):
    form = draws.choice(GRAMMAR[kind][depth > 0 and draws.random() < 0.85].split("; "))
    return re.sub(r"\b[NTC]\b", lambda part: drawn(draws, part[0], depth - 1), form)


@cache
def in_python(cost):
    def value(row):
        try:
            return mr.decide([[0.5, 0.5]], costing(cost), ["good", "bad"], data=row).risk[0]
        except mr.InputError:
            return np.nan

    return [value(row) for row in ROWS.iter_slices(1)]


@pytest.mark.parametrize("seed", range(2))
def test_random_costs_agree_with_python(database, model, seed):
    draws, known = random.Random(seed), []
    for _ in range(12):
        cost = drawn(draws, "N", 3) + " + 0 * (s IS NULL)"
        found = in_sql(database, model, cost, ROWS)
        np.testing.assert_allclose(found, in_python(cost), rtol=1e-9, atol=1e-300, err_msg=cost)
        known += list(np.isfinite(found))
    assert 0.2 < np.mean(known) < 1
