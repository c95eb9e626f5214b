"""The cache of compiled kernels, on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minrisk

PROGRAM = """
import numpy as np
from minrisk.compute.probe import logarithm
print(round(logarithm(4.0), 3))
"""
PROBE = """
from minrisk.compute.elementary import log
from minrisk.compute.jit import kernel

@kernel
def logarithm(x):
    return log(x)
"""


@pytest.fixture
def package(tmp_path):
    shutil.copytree(
        Path(minrisk.__file__).parent, tmp_path / "minrisk", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "minrisk/compute/probe.py").write_text(PROBE)
    return tmp_path / "minrisk"


def run(package, before=""):
    settings = os.environ | {
        "PYTHONPATH": str(package.parent),
        "NUMBA_CACHE_DIR": str(package.parent / "cache"),
    }
    done = subprocess.run(
        [sys.executable, "-B", "-c", before + PROGRAM], env=settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return float(done.stdout), done.stderr


def test_a_change_to_a_shared_helper_is_compiled_in(package):
    assert "compiling" in run(package)[1]
    assert run(package) == (1.386, "")
    helper = package / "compute/elementary.py"
    helper.write_text(helper.read_text().replace("float(np.log(2))", "1.0"))
    assert run(package)[0] == 2


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_mended(package, suffix):
    run(package)
    (file,) = package.parent.rglob(f"*.{suffix}")
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 3] + bytes(40) + content[len(content) // 3 + 40 :])
    assert run(package)[0] == 1.386
    assert run(package) == (1.386, "")


def test_a_full_disk_costs_only_time_and_is_said(package):
    pytest.importorskip("resource")
    value, said = run(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))")
    assert value == 1.386 and "cannot be saved" in said and "Later runs" not in said
