import errno
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from edge.errors import UnavailableError
from edge.imaging.frames import to_image
from edge.settings.camera import CameraSettings
from edge.sources import camera
from edge.sources.choice import open_source
from edge.system.doctor import Doctor
from tests.support.webcam import Webcam, encode

SETTINGS = CameraSettings(width=160, height=120)
QUARTERS = np.array([[(200, 140, 110), (30, 200, 60)], [(20, 40, 220), (250, 250, 250)]], np.uint8)
CARD = QUARTERS.repeat(60, axis=0).repeat(80, axis=1)


@pytest.fixture
def plug(tmp_path, monkeypatch):
    for name, value in {"DEADLINE_S": 0.05, "RETRY_S": 0.004, "STALL_TIMEOUT_S": 1000}.items():
        monkeypatch.setattr(camera, name, value)
    with ExitStack() as stack:
        yield lambda **rates: stack.enter_context(Webcam(tmp_path, rates))


def opened(name="webcam", settings=SETTINGS, wait=False):
    return closing(open_source(name, settings, wait=wait))


def next_frame(source):
    return next(capture for capture in source if capture.frame)


@pytest.mark.parametrize("pixels", ["yuyv422", "mjpeg", "nv12"])
def test_the_newest_frame_comes_with_its_colours_and_its_time_of_capture(plug, pixels):
    webcam = plug(**{pixels: 30})
    with opened() as source:
        webcam.send(encode(255 - CARD, pixels), age=9)
        webcam.send(encode(CARD, pixels), age=5)
        sent = time.monotonic()
        frame, taken = next_frame(source)
    assert np.abs(np.asarray(to_image(frame, 160), int)[30::60, 40::80] - QUARTERS).max() <= 4
    assert sent - 8 < taken <= sent - 5
    assert (source.view, source.sensor, source.field_of_view) == ("webcam 0: Desk Cam at 160x120", True, 0)
    assert webcam.format is None


@pytest.mark.parametrize(
    ("rates", "chosen"),
    [
        ({"yuyv422": 30, "mjpeg": 30}, "yuyv422"),
        ({"yuyv422": 10, "mjpeg": 30}, "mjpeg"),
        ({"yuyv422": 10}, "yuyv422"),
        ({"h264": 30, "mjpeg": 30}, "mjpeg"),
    ],
)
def test_mjpeg_is_decoded_only_when_yuyv_is_missing_or_too_slow(plug, rates, chosen):
    webcam = plug(**rates)
    with opened():
        assert webcam.format == chosen


def test_a_damaged_frame_is_dropped(plug):
    webcam, whole = plug(mjpeg=30), encode(np.random.default_rng(0).integers(0, 256, CARD.shape, np.uint8), "mjpeg")
    with opened() as source:
        captures = iter(source)
        for damaged in (b"", b"\xff\xd8 no picture", whole[: len(whole) // 2]):
            webcam.send(damaged)
            assert next(captures).frame is None
        webcam.send(whole)
        assert next_frame(source) and source.fault is None


def test_an_unplugged_webcam_is_reopened(plug):
    webcam = plug(yuyv422=30)
    with opened() as source:
        webcam.error = errno.ENODEV
        webcam.send(encode(CARD, "yuyv422"))
        next(capture for capture in source if "cannot start" in (source.fault or ""))
        webcam.error = 0
        webcam.send(encode(CARD, "yuyv422"))
        assert next_frame(source) and source.fault is None


def test_a_webcam_that_cannot_be_had_is_named(plug):
    webcam = plug(h264=30)
    for error, cause in ((0, "gives h264"), (errno.EBUSY, "stop the program"), (errno.EACCES, "join the group video")):
        webcam.error = error
        with pytest.raises(UnavailableError, match=cause):
            opened()
        assert webcam.format is None
    with pytest.raises(UnavailableError, match="no webcam 1: the numbers go from 0 to 0"):
        opened(settings=CameraSettings(number=1))
    with pytest.raises(UnavailableError, match=f"/dev/video77 does not exist: try {webcam.device}"):
        opened("/dev/video77")
    webcam.device.unlink()
    with pytest.raises(UnavailableError, match="no webcam found"):
        opened()
    with opened(wait=True) as source:
        assert next(iter(source)).frame is None and "no webcam found" in source.fault


def test_the_doctor_checks_the_webcam_if_that_is_the_source(plug, tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    (tmp_path / "s.toml").write_text('source = "Webcam"\n[camera]\nwidth = 160\nheight = 120\nrotation = 90')
    webcam = plug(yuyv422=30)
    webcam.send(encode(CARD, "yuyv422"))
    (finding,) = Doctor(tmp_path / "s.toml").examine(["camera"])
    assert (finding.verdict, finding.detail) == ("ok", "webcam 0: Desk Cam at 160x120, turned 90")
    webcam.device.unlink()
    (finding,) = Doctor(tmp_path / "s.toml").examine(["camera"])
    assert finding.verdict == "fault" and "no webcam found" in finding.detail
