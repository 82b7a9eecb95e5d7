from msgspec.structs import replace

from edge.daemon.log import BURST_LINES, LIMITED_INTERVAL_S, LogFilter, status_line
from edge.daemon.status import Status
from edge.sample import Face, Sample
from edge.steering.report import Report

LOCKED = Status(
    sample=Sample(1, "b", 0, 0.0, 640, 480, "locked", True, None, Face(320.4, 240, 100, 1), ()),
    steering=Report("disarmed", "Press the button to arm."),
    outputs={"mqtt": None},
    fps=30.0,
    latency_ms=1.24,
)
LOST = replace(LOCKED, sample=replace(LOCKED.sample, state="lost", valid=False, reason="covered", face=None))


def test_steady_running_logs_nothing():
    changes = LogFilter()
    assert list(changes.lines(LOCKED, 0)) == [
        "tracking: locked",
        "steering: disarmed",
        "profile: default",
        "mqtt: working",
    ]
    moved = replace(LOCKED, fps=29.0, sample=replace(LOCKED.sample, seq=9, face=Face(1, 2, 3, 1)))
    assert not list(changes.lines(moved, 9999))
    assert list(changes.lines(LOST, 10000)) == ["tracking: lost (covered)"]


def test_flapping_is_rationed_hides_no_other_topic_and_ends_with_the_truth():
    changes = LogFilter()
    lines = [line for tick in range(7200) for line in changes.lines((LOCKED, LOST)[tick % 2], tick / 2)]
    assert len(lines) <= BURST_LINES + 3600 / LIMITED_INTERVAL_S + 4
    assert "changing often" in lines[-1]
    assert "mqtt: refused" in list(changes.lines(replace(LOST, outputs={"mqtt": "refused"}), 3600))
    assert "tracking: lost (no camera)" in list(changes.lines(replace(LOST, fault="no camera"), 3700))


def test_the_status_line():
    assert status_line(replace(LOCKED, outputs={"mqtt": "refused"})) == (
        "locked, disarmed; mqtt: refused  face  320  240  steer +0.00 +0.00  30 fps  1.2 ms  Press the button to arm."
    )
