"""Runs in MediaPipe's own environment, as the solution that its argument names.

For each line naming a .npy file of RGB frames, it prints each one's time and its x, y, yaw and pitch.
"""

import json
import math
import sys
import time
from typing import Any

import mediapipe
import numpy as np

Found = tuple[float, ...] | None
CHEEKS = 234, 454  # Face Mesh's landmarks
BROW_AND_CHIN = 10, 152


def largest_face(result: Any, width: int, height: int) -> Found:
    if not result.detections:
        return None
    box = max((face.location_data.relative_bounding_box for face in result.detections), key=lambda box: box.width)
    return (box.xmin + box.width / 2) * width, (box.ymin + box.height / 2) * height


def points_of(marks: Any, width: int, height: int) -> Any:
    return np.array([(mark.x * width, mark.y * height, mark.z * width) for mark in marks.landmark])


def meshed_face(result: Any, width: int, height: int) -> Found:
    if not result.multi_face_landmarks:
        return None
    points = points_of(result.multi_face_landmarks[0], width, height)
    across, down = (points[last] - points[first] for first, last in (CHEEKS, BROW_AND_CHIN))
    x, y, z = np.cross(down, across).tolist()
    pose = math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(-y, math.hypot(x, z)))
    return *points[:, :2].mean(axis=0).tolist(), *pose


def first_hand(result: Any, width: int, height: int) -> Found:
    hands = result.multi_hand_landmarks
    return tuple(points_of(hands[0], width, height)[:, :2].mean(axis=0).tolist()) if hands else None


def main() -> None:
    solutions = mediapipe.solutions
    start, locate = {
        "BlazeFace": (lambda: solutions.face_detection.FaceDetection(model_selection=0), largest_face),
        "Face Mesh": (solutions.face_mesh.FaceMesh, meshed_face),
        "Hands": (lambda: solutions.hands.Hands(max_num_hands=1), first_hand),
    }[sys.argv[1]]
    with start() as solution:
        for line in sys.stdin:
            results = []
            if not line.strip():  # a new clip
                solution.reset()
                print(flush=True)
                continue
            for rgb in np.load(line.strip()):
                began = time.perf_counter()
                result = solution.process(rgb)
                results.append((time.perf_counter() - began, locate(result, rgb.shape[1], rgb.shape[0])))
            print(json.dumps(results), flush=True)


if __name__ == "__main__":
    main()
