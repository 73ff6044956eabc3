"""Many perceptrons as one batched model. Alone, each would spend its time in Python."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.func import functional_call, stack_module_state, vmap
from torch.nn.functional import cross_entropy

from figureground.methods.erm import ERM
from figureground.models.networks import Network
from figureground.training.history import Entry, History, TrainingFailed
from figureground.training.isolation import isolated, reseed
from figureground.training.loop import Job, Outcome, validation_steps
from figureground.training.optimiser import Optimiser, learning_rate
from figureground.training.scoring import accuracy, predict
from figureground.training.speed import Execution, Runner

EXECUTION = Execution(bf16=False, compiled=False, cuda_graphs=False)
MOST_INPUT_VALUES = 2**26


def batched_with(job: Job) -> str | None:
    """Jobs with the same text can be trained together; None for one that cannot be."""
    settings, train = job.settings, job.benchmark.splits["train"]
    plain = job.method is ERM and (settings.model, settings.optimiser) == ("mlp", "sgd")
    if not (plain and settings.precision == "fp32" and settings.batch_size == len(train)):
        return None
    return repr((settings.model_dump(exclude={"seed"}), job.architecture))


@dataclass
class _Member:
    number: int
    job: Job
    history: History
    network: Network
    selected: dict[str, Tensor] | None = None
    failed: bool = False


def fit_together(jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
    """Each job's place and outcome. One that fails is left out, for the usual loop to explain."""
    first = jobs[0]
    at_once = max(1, MOST_INPUT_VALUES // (first.settings.batch_size * 3 * first.benchmark.size**2))
    for start in range(0, len(jobs), at_once):
        waiting = list(enumerate(jobs))[start : start + at_once]
        for restart in range(first.settings.restarts + 1):
            if not waiting:
                break
            with isolated(first.device):
                members = [_start(number, job, restart) for number, job in waiting]
                _train(members)
            yield from ((each.number, _outcome(each)) for each in members if not each.failed)
            waiting = [
                (each.number, each.job)
                for each in members
                if each.history.collapsed and each.failed
            ]


def _start(number: int, job: Job, restart: int) -> _Member:
    reseed(job.device, job.settings.seed, "initial weights", restart)
    return _Member(number, job, History(restart=restart), job.architecture.build().to(job.device))


def _inputs(job: Job) -> Tensor:
    train, data = job.benchmark.splits["train"].to(job.device), job.benchmark
    images = train.batch(torch.arange(len(train))).images[:, : 1 if data.grey else 3]
    return (images - data.mean) / data.std


def _train(members: list[_Member]) -> None:
    first = members[0]
    settings, device = first.job.settings, first.job.device
    weights, _ = stack_module_state([each.network for each in members])
    inputs = torch.stack([_inputs(each.job) for each in members])
    labels = torch.stack([each.job.benchmark.splits["train"].labels for each in members]).to(device)
    optimiser = Optimiser(weights.values(), settings, EXECUTION)
    forward = vmap(lambda own, images: functional_call(first.network, own, (images,)))
    validations, totals, since = (
        validation_steps(settings),
        torch.zeros(len(members), device=device),
        0,
    )
    for step in range(settings.steps):
        optimiser.set_rate(rate := learning_rate(settings, step))
        logits = forward(weights, inputs).transpose(1, 2)
        losses = cross_entropy(logits, labels, reduction="none").mean(1)
        losses.sum().backward()
        optimiser.step()
        optimiser.zero_grad()
        totals += losses.detach()
        if step + 1 in validations:
            means = (totals / (step + 1 - since)).tolist()
            for place, member in enumerate(members):
                member.network.load_state_dict(
                    {name: each[place] for name, each in weights.items()}
                )
                member.history.entries.append(Entry(step + 1, means[place], rate, 0.0))
                member.failed = member.failed or not totals[place].isfinite() or not _judge(member)
            totals, since = totals.zero_(), step + 1


def _predictions(member: _Member, name: str) -> tuple[Tensor, float]:
    job = member.job
    split = job.benchmark.splits[name].to(job.device)
    scorer = Runner(member.network, job.architecture, bf16=False).to(job.device)
    predictions = predict(scorer, split, job.settings.batch_size)
    return predictions, accuracy(predictions, split)


def _judge(member: _Member) -> bool:
    """Validate, keep the weights if they are selected, and say whether the run is still sound."""
    data, history = member.job.benchmark, member.history
    predictions, history.entries[-1].val_accuracy = _predictions(member, "val")
    try:
        if history.judge(predictions, data.splits["val"].labels, data.classes, member.job.settings):
            weights = member.network.state_dict()
            member.selected = {name: value.clone() for name, value in weights.items()}
    except TrainingFailed:
        return False
    return True


def _outcome(member: _Member) -> Outcome:
    assert member.selected is not None
    member.network.load_state_dict(member.selected)
    tests = (name for name in member.job.benchmark.splits if name != "train")
    scores = {name: _predictions(member, name)[1] for name in tests}
    return Outcome(member.network, member.history, EXECUTION, scores)
