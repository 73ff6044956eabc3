"""DiagViB's image formation, one image at a time with Pillow: the oracle and the speed baseline."""

import colorsys

from PIL import Image

THRESHOLD = [0] * 151 + [255] * 105


def colour(hue, lightness):
    levels = colorsys.hls_to_rgb(hue / 360 % 1, lightness, 1)
    return tuple(int(round(255 * level, 9)) for level in levels)  # colorsys may give 1 as 0.99…


def render_one(silhouette, texture, window, white, black, side, corner, ground, size):
    """`silhouette` and `texture` are grey pictures. `window` and `corner` are (top, left)."""
    mask = silhouette.point(THRESHOLD)
    fill = Image.new("RGB", mask.size, black)
    if texture is not None:
        top, left = window
        fill.paste(white, mask=texture.crop((left, top, left + mask.width, top + mask.height)))
    fill, mask = (each.resize((side, side), Image.Resampling.BILINEAR) for each in (fill, mask))
    canvas = Image.new("RGB", (size, size), (ground,) * 3)
    canvas.paste(fill, (corner[1], corner[0]), mask)
    return canvas


def pictures_of(silhouettes, textures, size):
    """A function that yields each image of a layout."""
    shapes = [Image.fromarray(mask) for mask in silhouettes.byte().numpy() * 255]
    patterns = None if textures is None else [Image.fromarray(each) for each in textures.numpy()]

    def draw(layout):
        for shape, colours, (texture, *window), side, corner, ground in zip(
            *(column.tolist() for column in layout), strict=True
        ):
            pattern, (white, black) = patterns and patterns[texture], map(tuple, colours)
            yield render_one(
                shapes[shape], pattern, window, white, black, side, corner, ground, size
            )

    return draw
