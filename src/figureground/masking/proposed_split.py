"""A training split whose masks are SAM's best proposals, as in the paper's pseudo-mask runs."""

from dataclasses import replace

import numpy as np
import torch
from filelock import FileLock
from PIL import Image
from torch import Tensor

from figureground.core.files import cache_folder
from figureground.core.progress import progress
from figureground.data.batches import Batch, Split, WrappedSplit
from figureground.data.pixels import Pixels
from figureground.data.rows import Rows
from figureground.imaging.paste import to_bytes, to_float
from figureground.masking.makers import Outline, Picture
from figureground.masking.proposals import BestProposal
from figureground.masking.store import MaskCache, load_outline, save_outline


def _outline(picture: Picture, maker: BestProposal, cache: MaskCache) -> Outline:
    place = cache.place_of(picture)
    # The jobs of a study want the same masks at the same time, and each takes SAM long.
    with FileLock(cache_folder() / "masks" / f".{place.name[:2]}.lock"):
        if (outline := load_outline(place)) is None:
            (outline,) = maker([picture])
            save_outline(place, outline)
    return outline


class ProposedSplit(WrappedSplit):
    """The masks are made once, on the device that `split` is on, and cached."""

    def __init__(self, split: Split, points: int) -> None:
        super().__init__(split)
        first = split.batch(torch.arange(1)).images
        maker = BestProposal(first.device, points)
        cache, masks, overlaps = MaskCache(maker), Rows((1, *first.shape[2:])), []
        with progress("Proposing masks", len(split)) as advance:
            for row in torch.arange(len(split)).split(1):
                batch = split.batch(row, with_masks=True)
                assert batch.masks is not None
                image = Image.fromarray(to_bytes(batch.images)[0].permute(1, 2, 0).cpu().numpy())
                truth = (batch.masks[0, 0] >= 0.5).cpu().numpy()
                outline = _outline(Picture(image, truth), maker, cache)
                masks.append(outline.mask[None, None] * np.uint8(255))
                overlaps.append(outline.quality)
                advance(1)
        self._masks = Pixels(masks)
        self.mean_iou = float(np.mean(overlaps))

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        batch = self.split.batch(rows)
        if not with_masks:
            return batch
        return replace(batch, masks=to_float(self._masks.take(rows, batch.images.device)))
