"""Prints the list that describes an image to Raspberry Pi Imager. scripts/build-image runs it.

python3 imager_list.py IMAGE FINAL-PATH systemd|cloudinit-rpi
"""

import datetime
import hashlib
import json
import sys
from pathlib import Path

#: Imager's tag for each board, which for a Zero 2 W is the Pi 3's.
BOARDS = {
    "Raspberry Pi 5": "pi5-64bit",
    "Raspberry Pi 4": "pi4-64bit",
    "Raspberry Pi 3": "pi3-64bit",
    "Raspberry Pi Zero 2 W": "pi3-64bit",
}


def imager_list(image: Path, final: Path, init_format: str) -> dict[str, object]:
    """Imager 2 first asks for one of `imager.devices`, and then offers the entries that name one of its tags."""
    with image.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    entry = {
        "name": final.stem,
        "description": "Raspberry Pi OS Lite with skintrack",
        "icon": "",
        "url": final.resolve().as_uri(),
        "extract_size": image.stat().st_size,
        "extract_sha256": digest,
        "image_download_size": image.stat().st_size,
        "release_date": str(datetime.date.today()),
        "init_format": init_format,
        "devices": sorted(set(BOARDS.values())),
    }
    devices = [
        {"name": name, "description": "With 64-bit skintrack", "icon": "", "tags": [tag], "matching_type": "exclusive"}
        for name, tag in BOARDS.items()
    ]
    return {"imager": {"devices": devices}, "os_list": [entry]}


if __name__ == "__main__":
    print(json.dumps(imager_list(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]), indent=2))
