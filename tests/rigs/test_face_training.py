"""The face training from end to end. Needs the `train` extra: pytest tests/rigs/test_face_training.py."""

import numpy as np
import pytest

from edge import Frame
from edge.kernels.crops import FaceBox
from edge.sources.scene import Person, Scene
from edge.tracking.networks import FaceNetworks
from models.train.face import scenes, training
from models.train.face.examples import READER, boxes_in_reach
from models.train.face.stock import load_stock
from tests.support.faces import write_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


def test_one_seed_gives_one_pair_of_networks_that_have_learnt(corpus, tmp_path):
    runs = []
    for out in tmp_path / "a", tmp_path / "b":
        training.train(corpus, out, seed=0, effort=0.004)
        runs.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert runs[0] == runs[1]
    networks, box = FaceNetworks(str(tmp_path / "a")), FaceBox(160 + 120j, 100 + 0j)
    scene = Scene(320, 240)
    left, right = (networks.read(scene.frame(Person(160, 120, 100, turn=turn)), box) for turn in (-20, 20))
    assert right.turn.real - left.turn.real > 0.2
    assert (
        networks.read(scene.frame(), box).confidence
        < 0
        < networks.read(scene.frame(Person(160, 120, 100)), box).confidence
    )


def test_the_shipped_reader_sees_in_staged_crops_what_their_labels_say(corpus):
    """So the renderer and the crop kernel agree, mirrored or not, and a swing of the head is labelled the right way."""
    rng = np.random.default_rng(0)
    _, stock = load_stock(corpus, False, rng, 1)
    boxes, crops = boxes_in_reach(rng, READER, 200), np.empty((200, 1, 40, 40), np.uint8)
    turns, _ = scenes.stage_faces(
        stock, (scenes.CALM,), rng.integers(4, size=200), rng.random(200) < 0.5, boxes, 1.4, crops
    )
    networks, window = FaceNetworks(""), FaceBox(19.5 + 19.5j, 40 / 1.4 + 0j)
    readings = [networks.read(Frame((crop[0],) * 3, "rgb"), window) for crop in crops]
    seen = np.array([reading.turn for reading in readings])
    assert np.corrcoef(seen.real, turns.real)[0, 1] > 0.85
    assert np.corrcoef(seen.imag, turns.imag)[0, 1] > 0.7
    centres = np.array([(reading.box.centre - window.centre) / window.across for reading in readings])
    assert np.median(np.abs(centres - boxes[:, 0])) < 0.05
