"""Calls the public API with whatever Hypothesis makes up. Any exception will do; only a crash fails.

    python -X faulthandler -m tests.support.misuse [TIMES AS MANY EXAMPLES]

Arrays lie between pages that cannot be read, so a kernel that strays from its frame crashes too.
"""

import collections
import copy
import ctypes
import functools
import io
import json
import mmap
import pickle
import sys
import tempfile
import threading
import warnings
from pathlib import Path

import msgspec
import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

import edge
from edge.sources.scene import Hand, Person, Scene

TIMES = int(sys.argv[1]) if sys.argv[1:] else 1
METHODS = ("auto", "fixed", "zhang", "bergasa", "uagm")
#: How many calls of each name have returned, to show that the refusals did not keep every call from the kernels.
returned = collections.Counter()


def attempt(name, call, *arguments, **keywords):
    try:
        result = call(*arguments, **keywords)
    except Exception:
        return None
    returned[name] += 1
    return result


def fenced(array, at_end):
    """A copy that begins, or ends, right beside an unreadable page."""
    room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, room + 2 * mmap.PAGESIZE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for page in (start, start + mmap.PAGESIZE + room):
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(page), ctypes.c_size_t(mmap.PAGESIZE), 0)
    offset = mmap.PAGESIZE + (room - array.nbytes if at_end else 0)
    result = np.ndarray(array.shape, array.dtype, memory, offset)
    result[...] = array
    return result


@functools.cache
def scene(x):
    return Scene(320, 240).rgb(Person(x, 115, 90), Hand(270, 170, 70))


JUNK = st.one_of(
    st.sampled_from([None, True, "", "rgb", b"x", [], (1, 2, 3), {}, object(), 1j, 10**30, np.zeros(2), Path("/")]),
    st.integers(-3, 70000),
    st.floats(),
    st.sampled_from([np.uint8(200), np.int16(-2), np.uint64(2**63), np.float16(8)]),
)
SIDES = st.sampled_from([1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 33, 48, 64, 65, 127, 240, 257, 320, 1030])


def mostly(usual):
    return st.integers(0, 9).flatmap(lambda chance: JUNK if chance == 9 else usual)


@st.composite
def arrays(draw, shape):
    """Mostly of this shape and uint8, at any strides."""
    height, width, *rest = shape
    rows, columns = np.arange(height) * 240 // height, np.arange(width) * 320 // width
    picture = scene(draw(st.sampled_from([150, 10, 310])))[rows][:, columns]
    content = draw(st.sampled_from(["face", "face", "noise", "skin", "black", "white"]))
    if content == "noise":
        picture = np.random.default_rng(0).integers(0, 256, picture.shape, np.uint8)
    elif content != "face":
        picture = np.full_like(picture, {"skin": (200, 140, 110), "black": 0, "white": 255}[content])
    picture = picture if rest else picture[..., 1]
    fence = functools.partial(fenced, at_end=draw(st.booleans()))
    views = [
        *[fence] * 6,
        lambda array: np.flip(fence(np.flip(array))),
        lambda array: fence(array.T).T,
        lambda array: fence(array.repeat(3, 1))[:, 2::3],
        lambda array: np.broadcast_to(fence(array[:1, :1]), array.shape),
        lambda array: np.ma.masked_array(fence(array)),
        lambda array: fence(array.astype(np.int16)),
        lambda array: fence(array[:-1]),
        lambda array: fence(array[..., None]),
        lambda array: memoryview(fence(array)) if array.size else None,
    ]
    return draw(st.sampled_from(views))(picture)


@st.composite
def pictures(draw):
    """A `Frame` made in any way, an array, or junk."""
    height, width = draw(st.just((240, 320)) | st.tuples(SIDES, SIDES))
    matrix, full_range = draw(mostly(st.sampled_from(["bt601", "bt709", "rgb"]))), draw(mostly(st.booleans()))
    match draw(st.sampled_from(["array", "rgb", "yuv420", "planes"])):
        case "array":
            return draw(mostly(arrays((height, width, 3))))
        case "rgb":
            frame = attempt("Frame", edge.Frame.from_rgb, draw(mostly(arrays((height, width, 3)))))
        case "yuv420":
            array = draw(mostly(arrays((height * 3 // 2, width + draw(st.sampled_from([0, 0, 2, 64]))))))
            sides = (draw(mostly(st.sampled_from([side, np.uint16(side)]))) for side in (width, height))
            frame = attempt("Frame", edge.Frame.from_yuv420, array, *sides, matrix=matrix, full_range=full_range)
        case _:
            rest = (height, width) if str(matrix) == "rgb" else ((height + 1) // 2, (width + 1) // 2)
            planes = [draw(arrays(shape)) for shape in ((height, width), rest, rest)]
            # The generator's planes are unmapped at once, unless the frame keeps them.
            fleeting = (fenced(np.asarray(plane), True) for plane in planes)
            frame = attempt("Frame", edge.Frame, draw(st.sampled_from([planes, fleeting])), matrix, full_range)
            planes.clear()
    if draw(st.integers(0, 3)) == 3:
        attempt("setattr", setattr, frame, draw(st.sampled_from(["width", "height", "layout"])), draw(SIDES))
    turn = draw(mostly(st.sampled_from([0, 90, 180, 270]))), draw(mostly(st.booleans()))
    changes = [
        lambda: frame,
        lambda: frame.turned(*turn),
        lambda: frame.copy(),
        lambda: copy.deepcopy(frame),
        lambda: pickle.loads(pickle.dumps(frame)),
    ]
    return attempt("change", draw(st.sampled_from(changes)))


def examples(count):
    checks, phases = list(HealthCheck), [Phase.generate]
    return settings(
        max_examples=count * TIMES, derandomize=True, deadline=None, suppress_health_check=checks, phases=phases
    )


@functools.cache
def shared_tracker(follow, blobs):
    return edge.Tracker(edge.TrackingSettings(follow=follow, blobs=blobs))


@examples(60)
@given(st.sampled_from(["face", "blob"]), st.sampled_from([0, 16]), st.booleans(), st.data())
def track_and_steer(follow, blobs, locked, data):
    tracker = shared_tracker(follow, blobs)
    reaches = [data.draw(mostly(st.floats(1e-300, 1e300) | st.just(20))) for _ in range(4)]
    calibration = attempt("Calibration", edge.Calibration.by_turn, 0, data.draw(mostly(st.just(0))), *reaches)
    steering = attempt("Steering", edge.Steering, calibration)
    now = data.draw(st.sampled_from([0, -1e9, 1e10]))
    for _ in range(12 * locked):
        now += 1 / 30
        returned["valid"] += getattr(attempt("Tracker", tracker.update, scene(150), now), "valid", False)
    for picture in data.draw(st.lists(pictures(), min_size=1, max_size=3)):
        for _ in range(3):
            now += 1 / 30
            sample = attempt("Tracker", tracker.update, picture, data.draw(mostly(st.just(now))))
            attempt("Sample", setattr, sample, data.draw(st.sampled_from(["time", "face", "boot"])), data.draw(JUNK))
            attempt("steer", lambda sample=sample: steering.update(sample, data.draw(mostly(st.booleans()))))
        if (mask := attempt("mask", lambda: tracker.mask)) is not None:
            attempt("mask", mask.fill, 255)
            attempt("mask", mask.resize, (1,))
    attempt("skip", tracker.skip, data.draw(JUNK), data.draw(JUNK))
    for duplicate in (copy.copy, copy.deepcopy):
        attempt("duplicate", lambda duplicate=duplicate: duplicate(tracker).update(scene(150), now))


@examples(8)
@given(st.sampled_from(["blob", "face"]), st.lists(pictures(), min_size=3, max_size=3))
def share_between_threads(follow, odd_ones):
    tracker = shared_tracker(follow, 16)
    # Each change of size replaces the buffers that another thread's kernel may be using.
    sizes = [scene(150), scene(150).repeat(2, 0).repeat(2, 1), scene(150)[:, :200], scene(150)[::3, ::3]]

    def use(picture):
        for index in range(40):
            attempt("threads", tracker.update, [picture, *sizes][index % 5], index / 30)
            attempt("threads", lambda: tracker.mask)
        attempt("threads", edge.segment, picture)

    threads = [threading.Thread(target=use, args=(picture,)) for picture in odd_ones]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@examples(100)
@given(st.sampled_from(["segment", "analyse"]), pictures(), mostly(st.sampled_from(METHODS)), mostly(st.none()))
def segment(name, picture, method, threshold):
    attempt(name, getattr(edge, name), picture, method, threshold=threshold)


@examples(30)
@given(
    st.sampled_from(["PNG", "JPEG", "WEBP", "BMP", "TIFF"]), st.dictionaries(st.integers(0, 700), st.integers(0, 255))
)
def read_a_damaged_picture(kind, damage):
    Image.fromarray(scene(150)[::4, ::4]).save(saved := io.BytesIO(), kind)
    content = bytearray(saved.getvalue())
    for position, value in damage.items():
        content[position % len(content)] = value
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        attempt("read_picture", edge.read_picture, file.name)


@examples(30)
@given(st.data())
def make_settings(data):
    """Every public table, with any value for any one key."""
    for name in edge.__all__:
        if isinstance(table := getattr(edge, name), type) and issubclass(table, msgspec.Struct):
            key = data.draw(st.sampled_from(table.__struct_fields__))
            attempt(name, table)
            attempt(name, table, **{key: data.draw(JUNK)})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.setswitchinterval(1e-5)
    for misuse in (segment, track_and_steer, share_between_threads, read_a_damaged_picture, make_settings):
        misuse()
    print(json.dumps(returned))
