import fcntl
import os
import sys
import termios
import threading

import pytest
from msgspec.structs import replace

from edge.errors import UnavailableError
from edge.outputs.serial_frames import drive_frame, face_frame
from edge.outputs.uart import STALLED, Port
from edge.outputs.values import steer_of
from edge.settings.outputs import SerialSettings
from tests.support.broker import wait_for
from tests.support.wiring import Cable, drive, feed, open_outputs, sample, update


@pytest.fixture
def cable():
    with Cable() as cable:
        yield cable


@pytest.fixture
def outputs(cable):
    with open_outputs(serial=SerialSettings(port=cable.port)) as outputs:
        yield outputs


def write(port, *updates, rate=30):
    for each in updates:
        port.write(replace(each, sent=1 + each.sample.seq % 65536 / rate), steer_of(each.sample))


def test_the_frames_never_change():
    sent = sample(258, -1, 0.5, face=(400, 240), pose=(12.5, -3))
    assert drive_frame(sent, sent.steer, True).hex(" ") == "a5 5a 01 07 02 01 18 fc f4 01 fa 00 00 00 af 0f"
    assert face_frame(sent).hex(" ") == "a5 5b 02 09 fa 00 00 00 9c 00 e2 04 d4 fe 97 f0"


def test_frames_and_a_last_stop(cable):
    port = Port(SerialSettings(port=cable.port))
    write(
        port,
        update(65537, -0.25, 1, face=(480, 120), pose=(-20, 10.25)),
        update(2, 1, 1, armed=False, mode="paused"),
        update(3, 1, 1, valid=False, fresh=False),
    )
    port.close()
    wait_for(lambda: len(cable.frames()) == 4)
    assert cable.frames() == [(7, 1, -250, 1000, 500, 500), (5, 2, 0, 0, 0, 0), (2, 3, 0, 0, 0, 0), (0, 3, 0, 0, 0, 0)]
    assert cable.faces() == [(2, 9, 500, 500, 156, -2000, 1025), (1, 1, 0, 0, 156, 0, 0), (2, 0, 0, 0, 0, 0, 0)]


@pytest.mark.parametrize(("baud", "rate", "faces"), [(115200, 60, 60), (9600, 15, 60), (9600, 30, 30), (9600, 60, 1)])
def test_a_slow_line_gets_every_drive_frame_and_fewer_faces(cable, baud, rate, faces):
    port = Port(SerialSettings(port=cable.port, baud=baud))
    write(port, *map(update, range(60)), rate=rate)
    port.close()
    wait_for(lambda: len(cable.frames()) == 61)
    assert len(cable.faces()) == faces


def test_a_stalled_reader_shows_for_as_long_as_it_stalls_and_then_gets_stops(cable):
    port, seqs = Port(SerialSettings(port=cable.port)), iter(range(1, 65536))
    write(port, *(update(next(seqs), 1) for _ in range(200)))
    # The kernel moves them on to the reader's buffer when it has time, and that would look like reading.
    wait_for(lambda: int.from_bytes(fcntl.ioctl(cable.far, termios.FIONREAD, bytes(4)), sys.byteorder) >= 4095)
    while not port.stalled:
        write(port, update(stalled_at := next(seqs), 1))
    for _ in range(3000):
        write(port, update(next(seqs), 1))
        assert port.stalled
    wait_for(lambda: (cable.frames(), write(port, update(next(seqs), 1)), not port.stalled)[-1])
    port.close()
    assert max(frame.seq for frame in cable.frames() if frame.flags) < stalled_at


def test_a_stall_is_in_the_health_and_does_not_disarm(cable, outputs):
    cable.clog()
    feed(outputs, lambda: outputs.health() == {"serial": STALLED}, 0)
    assert outputs.disarm_request() is None
    feed(outputs, lambda: cable.frames() and not outputs.health()["serial"], 0)


def test_a_silent_loop_sends_a_stop_and_motion_resumes_only_through_neutral(cable, outputs):
    drive(outputs, lambda: any(frame.x for frame in cable.frames()))
    wait_for(lambda: cable.frames()[-1].flags == 0)
    sent = len(cable.frames())
    feed(outputs, lambda: len(cable.frames()) > sent + 5, 1)
    assert {frame.x for frame in cable.frames()[sent:]} == {0}
    drive(outputs, lambda: cable.frames()[-1].x)
    outputs.close()
    wait_for(lambda: cable.frames()[-1].flags == 0)


def test_a_stuck_port_holds_up_nothing(outputs, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(Port, "write", lambda *_: release.wait())
    feed(outputs, lambda: outputs.health() == {"serial": "it is not responding"}, 0)
    release.set()
    feed(outputs, lambda: outputs.health() == {"serial": None}, 0)


def test_an_unplugged_port_is_reopened_and_does_not_disarm(tmp_path, cable):
    port = tmp_path / "ttyUSB0"
    with Cable() as first:
        port.symlink_to(first.port)
        outputs = open_outputs(serial=SerialSettings(port=str(port)))
        port.unlink()
    with outputs:
        feed(outputs, lambda: "No such file" in (outputs.health()["serial"] or ""), 0)
        assert outputs.disarm_request() is None
        port.symlink_to(cable.port)
        feed(outputs, cable.frames, 0)


@pytest.mark.parametrize(("target", "opened"), [("ttyAMA10", "ttyAMA0"), ("ttyS0", "ttyS0")])
def test_serial0_is_the_headers_port_even_where_it_points_at_the_debug_socket(tmp_path, cable, target, opened):
    (tmp_path / "serial0").symlink_to(target)
    (tmp_path / opened).symlink_to(cable.port)
    Port(SerialSettings(port=str(tmp_path / "serial0"))).close()
    assert wait_for(cable.frames)


def test_ports_that_cannot_be_used(tmp_path, cable):
    with pytest.raises(UnavailableError, match="ttyUSB0: No such file"):
        Port(SerialSettings(port=str(tmp_path / "ttyUSB0")))
    with pytest.raises(UnavailableError, match="not a serial port"):
        Port(SerialSettings(port=os.devnull))
    first = Port(SerialSettings(port=cable.port))
    with pytest.raises(UnavailableError, match="another program"):
        Port(SerialSettings(port=cable.port))
    first.close()
