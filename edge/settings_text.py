"""Settings in words, read off their classes: what each allows, and the commented file."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeGuard

from msgspec import inspect, structs

from edge.settings_base import Table


class Setting(NamedTuple):
    """One key of a table."""

    type: Any  # the annotation, with its bounds
    default: object

    @property
    def description(self) -> str:
        info = inspect.type_info(self.type)
        schema = info.extra_json_schema if isinstance(info, inspect.Metadata) else None
        return str((schema or {}).get("description", ""))

    @property
    def choices(self) -> tuple[object, ...]:
        return tuple(_choices(inspect.type_info(self.type)))

    @property
    def allowed(self) -> str:
        """Completes "The key must be ...". `Meta(extra={"allowed": ...})` words it for a pattern."""
        return _allowed(inspect.type_info(self.type))


def settings_of(table: type[Table]) -> dict[str, Setting]:
    fields = structs.fields(table)
    return {field.name: Setting(field.type, field.default) for field in fields if not _is_table(field.type)}


def tables_of(table: type[Table]) -> dict[str, type[Table]]:
    return {field.name: field.type for field in structs.fields(table) if _is_table(field.type)}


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
        yield f"{'' if changed else '#'}{key} = {_toml(value)}".rstrip()
    for key in tables_of(type(table)):
        yield "\n"
        yield from _lines(getattr(table, key), f"{prefix}{key}.")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 100, initial_indent="# ", subsequent_indent="# ")


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too. TOML has no null, so an unset key has no value to show."""
    return "" if value is None else json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _is_table(annotation: object) -> TypeGuard[type[Table]]:
    return isinstance(annotation, type) and issubclass(annotation, Table)


def _choices(info: inspect.Type) -> Iterator[object]:
    match info:
        case inspect.Metadata():
            yield from _choices(info.type)
        case inspect.UnionType():
            for member in info.types:
                yield from _choices(member)
        case inspect.CollectionType():
            yield from _choices(info.item_type)
        case inspect.LiteralType():
            yield from info.values


def _allowed(info: inspect.Type) -> str:
    match info:
        case inspect.Metadata():
            return str((info.extra or {}).get("allowed") or _allowed(info.type))
        case inspect.UnionType():
            return " or ".join(_allowed(member) for member in info.types if not isinstance(member, inspect.NoneType))
        case inspect.LiteralType():
            *others, last = map(_toml, info.values)
            return f"{', '.join(others)} or {last}" if others else last
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType() | inspect.FloatType():
            bounds = {"from": info.ge, "above": info.gt, "to": info.le, "below": info.lt}
            bounds["in steps of"] = info.multiple_of
            kind = "a whole number" if isinstance(info, inspect.IntType) else "a number"
            return " ".join([kind, *(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)])
        case inspect.CollectionType():
            return f"a [list], each item {_allowed(info.item_type)}"
        case inspect.TupleType():
            return f"a [list] of {len(info.item_types)}, each {_allowed(info.item_types[0])}"
        case _:
            return "text in quotes"
