"""Skin labels for pictures that come with less than a mask: a face's landmarks, a hand's box, or a plain wall.

Each function labels only what the person's own colour settles, and leaves the rest UNKNOWN.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels

OTHER, SKIN, UNKNOWN = 0, 1, 2
MIN_HAND_FILL = 0.2  # of a hand's box; a cut-out with less has lost fingers
MAX_HAND_FILL = 0.72  # one with more has taken in the background
MAX_HAND_RIM = 0.19  # of the box's edge; only the wrist should cross it
MAX_HAND_SPREAD = 0.15  # deviation of a hand's hues; with more it has taken in something of another colour

Labelled = tuple[Pixels, Pixels]  # the labels, and the opacity with which the person is cut out

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def complete_portrait(colours: Pixels, face: Pixels) -> Pixels:
    """Label what a face mask leaves open: neck, hair, clothes, eyes and lips. `colours` is RGBA."""
    tones = _tones(colours)
    hue_distance, darker = _against(tones, face > 0)

    hull = np.zeros_like(face)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(face)), 1)
    left, top, width, height = cv2.boundingRect(face)
    y, x = np.indices(face.shape)
    aside = np.abs(x - (left + width / 2)) / width
    person = colours[..., 3] > 127
    neck = (y > top + 0.8 * height) & (aside < 0.33)
    near_face = cv2.distanceTransform(1 - hull, cv2.DIST_L2, 3) / width
    above_chin = y < top + height

    labels = np.where(person, UNKNOWN, OTHER).astype(np.uint8)
    labels[~neck & above_chin & ((darker > 0.9) | (near_face > 0.3))] = OTHER  # hair
    labels[(tones[..., 0] < 0.04) & (darker < 0) & (hue_distance > 2)] = OTHER  # pale clothes
    labels[person & neck & (hue_distance < 2.2) & (darker < 1.1)] = SKIN
    labels[person & (near_face < 0.1) & (hue_distance < 1.2) & (np.abs(darker) < 0.25)] = SKIN
    labels[person & ~above_chin & (aside < 0.55) & (hue_distance < 1.6) & (darker < 0.5)] = SKIN
    gaps = (hull > 0) & (cv2.dilate(face, _NEIGHBOURS) == 0) & (y > top + 0.15 * height)
    labels[hull > 0] = UNKNOWN
    labels[gaps & (np.hypot(hue_distance, 4 * np.maximum(darker, 0)) > 1.8)] = OTHER  # brows, eyes and lips
    labels[face > 0] = SKIN
    return labels


def label_face(rgb: Pixels, centre: complex, width: float, eyes: tuple[complex, complex]) -> Labelled | None:
    """From the face's box and its right and left eye. None if the photo has no colour."""
    rows, columns = (axis.astype(np.float32) for axis in np.mgrid[: rgb.shape[0], : rgb.shape[1]])
    level = (eyes[1] - eyes[0]) / abs(eyes[1] - eyes[0])

    def offsets(origin: complex) -> NDArray[Any]:
        """In face widths, with the eyes level."""
        return np.asarray((columns + 1j * rows - origin) / (level * width), np.complex64)

    def oval(points: NDArray[Any], across: float, down: float) -> NDArray[Any]:
        return np.asarray(np.hypot(points.real / across, points.imag / down))

    own, bridge = offsets(centre), offsets((eyes[0] + eyes[1]) / 2)
    radius = oval(own, 0.5, 0.6)
    cheeks = (radius < 0.7) & (bridge.imag > 0.1) & (bridge.imag < 0.3)
    tones = _tones(rgb)
    if cheeks.sum() < 30 or np.median(tones[cheeks][:, 0]) < 0.06:
        return None
    hue_distance, darker = _against(tones, cheeks)
    eye = np.minimum(*(oval(offsets(point), 0.1, 0.045) for point in eyes))
    brow = np.minimum(*(oval(offsets(point) + 0.11j, 0.15, 0.06) for point in eyes))
    mouth = oval(bridge - 0.47j, 0.22, 0.12)
    features = (eye < 1.4) | (brow < 1) | (mouth < 1)

    labels = np.full(rgb.shape[:2], UNKNOWN, np.uint8)
    labels[(radius > 0.95) & ((hue_distance > 5) | (darker > 1.7))] = OTHER
    labels[(radius > 0.85) & (bridge.imag < -0.1) & (darker > 1.1)] = OTHER  # hair
    labels[(radius < 1.1) & ~features & (hue_distance < 1.6) & (np.abs(darker) < 0.45)] = SKIN
    labels[(radius < 0.85) & ~features & (hue_distance < 3) & (darker < 0.8)] = SKIN
    labels[cheeks & ~features & (hue_distance < 4) & (darker < 1.3)] = SKIN
    labels[features & (hue_distance < 1.2) & (np.abs(darker) < 0.3)] = SKIN
    labels[(eye < 0.9) | ((brow < 1) & (darker > 0.7)) | ((mouth < 0.8) & (hue_distance > 2.8))] = OTHER
    border = np.minimum(np.minimum(rows, rows[::-1]), np.minimum(columns, columns[:, ::-1]))
    opacity = np.clip(np.minimum(8 * (1.4 - oval(own + 0.05j, 0.46, 0.6)), border / 3), 0, 1)
    labels[opacity < 0.3] = OTHER
    labels[(opacity >= 0.3) & (opacity < 0.8)] = UNKNOWN
    return labels, np.asarray(255 * opacity, np.uint8)


def label_plain_hand(rgb: Pixels) -> Labelled | None:
    """A hand before a white or grey wall. None if it cannot be cut out."""
    logs = np.log(rgb.astype(np.float32) + 8)
    red_over_blue = logs[..., 0] - logs[..., 2]
    warmth = np.clip(400 * (red_over_blue - np.median(red_over_blue[:, [1, -2]])), 0, 255).astype(np.uint8)
    threshold, _ = cv2.threshold(warmth, 0, 1, cv2.THRESH_OTSU)
    shaded = logs[..., 1] < np.median(logs[:, [1, -2], 1]) - 0.3
    hand = _largest(cv2.medianBlur(np.asarray(warmth > np.where(shaded, 0.5, 0.75) * threshold, np.uint8), 3))
    if not 0.08 < hand.mean() < 0.45 or hand[0].any() or hand[:, [0, -1]].any():
        return None
    # The outermost pixels are part wall, and would leave a pale rim to know a pasted hand by.
    opacity = np.clip(1.8 * cv2.GaussianBlur(hand.astype(np.float32), (3, 3), 0.7) - 0.8, 0, 1)
    return np.asarray(opacity > 0.4, np.uint8), np.asarray(255 * opacity, np.uint8)


def label_boxed_hand(rgb: Pixels, centre: complex, size: complex) -> Labelled | None:
    """A hand in a room, by GrabCut from its box. None if the result is not hand-like."""
    rows, columns = np.indices(rgb.shape[:2])
    across, down = 2 * (columns - centre.real) / size.real, 2 * (rows - centre.imag) / size.imag
    box = np.maximum(np.abs(across), np.abs(down)) < 1.04
    if box.mean() > 0.9:
        return None
    tones = _tones(rgb)
    marks = np.where(box, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    # Colours that are far commoner in the box than round it are the hand's.
    bins = np.ravel_multi_index(tuple((rgb >> 4).transpose(2, 0, 1)), (16, 16, 16))
    inside, outside = (np.bincount(bins[part], minlength=16**3) / part.sum() for part in (box, ~box))
    share = cv2.blur((inside / (inside + outside + 1e-5))[bins], (5, 5))
    marks[box & (share < 0.7)] = cv2.GC_PR_BGD
    marks[(np.hypot(across, down) < 0.55) & (share > 0.85) & (tones[..., 0] > 0.1)] = cv2.GC_FGD
    if not (marks == cv2.GC_FGD).any():
        return None
    cv2.setRNGSeed(0)
    marks, _, _ = cv2.grabCut(rgb, marks, None, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    hand = _largest(marks & 1)
    if not MIN_HAND_FILL < hand[box].mean() < MAX_HAND_FILL:
        return None
    rim = box & (np.maximum(np.abs(across), np.abs(down)) > 0.94)
    hues = tones[hand > 0][:, :2]
    if hand[rim].mean() > MAX_HAND_RIM or np.median(hues[:, 0]) < 0.08 or hues.std(axis=0).max() > MAX_HAND_SPREAD:
        return None
    hue_distance, darker = _against(tones, hand > 0)
    alike = (hue_distance < 2.2) & (np.abs(darker) < 1.1)
    # The arm, and any finger that was missed, adjoin the hand and have its colour.
    _, parts = cv2.connectedComponents(np.asarray(alike | (hand > 0), np.uint8))
    body = np.asarray(parts == parts[hand > 0][0], np.uint8)
    labels = np.where(cv2.dilate(body, _NEIGHBOURS), UNKNOWN, OTHER).astype(np.uint8)
    labels[(hand > 0) & (hue_distance < 3)] = SKIN
    return labels, np.asarray(
        255 * cv2.GaussianBlur(cv2.erode(hand, _NEIGHBOURS).astype(np.float32), (3, 3), 0), np.uint8
    )


def _tones(colours: Pixels) -> NDArray[Any]:
    """The logarithms of R/G, G/B and G."""
    logs = np.log(cv2.blur(colours[..., :3], (3, 3)) + np.float32(8))
    return np.dstack([logs[..., 0] - logs[..., 1], logs[..., 1] - logs[..., 2], logs[..., 1]])


def _against(tones: NDArray[Any], skin: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each pixel's distance in hue from this skin, in its deviations, and the logarithm of how much darker it is."""
    own = tones[skin]
    offsets = tones - np.median(own, axis=0)
    return np.hypot(*(offsets[..., :2] / (own[:, :2].std(axis=0) + 0.03)).transpose(2, 0, 1)), -offsets[..., 2]


def _largest(mask: Pixels) -> Pixels:
    count, parts, statistics, _ = cv2.connectedComponentsWithStats(mask)
    if count == 1:
        return mask
    return np.asarray(parts == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax(), np.uint8)
