"""The commented settings file, read off the tables' classes."""

import textwrap
from collections.abc import Iterator

from edge.settings.base import Table, settings_of, tables_of, to_toml


def render(settings: Table) -> str:
    """The settings file for these settings. A key that has its default is commented out."""
    return "\n".join(_lines(settings, "")) + "\n"


def _lines(table: Table, prefix: str) -> Iterator[str]:
    yield from _comment(type(table).__doc__ or "")
    if prefix:
        yield f"[{prefix.rstrip('.')}]"
    for key, setting in settings_of(type(table)).items():
        value = getattr(table, key)
        yield ""
        obvious = setting.allowed in ("text in quotes", "true or false") or len(setting.choices) == 1
        yield from _comment(setting.description + ("" if obvious else f" ({setting.allowed})"))
        changed = value != setting.default or key == "version"
        yield f"{'' if changed else '#'}{key} = {to_toml(value)}".rstrip()
    for key in tables_of(type(table)):
        yield "\n"
        yield from _lines(getattr(table, key), f"{prefix}{key}.")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 100, initial_indent="# ", subsequent_indent="# ")
