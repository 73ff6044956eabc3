"""Simpler repairs of the head alone, which a remixed one should beat."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.core.seeds import derive_seed
from figureground.data.splitting import hold_out
from figureground.models.repaired import Head, Repaired
from figureground.repair.features import Features
from figureground.repair.heads import Lesson, Trial
from figureground.repair.refit import Refit


@dataclass(frozen=True)
class Control:
    name: str
    lesson: Lesson
    head: Head

    def scores(self, features: Tensor, beliefs: Tensor) -> Tensor:
        return self.head(self.lesson.inputs(features), beliefs)


def _by_group(seen: Features) -> Tensor:
    """Weights that give every pair of a label and a background the same total."""
    pairs = torch.stack([seen.labels, seen.scenes], 1)
    _, groups, sizes = pairs.unique(dim=0, return_inverse=True, return_counts=True)
    return 1 / sizes[groups]


def _last_layer(network: Repaired, name: str, right: Tensor) -> Lesson:
    width = network.widths[-1]
    # DFR starts afresh: a head that has memorised the rare groups would have nothing to learn.
    blank = Head(width, right.shape[1], on_original=name == "refit").to(right.device)
    return Lesson(
        name, blank, lambda x: network.standardise(x)[:, -width:], lambda c: right[c.labels]
    )


def fit_controls(refit: Refit) -> tuple[list[Control], list[Trial]]:
    """A plain refit; and with background labels, DFR on training and on validation images.

    Where colour is ignored they too see no hue, and one more control changes nothing else.
    """
    network, material = refit.reader.network, refit.material
    seed = derive_seed(material.seed, "controls")
    held = material.untouched(True, refit.views)
    training = refit.reader.read(material.untouched(False, refit.views), "Reading for controls")
    validation = refit.reader.read(held, "Validating the controls")

    lesson = _last_layer(network, "refit", refit.right)
    head, trials = lesson.choose(training, [validation], seed)
    controls = [Control(lesson.name, lesson, head)]
    if material.retones:
        controls.insert(0, Control("no_hue", lesson, lesson.blank))
    records = material.frames.records
    if material.donors is None or len({record.background for record in records} - {None}) < 2:
        return controls, trials

    lesson = _last_layer(network, "dfr_train", refit.right)
    head, more = lesson.choose(training, [validation], seed, _by_group)
    controls.append(Control(lesson.name, lesson, head))
    trials += more
    tuning = hold_out([records[row] for row in held.objects], 0.5, material.seed)
    if tuning.any():
        lesson = _last_layer(network, "dfr_val", refit.right)
        first, second = (validation[torch.from_numpy(np.flatnonzero(x))] for x in (~tuning, tuning))
        _, more = lesson.choose(first, [second], seed, _by_group)
        penalty = next(trial.penalty for trial in more if trial.chosen)
        head = lesson.fit(validation, penalty, seed, _by_group(validation))
        controls.append(Control(lesson.name, lesson, head))
        trials += more
    return controls, trials
