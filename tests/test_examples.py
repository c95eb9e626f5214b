import runpy
import shutil

import pytest


@pytest.mark.filterwarnings("ignore:Left out .margin.:minrisk.MinriskNote")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("loans.py", ["Price of the cap on reject", "reject     20", "L02003"]),
        ("demand.py", ["acting on the mean", "lower because shop is harbour"]),
        ("testing.py", ["test as advised", "Chose test late_payments"]),
        ("spam.py", ["Chose block", "Chose deliver"]),
        ("digits.py", ["always reject", "at most 2% of accepted cases are wrong.\nAccept"]),
    ],
)
def test_an_example_runs(examples, capsys, script, expected):
    runpy.run_path(examples / script, run_name="__main__")
    printed = capsys.readouterr().out
    assert [words for words in expected if words not in printed] == []


@pytest.mark.parametrize(
    ("script", "names"),
    [("make_loans.py", ["loans.csv", "new_loans.csv"]), ("make_demand.py", ["demand.csv", "next_week.csv"])],
)
def test_the_simulated_tables_are_their_generators(examples, tmp_path, script, names):
    runpy.run_path(shutil.copy(examples / script, tmp_path), run_name="__main__")
    for name in names:
        assert (tmp_path / name).read_text() == (examples / name).read_text()
