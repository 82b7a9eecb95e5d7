"""The face training from end to end. Needs the `train` extra: pytest tests/rigs/test_face_training.py."""

import numpy as np

from models.train import face
from models.train.face_scenes import Stock, face_scene
from models.train.face_validation import Networks
from tests.support.faces import write_corpus


def test_one_seed_gives_one_pair_of_networks_that_have_learnt(tmp_path):
    corpus = write_corpus(tmp_path / "data")
    runs = []
    for out in tmp_path / "a", tmp_path / "b":
        face.train(corpus, out, seed=0, rounds=1)
        runs.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert runs[0] == runs[1]
    rng = np.random.default_rng(1)
    stock = Stock.load(corpus, True, rng)
    scenes = [face_scene(rng, stock, head, set()) for head in stock.pick_heads(rng, 50)]
    logits, misses = Networks.open(tmp_path / "a").find(rng, scenes)
    assert (np.median(logits, axis=1) > 0).all()
    assert np.median(np.abs(misses)) < 0.08
