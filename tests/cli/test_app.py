import re
import subprocess
import sys

import pytest
import typer

import minrisk as mr
from minrisk.cli.app import app

COMMANDS = typer.main.get_command(app).commands


def test_help_lists_the_commands_whole_and_in_order_of_use(run):
    listing = run("--help").out.partition("Commands:")[2].strip().splitlines()
    order = "loss fit decide reasons evaluate score update show export explain rule diagnose estimate curve"
    assert " ".join(line.split()[0] for line in listing) == order
    assert not any(line.endswith("...") for line in listing)


def test_version(run):
    assert run("--version").out == f"minrisk {mr.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_documented_and_no_other(name, examples):
    page = (examples.parent / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    sections = dict(section.split("\n", 1) for section in page.split("\n## ")[1:])
    shared = re.findall(r"\[([\w ]+ flags)\]\(#", sections[name])
    text = "".join(sections[title] for title in [name, *map(str.capitalize, shared)])
    documented = {
        flag
        for line in text.splitlines()
        if line.startswith(("| `", "`--"))
        for flag in re.findall(r"`(?:-\w, )?(--[\w-]+)", line.split(" | ")[0])
    }
    assert documented == {
        flag for option in COMMANDS[name].params for flag in option.opts if flag[:2] == "--"
    }


def test_a_closed_pipe_ends_quietly():
    command = [
        sys.executable,
        "-m",
        "minrisk",
        "diagnose",
        "--prevalence=1%",
        "--sensitivity=.9",
        "--specificity=.9",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_an_interrupt_ends_quietly(run, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("minrisk.storage.model_file.read_any_model", interrupt)
    outcome = run("show", "any.model")
    assert (outcome.code, outcome.err.strip()) == (130, "")


def test_estimate_offers_its_own_flag_for_a_stray_word(run, tmp_path):
    (tmp_path / "a.csv").write_text("x\n" + "".join(f"{i}.5\n" for i in range(30)) + "ask\n")
    message = run("estimate", tmp_path / "a.csv").err
    assert "--family categorical" in message and "--columns" not in message
