"""Peak memory of `minrisk fit` and `decide` on simulated CSV files (Linux).

uv run benchmarks/memory.py 0.2 2     # sizes in GB
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WRITE = """
import sys, polars as pl, simulated
X, y = simulated.mixed(100_000, 15, 2)
rows = X.with_columns(pl.selectors.float().round(4), y=y)
with open(sys.argv[1], "wb") as file:
    while file.tell() < float(sys.argv[2]) * 1e9:
        rows.write_csv(file, include_header=file.tell() == 0)
"""


def measured(*arguments):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "minrisk", *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"minrisk {arguments[0]} failed")
    return f"{usage.ru_maxrss / 1000:.0f} MB, {time.perf_counter() - start:.0f} s"


print("| CSV | Model | fit | decide |\n|---|---|---|---|")
for gigabytes in sys.argv[1:] or ["0.2", "2"]:
    with tempfile.TemporaryDirectory() as folder:
        data, model, out = (Path(folder, name) for name in ("data.csv", "model", "out.csv"))
        # In a process of its own, since a child's peak starts at its parent's size.
        subprocess.run([sys.executable, "-c", WRITE, data, gigabytes], cwd=Path(__file__).parent, check=True)
        for kind in "naive", "auto":
            fit = measured("fit", data, "--target", "y", "--model", kind, "-o", model)
            print(
                f"| {gigabytes} GB | {kind} | {fit} | {measured('decide', model, data, '-o', out)} |",
                flush=True,
            )
