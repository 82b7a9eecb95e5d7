from edge.daemon.status import Stop
from tests.support.broker import wait_for
from tests.support.daemon import Bench

VERSION_1 = '{"version":1,"stops":[{"time":1000.5,"reason":"the body slumped","mode":"paused"}]}\n'


def test_stops_reach_the_disk_without_a_clean_end_and_follow_those_of_version_1(tmp_path):
    (tmp_path / "stops.json").write_text(VERSION_1)
    bench = Bench(tmp_path).arm()
    bench.handle.send("disarm")
    bench.show()
    wait_for(lambda: "requested" in (tmp_path / "stops.json").read_text())
    newest, oldest = Bench(tmp_path).handle.status().stops
    assert (newest.reason, newest.mode, newest.earlier) == ("a stop was requested", "disarmed", True)
    assert oldest == Stop(1000.5, "the body slumped", "paused", earlier=True)


def test_a_stall_is_one_stop_with_its_length_even_if_its_first_frame_was_stale(tmp_path):
    bench = Bench(tmp_path).arm()
    bench.step(None)
    bench.now += 1.47
    bench.show()
    assert [(stop.reason, stop.mode) for stop in bench.handle.status().stops] == [
        ("skintrack stalled for 1.5 s", "disarmed")
    ]


def test_a_damaged_file_costs_only_the_list_and_a_run_without_stops_writes_nothing(tmp_path, caplog):
    (tmp_path / "stops.json").write_text(VERSION_1[:30])
    bench = Bench(tmp_path).arm()
    bench.loop.close()
    assert not bench.handle.status().stops and "cannot be read" in caplog.text
    assert (tmp_path / "stops.json").read_text() == VERSION_1[:30]
