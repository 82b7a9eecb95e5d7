"""The five rivals of Bergasa's section 3.1. Each rates a Gaussian mixture, and the K of the lowest rating wins."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

Floats = NDArray[np.float64]

RESTARTS = 10  # of EM, each from another seed, as in the paper's section 3.2


class Mixture(NamedTuple):
    """K Gaussians fitted to N points of d dimensions."""

    points: Floats  # (N, d)
    weights: Floats  # (K,)
    covariances: Floats  # (K, d, d)
    posteriors: Floats  # (N, K)
    log_likelihood: float

    @property
    def parameters(self) -> int:
        """N_p: the means, the covariances, and the weights but one."""
        classes, dimensions, _ = self.covariances.shape
        return int(classes * (dimensions + dimensions * (dimensions + 1) // 2 + 1) - 1)


def fit_mixture(points: Floats, classes: int, seed: int) -> Mixture:
    model = GaussianMixture(classes, n_init=RESTARTS, random_state=seed).fit(points)
    log_likelihood = model.score(points) * len(points)
    return Mixture(points, model.weights_, model.covariances_, model.predict_proba(points), log_likelihood)


def fuzzy_hypervolume(mixture: Mixture) -> float:
    """Eq. 33."""
    return float(np.sqrt(np.linalg.det(mixture.covariances)).sum())


def evidence_density(mixture: Mixture) -> float:
    """Eq. 34. The paper takes its minimum, as it does of all five."""
    return mixture.log_likelihood / fuzzy_hypervolume(mixture)


def description_length(mixture: Mixture) -> float:
    """Eq. 35, which is half of BIC."""
    return -mixture.log_likelihood + mixture.parameters / 2 * math.log(len(mixture.points))


def message_length(mixture: Mixture) -> float:
    """Eq. 36. The lattice constant κ is that of a sphere, which is its lower bound."""
    count, parameters, weights = len(mixture.points), mixture.parameters, mixture.weights
    log_kappa = 2 / parameters * math.lgamma(parameters / 2 + 1) - math.log((parameters + 2) * math.pi)
    variances = np.diagonal(mixture.covariances, axis1=1, axis2=2)
    return float(
        -_log_prior(mixture)
        + parameters / 2 * (log_kappa + 1)
        - math.lgamma(len(weights) + 1)
        + np.log(math.sqrt(2) * count * weights[:, None] / variances).sum()
        + (math.log(count) - np.log(weights).sum()) / 2
        - mixture.log_likelihood
    )


def negative_evidence(mixture: Mixture) -> float:
    """Eq. 38 negated: the Bayesian mixture, which the paper calls GMM."""
    (count, dimensions), shares = mixture.points.shape, mixture.posteriors / mixture.weights
    log_hessian = (
        np.log(np.square(shares[:, :-1] - shares[:, -1:]).sum(axis=0)).sum()
        + 2 * dimensions * np.log(math.sqrt(2) * count * mixture.weights).sum()
        - 2 * np.log(np.linalg.eigvalsh(mixture.covariances)).sum()
    )
    log_posterior = (mixture.parameters * math.log(math.tau) - log_hessian) / 2
    return -float(mixture.log_likelihood + _log_prior(mixture) + log_posterior)


def _log_prior(mixture: Mixture) -> float:
    """Of eqs. 36 and 38: flat over the population's spread for each mean and deviation, and flat for the weights."""
    classes = len(mixture.weights)
    return float(math.lgamma(classes) - classes * np.log(2 * mixture.points.var(axis=0)).sum())


RIVALS: dict[str, Callable[[Mixture], float]] = {
    "FHV": fuzzy_hypervolume,
    "Evidence density": evidence_density,
    "MDL": description_length,
    "MML": message_length,
    "Bayesian mixture": negative_evidence,
}
