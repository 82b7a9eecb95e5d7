import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from itertools import islice, pairwise

import numpy as np
import pytest

from edge.errors import InputError
from edge.settings.camera import CameraSettings
from edge.sources import pipe
from edge.sources.choice import open_source
from tests.support.clips import write_clip

HEADER = b"YUV4MPEG2 W64 H48 F%d:1 C420jpeg\n"


def y4m_frame(number):
    return b"FRAME\n" + bytes([number]) * (64 * 48 * 3 // 2)


def number_of(capture):
    return int(capture.frame.planes[0][0, 0])


@contextmanager
def piped():
    """A source, and the unbuffered file that feeds it."""
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb", 0) as writer, closing(open_source(f"/dev/fd/{reading}", CameraSettings())) as source:
        os.close(reading)
        yield source, writer


def copy_in(writer, content):
    def copy():
        with writer, suppress(BrokenPipeError):
            writer.write(content)

    threading.Thread(target=copy).start()


@pytest.fixture
def unhurried(monkeypatch):
    """So that a busy machine neither drops a frame nor makes a copied file look live."""
    monkeypatch.setattr(pipe, "MAX_WAITING", 1000)
    monkeypatch.setattr(pipe, "LIVE_AFTER_S", 1000)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ts", {}), ("a.mkv", {}), ("a.nut", {}), ("a.h264", {}), ("a.mjpeg", {"codec": "mjpeg", "pixels": "yuvj422p"})],
)
def test_every_frame_of_a_copied_file_arrives(tmp_path, unhurried, name, options):
    pictures = [np.full((48, 64, 3), 20 * index, np.uint8) for index in range(8)]
    with piped() as (source, writer):
        copy_in(writer, write_clip(tmp_path / name, pictures, rate=100, **options).read_bytes())
        captures = list(source)
    numbers = [number_of(capture) for capture in captures if capture.frame]
    assert len(numbers) == 8 and numbers == sorted(set(numbers))
    assert all(earlier.timestamp < later.timestamp for earlier, later in pairwise(captures))


@pytest.mark.parametrize("side", [64, 400])
def test_raw_mjpeg_starts_before_the_stream_ends_whatever_the_size_of_a_frame(tmp_path, unhurried, side):
    noise = list(np.random.default_rng(0).integers(0, 256, (40, side, side, 3), np.uint8))
    content = write_clip(tmp_path / "a.mjpeg", noise, codec="mjpeg", pixels="yuvj420p").read_bytes()[:500_000]
    with piped() as (source, writer):
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, len(content))
        writer.write(content)
        assert next(capture for capture in islice(source, 300) if capture.frame).frame.width == side


def test_a_copied_file_keeps_its_own_pace(unhurried):
    with piped() as (source, writer):
        writer.write(HEADER % 20 + b"".join(map(y4m_frame, range(6))))
        writer.close()
        began = time.monotonic()
        assert [number_of(capture) for capture in source if capture.frame] == list(range(6))
        assert time.monotonic() - began >= 5 / 20


@pytest.mark.parametrize("sent", [0, 10, len(HEADER) + 3 * len(y4m_frame(0)) + 100])
def test_a_stall_at_any_byte_gives_empty_captures_and_the_stream_goes_on(monkeypatch, unhurried, sent):
    monkeypatch.setattr(pipe, "DEADLINE_S", 0.005)
    monkeypatch.setattr(pipe, "STALL_TIMEOUT_S", 0.02)
    content = HEADER % 100 + b"".join(map(y4m_frame, range(8)))
    with piped() as (source, writer):
        writer.write(content[:sent])
        captures = iter(source)
        next(capture for capture in captures if source.fault)
        assert "no frames come from" in source.fault
        copy_in(writer, content[sent:])
        assert [number_of(capture) for capture in captures if capture.frame][-1] == 7


def test_a_live_streams_backlog_is_dropped_rather_than_delaying_it_for_good():
    with piped() as (source, writer):
        # At one frame in 1000 s, the backlog would never end.
        writer.write(b"YUV4MPEG2 W64 H48 F1:1000 C420jpeg\n" + b"".join(map(y4m_frame, range(10))))
        captures = iter(source)
        assert number_of(next(capture for capture in captures if capture.frame)) == 0
        assert not any(capture.frame for capture in islice(captures, 4))
        writer.write(y4m_frame(10))
        assert number_of(next(capture for capture in captures if capture.frame)) == 10


def test_a_named_pipe_needs_no_writer_to_open_or_to_close(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with closing(open_source(str(tmp_path / "fifo"), CameraSettings())) as source:
        assert next(iter(source)).frame is None


def test_what_cannot_be_streamed_is_named(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 256, (60, 48, 64, 3), np.uint8))
    mp4 = write_clip(tmp_path / "a.mp4", noise).read_bytes()
    for content, cause in ((b"", "not a video"), (b"text\n" * 999, "not a video"), (mp4, "MP4 cannot be read from a")):
        with piped() as (source, writer), pytest.raises(InputError, match=cause):
            copy_in(writer, content)
            list(source)


def test_the_daemon_goes_on_publishing_through_a_stall_and_obeys_sigterm(tmp_path):
    command = [sys.executable, "-c", "from edge.cli import main; main()", "run", "--config", "/dev/null", "--source=-"]
    environment = os.environ | {"STATE_DIRECTORY": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as daemon:
        try:
            daemon.stdin.write(HEADER % 30 + y4m_frame(100) * 2 + y4m_frame(100)[:500])
            daemon.stdin.flush()
            samples = map(json.loads, daemon.stdout)
            next(sample for sample in samples if sample["width"] == 64)
            assert [sample["reason"] for sample in islice(samples, 4)][-2:] == ["no frame"] * 2
            daemon.send_signal(signal.SIGTERM)
            assert daemon.wait(60) == 0
        finally:
            daemon.kill()
