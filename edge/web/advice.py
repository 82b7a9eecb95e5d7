"""The daemon's state in words: the one next step, what last happened, and what is broken."""

import math
from collections import Counter, deque
from typing import Literal

from msgspec import Struct

from edge.daemon.status import Status
from edge.sample import Sample
from edge.steering.report import STEPS, Awaited
from edge.steering.steering import MAX_SHIFT
from edge.web.hints import Hint

STUCK_S = 1.0  # without a sample
WINDOW_S = 1.2  # over which advice is weighed, and for which it stays at least
MIN_SHARE = 0.25  # of that time, for which the advice on show must have held for it to stay


class Advice(Struct, frozen=True):
    headline: str  # the next step, short enough to read from the seat
    detail: str = ""
    action: Literal["calibrate", "neutral", "turn"] | None = None  # the button that takes that step


_PLACED = "The face is well placed."
_CABLE = "Check the camera's cable"
_HINTS: dict[Hint, Advice] = {
    "dark": Advice("Put on a light", "The picture is nearly black. If the room is lit, uncover the lens."),
    "blank": Advice("Uncover the lens", "The picture is blank. If nothing is in the way, aim the camera at the face."),
    "backlit": Advice("Light the face from the front", "It is in shadow. Turn away from the window or lamp behind."),
    "cut off": Advice("Aim the camera at the face", "It is cut off at the edge. Move the camera back if need be."),
    "off centre": Advice(
        "Aim the camera at the face", "It is near the edge of the picture, and belongs in the middle."
    ),
    "too far": Advice("Bring the camera closer", "The face is too small in the picture."),
}
_REASONS: dict[str | None, Advice] = {
    "no face": Advice("Aim the camera at the face", "No face is in view. It belongs in the middle, looking ahead."),
    "covered": Advice("Uncover the face", "Something hides it. If the camera was moved, aim it at the face again."),
    "too small": _HINTS["too far"],
    "sideways": Advice("Turn the picture upright", "The face is sideways.", "turn"),
    "upside down": Advice("Turn the picture upright", "The face is upside down.", "turn"),
    "too dark": _HINTS["dark"],
    "overexposed": Advice("Shade the camera", "The picture is burnt out. Move out of the sun, or turn the lamp away."),
    "no colour": Advice("Use white light", "The picture has no colour. The camera needs an infrared filter."),
    "no skin": Advice("Aim the camera at the user", "No skin is in view. Use white light."),
    "no frame": Advice(_CABLE, "No picture is coming."),
    "frozen": Advice(_CABLE, "The picture is frozen."),
}
_AWAITED: dict[Awaited, Advice] = {
    "face": _REASONS["no face"],
    "pose": Advice("Calibrate again", "This calibration needs the head's turn, which a blob lacks.", "calibrate"),
    "posture": Advice("Sit up", "The face is much nearer or farther than it was. Or set neutral again.", "neutral"),
    "reach": Advice("Too far: come back", "The head is beyond its reach. Sit up, or set neutral again.", "neutral"),
    "centre": Advice("Head to the middle", "If this is how the user sits now, set neutral again.", "neutral"),
    "stillness": Advice("Hold still", "Steering begins after a moment at rest."),
}
_MOVED = Advice("Set neutral again", "The camera or the seat has moved since the calibration.", "neutral")
_DIPS = {
    "dipped": "Hold, then come back",
    "between": "Dip again",
    "dipped again": "Hold, then come back",
    "ending": "Hold still",
}
_DIP = "A dip is the movement that brakes. Hold each for a moment."


class SteadyAdvice:
    """Advice that does not flicker. A new mode, prompt or target shows at once. It reads no clock."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Advice]] = deque()
        self._shown, self._since = Advice(""), -math.inf
        self._situation: object = None

    def update(self, status: Status, hints: list[Hint], now: float) -> Advice:
        advice, recent = next_step(status, hints), self._recent
        while recent and now - recent[0][0] > WINDOW_S:
            recent.popleft()
        if (situation := _situation(status)) != self._situation or not recent:
            recent.clear()
            self._situation, self._shown, self._since = situation, advice, now
        recent.append((now, advice))
        counts = Counter(each for _, each in recent)
        if now - self._since >= WINDOW_S and counts[self._shown] < MIN_SHARE * len(recent):
            self._shown, self._since = counts.most_common(1)[0][0], now
        return self._shown


def is_stuck(status: Status) -> bool:
    return status.age > STUCK_S


def next_step(status: Status, hints: list[Hint]) -> Advice:
    sample, steering = status.sample, status.steering
    if is_stuck(status):
        return Advice("Do not drive", "skintrack has stopped making samples. If this lasts, switch it off and on.")
    if not sample:
        return Advice("Starting")
    if not sample.valid:
        return _without_face(status, sample, hints)
    if progress := steering.progress:
        headline = "Hold still" if progress.step == "neutral" else f"Head {progress.step}"
        detail = f"Step {STEPS.index(progress.step) + 1} of {progress.steps}. {progress.prompt}"
        return Advice("Back to the middle" if progress.returning else headline, detail)
    if steering.mode == "practice":
        return _in_practice(status)
    if steering.mode in ("uncalibrated", "disarmed") and hints:
        return _HINTS[hints[0]]
    if steering.mode == "uncalibrated":
        return _uncalibrated(status)
    return _calibrated(status, sample)


def note(status: Status) -> str:
    """Why it is not driving: how the last calibration ended, or the last stop."""
    mode, outcome = status.steering.mode, status.steering.outcome
    if outcome and mode in ("uncalibrated", "disarmed"):
        if outcome.accepted or outcome.unsaved or mode == "uncalibrated":
            return outcome.message
        return f"{outcome.message} The earlier one is still in use."
    if status.stops and (stop := status.stops[0]).mode == mode != "driving" and not stop.earlier:
        return f"Last stop: {stop.reason}."
    return ""


def warnings(status: Status) -> list[str]:
    return [f"The {name} output has failed: {fault}" for name, fault in status.outputs.items() if fault]


def _situation(status: Status) -> object:
    """What changes only when someone has done something, so that its advice cannot wait."""
    steering, game = status.steering, status.game
    return (
        (steering.mode, steering.outcome, steering.reverse, status.view, is_stuck(status), _is_cut_off(status)),
        steering.progress and (steering.progress.step, steering.progress.returning),
        (game.number, game.score) if game else steering.rehearsal and _DIPS.get(steering.gesture),
        steering.rehearsal and steering.rehearsal.mode,
    )


def _is_cut_off(status: Status) -> bool:
    return bool(status.outputs) and all(status.outputs.values())


def _without_face(status: Status, sample: Sample, hints: list[Hint]) -> Advice:
    if status.fault:
        return Advice(_CABLE, f"{status.fault[0].upper()}{status.fault[1:].rstrip('.')}.")
    if hints and sample.reason in ("no face", "covered", "no skin"):
        return _HINTS[hints[0]]
    return _REASONS[sample.reason]


def _uncalibrated(status: Status) -> Advice:
    if status.profiles.get().current:
        return Advice("Calibrate again", f"{_PLACED} The calibration was for another camera or rotation.", "calibrate")
    damage = status.steering.advice.removesuffix("Calibrate before steering.")
    return Advice("Calibrate", f"{_PLACED} {damage}".strip(), "calibrate")


def _calibrated(status: Status, sample: Sample) -> Advice:
    steering, face, dated = status.steering, sample.face, status.profiles.get().current
    if steering.mode == "driving" and _is_cut_off(status):
        return Advice("Stop: no output works", "The chair does not get the steering. Check its controller and wiring.")
    if not steering.awaited:
        return Advice("The head is steering", "In reverse." if steering.reverse else "Dip twice to pause.")
    if steering.awaited == "gesture":
        return Advice("Dip twice to drive", _DIP)
    if steering.awaited == "button":
        return Advice("Press the chair's button to arm", _PLACED)
    advice = _AWAITED[steering.awaited]
    if steering.mode == "disarmed" and advice.action == "neutral" and face and dated and dated.calibration.seat:
        x, y, size = dated.calibration.seat
        if math.hypot(face.x - x, face.y - y) > MAX_SHIFT * size:
            return _MOVED
    return advice


def _in_practice(status: Status) -> Advice:
    steering, game = status.steering, status.game
    if game and (score := game.score):
        pace = f", in {score.seconds:.1f} s each" if score.reached else ""
        return Advice(f"Score {score.points} of 100", f"You reached {score.reached} of {game.targets} targets{pace}.")
    if steering.awaited in ("pose", "posture", "reach"):
        return _AWAITED[steering.awaited]
    if game and game.target:
        return Advice(game.target.name, f"Target {game.number} of {game.targets}. Hold the ring in it.")
    if headline := _DIPS.get(steering.gesture):
        return Advice(headline, _DIP)
    if steering.awaited == "gesture":
        return Advice("Paused. Dip twice", "That is the pause gesture. The same again drives on.")
    if steering.awaited in ("centre", "stillness"):
        return _AWAITED[steering.awaited]
    return Advice("Dip twice to pause", f"Or steer freely. {_DIP}")
