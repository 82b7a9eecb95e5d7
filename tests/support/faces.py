"""A tiny face-training corpus of drawn people."""

import numpy as np
from PIL import Image

from edge.sources.scene import Person, Scene


def write_corpus(folder):
    """Three street photos, and two portraits each of six sitters."""
    rows = ["image,x,y,width,right_eye_x,right_eye_y,left_eye_x,left_eye_y,nose_x,nose_y"]
    scene = Scene(320, 480)

    def save(name, picture):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name, compress_level=0)

    def add(kind, stem, masks, y, width, tone):
        save(f"{kind}/images/{stem}.png", scene.rgb(Person(160, y, width, tone)))
        mask = np.zeros((480, 320), np.uint8)
        mask[y - width :, 160 - width : 160 + width] = 255
        save(f"{kind}/{masks}/{stem}.png", mask)
        eye = 0.23 * width
        rows.append(f"{kind}/images/{stem}.png,160,{y},{width},{160 - eye},{y - eye},{160 + eye},{y - eye},160,{y + 4}")

    for number in (8, 9, 10):
        add("street", f"{number:04}", "masks", 100, 60, number / 12)
    groups = {101: "black", 102: "black", 103: "black", 104: "white", 105: "white", 106: "white"}
    for sitter, group in groups.items():
        for take in (1, 2):
            add("portraits", f"{sitter}_{take}", "person", 220, 130 + 10 * take, 0.2 if group == "black" else 0.9)
    (folder / "faces.csv").write_text("\n".join(rows) + "\n")
    (folder / "portraits/people.csv").write_text(
        "face_id,face_eth\n" + "".join(f"{a},{b}\n" for a, b in groups.items())
    )
    return folder
