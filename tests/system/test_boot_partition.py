import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.settings.loader import Settings, load_settings
from edge.settings.outputs import GpioSettings, PwmSettings, SerialSettings
from edge.system.boot_config import BEGIN, needed_lines, with_block, without_block
from edge.web.certificate import fingerprint
from tests.support.pi import CMDLINE, CONFIG, FSTAB, make_card

PINS = Settings(gpio=GpioSettings(left=5, valid=17, button=4, active_low=("left",)))


@pytest.fixture
def card(tmp_path):
    return make_card(tmp_path)


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        (Settings(), []),
        (PINS, ["gpio=5=ip,pu", "gpio=17=ip,pd"]),
        (Settings(pwm=PwmSettings(y=19)), ["dtoverlay=pwm,pin=19,func=2", "dtparam=audio=off"]),
        (
            Settings(pwm=PwmSettings(x=13, y=18)),
            ["dtoverlay=pwm-2chan,pin=18,func=2,pin2=13,func2=4", "dtparam=audio=off"],
        ),
        (Settings(serial=SerialSettings(port="/dev/ttyUSB0")), []),
        (Settings(serial=SerialSettings(port="/dev/serial0")), ["enable_uart=1", "[pi5]", "dtparam=uart0=on", "[all]"]),
    ],
)
def test_each_output_gets_the_lines_that_it_needs(settings, lines):
    assert needed_lines(settings) == ["[all]", "dtparam=strict_gpiod", *lines]


@given(st.lists(st.sampled_from(["a=1", "", "[pi4]", "# é", BEGIN])), st.sampled_from(["\n", "\r\n"]))
def test_no_line_of_the_users_is_ever_lost(lines, newline):
    config = "".join(line + newline for line in lines)
    once = with_block(config, Settings())
    assert with_block(once, Settings()) == once
    assert with_block(once + "late=1\n", PINS) == with_block(config, PINS) + "late=1\n"
    assert without_block(once) == config


def test_the_block_begins_on_a_line_of_its_own():
    assert with_block("a=1", Settings()).startswith(f"a=1\n{BEGIN}\n")


def test_installing_makes_settings_but_no_password(card, tmp_path):
    card.install()
    settings = load_settings(card.settings)
    assert (settings.mqtt.url, settings.web.listen) == ("mqtt://127.0.0.1:1883", "0.0.0.0:8080")
    assert not settings.gpio.pins() and not settings.pwm.pins()
    assert "dtparam=strict_gpiod" in card.config.read_text() and card.reboot_flag.exists()
    assert not card.page.exists() and not list((tmp_path / "var/lib/skintrack").iterdir())


def test_installing_again_keeps_the_settings_and_odd_bytes(card):
    card.settings.write_text("[gpio]\nvalid = 17\n")
    card.config.write_bytes(b"\xef\xbb\xbf# caf\xe9\r\n")
    card.install()
    assert card.settings.read_text() == "[gpio]\nvalid = 17\n"
    config = card.config.read_bytes()
    assert config.startswith(b"\xef\xbb\xbf# caf\xe9\r\n# skintrack") and b"gpio=17=ip,pd\r\n" in config


def test_an_ordinary_start_writes_nothing(card):
    card.install()
    card.reboot_flag.unlink()
    card.update(None)
    before = {path: path.stat().st_ino for path in card.config.parent.iterdir()}
    card.update(None)
    assert {path: path.stat().st_ino for path in card.config.parent.iterdir()} == before
    assert not card.error.exists() and not card.reboot_flag.exists()


def test_a_failure_is_shown_on_the_card_and_the_led_until_it_is_mended(card, tmp_path):
    led = tmp_path / "sys/class/leds/ACT"
    card.install()
    card.reboot_flag.unlink()
    config = card.config.read_text()
    card.settings.write_text("[pwm]\nx = 12\ny = 11\n")
    for _ in range(2):
        card.update("pwm.y must be 12, 13, 18 or 19")
    assert card.error.read_text().startswith("pwm.y must be")
    assert [(led / name).read_text() for name in ("trigger", "delay_on", "delay_off")] == ["timer", "100", "100"]
    assert card.config.read_text() == config
    card.settings.write_text("")
    card.update(None)
    assert not card.error.exists()
    assert (led / "trigger").read_text() == "mmc0"


def test_the_headers_port_is_taken_from_the_console_and_a_reboot_is_asked_for(card):
    card.install()
    assert card.cmdline.read_text() == CMDLINE
    card.reboot_flag.unlink()
    card.settings.write_text('[serial]\nport = "/dev/serial0"\n')
    card.update(None)
    assert card.cmdline.read_text() == CMDLINE.removeprefix("console=serial0,115200 ")
    assert "next boot" in card.error.read_text()


def test_the_pages_note_follows_the_settings(card, tmp_path):
    card.install()
    card.update(None)
    secret = (tmp_path / "var/lib/skintrack/page-password.txt").read_text()
    note = card.page.read_text()
    assert "Address:  https://" in note and f".local:8080/\nPassword: {secret}" in note
    assert note.endswith(f"(SHA-256): {fingerprint(tmp_path / 'var/lib/skintrack')}\n")
    assert card.page.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("listen", "address"),
    [
        (" HTTP://0.0.0.0:81/", "https://chair.local:81/"),
        ("[::]:81", "https://chair.local:81/"),
        ("192.0.2.1:81", "https://192.0.2.1:81/"),
        *((listen, None) for listen in ("", "8080", ":8080", "127.0.0.1:8080", "LocalHost:8080", "[::1]:8080")),
    ],
)
def test_the_note_has_the_address_that_is_served_and_there_is_none_for_loopback(card, monkeypatch, listen, address):
    monkeypatch.setattr("socket.gethostname", lambda: "chair.home.arpa")
    card.page.write_text("an older note")
    card.settings.write_text(f'[web]\nlisten = "{listen}"\n')
    card.update(None)
    assert f"Address:  {address}\n" in card.page.read_text() if address else not card.page.exists()


def test_the_card_is_mounted_for_the_services_group_alone(card, tmp_path):
    for _ in range(2):
        card.install()
    group = (tmp_path / "var/lib/skintrack").stat().st_gid
    assert card.fstab.read_text() == FSTAB.replace("defaults", f"defaults,gid={group},fmask=0027,x-skintrack")


def test_the_password_stays_off_a_card_that_every_account_can_read(card, tmp_path, monkeypatch):
    written = []

    def as_on_fat(path, content, mode):
        written.append(content)
        path.write_bytes(content)
        path.chmod(0o755)

    card.install()
    monkeypatch.setattr("edge.system.boot_partition.replace_file", as_on_fat)
    card.update(None)
    assert "Password: not shown" in card.page.read_text()
    assert (tmp_path / "var/lib/skintrack/page-password.txt").read_bytes().strip() not in b"".join(written)


def test_the_password_is_read_as_the_owner_of_the_state_folder(card, tmp_path, monkeypatch):
    switches = []
    monkeypatch.setattr(os, "geteuid", lambda: "root")
    monkeypatch.setattr(os, "seteuid", switches.append)
    monkeypatch.setattr("edge.system.boot_partition.password", lambda *_: switches.append("read"))
    card.install()
    card.update(None)
    assert switches == [tmp_path.stat().st_uid, "read", "root"]


def test_a_card_that_cannot_be_written_still_blinks(card, tmp_path, monkeypatch):
    def read_only(path, content, mode):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("edge.system.boot_partition.replace_file", read_only)
    with pytest.raises(OSError, match="Read-only"):
        card.update("broken")
    assert card.config.read_text() == CONFIG
    assert (tmp_path / "sys/class/leds/ACT/trigger").read_text() == "timer"


def test_removing_leaves_only_the_settings(card):
    card.install()
    card.update("broken")
    card.remove()
    assert (card.config.read_text(), card.fstab.read_text()) == (CONFIG, FSTAB)
    assert {path.name for path in card.config.parent.iterdir()} == {"config.txt", "cmdline.txt", "skintrack.toml"}
