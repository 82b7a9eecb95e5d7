"""The real process. `calibrate`, `record` and `demo` are here too, since they start or reach the same daemon."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import urllib.request
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.daemon.control import ControlSocket, ask
from edge.errors import UnavailableError
from edge.steering.profile_file import load_profiles
from tests.support.broker import wait_for
from tests.support.clips import sliding_face, write_clip
from tests.support.daemon import SKINTRACK, Bench, skintrack

FRAMES = 24


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "face.mp4", sliding_face(FRAMES))


@pytest.fixture
def start():
    """Starts skintrack in the background, and ends it after the test."""

    def start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE):
        command = ["env", "--default-signal=HUP", SKINTRACK, *map(str, arguments)]  # nohup would pass its own on
        process = stack.enter_context(subprocess.Popen(command, stdout=stdout, stderr=stderr, text=True))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    """Gives all that has been sent to systemd so far."""

    def heard():
        with suppress(BlockingIOError):
            while True:
                messages.append(listener.recv(4096).decode())
        return messages

    messages = []
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    monkeypatch.setenv("WATCHDOG_USEC", "800000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as listener:
        listener.bind(str(tmp_path / "notify"))
        yield heard


def status_when(condition):
    def met():
        with suppress(UnavailableError):
            return (status := ask()).sample and condition(status) and status

    return wait_for(met, timeout=60)


def test_a_clip_gives_one_sample_a_frame_to_a_subscriber_and_a_pipe(clip, broker):
    subscriber = broker.subscribe()
    result = skintrack("run", "--source", clip, "--mqtt", broker.url)
    assert result.returncode == 0, result.stderr
    wait_for(lambda: subscriber.statuses()[-1:] == ["offline"])
    samples = [json.loads(line) for line in result.stdout.splitlines()]
    assert subscriber.samples() == samples
    assert [sample["seq"] for sample in samples] == list(range(FRAMES))
    assert samples[-1]["face"]["x"] == pytest.approx(150 + FRAMES - 1, abs=10)
    assert samples[-1]["time"] == pytest.approx(clip.stat().st_mtime, abs=3600)
    assert not any(sample["armed"] for sample in samples)
    assert [line for line in result.stderr.splitlines() if line.startswith("mqtt")] == ["mqtt: working"]


def test_a_terminal_gets_a_status_line_and_no_samples(clip, start):
    ours, theirs = pty.openpty()
    process, shown = start("run", "--source", clip, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
        while block := terminal.read(4096):
            shown += block
    assert process.wait() == 0
    assert re.search(rb"\r\x1b\[K(.*\n)*\w+.*, uncalibrated .*fps", shown) and b'"seq"' not in shown


def test_under_systemd_it_reports_and_keeps_samples_out_of_the_journal(tmp_path, start, systemd, monkeypatch):
    with (tmp_path / "journal").open("w") as journal:
        monkeypatch.setenv("JOURNAL_STREAM", "{0.st_dev}:{0.st_ino}".format(os.fstat(journal.fileno())))
        process = start("run", "--source", "demo", stdout=journal, stderr=journal)
    wait_for(lambda: "STATUS=locked, uncalibrated" in systemd() and systemd().count("WATCHDOG=1") > 2)
    process.terminate()
    assert process.wait(20) == 0
    assert systemd().index("READY=1") < systemd().index("WATCHDOG=1")
    log = (tmp_path / "journal").read_text()
    assert "tracking: locked\n" in log and '"seq"' not in log


def test_systemd_hears_why_it_could_not_start(tmp_path, systemd):
    (tmp_path / "s.toml").write_text("[camera]\nfps = 1")
    assert skintrack("run", "--config", tmp_path / "s.toml").returncode == os.EX_CONFIG
    assert systemd() == [f"STATUS={tmp_path}/s.toml: camera.fps must be a number from 15 to 120"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["run"], os.EX_UNAVAILABLE, "camera"),
        (["calibrate"], os.EX_UNAVAILABLE, "camera"),
        (["run", "--source", "~missing.mp4"], os.EX_DATAERR, "~missing.mp4: no such file"),
        (["run", "--source", "demo", "--mqtt", "http://127.0.0.1"], os.EX_CONFIG, "mqtt://HOST:PORT"),
        (["run", "--source", "demo", "--web", "nonsense"], os.EX_CONFIG, "HOST:PORT"),
        (["record", __file__, "--source", "demo"], os.EX_DATAERR, "exists already"),
    ],
)
def test_a_mistake_gets_one_line_and_a_fitting_status(arguments, status, words):
    result = skintrack(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr


def test_a_closed_pipe_ends_it_without_a_traceback(start):
    process = start("run", "--source", "demo", stdout=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(60) == 128 + signal.SIGPIPE
    assert process.stderr.read().endswith("skintrack: the reader of the output has gone\n")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_signs_off_and_ctrl_z_does_not_freeze_it(tmp_path, start, broker, ending):
    subscriber, process = broker.subscribe(), start("run", "--source", "demo", "--mqtt", broker.url)
    wait_for(subscriber.samples)
    process.send_signal(signal.SIGTSTP)
    process.send_signal(ending)
    assert process.wait(20) == 0
    wait_for(lambda: subscriber.statuses() == ["online", "offline"])
    assert not (tmp_path / "control.sock").exists()


def test_the_demo_serves_its_page_and_steers_and_can_be_recorded(tmp_path, start, monkeypatch):
    (tmp_path / "s.toml").write_text("[gpio]\nleft = 5")
    monkeypatch.setenv("SKINTRACK_CONFIG", str(tmp_path / "s.toml"))
    with (tmp_path / "live").open("w") as live:
        demo = start("demo", stdout=live)
    address = re.fullmatch(r"The page is at (http://127\.0\.0\.1:\d+/)\n", demo.stderr.readline())[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
        assert b"skintrack" in page.read()
    first = status_when(lambda status: status.sample.armed)
    assert list(first.outputs) == ["stdout"]

    recording = start("record", tmp_path / "kept")
    assert recording.stderr.readline() == "Recording demo until Ctrl-C. Steering is disarmed.\n"
    status_when(lambda status: status.sample.boot != first.sample.boot and status.sample.steer.x < -0.15)
    recording.terminate()
    assert recording.wait(60) == 0 and "ended on request" in recording.stderr.read()
    demo.terminate()
    assert demo.wait(20) == 0
    replay = skintrack("track", tmp_path / "kept")
    assert replay.stderr == "" and '"armed":true' in replay.stdout
    assert replay.stdout in (tmp_path / "live").read_text()
    assert not list((tmp_path / "recordings").iterdir())


def test_record_says_where_the_recording_is_when_the_daemon_dies(tmp_path, start):
    daemon = start("run", "--source", "demo")
    status_when(lambda status: True)
    recording = start("record", tmp_path / "kept")
    assert recording.stderr.readline().startswith("Recording demo")
    path = status_when(lambda status: status.recording.frames > 3).recording.path
    daemon.kill()
    assert recording.wait(60) == 1 and path in recording.stderr.read()
    replay = skintrack("track", path)
    assert replay.stdout.count("\n") >= 3 and "cut short" in replay.stderr


def test_record_leaves_no_copy_in_a_folder_that_only_the_daemon_may_change(tmp_path, start, monkeypatch):
    def refuse(path, missing_ok=False):
        raise PermissionError(13, "Permission denied")

    start("run", "--source", "demo")
    status_when(lambda status: True)
    monkeypatch.setattr(Path, "unlink", refuse)
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    result = CliRunner().invoke(main, ["record", str(tmp_path / "kept"), "--seconds", "1"])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "kept").stat().st_size and not list((tmp_path / "recordings").iterdir())


def test_a_damaged_recording_has_the_status_of_bad_data(tmp_path):
    content = bytearray((Path(__file__).parents[1] / "fixtures/recording-1.skintrack").read_bytes())
    content[-100] ^= 1
    (tmp_path / "r").write_bytes(content)
    result = skintrack("track", tmp_path / "r")
    assert (result.returncode, result.stdout.count("\n")) == (os.EX_DATAERR, 2)


def test_record_runs_the_daemon_itself_from_the_first_frame(tmp_path, clip):
    result = skintrack("record", "--source", clip)
    assert result.returncode == 0 and f"holds {FRAMES} frames" in result.stderr
    (recording,) = (tmp_path / "recordings").iterdir()
    assert skintrack("track", recording).stdout == result.stdout


def test_calibrate_works_through_a_running_daemon(tmp_path, start):
    bench = Bench(tmp_path, calibration=None)
    with closing(ControlSocket(bench.handle, tmp_path)):
        process = start("calibrate", stdout=subprocess.PIPE)
        wait_for(lambda: bench.show(84) and bench.handle.status().steering.progress)
        assert process.stdout.readline().startswith("1/5 Sit")
        bench.follow_prompts()
        assert process.wait(60) == 0
    assert "Calibrated." in process.stdout.read()
    assert load_profiles(tmp_path / "calibration.json").get().current.calibration.x == pytest.approx(84, abs=1)


def test_calibrate_fails_when_its_own_source_ends_first(tmp_path, clip):
    result = skintrack("calibrate", "--source", clip)
    assert (result.returncode, result.stdout[:7]) == (1, "1/5 Sit")
    assert "nothing was changed" in result.stderr and not list(tmp_path.glob("*.json"))
