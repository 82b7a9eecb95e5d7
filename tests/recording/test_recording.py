import os
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.daemon.handle import DeleteRecording
from edge.errors import InputError
from edge.frame import Frame
from edge.pipeline import Pipeline, Setup
from edge.recording import version1, version2, writer
from edge.recording.format import SIGNATURE, Versioned, chunk, chunks
from edge.recording.frames import Packer, unpack
from edge.recording.replay import is_recording, replay
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.settings.outputs import MqttSettings
from edge.settings.record import RecordSettings
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.sources.base import Capture
from edge.steering.calibration import Calibration
from edge.steering.feel import Feel
from edge.steering.profile import ActiveProfile, Set
from edge.steering.profile_file import CalibrationV2, FeelV2
from edge.steering.session import SteeringInputs
from tests.support.broker import wait_for
from tests.support.daemon import Bench

VERSION_1 = Path(__file__).parents[1] / "fixtures/recording-1.skintrack"
VERSION_2 = VERSION_1.with_name("recording-2.skintrack")


def begin(bench):
    bench.handle.send("record")
    bench.show()
    return len(bench.wires.sent)


def finish(bench):
    bench.handle.send("end recording")
    bench.show()
    return wait_for(lambda: (status := bench.handle.status().recording).ended and status)


def published(bench, first, count):
    return [msgspec.json.encode(sample) for sample, _, _ in bench.wires.sent[first : first + count]]


def replayed(path):
    return [msgspec.json.encode(step.sample) for step in replay(path)]


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from(["rgb", "bt709"]), st.sampled_from([0, 90, 180]))
def test_frames_of_any_size_and_layout_lose_nothing(width, height, matrix, turn):
    other = (height, width) if matrix == "rgb" else ((height + 1) // 2, (width + 1) // 2)
    random = np.random.default_rng(0)
    planes = [random.integers(0, 256, shape, np.uint8) for shape in ((height, width), other, other)]
    frame = Frame(planes, matrix, full_range=False).turned(turn)
    back = unpack(Packer().pack(frame))
    assert (back.matrix, back.full_range) == (matrix, False)
    assert all(np.array_equal(*pair) for pair in zip(back.planes, frame.planes, strict=True))


def test_a_frame_is_packed_the_same_whatever_came_before_it():
    packer, random = Packer(), np.random.default_rng(0)
    for side in (64, 64, 90, 64):
        frame = Frame.from_rgb(random.integers(0, 256, (side, side + 1, 3), np.uint8))
        assert packer.pack(frame) == Packer().pack(frame)


def test_a_recording_begun_while_driving_disarms_and_replays_exactly(tmp_path, caplog):
    bench = Bench(tmp_path, mqtt=MqttSettings("mqtt://me:secret-1@127.0.0.1", password="secret-2")).arm()
    assert bench.show(95, seconds=0.5).steer.x
    first = begin(bench)
    assert not bench.wires.sent[-1][0].armed
    assert bench.arm().show(65, seconds=0.5).steer.x < 0
    frozen = bench.draw(65, 60)
    assert [bench.step(frame).reason for frame in (frozen, frozen, None)] == [None, "frozen", "no frame"]
    assert bench.show(None, seconds=1.2).mode == "paused"
    bench.change(Set(feel={"speed": 0.3}))
    bench.handle.send("record")  # changes nothing while one is under way
    assert 0 < bench.arm().show(80, 48, seconds=0.5).steer.y <= 0.3
    bench.handle.send("practice")
    bench.show()
    count = len(bench.wires.sent) - first
    status = finish(bench)

    path = Path(status.path)
    assert (status.frames, status.size, status.failed) == (count, path.stat().st_size, False)
    assert replayed(path) == published(bench, first, count)
    assert not caplog.messages
    assert b"secret" not in path.read_bytes()
    assert not path.stat().st_mode & 0o007


def test_beginning_a_recording_does_not_undo_a_stop(tmp_path):
    bench = Bench(tmp_path, steering=SteeringSettings(arm="auto"))
    begin(bench)
    assert bench.show(seconds=1).armed
    bench.handle.send("disarm")
    finish(bench)
    first = begin(bench)
    assert not bench.show(seconds=1).armed
    assert replayed(finish(bench).path) == published(bench, first, 30)


def test_nothing_is_recorded_unless_asked(tmp_path):
    bench = Bench(tmp_path).arm()
    bench.loop.close()
    assert [path.name for path in tmp_path.iterdir()] == ["calibration.json"]


@pytest.fixture
def short(tmp_path):
    bench = Bench(tmp_path)
    first = begin(bench)
    bench.show(seconds=0.2)
    return Path(finish(bench).path), published(bench, first, 6)


@pytest.mark.parametrize("filler", [b"", bytes(4096), b"\xff" * 4096], ids=["cut", "zeros", "ones"])
def test_a_recording_opens_up_to_any_cut(short, filler, caplog):
    path, samples = short
    content, ends = path.read_bytes(), [step.position for step in replay(path)]
    for length in (ends[0] - 1, ends[0], ends[1] + 3, ends[2] + 9, ends[4] - 2000, len(content) - 1):
        caplog.clear()
        path.write_bytes(content[:length] + filler)
        whole = sum(end <= length for end in ends)
        assert replayed(path) == samples[:whole]
        assert caplog.messages == [f"{path}: the recording is cut short after {whole} samples"]


@pytest.mark.parametrize("cut", [0, 10])
def test_a_flipped_bit_anywhere_is_an_error_after_the_samples_before_it(short, cut):
    path, samples = short
    content, ends = path.read_bytes(), [step.position for step in replay(path)]
    places = [ends[1] + offset for offset in (*range(20), 500)] + [ends[2] - 1]
    if not cut:
        places += [*range(ends[4], ends[4] + 10), *range(ends[5], len(content))]
    for place in places:
        damaged, seen = bytearray(content[: len(content) - cut]), []
        damaged[place] ^= 16
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged after"):
            seen.extend(msgspec.json.encode(step.sample) for step in replay(path))
        assert seen == samples[: sum(end <= place for end in ends)]


def test_version_1_keeps_its_calibration_and_settings():
    header = msgspec.msgpack.decode(bodies(VERSION_1)[0], type=version1.Header)
    setup, stored = header.setup.restore(), header.setup
    assert msgspec.structs.asdict(setup.steering) == msgspec.structs.asdict(stored.steering)
    assert setup.profile.calibration == Calibration(signal="lean", **msgspec.structs.asdict(stored.profile))


def test_only_a_finished_recording_in_the_folder_can_be_deleted(tmp_path):
    bench = Bench(tmp_path)
    begin(bench)
    path = Path(wait_for(lambda: (status := bench.handle.status().recording).size and status).path)
    for name, words in [(path.name, "still being recorded"), ("../calibration.json", "no recording")]:
        with pytest.raises(InputError, match=words):
            bench.handle.change(DeleteRecording(name))
    finish(bench)
    bench.handle.change(DeleteRecording(path.name))
    assert not path.exists()


def test_a_replay_that_differs_from_what_was_published_says_where(short, monkeypatch, caplog):
    step = Pipeline.step

    def altered(*arguments):
        sample = step(*arguments)
        sample.armed = sample.seq >= 3
        return sample

    monkeypatch.setattr(Pipeline, "step", altered)
    assert len(replayed(short[0])) == 6
    assert ["from sample 3 on" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a recording"),
        (SIGNATURE + b"\1", "before its first frame"),
        (SIGNATURE + chunk(Versioned(3)), "version 3, from a later release"),
        (SIGNATURE + chunk(Versioned(1)), "missing required field"),
    ],
)
def test_what_cannot_be_replayed_is_named(tmp_path, content, words):
    (tmp_path / "r").write_bytes(content)
    assert is_recording(tmp_path / "r") == bool(content)
    with pytest.raises(InputError, match=f"/r: .*{words}"):
        replayed(tmp_path / "r")


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2])
def test_every_version_opens(path):
    turns = [(step.frame, step.sample) for step in replay(path)]
    ramp = np.arange(48 * 64, dtype=np.uint8).reshape(48, 64)
    assert np.array_equal(turns[0][0].planes[0], ramp) and (turns[0][0].planes[2] == 150).all()
    assert [sample.reason for _, sample in turns[1:]] == ["frozen", "no frame"]
    assert [(sample.seq, sample.time) for _, sample in turns] == [(0, 1e9), (1, 1e9 + 1), (2, 1e9 + 2)]


def bodies(path):
    with path.open("rb") as file:
        file.seek(len(SIGNATURE))
        return list(chunks(file))


def test_writing_the_run_of_version_2_again_gives_the_same_chunks(tmp_path):
    def without_releases_and_codecs(path):
        loose = {"release": None, "frame": None, "camera": None, "sample": None}  # these may gain fields
        return [msgspec.msgpack.decode(body) | loose for body in bodies(path)[:-1]]

    first, *rest, _ = bodies(VERSION_2)
    header = msgspec.msgpack.decode(first, type=version2.Header)
    camera = CameraSettings(**header.camera)
    recorder = writer.Recorder(tmp_path / "r", header.setup.restore(), camera, 1)
    for body in rest:
        step = msgspec.msgpack.decode(body, type=version2.RecordedStep)
        sample = msgspec.json.decode(step.sample, type=Sample)
        recorder.add(Capture(None, step.timestamp), step.controls.restore(), sample)
    recorder.close()
    assert without_releases_and_codecs(tmp_path / "r") == without_releases_and_codecs(VERSION_2)


@pytest.mark.parametrize(
    ("live", "stored"),
    [
        (Setup, version2.SetupV2),
        (TrackingSettings, version1.TrackingV1),
        (SteeringSettings, version2.SteeringV2),
        (ActiveProfile, version2.ActiveProfileV2),
        (Calibration, CalibrationV2),
        (Feel, FeelV2),
        (SteeringInputs, version2.InputsV2),
    ],
)
def test_the_written_version_has_a_field_for_everything_that_replay_depends_on(live, stored):
    fields = getattr(live, "_fields", None) or live.__struct_fields__
    assert set(fields) == set(stored.__struct_fields__), "a new field needs a new version of the format"


def test_the_cap_is_never_passed(tmp_path):
    bench = Bench(tmp_path, record=RecordSettings(max_megabytes=1))
    first = begin(bench)
    bench.show(seconds=2)
    status = finish(bench)
    assert "max_megabytes" in status.ended and not status.failed
    assert 900_000 < Path(status.path).stat().st_size <= 1_000_000
    assert replayed(status.path) == published(bench, first, status.frames)


def test_a_writer_that_cannot_keep_up_ends_the_recording_whole_and_never_holds_the_loop(tmp_path, monkeypatch, caplog):
    disk = threading.Event()
    monkeypatch.setattr(writer, "MAX_BACKLOG_BYTES", 500_000)
    bench = Bench(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: disk.wait(60))
    first = begin(bench)
    assert bench.arm().show(95, seconds=0.5).steer.x
    disk.set()
    status = finish(bench)
    assert status.failed and "could not keep up" in status.ended and 8 <= status.frames <= 11
    assert replayed(status.path) == published(bench, first, status.frames)
    assert not caplog.messages


@pytest.mark.parametrize("trouble", ["nearly full", "No space left", "File exists"])
def test_trouble_with_the_disk_ends_the_recording_and_not_the_drive(tmp_path, monkeypatch, trouble):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    bench = Bench(tmp_path)
    if trouble == "nearly full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=writer.MIN_FREE_BYTES))
    elif trouble == "No space left":
        monkeypatch.setattr(os, "fsync", full)
    else:
        (tmp_path / "recordings").touch()
    begin(bench)
    assert bench.arm().show(95, seconds=0.5).steer.x
    status = wait_for(lambda: (status := bench.handle.status().recording).ended and status)
    assert status.failed and trouble in status.ended
    assert bench.show(95).steer.x
