"""Muon: momentum, made nearly orthogonal, for convolution kernels.

PyTorch's own takes only matrices, always works in bf16, and cannot be replayed in a CUDA graph.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

ITERATIONS = 3
POLYNOMIAL = 3.4445, -4.775, 2.0315  # odd and quintic; it drives singular values towards 1


def orthogonalised(matrix: Tensor) -> Tensor:
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        higher = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix


class Muon(Optimizer):
    def __init__(
        self,
        kernels: list[Tensor],
        lr: float | Tensor,
        momentum: float,
        weight_decay: float,
        dtype: torch.dtype,
    ) -> None:
        super().__init__(kernels, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        momentum = group["momentum"]
        for kernel in group["params"]:
            if kernel.grad is None:
                continue
            if not (state := self.state[kernel]):
                state["average"] = torch.zeros_like(kernel)
            state["average"].lerp_(kernel.grad, 1 - momentum)
            ahead = kernel.grad.lerp(state["average"], momentum).to(self._dtype)
            by_filter = ahead.permute(0, 2, 3, 1)  # contiguous for a channels-last kernel
            direction = orthogonalised(by_filter.flatten(1)).view(by_filter.shape)
            change = torch.add(direction.permute(0, 3, 1, 2), kernel, alpha=group["weight_decay"])
            kernel.sub_(change.mul_(group["lr"]))
