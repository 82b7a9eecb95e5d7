"""The base of each table in the settings, and what each of its keys allows."""

import json
import os
from collections.abc import Iterator
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeGuard

import msgspec
from msgspec import Struct, inspect, structs

from edge.errors import SettingsError


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every field has a default, and an `Annotated[..., Meta(description=...)]` with its bounds.

    The docstring and the descriptions become the comments of the settings file. The class `XSettings` is the table [x].
    Making one checks it, whether its values come from a file or from Python, and raises a `SettingsError`.
    """

    def __post_init__(self) -> None:
        for key, setting in settings_of(type(self)).items():
            if (value := getattr(self, key)) is not setting.default:
                structs.force_setattr(self, key, setting.convert(value))
        for key, table in tables_of(type(self)).items():
            if not isinstance(getattr(self, key), table):
                raise SettingsError(f"{key} must be a {table.__name__}")
        self.check()

    def check(self) -> None:
        """Raise a `SettingsError` for what the keys' types and bounds cannot rule out."""


class Setting(NamedTuple):
    """One key of a table."""

    name: str  # with its table's, as in steering.arm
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

    def convert(self, value: object) -> object:
        """The value in this key's type. A refusal does not repeat it, since it may be a password."""
        try:
            return msgspec.convert(_plain(value), self.type)
        except msgspec.ValidationError:
            message = f"{self.name} must be {self.allowed}"
            if self.name == "version":
                message += "; is this file from a later release?"
            elif isinstance(value, str) and not isinstance(self.default, str | tuple):
                message += ", without quotes"
            raise SettingsError(message) from None


@cache
def settings_of(table: type[Table]) -> dict[str, Setting]:
    name = table.__name__.removesuffix("Settings").lower()
    return {
        field.name: Setting(f"{name}.{field.name}" if name else field.name, field.type, field.default)
        for field in structs.fields(table)
        if not _is_table(field.type)
    }


@cache
def tables_of(table: type[Table]) -> dict[str, type[Table]]:
    return {field.name: field.type for field in structs.fields(table) if _is_table(field.type)}


def to_toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too. TOML has no null, so an unset key has no value to show."""
    return "" if value is None else json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _plain(value: object) -> object:
    """Paths and numpy's numbers, as callers in Python pass them, in the built-in types that msgspec takes."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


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
            *others, last = map(to_toml, info.values)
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
