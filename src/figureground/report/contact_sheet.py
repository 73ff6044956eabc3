"""Many small pictures on one labelled page."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

GAP = 4
MARGIN = 12
FONT_SIZE = 13
INK = (40, 44, 56)
SMALLEST_TILE, LARGEST_TILE = 96, 192
LONGEST_CAPTION = 32


def _tile_side(pictures: Sequence[Image.Image]) -> int:
    """Small pictures are enlarged by a whole factor, which keeps their pixels even."""
    side = max(max(picture.size) for picture in pictures)
    return min(side * -(-SMALLEST_TILE // side), LARGEST_TILE)


def _fitted(text: str, font: ImageFont.ImageFont | ImageFont.FreeTypeFont, width: float) -> str:
    text = " ".join(text.split())
    shown = text[:LONGEST_CAPTION]
    while shown and font.getlength(shown if shown == text else f"{shown}...") > width:
        shown = shown[:-1]
    return shown if shown == text else f"{shown}..."


def contact_sheet(
    rows: Sequence[tuple[str, Sequence[Image.Image | None]]], headings: Sequence[str] = ()
) -> Image.Image:
    """Captioned rows of pictures, under optional column headings. None leaves a gap."""
    font = ImageFont.load_default(FONT_SIZE)
    side = _tile_side([picture for _, row in rows for picture in row if picture is not None])
    captions = [_fitted(caption, font, 2 * LARGEST_TILE) for caption, _ in rows]
    left = 2 * MARGIN + round(max(map(font.getlength, captions)))
    top, step = MARGIN + (FONT_SIZE + 2 * GAP if headings else 0), side + GAP
    columns = max(len(row) for _, row in rows)
    corner = left + columns * step - GAP + MARGIN, top + len(rows) * step - GAP + MARGIN
    sheet = Image.new("RGB", corner, "white")
    pen = ImageDraw.Draw(sheet)
    for column, heading in enumerate(headings):
        middle = left + column * step + side // 2
        pen.text((middle, MARGIN), _fitted(heading, font, side), INK, font, "ma")
    for line, (caption, (_, pictures)) in enumerate(zip(captions, rows, strict=True)):
        y = top + line * step
        pen.text((left - MARGIN, y + side // 2), caption, INK, font, "rm")
        for column, picture in enumerate(pictures):
            if picture is not None:
                scale = side / max(picture.size)
                size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
                kernel = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.LANCZOS
                sheet.paste(picture.resize(size, kernel), (left + column * step, y))
    return sheet
