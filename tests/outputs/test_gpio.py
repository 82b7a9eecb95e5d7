import sys
import types

import pytest
from gpiozero.pins.local import LocalPiFactory
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UnavailableError
from edge.outputs import chips
from edge.outputs.gpio import Gpio
from edge.settings.outputs import GpioSettings
from tests.support.wiring import PINS, update

OPPOSITES = [{PINS["left"], PINS["right"]}, {PINS["forward"], PINS["back"]}]


class Chip(types.ModuleType):
    """The lgpio calls that gpiozero makes, with lgpio's defaults. Unlike mock pins, it sees every passing level."""

    SET_PULL_NONE, SET_PULL_UP, SET_PULL_DOWN = 128, 32, 64
    BOTH_EDGES, RISING_EDGE, FALLING_EDGE = 3, 1, 2

    def __init__(self):
        super().__init__("lgpio")
        self.driven, self.pulls, self.outside, self.history, self.broken = {}, {}, {}, [], set()

    def gpiochip_open(self, number):
        self.number, self.open = number, True
        return 1

    def gpiochip_close(self, handle):
        self.open = False

    def gpio_claim_input(self, handle, pin, flags=0):
        self._check(pin)
        self.driven.pop(pin, None)
        self.pulls[pin] = flags

    def gpio_claim_output(self, handle, pin, level=0):
        self.gpio_write(handle, pin, level)

    def gpio_write(self, handle, pin, level):
        self._check(pin)
        self.driven[pin] = int(level)
        self.history.append(dict(self.driven))

    def gpio_read(self, handle, pin):
        return self.outside.get(pin, self.pulls[pin] == self.SET_PULL_UP)

    def gpio_get_mode(self, handle, pin):
        return 2 if pin in self.driven else self.pulls[pin]

    def gpio_free(self, handle, pin):
        pass

    def _check(self, pin):
        if pin in self.broken:
            raise RuntimeError("GPIO busy")

    def high(self):
        return {key for key, pin in PINS.items() if self.driven.get(pin)}


@pytest.fixture(scope="module")
def installed():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "lgpio", chip := Chip())
        patch.setattr(LocalPiFactory, "_get_revision", lambda self: 0xC04170)  # a Pi 5
        yield chip
    del sys.modules["gpiozero.pins.lgpio"]


@pytest.fixture
def chip(installed):
    installed.__init__()
    return installed


@pytest.fixture
def gpio(chip):
    device = Gpio(GpioSettings(**PINS, button=17, chip=0))
    yield device
    chip.broken.clear()
    device.close()


def test_lines_follow_the_sample(chip, gpio):
    assert chip.driven == dict.fromkeys(PINS.values(), 0)
    gpio.write(update(0, -1, 0.5))
    assert chip.high() == {"left", "forward", "valid", "armed", "heartbeat", "led"}
    gpio.write(update(1, 0.3, -0.3))
    assert chip.high() == {"right", "back", "valid", "armed", "led"}
    gpio.write(update(2, armed=False, led="returning"))
    assert chip.high() == {"valid", "heartbeat"}


def test_a_switch_does_not_chatter_at_its_threshold(chip, gpio):
    closed = []
    for x in (0.29, 0.3, 0.29, 0.23, 0.22, 0.29):
        gpio.write(update(0, x))
        closed.append("right" in chip.high())
    assert closed == [False, True, True, True, False, False]


def test_only_a_fresh_frame_moves_the_heartbeat(chip, gpio):
    levels = []
    for fresh in (True, False, False, True, True):
        gpio.write(update(valid=False, fresh=fresh))
        levels.append(chip.driven[PINS["heartbeat"]])
    gpio.rest()
    assert levels == [1, 1, 1, 0, 1]
    assert chip.high() == {"heartbeat"}


@given(st.lists(st.tuples(st.floats(), st.floats(), st.booleans(), st.booleans()), max_size=12))
def test_opposites_never_meet_and_nothing_closes_unless_armed_and_valid(installed, events):
    installed.__init__()
    gpio = Gpio(GpioSettings(**PINS, chip=0))
    try:
        for x, y, valid, armed in events:
            gpio.write(update(0, x, y, valid=valid, armed=armed))
            assert (valid and armed) or not installed.high() & {"left", "right", "forward", "back"}
    finally:
        gpio.close()
    assert not any(all(levels.get(pin) for pin in pair) for levels in installed.history for pair in OPPOSITES)


def test_an_active_low_line_never_blips_and_stays_off_after_closing(chip):
    gpio = Gpio(GpioSettings(forward=16, active_low=("forward",), chip=4))
    assert chip.history == [{16: 1}]
    gpio.write(update(0, 0, 1))
    assert chip.driven == {16: 0}
    gpio.close()
    assert (chip.driven, set(chip.pulls), chip.number, chip.open) == ({16: 1}, {16}, 4, False)


@pytest.mark.parametrize(("button_to", "down"), [("ground", 0), ("3v3", 1)])
def test_the_button(chip, button_to, down):
    chip.outside[17] = down
    gpio = Gpio(GpioSettings(button=17, button_to=button_to, chip=0))
    stuck_from_the_start = gpio.pressed
    del chip.outside[17]
    gpio.write(update())
    gpio.close()
    assert (stuck_from_the_start, gpio.pressed) == (True, False)


def test_one_failed_pin_does_not_keep_the_others_on(chip, gpio):
    gpio.write(update(0, 1, 1))
    chip.broken.add(PINS["valid"])
    with pytest.raises(RuntimeError):
        gpio.rest()
    assert chip.high() == {"valid", "heartbeat"}


def test_a_busy_pin_is_named_and_the_others_are_still_switched_off(chip):
    chip.broken.add(5)
    chip.driven[6] = 1
    with pytest.raises(UnavailableError, match=r"GPIO 5 for gpio\.left: GPIO busy"):
        Gpio(GpioSettings(left=5, right=6, chip=0))
    assert (chip.driven, chip.open) == ({6: 0}, False)


def test_there_is_no_fallback_to_another_factory(monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    monkeypatch.setitem(sys.modules, "lgpio", None)
    with pytest.raises(UnavailableError, match="python3-lgpio"):
        Gpio(GpioSettings(valid=22, chip=0))


@pytest.mark.parametrize("number", [0, 4])
def test_the_header_chip_is_found_by_its_label(chip, tmp_path, monkeypatch, number):
    for each in range(5):
        label = b"pinctrl-rp1" if each == number else b"gpio-brcmstb@107d508500"
        (tmp_path / f"gpiochip{each}").write_bytes(bytes(32) + label.ljust(36, b"\0"))
    monkeypatch.setattr(chips, "DEVICES", tmp_path)
    monkeypatch.setattr(chips.fcntl, "ioctl", lambda file, request, buffer: file.read())
    Gpio(GpioSettings(valid=22)).close()
    assert chip.number == number
    (tmp_path / f"gpiochip{number}").unlink()
    with pytest.raises(UnavailableError, match="header's GPIO chip"):
        Gpio(GpioSettings(valid=22))
