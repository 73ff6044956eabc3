"""A split whose batches also carry each image's background, with the object removed."""

from dataclasses import replace

import torch
from torch import Tensor

from figureground.core.progress import progress
from figureground.data.batches import Batch, Split, WrappedSplit
from figureground.data.pixels import Pixels
from figureground.data.rows import Rows
from figureground.imaging.fill import remove_and_fill
from figureground.imaging.paste import to_bytes, to_float

PIXELS_AT_ONCE = 2**19


class ClearedSplit(WrappedSplit):
    """Objects are removed once, on the device that `split` is on."""

    def __init__(self, split: Split, size: int) -> None:
        super().__init__(split)
        scenes, backgrounds, covers = Rows((3, size, size)), [], []
        with progress("Removing objects", len(split)) as advance:
            for rows in torch.arange(len(split)).split(max(1, PIXELS_AT_ONCE // size**2)):
                batch = split.batch(rows, with_masks=True)
                assert batch.masks is not None
                scenes.append(to_bytes(remove_and_fill(batch.images, batch.masks)[0]))
                backgrounds.append(batch.backgrounds.cpu())
                covers.append(batch.masks.flatten(1).amax(1).cpu())
                advance(len(rows))
        self._scenes = Pixels(scenes)
        self.backgrounds, self.has_object = torch.cat(backgrounds), torch.cat(covers) > 0

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        batch = self.split.batch(rows, with_masks)
        if not with_masks:
            return batch
        device = batch.images.device
        scenes = to_float(self._scenes.take(rows, device))
        backgrounds = self.backgrounds[rows].to(device, non_blocking=True)
        return replace(batch, scenes=scenes, backgrounds=backgrounds)
