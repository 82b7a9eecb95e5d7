import itertools

import pytest

from edge.daemon.practice import MIDDLE, Game, Score
from edge.sample import Steer
from edge.steering.profile import Set
from edge.steering.report import Report
from tests.support.daemon import Bench

STEP_S = 0.125


def play(player):
    """`player(target, seconds since it came)` gives the report's fields, or None to be out of view."""
    game, number, began = Game(0), 1, 0
    for now in itertools.count(STEP_S, STEP_S):
        if game.status.score:
            break
        if game.status.number != number:
            number, began = game.status.number, now - STEP_S
        fields = player(game.status.target, now - began)
        game.step(Report("practice", **fields or {}), fields is not None, now)
    return game.status.score


def at(target):
    return {"stick": Steer(target.x, target.y)}


@pytest.mark.parametrize(
    ("player", "score"),
    [
        (lambda target, seconds: at(target), Score(100, 8, 0.8)),
        (lambda target, seconds: at(target) if seconds > 8.25 else None, Score(75, 8, 9.0)),
        (lambda target, seconds: {}, Score(0, 0, 0)),
        (lambda target, seconds: None if target is MIDDLE else at(target), Score(50, 4, 0.8)),
        (lambda target, seconds: {"beyond": True} if target is MIDDLE else at(target), Score(50, 4, 0.8)),
    ],
    ids=["quick", "slow", "still", "out of view", "past the reach"],
)
def test_the_score(player, score):
    assert play(player) == score


def test_the_game_is_the_daemons_goes_on_through_a_change_of_feel_and_ends_with_the_practice(tmp_path):
    bench = Bench(tmp_path)
    bench.show(seconds=0.5)
    bench.handle.send("practice")
    bench.show(64, seconds=1.5)
    bench.change(Set(feel={"speed": 0.3}))
    assert bench.handle.status().game.number > 1
    for command, mode in (("free practice", "practice"), ("disarm", "disarmed")):
        bench.handle.send(command)
        bench.show()
        assert (bench.handle.status().game, bench.handle.status().steering.mode) == (None, mode)
    assert not any(sample.armed for sample, *_ in bench.wires.sent)
