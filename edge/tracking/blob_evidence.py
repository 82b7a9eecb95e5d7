"""Whether a blob is believed to be a person's skin, from the network's looks at it and from how it moves.

Furniture keeps its place among its surroundings, so motion against them makes up for much of the network's doubt.
The limits were chosen with `python -m models.train.hand_clips`.
"""

import math

from edge.tracking.clock import SLACK_S, TICK_S

NEUTRAL_LOGIT = 4.4  # a look adds to the evidence by how much surer it is than this, or takes from it
MAX_STEP = 2.5  # of evidence from one look, so that it takes two to be believed
BELIEVED = 3.0  # evidence at which a blob is first listed; it then is while it has any
MAX_EVIDENCE = 8.0  # so that a blob that has become doubtful is dropped within a few looks
MIN_DOUBT = 0.6  # of evidence lost by a look that gives no outline of a blob that still matches
MAX_DOUBT = 1.0  # likewise; little, since a confusing background soon passes
MIN_SLIP = 0.55  # see `Stencil.slip`: less is no sign of motion
PLAIN_SLIP = 0.8  # and this much is a plain one
MOTION_LOGIT = 5.4  # added to a look at a blob that plainly moves
HAS_MOVED = 3.0  # such looks, after which it is known not to be furniture
RESTING_LOGIT = 3.4  # added from then on, so that a hand that is held still stays listed
LISTED_LOGIT = 0.7  # added for any listed blob, so that one at the limit does not flicker


class Evidence:
    """A running sum of logits, from 0 for a new candidate."""

    def __init__(self, believed: bool) -> None:
        self.total = BELIEVED if believed else 0.0
        self.looked = -math.inf  # the time of the last look
        self._moves = 0.0

    @property
    def believed(self) -> bool:
        return self.total >= BELIEVED

    @property
    def refuted(self) -> bool:
        return self.total < -MAX_STEP / 2

    def note_motion(self, slip: float, time: float) -> float:
        """Returns the logit that this motion is worth."""
        motion = min(max((slip - MIN_SLIP) / (PLAIN_SLIP - MIN_SLIP), 0), 1)
        self._moves += motion * self._weight(time)
        return MOTION_LOGIT * motion

    def credit(self) -> float:
        """The logit that a listed blob has earned by its past."""
        return RESTING_LOGIT if self._moves >= HAS_MOVED else LISTED_LOGIT

    def question_past(self) -> None:
        """The blob may now be another thing, so it must move again to have its credit."""
        self._moves = min(self._moves, HAS_MOVED - 1)

    def count(self, logit: float, time: float) -> None:
        self._add(min(max(logit - NEUTRAL_LOGIT, -MAX_STEP), MAX_STEP), time)

    def doubt(self, logit: float, time: float) -> None:
        self._add(min(max(logit - NEUTRAL_LOGIT, -MAX_DOUBT), -MIN_DOUBT), time)

    def _add(self, step: float, time: float) -> None:
        self.total, self.looked = min(self.total + self._weight(time) * step, MAX_EVIDENCE), time

    def _weight(self, time: float) -> float:
        """A look that comes hard on the last tells less that is new."""
        return min((time - self.looked + SLACK_S) / TICK_S, 1.0)
