"""The protocol between an objective and the training loop."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch, Split


class MethodSettings(BaseModel):
    """Subclass to give a method typed settings. All of them are recorded with the run."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Task:
    classes: int
    environments: int  # a batch is this many equal parts, one an environment, in order
    steps: int
    seed: int = 0


class Descent(Protocol):
    def step(self) -> object: ...

    def zero_grad(self) -> None: ...


class Learner:
    """The network as a method sees it. Precision, compilation and the optimiser are the loop's."""

    def __init__(
        self,
        module: nn.Module,
        optimiser: Descent,
        forward: Callable[[Tensor], Tensor] | None = None,
        precision: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self.precision = precision  # a context for calling parts of the network directly
        self.weights: list[Tensor] = [each for each in module.parameters() if each.requires_grad]
        self.buffers = list(module.buffers())
        self._optimiser = optimiser
        self._forward = forward or module

    def __call__(self, images: Tensor) -> Tensor:
        """Float32 logits of images in [0, 1]."""
        return self._forward(images)

    def descend(self) -> None:
        """Take one optimiser step along the accumulated gradients, and clear them."""
        self._optimiser.step()
        self._optimiser.zero_grad()


class Method(nn.Module):
    """An objective. Override `loss`, or `update` if a step is more than one gradient.

    State that must survive a resumed run goes in buffers. PyTorch's random generator is seeded
    anew for each step.
    """

    Settings: ClassVar[type[MethodSettings]] = MethodSettings
    needs_environments: ClassVar[bool] = False
    needs_masks: ClassVar[bool] = False
    fused: ClassVar[bool] = False  # the network has a scene head and a dial
    loop_defaults: ClassVar[dict[str, Any]] = {}  # settings of the loop that suit this method
    # A promise, not inherited, that allows compilation and CUDA graphs: the same tensor operations
    # run at every step (but for `warming_up`), with no second derivatives and no `.item()`.
    static: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.static = vars(cls).get("static", False)

    def __init__(self, settings: Any, task: Task) -> None:
        super().__init__()
        self.settings = settings
        self.task = task
        self.step = 0  # kept current by the loop

    @property
    def warming_up(self) -> bool:
        """True for the first `settings.warm_up` share of the steps."""
        return self.step < round(getattr(self.settings, "warm_up", 0) * self.task.steps)

    def wrap(self, network: nn.Module) -> nn.Module:
        """The module to train, such as the network with a second head. It returns one tensor."""
        return network

    def prepare(self, splits: Mapping[str, Split], size: int) -> Mapping[str, Split]:
        """The splits to use, which are on the device. Called once, after `wrap`."""
        return splits

    def own_rates(self) -> list[tuple[list[Tensor], float]]:
        """Weights with a peak rate of their own, in place of `lr`. Called once, after `wrap`."""
        return []

    def validate(self, model: Learner, split: Split) -> tuple[Tensor, Tensor] | None:
        """The split's logits and loss, if they are not the network's and their cross-entropy."""
        return None

    def finish(self, model: Callable[[Tensor], Tensor], validation: Split, batch_size: int) -> None:
        """Adjust the selected network. `model` is the wrapped one, in eval mode."""

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        raise NotImplementedError

    def update(self, model: Learner, batch: Batch) -> Tensor:
        """Take one training step, and return a loss for the log."""
        loss = self.loss(model, batch)
        loss.backward()
        model.descend()
        return loss

    def by_environment(self, rows: Tensor) -> Tensor:
        """N×… as E×(N/E)×…"""
        return rows.unflatten(0, (self.task.environments, -1))

    def environments(self, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        """The images and labels of each environment."""
        count = self.task.environments
        return list(zip(batch.images.chunk(count), batch.labels.chunk(count), strict=True))

    def risks(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Each environment's mean cross-entropy."""
        return self.by_environment(cross_entropy(logits, labels, reduction="none")).mean(1)
