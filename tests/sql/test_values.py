"""Names and cells are read in each database as Python reads them."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import minrisk as mr

AWKWARD = ["O'Brien", 'say "no"', "back\\slash\\", "'; DROP TABLE cases; --", "100%s ? :x $1", "贷款", "a\nb"]


def labelled(values, **settings):
    """A model in which each value points to a class of its own."""
    return mr.NaiveBayes(**settings).fit(pl.DataFrame({"x": values}), np.arange(len(values)))


def test_awkward_names_values_classes_and_table(database):
    frame = pl.DataFrame({name: np.roll(AWKWARD, i) for i, name in enumerate(AWKWARD)})
    model = mr.NaiveBayes(columns="categorical").fit(frame, AWKWARD)
    found = database.agrees(model, frame, table='客户\'s "cases"')
    assert found["action"] == AWKWARD
    assert {name: found[name] for name in AWKWARD} == frame.to_dict(as_series=False)


def test_many_awkward_categories(database):
    values = [f"{text} {i}" for text in AWKWARD for i in range(10)]
    model = mr.NaiveBayes(columns="categorical").fit(pl.DataFrame({"x": values}), np.arange(70) % 3)
    database.agrees(model, pl.DataFrame({"x": [*values, "other", None]}))


@pytest.mark.parametrize(
    ("known", "given"),
    [
        (["Red", "green", "Été"], [" red ", "GREEN", "été", "ÉTÉ", "blue", None]),
        (["a", "A", "b"], ["a", "A", " a", "B"]),
        ([1, 2, 10], [1.0, 10.0, 2.5, 100.0, float("nan")]),
        ([1, 2, 10], ["1", "2.0", " 10", "ten"]),
        (["1", "2", "x"], [1, 2, 3]),
        ([0.1, 2.5, 1e-7], [0.1, 1e-7, 2.5, 3.0]),
        ([False, True], [True, False, None]),
        ([False, True], [1, 0, 2]),
        ([dt.date(2024, 1, 1), dt.date(2024, 2, 29)], [dt.date(2024, 2, 29), dt.date(2025, 1, 1)]),
    ],
)
def test_categories_match_by_value(database, known, given):
    database.agrees(labelled(known, columns="categorical"), pl.DataFrame({"x": given}))


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series(["170.5", " 1.6e2 ", "+165", "", "NA", "?", None]),
        pl.Series([170.1, 160.7, None], dtype=pl.Float32),
        pl.Series([170, 160, None]),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_numbers_in_a_column_of_any_type(database, naive, cases, cells):
    database.agrees(naive, cases[: len(cells)].with_columns(height=cells))


STAMPS = pl.Series("x", [dt.datetime(2024, 2, 20) + dt.timedelta(hours=7.51 * i) for i in range(60)])
TIMES = {
    "date": STAMPS.dt.date(),
    "timestamp": STAMPS,
    "zoned": STAMPS.dt.replace_time_zone("UTC"),
    "time": STAMPS.dt.time(),
    "text": STAMPS.dt.strftime("%FT%T+08:00"),
}


@pytest.mark.parametrize("family", ["gaussian", "kernel"])
@pytest.mark.parametrize("kind", TIMES)
def test_dates_and_times(database, kind, family):
    frame = TIMES[kind].to_frame()
    model = mr.NaiveBayes(columns=family).fit(frame, np.arange(60) // 7 % 3)
    database.agrees(model, pl.concat([frame, frame.clear(1)]))


@pytest.mark.parametrize(
    ("family", "cells"),
    [
        ("gaussian", ["1", "tall"]),
        ("gaussian", [1, float("inf")]),
        ("poisson", [1, -1]),
        ("multinomial", [1, None]),
    ],
)
def test_a_row_that_python_refuses_gets_nulls(database, family, cells):
    model = mr.NaiveBayes(columns=family).fit(pl.DataFrame({"x": [1, 2, 4, 7]}), list("aabb"))
    frame = pl.DataFrame({"x": cells}, strict=False)
    with pytest.raises(mr.MinriskError):
        model.predict_proba(frame)
    found = database.decide(model, frame)
    for name in ("action", "risk", "p_a", "p_b"):
        assert [value is None for value in found[name]] == [False, True]


def test_a_row_impossible_in_every_class_gets_nulls(database):
    model = mr.NaiveBayes(estimate="ml").fit(pl.DataFrame({"x": ["u", "v"], "z": ["s", "t"]}), ["a", "b"])
    frame = pl.DataFrame({"x": ["u"], "z": ["t"]})
    with pytest.raises(mr.MinriskError):
        model.predict_proba(frame)
    assert database.decide(model, frame)["p_a"] == [None]


@pytest.mark.parametrize("cell", ["2024-13-45", "1e999"])
def test_text_out_of_range_gets_nulls(database, naive, cases, cell):
    assert database.decide(naive, cases[:1].with_columns(height=pl.lit(cell)))["action"] == [None]


@pytest.mark.parametrize("classes", [["AA", "Aa", "aa"], ["类" * 21 + end for end in "丙乙甲"]])
def test_classes_that_a_database_would_confuse_get_distinct_names(database, classes):
    frame = pl.DataFrame({"x": ["u", "v", "w"]})
    found = database.decide(mr.NaiveBayes().fit(frame, classes), frame)
    names = list(found)[3:]
    selected = ", ".join(f'"{name}"' for name in names)
    sql = mr.NaiveBayes().fit(frame, classes).to_sql(dialect=database.dialect)
    rows = database.connection.execute(f"SELECT {selected} FROM ({sql}) AS decided ORDER BY x").fetchall()
    np.testing.assert_allclose(rows, (1 + np.eye(3)) / 4)


def test_the_columns_are_the_tables_then_the_results(database, naive, cases):
    found = database.decide(naive, cases[:3].with_columns(note=pl.lit("kept")))
    assert list(found) == [*cases.columns, "note", "action", "risk", "p_a", "p_b", "p_c"]
    assert found["height"] == cases["height"][:3].to_list()


def test_a_feature_with_the_name_of_a_result_is_renamed(database):
    frame = pl.DataFrame({"risk": ["low", "high"]})
    model = mr.NaiveBayes().fit(frame, ["a", "b"])
    with pytest.warns(mr.MinriskNote, match="renames risk.*keep="):
        sql = model.to_sql(dialect=database.dialect)
    database.load(frame.with_columns(id=1))
    assert list(database.query(sql)) == ["input_risk", "action", "risk", "p_a", "p_b"]
    assert "id" in database.query(model.to_sql(dialect=database.dialect, keep=["id"]))


def test_a_table_in_a_schema_and_the_query_as_a_subquery(database, naive, cases):
    database.load(cases[:9])
    schema = "pg_temp" if database.dialect == "postgres" else "temp"
    sql = naive.to_sql(f"{schema}.cases", database.dialect)
    found = database.query(f"SELECT count(*) AS n FROM ({sql}) AS decided WHERE action = 'a'")
    assert found["n"] == [(naive.predict(cases[:9]) == "a").sum()]


def test_an_empty_table(database, naive, cases):
    assert database.decide(naive, cases.clear())["action"] == []


def test_a_missing_column_is_the_databases_error(database, naive, cases):
    with pytest.raises(Exception, match="colour"):
        database.decide(naive, cases[:1].drop("colour"))
