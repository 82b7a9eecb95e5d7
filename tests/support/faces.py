"""A tiny face-training corpus of drawn people."""

import numpy as np
from PIL import Image

from edge.sources.scene import Hand, Person, Scene

BOX = "x,y,width"
POSE = "yaw,pitch,roll"


def write_corpus(folder):
    """Of each kind of picture, one or a few are held out and the rest are not."""

    def save(name, picture):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name, compress_level=0)

    def table(name, header, rows):
        (folder / name).write_text("\n".join([header, *rows]) + "\n")

    def landmarked(kind, stem, y, width, tone):
        save(f"{kind}/images/{stem}.png", Scene(240, 320).rgb(Person(120, y, width, tone)))
        mask = np.zeros((320, 240), np.uint8)
        mask[y - width :, 120 - width : 120 + width] = 255
        save(f"{kind}/person/{stem}.png", mask)
        eye = 0.23 * width
        return f"{kind}/images/{stem}.png,120,{y},{width},{120 - eye},{y - eye},{120 + eye},{y - eye},120,{y + 3}"

    groups = {sitter: "black" if sitter < 107 else "white" for sitter in range(101, 115)}
    rows = [landmarked("street", f"{number:04}", 80, 60, number / 4) for number in range(3)]
    rows += [landmarked("portraits", f"{s}_{take}", 130, 90 + take, s % 5 / 4) for s in groups for take in (1, 2)]
    table("faces.csv", f"image,{BOX},right_eye_x,right_eye_y,left_eye_x,left_eye_y,nose_x,nose_y", rows)
    table("portraits/people.csv", "face_id,face_eth", [f"{sitter},{group}" for sitter, group in groups.items()])

    rows, sittings = [], []
    for index, yaw in enumerate((-20, 0, 20, 0, 10)):
        save(f"fairface/{index}.png", Scene(96, 96).rgb(Person(48, 48, 76, index / 4, turn=yaw)))
        rows.append(f"fairface/{index}.png,any," + (f"48,48,76,{yaw},0,0" if index != 3 else ",,,,,"))
        save(f"pointing/{index}.png", Scene(200, 200).rgb(Person(100, 100, 90, index / 4, turn=yaw)))
        sittings.append(
            f"pointing/{index}.png,{index // 2},1,{yaw},0,100,100,"
            + (f"100,100,90,{yaw},0,0" if index != 1 else ",,,,,")
        )
        save(f"hands/plain-{index}.png", Scene(100, 100).rgb(Hand(50, 50, 50)))
        for name in "rooms/", "cardboard/", "hands/home-":
            save(f"{name}{index}.png", np.rot90(Scene(128, 128).rgb(), index))
    table("fairface.csv", f"image,group,{BOX},{POSE}", rows)
    table("pointing.csv", f"image,person,series,asked_yaw,asked_pitch,box_x,box_y,{BOX},{POSE}", sittings)
    return folder
