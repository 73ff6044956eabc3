"""What a run has seen so far: its log, the checkpoint it selects, and signs of failure."""

import math
from dataclasses import asdict, dataclass

from pydantic import BaseModel
from torch import Tensor

from figureground.core.errors import InputError
from figureground.core.tables import write_table
from figureground.training.settings import Settings

# A young network may well name one class for everything.
GRACE_STEPS = 100


class TrainingFailed(InputError):
    """The run is of no use, and trying the same again would not help."""


class Collapsed(TrainingFailed):
    def __init__(self, step: int, name: str) -> None:
        super().__init__(
            f"Training collapsed by step {step}: every validation image is called {name!r}. "
            "Nothing was saved. Try more --steps, a lower --lr, a weaker penalty or another --seed."
        )


class Diverged(TrainingFailed):
    def __init__(self, step: int, what: str, lr: float) -> None:
        super().__init__(
            f"Training diverged at step {step}: {what} not finite. Nothing was saved. "
            f"Try an --lr below {lr:g}, a weaker penalty, or --precision fp32."
        )


@dataclass
class Entry:
    step: int  # steps taken
    loss: float  # mean since the previous entry
    lr: float
    seconds: float
    val_accuracy: float | None = None
    val_loss: float | None = None

    def merit(self, run: Settings) -> float:
        return -(self.val_loss or 0) if run.select == "loss" else self.val_accuracy or 0


class History(BaseModel):
    restart: int = 0
    entries: list[Entry] = []
    selected: Entry | None = None
    collapsed: bool = False  # at the latest validation

    @property
    def step(self) -> int:
        return self.entries[-1].step if self.entries else 0

    def judge(self, predictions: Tensor, labels: Tensor, classes: list[str], run: Settings) -> bool:
        """Whether to keep the latest weights, given their validation predictions."""
        entry, before = self.entries[-1], self.collapsed
        self.collapsed = len(predictions.unique()) == 1 < len(labels.unique())
        if self.collapsed:
            final = entry.step == run.steps
            mature = entry.step > max(GRACE_STEPS, run.steps / 2)
            nothing_to_keep = self.selected is None or run.select == "last"
            if (mature and (before or final)) or (final and nothing_to_keep):
                raise Collapsed(entry.step, classes[int(predictions[0])])
            return False
        best = -math.inf if self.selected is None else self.selected.merit(run)
        score = entry.merit(run)
        if run.select == "last" or score > best or (score == best and run.ties == "latest"):
            self.selected = entry
        return self.selected is entry

    def has_stalled(self, run: Settings) -> bool:
        if self.selected is None or run.patience is None:
            return False
        later = (entry for entry in self.entries if entry.step > self.selected.step)
        return sum(entry.val_accuracy is not None for entry in later) >= run.patience

    def as_csv(self) -> str:
        return write_table(map(asdict, self.entries))
