import subprocess
import sys
import time
from itertools import islice, pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from edge.errors import UnavailableError
from edge.sample import Face
from edge.settings.camera import CameraSettings
from edge.sources import camera, picamera
from edge.sources.choice import open_source
from tests.support.camera import Hardware

FOUND = SimpleNamespace(valid=True, face=Face(320, 240, 150, 1))


@pytest.fixture
def hardware(monkeypatch, tmp_path):
    for name, value in {"DEADLINE_S": 0.002, "STALL_TIMEOUT_S": 0.01, "RETRY_S": 0.004}.items():
        monkeypatch.setattr(camera, name, value)
    monkeypatch.setattr(picamera, "DEVICES", tmp_path)
    hardware = Hardware(monkeypatch)
    yield hardware
    hardware.closable.set()


def pi_camera(settings, wait=False):
    return open_source("camera", settings, wait=wait)


def run_until(source, condition):
    end = time.monotonic() + 30
    for capture in source:
        if condition(capture):
            break
        assert time.monotonic() < end


def test_a_frame_is_the_cameras_own_buffer_until_the_next_is_asked_for(hardware):
    source = pi_camera(CameraSettings())
    captures = iter(source)
    first = next(captures).frame
    (opened,) = hardware.opened
    assert (first.width, first.height, first.matrix, first.full_range) == (640, 480, "bt601", True)
    assert all(np.shares_memory(plane, opened.lent[0]) for plane in first.planes)
    assert first.planes[0][1:].min() == first.planes[0][1:].max() == 60  # no padding
    assert opened.config["queue"] is False
    next(captures)
    assert len(opened.lent) == 1 and not first.planes[0].any()
    source.close()
    assert opened.closed and not opened.lent


@pytest.mark.parametrize(
    ("model", "settings", "mode", "size", "frame_us"),
    [
        ("imx219", {}, ((1640, 1232), 10), (640, 480), 33333),
        ("imx219", {"fps": 60}, ((1640, 1232), 8), (640, 480), 16667),
        ("imx219", {"width": 1920, "height": 1440, "fps": 15}, ((3280, 2464), 10), (1920, 1440), 66667),
        ("imx708", {}, ((2304, 1296), 10), (640, 360), 33333),
        ("imx708", {"fps": 120, "width": 321}, ((2304, 1296), 10), (320, 180), 17847),
    ],
)
def test_the_whole_field_is_seen_whatever_is_asked(hardware, model, settings, mode, size, frame_us):
    hardware.model = model
    source = pi_camera(CameraSettings(**settings))
    frame, (opened,) = next(iter(source)).frame, hardware.opened
    assert tuple(opened.config["sensor"].values()) == mode
    assert (frame.width, frame.height) == size
    assert opened.controls == {"FrameDurationLimits": (frame_us, frame_us)}
    assert source.view == f"camera 0: {model} at {size[0]}x{size[1]}"


@pytest.mark.parametrize(
    ("model", "degrees"),
    [("imx219", 62.2), ("imx708_noir", 66), ("imx708_wide", 102), ("imx708_wide_noir", 102), ("imx477", 0)],
)
def test_the_field_of_view_follows_from_the_model(hardware, model, degrees):
    hardware.model = model
    assert pi_camera(CameraSettings()).field_of_view == degrees


def test_a_tuning_file_in_the_environment_is_passed_on(hardware, monkeypatch):
    monkeypatch.setenv("LIBCAMERA_RPI_TUNING_FILE", "/tuning/imx219_noir.json")
    pi_camera(CameraSettings())
    assert hardware.opened[0].tuning == "/tuning/imx219_noir.json"


def test_a_cropped_sensor_sees_less():
    assert picamera.field_of_view("imx219", 1280 / 3280) == 26.5


def test_what_the_camera_grants_counts_rather_than_what_was_asked(hardware):
    space = SimpleNamespace(ycbcrEncoding=SimpleNamespace(name="Rec709"), range=SimpleNamespace(name="Limited"))
    hardware.granted = {"main": {"size": (320, 240), "format": "YUV420"}, "colour_space": space}
    frame = next(iter(pi_camera(CameraSettings()))).frame
    assert (frame.width, frame.height, frame.matrix, frame.full_range) == (320, 240, "bt709", False)

    hardware.granted = {"main": {"size": (640, 480), "format": "MJPEG"}}
    with pytest.raises(UnavailableError, match="gives MJPEG"):
        pi_camera(CameraSettings())
    assert hardware.opened[-1].closed


def test_timestamps_are_the_sensors_and_never_go_back(hardware):
    hardware.lag = 0.5
    captures = iter(pi_camera(CameraSettings()))
    seen = [next(captures)]
    assert seen[0].timestamp <= time.monotonic() - 0.5
    hardware.stalled = True
    seen.append(next(captures))
    hardware.stalled = False
    seen += islice(captures, 3)
    assert all(earlier.timestamp < later.timestamp for earlier, later in pairwise(seen))


def test_a_late_frame_is_waited_for_without_reopening(hardware, monkeypatch):
    monkeypatch.setattr(camera, "STALL_TIMEOUT_S", 1000)
    captures = iter(pi_camera(CameraSettings()))
    hardware.stalled = True
    assert [capture.frame for capture in islice(captures, 3)] == [None] * 3
    hardware.stalled = False
    assert next(captures).frame and len(hardware.opened) == 1


@pytest.mark.parametrize("stall", [True, RuntimeError("Failed to queue request")])
def test_a_stalled_camera_is_reopened_while_captures_keep_coming(hardware, stall):
    source = pi_camera(CameraSettings())
    hardware.stalled = stall
    hardware.closable.clear()
    run_until(source, lambda _: source.fault)
    assert "cable" in source.fault
    assert [capture.frame for capture in islice(source, 5)] == [None] * 5  # although closing blocks
    hardware.stalled = False
    hardware.closable.set()
    run_until(source, lambda capture: capture.frame)
    assert source.fault is None
    assert [opened.closed for opened in hardware.opened] == [True, False]


def test_a_driver_that_never_answers_ends_the_process(hardware, monkeypatch):
    monkeypatch.setattr(camera, "REOPEN_TIMEOUT_S", 0.02)
    source = pi_camera(CameraSettings())
    hardware.stalled = True
    hardware.closable.clear()
    with pytest.raises(UnavailableError, match="does not answer"):
        run_until(source, lambda _: False)
    source.close()


def test_a_camera_that_cannot_be_had_is_named(hardware, monkeypatch):
    with pytest.raises(UnavailableError, match="no camera 1: the numbers go from 0 to 0"):
        pi_camera(CameraSettings(number=1))
    hardware.busy = True
    with pytest.raises(UnavailableError, match=r"resource busy.*systemctl stop"):
        pi_camera(CameraSettings())
    hardware.plugged = False
    with pytest.raises(UnavailableError, match="no camera found"):
        pi_camera(CameraSettings())
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(UnavailableError, match="picamera2 cannot be loaded"):
        pi_camera(CameraSettings())


def test_the_service_waits_for_a_missing_camera_without_limit(hardware, monkeypatch):
    monkeypatch.setattr(camera, "MAX_ATTEMPTS", 2)
    hardware.plugged = False
    source = pi_camera(CameraSettings(), wait=True)
    assert not any(capture.frame for capture in islice(source, 40))
    assert "no camera found" in source.fault
    hardware.plugged = True
    run_until(source, lambda capture: capture.frame)


def test_a_camera_that_keeps_refusing_ends_the_process(hardware):
    hardware.busy = True
    with pytest.raises(UnavailableError, match="busy"):
        run_until(pi_camera(CameraSettings(), wait=True), lambda _: False)


def test_drivers_that_load_late_end_the_process(hardware, tmp_path):
    hardware.plugged = False
    source = pi_camera(CameraSettings(), wait=True)
    (tmp_path / "video0").touch()
    hardware.plugged = True
    with pytest.raises(UnavailableError, match="drivers"):
        run_until(source, lambda _: False)


@pytest.mark.parametrize(("meter_face", "advertised"), [(True, True), (True, False), (False, True)])
def test_metering_reaches_the_camera_if_wanted_and_possible(hardware, meter_face, advertised):
    if not advertised:
        hardware.limits = {}
    source = pi_camera(CameraSettings(meter_face=meter_face))
    source.meter(next(iter(source)).frame, FOUND)
    assert hardware.opened[0].controls.get("ExposureTime") == (10000 if meter_face and advertised else None)


@pytest.mark.parametrize(("mains", "period"), [(50, 10000), (60, 8333)])
def test_both_kinds_of_exposure_follow_the_mains(hardware, mains, period):
    hardware.limits |= {"AeFlickerMode": (0, 1, 0), "AeFlickerPeriod": (100, 1000000, None)}
    source = pi_camera(CameraSettings(mains=mains))
    source.meter(next(iter(source)).frame, FOUND)
    controls = hardware.opened[0].controls
    assert (controls["AeFlickerMode"], controls["AeFlickerPeriod"], controls["ExposureTime"]) == (1, period, period)


def test_a_libcamera_that_would_fail_at_the_first_lock_is_refused_at_once(hardware):
    del hardware.libcamera.controls.ExposureTimeMode
    with pytest.raises(UnavailableError, match=r"older than 0\.5.*apt install"):
        pi_camera(CameraSettings())


def test_a_dropped_camera_is_reported_before_closing_can_freeze_the_process(hardware):
    source = pi_camera(CameraSettings())
    hardware.stalled = RuntimeError("Failed to queue request")
    assert next(iter(source)).frame is None
    time.sleep(0.02)
    assert source.fault and hardware.opened[0].jobs  # closing would have flushed them
    source.close()
    assert hardware.opened[0].closed


HANG_WITH_THE_GIL = """
import ctypes, pytest
from edge.settings.camera import CameraSettings
from edge.sources import camera, choice, picamera
from tests.support import camera as stand_in

hardware = stand_in.Hardware(pytest.MonkeyPatch())
source = choice.open_source("camera", CameraSettings())
picamera.HANG_TIMEOUT_S, hardware.stalled = 0.2, RuntimeError()
stand_in.Camera.stop = lambda self: ctypes.PyDLL(None).sleep(1000)  # as libcamera's bindings, it keeps the GIL
for capture in source:
    pass
"""


def test_a_call_that_hangs_with_the_gil_ends_the_process():
    done = subprocess.run([sys.executable, "-c", HANG_WITH_THE_GIL], capture_output=True, text=True, timeout=100)
    assert done.returncode == 1
    assert "Timeout" in done.stderr and "picamera.py" in done.stderr
