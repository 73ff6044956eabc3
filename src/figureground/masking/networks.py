"""The two pretrained networks, and the pixels that they take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from figureground.core.errors import InputError, cause_of
from figureground.models.sources.hugging_face import quiet_transformers


class Published(NamedTuple):
    name: str
    revision: str  # pinned, so that cached masks need no network to be known as current


DINO = Published("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SAM = Published("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def fetch(kind: str, model: Published, **options: Any) -> Any:
    """`kind` is one of transformers' own classes, so no code from the hub can run."""
    with quiet_transformers() as transformers:
        try:
            return getattr(transformers, kind).from_pretrained(
                model.name, revision=model.revision, **options
            )
        except Exception as error:  # the hub, its client and safetensors each have their own
            raise InputError(
                f"Automatic masks need {model.name}, which could not be loaded "
                f"({cause_of(error)}). Check the network connection. Offline, run `figureground "
                "masks` on a connected machine and give its folder as --masks, or copy that "
                "machine's Hugging Face cache."
            ) from error


def load_dino(device: torch.device, dtype: torch.dtype) -> Any:
    # Only the eager form hands back its attention.
    network = fetch("Dinov2Model", DINO, use_safetensors=True, attn_implementation="eager")
    return network.to(device, dtype).eval()


def load_sam(side: int, device: torch.device, dtype: torch.dtype) -> Any:
    """SAM for square pictures of `side`. Its small decoder keeps float32 weights."""
    config = fetch("Sam2Config", SAM)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    network = fetch("Sam2Model", SAM, use_safetensors=True, config=config).to(device).eval()
    network.vision_encoder.to(dtype)
    return network


def pixels_of(images: Sequence[Image.Image], side: int, device: torch.device) -> Tensor:
    """Whole images squeezed to a square, as SAM was trained on them, and normalised."""
    squares = [
        np.asarray(image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3))
        for image in images
    ]
    levels = torch.from_numpy(np.stack(squares)).to(device) / 255
    normalised = (levels - levels.new_tensor(MEAN)) / levels.new_tensor(STD)
    return normalised.permute(0, 3, 1, 2)
