import pytest

from edge.daemon.rotation import RotationStore
from edge.errors import UnavailableError
from edge.settings.camera import CameraSettings
from edge.settings.loader import Settings

VERSION_1 = '{"version":1,"sources":{"camera":{"rotation":270,"instead_of":180,"mirror":false}}}\n'


def store(folder, source="camera", **camera):
    return RotationStore(Settings(source=source, camera=CameraSettings(**camera)), folder)


def test_version_1_is_what_is_written_and_it_holds_for_its_own_source(tmp_path):
    store(tmp_path, rotation=180).save(270)
    assert (tmp_path / "rotation.json").read_text() == VERSION_1
    store(tmp_path, "ride.mp4").save(90)
    assert [store(tmp_path, source).load() for source in ("ride.mp4", "webcam")] == [90, 0]
    assert store(tmp_path, rotation=180).load() == 270


@pytest.mark.parametrize(("camera", "rotation"), [({"rotation": 90}, 90), ({"rotation": 180, "mirror": True}, 180)])
def test_an_edit_of_the_settings_wins_for_good(tmp_path, camera, rotation):
    (tmp_path / "rotation.json").write_text(VERSION_1)
    assert store(tmp_path, **camera).load() == rotation
    assert store(tmp_path, rotation=180).load() == 180


@pytest.mark.parametrize("content", [b"", b"\xff", VERSION_1.replace("270", "45").encode()])
def test_a_damaged_file_is_named_and_the_settings_hold(tmp_path, content, caplog):
    (tmp_path / "rotation.json").write_bytes(content)
    assert store(tmp_path, rotation=180).load() == 180
    assert "rotation.json cannot be read" in caplog.text


def test_a_choice_that_cannot_be_stored_is_refused(tmp_path):
    (tmp_path / "rotation.json").mkdir()
    with pytest.raises(UnavailableError, match="cannot be written"):
        store(tmp_path).save(90)
