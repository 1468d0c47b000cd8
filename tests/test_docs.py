import re
import subprocess
import sys

import click
import pytest

from helpers import ROOT
from toneburst.daemon.cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links_and_scripts_exist(page):
    text = page.read_text()
    links = [page.parent / it for it in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    scripts = [ROOT / it for it in re.findall(r"benchmarks/\w+\.py", text)]
    assert [str(it) for it in (*links, *scripts) if not it.exists()] == []


@each_page
def test_every_command_and_option_exists(page):
    for line in re.findall(
        r"(?:^|`|sudo )toneburst ([a-z][^`#\n]*)", page.read_text(), re.MULTILINE
    ):
        words, command = line.split(), main
        if words[0] in ("does", "toneburst"):  # prose, and the user's name after sudo -u
            continue
        known = {"--help"}
        while isinstance(command, click.Group) and words and words[0].isalpha():
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
            known |= {name for option in command.params for name in option.opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= known, line


def test_the_readme_lists_every_page():
    assert [it.name for it in PAGES[1:] if f"docs/{it.name}" not in PAGES[0].read_text()] == []


def test_the_station_reference_is_current():
    script = ROOT / "docs" / "station_reference.py"
    generated = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert generated.stdout == (ROOT / "docs" / "station.md").read_text(), "run `make docs`"
