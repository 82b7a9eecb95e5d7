import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.imaging.annotation import FACE
from edge.imaging.frames import to_image
from edge.sources.video import Clip
from tests.support.clips import sliding_face, write_clip

COMMAND = [sys.executable, "-c", "from edge.cli import main; main()", "track"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "face.mp4", sliding_face(30), movflags="faststart")


def track(*arguments):
    result = CliRunner().invoke(main, ["track", *map(str, arguments)])
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def test_each_frame_gives_a_sample_on_the_face(clip):
    result, samples = track(clip)
    assert (result.exit_code, result.stderr) == (0, "")
    assert [sample["seq"] for sample in samples] == list(range(30))
    assert samples[15]["time"] == 0.5
    assert all(abs(sample["face"]["x"] - 150 - sample["seq"]) < 10 for sample in samples[10:])


def test_settings_are_obeyed(clip, tmp_path):
    (tmp_path / "s.toml").write_text("[tracking]\nblobs = 0\n")
    assert track(clip)[1][-1]["blobs"]
    assert not track(clip, "--config", tmp_path / "s.toml")[1][-1]["blobs"]


def test_the_annotated_clip_has_every_frame_and_marks_the_face(clip, tmp_path):
    _, samples = track(clip, "--annotate", tmp_path / "out.mp4")
    frames = list(Clip(tmp_path / "out.mp4"))
    assert [seconds for _, seconds in frames] == pytest.approx([sample["time"] for sample in samples], abs=1e-4)
    face = samples[-1]["face"]
    mark = np.asarray(to_image(frames[-1][0], 320), int)[int(face["y"]), int(face["x"])]
    assert np.abs(mark - FACE).max() < 70


def test_odd_and_turned_clips_can_be_annotated(tmp_path):
    pictures = [picture[:239, :319].copy() for picture in sliding_face(3)]
    odd = write_clip(tmp_path / "odd.mp4", pictures, pixels="yuv444p", rotation=(90,))
    assert track(odd, "--annotate", tmp_path / "out.mp4")[0].exit_code == 0
    assert [(frame.width, frame.height) for frame, _ in Clip(tmp_path / "out.mp4")] == [(240, 320)] * 3


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_input_is_never_overwritten(clip, tmp_path, link):
    before = clip.read_bytes()
    link(clip, tmp_path / "alias.mp4")
    for target in (clip, tmp_path / "alias.mp4"):
        result, _ = track(clip, "--annotate", target)
        assert result.exit_code == os.EX_DATAERR
        assert "the clip itself" in result.stderr
    assert clip.read_bytes() == before


def test_standard_input_can_be_annotated_again_but_not_over_itself(clip, tmp_path):
    (out := tmp_path / "out.mp4").touch()
    before = clip.read_bytes()
    for target, status in (out, 0), (clip, os.EX_DATAERR):
        with clip.open("rb") as file:
            result = subprocess.run([*COMMAND, "-", "--annotate", target], stdin=file, capture_output=True, timeout=60)
        assert result.returncode == status
    assert len(list(Clip(out))) == 30
    assert clip.read_bytes() == before


@pytest.mark.parametrize(("name", "cause"), [("nowhere/out.mp4", "No such file"), ("out.toml", "must end in .mp4")])
def test_an_annotation_that_cannot_be_written_is_refused_before_any_work(clip, tmp_path, name, cause):
    result, samples = track(clip, "--annotate", tmp_path / name)
    assert result.exit_code and not samples
    assert cause in result.stderr and name in result.stderr and result.stderr.count("\n") == 1


def test_a_full_disk_gives_one_line(clip, tmp_path):
    (tmp_path / "out.mp4").symlink_to("/dev/full")
    result, _ = track(clip, "--annotate", tmp_path / "out.mp4")
    assert result.exit_code == os.EX_IOERR
    assert result.stderr.endswith("out.mp4: No space left on device\n") and result.stderr.count("\n") == 1


def test_a_cut_clip_keeps_its_samples_and_its_annotation(clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    result, samples = track(tmp_path / "cut.mp4", "--annotate", tmp_path / "out.mp4")
    assert result.exit_code == os.EX_DATAERR
    assert result.stderr.endswith(f"cut short after {len(samples)} frames\n")
    assert 5 < len(samples) == len(list(Clip(tmp_path / "out.mp4")))


def test_a_recording_gives_the_samples_that_were_published(clip, tmp_path):
    recording, environment = tmp_path / "ride.skintrack", {**os.environ, "STATE_DIRECTORY": tmp_path}
    live = subprocess.check_output([*COMMAND[:-1], "record", recording, "--source", clip], env=environment, timeout=60)
    result, samples = track(recording, "--annotate", tmp_path / "out.mp4")
    assert result.exit_code == 0 and samples[-1]["valid"]
    assert samples == [json.loads(line) for line in live.splitlines()]
    assert len(list(Clip(tmp_path / "out.mp4"))) == len(samples)
    assert "leave out --config" in track(recording, "--config", "s.toml")[0].stderr


def test_a_closed_pipe_gives_one_line(clip):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, clip], stdout=writer, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "skintrack: the reader of the output has gone\n")


def test_a_terminal_sees_progress(clip):
    terminal, program = pty.openpty()
    subprocess.run([*COMMAND, clip], stdout=subprocess.DEVNULL, stderr=program, check=True, timeout=60)
    os.close(program)
    assert b"100%" in os.read(terminal, 4096)
    os.close(terminal)
