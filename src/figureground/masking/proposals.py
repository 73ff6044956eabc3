"""The paper's pseudo-masks: of all that SAM proposes unprompted, the nearest to the true mask."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image

from figureground.core.extras import import_extra
from figureground.masking.makers import Outline, Picture
from figureground.masking.networks import SAM, fetch, load_sam
from figureground.masking.regions import iou

REVISION = 1
SIDE = 1024
POINTS_A_SIDE = 32
# The stock 0.88 and 0.95 suit SAM's ViT-H. With this small model they discard most whole objects.
FILTERS = {"pred_iou_thresh": 0.5, "stability_score_thresh": 0.8}
LEAST_SIDE = 256  # the paper's 64 px images are enlarged to it


def nearest(proposals: Iterable[np.ndarray], truth: np.ndarray) -> Outline:
    """The best proposal at the true mask's size, with its IoU as the quality."""
    best = Outline(np.zeros_like(truth), 0.0)
    for proposal in proposals:
        shrinking = len(proposal) >= max(truth.shape)
        kernel = Image.Resampling.BOX if shrinking else Image.Resampling.BILINEAR
        fitted = Image.fromarray(proposal).convert("L").resize(truth.shape[::-1], kernel)
        mask = np.asarray(fitted) >= 128
        if (overlap := float(iou(mask, truth))) > best.quality:
            best = Outline(mask, overlap)
    return best


class BestProposal:
    batch_size = 1

    def __init__(self, device: torch.device, points: int = POINTS_A_SIDE) -> None:
        self.device, self.points = device, points
        self.identity = repr(("best proposal", REVISION, SAM, points, FILTERS))

    @cached_property
    def _generator(self) -> Any:
        network = load_sam(SIDE, self.device, torch.float32)
        processor = fetch("Sam2ImageProcessor", SAM)
        return import_extra("transformers", "hf").pipeline(
            "mask-generation", model=network, image_processor=processor, device=self.device
        )

    def propose(self, image: Image.Image) -> list[np.ndarray]:
        """All that SAM's automatic generator finds."""
        # SAM 2 squeezes every image to a square, and only on one does the grid cover all of it.
        side = min(max(*image.size, LEAST_SIDE), SIDE)
        shown = image.resize((side, side), Image.Resampling.BICUBIC)
        found = self._generator(shown, points_per_crop=self.points, points_per_batch=16, **FILTERS)
        return [torch.as_tensor(mask).bool().numpy(force=True) for mask in found["masks"]]

    def __call__(self, pictures: Sequence[Picture]) -> list[Outline]:
        return [
            Outline(np.zeros(image.size[::-1], bool), 0.0)
            if truth is None
            else nearest(self.propose(image), truth)
            for image, truth in pictures
        ]
