import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.daemon.control import ControlSocket
from edge.steering.profile_file import load_profiles
from tests.support.daemon import Bench
from tests.support.steering import LEAN

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("SKINTRACK_CONFIG", os.devnull)
    return tmp_path / "calibration.json"


def profile(*arguments):
    return CliRunner().invoke(main, ["profile", *arguments])


def test_profiles_are_added_beside_a_version_1_calibration_and_names_stay_text(file):
    shutil.copy(FIXTURES / "calibration-1.json", file)
    name = "../<b>Zoë"
    for arguments in (["add", "x"], ["add", "y", "--copy", "Default"], ["rename", "y", name], ["delete", "x"]):
        assert profile(*arguments).exit_code == 0
    profile("use", "../<B>zoe\u0308 ")
    profile("set", "--speed", "0.8", "--signal", "Turn")
    assert profile("list").output.splitlines()[3:] == [
        f"* {name}",
        "    signal turn, speed 0.8, turn-speed 0.4, curve 0.3, ramp 1",
        "    Calibrated for leaning. In face widths: tremor 0.01, left 0.50, right 0.40, up 0.20, down 0.25.",
    ]
    assert load_profiles(file).get("default").current.calibration == LEAN
    assert list(file.parent.iterdir()) == [file]


def test_restoring_twice_loses_nothing(file):
    shutil.copy(FIXTURES / "calibration-2.json", file)
    profile("restore")
    assert load_profiles(file).get().current.calibration == LEAN
    profile("restore")
    assert file.read_bytes() == (FIXTURES / "calibration-2.json").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["use", "nobody"], "choose from 'default'"),
        (["add", "DEFAULT"], "already"),
        (["add", " "], "1 to 40"),
        (["add", "a\nb"], "printable"),
        (["rename", "default", "x" * 41], "1 to 40"),
        (["delete", "default"], "in use"),
        (["restore"], "no earlier calibration"),
        (["set", "--ramp", "nan"], "from 0 to 5"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(file, arguments, words):
    result = profile(*arguments)
    assert result.exit_code and words in result.output and result.output.count("\n") == 1
    assert not file.exists()


def test_it_works_through_a_running_daemon_which_disarms(tmp_path):
    bench = Bench(tmp_path).arm()
    with closing(ControlSocket(bench.handle, tmp_path)), ThreadPoolExecutor() as pool:
        running = pool.submit(profile, "set", "--speed", "0.3")
        while not running.done():
            bench.show()
    assert "speed 0.3" in running.result().output
    assert bench.handle.status().stops[0].reason == "the profile changed"
