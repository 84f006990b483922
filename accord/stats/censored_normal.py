"""Moment matching for a normal distribution that is censored (clipped) to an interval."""

import numpy as np
from scipy.special import ndtr

ITERATION_COUNT = 200


def fit_censored_normal(
    means: np.ndarray, stds: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the normals whose draws have `means` and `stds` after clipping to [`low`, `high`].

    Clipping moves the mean inward and reduces the variance, so the parameters differ from the
    target moments. Each iteration takes a Newton step for the location, then rescales about the
    target mean.

    Parameters
    ----------
    means, stds : ndarray of shape (n_groups,)
        The target moments. A group with a standard deviation of 0 gets a scale of 0.
    low, high : float
        The censoring bounds.

    Returns
    -------
    locations, scales : ndarray of shape (n_groups,)
    """
    # The bounds, locations and scales are standardized by the target moments.
    bounds = (np.array([[low], [high]]) - means) / np.where(stds > 0, stds, np.nan)
    locations, scales = np.zeros(len(means)), np.ones(len(means))
    tail_signs = np.array([[1], [-1]])
    for _ in range(ITERATION_COUNT):
        z_bounds = (bounds - locations) / scales
        tail_masses = ndtr(z_bounds * tail_signs)
        signed_densities = np.exp(-(z_bounds**2) / 2) / np.sqrt(2 * np.pi) * tail_signs
        first_moments = (z_bounds * tail_masses + signed_densities).sum(axis=0)
        tail_terms = (z_bounds**2 - 1) * tail_masses + z_bounds * signed_densities
        second_moments = 1 + tail_terms.sum(axis=0)

        uncensored_masses = np.maximum(1 - tail_masses.sum(axis=0), 1e-12)
        newton_steps = (locations / scales + first_moments) / uncensored_masses
        locations -= scales * newton_steps.clip(-1, 1)
        variances = scales**2 * (second_moments - first_moments**2)
        rescaling = np.maximum(variances, 0.5) ** -0.5
        locations, scales = locations * rescaling, scales * rescaling
    return means + np.nan_to_num(locations) * stds, np.nan_to_num(scales) * stds
