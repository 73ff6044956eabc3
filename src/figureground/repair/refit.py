"""The default repair: new heads on a frozen backbone."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from figureground.core.errors import InputError
from figureground.core.progress import note
from figureground.core.seeds import derive_seed
from figureground.methods.calibration import Heard, accuracy_curve, calibrate
from figureground.models.classifier import Classifier
from figureground.models.repaired import UNTOUCHED, Cue, Layer, Layout, Repaired
from figureground.repair.features import Features, Reader
from figureground.repair.heads import Lesson, Trial
from figureground.repair.views import Material

# The default number of views: as many as hold this many pixels, within bounds for each image.
PIXELS = 32_000 * 64**2
FEWEST_VIEWS, VIEWS_AN_IMAGE = 4000, (1, 32)
CACHE_BYTES = 2**30
FINDER_VIEWS = 512
VALIDATION_VIEWS = (256, 4000)


def lay_out(
    classifier: Classifier,
    backbone: nn.Module,
    layers: Sequence[str],
    outputs: list[list[int]],
    material: Material,
    ignores: Sequence[Cue],
) -> tuple[Layout, Tensor]:
    """The repaired network's layout, and for each label the cells that are right."""
    owners: list[tuple[int, ...]] = [() for _ in classifier.classes]
    for label in material.taught.tolist():
        for output in outputs[label]:
            owners[output] += (label,)
    cells = {labels: cell for cell, labels in enumerate(filter(None, dict.fromkeys(owners)))}
    donors = material.donors
    if len(cells) < 2 and donors is None:
        raise InputError(
            "A repair needs training images in two classes that the model tells apart. Check "
            "--class-map."
        )
    if len(cells) < 2:
        raise InputError(
            "A repair needs training images with usable masks (not missing, empty, full or "
            "inverted) in two classes that the model tells apart. Check --masks and --class-map."
        )
    right = torch.zeros(len(outputs), len(cells), dtype=torch.bool)
    for labels, cell in cells.items():
        right[list(labels), cell] = True
    with torch.no_grad():
        _, *maps = backbone(classifier.trial_images(2).cpu())
    layout = Layout(
        original=classifier.name,
        layers=[
            Layer(name=name, channels=each.shape[1], spatial=each.ndim == 4)
            for name, each in zip(layers, maps, strict=True)
        ],
        cell_of_output=[cells.get(labels, UNTOUCHED) for labels in owners],
        scene_of_cell=[int(donors.own_classes[labels[0]]) if donors else 0 for labels in cells],
        scenes=donors.names if donors else ["any"],
        ignores=list(ignores),
        named=classifier.named,
        mean=classifier.mean.flatten().tolist(),
        std=classifier.std.flatten().tolist(),
        bgr=classifier.bgr,
    )
    return layout, right.to(material.device)


def count_views(network: Repaired, material: Material, wanted: int | None) -> int:
    images, size = int((~material.validates).sum()), material.frames.images.shape[-1]
    fewest, most = (images * each for each in VIEWS_AN_IMAGE)
    usual = min(max(PIXELS // size**2, FEWEST_VIEWS, fewest), most)
    fitting = CACHE_BYTES // (2 * len(network.centre) + 4 * len(network.members))
    return min(usual if wanted is None else wanted, fitting)


@dataclass(frozen=True)
class Refit:
    reader: Reader
    material: Material
    right: Tensor  # bool, labels × cells
    views: int

    def validation(self) -> tuple[Features, Features]:
        fewest, most = VALIDATION_VIEWS
        count = min(max(self.views // 20, fewest), most)
        clear, unclear = self.material.swapped(count), self.material.ambiguous(count)
        return (
            self.reader.read(clear, "Validating on edited images"),
            self.reader.read(unclear, "Validating in the usual scenes"),
        )

    def fit_heads(self) -> tuple[list[Trial], list[float]]:
        """Returns each penalty tried, and the validation score at each setting of the dial."""
        network, material = self.reader.network, self.material
        self.reader.fit_finders(material.for_finders(min(FINDER_VIEWS, self.views)))
        validation = self.validation()
        seen = self.reader.read(material.for_training(self.views), "Reading remixed images", True)
        note("Fitting the heads.")
        spread, centre = torch.std_mean(seen.features[:8192].float(), 0, correction=0)
        network.centre.copy_(centre)
        # A feature that hardly varies here must not be magnified.
        network.spread.copy_(
            torch.cat([x + 0.1 * x.mean() + 1e-6 for x in spread.split(network.widths)])
        )
        scenes, seed = len(network.layout.scenes), derive_seed(material.seed, "heads")
        objects = Lesson(
            "object", network.object_head, network.standardise, lambda c: self.right[c.labels]
        )
        network.object_head, trials = objects.choose(seen, validation, seed)
        if network.dial.turns:
            network.scene_head, more = Lesson(
                "scene",
                network.scene_head,
                network.standardise,
                lambda c: one_hot(c.scenes, scenes) > 0,
            ).choose(seen, validation, seed)
            trials += more
        network.dial.prior.copy_(seen.scenes.bincount(minlength=scenes) / len(seen))
        return trials, self.set_dial(validation)

    @torch.no_grad()
    def set_dial(self, validation: tuple[Features, Features]) -> list[float]:
        network = self.reader.network
        swapped, ambiguous = (
            Heard(*network.heads(c.features, c.beliefs), self.right[c.labels], c.scenes)
            for c in validation
        )
        calibrate(network.dial, swapped, ambiguous)
        scores = accuracy_curve(network.dial, swapped) + accuracy_curve(network.dial, ambiguous)
        return (scores / 2).tolist()
