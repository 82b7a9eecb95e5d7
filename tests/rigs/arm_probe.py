"""Runs on an installed wheel, on either processor: `neon ASSEMBLY_FOLDER`, `film CLIP` or `digest CLIP [RECORDING]`."""

import hashlib
import importlib.util
import platform
import re
import sys
from pathlib import Path

import msgspec
import numpy as np

import edge
from edge.kernels.adaptation import predict
from edge.kernels.blobs import Blobs
from edge.kernels.chroma import Classifier, Gaussian, colour_of, rg_histogram
from edge.kernels.clusters import compete, partition, peaks
from edge.kernels.context import NetworkInput, make_rules
from edge.kernels.crops import Crops, FaceBox
from edge.kernels.glance import Boxes, ChangeDetector, survey
from edge.kernels.grid import Grid
from edge.kernels.looks import blend, looks_of, similarity
from edge.kernels.oval import Oval
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules, shrink
from edge.kernels.stencil import Stencil
from edge.kernels.template import TemplateTracker
from edge.kernels.window import Window
from edge.recording.replay import replay
from edge.settings.tracking import TrackingSettings
from edge.sources.video import Clip

# Each per-pixel kernel, and a NEON instruction on narrow lanes that its inner loop cannot do without.
VECTORISED = {
    "reading.read_grid": r"smull2?\s+v\d+\.4s",
    "chroma.classify": r"(?:mla|smlal2?)\s+v\d+\.4s",
    "chroma.rg_histogram": r"cmg[te]\s+v\d+\.8h",
    "chroma.rg_moments": r"smlal2?\s+v\d+\.4s",
    "blobs.despeckle": r"cmhi\s+v\d+\.16b",
    "blobs.label": r"eor\s+v\d+\.16b",
    "oval.clip": r"mla\s+v\d+\.4s",
    "crops.cut_crops": r"mla\s+v\d+\.4s",
    "probability.look_up": r"shl\s+v\d+\.4s",
    "rules.shrink": r"uaddw2?\s+v\d+\.4s",
    "rules.apply_rules": r"mla\s+v\d+\.4s",
    "context.network_input": r"fdiv\s+v\d+\.4s",
    "stencil.follow": r"uabd\s+v\d+\.(?:8|16)b",
    "glance.notice": r"umin\s+v\d+\.16b",
    "template.align": r"smlal2?\s+v\d+\.4s",
}


def assembly_of(folder, kernel):
    module, name = kernel.split(".")
    return "".join(
        re.findall(rf"^(?:_ZN\w*\d)?{name}\w*:.*?^\.Lfunc_end", (folder / f"{module}.s").read_text(), re.M | re.S)
    )


def neon(folder):
    for kernel, pattern in VECTORISED.items():
        body = assembly_of(Path(folder), kernel)
        assert re.search(pattern, body), f"{kernel} is not vectorised"
        print(f"{kernel}: {len(re.findall(r'^.* *v[0-9]+[.](16b|8h|4s)', body, re.M))} NEON instructions")


def film(path):
    from edge.sources.scene import Hand, Person, Scene

    sys.path.append(str(Path(__file__).parents[2]))
    from tests.support.clips import write_clip

    scene = Scene(320, 240)
    user = [Person(150 + index, 115, 90, tone=0.2, tilt=index / 3) for index in range(40)]
    hands = [[Hand(175, 115, 150, 0.2)] if 22 <= index < 27 else [] for index in range(40)]
    write_clip(path, [scene.rgb(user[i], *hands[i], colour=(1, 1, 1.25 if i > 15 else 1)) for i in range(40)])


def window_results(frame, step, data):
    window = Window(32, 24)
    window.move(frame, -9, 5, step)
    window.read(frame)
    yield "context", NetworkInput(ProbabilityMap(window, data[: 64**3].tobytes())).fill()
    yield "context", make_rules(window, data[:384].reshape(6, 8, 8))
    detector = ChangeDetector(window, news := Window(32, 24))
    for left in -3, -9:
        window.move(frame, left, 5, step)
        window.read(frame)
        yield "glance", (detector.notice(200), news.mask.tolist(), survey(window.rgb))
    yield "glance", Boxes(window, data[:16].reshape(4, 4) // 8).means(news.mask)
    window.paint_oval(10 * step + 20j, 7 * step + 3j, 1.3)
    yield "window", (shape := window.describe())
    stencil = Stencil(frame, window, shape.box, step, Classifier(Gaussian(0.35, 0.3, 0.03, -2e-3, 0.03), 2.5, 18))
    yield "stencil", (stencil.follow(frame, stencil.left + 1, stencil.top), stencil.shape, stencil.slip())


def kernel_results():
    data = np.frombuffer(hashlib.shake_128(b"skintrack").digest(1 << 19), np.uint8)
    table, yuv = data[: 64**3].tobytes(), data[-180 * 192 :].reshape(180, 192)
    frames = (
        edge.Frame.from_yuv420(yuv, 162, 120, full_range=False),
        edge.Frame.from_rgb(data[:59400].reshape(120, 165, 3)),
    )
    for frame in frames:
        for step in (1, 2, 3, 4):
            grid = Grid.of(frame, step)
            yield "read_grid", grid.rgb
            Classifier(Gaussian(0.4, 0.3, 9e-3, -2e-3, 6e-3), 2.5, 18).mark(grid)
            yield "classify", grid.mask
            yield "rg_histogram", (histogram := rg_histogram(grid, grid.mask, 18))
            yield "rg_moments", (seen := colour_of(grid, grid.mask, 18).gaussian)
            yield "predict", predict([Gaussian(0.39, 0.3 + k / 99, k / 99, -1e-3, 0.02 / k) for k in (1, 2, 3)], seen)
            yield "clusters", partition(histogram, compete(histogram, peaks(histogram, 5)))[1]
            blobs = Blobs(grid)
            blobs.despeckle()
            blobs.label()
            yield "blobs", (found := blobs.largest(8))
            yield "blobs", blobs.paint(found[0])
            yield "oval", Oval(grid).clip(pose := FaceBox(70.3 + 50.1j * step / 2, 60 + 7j * step))
            crops = Crops(1, 40, 1.4)
            crops.cut(frame, [pose])
            yield "crops", crops.pixels
            template = TemplateTracker(frame, pose, 0.1 + 0.2j, 0.05)
            for offset in 0.7, -2j:
                template.align(frame, 0.03)
                template.fuse(FaceBox(pose.centre + offset, pose.across), 0.13 + 0.2j, 0.04)
                template.keyframe(frame)
                yield "template", template.estimates()
            a, b = (looks_of(part - np.float32(128)) for part in data[step : step + 128].reshape(2, 64))
            yield "looks", (mean := blend(a, b, 0.3), similarity(a + b, mean))
            yield "rules", shrink(grid, 23, 17).rgb
            yield "rules", apply_rules(frames[1], (data[: 48 * step].reshape(3, -1, 4).astype(np.int32) - 128) * 8192)
            yield from window_results(frame, step, data)
            probabilities = ProbabilityMap(grid, table)
            yield "probability", probabilities.look_up()
            yield (
                "probability",
                (probabilities.distribute(), probabilities.candidates().tolist(), probabilities.upper_limit()),
            )


def digest(clip, recording=None):
    print(platform.machine(), platform.python_version(), "numpy", np.__version__, file=sys.stderr)
    assert importlib.util.find_spec("numba") is None
    digests = {}
    for name, result in kernel_results():
        content = result.tobytes() if isinstance(result, np.ndarray) else repr(result).encode()
        digests.setdefault(name, hashlib.sha256()).update(content)
    for follow in ("face", "blob"):
        tracker = edge.Tracker(TrackingSettings(follow=follow), boot="rig")
        samples = [tracker.update(frame, second) for frame, second in Clip(clip)]
        valid = sum(sample.valid for sample in samples)
        assert valid >= 25, samples
        digests[f"{valid} valid samples following a {follow}"] = hashlib.sha256(msgspec.json.encode(samples))
    for name, value in digests.items():
        print(value.hexdigest()[:16], name)
    for step in replay(Path(recording)) if recording else ():
        print(msgspec.json.encode(step.sample).decode())


if __name__ == "__main__":
    {"neon": neon, "film": film, "digest": digest}[sys.argv[1]](*sys.argv[2:])
