"""The settings: one TOML file in which everything is optional, read as Notepad and TextEdit save it."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from edge.errors import SettingsError
from edge.outputs.settings import GpioSettings, MqttSettings, PwmSettings, SerialSettings, check_pins
from edge.places import settings_file
from edge.service.settings import RecordSettings
from edge.settings_base import Table
from edge.settings_text import Setting, settings_of, tables_of
from edge.sources.settings import CameraSettings
from edge.steering.settings import SteeringSettings
from edge.tracking.settings import TrackingSettings
from edge.web.settings import WebSettings

MAX_BYTES = 1 << 16
_BOOLEAN = re.compile(r"^([ \t]*[\w.]+[ \t]*=[ \t]*)(true|false)\b", re.IGNORECASE | re.MULTILINE)
#: What a line that is not TOML most likely suffers from.
_SLIPS = (
    (r"[\u2018\u2019\u201c\u201d\u201e]", 'it has curly quotes: turn off smart quotes and type " again'),
    (r"[^\S \t]|[\u200b\ufeff]", "it has a no-break space or another invisible character: type the line again"),
    (r'=\s*".*\\', "it has a backslash: put the text between 'single quotes'"),
    (r"^\s*```", "it is a code fence, pasted from a page: remove it"),
    (r"=\s*$", "it has no value after the ="),
    (r"=\s*-?\d+,\d", "it has a decimal comma: use a point"),
    (r"=\s*(?!true\b|false\b)[A-Za-z/]", 'text goes between "quotes", and yes and no are true and false'),
)
T = TypeVar("T", bound=Table)


class Settings(Table, frozen=True):
    """Settings for skintrack. Everything is optional: to change a setting, remove the # before it."""

    version: Annotated[Literal[1], Meta(description="Of this file's format.")] = 1
    source: Annotated[str, Meta(min_length=1, description='"camera", "demo" or the path of a clip.')] = "camera"
    camera: CameraSettings = CameraSettings()
    tracking: TrackingSettings = TrackingSettings()
    steering: SteeringSettings = SteeringSettings()
    mqtt: MqttSettings = MqttSettings()
    gpio: GpioSettings = GpioSettings()
    pwm: PwmSettings = PwmSettings()
    serial: SerialSettings = SerialSettings()
    web: WebSettings = WebSettings()
    record: RecordSettings = RecordSettings()

    def __post_init__(self) -> None:
        check_pins(self.gpio, self.pwm, self.serial)


def load_settings(path: str | Path | None = None) -> Settings:
    """The settings in `path`; without one, those in `edge.places.settings_file()`, or else the defaults."""
    if not (path := path or settings_file()):
        return Settings()
    try:
        with Path(path).open("rb") as file:
            return _build(Settings, _parse(_decode(file.read(MAX_BYTES + 1))), "")
    except OSError as error:
        raise SettingsError(f"cannot read the settings in {path}: {error.strerror}") from error
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error


def _decode(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise SettingsError(f"a settings file has at most {MAX_BYTES // 1024} KiB")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content:
        raise SettingsError('it is saved as UTF-16 ("Unicode") or is not text: save it as UTF-8')
    if content.startswith(rb"{\rtf"):
        raise SettingsError("it is saved as rich text: in TextEdit choose Format, Make Plain Text")
    try:
        return re.sub(r"\r+\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SettingsError(f"line {line} is not UTF-8: save the file as UTF-8") from error


def _parse(text: str) -> dict[str, Any]:
    text = _BOOLEAN.sub(lambda match: match[1] + match[2].lower(), text)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise SettingsError("its brackets are nested too deeply") from error
    except ValueError as error:
        # The line itself is never quoted, since it may hold a password.
        lines = text.split("\n")
        # tomllib blames the end of the file for a 'quote that is never closed.
        unclosed = (number for number, line in enumerate(lines, 1) if re.fullmatch(r"[^#']*=\s*'[^']*", line))
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else next(unclosed, len(lines))
        if re.match("Cannot (overwrite|declare)", str(error)):
            raise SettingsError(f"line {number} repeats an earlier setting or table: keep one of them") from error
        slip = next((cure for sign, cure in _SLIPS if re.search(sign, lines[number - 1])), error)
        raise SettingsError(f"line {number} cannot be read: {slip}") from error


def _build(table: type[T], written: dict[str, Any], prefix: str) -> T:
    """Check each key by itself, so that a refusal can name it and say what it allows."""
    settings, tables = settings_of(table), tables_of(table)
    values: dict[str, Any] = {}
    for spelling, value in written.items():
        key = spelling.lower().replace("-", "_")
        if key in values:
            raise SettingsError(f"{prefix}{key} is set twice, in different spellings")
        if key in settings:
            values[key] = _convert(settings[key], value, prefix + key)
        elif key not in tables:
            known = ", ".join([*settings, *(f"[{name}]" for name in tables)])
            raise SettingsError(f"unknown key {prefix}{spelling}{_home(key)}; the keys here are {known}")
        elif isinstance(value, dict):
            values[key] = _build(tables[key], value, f"{prefix}{key}.")
        else:
            raise SettingsError(f"{key} is a table: write [{key}] on a line of its own, with its keys below")
    try:
        return table(**values)
    except ValueError as error:
        raise SettingsError(f"[{prefix.rstrip('.')}]: {error}") from error


def _convert(setting: Setting, value: object, key: str) -> object:
    choices = {str(choice): choice for choice in setting.choices}

    def spelt(item: object) -> object:
        return choices.get(item.strip().lower(), item) if isinstance(item, str) else item

    value = list(map(spelt, value)) if isinstance(value, list) else spelt(value)
    try:
        return msgspec.convert(value, setting.type)
    except msgspec.ValidationError as error:
        quoted = isinstance(value, str) and not isinstance(setting.default, str | tuple)
        hint = "; is this file from a later release?" if key == "version" else ", without quotes" * quoted
        raise SettingsError(f"{key} must be {setting.allowed}{hint}") from error


def _home(key: str) -> str:
    """Where a key belongs, since a line added at the file's end falls into the last table."""
    homes = [f"under [{name}]" for name, table in tables_of(Settings).items() if key in settings_of(table)]
    if key in settings_of(Settings):
        homes.append("at the top, before any [table]")
    return f" (it belongs {' or '.join(homes)})" if homes else ""
