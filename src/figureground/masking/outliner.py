"""A rough region made into an outline: SAM answers several prompts, and its answers vote."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from figureground.masking import finder, regions
from figureground.masking.makers import Outline, Picture
from figureground.masking.networks import DINO, SAM, load_dino, load_sam, pixels_of

REVISION = 1  # raise it with any change that moves a mask or a score, so that caches are left
SIDE = 512  # half SAM's own, for a sixth of the work
GRID = SIDE // 4  # of SAM's answers
POINTS = 3
CONFIDENCE_WEIGHT, VOTE_TEMPERATURE = 0.5, 0.1
SURROUNDINGS = 0.25  # shown around a guide, as a share of its longer side
BOX_SLACK = 0.03


def vote(
    proposals: np.ndarray, confidences: np.ndarray, region: np.ndarray, boxed: bool
) -> tuple[np.ndarray, float]:
    """The object's probabilities, from those of K proposals, and the quality of the result.

    The quality multiplies three signs of a right mask: it agrees with the region, SAM is
    confident, and the proposals agree with each other.
    """

    def agreement(mask: np.ndarray) -> float:
        # An object spans its box without filling it.
        return float(regions.iou(regions.filled_box(mask) if boxed else mask, region))

    masks = proposals > 0.5
    merits = np.array([agreement(mask) for mask in masks]) + CONFIDENCE_WEIGHT * confidences
    weights = softmax(merits / VOTE_TEMPERATURE)
    chances = np.einsum("k,khw->hw", weights, proposals)
    if boxed:
        left, top, right, bottom = regions.widened(regions.box_of(region), BOX_SLACK, (GRID, GRID))
        allowed = np.zeros_like(region)
        allowed[top:bottom, left:right] = True
        chances = chances * allowed
    chances = regions.without_specks(chances)
    mask = chances > 0.5
    unanimity = weights @ regions.iou(masks, mask)
    return chances, float(agreement(mask) * (weights @ confidences) * unanimity)


class Outliner:
    """Outlines the main object, or the one that a guide marks. Networks load on first use."""

    identity = repr(("outline", REVISION, DINO, SAM))

    def __init__(self, device: torch.device, bf16: bool, batch_size: int | None = None) -> None:
        self.device, self.dtype = device, torch.bfloat16 if bf16 else torch.float32
        # On a CPU, more pictures at once only overflow its caches.
        self.batch_size = batch_size or (1 if device.type == "cpu" else 16)

    @cached_property
    def _dino(self) -> Any:
        return load_dino(self.device, self.dtype)

    @cached_property
    def _sam(self) -> Any:
        return load_sam(SIDE, self.device, self.dtype)

    @torch.no_grad()
    def __call__(self, pictures: Sequence[Picture]) -> list[Outline]:
        windows = [_window(picture) for picture in pictures]
        views = [_cropped(*pair) for pair in zip(pictures, windows, strict=True)]
        rough = self._regions(views)
        boxed = [view.guide is not None and regions.is_box(view.guide) for view in views]
        answers = self._propose(views, rough, boxed)
        outlines = []
        for row, (left, top, right, bottom) in enumerate(windows):
            chances, quality = vote(*answers[row], rough[row], boxed[row])
            mask = np.zeros(pictures[row].image.size[::-1], bool)
            mask[top:bottom, left:right] = regions.resampled(chances, views[row].image.size) > 0.5
            outlines.append(Outline(mask, quality if mask.any() else 0.0))
        return outlines

    def _regions(self, views: list[Picture]) -> list[np.ndarray]:
        found = []
        if unguided := [view.image for view in views if view.guide is None]:
            pixels = pixels_of(unguided, finder.SIDE, self.device)
            found = list(finder.find_objects(self._dino, pixels).cpu().numpy())
        rough = []
        for view in views:
            scores = regions.resampled(
                found.pop(0) if view.guide is None else view.guide, (GRID, GRID)
            )
            # Half the peak, not one half, so that a thin stroke survives the shrinking.
            guided = view.guide is not None
            rough.append(scores >= scores.max() / 2 if guided else regions.strong_parts(scores))
        return rough

    def _propose(
        self, views: list[Picture], rough: list[np.ndarray], boxed: list[bool]
    ) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Each view's proposals, K×GRID×GRID, and SAM's confidence in them."""
        sam = self._sam
        answers: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        pixels = pixels_of([view.image for view in views], SIDE, self.device).to(self.dtype)
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            embeddings = sam.get_image_embeddings(pixels)
            for kind in set(boxed):
                rows = [row for row, each in enumerate(boxed) if each == kind]
                theirs = [level[rows] for level in embeddings]
                prompts = self._prompts([rough[row] for row in rows], kind)
                replies = [sam(image_embeddings=theirs, **prompt) for prompt in prompts]
                logits = torch.cat([reply.pred_masks[:, 0] for reply in replies], 1).float()
                confidences = torch.cat([reply.iou_scores[:, 0] for reply in replies], 1).float()
                pairs = zip(logits.sigmoid().cpu().numpy(), confidences.cpu().numpy(), strict=True)
                answers.update(zip(rows, pairs, strict=True))
        return answers

    def _prompts(self, rough: list[np.ndarray], boxed: bool) -> list[dict[str, Any]]:
        def placed(coordinates: list[Any]) -> torch.Tensor:
            scaled = np.array(coordinates, np.float32)[:, None] * (SIDE / GRID)
            return torch.from_numpy(scaled).to(self.device)

        boxes = placed([regions.box_of(region) for region in rough])
        if boxed:  # the middle of a box need not be on the object
            return [{"input_boxes": boxes, "multimask_output": many} for many in (True, False)]
        points = placed([regions.inner_points(region, POINTS) for region in rough])
        return [
            {"input_boxes": boxes, "input_points": points},
            {"input_points": points},
            {"input_points": points[:, :, :1]},
        ]


def _window(picture: Picture) -> regions.Box:
    """A guide lets SAM look closely, which a small object needs."""
    if picture.guide is None:
        return 0, 0, *picture.image.size
    return regions.widened(regions.box_of(picture.guide), SURROUNDINGS, picture.image.size)


def _cropped(picture: Picture, window: regions.Box) -> Picture:
    if picture.guide is None:
        return picture
    left, top, right, bottom = window
    return Picture(picture.image.crop(window), picture.guide[top:bottom, left:right])
