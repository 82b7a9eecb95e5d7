"""The webcam source on the kernel's vivid driver, under the unit. It runs inside the guest of tests/rigs/webcam."""

import fcntl
import json
import os
import struct
from pathlib import Path

import numpy as np
import pi
from pi import SETTINGS, run, samples, unit, until

CAPTURE, OUTPUT = "/dev/video0", "/dev/video1"
DRIVER = Path("/sys/bus/platform/drivers/vivid")
QUERY_CONTROL, SET_CONTROL = 0xC0445624, 0xC008561C
NEXT_CONTROL = 1 << 31
BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 0)]  # at 75%

LOOK = """
import json, time, numpy
from edge.imaging.frames import to_image
from edge.settings.camera import CameraSettings
from edge.sources.choice import open_source

source = open_source("/dev/video0", CameraSettings())
frames = (capture for capture in source if capture.frame)
stamps = [next(frames).timestamp for _ in range(10)]
time.sleep(0.5)  # the driver queues what comes meanwhile
frame, stamp = next(frames)
age = time.monotonic() - stamp
source.close()
bars = numpy.asarray(to_image(frame, 640))[400, 40::80].tolist()  # after closing, which unmaps the driver's buffers
print(json.dumps({"stamps": stamps, "age": age, "bars": bars}))
"""


def ioctl(device, request, argument):
    with Path(device).open("rb", buffering=0) as file:
        return fcntl.ioctl(file, request, argument)


def control(name, value):
    number, found = 0, b""
    while not found.startswith(name.encode()):
        described = ioctl(CAPTURE, QUERY_CONTROL, struct.pack("I64x", number | NEXT_CONTROL))
        number, found = struct.unpack_from("I4x32s", described)
    ioctl(CAPTURE, SET_CONTROL, struct.pack("Ii", number, value))


def reasons_become(*wanted):
    until(lambda: {sample["reason"] for sample in samples(5)} <= set(wanted))


def frames_flow():
    until(lambda: not {sample["reason"] for sample in samples(5)} & {"no frame", "frozen"})


def test_the_doctor_checks_the_webcam_that_is_configured():
    run("udevadm", "settle")
    SETTINGS.write_text('source = "webcam"')
    assert pi.doctor("camera")["camera"]["detail"] == "webcam 0: vivid-000-vid-cap at 640x480"
    SETTINGS.write_text(f'source = "{OUTPUT}"')
    assert pi.doctor("camera")["camera"]["detail"] == f"{OUTPUT} is not a webcam: try {CAPTURE}"


def test_a_frame_is_the_newest_and_has_its_colours_and_its_time_of_capture():
    seen = json.loads(run("/opt/skintrack/current/bin/python", "-c", LOOK).stdout)
    assert abs(np.median(np.diff(seen["stamps"])) - 1 / 30) < 0.005
    assert 0 < seen["age"] < 0.1
    assert np.abs(np.array(seen["bars"]) - 191 * np.array(BARS)).max() <= 3


def test_a_user_outside_the_group_is_told_so():
    SETTINGS.write_text('source = "webcam"')
    assert "join the group video" in run("runuser", "-u", "pi", "skintrack", "doctor", "camera", check=False).stdout


def test_the_service_reads_it_and_a_second_reader_is_told_who_has_it():
    SETTINGS.write_text('source = "webcam"\n[mqtt]\nurl = "mqtt://127.0.0.1"')
    control("Horizontal Movement", 6)
    run("systemctl", "start", "mosquitto", "skintrack")
    frames_flow()
    until(lambda: pi.doctor("camera")["camera"]["verdict"] == "ok")
    refused = run("skintrack", "run", "--config", "/dev/null", "--source", "webcam", check=False)
    assert refused.returncode == os.EX_UNAVAILABLE
    assert "stop the program that uses it" in refused.stdout


def test_a_picture_that_stands_still_is_frozen():
    control("OSD Text Mode", 2)
    control("Horizontal Movement", 3)
    reasons_become("frozen")
    control("Horizontal Movement", 6)
    frames_flow()


def test_a_stalled_webcam_is_reopened_by_the_same_process():
    process = unit("MainPID")
    control("Percentage of Dropped Buffers", 100)
    until(lambda: "stopped giving frames" in unit("StatusText"))
    reasons_become("no frame")
    control("Percentage of Dropped Buffers", 0)
    frames_flow()
    assert unit("MainPID") == process


def test_an_unplugged_webcam_is_waited_for():
    process = unit("MainPID")
    (DRIVER / "unbind").write_text("vivid.0")
    until(lambda: "no webcam found" in unit("StatusText"))
    reasons_become("no frame")
    (DRIVER / "bind").write_text("vivid.0")
    run("udevadm", "settle")
    control("Horizontal Movement", 6)
    frames_flow()
    assert unit("MainPID") == process
