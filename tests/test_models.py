import shutil

import pytest

from edge import SkintrackError, Tracker
from edge.models import BUILT_IN, read_model, write_model
from edge.settings.tracking import TrackingSettings

NEEDED = ["face-finder.onnx", "face-reader.onnx", "uagm.json", "skin-table.bin", "zhang-valleys.onnx"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILT_IN, tmp_path / "models")


@pytest.mark.parametrize("name", NEEDED)
@pytest.mark.parametrize("fault", ["missing", "cut short", "nonsense"])
def test_a_bad_model_file_is_refused_by_name(folder, name, fault):
    if fault == "missing":
        (folder / name).unlink()
    elif fault == "cut short":
        (folder / name).write_bytes(read_model(name)[:-3])
    else:
        write_model(name, folder, b"not a model")
    with pytest.raises(SkintrackError, match=name):
        Tracker(TrackingSettings(models=str(folder)))


def test_one_network_in_the_place_of_another_is_refused(folder):
    write_model("face-finder.onnx", folder, read_model("face-reader.onnx"))
    with pytest.raises(SkintrackError, match=r"face-finder\.onnx does not fit"):
        Tracker(TrackingSettings(models=str(folder)))
