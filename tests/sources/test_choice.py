import os

import numpy as np
import pytest

from edge.errors import InputError
from edge.settings.camera import CameraSettings
from edge.sources.choice import kind_of, open_source
from tests.support.clips import write_clip


def test_each_name_has_its_kind(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    kinds = {
        "Camera": "camera",
        "WEBCAM": "webcam",
        "demo": "demo",
        "/dev/video77": "webcam",
        "/dev/v4l/by-id/usb-unplugged-video-index0": "webcam",
        str(tmp_path / "fifo"): "pipe",
        "ride.mp4": "clip",
        "a\0b": "clip",
    }
    assert {name: kind_of(name) for name in kinds} == kinds


@pytest.mark.parametrize("scheme", ["rtsp", "RTSP", "https", "file", "srt+x"])
def test_a_url_is_refused_as_a_url_without_its_password(scheme):
    with pytest.raises(InputError, match=r"is a URL.*--source -") as refusal:
        open_source(f"{scheme}://admin:secret@camera.invalid/stream", CameraSettings())
    assert "secret" not in str(refusal.value)


def test_a_device_that_is_no_camera_is_refused_without_being_read():
    with pytest.raises(InputError, match="a terminal or another device"):
        open_source("/dev/zero", CameraSettings())


def test_a_clip_is_known_by_its_upright_size_and_may_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_clip(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 2, rotation=(90, False, False))
    source = open_source("~/a.mp4", CameraSettings())
    assert (source.view, source.field_of_view) == ("clip 48x64", 0)
    assert sum(bool(capture.frame) for capture in source) == 2
