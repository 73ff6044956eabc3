"""Masks on disk: PNG files that carry their score, and the cache that holds them by content."""

import hashlib
import io
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from figureground.core.cache import Cache, key_of
from figureground.core.files import cache_folder, write_atomically
from figureground.data.example import UnreadableExample
from figureground.data.fingerprints import content_of
from figureground.data.pictures import open_picture
from figureground.masking.makers import Maker, Outline, Picture

QUALITY, SEAL = "figureground quality", "figureground seal"


def _seal(picture: Image.Image) -> str:
    return hashlib.sha256(picture.tobytes()).hexdigest()


def save_outline(path: Path, outline: Outline) -> None:
    picture = Image.fromarray(outline.mask).convert("L")
    text, content = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text(QUALITY, repr(outline.quality))
    text.add_text(SEAL, _seal(picture))
    picture.save(content, "PNG", pnginfo=text)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.getvalue())


def load_outline(path: Path) -> Outline | None:
    """None unless the file is as `save_outline` left it: not missing, damaged or repainted."""
    try:
        picture, _ = open_picture(path)
    except UnreadableExample:
        return None
    if picture.info.get(SEAL) != _seal(picture) or QUALITY not in picture.info:
        return None
    return Outline(np.asarray(picture) > 0, float(picture.info[QUALITY]))


class MaskCache:
    """One file a picture. Each appears whole or not at all, so sharing it needs no lock."""

    def __init__(self, maker: Maker) -> None:
        self.made_by = hashlib.sha256(maker.identity.encode()).hexdigest()[:16]
        self._folder = cache_folder() / "masks" / self.made_by

    def place_of(self, picture: Picture) -> Path:
        digest = hashlib.sha256(repr(picture.image.size).encode())
        digest.update(picture.image.tobytes())
        if picture.guide is not None:
            digest.update(np.packbits(picture.guide).tobytes())
        return self.place(digest.hexdigest())

    def place(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.png"


class Made(NamedTuple):
    place: Path
    quality: float
    guided: bool


class MaskIndex:
    """Finds a mask by the fingerprint of its picture's files, which spares decoding them."""

    def __init__(self, masks: MaskCache) -> None:
        self._masks, self.cache = masks, Cache()

    def _key(self, source: str) -> str:
        return key_of("mask", source, self._masks.made_by)

    def find(self, source: str) -> Made | None:
        if (entry := self.cache.get(self._key(source))) is None:
            return None
        name, content, quality, guided = json.loads(entry["json"].tobytes())
        place = self._masks.place(name)
        return Made(place, quality, guided) if content_of(place) == content else None

    def add(self, source: str, made: Made) -> None:
        facts = json.dumps([made.place.stem, content_of(made.place), made.quality, made.guided])
        self.cache.put(self._key(source), {"json": np.frombuffer(facts.encode(), np.uint8)})
