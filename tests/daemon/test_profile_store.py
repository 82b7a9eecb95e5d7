import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge.daemon.profile_store import ProfileStore, profiles_file
from edge.errors import InputError, UnavailableError
from edge.settings.steering import SteeringSettings
from edge.steering.profile import Add, Restore, Set, Use
from edge.steering.profile_file import load_profiles
from tests.support.broker import wait_for
from tests.support.daemon import CALIBRATION, Bench, store


def test_switching_disarms_and_survives_a_restart_but_changing_another_profile_does_not_disarm(tmp_path):
    bench = Bench(tmp_path).arm()
    bench.change(Add("outdoors", copy="default"))
    assert bench.change(Set("outdoors", feel={"turn_speed": 0.2})).steering.mode == "driving"
    status = bench.change(Use("OUTDOORS"))
    assert (status.steering.mode, status.profiles.active) == ("disarmed", "outdoors")
    assert 0 < Bench(tmp_path).arm().show(99, seconds=0.5).steer.x <= 0.2


def test_the_calibration_before_can_be_restored_even_after_neutral_is_set_again(tmp_path):
    bench = Bench(tmp_path)
    for command in ("calibrate", "neutral"):
        bench.handle.send(command)
        bench.show(84)
        bench.follow_prompts()
        assert wait_for(lambda: bench.handle.status().steering.outcome).accepted
    assert bench.show(84, seconds=0.2) and bench.handle.status().steering.outcome.accepted
    assert bench.handle.status().profiles.get().current.date
    assert bench.change(Restore()).steering.zone.x == CALIBRATION.x


def test_a_change_that_cannot_be_stored_is_refused_and_changes_nothing(tmp_path):
    bench = Bench(tmp_path)
    (tmp_path / "calibration.json").unlink()
    (tmp_path / "calibration.json").mkdir()
    with pytest.raises(UnavailableError, match="cannot be written"):
        bench.change(Add("new"))
    assert len(bench.handle.status().profiles.profiles) == 1


def test_a_file_that_cannot_be_read_is_never_overwritten(tmp_path):
    (path := tmp_path / "calibration.json").write_text('{"version": 9}')
    profiles = ProfileStore(path)
    assert "later release" in profiles.load("drawn").fault
    with pytest.raises(InputError, match="later release"):
        profiles.edit(Add("new"))
    profiles.keep("default", CALIBRATION)
    profiles.close()
    assert profiles.load("drawn").calibration == load_profiles(path).get().current.calibration == CALIBRATION
    assert (tmp_path / "calibration.json.unread-1").read_text() == '{"version": 9}'


def test_it_is_still_kept_after_a_first_attempt_to_move_it_aside_has_failed(tmp_path, monkeypatch):
    def refuse(path, target):
        raise OSError("the card is busy")

    (path := tmp_path / "calibration.json").write_text('{"version": 9}')
    (profiles := ProfileStore(path)).load("drawn")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", refuse)
        profiles.keep("default", CALIBRATION)
        assert wait_for(profiles.take_change).calibration == CALIBRATION
    profiles.keep("default", CALIBRATION)
    profiles.close()
    assert (tmp_path / "calibration.json.unread-1").read_text() == '{"version": 9}'


def test_a_trial_never_uses_a_file_that_holds_a_cameras_calibration(tmp_path):
    named, trial = tmp_path / "user.json", tmp_path / "trial-calibration.json"
    settings = SteeringSettings(profile=str(named))
    store(named, replace(CALIBRATION, view="clip 640x480"))
    assert profiles_file(settings, tmp_path, trial=True) == named
    shutil.copy(Path(__file__).parents[1] / "fixtures/calibration-1.json", named)
    assert profiles_file(settings, tmp_path, trial=True) == profiles_file(SteeringSettings(), tmp_path, True) == trial
    assert profiles_file(settings, tmp_path, trial=False) == named
    named.write_text("damaged")
    assert profiles_file(settings, tmp_path, trial=True) == trial


@pytest.mark.parametrize(
    ("stored", "view", "fits"),
    [("clip 64x48", "clip 64x48", True), ("clip 64x48", "clip 32x24", False), ("clip old.mp4", "clip 64x48", True)],
)
def test_a_trial_serves_any_clip_of_its_size(tmp_path, stored, view, fits):
    store(tmp_path / "p", replace(CALIBRATION, view=stored))
    assert bool(ProfileStore(tmp_path / "p").load(view).calibration) == fits
