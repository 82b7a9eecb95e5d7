import pytest

from edge.daemon.led import led_for
from edge.sample import Face
from edge.steering.report import Progress, Report
from tests.support.steering import sample_of


def calibrating(returning, held):
    return Report("calibrating", progress=Progress("up", returning, held, ""))


@pytest.mark.parametrize(
    ("mode", "reason", "report", "fault", "signal"),
    [
        ("disarmed", "no face", Report("disarmed"), None, "searching"),
        ("disarmed", None, Report("uncalibrated"), None, "uncalibrated"),
        ("disarmed", None, Report("uncalibrated"), "damaged", "fault"),
        ("disarmed", None, Report("practice"), None, "ready"),
        ("paused", "no face", Report("paused"), None, "paused"),
        ("paused", None, Report("paused", neutral_set=True), None, "confirm"),
        ("driving", None, Report("driving"), None, "driving"),
        ("driving", None, Report("driving", reverse=True), None, "reverse"),
        ("driving", "frozen", Report("driving"), None, "fault"),
        ("disarmed", None, calibrating(False, 0.0), "damaged", "up"),
        ("disarmed", None, calibrating(False, 0.4), None, "holding"),
        ("disarmed", None, calibrating(True, 1.0), None, "returning"),
    ],
)
def test_signals(mode, reason, report, fault, signal):
    sample = sample_of(None if reason else Face(1, 1, 1, 1), 0, reason)
    sample.mode = mode
    assert led_for(sample, report, fault) == signal
