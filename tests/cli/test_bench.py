from click.testing import CliRunner

from edge.cli import bench, main


def test_bench_times_a_locked_face_and_an_empty_room(monkeypatch):
    monkeypatch.setattr(bench, "FRAMES", 20)
    monkeypatch.setattr(bench, "REPEATS", 1)
    result = CliRunner().invoke(main, ["bench"])
    rows = {line[:34].strip(): line[34:].split() for line in result.output.splitlines()[2:]}
    assert result.exit_code == 0
    assert all(0 < int(mean) <= int(slowest) for mean, slowest, _, _ in rows.values())
    assert int(rows["a face, YUV420"][3].rstrip("%")) >= 50
    assert rows["an empty room"][3] == rows["noise"][3] == "0%"
