import itertools
from typing import get_args

import pytest
from msgspec.structs import replace

from edge.daemon.practice import Game
from edge.daemon.status import Status, Stop
from edge.sample import Face, Reason
from edge.steering.calibration import Calibration
from edge.steering.profile import Profiles
from edge.steering.report import Awaited, Outcome, Progress, Report
from edge.web.advice import SteadyAdvice, next_step, note
from tests.support.page import SAMPLE, lost

PROFILES = Profiles.of(Calibration.by_turn(0, 0, 20, 20, 10, 10).centred_on(SAMPLE.face))
READY = Status(sample=SAMPLE, steering=Report("disarmed", awaited="button"), profiles=PROFILES)
FAILED = Outcome(False, "The face was lost.")


def steering(mode, **fields):
    return replace(READY, steering=Report(mode, **fields))


@pytest.mark.parametrize(
    ("status", "hints", "headline", "action"),
    [
        (replace(READY, sample=lost("covered", "lost")), [], "Uncover the face", None),
        (replace(READY, sample=lost("covered")), ["blank"], "Uncover the lens", None),
        (replace(READY, sample=lost("too small")), [], "Bring the camera closer", None),
        (replace(READY, sample=lost("no face", "lost")), [], "Aim the camera at the face", None),
        (replace(READY, sample=lost("no face")), ["backlit"], "Light the face from the front", None),
        (replace(READY, sample=lost("covered")), ["dark"], "Put on a light", None),
        (replace(READY, sample=lost("upside down")), ["backlit"], "Turn the picture upright", "turn"),
        (replace(READY, sample=lost("no frame"), fault="no camera"), [], "Check the camera's cable", None),
        (replace(READY, age=3), [], "Do not drive", None),
        (READY, ["off centre", "too far"], "Aim the camera at the face", None),
        (steering("uncalibrated"), [], "Calibrate again", "calibrate"),
        (replace(steering("uncalibrated"), profiles=Profiles()), [], "Calibrate", "calibrate"),
        (steering("disarmed", awaited="centre"), [], "Head to the middle", "neutral"),
        (
            replace(steering("disarmed", awaited="centre"), sample=replace(SAMPLE, face=Face(220, 120, 80, 1))),
            [],
            "Set neutral again",
            "neutral",
        ),
        (steering("paused", awaited="gesture"), ["too far"], "Dip twice to drive", None),
        (replace(steering("driving"), outputs={"mqtt": "down"}), [], "Stop: no output works", None),
        (replace(steering("driving"), outputs={"mqtt": "down", "gpio": None}), [], "The head is steering", None),
        (replace(steering("practice", awaited="reach"), game=Game(0).status), [], "Too far: come back", "neutral"),
    ],
)
def test_the_next_step(status, hints, headline, action):
    advice = next_step(status, hints)
    assert (advice.headline, advice.action) == (headline, action)


def test_every_state_has_words_and_only_a_face_with_no_hint_is_well_placed():
    for reason in get_args(Reason):
        assert next_step(replace(READY, sample=lost(reason)), []).detail
    for mode, awaited in itertools.product(("disarmed", "paused", "driving", "practice"), get_args(Awaited)):
        assert next_step(steering(mode, awaited=awaited), []).detail
    assert "well placed" in next_step(READY, []).detail
    assert "well placed" not in next_step(READY, ["too far"]).detail


@pytest.mark.parametrize("period", [1, 2, 5])
def test_a_lock_that_flickers_does_not_make_the_advice_flicker(period):
    steady, states = SteadyAdvice(), (READY, replace(READY, sample=lost("covered")))
    assert len({steady.update(states[count // period % 2], [], count / 15) for count in range(150)}) == 1


def test_a_lasting_change_shows_within_a_second_or_so_and_a_prompt_at_once():
    steady = SteadyAdvice()
    faults = itertools.cycle((lost("covered"), lost("no face")))  # neither lasts, but the good advice is over
    statuses = [READY] * 30 + [replace(READY, sample=next(faults)) for _ in range(16)]
    shown = [steady.update(status, [], count / 15).headline for count, status in enumerate(statuses)]
    assert shown[32] == shown[0] != shown[-1]
    prompt = steering("calibrating", progress=Progress("left", False, 0, "Turn."))
    assert steady.update(prompt, [], 46 / 15).headline == "Head left"


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (steering("disarmed", outcome=FAILED), "The face was lost. The earlier one is still in use."),
        (steering("uncalibrated", outcome=FAILED), "The face was lost."),
        (steering("disarmed", outcome=Outcome(False, "Not stored.", unsaved=True)), "Not stored."),
        (replace(steering("driving", outcome=FAILED), stops=(Stop(0, "covered", "driving"),)), ""),
        (replace(READY, stops=(Stop(0, "a stop was requested", "disarmed"),)), "Last stop: a stop was requested."),
        (replace(READY, stops=(Stop(0, "a stop was requested", "disarmed", earlier=True),)), ""),
    ],
)
def test_the_note(status, expected):
    assert note(status) == expected
