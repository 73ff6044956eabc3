"""Masks drawn over their images, the doubtful ones first."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from figureground.data.example import Data, Record, UnreadableExample
from figureground.masking.masked import Score
from figureground.report.contact_sheet import INK, LARGEST_TILE, contact_sheet

COLUMNS, WORST, OTHERS = 8, 64, 32
STRIP, FONT_SIZE = 16, 11
VEIL, EDGE, WARNING = (30, 20, 90), (255, 230, 0), (190, 30, 30)


def shown_ranks(count: int) -> list[int]:
    """The worst, then an even sample of the rest, which shows what the typical mask is like."""
    if count <= WORST + OTHERS:
        return list(range(count))
    return [*range(WORST), *np.linspace(WORST, count - 1, OTHERS).round().astype(int).tolist()]


def _tile(data: Data, record: Record, score: Score) -> Image.Image:
    tile = Image.new("RGB", (LARGEST_TILE, LARGEST_TILE), "white")
    pen, font = ImageDraw.Draw(tile), ImageFont.load_default(FONT_SIZE)
    name = " ".join(record.name[-80:].split())
    while font.getlength(f"{score.quality:.2f}  {name}") > LARGEST_TILE - 4:
        name = name[1:]
    pen.rectangle((0, 0, LARGEST_TILE, STRIP - 1), WARNING if score.doubtful else INK)
    pen.text((2, STRIP // 2), f"{score.quality:.2f}  {name}", "white", font, "lm")
    try:
        example = data.read(record)
    except UnreadableExample:
        return tile
    scale = min(LARGEST_TILE / example.image.width, (LARGEST_TILE - STRIP) / example.image.height)
    size = max(1, round(example.image.width * scale)), max(1, round(example.image.height * scale))
    image, mask = example.image.resize(size), Image.new("L", size)
    if example.mask is not None:
        mask = Image.fromarray(example.mask).convert("L").resize(size, Image.Resampling.BILINEAR)
    shown = Image.blend(image, Image.new("RGB", size, VEIL), 0.55)
    shown.paste(EDGE, mask=mask.filter(ImageFilter.MaxFilter(3)))
    shown.paste(image, mask=mask)
    tile.paste(shown, ((LARGEST_TILE - size[0]) // 2, STRIP))
    return tile


def mask_sheet(data: Data, ranked: Sequence[tuple[Record, Score]]) -> Image.Image:
    """`ranked` is worst first. Each row is captioned with its places in that order."""
    ranks = shown_ranks(len(ranked))
    lines = [ranks[start : start + COLUMNS] for start in range(0, len(ranks), COLUMNS)]
    return contact_sheet(
        [
            (f"{line[0] + 1} to {line[-1] + 1}", [_tile(data, *ranked[rank]) for rank in line])
            for line in lines
        ]
    )
