"""Who has the lock, told with real photographs."""

import pickle

import msgspec
import numpy as np
import pytest

from tests.support.people import COLLINS, HOPPER, Photo, picture
from tests.support.stories import Story, on

pairs = pytest.mark.parametrize(("user", "other"), [(COLLINS, HOPPER), (HOPPER, COLLINS)], ids=["collins", "hopper"])


def show(story, seconds, *people):
    frame = picture(*people)
    return [story.show(frame) for _ in range(round(seconds * story.rate))]


def locked(*people, **options):
    story = Story(**options)
    sample = show(story, 0.7, *people)[-1]
    assert on(sample, people[-1]), sample
    return story, sample.face.track


@pairs
@pytest.mark.parametrize("rate", [15, 30, 60])
@pytest.mark.parametrize("speed", [2, 7])  # face widths a second
def test_someone_who_crosses_in_front_is_never_published(user, other, rate, speed):
    story, track = locked(user, rate=rate)
    for x in np.arange(340, -20, -speed * user.width / rate):
        sample = story.show(picture(user, other._replace(x=x)))
        assert not sample.valid or (on(sample, user) and abs(x - user.x) > 0.3 * user.width)
    back = show(story, 0.5, user)[-1]
    assert on(back, user)
    assert back.face.track == track


@pairs
def test_someone_who_leans_in_and_stays_is_a_cover(user, other):
    story, _ = locked(user)
    for x in range(300, 160, -7):
        story.show(picture(user, other._replace(x=x)))
    assert {(s.valid, s.reason) for s in show(story, 3, user, other)} == {(False, "covered")}


@pairs
@pytest.mark.parametrize("empty_for", [0, 0.1, 1])
def test_someone_who_takes_the_seat_waits_and_gets_a_new_track(user, other, empty_for):
    story, track = locked(user, forget_after=2)
    assert not any(sample.valid for sample in show(story, empty_for) + show(story, 1.9 - empty_for, other))
    later = show(story, 0.7, other)[-1]
    assert on(later, other)
    assert later.face.track != track


@pairs
@pytest.mark.parametrize("place", [(240, 110, 80), (60, 80, 64), (200, 130, 100)])
def test_the_user_is_taken_back_anywhere_within_half_a_second(user, other, place):
    story, track = locked(user)
    show(story, 1.5)
    back = show(story, 0.5, moved := user._replace(x=place[0], y=place[1], width=place[2]))[-1]
    assert on(back, moved)
    assert back.face.track == track


@pairs
@pytest.mark.parametrize("poster_at", [(55, 60), (160, 90)], ids=["aside", "behind the seat"])
def test_a_poster_seen_first_yields_to_the_user_within_a_second(user, other, poster_at):
    poster = other._replace(x=poster_at[0], y=poster_at[1], width=40)
    story, track = locked(poster)
    sample = show(story, 1, poster, user)[-1]
    assert on(sample, user)
    assert sample.face.track != track


@pairs
def test_a_face_at_the_calibrated_seat_comes_first_and_never_yields(user, other):
    user, story = user._replace(x=60, y=80, width=44), Story()
    story.tracker.seat = user.x, user.y, user.width
    samples = show(story, 0.5, user) + show(story, 2, user, other._replace(x=210, width=100))
    assert all(on(sample, user) and sample.face.track == 1 for sample in samples[10:])


@pairs
def test_any_face_yields_to_one_that_comes_to_the_calibrated_seat(user, other):
    user, other = user._replace(x=70, width=64), other._replace(x=220)
    story, track = locked(other)
    story.tracker.seat = user.x, user.y, user.width
    sample = show(story, 1, other, user)[-1]
    assert on(sample, user)
    assert sample.face.track != track


def test_the_users_looks_are_not_in_the_sample_and_cannot_be_pickled():
    story, _ = locked(COLLINS)
    assert len(msgspec.json.encode(show(story, 0.1, COLLINS)[-1])) < 600
    with pytest.raises(TypeError):
        pickle.dumps(story.tracker)


@pytest.mark.parametrize("pan", [0, 2])  # pixels a frame
@pytest.mark.parametrize("place", [(45, 50, 36), (280, 190, 40), (150, 120, 90)])
def test_a_face_that_comes_into_an_empty_room_is_locked_within_half_a_second(pan, place):
    story, user = Story(), Photo("collins", *place)
    assert not any(story.show(picture(pan=pan * index)).valid for index in range(100))
    assert on([story.show(picture(user, pan=pan * index)) for index in range(100, 115)][-1], user)
