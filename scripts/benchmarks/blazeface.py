"""Runs in MediaPipe's own environment. For each line naming a .npy of RGB frames, prints each one's time and point."""

import json
import sys
import time

import mediapipe
import numpy as np


def main() -> None:
    with mediapipe.solutions.face_detection.FaceDetection(model_selection=0) as detector:
        for line in sys.stdin:
            results = []
            for rgb in np.load(line.strip()):
                start = time.perf_counter()
                found = detector.process(rgb).detections
                elapsed, point = time.perf_counter() - start, None
                if found:
                    box = max((face.location_data.relative_bounding_box for face in found), key=lambda box: box.width)
                    point = (box.xmin + box.width / 2) * rgb.shape[1], (box.ymin + box.height / 2) * rgb.shape[0]
                results.append((elapsed, point))
            print(json.dumps(results), flush=True)


if __name__ == "__main__":
    main()
