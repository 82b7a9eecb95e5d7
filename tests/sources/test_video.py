import contextlib
import re
import socket
import time

import av
import numpy as np
import pytest

from edge.errors import InputError
from edge.imaging.frames import to_image
from edge.sources.base import DEADLINE_S
from edge.sources.video import Clip, VideoSource
from tests.support.clips import write_clip

QUARTERS = np.array([[(200, 140, 110), (30, 200, 60)], [(20, 40, 220), (250, 250, 250)]], np.uint8)
CARD = QUARTERS.repeat(24, axis=0).repeat(32, axis=1)
NOISE = list(np.random.default_rng(0).integers(0, 256, (60, 48, 64, 3), np.uint8))


def quarters(frame):
    rgb = np.asarray(to_image(frame, 4096), int)
    return rgb[frame.height // 4 :: frame.height // 2, frame.width // 4 :: frame.width // 2][:2, :2]


def first(path):
    return next(iter(Clip(path)))[0]


def times(path):
    return [seconds for _, seconds in Clip(path)]


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p", "yuv422p", "yuv420p10le"])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", [("itu601", 6), ("itu709", 1), ("bt2020", 9)])
def test_colours_follow_the_files_range_and_matrix(tmp_path, matrix, full_range, pixels):
    path = write_clip(tmp_path / "a.mp4", [CARD], matrix=matrix, full_range=full_range, pixels=pixels)
    assert np.abs(quarters(first(path)) - QUARTERS).max() <= 4


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.mkv", "ffv1", "bgr0"),
        ("a.mkv", "ffv1", "yuv420p"),
        ("a.avi", "rawvideo", "bgr24"),
        ("a.nut", "rawvideo", "nv12"),
        ("a.y4m", "rawvideo", "yuv420p"),
        ("a.webm", "libvpx", "yuv420p"),
    ],
)
def test_other_formats_and_odd_sizes(tmp_path, name, codec, pixels):
    frame = first(write_clip(tmp_path / name, [CARD[:47, :63].copy()] * 3, codec=codec, pixels=pixels))
    assert (frame.width, frame.height) == (63, 47)
    assert np.abs(quarters(frame) - QUARTERS).max() <= 6


def test_grey_stays_grey(tmp_path):
    path = write_clip(tmp_path / "a.mkv", [np.full((48, 64, 3), 90, np.uint8)], codec="ffv1", pixels="gray")
    assert np.abs(quarters(first(path)) - 90).max() <= 2


def test_frames_lie_in_the_decoders_memory_and_keep_it(tmp_path):
    frames = [frame for frame, _ in Clip(write_clip(tmp_path / "a.mp4", [CARD, *NOISE]))]
    assert not any(plane.flags.owndata for plane in frames[0].planes)
    assert np.abs(quarters(frames[0]) - QUARTERS).max() <= 4


@pytest.mark.parametrize("flips", [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_frames_come_upright(tmp_path, degrees, flips):
    frame = first(write_clip(tmp_path / "a.mp4", [CARD], rotation=(degrees, *flips)))
    shown = np.rot90(QUARTERS, degrees // 90)[:: -1 if flips[1] else 1, :: -1 if flips[0] else 1]
    assert (frame.width, frame.height) == ((48, 64) if degrees % 180 else (64, 48))
    assert np.abs(quarters(frame) - shown).max() <= 4


def test_times_count_from_the_first_frame_and_keep_their_gaps(tmp_path):
    assert times(write_clip(tmp_path / "a.mkv", [CARD] * 4, rate=10, ticks=[50, 51, 55, 56])) == [0, 0.1, 0.5, 0.6]


def test_a_raw_stream_gets_times_from_its_rate(tmp_path):
    assert times(write_clip(tmp_path / "a.h264", [CARD] * 4, rate=20)) == [0, 0.05, 0.1, 0.15]


def test_time_goes_on_through_joined_files(tmp_path):
    part = write_clip(tmp_path / "a.ts", NOISE[:8], rate=10).read_bytes()
    (tmp_path / "b.ts").write_bytes(part * 2)
    assert times(tmp_path / "b.ts") == pytest.approx(np.arange(16) / 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_sound_that_outlasts_the_picture_is_no_cut(tmp_path, name):
    assert len(times(write_clip(tmp_path / name, NOISE[:10], sound=3))) == 10


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_file_gives_its_first_frames_and_then_says_so(tmp_path, name):
    path = write_clip(tmp_path / name, NOISE, movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 51 // 100])
    seen = []
    with pytest.raises(InputError, match=r"cut short after \d+ frames") as raised:
        seen.extend(Clip(path))
    assert 20 <= len(seen) <= 32
    assert f"after {len(seen)} frames" in str(raised.value)


def test_a_cut_raw_stream_gives_its_first_frames(tmp_path):
    """It states no length, and FFmpeg's threads do not always flag the broken frame, so the error may not come."""
    path = write_clip(tmp_path / "a.h264", NOISE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 51 // 100])
    seen = []
    with contextlib.suppress(InputError):
        seen.extend(Clip(path))
    assert 20 <= len(seen) <= 32


def test_damage_in_the_middle_is_reported(tmp_path):
    path = write_clip(tmp_path / "a.mp4", NOISE)
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 9000] = bytes(9000)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        times(path)


def test_files_that_hold_no_video_are_refused(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a clip\n" * 200)
    (tmp_path / "headless.mp4").write_bytes(write_clip(tmp_path / "a.mp4", NOISE).read_bytes()[:5000])
    with av.open(tmp_path / "sound.mp4", "w") as container:
        audio = container.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(audio.encode(silence))
    for name, cause in {
        "missing.mp4": "no such file",
        "empty.mp4": "empty",
        "text.mp4": "not a video file",
        "headless.mp4": "cut short",
        "sound.mp4": "holds no video",
        "": "directory",
    }.items():
        with pytest.raises(InputError, match=f"{re.escape(name)}: .*{cause}"):
            Clip(tmp_path / name)


def test_frames_above_4k_are_refused_on_opening(tmp_path):
    with pytest.raises(InputError, match="4112×16 is above the limit"):
        Clip(write_clip(tmp_path / "a.mp4", [np.zeros((16, 4112, 3), np.uint8)]))


def test_urls_and_playlists_reach_neither_a_host_nor_another_file(tmp_path):
    write_clip(tmp_path / "a.ts", NOISE[:5])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.ts\n")
        for path, cause in (
            (url, r"^http://\.\.\. is a URL"),
            (tmp_path / "a.m3u8", "not a video"),
            (tmp_path / "list.mp4", "not a"),
        ):
            with pytest.raises(InputError, match=cause):
                Clip(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["12:30 ride.MP4", "100%d é.mp4", "pipe:0"])
def test_any_name_is_just_a_name(tmp_path, monkeypatch, name):
    write_clip(tmp_path / "a.mp4", [CARD] * 2).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(times(name)) == 2


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    return now


def test_the_source_keeps_the_clips_pace_and_reports_gaps(tmp_path, clock):
    source = VideoSource(write_clip(tmp_path / "a.mkv", [CARD] * 4, rate=20, ticks=[0, 1, 8, 10]))
    captures = [(capture, clock[0]) for capture in source]
    assert [when for (frame, _), when in captures if frame] == pytest.approx([100, 100.05, 100.4, 100.5])
    assert [stamp for (_, stamp), _ in captures] == pytest.approx([when for _, when in captures])
    assert np.diff([when for _, when in captures]).max() <= DEADLINE_S + 1e-6
    assert sum(frame is None for (frame, _), _ in captures) == 3


def test_a_source_that_falls_behind_stamps_no_frame_in_the_past(tmp_path, clock):
    for _, stamp in VideoSource(write_clip(tmp_path / "a.mp4", [CARD] * 4)):
        assert stamp == clock[0]
        clock[0] += 1
