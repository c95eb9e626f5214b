"""Use each dependency that the main job does not, in a folder that holds its files."""

from pathlib import Path

import dask.dataframe as dd
import xlsxwriter

import minrisk as mr
from minrisk.storage.lock import held

Path("a.csv").write_bytes("贷款\n\n色泽;密度\n青绿;0,5\n乌黑;1,5\n".encode("gbk"))
Path("a.jsonl").write_text('{"a": "青绿", "b": 0.5}\n{"a": "乌黑", "b": 1.5}\n', encoding="utf-8")
for name in "a.csv", "a.jsonl":
    assert mr.read_table(name).rows() == [("青绿", 0.5), ("乌黑", 1.5)]

with xlsxwriter.Workbook("a.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_column(0, 1, ["b", 1, 2])
    sheet.write(0, 0, "a")
    sheet.merge_range("A2:A3", "north")
assert mr.read_table("a.xlsx").rows() == [("north", 1), ("north", 2)]

with held("loans.model"):
    model = mr.load("loans.model")
cases = dd.read_csv("new_loans.csv", assume_missing=True).repartition(npartitions=2)
assert len(model.predict_proba(cases).compute()) == len(cases)
assert "mean" in str(mr.estimate([1.0, 2.0, 4.0], "gaussian"))
