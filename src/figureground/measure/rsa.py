"""Representational similarity: are images close exactly when they share a label?"""

import numpy as np


def rsa_correlation(features: np.ndarray, labels: np.ndarray) -> float | None:
    """Pearson's r between squared distances and "the labels differ", over all n² ordered pairs.

    Every moment has a closed form, so neither n × n matrix is built.
    """
    count = len(features)
    centred = features - features.mean(0)
    norms = (centred**2).sum(1)
    mean_distance = 2 * norms.mean()
    covariance = centred.T @ centred / count
    mean_square = 2 * (norms**2).mean() + 2 * norms.mean() ** 2 + 4 * (covariance**2).sum()

    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), features.shape[1]))
    np.add.at(totals, members, centred)
    within = 2 * (sizes @ np.bincount(members, norms) - (totals**2).sum()) / count**2
    alike = sizes @ sizes / count**2

    spread = (mean_square - mean_distance**2) * alike * (1 - alike)
    return float((alike * mean_distance - within) / np.sqrt(spread)) if spread > 0 else None
