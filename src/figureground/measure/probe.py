"""The linear probe: can a straight line tell every object and every background apart?"""

import warnings

import numpy as np

FOLDS = 3


def probe_accuracy(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int, folds: int = FOLDS
) -> float | None:
    """Held-out accuracy of logistic regression on z-scored features, with groups kept whole.

    Labels seen in fewer groups than there are folds cannot be scored, and are left out.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    seen_in = np.bincount(np.unique(np.stack([labels, groups]), axis=1)[0])
    kept = seen_in[labels] >= folds
    labels, groups = labels[kept], groups[kept]
    if len(set(labels)) < 2 or not features.shape[1]:
        return None
    grouped = len(labels) > seen_in[seen_in >= folds].sum()
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    # Threads cost far more than they save on matrices this small.
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the iteration cap is the paper's
        scores = cross_val_score(
            LogisticRegression(max_iter=1200),
            StandardScaler().fit_transform(features[kept]),
            labels,
            groups=groups if grouped else None,
            cv=splitter(folds, shuffle=True, random_state=seed % 2**32),
        )
    return float(scores.mean()) if np.isfinite(scores).all() else None
