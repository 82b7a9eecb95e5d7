from itertools import groupby

import pytest

from edge.outputs.led import Blinker, signal_for
from edge.steering.report import STEPS, Progress, Report
from tests.support.wiring import sample


@pytest.mark.parametrize(
    ("seen", "report", "signal"),
    [
        (sample(valid=False, armed=False), Report("disarmed"), "searching"),
        (sample(armed=False), Report("uncalibrated"), "uncalibrated"),
        (sample(armed=False), Report("practice"), "ready"),
        (sample(valid=False), Report("armed"), "armed"),
        (sample(armed=False), Report("calibrating", progress=Progress("up", False, 0.0, "")), "up"),
        (sample(armed=False), Report("calibrating", progress=Progress("up", False, 0.4, "")), "holding"),
        (sample(armed=False), Report("calibrating", progress=Progress("up", True, 1.0, "")), "returning"),
    ],
)
def test_signals(seen, report, signal):
    assert signal_for(seen, report) == signal


@pytest.mark.parametrize("turn", [1 / 30, 0.1])
def test_calibration_step_n_is_n_blinks_and_a_pause(turn):
    blinker, now = Blinker(), 12.3
    for count, step in enumerate(STEPS, start=1):
        lit = [blinker.lit(step, now + each * turn) for each in range(round(3 / turn))]
        now += 3
        runs = [(on, len(list(run)) * turn) for on, run in groupby(lit)]
        pause = next(index for index, (on, seconds) in enumerate(runs) if not on and seconds > 0.7)
        assert sum(on for on, _ in runs[:pause]) == count
