"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from figureground.core.errors import InputError
from figureground.core.progress import note, progress
from figureground.core.shortages import out_of_memory
from figureground.data.batches import Benchmark, Split
from figureground.methods import Method, MethodSettings, Task
from figureground.methods.pairs import PairMethod
from figureground.models.networks import Architecture, timm_name
from figureground.models.words import Words
from figureground.training.checkpoint import Checkpoints, State
from figureground.training.history import Collapsed, Diverged, Entry, History
from figureground.training.isolation import isolated, reseed
from figureground.training.optimiser import learning_rate
from figureground.training.sampling import batches, environment_rows, step_rows
from figureground.training.scoring import NOT_FINITE, accuracy, classes_of, predict, score
from figureground.training.settings import Settings
from figureground.training.speed import Execution
from figureground.training.trainer import Part, Trainer

LOG_EVERY = 25  # steps; also how often the host waits for a GPU
SETTLING_STEPS = 50  # until then, batch norm's running averages still remember their start
SETTLING_BATCHES = 2
MIN_SCORING_BATCH = 32


@dataclass(frozen=True)
class Job:
    benchmark: Benchmark
    method: type[Method]
    method_settings: MethodSettings
    settings: Settings
    device: torch.device
    words: Words | None = field(default=None, kw_only=True)

    @property
    def architecture(self) -> Architecture:
        data = self.benchmark
        if issubclass(self.method, PairMethod):
            width = 0 if self.words is None else self.words.vectors.shape[1]
            return self.method.architecture(self.settings.model, self.method_settings, data, width)
        return Architecture(
            name=self.settings.model,
            outputs=len(data.classes),
            size=data.size,
            grey=data.grey,
            fused=self.method.fused,
            mean=(data.mean, data.mean, data.mean),
            std=(data.std, data.std, data.std),
        ).with_own_normalisation()

    @property
    def trained(self) -> Architecture | Part:
        return self.architecture

    def environment_rows(self) -> list[np.ndarray]:
        return environment_rows(self.benchmark, self.method, self.settings.batch_size)

    def trainer(self, restart: int = 0) -> Trainer:
        sizes = len(self.benchmark.classes), len(self.environment_rows()), self.settings.steps
        task = Task(*sizes, self.settings.seed)
        method = partial(self.method, self.method_settings, task)
        return Trainer(self.trained, method, self.settings, self.device, restart)


@dataclass(frozen=True)
class Outcome:
    network: nn.Module  # the selected weights
    history: History
    execution: Execution
    accuracy: dict[str, float]  # by split, training apart
    results: dict[str, Any] = field(default_factory=dict)  # any others, for `run.json`


def fit(job: Job, folder: Path) -> Outcome:
    """Train, going on from the checkpoint in `folder` if there is one; then select and score."""
    checkpoints = Checkpoints(folder)
    history, state = checkpoints.read()
    if history.step:
        note(f"Resuming from step {history.step}.")
    try:
        with isolated(job.device):
            while True:
                try:
                    return _Attempt(job, history, state, checkpoints).run()
                except Collapsed:
                    if history.restart >= job.settings.restarts:
                        raise
                    note("The network collapsed to one class, so it starts from new weights.")
                    history, state = History(restart=history.restart + 1), {}
    except Exception as error:
        if not out_of_memory(error):
            raise
        raise InputError("Training ran out of memory. Lower --batch-size or --size.") from error


def validation_steps(settings: Settings) -> set[int]:
    count = min(settings.validations, settings.steps)
    return {settings.steps * (number + 1) // count for number in range(count)}


class _Attempt:
    """Training from one initialisation."""

    def __init__(self, job: Job, history: History, state: State, checkpoints: Checkpoints) -> None:
        self.job, self.settings, self.history = job, job.settings, history
        self.checkpoints = checkpoints
        splits = {name: split.to(job.device) for name, split in job.benchmark.splits.items()}
        self.trainer = job.trainer(history.restart)
        self.splits = self.trainer.method.prepare(splits, job.benchmark.size)
        self.selected: dict[str, Tensor] = state.get("selected", {})
        if state:
            self.trainer.restore(state)
        self.scoring_batch = max(self.settings.batch_size, MIN_SCORING_BATCH)

    def run(self) -> Outcome:
        task = f"Training {self.settings.model} with {self.job.method.__name__}"
        with progress(task, self.settings.steps, self.history.step) as advance:
            self._train(advance)
        self.trainer.network.load_state_dict(self.selected)
        self.trainer.scorer.bf16 = self.trainer.runner.bf16 = False  # as the saved model will run
        reseed(self.job.device, self.settings.seed, "finish")
        with torch.no_grad():
            model = self.trainer.runner.eval()
            self.trainer.method.finish(model, self.splits["val"], self.scoring_batch)
        scored = {name: split for name, split in self.splits.items() if name != "train"}
        scores = {}
        with progress("Scoring", sum(map(len, scored.values()))) as advance:
            for name, split in scored.items():
                predictions = predict(self.trainer.scorer, split, self.scoring_batch, advance)
                scores[name] = accuracy(predictions, split)
        return Outcome(self.trainer.network, self.history, self.trainer.execution, scores)

    def _train(self, advance: Callable[[int], None]) -> None:
        settings, history = self.settings, self.history
        validations = validation_steps(settings)
        rows = step_rows(
            self.job.environment_rows(), settings.batch_size, settings.seed, history.step
        )
        stream = batches(self.splits["train"], rows, self.job.method.needs_masks)
        losses = torch.zeros(LOG_EVERY, device=self.job.device)
        start = time.monotonic() - (history.entries[-1].seconds if history.entries else 0)
        for step in range(history.step, settings.steps):
            losses[step - history.step] = self.trainer.step(step, next(stream))
            advance(1)
            if (step + 1) % LOG_EVERY and step + 1 not in validations:
                continue
            self._log(losses[: step + 1 - history.step].cpu(), time.monotonic() - start)
            if step + 1 in validations:
                self._validate()
                if history.has_stalled(settings):
                    return
            if self.checkpoints.due():
                self.checkpoints.write(history, self.trainer.state() | {"selected": self.selected})

    def _log(self, losses: Tensor, seconds: float) -> None:
        before = self.history.step
        if len(broken := losses.isfinite().logical_not().nonzero()):
            raise Diverged(before + int(broken[0]) + 1, "the loss is", self.settings.lr)
        step = before + len(losses)
        rate = learning_rate(self.settings, step - 1)
        self.history.entries.append(Entry(step, float(losses.mean()), rate, round(seconds, 2)))

    def _score(self, split: Split) -> tuple[Tensor, float]:
        trainer, scorer = self.trainer, self.trainer.scorer
        trainer.trained.eval()
        with torch.no_grad():
            if own := trainer.method.validate(trainer.learner, split):
                return classes_of(own[0]).cpu(), float(own[1])
        pretrained = self.settings.pretrained and timm_name(self.settings.model)
        if self.history.step < SETTLING_STEPS and not pretrained:
            rows = step_rows(self.job.environment_rows(), self.scoring_batch, self.settings.seed)
            sample = islice(batches(self.splits["train"], rows, False), SETTLING_BATCHES)
            update_bn((batch.images for batch in sample), scorer)
        return score(scorer, split, self.scoring_batch)

    def _validate(self) -> None:
        entry, split = self.history.entries[-1], self.splits["val"]
        predictions, entry.val_loss = self._score(split)
        self.trainer.trained.train()
        if (predictions == NOT_FINITE).any() or not math.isfinite(entry.val_loss):
            raise Diverged(entry.step, "the network's outputs are", self.settings.lr)
        entry.val_accuracy = accuracy(predictions, split)
        if self.trainer.method.warming_up and entry.step < self.settings.steps:
            return  # these weights are not yet the method's
        if self.history.judge(predictions, split.labels, self.job.benchmark.classes, self.settings):
            weights = self.trainer.network.state_dict()
            self.selected = {name: value.clone() for name, value in weights.items()}
