"""A query reads each column as the model does. It gives Python's posterior or NULL, never another."""

import datetime as dt
import random
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")

CLASSES = list("aaabbb")
SIX = range(1, 7)
DAYS = [dt.date(2024, 1, 12 + i) for i in SIX]
HOURS = [dt.datetime(2024, 1, 13, 10 + i, 30) for i in SIX]
# Six evenly spaced values as they were written, and as a typed column holds them.
SPACED = {
    "comma": ([f"{i}.000,00" for i in SIX], [1000 * i for i in SIX]),
    "spaces": ([f"{i} 000" for i in SIX], [1000 * i for i in SIX]),
    "euros": ([f"-1 23{i},50 €" for i in SIX], [-1230.5 - i for i in SIX]),
    "percent": ([f"{i}.5%" for i in SIX], [(i + 0.5) / 100 for i in SIX]),
    "dollars": ([f"${i},000.50" for i in SIX], [Decimal(f"{i}000.50") for i in SIX]),
    "accounts": ([f"(${i}.25)" for i in SIX], [-i - 0.25 for i in SIX]),
    "myriads": ([f"{i}.5万" for i in SIX], [10_000 * i + 5000 for i in SIX]),
    "month first": ([f"1/{day.day}/2024" for day in DAYS], DAYS),
    "day first": ([f"{day:%d.%m.%y}" for day in DAYS], DAYS),
    "named": ([f"{day:%b %d, %Y}" for day in DAYS], DAYS),
    "named second": ([f"{day:%d-%B-%y}" for day in DAYS], DAYS),
    "chinese": ([f"2024年1月{day.day}日" for day in DAYS], DAYS),
    "weekday": ([f"{day:%A, %d %B %Y}" for day in DAYS], DAYS),
    "half days": ([f"1/13/2024 {hour:%I:%M %p}" for hour in HOURS], HOURS),
    "utc": ([f"{hour} UTC" for hour in HOURS], [hour.replace(tzinfo=dt.UTC) for hour in HOURS]),
    "offset": ([f"{hour + dt.timedelta(hours=8):%FT%R}+0800" for hour in HOURS], HOURS),
    "clock": ([f"{6 + i:02}:30" for i in SIX], [dt.time(6 + i, 30) for i in SIX]),
    "elapsed": ([f"{10 * i}:15:00" for i in SIX], [dt.timedelta(hours=10 * i, minutes=15) for i in SIX]),
}


def column(cells):
    frame = pl.DataFrame({"x": cells})
    return frame.cast(pl.Decimal(12, 2)) if frame["x"].dtype.is_decimal() else frame


def fitted(cells, **settings):
    return mr.NaiveBayes(**settings).fit(column(cells), CLASSES)


def asked(database, model, cells):
    return np.array(database.decide(model, column(cells), keep=["place"])["p_a"], float)


def check_spaced(database, form):
    written, typed = SPACED[form]
    model = fitted(written, estimate="ml")
    for cells in (written, typed):
        assert asked(database, model, cells[2:4]) == pytest.approx([0.904651, 0.095349], abs=1e-6), cells


@pytest.mark.parametrize("form", SPACED)
def test_a_model_fitted_on_strings_decides_them_and_their_values(database, form):
    check_spaced(database, form)


def test_any_settings_read_numbers_and_times_alike(unusual):
    for form in ("percent", "accounts", "day first", "utc", "offset", "clock", "elapsed"):
        check_spaced(unusual, form)


MATCHES = [
    (["02139", "10001"], [2139, 10001]),
    (["02139", "10001"], ["2139", "10001.0"]),
    (["TRUE", "FALSE"], [True, False]),
    (["TRUE", "FALSE"], [1, 0]),
    (["TRUE", "FALSE"], ["true", " False"]),
    (["AA", "Aa"], ["AA", "Aa"]),
    (["idle", "BUSY"], ["IDLE", "busy"]),
    (["İzmir", "Izmir"], ["İZMIR", "IZMIR"]),
    (["école", "ecole"], ["ÉcoLE", "Ｅｃｏｌｅ"]),
    (["New York", "Straße"], ["new \u3000york", "STRASSE"]),
    (["123456789012345678", "123456789012345679"], [123456789012345678, 123456789012345679]),
    (DAYS[:2], DAYS[:2]),
    (HOURS[:2], [hour.replace(tzinfo=dt.UTC) for hour in HOURS[:2]]),
    ([dt.time(9, 30), dt.time(17)], [dt.time(9, 30), dt.time(17)]),
    ([dt.time(9, 30), dt.time(17)], ["09:30:00", "17:00:00.000"]),
    ([dt.timedelta(days=2), dt.timedelta(minutes=5)], [dt.timedelta(days=2), dt.timedelta(minutes=5)]),
]


def check_match(database, known, given):
    model = fitted([known[0]] * 3 + [known[1]] * 3, columns="categorical")
    assert model.predict_proba(column(given))[:, 0] == pytest.approx([0.8, 0.2]), given
    assert asked(database, model, given) == pytest.approx([0.8, 0.2]), given


@pytest.mark.parametrize(("known", "given"), MATCHES)
def test_a_category_matches_in_another_type_or_spelling(database, known, given):
    check_match(database, known, given)


def test_any_settings_match_categories_alike(unusual):
    for known, given in MATCHES[4:]:
        check_match(unusual, known, given)


@pytest.mark.parametrize(
    ("known", "cell"),
    [
        (DAYS, 1704240000),
        (SPACED["clock"][0], 9.5),
        (SPACED["dollars"][0], "¥8000"),
        (SPACED["month first"][0], "15/1/2024"),
        (list(SIX), DAYS[0]),
        (list(SIX), "3,000"),
    ],
)
def test_a_value_that_contradicts_the_model_gets_null(database, known, cell):
    model = fitted(known)
    with pytest.raises(mr.InputError):
        model.predict_proba(column([cell]))
    assert np.isnan(asked(database, model, [cell])).all()


def test_a_query_keeps_the_flags_of_the_fit(database, run, tmp_path):
    rows = "".join(f"{i}.000;{'uv'[i > 3]};{label}\n" for i, label in zip(SIX, CLASSES, strict=True))
    (tmp_path / "past.csv").write_text("x;z;y\n" + rows)
    flags = "--decimal", "comma", "--missing", "unknown", "--missing=-999", "--model", "naive"
    assert run("fit", tmp_path / "past.csv", "--target", "y", *flags, "-o", tmp_path / "m.model").code == 0
    model = mr.load(tmp_path / "m.model")
    frame = pl.DataFrame({"x": ["3.000", "unknown", "-999", "#DIV/0!"], "z": ["unknown", "u", "?", " v"]})
    database.agrees(model, frame)
    assert database.agrees(model, pl.DataFrame({"x": [-999], "z": [-999]}))["p_a"] == [0.5]


def in_python(model, cell):
    try:
        return model.predict_proba(column([cell]))[0, 0]
    except mr.InputError:
        return np.nan


def slips(draws, cells, characters):
    """The cells with a character or two put in, left out or changed."""
    for _ in range(60):
        cell = draws.choice(cells)
        for _ in range(draws.randint(1, 2)):
            at = draws.randrange(len(cell) + 1)
            cell = cell[:at] + draws.choice([*characters, *[""] * 5]) + cell[at + draws.randint(0, 1) :]
        yield cell


def check_slips(database, model, cells):
    found = asked(database, model, cells)
    answered = np.flatnonzero(~np.isnan(found))
    wrong = [cells[i] for i in answered if found[i] != pytest.approx(in_python(model, cells[i]), abs=1e-6)]
    assert not wrong
    assert len(answered)


@pytest.mark.parametrize(
    "form", ["euros", "accounts", "spaces", "day first", "named second", "half days", "elapsed"]
)
def test_a_mistyped_value_gets_pythons_answer_or_null(database, form):
    cells = list(slips(random.Random(0), SPACED[form][0], "01239.,-+/:%$€() ezt"))
    check_slips(database, fitted(SPACED[form][0]), cells)


@pytest.mark.parametrize(
    "known",
    [
        ["007", "1.10", "1.1", "-2", "true", "0"],
        ["Fine", "fine", "é e", "ﬁt", "南1", "ss"],
        [7, 0, -2, 0.5, 1, 10],
    ],
)
def test_a_mistyped_category_gets_pythons_answer_or_null(database, known):
    known = pl.Series(known, strict=False)
    cells = list(slips(random.Random(0), known.cast(pl.String).to_list(), "001.+- \tEÉ\u0301ßſ１²\u2003"))
    model = mr.NaiveBayes("categorical").fit(
        column(known.gather(np.repeat(range(6), SIX))), list("ab" * 10 + "a")
    )
    check_slips(database, model, cells)


def test_a_wide_table_reads_percentages_and_what_its_columns_showed(database):
    cells = {f"x{j}": SPACED["percent"][0] for j in range(100)} | {"price": SPACED["comma"][0]}
    frame = pl.DataFrame(cells)
    database.agrees(mr.NaiveBayes().fit(frame, list("ababab")), frame)
