"""The controls, and every setting of the dial, on the very edits that the audit showed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from figureground.core.errors import some_of
from figureground.core.progress import progress
from figureground.core.seeds import random_stream
from figureground.data.example import Record
from figureground.imaging.colour import turn_hue
from figureground.measure.comparison import DECIDING, TRADE_OFF, Pair, direction
from figureground.measure.conditions import CONDITIONS, CORRUPTED, Editor
from figureground.measure.outcomes import Outcomes
from figureground.measure.plan import Plan
from figureground.measure.scores import Scorer
from figureground.models.dial import fuse
from figureground.models.repaired import UNTOUCHED, Cue, Repaired
from figureground.repair.controls import Control
from figureground.repair.heads import hits
from figureground.repair.result import Outcome, Standing, WorstClass

SHOWN = (*DECIDING, "recoloured")
AIMS: dict[Cue, tuple[str, ...]] = {"colour": ("recoloured",), "background": TRADE_OFF}
CHUNK = 16


def aims(ignored: Sequence[Cue]) -> list[str]:
    """The conditions in which a repair should gain."""
    return [name for cue, names in AIMS.items() if cue in ignored for name in names]


@dataclass(frozen=True)
class WholeFrames(Editor):
    """For images without masks: the hue of everything turns, and nothing else is edited."""

    hue_turns: np.ndarray

    @classmethod
    def of(cls, editor: Editor, seed: int) -> "WholeFrames":
        turns = random_stream(seed, "whole frames").uniform(60, 300, len(editor.frames))
        return cls(editor.frames, editor.donors, editor.device, turns)

    def edit(
        self, plan: Plan, rows: np.ndarray, conditions: Sequence[str] = CONDITIONS
    ) -> Iterator[tuple[str, np.ndarray, torch.Tensor]]:
        images = self._load(self.frames.images, rows)
        if "original" in conditions:
            yield "original", rows, images
        if "recoloured" in conditions:
            yield "recoloured", rows, turn_hue(images, torch.from_numpy(self.hue_turns[rows]))


@dataclass(frozen=True)
class Contest:
    """`frozen` is the network that the controls read: `repaired` itself, unless fine-tuned."""

    repaired: Repaired
    contexts: Sequence[float]
    frozen: Repaired
    controls: Sequence[Control]
    with_original: bool = False

    def logits(self, images: torch.Tensor) -> list[torch.Tensor]:
        """At each of `contexts`, then of each control, then of the original if wanted."""
        logits, features = self.repaired.sense(images)
        beliefs = self.repaired.beliefs(logits)
        evidence = self.repaired.dial.evidence(*self.repaired.heads(features, beliefs))
        dial = torch.tensor(self.contexts, device=images.device)
        answers = [self.repaired.share_out(logits, fuse(*evidence, p)) for p in dial]
        if self.frozen is not self.repaired:
            logits, features = self.frozen.sense(images)
            beliefs = self.frozen.beliefs(logits)
        scores = (control.scores(features, beliefs) for control in self.controls)
        answers += [self.frozen.share_out(logits, each) for each in scores]
        if self.with_original:
            answers.append(self.frozen.backbone(images.contiguous())[0])
        return answers

    @torch.no_grad()
    def replay(
        self, editor: Editor, audited: Outcomes, outputs: list[list[int]], batch_size: int
    ) -> list[Outcomes]:
        """For each of `logits`, `audited` with that model's `correct` under SHOWN."""
        labels = audited.labels
        right = torch.zeros(len(outputs), len(self.repaired.cell_of_output), dtype=torch.bool)
        for label, own in enumerate(outputs):
            right[label, own] = True
        models = len(self.contexts) + len(self.controls) + self.with_original
        plans = audited.cell_plans or [audited.plan]
        correct = {
            name: np.full((models, len(labels), len(plans) if name in CORRUPTED else 1), np.nan)
            for name in SHOWN
        }
        step = max(batch_size, CHUNK)
        with progress("Scoring the alternatives", len(labels) * len(plans)) as advance:
            for repeat, plan in enumerate(plans):
                wanted = [name for name in SHOWN if repeat < correct[name].shape[2]]
                order = np.lexsort((plan.severities, plan.kinds))
                for chunk in np.split(order, range(step, len(order), step)):
                    for condition, rows, images in editor.edit(plan, chunk, wanted):
                        batches = zip(*map(self.logits, images.split(batch_size)), strict=True)
                        marks = [hits(torch.cat(x).cpu(), right[labels[rows]]) for x in batches]
                        correct[condition][:, rows, repeat] = torch.stack(marks).numpy()
                    advance(len(chunk))
        return [
            replace(audited, correct={name: correct[name][model].mean(1) for name in SHOWN})
            for model in range(models)
        ]


def standing(
    before: Outcomes, own: Outcomes, records: Sequence[Record], classes: Sequence[str]
) -> Standing:
    scorer, pair, everything = Scorer(own), Pair(before, own), np.arange(len(own.labels))
    present, places, sizes = np.unique(own.labels, return_inverse=True, return_counts=True)
    worst = present[(np.bincount(places, own.correct["original"]) / sizes).argmin()]
    rows = np.flatnonzero(own.labels == worst)
    accuracy = scorer.accuracy("original", rows)
    assert accuracy is not None
    by_background = any(record.background for record in records)
    return Standing(
        figures={name: scorer.accuracy(name, everything) for name in SHOWN}
        | {"colour": scorer.reliance("colour", everything)},
        change={name: pair.accuracy(name) for name in SHOWN}
        | {"colour": pair.reliance("colour"), "trade_off_mean": pair.accuracy(*TRADE_OFF)},
        worst_class=WorstClass(
            label=classes[worst],
            accuracy=accuracy,
            change=pair.accuracy("original", rows=rows),
        ),
        worst_group=scorer.subgroups(records, classes)[0] if by_background else None,
    )


def beyond_reach(after: Outcomes, network: Repaired, outputs: Sequence[str]) -> list[str]:
    """A warning, if most of the mistakes that remain name outputs which the repair leaves alone."""
    moved = network.dial.turns
    condition = "background_invariance" if moved else "original"
    where = "on a random background" if moved else "on untouched images"
    mistakes = after.predictions[condition][after.correct[condition] == 0]
    rivals = Counter(int(x) for x in mistakes if network.layout.cell_of_output[x] == UNTOUCHED)
    if rivals.total() <= len(mistakes) / 2:
        return []
    names = some_of((outputs[output].split(",")[0] for output, _ in rivals.most_common(3)), 3)
    return [
        f"{rivals.total():,} of the {len(mistakes):,} mistakes left {where} name a "
        f"class with no training images here, such as {names}. The repair leaves those classes "
        "alone. Add images of them to DATA to bring them within its reach."
    ]


def judge(after: Standing, sound: bool, ignored: Sequence[Cue] = ("background",)) -> Outcome:
    """Only a change whose whole interval leaves out zero counts, as a gain or as a loss.

    `sound` says whether the swaps of background prove anything.
    """
    change, wanted = after.change, aims(ignored)
    swaps = [*TRADE_OFF, "trade_off_mean"] if sound and change["trade_off_mean"] else []
    if "background" in ignored:
        if not swaps:
            return "unknown"
        wanted.append("trade_off_mean")
    gains = any(direction(change[name]) > 0 for name in wanted)
    costs = [*(change[name] for name in (*wanted, *swaps, "original")), after.worst_class.change]
    loses = any(direction(cost) < 0 for cost in costs)
    if gains:
        return "trade" if loses else "better"
    return "worse" if loses else "no_better"
