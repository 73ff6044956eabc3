"""Many multinomial logistic regressions on one feature matrix, solved together.

Each minimises ½ Σ_j penalty_j ‖W_j‖² + Σ_i weight_i CE_i with a free intercept. That is
scikit-learn's optimum at a penalty of 1 / C, or of 2 / C for two classes, whose weights it merges.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

NEWTON_STEPS, CONJUGATE_STEPS, HALVINGS = 100, 100, 30
TOLERANCE = 1e-5  # of the objective: the last Newton step promised less than this
ROUNDING = 1e-7  # of one row's loss
BLOCKS = 2**23  # values in one problem's preconditioner
RESIDUAL = 0.03  # conjugate gradients stop at this share of the squared, preconditioned gradient


@dataclass(frozen=True)
class Logistic:
    weights: Tensor  # problems × classes × (width + 1); the last column is the intercept
    centre: Tensor

    def logits(self, features: Tensor) -> Tensor:
        """Problems × rows × classes."""
        # In single precision a row's rounding depends on its place, which would decide ties.
        return (_design(features, self.centre).double() @ self.weights.double().mT).float()

    def predict(self, features: Tensor) -> Tensor:
        return self.logits(features).argmax(-1)


def fit_logistic(
    features: Tensor,
    labels: Tensor,
    row_weights: Tensor | None = None,
    penalty: Tensor | float = 1.0,
    start: Logistic | None = None,
) -> Logistic:
    """Newton's method, with preconditioned conjugate gradients.

    `row_weights`, problems × rows, says which rows each problem trains on. `penalty` is one
    number, or broadcasts to problems × width. `start` is a fit of similar problems.
    """
    centre = features.mean(0)
    inputs = _design(features, centre)
    counted = inputs.new_ones(1, len(inputs)) if row_weights is None else row_weights.to(inputs)
    penalties = torch.as_tensor(penalty).to(inputs).expand(len(counted), len(centre))
    penalties = F.pad(penalties, (0, 1))[:, None]
    targets = F.one_hot(labels.to(inputs.device)).T.contiguous().to(inputs)
    weights = inputs.new_zeros(len(counted), len(targets), inputs.shape[1])
    if start is not None:
        weights.copy_(start.weights)

    unsolved = torch.arange(len(counted), device=inputs.device)
    # A preconditioner costs about this many conjugate steps, and is kept until a solve takes more.
    patience, inverses = max(8, inputs.shape[1] // 12), None
    for done in range(NEWTON_STEPS):
        problems = _Problems(inputs, targets, counted[unsolved, None], penalties[unsolved])
        if inverses is None:
            by_class = (done > 0 or start is not None) and weights[0].numel() * len(centre) < BLOCKS
            inverses = problems.rough_inverses(weights[unsolved], by_class)
        weights[unsolved], solved, effort = problems.improve(weights[unsolved], inverses)
        unsolved, inverses = unsolved[~solved], inverses[~solved] if effort <= patience else None
        if not len(unsolved):
            break
    return Logistic(weights, centre)


def _design(features: Tensor, centre: Tensor) -> Tensor:
    return F.pad((features - centre).float(), (0, 1), value=1.0)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum((1, 2), keepdim=True)


@dataclass(frozen=True)
class _Problems:
    """Scores are problems × classes × rows, so that sums over classes vectorise."""

    inputs: Tensor
    targets: Tensor
    counted: Tensor
    penalties: Tensor

    def improve(self, weights: Tensor, inverses: Tensor) -> tuple[Tensor, Tensor, int]:
        """The weights after a damped Newton step, which problems it solves, and its effort."""
        scores = weights @ self.inputs.T
        beliefs = F.threshold(scores.softmax(1), 1e-12, 0.0)  # subnormal numbers are very slow
        gradient = (beliefs - self.targets).mul_(self.counted) @ self.inputs
        gradient += self.penalties * weights
        step, effort = self._newton_step(beliefs, gradient, inverses)

        objective, promised = self._objective(weights, scores), -_dot(gradient, step)
        slack = ROUNDING * self.counted.sum(2, keepdim=True)
        change, length = step @ self.inputs.T, torch.ones_like(promised)
        for _ in range(HALVINGS):
            reached = self._objective(weights + length * step, scores.addcmul(length, change))
            enough = reached <= objective - 0.1 * length * promised + slack
            if enough.all():
                break
            length = length.where(enough, length / 2)
        solved = (promised <= TOLERANCE * objective + slack) | ~enough
        return (weights + length * step).where(enough, weights), solved.flatten(), effort

    def _objective(self, weights: Tensor, scores: Tensor) -> Tensor:
        losses = scores.log_softmax(1).mul_(self.targets).sum(1, keepdim=True).mul_(self.counted)
        size = _dot(self.penalties * weights, weights)
        return size / 2 - losses.sum(2, keepdim=True, dtype=torch.float64)

    def _newton_step(
        self, beliefs: Tensor, gradient: Tensor, inverses: Tensor
    ) -> tuple[Tensor, int]:
        weighted = beliefs * self.counted

        def precondition(residual: Tensor) -> Tensor:
            # Moving every class alike changes no belief, so the optimum never needs it.
            blocks = (residual - residual.mean(1, keepdim=True)).unflatten(
                1, (inverses.shape[1], -1)
            )
            solved = (blocks @ inverses).flatten(1, 2)
            return solved - solved.mean(1, keepdim=True)

        step, residual = torch.zeros_like(gradient), -gradient
        direction = precondition(residual)
        size = _dot(residual, direction)
        goal, effort = RESIDUAL * size, 0
        while effort < CONJUGATE_STEPS and (size > goal).any():
            moves = direction @ self.inputs.T
            moves -= (beliefs * moves).sum(1, keepdim=True)
            curved = moves.mul_(weighted) @ self.inputs + self.penalties * direction
            curvature = _dot(direction, curved)
            length = torch.where(curvature > 0, size / curvature, 0.0)
            step += length * direction
            residual -= length * curved
            ahead = precondition(residual)
            size, before = _dot(residual, ahead), size
            direction = ahead + torch.where(before > 0, size / before, 0.0) * direction
            effort += 1
        return step, effort

    def rough_inverses(self, weights: Tensor, by_class: bool) -> Tensor:
        """Of each class's block of the Hessian, or of the classes' mean block."""
        beliefs = (weights @ self.inputs.T).softmax(1)
        doubts = self.counted * beliefs * (1 - beliefs)
        doubts = doubts if by_class else doubts.mean(1, keepdim=True)
        inverses = []
        for penalty, blocks in zip(self.penalties[:, 0], doubts, strict=True):
            moments = []
            for doubt in blocks:
                rows = (doubt > 0.1 * doubt.mean()).nonzero()[:, 0]
                scaled = self.inputs.index_select(0, rows).mul_(doubt[rows, None].sqrt())
                moments.append(scaled.T @ scaled)
            hessians = torch.stack(moments)
            # Rounding must not leave a block indefinite.
            hessians.diagonal(dim1=1, dim2=2).mul_(1 + 1e-4).add_(penalty + 1e-6)
            inverses.append(torch.cholesky_inverse(torch.linalg.cholesky(hessians)))
        return torch.stack(inverses)
