"""Word vectors of class names: from a GloVe file, from a text model, or at random."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError, cause_of, some_of
from figureground.core.seeds import random_stream
from figureground.models.sources.hugging_face import quiet_transformers

TEXT_MODEL = "hf:sentence-transformers/all-MiniLM-L6-v2"
GLOVE_WIDTH, GLOVE_SPREAD = 300, 0.4
REMEDY = "Give --word-vectors a GloVe text file, hf:NAME or random."


@dataclass(frozen=True, eq=False)
class Words:
    vectors: Tensor  # a row a name
    origin: str  # with no path
    note: str


def names_a_file(origin: str) -> bool:
    return origin != "random" and not origin.startswith("hf:")


def read_words(origin: str, names: Sequence[str]) -> Words:
    if origin == "random":
        draws = [random_stream(0, "word", name).normal(size=GLOVE_WIDTH) for name in names]
        vectors = GLOVE_SPREAD * torch.from_numpy(np.stack(draws)).float()
        return Words(vectors, origin, "Word vectors are random, so they say nothing of the names.")
    if origin.startswith("hf:"):
        model = origin.removeprefix("hf:")
        shown = Path(model).name if Path(model).is_dir() else model
        note = f"Word vectors come from the text model {shown}, not from GloVe."
        return Words(_from_text_model(model, names), f"hf:{shown}", note)
    path = Path(origin).expanduser()
    return Words(_from_file(path, names), path.name, f"Word vectors come from {path.name}.")


def _words_in(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower()) or [name]


def _from_file(path: Path, names: Sequence[str]) -> Tensor:
    """A name that is not itself in the file is the mean of its words."""
    wanted = {word for name in names for word in (name.lower(), *_words_in(name))}
    found: dict[str, np.ndarray] = {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                word, *rest = line.split(None, 1) or [""]
                if word.lower() in wanted and word not in found and rest:
                    with suppress(ValueError):  # the largest GloVe files have entries with spaces
                        vector = np.array(rest[0].split(), np.float32)
                        found[word] = vector
                        found.setdefault(f" {word.lower()}", vector)  # in any letter case
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {REMEDY}") from error
    known = {word: found.get(word, found[f" {word}"]) for word in wanted if f" {word}" in found}
    parts = [[name.lower()] if name.lower() in known else _words_in(name) for name in names]
    if missing := sorted({word for words in parts for word in words} - known.keys()):
        raise InputError(
            f"{path} has no vector for {some_of(missing)}. It must be unpacked text, with a word "
            f"and its numbers on each line. {REMEDY}"
        )
    if len(set(map(len, known.values()))) > 1 or not np.isfinite([*known.values()]).all():
        raise InputError(f"{path} has vectors that differ in length or are not finite. {REMEDY}")
    means = [np.mean([known[word] for word in words], 0) for words in parts]
    return torch.from_numpy(np.stack(means))


@torch.no_grad()
def _from_text_model(model: str, names: Sequence[str]) -> Tensor:
    """The mean over each name's tokens, scaled to the length of a GloVe vector."""
    with quiet_transformers() as transformers, torch.random.fork_rng(devices=[]):
        try:
            safe = {"trust_remote_code": False}
            tokeniser = transformers.AutoTokenizer.from_pretrained(model, **safe)
            network = transformers.AutoModel.from_pretrained(model, **safe).float().eval()
            texts = (tokeniser(" ".join(_words_in(name)), return_tensors="pt") for name in names)
            means = torch.cat([network(**text).last_hidden_state.mean(1) for text in texts])
        except Exception as error:  # the hub, its client and each model have their own
            raise InputError(
                f"The text model {model} could not be used ({cause_of(error)}). Check its name "
                f"and the network connection. {REMEDY}"
            ) from error
    scaled = GLOVE_SPREAD * means / means.square().mean(1, keepdim=True).sqrt()
    # Rounded, since the vectors identify a run, and their last bits vary with the thread count.
    return scaled.round(decimals=2)
