"""Models among threads and processes: crashes, full disks, simultaneous updates, forks and bare installs."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import polars as pl
import pytest

import minrisk as mr

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals, limits and fork")
KEPT = Path(__file__).parent / "model_files" / "format1"
MAIN = "\nfrom minrisk.cli.app import main; main()"
WRITERS = {
    "fit": ["fit", "rows.csv", "--target", "y", "--model", "naive", "-o", "model.mr"],
    "update": ["update", "model.mr", "rows.csv", "--again"],
}
KILLED = "lambda *_: os.kill(os.getpid(), signal.SIGKILL)"


def start(code, *arguments, **options):
    command = [sys.executable, "-c", f"import os, resource, signal, sys\n{code}", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    try:
        return "".join(process.communicate(timeout=300))
    finally:
        process.kill()


@pytest.fixture
def model(tmp_path, monkeypatch, run):
    """A file fitted on the 40 rows of rows.csv, in the working folder."""
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"x": np.random.default_rng(0).normal(size=40), "y": ["a", "b"] * 20}).write_csv("rows.csv")
    assert run(*WRITERS["fit"]).code == 0
    return tmp_path / "model.mr"


def rows_in(path):
    return mr.load(path).classifier_.totals.sum()


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    "crash",
    [
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))",
        f"os.replace = {KILLED}",
    ],
    ids=["half written", "before the rename"],
)
def test_a_killed_writer_leaves_the_old_file_whole_and_unlocked(model, run, command, crash):
    before, process = (
        model.read_bytes(),
        start(f"sys.dont_write_bytecode = True; {crash}{MAIN}", *WRITERS[command]),
    )
    finish(process)
    assert -process.returncode in (signal.SIGXFSZ, signal.SIGKILL)
    assert len(list(model.parent.glob(".minrisk-*"))) == 1  # it had begun to write
    assert model.read_bytes() == before
    assert run(*WRITERS["update"]).code == 0
    assert rows_in(model) == 80


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(model, command):
    before, limit = model.read_bytes(), "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
    process = start(f"sys.dont_write_bytecode = True; {limit}{MAIN}", *WRITERS[command])
    message = finish(process)
    assert process.returncode > 0 and "Cannot write model.mr" in message and "Traceback" not in message
    assert model.read_bytes() == before
    assert {path.name for path in model.parent.iterdir()} == {"model.mr", "rows.csv"}


def test_updates_at_once_lose_no_rows_and_leave_no_lock_file(model):
    # Each dawdles between reading and replacing, so that without a lock they would overlap.
    slow = "import time; rename = os.replace; os.replace = lambda *paths: time.sleep(0.5) or rename(*paths)"
    for process in [start(slow + MAIN, *WRITERS["update"]) for _ in range(3)]:
        assert "Added 40 rows" in finish(process)
    assert rows_in(model) == 160
    assert {path.name for path in model.parent.iterdir()} == {"model.mr", "rows.csv"}


@pytest.mark.parametrize("name", ["naive", "tan", "gaussian_full", "default_table", "default_text"])
def test_threads_share_a_model_from_its_first_use(name):
    cases = pl.concat([pl.read_ndjson(KEPT / f"{name}.jsonl")] * 500)
    shared, together = mr.load(KEPT / f"{name}.mr"), Barrier(6)

    def predict(start):
        together.wait()
        return shared.predict_proba(cases[start:].drop("posterior"))

    with ThreadPoolExecutor(6) as threads:
        for start, posterior in enumerate(threads.map(predict, range(6))):
            np.testing.assert_allclose(posterior, cases["posterior"][start:].to_list(), atol=1e-6)


FORKED = """
import numpy as np, pandas as pd, polars as pl, minrisk as mr
X = np.random.default_rng(0).normal(size=(70_000, 3))
y = X[:, 0] > 0
if sys.argv[1] != "numpy":
    X = pd.DataFrame(X, columns=list("abc")).assign(colour=np.where(X[:, 1] > 0, "red", "blue"))
if sys.argv[1] == "polars":
    X = pl.DataFrame(X).with_columns(day=pl.int_range(70_000).mod(9).cast(pl.Date), flag=pl.col("a") > 1)
if sys.argv[1] == "text":
    X = [f"note {i} is {'好' if good else 'poor'}" if i % 50 else None for i, good in enumerate(y[:5000])]
model = mr.BayesClassifier(n_jobs=2).fit(X[:300], y[:300])
expected = model.predict_proba(X)
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(0 if np.allclose(model.predict_proba(X), expected) else 1)
print("child", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.parametrize("table", ["numpy", "pandas", "polars", "text"])
def test_a_forked_child_predicts_after_its_parent_used_threads(table):
    assert "child 0" in finish(start(FORKED, table))


FITTED_IN_A_CHILD = """
import numpy as np, pandas as pd, polars as pl, minrisk as mr
X = pd.DataFrame({"colour": ["red", "blue", "blue"] * 40, "price": ["$1.50", "$2.25"] * 60, "y": [0, 1] * 60})
tables = X.drop(columns="price"), pl.DataFrame(X).drop("price"), X
for table in tables:
    mr.NaiveBayes().fit(table, "y")
if (child := os.fork()) == 0:
    signal.alarm(60)
    for table in tables:
        try:
            print(mr.evaluate(mr.NaiveBayes(), table, "y", cv=2) and "evaluated", flush=True)
        except mr.InputError as error:
            print(error, flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, processes are spawned")
def test_a_forked_child_fits_on_strings_or_says_why_not():
    first, second, third, *_ = finish(start(FITTED_IN_A_CHILD)).splitlines()
    assert first == second == "evaluated" and "forked" in third and "spawn" in third


def test_an_install_with_nowhere_to_cache_still_predicts(model, tmp_path):
    # Root ignores permissions, so files stand where the cache folders would be made.
    site, blocked = tmp_path / "site", tmp_path / "blocked"
    shutil.copytree(Path(mr.__file__).parent, site / "minrisk", ignore=shutil.ignore_patterns("__pycache__"))
    for path in [blocked, *(init.with_name("__pycache__") for init in site.rglob("__init__.py"))]:
        path.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = os.environ | homes | {"PYTHONPATH": str(site)}
    code = f"import minrisk; assert minrisk.__file__.startswith({str(site)!r}){MAIN}"
    process = start(code, "decide", model, "rows.csv", "-o", "out.csv", env=environment)
    message = finish(process)
    assert process.returncode == 0, message
    expected = mr.load(model).predict_proba(pl.read_csv("rows.csv"))[:, 0]
    np.testing.assert_allclose(pl.read_csv("out.csv")["p_a"], expected, atol=1e-4)


def test_a_missing_extra_says_how_to_install_it():
    code = "import dask.array as da, minrisk as mr; sys.modules['dask.dataframe'] = None\n"
    process = start(code + "mr.NaiveBayes().fit(da.ones((2, 1)), [0, 1])")
    assert 'pip install ".[dask]"' in finish(process) and process.returncode > 0
