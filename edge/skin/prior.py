"""What Bergasa's method needs to know beforehand, and the paper does not give. Both are learnt."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from edge.errors import SettingsError
from edge.kernels.chroma import Gaussian
from edge.models import BUILT_IN, read_model

FILE = "uagm.json"
# How far a camera's white balance may move skin along r and g, as a standard deviation.
CAST_R = 0.05
CAST_G = 0.035
# Dark skin under a warm lamp lies far out along r. Up to this much redder than the prototype is not strange at all.
DEEPER_R = 0.15


class Prior(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    people: Gaussian  # of the mean colours of many people; its own mean is the prototype of eq. 21
    k_th: float  # of eq. 32

    @property
    def prototype(self) -> tuple[float, float]:
        return self.people.r, self.people.g

    def distance_from_skin(self, gaussian: Gaussian) -> float:
        """How many standard deviations a mean colour lies from anyone's skin under any white balance."""
        r, g, rr, rg, gg = self.people
        r = min(max(gaussian.r, r), r + DEEPER_R)
        return math.sqrt(distance_squared(Gaussian(r, g, rr + CAST_R**2, rg, gg + CAST_G**2), gaussian.r, gaussian.g))


def distance_squared(gaussian: Gaussian, r: Any, g: Any) -> Any:
    """Mahalanobis's: the exponent of eq. 22, times −2. r and g are numbers or arrays."""
    mean_r, mean_g, rr, rg, gg = gaussian
    r, g = r - mean_r, g - mean_g
    return (gg * r * r - 2 * rg * r * g + rr * g * g) / (rr * gg - rg * rg)


@cache
def load_prior(folder: str | Path = "") -> Prior:
    try:
        return msgspec.json.decode(read_model(FILE, folder), type=Prior)
    except msgspec.DecodeError as error:
        raise SettingsError(f"the model file {Path(folder or BUILT_IN, FILE)} does not fit: {error}") from error
