"""The training command from end to end. Needs the `train` extra: pytest tests/rigs/test_training.py."""

import subprocess
import sys

import edge
from edge.models import BUILT_IN
from edge.settings.tracking import TrackingSettings
from edge.skin.methods import METHODS
from tests.support.stills import f1, limb, write_set


def test_one_seed_gives_one_whole_set_of_working_models(tmp_path):
    write_set(tmp_path / "data")
    runs = []
    for out in tmp_path / "a", tmp_path / "b":
        command = [sys.executable, "-m", "models.train", tmp_path / "data", "--out", out, "--effort", "0.008"]
        subprocess.run(command, check=True)
        runs.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert runs[0] == runs[1]
    assert set(runs[0]) == {path.name for path in BUILT_IN.iterdir()}
    assert runs[0]["skin-context.onnx"] != (BUILT_IN / "skin-context.onnx").read_bytes()
    rgb, truth = limb()
    for method in METHODS:
        assert f1(edge.segment(rgb, method, models=tmp_path / "a"), truth) > 0.8
    edge.Tracker(TrackingSettings(models=str(tmp_path / "a")))
