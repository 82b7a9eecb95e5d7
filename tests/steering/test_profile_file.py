import os
from pathlib import Path

import pytest

from edge.errors import InputError
from edge.steering.calibration import Calibration
from edge.steering.feel import Feel
from edge.steering.profile import Dated, Profile, Profiles
from edge.steering.profile_file import load_profiles, save_profiles
from tests.support.steering import LEAN, TURN

VERSION_1 = Path(__file__).parents[1] / "fixtures/calibration-1.json"
VERSION_2 = VERSION_1.with_name("calibration-2.json")
OLD, NEW = Profiles.of(LEAN), Profiles.of(TURN)


def test_version_1_opens_as_a_leaning_profile():
    assert load_profiles(VERSION_1) == Profiles("default", (Profile("default", "lean", Feel(), Dated(LEAN)),))


def test_version_2_opens():
    neutral = {"yaw": 3, "pitch": -4, "x": 320, "y": 240, "size": 100}
    turn = Calibration(signal="turn", left=20, right=18, up=12, down=10, tremor=0.5, view="test", **neutral)
    outdoors = Profile("Zoë outdoors", "turn", Feel(speed=0.9), Dated(turn, 1.8e9), Dated(LEAN))
    assert load_profiles(VERSION_2) == Profiles("Zoë outdoors", (OLD.get(), outdoors))


def test_what_is_written_is_version_2_to_the_byte(tmp_path):
    save_profiles(load_profiles(VERSION_2), tmp_path / "p")
    assert (tmp_path / "p").read_bytes() == VERSION_2.read_bytes()


@pytest.mark.parametrize("original", [VERSION_1, VERSION_2])
def test_it_opens_after_an_editor_on_windows_has_saved_it(tmp_path, original):
    (tmp_path / "p").write_text(original.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert load_profiles(tmp_path / "p") == load_profiles(original)


def test_no_file_is_one_empty_profile(tmp_path):
    assert load_profiles(tmp_path / "none").profiles == (Profile(),)


@pytest.mark.parametrize("original", [VERSION_1, VERSION_2])
def test_no_cut_or_flipped_bit_gives_other_profiles(tmp_path, original):
    content, path, profiles = original.read_bytes(), tmp_path / "p", load_profiles(original)
    cuts = [content[:length] for length in range(0, len(content) - 1, 7)]
    flips = [content[:at] + bytes([byte ^ 1]) + content[at + 1 :] for at, byte in enumerate(content)]
    for damaged in [*cuts, *flips, b"\x80" + content]:
        path.write_bytes(damaged)
        try:
            assert load_profiles(path) == profiles
        except InputError as error:
            assert f"{path} is damaged" in str(error) or "version 3, from a later release" in str(error)


def test_the_old_profiles_stand_until_the_new_are_whole_on_the_disk(tmp_path, monkeypatch):
    path, seen = tmp_path / "new/p", []
    save_profiles(OLD, path)
    monkeypatch.setattr(os, "fsync", lambda _: seen.append({load_profiles(each) for each in path.parent.iterdir()}))
    save_profiles(NEW, path)
    assert seen == [{OLD, NEW}, {NEW}]  # the draft is flushed before the rename, and the folder after it


def test_a_failed_write_leaves_the_old_profiles_and_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    save_profiles(OLD, tmp_path / "p")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_profiles(NEW, tmp_path / "p")
    assert [load_profiles(each) for each in tmp_path.iterdir()] == [OLD]
