"""The docs' Python examples run, their links lead somewhere, and the reference names everything public."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

import minrisk as mr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_COMMANDS = "README", "guide", "production", "quantities", "unknown", "tutorial", "tutorial-zh"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def scratch(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, scratch):
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    assert namespace["mr"] is mr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem in WITH_COMMANDS], ids=lambda page: page.name
)
def test_commands_run(page, scratch, run):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [
        shlex.split(line.split("minrisk ", 1)[1]) for line in lines if re.match("(uv run )?minrisk ", line)
    ]
    assert commands
    for arguments in commands:
        assert run(*arguments).code == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference" / "python.md").read_text("utf-8")
    methods = [name for name in vars(mr.NaiveBayes.__mro__[1]) if not name.startswith(("_", "set_"))]
    assert [name for name in [*mr.__all__, *methods] if not re.search(rf"\b{name}\b", reference)] == []
    assert all(getattr(mr, name).__doc__ for name in mr.__all__)
