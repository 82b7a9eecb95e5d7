"""The manual against the code: its links lead somewhere, and its settings and options exist."""

import re
from pathlib import Path

import click
import pytest

from edge.cli import main
from edge.settings.base import settings_of, tables_of
from edge.settings.loader import Settings, load_settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/cards/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_settings_exist(page, tmp_path):
    text, tables = page.read_text(), tables_of(Settings)
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        (tmp_path / "example.toml").write_text(example)
        load_settings(tmp_path / "example.toml")
    for table, key in re.findall(r"`\[?(\w+)(?:\.|\] )(\w+)(?:`| =)", text):
        assert table not in tables or key in settings_of(tables[table]), f"{table}.{key}"


@each_page
def test_options_exist(page):
    context = click.Context(main)
    for names, rest in re.findall(r"(?:^|`|\$ |\| )skintrack ((?:[a-z]+ )+)([^`|#\n]*)", page.read_text(), re.M):
        command = main
        for name in names.split():
            if isinstance(command, click.Group):
                command = command.get_command(context, name) or command
        if command is not main:  # else it is a sentence about skintrack
            known = {option for parameter in command.params for option in parameter.opts}
            assert set(re.findall(r"--[a-z-]+", rest)) <= known, names + rest
