"""Trains every skin model in turn, and measures them on the photos that were held out."""

import logging
import math
from pathlib import Path

import numpy as np
import torch

from edge.frame import Frame
from edge.models import write_model
from edge.skin import context as context_method
from edge.skin import table as table_file
from edge.skin import zhang
from edge.skin.methods import METHODS, load_method
from models.train import context, uagm, valleys
from models.train.context_network import export_network
from models.train.labelling import OTHER, SKIN
from models.train.photos import Photos, read_photos
from models.train.table import train_table
from models.train.views import Views

log = logging.getLogger(__name__)

TABLE_VIEWS = 12000  # enough to fill the colours that skin has
VALLEY_VIEWS = 4000  # about ten valleys each
STEPS = 40000  # of the context network; it was still improving
FIRST_LEG = 0.4  # of the steps; see `train_leg`
# Strict views teach the network rooms, but leave it doubting all skin that has no face or fingers. These follow them.
LENIENT_STEPS = 10000
RANGE_BATCHES = 8  # that set the range of each integer channel
HELD_OUT_VIEWS = 1000
MIN_VIEWS = 200  # however small the effort


def train(data: Path, out: Path, seed: int, effort: float = 1.0) -> None:
    """`effort` scales the number of views and steps."""
    learn, held_out = read_photos(data)
    log.info("learning from %s", ", ".join(f"{len(each)} {kind}" for kind, each in vars(learn).items()))
    views = Views(learn, seed)

    def scaled(count: int) -> int:
        return max(round(count * effort), MIN_VIEWS)

    table = train_table(views, scaled(TABLE_VIEWS))
    write_model(table_file.FILE, out, table.to_bytes())
    log.info("table: fixed threshold %.2f, floor %.2f", table.fixed / 255, table.floor / 255)
    uagm.train(learn.scenes + learn.portraits, out)

    examples = valleys.collect_valleys(views, table, scaled(VALLEY_VIEWS))
    log.info("%d valleys, of which %d are optima", len(examples.optimum), examples.optimum.sum())
    for name, figures in valleys.compare_with_tree(examples, seed).items():
        log.info("%s, ten-fold: precision %.3f, recall %.3f", name, *figures)
    chooser = valleys.new_network(seed).fit(examples.features, examples.optimum)
    write_model(zhang.NETWORK, out, valleys.export_network(chooser, table))

    steps = math.ceil(STEPS * effort)
    network, batches = context.new_network(seed), context.Batches(learn, table, seed)
    ranges = torch.cat([batches.whole().planes for _ in range(RANGE_BATCHES)])
    second, last = round(FIRST_LEG * steps) + 1, math.ceil(LENIENT_STEPS * effort)
    # Each leg is a range of steps of a schedule whose rate falls to 0 at its end.
    legs = (range(1, second), steps), (range(second, steps + 1), steps), (range(last + 1, 2 * last + 1), 2 * last)
    for index, (leg, end) in enumerate(legs):
        if index:
            batches = context.Batches(learn, table, seed + leg.start, strict=index == 1)
        context.train_leg(network, batches, leg, end)
    write_model(context_method.NETWORK, out, export_network(network, ranges, table))
    for method in METHODS:
        log.info("%s: F1 %.3f on held-out views", method, held_out_f1(held_out, method, out, scaled(HELD_OUT_VIEWS)))
    if held_out.skinless:
        log.info("auto marks %.2f%% of the held-out pictures with no skin", 100 * marked_share(held_out, out))


def marked_share(photos: Photos, models: Path) -> float:
    find = load_method("auto", models).mask
    return float(np.mean([find(Frame.from_rgb(photo.colours[0][..., :3])).mean() for photo in photos.skinless]))


def held_out_f1(photos: Photos, method: str, models: Path, count: int) -> float:
    """Over the labelled pixels of `count` views together. The views are the same whatever the training's seed."""
    views, find = Views(photos, 0), load_method(method, models).mask
    hits = errors = 0
    for _ in range(count):
        rgb, labels = views.draw()
        found = find(Frame.from_rgb(rgb))
        hits += int(np.count_nonzero(found & (labels == SKIN)))
        errors += int(np.count_nonzero(labels == np.where(found, OTHER, SKIN)))
    return 2 * hits / max(2 * hits + errors, 1)
