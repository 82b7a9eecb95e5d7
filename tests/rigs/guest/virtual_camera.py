"""Fits the real picamera2 to libcamera's virtual camera. The rig's picamera2 imports this last."""

import os
import random
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace

import libcamera
import numpy as np
from picamera2 import CompletedRequest, MappedArray, Picamera2
from picamera2.allocators import dmaallocator
from picamera2.dma_heap import UniqueFD

UNPLUGGED = Path("/run/unplugged")
TILE = 3840  # bytes of noise, repeated over the frame so that the rig adds little to the daemon's memory
NOISE = np.frombuffer(random.Random(0).randbytes(TILE + 1000), np.uint8) & 1

# It has no raw stream to list modes from.
Picamera2._get_raw_modes = lambda self: [{"format": "YUV420", "size": (640, 480)}]


def _after(owner, name):
    def wrap(amend):
        original = getattr(owner, name)

        def amended(self, *arguments):
            original(self, *arguments)
            amend(self, *arguments)

        setattr(owner, name, amended)

    return wrap


@_after(Picamera2, "_update_camera_config")
def _correct_the_range(camera, config, _):
    """It passes a JPEG's full-range pixels on, but calls them limited."""
    config["colour_space"] = libcamera.ColorSpace.Sycc()


@_after(dmaallocator.DmaAllocator, "allocate")
def _split_into_planes(allocator, config, _):
    """It wants Y, U and V described one by one, where a Pi takes one plane for all."""
    luma = config.at(0).stride * config.at(0).size.height
    lengths = (luma, luma // 4, luma // 4)
    buffers = allocator.frame_buffers[config.at(0).stream]
    for index, whole in enumerate(buffers):
        planes = [libcamera.FrameBuffer.Plane() for _ in lengths]
        for plane, length, end in zip(planes, lengths, accumulate(lengths), strict=True):
            plane.fd, plane.offset, plane.length = whole.planes[0].fd, end - length, length
        buffers[index] = split = libcamera.FrameBuffer(planes)
        allocator.mapped_buffers[split] = allocator.mapped_buffers.pop(whole)
        allocator.libcamera_fds.append(split.planes[0].fd)
        allocator.mapped_buffers_used[split.planes[0].fd] = False


@_after(CompletedRequest, "__init__")
def _add_noise(request, _, camera):
    """It repeats each picture exactly, which a sensor does only when it is stuck."""
    with MappedArray(request, "main", reshape=False) as mapped:
        mapped.array.reshape(-1, TILE)[:] ^= NOISE[camera.frames % 1000 :][:TILE]


# It has no cable to pull. Without one a camera is not listed, and a capture never ends.
_list, _capture = Picamera2.global_camera_info, Picamera2.capture_request_
Picamera2.global_camera_info = staticmethod(lambda: [] if UNPLUGGED.exists() else _list())
Picamera2.capture_request_ = lambda self: (False, None) if UNPLUGGED.exists() else _capture(self)


def _plain_memory(name, size):
    descriptor = os.memfd_create(name)
    os.ftruncate(descriptor, size)
    return UniqueFD(descriptor)


if not Path("/dev/dma_heap").exists():  # in a container
    dmaallocator.DmaHeap = lambda: SimpleNamespace(alloc=_plain_memory, close=lambda: None)
    dmaallocator.fcntl = SimpleNamespace(ioctl=lambda *_: 0)
