import math

import pytest
from msgspec.structs import replace

import edge
from edge.sample import NEUTRAL, Face, Steer
from edge.steering.feel import Feel
from tests.support.steering import LEAN, TURN, Rider, sample_of, still, turning

both_signals = pytest.mark.parametrize("body", [TURN, LEAN], ids=["turn", "lean"])
both_ways = pytest.mark.parametrize("forward", ["up", "down"])
DEGREE = {"turn": 1, "lean": 0.0175}


class Program:
    """Uses only the public names."""

    def __init__(self):
        self.steering, self.time = edge.Steering(edge.Calibration.by_turn(5, -3, 20, 20, 10, 10)), 0

    def show(self, frames, yaw=5, pitch=-3, button=False, step=1 / 30):
        for _ in range(frames):
            self.time += step
            given = sample_of(Face(320, 240, 100, 1, 0, yaw, pitch), self.time)
            sample = self.steering.update(given, button)
            assert (given.mode, given.steer) == ("disarmed", NEUTRAL)
        return sample.mode, sample.armed, sample.steer

    def arm(self):
        self.show(40)
        self.show(5, button=True)
        assert self.show(5) == ("driving", True, NEUTRAL)
        return self


def test_from_python_it_arms_steers_gently_pauses_and_disarms():
    program = Program().arm()
    assert program.show(60, yaw=26, pitch=8) == ("driving", True, Steer(-0.4, 0.5))
    program.steering.pause()
    assert program.show(60) == ("paused", False, NEUTRAL)
    program.steering.disarm()
    program.steering.pause()
    assert program.show(1) == ("disarmed", False, NEUTRAL)


@pytest.mark.parametrize("step", [0, -1 / 30, -3600, math.nan])
def test_a_clock_that_stands_or_steps_back_holds_no_command(step):
    program = Program().arm()
    assert program.show(30, pitch=7)[2].y
    assert program.show(1, pitch=7, step=step)[2] == program.show(30, pitch=7, step=step)[2] == NEUTRAL


@pytest.mark.parametrize("yaw", [None, math.nan, math.inf])
def test_a_face_with_no_usable_pose_is_a_loss(yaw):
    program = Program().arm()
    program.show(30, pitch=7)
    assert program.show(1, yaw, 7)[2] == NEUTRAL
    assert program.show(30, yaw, 7)[0] == "paused"


@pytest.mark.parametrize("reach", [0, -10, math.nan, "10", None])
def test_a_bad_reach_is_named(reach):
    with pytest.raises(edge.SkintrackError, match="left must be"):
        edge.Calibration.by_turn(0, 0, reach, 10, 10, 10)


@both_signals
@pytest.mark.parametrize("mirrored", [False, True])
def test_each_direction_is_the_users_and_has_its_own_reach(body, mirrored):
    rider = Rider(body, mirrored=mirrored).arm()
    for head, steer in [(-1.05, Steer(-1, 0)), (1.05, Steer(1, 0)), (0.1 + 1.05j, Steer(0, 1)), (-1j, NEUTRAL)]:
        assert rider.hold(head)[-1] == steer
        rider.hold(0)


def test_an_invalid_frame_is_neutral_at_once_and_motion_resumes_only_through_neutral():
    rider = Rider(smoothing=0.5).arm()
    assert rider.hold(1, 2)[-1].x > 0.9
    assert rider.frame(None) == NEUTRAL
    assert still(rider.hold(1, 3)) and rider.mode == "driving"
    rider.hold(0, 2)
    assert rider.hold(1, 2)[-1].x > 0.8


@both_signals
@pytest.mark.parametrize("seconds", [0.4, 1, 60])
def test_losing_the_face_pauses_and_the_gesture_drives_again_with_no_hand(body, seconds):
    rider = Rider(body).arm()
    rider.hold(None, seconds)
    assert still(rider.hold(0) + rider.hold(1) + rider.hold(0, 1.5)) and rider.mode == "paused"
    assert still(rider.double_dip() + rider.hold(0, 0.2))
    assert rider.hold(1j)[-1].y > 0.9


@pytest.mark.parametrize(
    ("limit", "seconds", "mode"), [(1, 0.9, "paused"), (1, 1.1, "disarmed"), (0, 0.04, "disarmed")]
)
def test_the_settings_can_make_a_loss_disarm(limit, seconds, mode):
    rider = Rider(disarm_after=limit).arm()
    rider.hold(None, seconds)
    assert rider.mode == mode


@pytest.mark.parametrize(("gap", "mode"), [(0.3, "paused"), (1.5, "disarmed")])
def test_a_gap_between_frames_stops_it_and_is_named(gap, mode):
    rider = Rider().arm()
    rider.hold(1)
    rider.now += gap
    assert still(rider.hold(1))
    assert (rider.mode, rider.stops) == (mode, ["frames stopped coming"])


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("cause", ["frozen", "no frame", "another face", "output", "stop", "button"])
def test_what_disarms_is_not_undone_by_the_gesture(cause, paused):
    rider = Rider().arm()
    rider.hold(None if paused else 1)
    rider.track += cause == "another face"
    controls = {"output": {"veto": "failed"}, "stop": {"requests": ("disarm",)}, "button": {"button": True}}
    if cause in ("frozen", "no frame"):
        assert still(rider.hold(None, 0.6, reason=cause))
    else:
        assert rider.frame(1, **controls.get(cause, {})) == NEUTRAL
    assert rider.mode == "disarmed"
    assert still(rider.hold(0, 2) + rider.double_dip() + rider.hold(0) + rider.hold(1)) and rider.mode == "disarmed"


@both_signals
@pytest.mark.parametrize("depth", [0.4, 0.8, 1.1, 1.35, 3])
@pytest.mark.parametrize("seconds", [0.03, 0.5, 3, 15])
def test_no_droop_at_any_speed_moves_the_chair_and_each_ends_paused(body, depth, seconds):
    rider = Rider(body).arm()
    assert still(rider.move(-1j * depth, seconds) + rider.hold(-1j * depth, 21) + rider.move(0) + rider.hold(0))
    assert rider.mode == "paused"


@both_signals
@pytest.mark.parametrize(("forward", "head"), [("down", -1.3j), ("up", 0.8 - 1.3j), ("up", 1.3), ("up", -1.3 - 0.2j)])
def test_a_head_that_hangs_past_its_reach_but_short_of_the_limit_ends_neutral_and_paused(body, forward, head):
    rider = Rider(body, forward=forward).arm()
    steers = rider.move(head, 1) + rider.hold(head, 5)
    assert min(steer.y for steer in steers) == 0 and rider.mode == "paused"
    assert still(steers[30 if head.imag < -1 else 150 :])


@both_signals
@both_ways
@pytest.mark.parametrize("head", [-1.6j, 1.6, -1.6, 1.6j])
def test_a_slump_in_one_frame_gives_no_frame_of_steering(body, forward, head):
    rider = Rider(body, forward=forward).arm()
    assert rider.frame(head) == NEUTRAL
    assert (rider.mode, rider.stops) == ("paused", ["the head went beyond its reach"])


@pytest.mark.parametrize(
    ("what", "value"), [("size", 170), ("size", 60), ("shift", -0.7j), ("shift", 0.7), ("tilt", 40)]
)
def test_a_body_that_slumps_pauses_though_the_head_points_as_before(what, value):
    rider = Rider().arm()
    rider.hold(0.8j)
    setattr(rider, what, value)
    assert rider.frame(0.8j) == NEUTRAL
    assert (rider.mode, rider.stops) == ("paused", ["the body slumped"])


@both_signals
@pytest.mark.parametrize("hertz", [1.6, 2, 3, 5])
@pytest.mark.parametrize("swing", [0.5, 1.4, 0.5j, 1.4j, 0.7 + 0.7j, 3])
def test_a_spasm_is_paused_within_a_second_and_stays_paused(body, hertz, swing):
    rider = Rider(body, feel=Feel()).arm()
    heads = [swing * math.sin(2 * math.pi * hertz * frame / 30) for frame in range(300)]
    steers = [rider.frame(head) for head in heads[:30]]
    assert rider.mode == "paused" and max(abs(steer.x) + abs(steer.y) for steer in steers) < 0.35
    assert still([rider.frame(head) for head in heads[30:]] + rider.hold(0, 3)) and rider.mode == "paused"


def test_brisk_steering_with_tremor_and_noise_is_no_spasm():
    rider = Rider(turning(10, 1.5), noise=0.7, tremor=1).arm()
    for head in [0.9j, -0.8 + 0.8j, 0.8 + 0.8j, 0, 0.9, -0.9, 0] * 10:
        rider.move(head, 0.4)
        rider.hold(head, 0.4)
    assert not rider.stops


@both_signals
@both_ways
@pytest.mark.parametrize("arm", ["button", "auto"])
@pytest.mark.parametrize("way", [1, -1, 1j, -1j, 0.7 - 0.7j])
@pytest.mark.parametrize("rate", [0.3, 1.0])
def test_drift_never_starts_a_movement(body, forward, arm, way, rate):
    rider = Rider(body, forward=forward, arm=arm, noise=0.15 * DEGREE[body.signal])
    rider.hold(0) if arm == "auto" else rider.arm()
    assert rider.mode == "driving"
    reach = min(body.left, body.right) if way.imag == 0 else min(body.up, body.down)
    step = way * rate * DEGREE[body.signal] / reach / 30
    assert still(rider.frame(step * frame) for frame in range(round(30 * 25 / rate)))
    assert rider.mode == "paused"


def test_after_drift_neither_sitting_up_nor_drifting_back_moves_the_chair_but_steering_does():
    rider = Rider(forward="down").arm()
    drift = [-1j * frame / 30 / 15 for frame in range(180)]
    assert still([rider.frame(head) for head in drift] + rider.move(0) + [rider.frame(-head) for head in drift])
    rider.move(-1j)
    assert rider.hold(-1j)[-1].y > 0.9


def test_a_slow_correction_under_way_is_not_taken_for_drift():
    rider = Rider().arm()
    assert [rider.frame(0.6j + frame / 30 / 15) for frame in range(180)][-1].x > 0.2


def test_a_held_command_does_not_fade():
    rider = Rider().arm()
    first = rider.hold(0.5j, 2)[-1]
    assert rider.hold(0.5j, 300)[-1] == first != NEUTRAL


@both_signals
@pytest.mark.parametrize("head", [-0.5j, -1.1j, 0.6 - 0.7j])
@pytest.mark.parametrize("seconds", [0.1, 2])
def test_where_down_is_forward_a_head_that_drops_and_hangs_stops_and_then_pauses(body, head, seconds):
    rider = Rider(body, forward="down", tremor=0.1 * body.down).arm()
    rider.move(head, seconds)
    steers = rider.hold(head, 30)
    assert steers[6 * 30].y > 0 and still(steers[250:])
    assert rider.stops[0] == "the head hung down without moving" and rider.mode == "paused"


def test_where_down_is_forward_a_driver_who_corrects_goes_on_and_one_who_did_not_starts_again_through_neutral():
    rider = Rider(forward="down").arm()
    for aside in [0.4, 0, -0.4, 0] * 3:
        assert all(steer.y > 0 for steer in (rider.move(aside - 0.7j) + rider.hold(aside - 0.7j, 7))[10:])
    assert rider.hold(-0.7j, 2)[-1] == NEUTRAL and still(rider.hold(-1j))
    rider.hold(0)
    assert rider.hold(-0.7j, 2)[-1].y > 0


def test_a_long_rest_pauses():
    rider = Rider().arm()
    rider.hold(0, 19)
    assert rider.mode == "driving"
    rider.hold(0, 2)
    assert (rider.mode, rider.stops) == ("paused", ["the head rested for a long time"])


@both_signals
@both_ways
def test_reverse_is_chosen_by_a_sweep_is_shown_has_half_the_speed_and_lapses(body, forward):
    rider = Rider(body, forward=forward, feel=replace(Feel(), speed=0.8)).arm()
    ahead = -1.05 * rider.brake
    rider.hold(0)
    assert still(rider.sweep()) and rider.report.reverse
    assert rider.hold(ahead, 2)[-1] == Steer(0, -0.4)
    rider.hold(0, 5.6)
    assert not rider.report.reverse
    assert rider.hold(ahead, 2)[-1] == Steer(0, 0.8)


def test_reverse_cannot_be_chosen_on_the_move_and_ends_with_a_sweep_or_a_pause():
    rider = Rider().arm()
    rider.hold(0.4j)
    rider.sweep()
    assert not rider.report.reverse
    for expected in (True, False, True):
        rider.hold(0, 1.5)
        rider.sweep()
        assert rider.report.reverse == expected
    rider.hold(None, 0.5)
    assert not rider.report.reverse


@both_signals
def test_a_sweep_while_paused_sets_neutral_but_never_far_from_the_calibrated_one(body):
    rider = Rider(body).arm()
    rider.hold(None, 0.5)
    rider.hold(0.7j, 1.5)
    rider.double_dip()
    rider.hold(0.7j, 1.5)
    assert rider.mode == "paused"
    rider.sweep()
    assert rider.report.neutral_set and rider.mode == "paused"
    rider.hold(1.4j, 1.5)
    rider.sweep()
    assert not rider.report.neutral_set
    rider.hold(0.7j, 1.5)
    assert still(rider.double_dip() + rider.hold(0.7j, 2))
    assert rider.hold(1.7j)[-1].y > 0.9


def test_resuming_off_centre_starts_nothing_there_or_back_at_neutral():
    rider = Rider().arm()
    rider.hold(None, 0.5)
    rider.hold(0.4, 1.5)
    assert still(rider.double_dip() + rider.hold(0.4, 2) + rider.move(0) + rider.hold(0))
    assert rider.mode == "driving"
