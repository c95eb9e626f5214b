"""The docs' Python examples run, their links lead somewhere, and the reference names everything public."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

import minrisk as mr

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(MANUAL.rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        shlex.split(line.split("minrisk ", 1)[1]) for line in lines if re.match("(uv run )?minrisk ", line)
    ]


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def scratch(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name_of)
def test_python_examples_run(page, scratch):
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    assert namespace["mr"] is mr


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name_of)
def test_commands_run(page, scratch, run):
    for arguments in commands(page):
        assert run(*arguments).code == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_index_lists_every_page():
    index = MANUAL / "README.md"
    assert set(MANUAL.rglob("*.md")) - {file for file, _ in links(index)} == {index}


def test_the_reference_names_everything_public():
    reference = (MANUAL / "reference" / "python.md").read_text("utf-8")
    methods = [name for name in vars(mr.NaiveBayes.__mro__[1]) if not name.startswith(("_", "set_"))]
    assert [name for name in [*mr.__all__, *methods] if not re.search(rf"\b{name}\b", reference)] == []
    assert all(getattr(mr, name).__doc__ for name in mr.__all__)
