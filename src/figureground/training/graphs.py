"""Replaying a whole training step as one CUDA graph."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from figureground.data.batches import Batch

# Lazy work (optimiser state, cuDNN plans, compilation) must be over before a capture.
EAGER_STEPS = 3


class GraphedStep:
    """Calls `update` once a batch: directly at first, then through a recording of it."""

    def __init__(self, update: Callable[[Batch], Tensor]) -> None:
        self._update = update
        self._stream = torch.cuda.Stream()
        self._graph = torch.cuda.CUDAGraph()
        self._calls = 0

    def __call__(self, batch: Batch) -> Tensor:
        """The loss, in memory that the next call may overwrite."""
        self._calls += 1
        if self._calls <= EAGER_STEPS:
            # Autograd ties its nodes to a stream, so these steps use the capture's.
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream), warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*capturable=True")
                loss = self._update(batch)
            torch.cuda.synchronize()
            return loss
        tensors = {name: value for name, value in vars(batch).items() if value is not None}
        if self._calls == EAGER_STEPS + 1:
            self._inputs = {name: value.clone() for name, value in tensors.items()}
            with torch.cuda.graph(self._graph, stream=self._stream):  # records, and runs nothing
                self._loss = self._update(replace(batch, **self._inputs))
        for name, value in tensors.items():
            self._inputs[name].copy_(value)
        self._graph.replay()
        return self._loss
