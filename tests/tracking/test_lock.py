import math

import numpy as np
import pytest

from edge import Frame
from edge.sources.scene import Hand, Person
from tests.support.stories import TONES, USER, Story, miss, on


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize(("x", "y", "width"), [(320, 240, 64), (120, 150, 70), (400, 220, 150), (320, 240, 420)])
def test_locks_within_ten_frames_at_any_size_and_tone(tone, x, y, width):
    user = Person(x, y, width, tone=tone)
    sample = Story((640, 480)).lock(user)
    assert on(sample, user)
    assert (sample.state, sample.reason) == ("locked", None)
    assert sample.face.size == pytest.approx(width, rel=0.2)


def test_an_empty_room_with_wood_and_a_hand_is_never_valid():
    story = Story()
    samples = [story.step(Hand(2 * index, 130, 70, 0.6)) for index in range(150)]
    assert {(s.state, s.reason, s.valid, s.face) for s in samples} == {("searching", "no face", False, None)}


@pytest.mark.parametrize("side", [45, 275])
def test_of_several_faces_it_takes_the_seated_one(side):
    story = Story()
    samples = story.play(12, Person(side, 70, 50, tone=0.9), USER)
    assert samples[-1].valid
    assert all(on(sample, USER) for sample in samples if sample.valid)


@pytest.mark.parametrize("tone", TONES)
def test_a_bystander_is_not_taken_when_the_user_leaves(tone):
    story, user = Story(), USER._replace(tone=tone)
    track = story.lock(user).face.track
    for x in range(330, 210, -4):
        visitor = Person(x, 85, 58, tone=tone)
        assert on(story.step(visitor, user), user)
    for y in range(115, 380, 8):
        sample = story.step(visitor, leaving := user._replace(y=y))
        assert not sample.valid or on(sample, leaving)
    assert {(s.state, s.valid) for s in story.play(90, visitor)} == {("lost", False)}
    back = story.lock(visitor, user)
    assert on(back, user)
    assert back.face.track == track


@pytest.mark.parametrize("tone", TONES)
def test_a_hand_beside_the_face_does_not_pull_and_one_over_it_stops_at_once(tone):
    story, user = Story(), USER._replace(tone=tone)
    before = story.lock(user).face
    for x in range(320, 228, -3):
        face = story.step(user, Hand(x, 125, 60, tone)).face
        assert math.dist((face.x, face.y), (before.x, before.y)) < 0.02 * user.width
    covered = story.play(20, user, Hand(user.x, user.y, 1.5 * user.width, tone))
    assert {(s.state, s.valid, s.face) for s in covered} == {("lost", False, None)}
    assert covered[-1].reason == "covered"
    assert story.lock(user).face.track == before.track


@pytest.mark.parametrize(("light", "reason"), [(0.01, "too dark"), (40, "overexposed")])
def test_bad_light_is_invalid_at_once_and_the_user_is_taken_back(light, reason):
    story = Story()
    track = story.lock(USER).face.track
    assert {(s.valid, s.reason) for s in story.play(20, USER, light=light)} == {(False, reason)}
    assert story.lock(USER).face.track == track


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("step", [{"colour": (0.8, 1, 1.3)}, {"colour": (1.2, 1, 0.7)}, {"light": 0.4}])
def test_a_step_in_white_balance_or_exposure_loses_no_frame(tone, step):
    story, user = Story(), USER._replace(tone=tone)
    before = story.lock(user).face
    for sample in story.play(10, user, **step) + story.play(10, user):
        assert math.dist((sample.face.x, sample.face.y), (before.x, before.y)) < 0.02 * user.width


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("locked_first", [False, True])
@pytest.mark.parametrize("light", ["grey", "blue"])
def test_a_face_is_valid_in_grey_or_coloured_light(light, locked_first, tone):
    story, user = Story(), USER._replace(tone=tone)
    if locked_first:
        story.lock(user)
    y, u, _ = story.scene.frame(user).planes
    frame = Frame((y, np.full_like(u, 128), np.full_like(u, 128)), "bt601")
    if light == "blue":
        frame = story.scene.frame(user, colour=(0.15, 0.25, 1))
    samples = [story.show(frame) for _ in range(40)][0 if locked_first else 10 :]
    assert all(sample.valid and miss(sample, user) < 0.08 for sample in samples)


@pytest.mark.parametrize("rate", [3, 15, 30, 60])
def test_the_lock_takes_as_long_at_any_frame_rate_and_then_holds(rate):
    samples = Story(rate=rate).play(2 * rate, USER)
    first = next(index for index, sample in enumerate(samples) if sample.valid)
    assert 0.09 < first / rate < 0.35
    assert all(on(sample, USER) for sample in samples[first:])


@pytest.mark.parametrize("tilt", [-45, 45])
def test_a_tilted_head_is_found(tilt):
    assert Story().play(15, USER._replace(tilt=tilt))[-1].face.angle == pytest.approx(tilt, abs=6)


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_steering_is_followed_with_no_lag(rate):
    story = Story(rate=rate)
    first = story.lock(USER).face
    for index in range(2 * rate):
        lean = math.sin(math.tau * index / rate / 2)
        face = story.step(USER._replace(x=USER.x + 50 * lean, tilt=30 * lean)).face
        assert math.dist((face.x - 50 * lean, face.y), (first.x, first.y)) < 0.05 * USER.width
        assert face.angle == pytest.approx(30 * lean, abs=7)


def test_turning_and_nodding_move_the_point_and_talking_barely_does():
    def moved(**pose):
        story = Story()
        before = story.lock(USER).face
        for share in np.minimum(np.arange(25) / 15, 1):
            face = story.step(USER._replace(**{key: share * value for key, value in pose.items()})).face
        return (face.x - before.x) / USER.width, (face.y - before.y) / USER.width

    assert moved(turn=20)[0] > 0.04 and moved(turn=-20)[0] < -0.04
    assert moved(nod=15)[1] > 0.03 and moved(nod=-15)[1] < -0.03
    assert math.hypot(*moved(mouth=1)) < 0.02


def test_a_missing_frame_is_invalid_and_the_lock_resumes():
    story = Story()
    track = story.lock(USER).face.track
    skipped = story.tracker.skip(story.time + 0.01, "no frame")
    assert (skipped.state, skipped.valid, skipped.reason, skipped.seq) == ("lost", False, "no frame", 10)
    assert story.step(USER).face.track == track


@pytest.mark.parametrize("jump", [-5, 60])
def test_time_that_jumps_gives_a_new_track(jump):
    story = Story()
    track = story.lock(USER).face.track
    story.time += jump
    assert not story.step(USER).valid
    assert story.lock(USER).face.track != track


def test_ten_minutes_without_drift():
    story = Story()
    sway = np.sin(np.arange(61) * math.tau / 61)
    frames = [
        story.scene.frame(
            USER._replace(x=USER.x + 25 * lean, turn=15 * lean, mouth=abs(lean)),
            light=1 - 0.3 * lean,
            colour=(1, 1, 1 + lean / 9),
        ).copy()
        for lean in sway
    ]
    first = story.lock(USER).face
    cycles = []
    for _ in range(600 * 30 // 61):
        samples = [story.show(frame) for frame in frames]
        cycles.append([(s.face.x, s.face.y, s.blobs[0].area) for s in samples])
        assert {tuple(blob.face for blob in s.blobs) for s in samples} == {(True,)}  # the light moves no furniture
    assert samples[0].face.track == first.track
    assert miss(samples[0], USER) < 0.15
    assert math.dist(cycles[-1][0][:2], (first.x, first.y)) < 0.02 * USER.width
    # In mid-turn one cycle differs from the next by when the network ran, which is not drift.
    early, late = np.mean(cycles[:20], axis=0), np.mean(cycles[-20:], axis=0)
    assert np.hypot(*(late - early).T[:2]).max() < 0.02 * USER.width
    assert late[:, 2].sum() == pytest.approx(early[:, 2].sum(), rel=0.1)


@pytest.mark.parametrize("speed", [3, 5, 8])  # pixels a frame
@pytest.mark.parametrize("light", [1, 0.25])
def test_a_large_face_that_comes_in_from_the_side_is_not_shut_out_by_its_own_half(speed, light):
    story, user = Story(), Person(160, 120, 170, 0)
    story.play(97, light=light)
    for x in range(490, 160, -speed):
        sample = story.step(entering := user._replace(x=x), light=light)
        assert not sample.valid or on(sample, entering)
    assert on(story.play(15, user, light=light)[-1], user)
