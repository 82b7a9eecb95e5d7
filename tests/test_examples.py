import ctypes
import itertools
import queue
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from edge.outputs.serial_frames import drive_frame, face_frame, stop_frame
from edge.settings.outputs import MqttSettings
from tests.support.broker import wait_for
from tests.support.wiring import open_outputs, sample

EXAMPLES = Path(__file__).parents[1] / "examples"
STRICT = ["cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
DRIVE = 7
HEADERS = {"today": EXAMPLES / "serial_reader", "first": Path(__file__).with_name("fixtures") / "serial-reader-1"}
WRAPPER = """
#include "skintrack.h"
static skintrack reader;
void reset(void) { memset(&reader, 0, sizeof reader); }
void feed(uint8_t byte, uint32_t now) { skintrack_feed(&reader, byte, now); }
int x(uint32_t now) { return skintrack_steer(&reader, now).x; }
int y(uint32_t now) { return skintrack_steer(&reader, now).y; }
#ifdef SKINTRACK_FACE
void describe(uint32_t now, int *fields) {
    skintrack_face face = skintrack_get_face(&reader, now);
    int all[] = {skintrack_get_mode(&reader, now), face.valid, face.has_pose,
                 face.x, face.y, face.size, face.yaw, face.pitch};
    memcpy(fields, all, sizeof all);
}
#endif
"""


class Reader:
    """skintrack.h, on a clock of the test's own."""

    def __init__(self, library):
        self.library = library
        library.reset()

    def hear(self, data, now):
        for byte in data:
            self.library.feed(byte, ctypes.c_uint32(now))
        return self.library.x(ctypes.c_uint32(now)), self.library.y(ctypes.c_uint32(now))

    def face(self, now):
        """Mode, valid, has_pose, x, y, size, yaw and pitch."""
        self.library.describe(ctypes.c_uint32(now), fields := (ctypes.c_int * 8)())
        return tuple(fields)


@pytest.fixture(scope="module", params=HEADERS)
def library(tmp_path_factory, request):
    """The first release's header too, which has to keep working."""
    built = tmp_path_factory.mktemp("reader") / "reader.so"
    command = [*STRICT, "-shared", "-fPIC", "-I", HEADERS[request.param], "-x", "c", "-", "-o", built]
    subprocess.run(command, input=WRAPPER, text=True, check=True)
    return ctypes.CDLL(str(built))


def frame(seq, x=0.0, y=0.0, flags=DRIVE, **fields):
    """What the daemon sends for one sample."""
    sent = sample(seq, x, y, valid=bool(flags & 1), armed=bool(flags & 2), **fields)
    return drive_frame(sent, sent.steer, bool(flags & 4)) + face_frame(sent)


def test_no_face_frame_disturbs_the_steering(library):
    reader, noise = Reader(library), random.Random(0)
    reader.hear(frame(1), 0)
    for seq in range(2, 3000):
        x, face, pose = (
            noise.randint(-1000, 1000),
            (noise.uniform(0, 640), noise.uniform(0, 480)),
            (noise.uniform(-180, 180), noise.uniform(-180, 180)),
        )
        assert reader.hear(frame(seq, x / 1000, 1, face=face, pose=pose), 33 * seq - 33) == (x, 1000)


@pytest.mark.parametrize("library", ["today"], indirect=True)
def test_the_reader_gives_the_face_and_the_mode_only_while_they_are_current(library):
    reader, nothing = Reader(library), (0,) * 8
    assert reader.face(0) == nothing
    paused = frame(1, flags=5, face=(480, 360), pose=(-12.34, 5), mode="paused")
    reader.hear(paused, 1000)
    assert reader.face(1149) == (1, 1, 1, 500, -500, 156, -1234, 500)
    reader.hear(paused, 1149)  # a repeat
    assert reader.face(1150) == reader.face(1000 + 2**32) == nothing
    reader.hear(frame(2), 1200)
    assert reader.face(1200) == (2, 1, 0, 0, 0, 156, 0, 0)
    reader.hear(frame(3, flags=6)[:16], 1230)  # on a slow line the drive frame may come alone
    assert reader.face(1230) == (2, *nothing[1:])
    reader.hear(frame(4) + stop_frame(4), 1260)
    assert reader.face(1260) == nothing


@pytest.mark.parametrize("start", [1000, 2**32 - 100])
def test_the_reader_times_out_even_as_its_clock_wraps(library, start):
    reader = Reader(library)
    assert reader.hear(frame(65535) + frame(65536, -0.25, 1), start) == (-250, 1000)
    assert reader.hear(frame(65536, -0.25, 1), start + 149) == (-250, 1000)
    assert reader.hear(b"", start + 150) == (0, 0)


@pytest.mark.parametrize(("stop", "gap"), [(frame(3, 1, 1, flags), 0) for flags in range(DRIVE)] + [(b"", 200)])
def test_the_reader_starts_and_resumes_only_through_neutral(library, stop, gap):
    reader = Reader(library)
    assert reader.hear(frame(9, 1), 10) == (0, 0)
    assert reader.hear(frame(1) + frame(2, 1), 20) == (1000, 0)
    assert reader.hear(stop + frame(4, 1), 30 + gap) == (0, 0)
    assert reader.hear(frame(5) + frame(6, 1), 40 + gap) == (1000, 0)


def test_the_reader_ignores_every_flipped_bit_and_finds_the_next_frame(library):
    reader, noise = Reader(library), random.Random(0)
    reader.hear(frame(1), 0)
    for bit in range(128):
        damaged = (int.from_bytes(frame(1000, -1)[:16]) ^ 1 << bit).to_bytes(16)
        rubbish = noise.randbytes(bit % 7) + frame(1001, -1)[: bit % 15]
        assert reader.hear(rubbish + frame(2 + bit, 0.5) + damaged, 0) == (500, 0)


def test_the_host_program(tmp_path):
    subprocess.run([*STRICT, EXAMPLES / "serial_reader/host.c", "-o", tmp_path / "reader"], check=True)
    stream = b"".join(frame(seq, 0, seq % 2) for seq in range(2, 200))
    printed = subprocess.run([tmp_path / "reader"], input=stream, capture_output=True, check=True).stdout
    assert set(printed.splitlines()) == {b"0 1000", b"0 0"}
    assert printed.endswith(b"0 0\n")


def test_the_differential_drive(broker):
    command = [sys.executable, EXAMPLES / "differential_drive.py", broker.url]
    printed, seqs = queue.SimpleQueue(), itertools.count()

    def shows(wheels, *positions):
        for x, y in positions:
            outputs.send(sample(next(seqs), x, y, at=time.time()), fresh=True, led="driving")
            time.sleep(0.03)
        return f"{wheels}\n" in [printed.get() for _ in range(printed.qsize())]

    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as robot,
        open_outputs(MqttSettings(url=broker.url)) as outputs,
    ):
        threading.Thread(target=lambda: [printed.put(line) for line in robot.stdout], daemon=True).start()
        try:
            for steer, wheels in [((0, 1), "+0.50 +0.50"), ((-1, 0), "-0.50 +0.50"), ((1, 1), "+0.50 +0.00")]:
                wait_for(lambda steer=steer, wheels=wheels: shows(wheels, (0, 0), steer, steer))
            wait_for(lambda: shows("+0.00 +0.00"))
        finally:
            robot.kill()
