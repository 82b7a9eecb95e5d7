import json
import re
from pathlib import Path

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner

import edge
from edge.cli import main
from edge.sources.scene import Scene
from edge.sources.scene.demo import USER

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "sample.schema.json").read_text())


def test_the_published_schema_is_the_codes():
    printed = json.loads(CliRunner().invoke(main, ["schema"]).output)
    assert printed == SCHEMA, "run: skintrack schema > docs/sample.schema.json"


def test_real_samples_fit_it_and_wrong_ones_do_not():
    tracker, scene = edge.Tracker(), Scene()
    samples = [tracker.update(scene.frame(USER), frame / 30) for frame in range(20)] + [tracker.skip(1, "no frame")]
    assert {sample.valid for sample in samples} == {True, False}
    for sample in samples:
        jsonschema.validate(published := json.loads(msgspec.json.encode(sample)), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(published | {"steer": {"x": 2, "y": 0}}, SCHEMA)


def test_the_manual_shows_a_whole_sample():
    shown = json.loads(re.search(r"```json\n(.*?)```", (DOCS / "outputs.md").read_text(), re.DOTALL)[1])
    assert json.loads(msgspec.json.encode(msgspec.convert(shown, edge.Sample))) == shown
