import pytest

from edge.errors import SettingsError
from edge.outputs.hub import wired
from edge.settings.address import Address, parse_address
from edge.settings.loader import load_settings
from edge.settings.outputs import GpioSettings, PwmSettings, SerialSettings
from tests.support.wiring import open_outputs


def test_nothing_is_driven_unless_it_is_named():
    assert not list(wired(GpioSettings(), PwmSettings(), SerialSettings()))
    with open_outputs() as outputs:
        assert (outputs.health(), outputs.button(), outputs.disarm_request()) == ({}, False, None)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"gpio": GpioSettings(left=5, right=5)}, "gpio.left and gpio.right both use GPIO 5"),
        ({"gpio": GpioSettings(led=17, button=17)}, "gpio.led and gpio.button both use GPIO 17"),
        ({"gpio": GpioSettings(valid=18), "pwm": PwmSettings(x=18)}, "gpio.valid and pwm.x both use GPIO 18"),
        ({"pwm": PwmSettings(x=12, y=12)}, "pwm.x and pwm.y both use GPIO 12"),
        ({"gpio": GpioSettings(back=14), "serial": SerialSettings(port="/dev/serial0")}, "gpio.back and serial.port"),
    ],
)
def test_clashing_pins_are_refused_before_anything_opens(tables, message):
    with pytest.raises(SettingsError, match=message):
        open_outputs(**tables)


def test_only_the_header_uart_takes_pins(tmp_path):
    (tmp_path / "chair").symlink_to(tmp_path / "ttyAMA0")
    assert set(SerialSettings(port=str(tmp_path / "chair")).pins().values()) == {14, 15}
    assert not SerialSettings(port=str(tmp_path / "ttyUSB0")).pins()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gpio]\nleft = 28", "gpio.left must be"),
        ("[gpio]\nforward = 3", "pulls GPIO 3 up"),
        ('[gpio]\nbutton = 2\nbutton_to = "3v3"', "pulls GPIO 2 up"),
        ("[pwm]\nx = 17", "pwm.x must be"),
        ("[pwm]\nservo_us = [2000, 1500, 1000]", "three rising numbers"),
        ('[pwm]\nmode = "duty"\nduty_percent = [45, 50, 55]', "span at least 20"),
        ('[mqtt]\nname = "a/#"', "name must be"),
        ('[mqtt]\nname = "caf\\u00e9"', "letters from a to z"),
        ('[mqtt]\nurl = "mqtt://127.0.0.1"\npassword = "x"', "password needs username"),
        ('[mqtt]\nurl = "mqtt://127.0.0.1"\nca_file = "ca.pem"', "not encrypted"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://pi.local", Address("pi.local", 1883, False, "", "")),
        (" MQTTS://Pi.local/ ", Address("pi.local", 8883, True, "", "")),
        ("mqtt://ann:p%40ss@[::1]:99", Address("::1", 99, False, "ann", "p@ss")),
    ],
)
def test_addresses(url, address):
    assert parse_address(url) == address


@pytest.mark.parametrize(
    "url", ["pi:1883", "http://a:secret@pi", "mqtt://", "mqtt://a:secret@pi:99999", "mqtt://pi:0", "mqtt://pi/topic"]
)
def test_a_bad_address_is_refused_without_showing_its_password(url):
    with pytest.raises(SettingsError, match="mqtt://HOST:PORT") as refusal:
        parse_address(url)
    assert "secret" not in str(refusal.value)
