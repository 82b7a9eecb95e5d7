import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UnavailableError
from edge.outputs import chips
from edge.outputs.gpio import LatchedButton, Levels
from edge.outputs.pin_process import DOWN, HELD, PRESSES
from edge.outputs.values import steer_of
from edge.settings.outputs import GpioSettings
from tests.support.wiring import PINS, update

SWITCHES = {"left", "right", "forward", "back"}


def lines_on(levels, sent):
    on = levels.on(sent, steer_of(sent.sample))
    return {key for key, pin in PINS.items() if on >> pin & 1}


@pytest.fixture
def levels():
    return Levels(GpioSettings(**PINS))


def test_lines_follow_the_sample(levels):
    assert lines_on(levels, update(0, -1, 0.5)) == {"left", "forward", "valid", "armed", "heartbeat", "led"}
    assert lines_on(levels, update(1, 0.3, -0.3)) == {"right", "back", "valid", "armed", "led"}
    assert lines_on(levels, update(2, armed=False, led="returning")) == {"valid", "heartbeat", "buzzer"}


def test_a_switch_does_not_chatter_at_its_threshold(levels):
    closed = ["right" in lines_on(levels, update(0, x)) for x in (0.019, 0.02, 0.019, 0.016, 0.014, 0.019)]
    assert closed == [False, True, True, True, False, False]


def test_only_a_fresh_frame_moves_the_heartbeat(levels):
    beats = ["heartbeat" in lines_on(levels, update(valid=False, fresh=fresh)) for fresh in (1, 0, 0, 1, 1)]
    assert beats == [True, True, True, False, True]


@given(st.lists(st.tuples(st.floats(), st.floats(), st.booleans(), st.booleans()), max_size=12))
def test_opposites_never_meet_and_nothing_closes_unless_armed_and_valid(events):
    levels = Levels(GpioSettings(**PINS))
    for x, y, valid, armed in events:
        closed = lines_on(levels, update(0, x, y, valid=valid, armed=armed)) & SWITCHES
        assert (valid and armed) or not closed
        assert not ({"left", "right"} <= closed or {"forward", "back"} <= closed)


def seen(presses, steps):
    """What the loop is told at each of these times, in hundredths of a second, of presses from one time to another."""
    status = [0] * 4
    button, told = LatchedButton(status), []
    for now in steps:
        if begun := [(start, end) for start, end in presses if start <= now]:
            start, end = begun[-1]
            status[PRESSES], status[DOWN], status[HELD] = len(begun), now < end, (min(now, end - 1) - start) / 100
        told.append(button.down(now / 100))
    return "".join(".#"[down] for down in told)


@pytest.mark.parametrize(
    ("presses", "steps", "told"),
    [
        ([(10, 30)], range(0, 60, 10), ".##..."),
        ([(10, 35)], [0, *range(100, 150, 10)], ".###.."),  # wholly within a stall
        ([(10, 11)], [0, *range(100, 150, 10)], ".#...."),  # a glitch stays one
        ([(80, 105)], [0, *range(100, 150, 10)], ".###.."),  # begun in the stall
        ([(10, 30), (150, 175)], [0, *range(200, 250, 10)], ".###.."),
    ],
)
def test_the_loop_sees_a_press_for_as_long_as_it_lasted(presses, steps, told):
    assert seen(presses, steps) == told


@pytest.mark.parametrize("number", [0, 4])
def test_the_header_chip_is_found_by_its_label(tmp_path, monkeypatch, number):
    for each in range(5):
        label = b"pinctrl-rp1" if each == number else b"gpio-brcmstb@107d508500"
        (tmp_path / f"gpiochip{each}").write_bytes(bytes(32) + label.ljust(36, b"\0"))
    monkeypatch.setattr(chips, "DEVICES", tmp_path)
    monkeypatch.setattr(chips.fcntl, "ioctl", lambda file, request, buffer: file.read())
    assert chips.gpio_chip() == number
    (tmp_path / f"gpiochip{number}").unlink()
    with pytest.raises(UnavailableError, match="header's GPIO chip"):
        chips.gpio_chip()
