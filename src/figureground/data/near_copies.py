"""Images that are another one recompressed or resized, or the next frame of a still video."""

import numpy as np
import torch.nn.functional as F

from figureground.data.frames import CHUNK, Frames

SIDE, SEARCHED_SIDE = 16, 4  # of the thumbnails that are compared, and of those that are searched
MOST_DIFFERENCE = 6  # in levels, anywhere in a thumbnail
CANDIDATES = 3


def _thumbnails(frames: Frames, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fine = np.empty((len(rows), 3 * SIDE**2), np.uint8)
    coarse = np.empty((len(rows), 3 * SEARCHED_SIDE**2))
    for start in range(0, len(rows), CHUNK):
        part = slice(start, start + CHUNK)
        small = F.adaptive_avg_pool2d(frames.images[rows[part]].float(), SIDE)
        fine[part] = small.round().flatten(1).numpy()
        coarse[part] = F.adaptive_avg_pool2d(small, SEARCHED_SIDE).flatten(1).numpy()
    return fine, coarse


def near_copies(
    fitted: Frames, fitted_rows: np.ndarray, scored: Frames, scored_rows: np.ndarray
) -> list[str]:
    """A remark, if some scored images can hardly be told from fitted ones.

    They are not left out, since a fixed camera's pictures may differ by a speck that matters.
    """
    from scipy.spatial import KDTree

    (originals, places), (copies, wanted) = (
        _thumbnails(*side) for side in ((fitted, fitted_rows), (scored, scored_rows))
    )
    _, nearest = KDTree(places).query(
        wanted, CANDIDATES, p=np.inf, distance_upper_bound=MOST_DIFFERENCE / 2
    )
    found: dict[int, int] = {}
    for row, rank in np.argwhere(nearest < len(places)):
        original = nearest[row, rank]
        if np.abs(copies[row].astype(int) - originals[original]).max() <= MOST_DIFFERENCE:
            found.setdefault(scored_rows[row], fitted_rows[original])
    return [
        f"{len(found):,} of {len(scored_rows):,} held-out images look like copies of training "
        f"images, as {scored.records[copy].name} does of {fitted.records[original].name}. If they "
        "are, they flatter the model: remove them, or give each pair one group."
        for copy, original in list(found.items())[:1]
    ]
