"""A drawn picture with its true mask, for the tests of still pictures."""

import numpy as np
from PIL import Image, ImageDraw

TONES = {"light": (228, 180, 152), "medium": (170, 115, 84), "dark": (78, 50, 38), "dim": (44, 30, 23)}


def limb(colour=TONES["medium"], size=(200, 150), wall=(70, 100, 150)):
    """A shaded arm that reaches in from the lower left, so that no turn or mirror of the picture looks the same."""
    width, height = size
    shape = Image.new("1", size)
    pen = ImageDraw.Draw(shape)
    pen.line((0, height, 0.4 * width, 0.45 * height), 1, round(0.2 * height))
    pen.ellipse((0.27 * width, 0.22 * height, 0.55 * width, 0.62 * height), 1)
    truth = np.array(shape)
    shade = np.linspace(1.05, 0.85, height)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 1.5, (height, width, 3))
    return np.clip(np.where(truth[..., None], colour, wall) * shade + noise, 0, 255).astype(np.uint8), truth


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def write_set(folder, kinds=("masks",)):
    """Twelve pictures, with the same masks in each of these folders."""
    for name in ("images", *kinds):
        (folder / name).mkdir(parents=True)
    for index in range(12):
        rgb, truth = limb(np.add(TONES["medium"], (index, -index, index % 3)))
        Image.fromarray(rgb).save(folder / f"images/{index:02}.jpg")
        for kind in kinds:
            Image.fromarray(truth).save(folder / f"{kind}/{index:02}.png")
