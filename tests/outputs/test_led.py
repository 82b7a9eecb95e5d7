from itertools import groupby

import pytest

from edge.outputs.led import Blinker, Buzzer
from edge.steering.report import STEPS


@pytest.mark.parametrize("turn", [1 / 30, 0.1])
def test_calibration_step_n_is_n_blinks_and_a_pause(turn):
    blinker, now = Blinker(), 12.3
    for count, step in enumerate(STEPS, start=1):
        lit = [blinker.lit(step, False, now + each * turn) for each in range(round(3 / turn))]
        now += 3
        runs = [(on, len(list(run)) * turn) for on, run in groupby(lit)]
        pause = next(index for index, (on, seconds) in enumerate(runs) if not on and seconds > 0.7)
        assert sum(on for on, _ in runs[:pause]) == count


def blinks(signal, link_down=False):
    """Six seconds, a character for each eighth."""
    blinker = Blinker()
    blinker.lit(signal, False, 0)
    return "".join(".#"[blinker.lit(signal, link_down, (tick + 0.5) / 8)] for tick in range(48))


def test_each_mode_looks_different_with_the_link_up_or_down():
    signals = "searching", "uncalibrated", "ready", "paused", "driving", "reverse"
    looks = [blinks(signal, link_down) for signal in signals for link_down in (False, True)]
    assert len({*looks, blinks("fault")}) == 13
    assert blinks("driving", link_down=True)[:25] == ".#.#.#.#.################"


def test_a_link_that_is_down_does_not_disturb_a_calibration():
    assert blinks("left", link_down=True) == blinks("left")


@pytest.mark.parametrize(
    ("before", "after", "sound"),
    [
        (("ready", "disarmed"), ("paused", "paused"), "#.#............."),
        (("paused", "paused"), ("driving", "driving"), "#..............."),
        (("driving", "driving"), ("reverse", "driving"), "#.......#......."),
        (("reverse", "driving"), ("fault", "disarmed"), "######.........."),
        (("paused", "paused"), ("confirm", "paused"), "#.#.#..........."),
        (("returning", "disarmed"), ("right", "disarmed"), "#..#..#........."),
        (("ready", "disarmed"), ("searching", "disarmed"), "................"),
        (("left", "disarmed"), ("holding", "disarmed"), "................"),
    ],
)
def test_the_buzzer_sounds_each_change_of_mode(before, after, sound):
    buzzer = Buzzer()
    buzzer.sounding(*before, -5)
    assert "".join(".#"[buzzer.sounding(*after, tick / 8)] for tick in range(16)) == sound
