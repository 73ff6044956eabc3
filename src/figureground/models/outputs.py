"""Reading whatever a network returns as logits."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from figureground.core.errors import InputError, some_of

Scale = Literal["logits", "probabilities", "log-probabilities"]

# Wide enough for a softmax that was rounded to bfloat16.
SUM_TOLERANCE = 0.02
LOG_OF_ZERO = -104.0  # Just below the log of the smallest float32.


def _parts(output: Any) -> dict[Any, Any]:
    if isinstance(output, Mapping):
        return dict(output)
    if isinstance(output, tuple) and hasattr(output, "_asdict"):
        return output._asdict()
    if isinstance(output, tuple | list):
        return dict(enumerate(output))
    return {"logits": output.logits} if hasattr(output, "logits") else {None: output}


def _as_rows(part: Any, count: int) -> Tensor | None:
    """`part` as one row of scores an image, if that is what it holds."""
    if not isinstance(part, Tensor) or not part.is_floating_point() or not part.numel():
        return None
    if count == 1 and part.ndim < 2:  # A bare squeeze() drops a batch of one.
        return part.reshape(1, -1)
    if part.shape[:1] != (count,) or sum(side > 1 for side in part.shape[1:]) > 1:
        return None
    return part.reshape(count, -1)


def _wrong_shape(name: str, output: Any, count: int, width: object = "classes") -> InputError:
    found = (
        f"{str(part.dtype).removeprefix('torch.')} of shape {tuple(part.shape)}"
        if isinstance(part, Tensor)
        else type(part).__name__
        for part in _parts(output).values()
    )
    return InputError(
        f"{name} returned {', '.join(found) or 'nothing'} for {count} images. A classifier must "
        f"return a float tensor of shape ({count}, {width}): one row of class scores an image."
    )


@dataclass(frozen=True)
class Reading:
    """Where in a network's output the class scores are, and on which scale."""

    key: Any
    width: int
    scale: Scale

    @property
    def class_count(self) -> int:
        return max(self.width, 2)

    def scores(self, output: Any, count: int, name: str) -> Tensor:
        rows = _as_rows(_parts(output).get(self.key), count)
        if rows is None or rows.shape[1] != self.width:
            raise _wrong_shape(name, output, count, self.width)
        return rows.float()

    def logits(self, scores: Tensor) -> Tensor:
        if self.scale == "probabilities":
            scores = scores.log() - (-scores).log1p() if self.width == 1 else scores.log()
        if self.scale != "logits":
            scores = scores.clamp(LOG_OF_ZERO, -LOG_OF_ZERO)
        return torch.cat([torch.zeros_like(scores), scores], 1) if self.width == 1 else scores

    def notes(self) -> list[str]:
        notes = []
        if self.key not in (None, "logits"):
            notes.append(f"The class scores were read from item {self.key!r} of the output.")
        if self.width == 1:
            unit = "probability" if self.scale == "probabilities" else "logit"
            notes.append(f"The model's single output was read as the {unit} of the second class.")
        elif self.scale != "logits":
            notes.append(f"The model's outputs were read as {self.scale}.")
        return notes


@contextmanager
def linear_outputs(network: nn.Module) -> Iterator[list[Tensor]]:
    """Collects the rows that linear layers give. What comes straight from one is a logit."""
    seen: list[Tensor] = []

    def keep(_module: nn.Module, _inputs: Any, output: Tensor) -> None:
        if output.ndim == 2:
            seen.append(output.clone())

    linears = (part for part in network.modules() if isinstance(part, nn.Linear))
    handles = [part.register_forward_hook(keep) for part in linears]
    try:
        yield seen
    finally:
        for handle in handles:
            handle.remove()


def _scale_of(rows: Tensor) -> Scale:
    rows = rows[~rows.isnan().any(1)].float()
    if not len(rows):
        return "logits"
    if bool(((rows >= 0) & (rows <= 1)).all()) and (
        rows.shape[1] == 1 or (rows.sum(1) - 1).abs().max() < SUM_TOLERANCE
    ):
        return "probabilities"
    if rows.shape[1] > 1 and rows.logsumexp(1).abs().max() < SUM_TOLERANCE:
        return "log-probabilities"
    return "logits"


def find_reading(
    output: Any, count: int, linear: list[Tensor], class_count: int | None, name: str
) -> Reading:
    """Decide from the output for `count` trial images, and the `linear_outputs` of that pass."""
    parts = {key: _as_rows(part, count) for key, part in _parts(output).items()}
    options = {key: rows for key, rows in parts.items() if rows is not None}
    if not options:
        raise _wrong_shape(name, output, count)
    raw = [key for key, rows in options.items() if any(torch.equal(rows, x) for x in linear)]
    scales = {key: "logits" if key in raw else _scale_of(rows) for key, rows in options.items()}
    keys = list(options)
    for preferred in (
        [key for key in keys if max(options[key].shape[1], 2) == class_count],
        [key for key in keys if key == "logits"],
        [key for key in keys if key in raw or scales[key] != "logits"],
    ):
        keys = [key for key in keys if key in preferred] or keys
    if len({options[key].shape[1] for key in keys}) > 1:
        raise InputError(
            f"{name} returns several outputs that could be its class scores: {some_of(keys)}. "
            "Name its classes with --classes, or make it return the logits alone."
        )
    return Reading(keys[0], options[keys[0]].shape[1], scales[keys[0]])
