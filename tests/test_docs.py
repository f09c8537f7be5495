"""Every command in the manual is run, and must print what the manual shows.

With GDCLI_UPDATE_DOCS=1 the outputs, the pictures and the reference are rewritten instead.
"""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gdcli.cli.app import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
UPDATE = os.environ.get("GDCLI_UPDATE_DOCS")
BLOCK = re.compile(r"^```console( noisy)?\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
NUMBER = re.compile(r"-?\d[\d,]*\.?\d*(?:e[-+]\d+)?")


def output_of(command):
    done = subprocess.run(["bash", "-c", f"exec 2>&1; {command}"], stdout=subprocess.PIPE)
    return done.stdout.decode()


def words(text):
    return re.sub("─+", "─", NUMBER.sub("0", text)).split()


def numbers(text):
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


@pytest.fixture(autouse=True)
def examples(in_empty_folder):
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_print_what_is_shown(page):
    def check(match, is_noisy):
        command, shown = match.groups()
        printed = output_of(command)
        if not UPDATE:
            assert words(printed) == words(shown), command
            # The last digits depend on the processor.
            assert is_noisy or numbers(printed) == pytest.approx(numbers(shown), abs=1e-7), command
        return f"$ {command}\n{printed}"

    text = page.read_text("utf-8")
    updated = BLOCK.sub(
        lambda block: COMMAND.sub(lambda m: check(m, block[1]), block[0][:-3]) + "```", text
    )
    for name in re.findall(r"images/([\w.]+)", text):
        assert Path(name).exists(), f"No command on this page draws {name}."
        if UPDATE:
            shutil.copy(name, ROOT / "docs" / "images")
    if UPDATE:
        page.write_text(updated, "utf-8")


def test_python_examples():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "the manual", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 5) == (0, True)


def test_reference_covers_every_command():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert re.findall(r"^\$ gdcli (\w+) --help", text, re.M) == list(COMMANDS)


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for path, anchor in re.findall(r"\w`?]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, anchor)


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
