import datetime
import os
import sqlite3
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest

import minrisk as mr

TYPES = {
    pl.Float64: "double precision",
    pl.Float32: "real",
    pl.Int32: "integer",
    pl.Int64: "bigint",
    pl.Boolean: "boolean",
    pl.String: "text",
    pl.Date: "date",
    pl.Time: "time",
    pl.Duration("us"): "interval",
    pl.Decimal(12, 2): "numeric(12, 2)",
    pl.Datetime("us"): "timestamp",
    pl.Datetime("us", "UTC"): "timestamptz",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    """One of the three engines, in which a frame can be loaded and decided."""

    def __init__(self, dialect, connection):
        self.dialect, self.connection, self.types = dialect, connection, dict(TYPES)

    def load(self, frame, table="cases"):
        columns = ", ".join(f"{quoted(name)} {self.types[dtype]}" for name, dtype in frame.schema.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns})")
        if self.dialect == "duckdb":
            self.connection.register("frame", frame.to_arrow())
            self.connection.execute(f"INSERT INTO {quoted(table)} SELECT * FROM frame")
        elif self.dialect == "sqlite":
            times = datetime.date | datetime.time | datetime.timedelta | Decimal
            rows = ([str(v) if isinstance(v, times) else v for v in row] for row in frame.iter_rows())
            self.connection.executemany(
                f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * frame.width)})", rows
            )
        else:
            with self.connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                for row in frame.iter_rows():
                    copy.write_row(row)

    def query(self, sql):
        cursor = self.connection.execute(sql)
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
        assert len(set(names)) == len(names)
        return {name: [row[j] for row in rows] for j, name in enumerate(names)}

    def decide(self, model, frame, table="cases", **options):
        """The query's columns, in the frame's order: PostgreSQL may store rows in another."""
        self.load(frame.with_columns(place=np.arange(len(frame))), table)
        found = self.query(model.to_sql(table, self.dialect, **options))
        order = np.argsort(found.pop("place"))
        return {name: [values[i] for i in order] for name, values in found.items()}

    def agrees(self, model, frame, table="cases", **options):
        """Assert that the query decides as Python does, and return its columns."""
        found, decisions = self.decide(model, frame, table, **options), model.decide(frame, **options)
        posterior = np.array([found[f"p_{name}"] for name in model.classes_], float).T
        np.testing.assert_allclose(posterior, model.predict_proba(frame), rtol=0, atol=1e-6)
        np.testing.assert_allclose(np.array(found["risk"], float), decisions.risk, rtol=1e-6, atol=1e-6)
        assert found["action"] == decisions.action.tolist()
        return found


UNUSUAL = {
    "sqlite-nocase": ("text COLLATE NOCASE", ["PRAGMA encoding = 'UTF-16'"]),
    "duckdb-nocase": ("text COLLATE NOCASE", ["SET TimeZone = 'Asia/Shanghai'"]),
    "duckdb-default": ("text", ["SET default_collation = 'nocase.noaccent'", "SET integer_division = true"]),
    "postgres-turkish": (
        'text COLLATE "tr-x-icu"',
        ["SET DateStyle = 'SQL, DMY'", "SET IntervalStyle = iso_8601", "SET TimeZone = 'Asia/Shanghai'"],
    ),
    "postgres-american": (
        'text COLLATE "en-US-x-icu"',
        ["SET DateStyle = German, MDY", "SET IntervalStyle = sql_standard", "SET extra_float_digits = -12"],
    ),
}


@pytest.fixture(params=UNUSUAL)
def unusual(request):
    """A database with other settings and another collation than the usual."""
    dialect, (text, settings) = request.param.partition("-")[0], UNUSUAL[request.param]
    if dialect == "postgres":
        request.getfixturevalue("postgres")
        connection = psycopg.connect(os.environ["MINRISK_TEST_POSTGRES"], autocommit=True)
    else:
        connection = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    for setting in settings:
        connection.execute(setting)
    database = Database(dialect, connection)
    database.types[pl.String] = text
    yield database
    connection.close()


@pytest.fixture(scope="session")
def postgres():
    if not (dsn := os.environ.get("MINRISK_TEST_POSTGRES")):
        pytest.skip("MINRISK_TEST_POSTGRES names no PostgreSQL server; `. .ci/postgres.sh` starts one")
    with psycopg.connect(dsn, autocommit=True) as connection:
        yield connection


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        yield Database("postgres", request.getfixturevalue("postgres"))
        return
    connection = sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect()
    yield Database(request.param, connection)
    connection.close()


@pytest.fixture(scope="session")
def cases():
    """Three classes and a column of each kind, with a tenth of the cells missing."""
    random, n = np.random.default_rng(0), 400
    k = random.integers(3, size=n)
    height = random.normal(160 + 6 * k, 5 + k)
    frame = pl.DataFrame(
        {
            "height": height,
            "weight": random.normal(0.4 * height - 3 * k, 4),
            "visits": random.poisson(1 + 2 * k),
            "calls": random.poisson(9 - 3 * k),
            "member": random.random(n) < 0.2 + 0.3 * k,
            "colour": np.array(["red", "green", "blue", "grey"])[(k + random.binomial(2, 0.3, n)) % 4],
        }
    )
    frame = frame.with_columns(column.set(pl.Series(random.random(n) < 0.1), None) for column in frame)
    return frame.with_columns(truth=np.array(["a", "b", "c"])[k])


@pytest.fixture(scope="session")
def naive(cases):
    return mr.NaiveBayes().fit(cases, "truth")
