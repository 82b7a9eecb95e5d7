"""The settings: one TOML file in which everything is optional, read as Notepad and TextEdit save it."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tomli
from msgspec import Meta

from edge.errors import SettingsError
from edge.paths import settings_file
from edge.settings.base import Setting, Table, settings_of, tables_of
from edge.settings.camera import CameraSettings
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings, check_pins
from edge.settings.record import RecordSettings
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.settings.web import WebSettings

MAX_BYTES = 1 << 16  # ten times the file with every key explained; a larger one is another kind of file
_BOOLEAN = re.compile(r"^([ \t]*[\w.]+[ \t]*=[ \t]*)(true|false)\b", re.IGNORECASE | re.MULTILINE)
#: Advice for a line that is not TOML: the first entry whose pattern is found in it.
_ADVICE = (
    (r"\x00", "it is not plain text: save the file as UTF-8"),
    (r"^\{\\rtf", "it is rich text: in TextEdit choose Format, Make Plain Text"),
    (r"[\u2018\u2019\u201c\u201d\u201e]", 'it has curly quotes: turn off smart quotes and type " again'),
    (r"[^\S \t]|[\u200b\ufeff]", "it has a no-break space or another invisible character: type the line again"),
    (r'^[^=]*=\s*".*\\', "it has a backslash: put the text between 'single quotes'"),
    (r"^\s*```", "it is a code fence, pasted from a page: remove it"),
    (r"^[^=]*=\s*$", "it has no value after the ="),
    (r"^[^=]*=\s*-?\d+,\d", "it has a decimal comma: use a point"),
    (r"^[^=]*=\s*(?!true\b|false\b)[A-Za-z/]", 'text goes between "quotes", and yes and no are true and false'),
)
T = TypeVar("T", bound=Table)


class Settings(Table, frozen=True):
    """Settings for skintrack. Everything is optional: to change a setting, remove the # before it."""

    version: Annotated[Literal[1], Meta(description="Of this file's format.")] = 1
    source: Annotated[
        str,
        Meta(
            min_length=1, description='"camera" (a Pi camera), "webcam", "/dev/videoN", "demo", or the path of a clip.'
        ),
    ] = "camera"
    camera: CameraSettings = CameraSettings()
    tracking: TrackingSettings = TrackingSettings()
    steering: SteeringSettings = SteeringSettings()
    mqtt: MqttSettings = MqttSettings()
    gpio: GpioSettings = GpioSettings()
    pwm: PwmSettings = PwmSettings()
    serial: SerialSettings = SerialSettings()
    web: WebSettings = WebSettings()
    record: RecordSettings = RecordSettings()

    def check(self) -> None:
        check_pins(self.gpio, self.pwm, self.serial)


def load_settings(path: str | Path | None = None) -> Settings:
    """The settings in `path`; without one, those in `edge.paths.settings_file()`, or else the defaults."""
    if not (path := path or settings_file()):
        return Settings()
    try:
        with Path(path).open("rb") as file:
            return _build(Settings, _parse(file.read(MAX_BYTES + 1)), "")
    except OSError as error:
        raise SettingsError(f"cannot read the settings in {path}: {error.strerror}") from error
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error


def _parse(content: bytes) -> dict[str, Any]:
    """A refusal gives the line's number but never its text, which may hold a password."""
    if len(content) > MAX_BYTES:
        raise SettingsError(f"a settings file has at most {MAX_BYTES // 1024} KiB")
    try:
        text = re.sub(r"\r+\n?", "\n", content.decode("utf-8-sig"))
        return tomli.loads(_BOOLEAN.sub(lambda match: match[1] + match[2].lower(), text))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SettingsError(f"line {line} is not UTF-8: save the file as UTF-8") from error
    except tomli.TOMLDecodeError as error:
        raise SettingsError(_explain(error)) from error
    except (RecursionError, ValueError) as error:
        raise SettingsError("its brackets are nested too deeply, or a number has too many digits") from error


def _explain(error: tomli.TOMLDecodeError) -> str:
    lines, number = error.doc.split("\n"), error.lineno
    if error.pos == len(error.doc):  # where the search for the end of a 'quote stops
        number = next((n for n, line in enumerate(lines, 1) if re.fullmatch(r"[^#']*=\s*'[^']*", line)), number)
    cause = next((advice for pattern, advice in _ADVICE if re.search(pattern, lines[number - 1])), error.msg)
    return f"line {number} cannot be read: {cause}"


def _build(table: type[T], written: dict[str, Any], prefix: str) -> T:
    """The table for keys in any letter case. They are checked in the file's order, so `version` comes first."""
    settings, tables = settings_of(table), tables_of(table)
    values: dict[str, Any] = {}
    for spelling, value in written.items():
        key = spelling.lower().replace("-", "_")
        if key in values:
            raise SettingsError(f"{prefix}{key} is set twice, in different spellings")
        if key in settings:
            values[key] = _convert(settings[key], value)
        elif key not in tables:
            known = ", ".join([*settings, *(f"[{name}]" for name in tables)])
            raise SettingsError(f"unknown key {prefix}{spelling}{_home(key)}; the keys here are {known}")
        elif isinstance(value, dict):
            values[key] = _build(tables[key], value, f"{prefix}{key}.")
        else:
            raise SettingsError(f"{key} is a table: write [{key}] on a line of its own, with its keys below")
    return table(**values)


def _convert(setting: Setting, value: object) -> object:
    """The key's value, with its choices taken in any letter case."""
    choices = {str(choice): choice for choice in setting.choices}

    def spelt(item: object) -> object:
        return choices.get(item.strip().lower(), item) if isinstance(item, str) else item

    return setting.convert(list(map(spelt, value)) if isinstance(value, list) else spelt(value))


def _home(key: str) -> str:
    """Where a key belongs, since a line added at the file's end falls into the last table."""
    homes = [f"under [{name}]" for name, table in tables_of(Settings).items() if key in settings_of(table)]
    if key in settings_of(Settings):
        homes.append("at the top, before any [table]")
    return f" (it belongs {' or '.join(homes)})" if homes else ""
