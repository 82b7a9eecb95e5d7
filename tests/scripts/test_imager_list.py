"""The list against the rules of Raspberry Pi Imager 2, as read in its src/hwlistmodel.cpp and doc/schema-notes.md."""

import datetime
import hashlib
import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/imager_list.py"
REQUIRED = {
    "name": str,
    "description": str,
    "icon": str,
    "url": str,
    "extract_size": int,
    "extract_sha256": str,
    "image_download_size": int,
    "release_date": str,
    "devices": list,
}


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "image").write_bytes(b"an image")
    command = [sys.executable, SCRIPT, "image", 'my "chair" #1.img', "cloudinit-rpi"]
    return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)


def test_each_board_on_imagers_first_page_leads_to_the_image(listed):
    boards, (entry,) = listed["imager"]["devices"], listed["os_list"]
    assert [board["name"].removeprefix("Raspberry Pi ") for board in boards] == ["5", "4", "3", "Zero 2 W"]
    for board in boards:
        assert board["matching_type"] in ("inclusive", "exclusive")
        assert set(board["tags"]) & set(entry["devices"])


def test_the_entry_has_what_the_schema_requires_and_describes_the_image(listed, tmp_path):
    (entry,) = listed["os_list"]
    assert {key: type(entry[key]) for key in REQUIRED} == REQUIRED
    assert (entry["extract_size"], entry["extract_sha256"]) == (8, hashlib.sha256(b"an image").hexdigest())
    assert unquote(urlsplit(entry["url"]).path) == f'{tmp_path}/my "chair" #1.img'
    assert entry["init_format"] == "cloudinit-rpi"
    assert datetime.date.fromisoformat(entry["release_date"])
