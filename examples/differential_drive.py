"""A two-wheeled robot steered by the head: python differential_drive.py [mqtt://HOST:1883 [NAME]]"""

import sys
import time

from edge.client import Client

TOP_SPEED = 0.5


def set_wheels(left: float, right: float) -> None:
    """Replace this with your motor driver's call. Give the driver a time-out too, in case this program dies."""
    print(f"{left:+.2f} {right:+.2f}", flush=True)


def main(url: str = "mqtt://127.0.0.1", name: str = "default") -> None:
    with Client(url, name=name) as tracker:
        try:
            while True:
                steer = tracker.steer()  # (0, 0) unless armed, valid and on time
                left, right = steer.y + steer.x, steer.y - steer.x
                scale = TOP_SPEED / max(1, abs(left), abs(right))
                set_wheels(left * scale, right * scale)
                time.sleep(0.02)
        finally:
            set_wheels(0, 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
