import os
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge.errors import InputError
from edge.steering.profile import load_profile, save_profile
from tests.support.steering import PROFILE

VERSION_1 = Path(__file__).parents[1] / "fixtures/calibration-1.json"


def test_version_1_opens():
    assert load_profile(VERSION_1, "test") == PROFILE


def test_what_is_written_is_version_1_to_the_byte(tmp_path):
    save_profile(load_profile(VERSION_1, "test"), tmp_path / "p")
    assert (tmp_path / "p").read_bytes() == VERSION_1.read_bytes()


def test_it_opens_after_an_editor_on_windows_has_saved_it(tmp_path):
    (tmp_path / "p").write_text(VERSION_1.read_text(), "utf-8-sig", newline="\r\n")
    assert load_profile(tmp_path / "p", "test") == PROFILE


def test_no_file_is_no_profile(tmp_path):
    assert load_profile(tmp_path / "none", "test") is None


def test_no_cut_or_flipped_bit_gives_another_profile(tmp_path):
    content, path = VERSION_1.read_bytes(), tmp_path / "p"
    cuts = [content[:length] for length in range(len(content) - 1)]
    flips = [
        content[:at] + bytes([byte ^ bit]) + content[at + 1 :] for at, byte in enumerate(content) for bit in (1, 128)
    ]
    for damaged in cuts + flips:
        path.write_bytes(damaged)
        try:
            assert load_profile(path, "test") == PROFILE
        except InputError as error:
            assert f"{path} is damaged" in str(error)


def test_another_view_and_a_later_version_are_named(tmp_path):
    with pytest.raises(InputError, match='is for "test", and this is "turned 90"'):
        load_profile(VERSION_1, "turned 90")
    (tmp_path / "p").write_text('{"version": 2, "users": []}')
    with pytest.raises(InputError, match="version 2, from a later release"):
        load_profile(tmp_path / "p", "test")


def test_the_old_profile_stands_until_the_new_one_is_whole_on_the_disk(tmp_path, monkeypatch):
    path, new, seen = tmp_path / "new/p", replace(PROFILE, x=1.5), []
    save_profile(PROFILE, path)
    monkeypatch.setattr(
        os, "fsync", lambda _: seen.append({load_profile(each, "test") for each in path.parent.iterdir()})
    )
    save_profile(new, path)
    assert seen == [{PROFILE, new}, {new}]  # the draft is flushed before the rename, and the folder after it


def test_a_failed_write_leaves_the_old_profile_and_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    save_profile(PROFILE, tmp_path / "p")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_profile(replace(PROFILE, x=1.5), tmp_path / "p")
    assert [load_profile(each, "test") for each in tmp_path.iterdir()] == [PROFILE]
