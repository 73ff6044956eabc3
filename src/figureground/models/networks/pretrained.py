"""Any timm architecture, with a new head. timm is imported only when one is asked for."""

import difflib
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import interpolate

from figureground.core.errors import InputError, cause_of, some_of
from figureground.models.networks.base import Network


def timm_config(name: str) -> Any:
    """The input size, crop and normalisation of timm's weights of this name. No download."""
    import timm

    try:
        config = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None:
        close = difflib.get_close_matches(name, timm.list_models() + timm.list_pretrained(), n=3)
        hint = f"Did you mean {some_of(close)}? " if close else ""
        raise InputError(
            f"timm has no model {name!r}. {hint}Give a name from timm.list_models(), as in "
            "timm:resnet18.a1_in1k."
        )
    return config


def create_timm(name: str, pretrained: bool, **options: Any) -> Any:
    import timm

    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:  # the hub's clients raise many unrelated types
        if not pretrained:
            raise
        cause = cause_of(error)
        raise InputError(
            f"The pretrained weights of {name} could not be fetched ({cause}). "
            "Check the connection, or start from random weights with --no-pretrained."
        ) from error


class TimmNetwork(Network):
    def __init__(self, name: str, outputs: int, pretrained: bool) -> None:
        super().__init__()
        config = timm_config(name)
        self.fixed_size = tuple(config.input_size[1:]) if config.fixed_input_size else None
        self.body = create_timm(name, pretrained, num_classes=outputs)

    @property
    def head(self) -> nn.Module:  # type: ignore[override]
        head = self.body.get_classifier()
        return head[0] if isinstance(head, tuple) else head  # distilled models have two

    def _enlarged(self, images: Tensor) -> Tensor:
        if self.fixed_size in (None, images.shape[2:]):
            return images
        return interpolate(images, self.fixed_size, mode="bilinear")

    def features(self, images: Tensor) -> Tensor:
        maps = self.body.forward_features(self._enlarged(images))
        return self.body.forward_head(maps, pre_logits=True)

    def forward(self, images: Tensor) -> Tensor:
        return self.body(self._enlarged(images))
