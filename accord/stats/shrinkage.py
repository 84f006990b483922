"""Hierarchical Bayesian shrinkage of group effects, under a prior with outlier components."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

# Prior standard deviations of an effect, in standard deviations of one row.
BETWEEN_GROUP_SCALES = np.geomspace(0.004, 0.4, 12)
OUTLIER_SCALES = (0.4, 1.0, 3.0)
OUTLIER_WEIGHTS = (0.5, 0.4, 0.1)
MAX_OUTLIER_PROBABILITY = 0.05  # a priori, for a group that nothing singles out
BISECTION_STEP_COUNT = 9


class ObservedMean(NamedTuple):
    """A group's mean and its sampling variance. The defaults describe an empty group."""

    mean: float = 0.0
    variance: float = np.inf  # cluster-robust, and at least `model_variance`
    model_variance: float = np.inf  # from the rows' expected variances


@dataclass(frozen=True)
class Posterior:
    """The posterior of each group's effect."""

    mean: np.ndarray  # (n_groups,)
    half_widths: np.ndarray  # (2, n_groups): from the mean down and up to the 95% bounds


def shrink_effects(
    observations: Sequence[ObservedMean],
    row_scales: np.ndarray,
    prior_scale: float,
    base_variances: np.ndarray | float = 0.0,
    *,
    outlier_probabilities: np.ndarray,
    overlap: float,
) -> Posterior:
    """Return the posterior of each group's effect under a zero-mean normal mixture prior.

    The between-group scale is integrated out over the grid `BETWEEN_GROUP_SCALES`. Intermediate
    arrays have shape (n_groups, n_grid_points, n_mixture_components).

    Parameters
    ----------
    observations : sequence of ObservedMean, of length n_groups
    row_scales : ndarray of shape (n_groups,)
        The standard deviation of one row of each group.
    prior_scale : float
        The mean of the exponential prior on the between-group scale, in `row_scales`.
    base_variances : ndarray of shape (n_groups,), or float
        Added to the prior variance of each effect.
    outlier_probabilities : ndarray of shape (n_groups,) or (1,)
        The prior probability of the wide components, which keep a large true effect from being
        shrunk to zero.
    overlap : float
        The mean number of groups that contain a row. Overlapping groups are not independent, so
        the log-likelihood of the between-group scale is divided by it.
    """
    standardized = np.array(observations).T / [row_scales, row_scales**2, row_scales**2]
    observed, robust_variance, model_variance = standardized[..., None, None]
    is_informative = np.isfinite(robust_variance) & np.isfinite(observed)
    observed = np.where(is_informative, observed, 0)
    # A higher error rate raises the empirical variance, which would mask it. For an inlier, the
    # likelihood is close to a normal one with the geometric mean of the two variances.
    inlier_variance = np.sqrt(robust_variance * model_variance)
    noise = np.concatenate([inlier_variance, *[robust_variance] * len(OUTLIER_SCALES)], axis=2)
    noise = np.where(is_informative, np.maximum(noise, 1e-12), 1e6)

    outlier_scales = np.tile(OUTLIER_SCALES, (len(BETWEEN_GROUP_SCALES), 1))
    component_scales = np.column_stack([BETWEEN_GROUP_SCALES, outlier_scales])
    prior = component_scales**2 + np.nan_to_num(base_variances / row_scales**2)[:, None, None]
    component_weights = np.column_stack(
        [1 - outlier_probabilities, np.outer(outlier_probabilities, OUTLIER_WEIGHTS)]
    )[:, None]

    marginal = prior + noise
    log_joint = np.log(component_weights) - (np.log(marginal) + observed**2 / marginal) / 2
    log_likelihood = logsumexp(log_joint, axis=2, keepdims=True)
    log_scale_prior = np.log(BETWEEN_GROUP_SCALES) - BETWEEN_GROUP_SCALES / prior_scale
    log_scale_posterior = log_scale_prior + log_likelihood.sum(axis=0)[:, 0] / max(overlap, 1)
    log_scale_posterior -= logsumexp(log_scale_posterior)
    probabilities = np.exp(log_joint - log_likelihood + log_scale_posterior[:, None])

    reliability = prior / marginal
    mean, half_widths = _summarize_mixture(
        probabilities, reliability * observed, np.sqrt(reliability * noise)
    )
    return Posterior(mean * row_scales, half_widths * row_scales)


def _summarize_mixture(
    probabilities: np.ndarray, centers: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each normal mixture's mean, and its distances to the 2.5% and 97.5% quantiles.

    The quantiles come from bisection, because a possible outlier has a bimodal posterior.
    """
    mean = (probabilities * centers).sum(axis=(1, 2))
    std = np.sqrt((probabilities * (scales**2 + centers**2)).sum(axis=(1, 2)) - mean**2)
    directions = np.array([[-1], [1]])
    half_widths = np.tile(3.0 * std, (2, 1))
    for step in range(1, BISECTION_STEP_COUNT + 1):
        bounds = (mean + directions * half_widths)[..., None, None]
        tails = ndtr((centers - bounds) * directions[..., None, None] / scales)
        tail_probability = (probabilities * tails).sum(axis=(2, 3))
        half_widths += np.where(tail_probability > 0.025, 3.0, -3.0) * std / 2**step
    return mean, half_widths
