"""How well each label can be read from each code, by fresh linear classifiers."""

import numpy as np
import torch
from torch import Tensor

from figureground.measure.logistic import fit_logistic


def cross_prediction(fitted: tuple[Tensor, Tensor], scored: tuple[Tensor, Tensor]) -> np.ndarray:
    """Accuracies with a row a code and a column a label.

    Both arguments are codes, N × codes × width, and labels, N × labels.
    """
    spread, centre = torch.std_mean(fitted[0], 0, correction=0)
    spread = spread.where(spread > 0, 1)
    training, testing = (((codes - centre) / spread).unbind(1) for codes, _ in (fitted, scored))
    accuracies = np.empty((len(training), fitted[1].shape[1]))
    for code, label in np.ndindex(*accuracies.shape):
        classes, answers = fitted[1][:, label].unique(return_inverse=True)
        guesses = fit_logistic(training[code], answers).predict(testing[code])[0].cpu()
        accuracies[code, label] = (classes[guesses] == scored[1][:, label]).double().mean()
    return accuracies
