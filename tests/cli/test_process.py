"""The command as a process: output is whole, or the exit code says that it is not."""

import fcntl
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from minrisk.display import text_table
from minrisk.storage.lock import held

KEPT = Path(__file__).parents[1] / "model_files" / "format1"
DECIDE = ["decide", KEPT / "naive.mr", KEPT / "naive.jsonl"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [DECIDE, ["export", KEPT / "gaussian_full.mr", "--dialect", "sqlite"]])
def test_a_full_disk_behind_standard_output(tmp_path, run, arguments, unbuffered):
    assert len(run(*arguments).out) > 100
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "minrisk", *arguments],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 1
    assert "too large" in done.stderr and "Traceback" not in done.stderr and "ignored" not in done.stderr


@pytest.mark.parametrize(("name", "step"), [("a.csv", "os.fsync"), ("a.xlsx", "xlsxwriter.Workbook.close")])
def test_sigterm_leaves_no_temporary_file(tmp_path, name, step):
    stop = f"import os, xlsxwriter; {step} = lambda _: os.kill(os.getpid(), {int(signal.SIGTERM)})"
    command = [sys.executable, "-c", f"{stop}\nfrom minrisk.__main__ import run; run()", *DECIDE, "-o", name]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_the_lock_is_beside_the_model(tmp_path):
    (model := tmp_path / "a.model").touch()
    with held(model), model.open() as own, (tmp_path / ".a.model.lock").open() as beside:
        fcntl.flock(own, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(BlockingIOError):
            fcntl.flock(beside, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert list(tmp_path.iterdir()) == [model]


def test_printed_tables_align_chinese_and_keep_text_as_it_is():
    table = text_table(["类别", "n", ""], [["[b]x[/b]", 1200, None], ["好瓜", 0.5, "<"]])
    assert table.splitlines() == ["类别          n", "[b]x[/b]  1,200", "好瓜        0.5  <"]
