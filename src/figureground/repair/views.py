"""The pictures that a repair learns from, and those on which it makes its choices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError
from figureground.core.seeds import random_stream
from figureground.data.frames import Frames
from figureground.data.rows import Rows
from figureground.imaging.colour import TONE_DRAWS, retone
from figureground.imaging.paste import paste, to_float
from figureground.measure.donors import Donors
from figureground.measure.plan import NO_DONOR, choose_donors, choose_uniform_donors
from figureground.methods.remix import Remix
from figureground.training.isolation import reseed

TRAINING = Remix(fade=0.4, occlude=0.25, shrink=0.75, shift=0.1, zoom=1.4)
CLEAR = TRAINING.model_copy(update={"fade": 0.0, "occlude": 0.0})
UNCLEAR = TRAINING.model_copy(update={"fade": 0.8, "occlude": 0.5})
STILL = 2  # of every four objects, this many keep their place, scale and sharpness
CHUNK = 64


@dataclass(frozen=True)
class Material:
    """Training and validation images, and their backgrounds. No test image is among them."""

    frames: Frames
    sound: np.ndarray  # bool, for each image: its mask can be used
    donors: Donors | None  # none where objects stay on their backgrounds
    retones: bool
    labels: np.ndarray
    validates: np.ndarray  # bool, for each image
    device: torch.device
    seed: int

    @property
    def taught(self) -> np.ndarray:
        """The labels that have a training object to edit. The others are left as they were."""
        return np.unique(self.labels[self.editable & ~self.validates])

    @property
    def editable(self) -> np.ndarray:
        return self.sound | (self.donors is None)

    @property
    def scenes(self) -> np.ndarray:
        """The class of each image's background."""
        return np.zeros_like(self.labels) if self.donors is None else self.donors.classes

    def untouched(self, validation: bool, most: int) -> "Views":
        rows = np.flatnonzero((self.validates == validation) & np.isin(self.labels, self.taught))
        rows = random_stream(self.seed, "untouched", validation).permutation(rows)[:most]
        return Views(self, rows, rows, None, "untouched")

    def for_training(self, count: int, purpose: str = "heads") -> "Views":
        return self._remixed(~self.validates, count, TRAINING, purpose)

    def for_finders(self, count: int) -> "Views":
        return self._remixed(~self.validates & self.sound, count, TRAINING, "finders")

    def swapped(self, count: int) -> "Views":
        """Clear validation objects in random scenes and tones."""
        return self._remixed(self.validates, count, CLEAR, "swapped")

    def ambiguous(self, count: int) -> "Views":
        """Unclear validation objects in their usual scenes and tones."""
        if self.donors is None:
            return self.untouched(True, count)
        return self._remixed(self.validates, count, UNCLEAR, "ambiguous", own=True)

    def _remixed(
        self, side: np.ndarray, count: int, remix: Remix, purpose: str, own: bool = False
    ) -> "Views":
        rng = random_stream(self.seed, "views", purpose)
        movable = np.flatnonzero(side & self.editable & np.isin(self.labels, self.taught))
        objects = rng.permutation(np.resize(rng.permutation(movable), count if len(movable) else 0))
        if self.donors is None:
            if side is self.validates and not len(objects):
                raise InputError("No validation image is of a class that has training images.")
            return Views(self, objects, objects, None, purpose, retoned=True)
        chosen = np.full(len(objects), NO_DONOR)
        # A validation object borrows a training scene only where its own side has none to lend.
        for lenders in side, ~self.validates:
            donors = replace(self.donors, usable=self.donors.usable & lenders)
            waiting = chosen == NO_DONOR
            rows, labels = objects[waiting], self.labels[objects[waiting]]
            if len(rows) and own:
                chosen[waiting] = choose_donors(rng, donors, rows, donors.own_classes[labels])
            elif len(rows):
                chosen[waiting] = choose_uniform_donors(rng, donors, rows, labels)
        found = chosen != NO_DONOR
        if not found.any():
            part = "validation" if side is self.validates else "training"
            raise InputError(
                f"No {part} object could be moved to another background. That needs usable masks "
                "(not missing, empty, full or inverted) in several images or groups. Check --masks."
            )
        return Views(self, objects[found], chosen[found], remix, purpose, self.retones and not own)


@dataclass(frozen=True)
class Views:
    """Objects, each with a donor. With no `remix`, they stay on their own backgrounds.

    Drawing seeds PyTorch's global generators, so use it within `isolated`.
    """

    material: Material
    objects: np.ndarray
    donors: np.ndarray
    remix: Remix | None
    purpose: str
    retoned: bool = False

    def __len__(self) -> int:
        return len(self.objects)

    @property
    def labels(self) -> Tensor:
        return torch.from_numpy(self.material.labels[self.objects])

    @property
    def scenes(self) -> Tensor:
        return torch.from_numpy(self.material.scenes[self.donors])

    def chunks(self) -> Iterator[np.ndarray]:
        return (np.arange(at, min(at + CHUNK, len(self))) for at in range(0, len(self), CHUNK))

    def _load(self, table: Rows, rows: np.ndarray) -> Tensor:
        return to_float(table[rows].to(self.material.device))

    def _reseed(self, places: np.ndarray, step: str) -> None:
        reseed(self.material.device, self.material.seed, self.purpose, step, places[0])

    def _masks(self, places: np.ndarray) -> Tensor:
        """Empty where they cannot be trusted."""
        rows = self.objects[places]
        masks = self._load(self.material.frames.masks, rows)
        return masks * torch.from_numpy(self.material.sound[rows]).to(masks).view(-1, 1, 1, 1)

    def _compose(self, objects: Tensor, scenes: Tensor, places: np.ndarray) -> Tensor:
        assert self.remix is not None
        self._reseed(places, "compose")
        masks = self._masks(places)
        moved = torch.from_numpy(places % 4 >= STILL).to(masks.device)
        images = paste(objects, masks, scenes)
        if moved.any():
            images[moved] = self.remix.compose(objects[moved], masks[moved], scenes[moved])
        return images

    def images(self, places: np.ndarray) -> Tensor:
        images = self._load(self.material.frames.images, self.objects[places])
        if self.retoned:
            self._reseed(places, "retone")
            images = retone(images, self._masks(places), torch.rand(len(images), TONE_DRAWS))
        if self.remix is None or self.material.donors is None:
            return images
        scenes = self._load(self.material.donors.pixels, self.donors[places])
        self._reseed(places, "obscure")
        return self._compose(self.remix.obscure(images, scenes), scenes, places)

    def masks(self, places: np.ndarray) -> Tensor:
        """Where `images(places)` put the objects."""
        if self.remix is None:
            return self._masks(places)
        black = torch.zeros(len(places), *self.material.frames.images.shape)
        black = black.to(self.material.device)
        return self._compose(1 - black, black, places)[:, :1]
