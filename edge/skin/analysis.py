"""What lies behind a mask: the probability map, the thresholds, the clusters and the fitted Gaussian."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

from edge.frame import Frame, Pixels
from edge.kernels.chroma import Gaussian, rg_histogram
from edge.kernels.grid import Grid
from edge.skin.clustering import Cluster, main_colours
from edge.skin.context import reduced
from edge.skin.methods import Adaptive, Bergasa, Mask, Probabilities, as_probability, load_method
from edge.skin.segment import colour_frame, is_blank, segment
from edge.skin.uagm import MIN_BRIGHTNESS


class ZhangThresholds(NamedTuple):
    """As probabilities of eq. 1. Divide by `peak` for the axis of eq. 3."""

    peak: float  # the highest in the picture
    optimum: float
    upper: float  # a region must reach this somewhere
    fell_back: bool  # to the fixed threshold, as no valley was accepted


@dataclass(frozen=True, eq=False)
class Analysis:
    """`mask`, `probability` and `threshold` are the method's. The rest are the two papers', whatever the method."""

    mask: Mask
    probability: Probabilities  # H×W, from 0 to 1
    threshold: float | None  # on `probability`; None if the method found no model of skin
    zhang: ZhangThresholds
    clusters: list[Cluster]  # of the whole picture for "bergasa", and otherwise of what Zhang's mask proposes
    gaussian: Gaussian | None  # fitted to the skin among them; None if no cluster can be skin
    radius: float | None  # standard deviations from its mean at which eq. 32 puts the threshold


def analyse(
    image: Pixels | Frame, method: str = "auto", *, threshold: float | None = None, models: str | Path = ""
) -> Analysis:
    """As `segment`, with the steps that led to the mask.

    probability = edge.analyse(edge.read_picture("photo.jpg"), "zhang").probability
    """
    frame = colour_frame(image)
    mask = segment(frame, method, threshold=threshold, models=models)
    probability, chosen = load_method(method, models).probability(frame)
    if is_blank(frame):
        probability.fill(0)
    adaptive, bergasa = papers_behind(method, models)
    peak, optimum, upper, fell_back = adaptive.thresholds(Grid.of(frame))[1]
    small = reduced(frame)
    region, model = bergasa.fit(small)
    return Analysis(
        mask,
        probability,
        chosen if threshold is None else float(threshold),
        ZhangThresholds(as_probability(peak), as_probability(optimum), as_probability(upper), fell_back),
        main_colours(rg_histogram(small, region, MIN_BRIGHTNESS)).clusters,
        model.gaussian if model else None,
        model.radius if model else None,
    )


def papers_behind(method: str, models: str | Path) -> tuple[Adaptive, Bergasa]:
    """Zhang's method, and the form of Bergasa's that is shown beside this method's mask."""
    bergasa = load_method("bergasa" if method == "bergasa" else "uagm", models)
    return cast(Adaptive, load_method("zhang", models)), cast(Bergasa, bergasa)
