"""A pointer that follows a hand by its blob: python follow_hand.py [mqtt://HOST:1883 [NAME]]

The hand may be anyone's, and nothing arms this, so never let it move a person.
"""

import sys
import time

from edge.client import Client


def point_at(place: tuple[float, float] | None) -> None:
    """Replace this with your own. The place is (right, up) in the picture, each -1 to 1, or None without a hand."""
    print(f"{place[0]:+.2f} {place[1]:+.2f}" if place else "no hand", flush=True)


def main(url: str = "mqtt://127.0.0.1", name: str = "default") -> None:
    followed = None
    with Client(url, name=name) as tracker:
        while True:
            sample = tracker.latest()  # None unless it is valid and on time
            hands = {blob.id: blob for blob in sample.blobs if not blob.face} if sample else {}
            if followed not in hands:  # keep to one hand while it is there, and then take the largest
                followed = next(iter(hands), None)
            if sample and followed is not None:
                hand = hands[followed]
                point_at((2 * hand.x / sample.width - 1, 1 - 2 * hand.y / sample.height))
            else:
                point_at(None)
            time.sleep(0.05)


if __name__ == "__main__":
    main(*sys.argv[1:])
