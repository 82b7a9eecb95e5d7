import importlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import edge.kernels
from edge import SkintrackError
from edge.kernels.library import address, kernel


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((2, 3), np.int64),
        np.zeros((2, 3), ">i4"),
        np.zeros((3, 2), np.int32),
        np.zeros((2, 6), np.int32)[:, ::2],
        np.zeros((2, 3), np.int32, order="F"),
        np.zeros(25, np.uint8)[1:].view(np.int32).reshape(2, 3),
        [[0] * 3] * 2,
    ],
)
def test_a_wrong_dtype_shape_or_stride_is_refused(array):
    with pytest.raises(SkintrackError):
        address(array, np.int32, (2, 3))


def test_a_missing_library_says_what_to_do():
    with pytest.raises(SkintrackError, match="reinstall"):
        kernel("absent", "absent", 1)


def test_every_wrapper_declares_as_many_arguments_as_its_kernel_takes():
    wrappers = "".join(path.read_text() for path in Path(edge.kernels.__file__).parent.glob("*.py"))
    declared = re.findall(r'kernel\("(\w+)", "(\w+)", (\d+)\)', wrappers)
    assert len(declared) > 15
    for module, name, count in declared:
        function = getattr(importlib.import_module(f"edge.kernels.source.{module}"), name).exported
        assert len(inspect.signature(function).parameters) == int(count), name
