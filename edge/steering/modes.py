"""The modes, and every way from one to another."""

from typing import Literal

from edge.sample import Mode

Event = Literal["arm", "pause", "resume", "disarm"]

#: An event that is not listed for a mode changes nothing. Only "arm" leaves "disarmed".
TRANSITIONS: dict[tuple[Mode, Event], Mode] = {
    ("disarmed", "arm"): "driving",
    ("driving", "pause"): "paused",
    ("driving", "disarm"): "disarmed",
    ("paused", "resume"): "driving",
    ("paused", "disarm"): "disarmed",
}
