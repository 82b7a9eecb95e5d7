"""The tracker and the steering on OpenCV's frames, with no daemon: python opencv_steering.py [CAMERA-NUMBER | CLIP]

Look straight ahead until it says "driving". It arms itself, so it is for a screen or a bench, never a chair.
"""

import sys
import time

import cv2

import edge

REACH = {"left": 20, "right": 20, "up": 12, "down": 12}  # degrees of turn and nod that give a full deflection


def main(source: str = "0") -> None:
    live = source.isdigit()
    video = cv2.VideoCapture(int(source) if live else source)
    if not video.isOpened():
        sys.exit(f"cannot open {source}")
    tracker, steering = edge.Tracker(), None
    while (bgr := video.read()[1]) is not None:
        seconds = time.monotonic() if live else video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        sample = tracker.update(bgr[..., ::-1], seconds)  # a view in R, G, B order: nothing is copied
        face = sample.face
        if not steering and face and face.yaw is not None and face.pitch is not None:  # the first pose is neutral
            calibration = edge.Calibration.by_turn(face.yaw, face.pitch, **REACH)
            steering = edge.Steering(calibration, edge.SteeringSettings(arm="auto"))
        if steering:
            sample = steering.update(sample)
        print(f"{sample.mode} {sample.steer.x:+.2f} {sample.steer.y:+.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
