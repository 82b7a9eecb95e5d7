"""Trains Zhang's 13-7-1 network to know the best valley, and compares it with a decision tree (the paper's table 2)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import VALLEY_FEATURES
from edge.skin.table import PARTNER_KEY, SkinTable
from models.train.labelling import OTHER, SKIN
from models.train.table import f1_by_threshold
from models.train.views import Views

AS_GOOD = 0.002  # a valley whose F1 is this near to the best one's is an optimum too
# One valley in ten is an optimum and its neighbours look alike, so at 0.5 nearly every picture would fall back to τ0.
ACCEPT_FROM = 0.25


class Valleys(NamedTuple):
    """One row for each valley: its features, whether it is an optimum, and which view it is from."""

    features: NDArray[np.float32]
    optimum: NDArray[np.bool_]
    view: NDArray[np.int64]


def collect_valleys(views: Views, table: SkinTable, count: int) -> Valleys:
    """The mask decides which valley is the optimum. Where the fallback does better than them all, none is."""
    rows = []
    for view in range(count):
        rgb, labels = views.draw()
        probabilities = ProbabilityMap(Grid.of(Frame.from_rgb(rgb)), table.levels)
        levels = probabilities.look_up()
        peak = probabilities.distribute()
        features = probabilities.candidates()
        scores = f1_by_threshold(*(np.bincount(levels[labels == label], minlength=256) for label in (SKIN, OTHER)))
        own = scores[[math.ceil(float(position) * peak) for position in features[:, 0]]]
        best = own.max(initial=scores[table.fallback(peak)])
        rows.append((features, (own >= best - AS_GOOD) & (own > 0), np.full(len(own), view)))
    return Valleys(*map(np.concatenate, zip(*rows, strict=True)))


def new_network(seed: int) -> Any:
    """Seven sigmoid units and one output. arcsinh tames the ratios, which span four orders of magnitude."""
    layers = MLPClassifier((7,), "logistic", learning_rate_init=0.02, max_iter=3000, random_state=seed)
    return make_pipeline(FunctionTransformer(np.arcsinh), StandardScaler(), layers)


def compare_with_tree(valleys: Valleys, seed: int) -> dict[str, tuple[float, float]]:
    """Precision and recall by ten-fold cross-validation. A view's valleys stay in one fold."""
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=20, random_state=seed)
    figures = {}
    for name, model in (("13-7-1 network", new_network(seed)), ("decision tree", tree)):
        chances = cross_val_predict(
            model, valleys.features, valleys.optimum, groups=valleys.view, cv=GroupKFold(10), method="predict_proba"
        )
        taken = chances[:, 1] > ACCEPT_FROM
        figures[name] = precision_score(valleys.optimum, taken, zero_division=0), recall_score(valleys.optimum, taken)
    return figures


def export_network(pipeline: Any, table: SkinTable) -> bytes:
    """ONNX whose output is above 0 for an accepted valley. The standardisation is folded into the first layer."""
    scaler, layers = pipeline[1], pipeline[2]
    first = layers.coefs_[0] / scaler.scale_[:, None]
    weights = {
        "first": first,
        "first_bias": layers.intercepts_[0] - scaler.mean_ @ first,
        "second": layers.coefs_[1],
        "second_bias": layers.intercepts_[1] - math.log(ACCEPT_FROM / (1 - ACCEPT_FROM)),
    }
    graph = helper.make_graph(
        [
            helper.make_node("Asinh", ["features"], ["tamed"]),
            helper.make_node("Gemm", ["tamed", "first", "first_bias"], ["sums"]),
            helper.make_node("Sigmoid", ["sums"], ["hidden"]),
            helper.make_node("Gemm", ["hidden", "second", "second_bias"], ["score"]),
        ],
        "valleys",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["valleys", VALLEY_FEATURES])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, ["valleys", 1])],
        [numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {PARTNER_KEY: table.fingerprint})
    return bytes(model.SerializeToString())
