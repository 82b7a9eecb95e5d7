"""Bergasa's section 2.5: the mix of the last z models that makes the newest pixels most likely.

A model is five float64s: the mean (r, g) and the covariance (rr, rg, gg). This runs once a frame and not once a
pixel, and it uses only the four operations that IEEE 754 makes identical on every processor.
"""

from edge.kernels.sizes import MAX_MODELS
from edge.kernels.source.language import F64, at, export, f64, inline, scratch

SYSTEM_SIZE = MAX_MODELS * MAX_MODELS
MAX_ITERATIONS = 12  # of Anderson's iteration, which bounds its time
SWEEPS = 6  # passes of `solve_mix` over every pair of models
EPSILON = 0.01  # the iteration ends once no weight moves by more

Symmetric = tuple[float, float, float]


@inline
def covariance(model: F64) -> Symmetric:
    return model[2], model[3], model[4]


@inline
def inverse(c: Symmetric) -> Symmetric:
    determinant = c[0] * c[2] - c[1] * c[1]
    return c[2] / determinant, -c[1] / determinant, c[0] / determinant


@inline
def mean_product(p: Symmetric, a: F64, b: F64, origin: F64) -> float:
    """aᵀ P b for two means, measured from `origin`."""
    ar, ag, br, bg = a[0] - origin[0], a[1] - origin[1], b[0] - origin[0], b[1] - origin[1]
    return float(p[0] * ar * br + p[1] * (ar * bg + ag * br) + p[2] * ag * bg)


@inline
def trace_product(p: Symmetric, a: Symmetric, b: Symmetric) -> float:
    """tr(P A P B)."""
    diagonal = (p[0] * a[0] + p[1] * a[1]) * (p[0] * b[0] + p[1] * b[1])
    diagonal += (p[1] * a[1] + p[2] * a[2]) * (p[1] * b[1] + p[2] * b[2])
    crossed = (p[0] * a[1] + p[1] * a[2]) * (p[1] * b[0] + p[2] * b[1])
    crossed += (p[1] * a[0] + p[2] * a[1]) * (p[0] * b[1] + p[1] * b[2])
    return diagonal + crossed


@inline
def solve_mix(system: F64, wanted: F64, z: int, weights: F64) -> None:
    """Solve `system` · `weights` = `wanted` as nearly as weights can that are not negative and sum to 1.

    As printed, eq. 27 is singular for z > 2 and eq. 30 can give a covariance that is not positive. Moving weight
    between two models at a time inverts nothing, and a mix of models is always a model.
    """
    for _ in range(SWEEPS):
        for j in range(z):
            for k in range(j):
                slope = wanted[k] - wanted[j]
                for i in range(z):
                    slope += (system[j * z + i] - system[k * z + i]) * weights[i]
                curvature = system[j * z + j] + system[k * z + k] - 2 * system[j * z + k]
                if curvature > 1e-12:
                    move = min(max(slope / curvature, -weights[k]), weights[j])
                    weights[j] -= move
                    weights[k] += move


@inline
def mix(past: F64, weights: F64, z: int, first: int, last: int, model: F64) -> None:
    """Eqs. 23 and 28 for the fields of the mean; eqs. 24 and 31 for those of the covariance."""
    for field in range(first, last):
        model[field] = 0.0
        for j in range(z):
            model[field] += weights[j] * past[5 * j + field]


@inline
def mean_weights(past: F64, z: int, seen: F64, precision: Symmetric, alphas: F64) -> None:
    """Eq. 27, with the means measured from the one just seen, which makes its right side zero."""
    system, wanted = scratch(f64, SYSTEM_SIZE), scratch(f64, MAX_MODELS)
    for j in range(z):
        wanted[j] = 0.0
        for k in range(z):
            system[j * z + k] = mean_product(precision, at(past, 5 * j), at(past, 5 * k), seen)
    solve_mix(system, wanted, z, alphas)


@inline
def scatter_about(model: F64, seen: F64) -> Symmetric:
    """Eq. 29: the covariance of the pixels about the estimated mean."""
    r, g = seen[0] - model[0], seen[1] - model[1]
    return seen[2] + r * r, seen[3] + r * g, seen[4] + g * g


@inline
def covariance_weights(past: F64, z: int, scatter: Symmetric, precision: Symmetric, betas: F64) -> None:
    """Eq. 30."""
    system, wanted = scratch(f64, SYSTEM_SIZE), scratch(f64, MAX_MODELS)
    for j in range(z):
        wanted[j] = trace_product(precision, covariance(at(past, 5 * j)), scatter)
        for k in range(z):
            system[j * z + k] = trace_product(precision, covariance(at(past, 5 * j)), covariance(at(past, 5 * k)))
    solve_mix(system, wanted, z, betas)


@export
def predict(past: F64, z: int, seen: F64, model: F64) -> int:
    """Anderson's iteration: write to `model` the mix of `past` (z, 5) that best explains the model `seen`."""
    alphas, betas, solved = scratch(f64, MAX_MODELS), scratch(f64, MAX_MODELS), scratch(f64, MAX_MODELS)
    for j in range(z):
        alphas[j] = betas[j] = solved[j] = 1 / z
    mix(past, betas, z, 2, 5, model)
    for _ in range(MAX_ITERATIONS):
        precision = inverse(covariance(model))
        mean_weights(past, z, seen, precision, alphas)
        mix(past, alphas, z, 0, 2, model)
        covariance_weights(past, z, scatter_about(model, seen), precision, solved)
        moved = 0.0
        for j in range(z):  # half way, since whole steps can swing between two mixes for ever
            moved = max(moved, abs(solved[j] - betas[j]))
            betas[j] = (betas[j] + solved[j]) / 2
        mix(past, betas, z, 2, 5, model)
        if moved <= EPSILON:
            break
    return 0
