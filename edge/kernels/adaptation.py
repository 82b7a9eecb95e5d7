"""Maximum-likelihood mixing of past colour models."""

import ctypes
from collections.abc import Sequence
from struct import Struct

from edge.errors import InputError
from edge.kernels.chroma import Gaussian
from edge.kernels.library import kernel
from edge.kernels.sizes import MAX_MODELS

_predict = kernel("adaptation", "predict", 4)
_MODEL = Struct("5d")
_Result = ctypes.c_double * 5


def predict(past: Sequence[Gaussian], seen: Gaussian) -> Gaussian:
    """Eqs. 23 to 31: the mix of the `past` models under which pixels with the moments `seen` are most likely."""
    if not 1 <= len(past) <= MAX_MODELS:
        raise InputError(f"can mix 1 to {MAX_MODELS} models, not {len(past)}")
    result = _Result()
    _predict(b"".join([_MODEL.pack(*model) for model in past]), len(past), _MODEL.pack(*seen), result)
    return Gaussian._make(_MODEL.unpack(result))
