import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=15,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    """Where everything is installed, a skip means that a test has silently stopped running."""
    report = yield
    # scikit-learn's checks skip themselves where they do not apply, as for array libraries.
    is_expected = hasattr(report, "wasxfail") or "-check_" in report.nodeid
    if os.environ.get("MINRISK_TEST_NO_SKIPS") and report.skipped and not is_expected:
        report.outcome, report.longrepr = "failed", f"Unexpected skip: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def run(monkeypatch, capfd):
    """Run `minrisk ARGUMENTS` in this process."""
    from minrisk.cli.app import main

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["minrisk", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run_command
