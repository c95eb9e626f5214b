import runpy
import shutil

import pytest


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("loans.py", ["Price of the cap on reject", "reject     20", "L02003"]),
        ("spam.py", ["Chose block", "Chose deliver"]),
        ("digits.py", ["always reject", "at most 2% of accepted cases are wrong.\nAccept"]),
    ],
)
def test_an_example_runs(examples, capsys, script, expected):
    runpy.run_path(examples / script, run_name="__main__")
    printed = capsys.readouterr().out
    assert [words for words in expected if words not in printed] == []


def test_the_loan_tables_are_their_generators(examples, tmp_path):
    runpy.run_path(shutil.copy(examples / "make_loans.py", tmp_path), run_name="__main__")
    for name in "loans.csv", "new_loans.csv":
        assert (tmp_path / name).read_text() == (examples / name).read_text()
