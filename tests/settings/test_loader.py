import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import paths
from edge.errors import SettingsError
from edge.settings.base import settings_of, tables_of
from edge.settings.loader import Settings, load_settings
from edge.settings.outputs import GpioSettings, MqttSettings
from edge.settings.printout import render
from edge.settings.steering import SteeringSettings

VERSION_1 = Path(__file__).parents[1] / "fixtures/settings-1.toml"
CLEAN = '[steering]\narm = "auto"\n[gpio]\nleft = 5\nactive_low = ["left"]\n[camera]\nmirror = true\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "s.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(tmp_path / "s.toml")

    return load


def test_version_1_opens():
    settings = load_settings(VERSION_1)
    assert settings.steering == SteeringSettings("button", "down", 0.25, 0.1, 0.5, "/srv/user.json")
    assert (settings.camera.rotation, settings.mqtt.name, settings.gpio.button) == (180, "chair", 26)


def test_an_empty_file_and_the_printed_one_give_the_defaults(load):
    assert load("") == load(render(Settings())) == Settings()


def test_every_printed_key_is_described_and_can_be_uncommented(load):
    text = render(Settings())
    tables = [Settings, *tables_of(Settings).values()]
    assert all(setting.description for table in tables for setting in settings_of(table).values())
    assert len(re.findall(r"^#?\w+ =", text, re.MULTILINE)) == sum(len(settings_of(table)) for table in tables)
    assert load(re.sub(r"^#(\w+ = .)", r"\1", text, flags=re.MULTILINE)) == Settings()


@given(st.text("a é😀\"'\\#=[\n\r\t\0\x7f\u2028"))
def test_any_text_survives_being_printed(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "printed.toml"
    settings = Settings(mqtt=MqttSettings(password=text), gpio=GpioSettings(left=5, active_low=("left",)))
    path.write_text(render(settings), "utf-8")
    assert load_settings(path) == settings


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.title(),
        CLEAN.replace("active_low", "active-low"),
        CLEAN.rstrip() + " # the user\u2019s",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, content):
    assert load(content) == load(CLEAN) != Settings()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8: save the file as UTF-8"),
        (CLEAN.encode("utf-16-le"), "line 1 cannot be read: it is not plain text: save the file as UTF-8"),
        ('\nsource = "é"'.encode("cp1252"), "line 2 is not UTF-8"),
        (b"\xef\xbb\xbf\n\xe9", "line 2 is not UTF-8"),
        ("source = 'demo\n[camera]\n", "line 1 cannot be read"),
        ("a = " + "1" * 5000, "too many digits"),
        (r"{\rtf1\ansi", "rich text"),
        ("\nsource = \u201cdemo\u201d", "line 2 cannot be read: it has curly quotes"),
        ('source = "demo\u201d\n[camera]\n', "line 1 cannot be read: it has curly quotes"),
        ("source = 'demo\u2019\n[camera]\n", "curly quotes"),
        ('source\xa0= "demo"', "no-break space"),
        ("source = demo", 'text goes between "quotes"'),
        (r'source = "C:\Users\a.mp4"', "backslash"),
        ("[steering]\ndead_zone = 0,3", "decimal comma"),
        ("```toml\n[gpio]\n```", "line 1 cannot be read: it is a code fence"),
        ("[gpio]\nleft =", "no value"),
        ("[gpio]\nleft = 5\nleft = 6\n", "line 3 cannot be read: Cannot overwrite a value"),
        ("[gpio]\n[gpio]\n", "line 2 cannot be read: Cannot declare"),
        ("[gpio]\nleft = 5\nLeft = 6", "gpio.left is set twice"),
        ("[steering]\ndeadzone = 0.3", "unknown key steering.deadzone; the keys here are arm, forward, dead_zone"),
        ("[steer]", "unknown key steer; the keys here are version, source, [camera]"),
        ("[record]\nfps = 20", "(it belongs under [camera])"),
        ('[record]\nsource = "demo"', "(it belongs at the top"),
        ("camera = 1", "camera is a table"),
        ('[steering]\narm = "always"', 'steering.arm must be "auto" or "button"'),
        ("[steering]\ndead_zone = 20", "steering.dead_zone must be a number from 0.05 to 0.6"),
        ("[steering]\ndisarm_after = nan", "steering.disarm_after must be a number from 0 to 10"),
        ("[camera]\nrotation = 45", "camera.rotation must be 0, 90, 180 or 270"),
        ('[camera]\nmirror = "no"', "camera.mirror must be true or false, without quotes"),
        ("[gpio]\nleft = true", "gpio.left must be a whole number from 2 to 27"),
        ("[pwm]\nservo_us = [1000]", "pwm.servo_us must be a [list] of 3, each a number from 500 to 2500"),
        ("[gpio]\nleft = 12\n[pwm]\nx = 12", "gpio.left and pwm.x both use GPIO 12"),
        ("version = 2\n[future]", "later release"),
        ("#" * 70000, "at most 64 KiB"),
        ("a = " + "[" * 5000, "nested too deeply"),
        *[(f'[mqtt]\nname = "{name}"', "mqtt.name must be") for name in ("a/b", "+", "#", "", r"a\n")],
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_refusal_names_the_file_and_the_cause_in_one_line(load, content, words):
    with pytest.raises(SettingsError) as refusal:
        load(content)
    assert words in str(refusal.value) and "s.toml: " in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "line", ["password = hunter22", "password = 22", 'pasword = "hunter22"', 'url = "x://a:hunter22@b"']
)
def test_a_refusal_never_repeats_a_password(load, line):
    with pytest.raises(SettingsError) as refusal:
        load(f"[mqtt]\n{line}")
    assert "22" not in str(refusal.value).partition("s.toml")[2]


def test_the_file_is_found_in_order(tmp_path, monkeypatch):
    monkeypatch.delenv("SKINTRACK_CONFIG", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr(paths, "PI_SETTINGS", tmp_path / "skintrack.toml")
    assert load_settings() == Settings()
    (tmp_path / "skintrack").mkdir()
    for name in ("skintrack/skintrack.toml", "skintrack.toml"):
        (tmp_path / name).write_text(f'source = "{name}"')
        assert load_settings().source == name
    monkeypatch.setenv("SKINTRACK_CONFIG", str(tmp_path / "missing"))
    with pytest.raises(SettingsError, match="missing: No such file"):
        load_settings()
