"""A frozen timm network that turns images into pooled features."""

import copy
from typing import Self

import torch
from pydantic import BaseModel, ConfigDict, Field, field_validator
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, interpolate
from torch.nn.utils.fusion import fuse_conv_bn_eval

from figureground.core.errors import InputError, cause_of, some_of
from figureground.models.networks.pretrained import create_timm, timm_config
from figureground.models.networks.views import VIEWS


class Sight(BaseModel):
    """One view of the image, and the features that are read from it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    view: str = "original"
    draws: int = Field(default=0, ge=0)  # random versions of a training image; 0 is the fixed view
    layers: tuple[int, ...] = ()  # stages or blocks, as timm's `forward_intermediates` counts them
    grid: int = Field(default=1, ge=1)  # each of those maps is averaged over grid × grid cells
    final: bool = True  # the features that the backbone's own classifier reads

    @field_validator("view")
    @classmethod
    def _known(cls, view: str) -> str:
        if view not in VIEWS:
            raise ValueError(f"the views are {some_of(VIEWS, 20)}")
        return view


class Backbone(nn.Module):
    """Resizes images in [0, 1] to `size / crop`, keeps the central `size` and normalises them."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, crop: float, pretrained: bool) -> None:
        super().__init__()
        config = timm_config(name)
        resized = config.fixed_input_size and config.input_size[-1] != size
        options = {"img_size": size} if resized else {}
        self.name, self.size, self.side = name, size, round(size / crop)
        try:
            self.body = create_timm(name, pretrained, num_classes=0, **options)
        except Exception as error:  # each architecture has its own way to refuse a size
            if not resized:
                raise
            raise InputError(
                f"{name} could not be built for {size} pixels ({cause_of(error)}). "
                f"Its own input_size is {config.input_size[-1]}."
            ) from error
        for key in "mean", "std":
            values = torch.tensor(getattr(config, key)).view(-1, 1, 1)
            self.register_buffer(key, values, persistent=False)
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor, sight: Sight) -> Tensor:
        """Features of images that have been through the sight's view."""
        if images.ndim == 2:
            return images
        if images.ndim == 5:
            return torch.cat([self(version, sight) for version in images], 1)
        images = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        if images.shape[-2:] != (self.side, self.side):
            shrinking = images.shape[-1] > self.side
            images = interpolate(images, self.side, mode="bilinear", antialias=shrinking)
        kept = slice(start := (self.side - self.size) // 2, start + self.size)
        dtype = next(self.body.parameters()).dtype
        inputs = images[..., kept, kept].to(dtype).contiguous(memory_format=torch.channels_last)
        if not sight.layers:
            last, maps = self.body.forward_features(inputs), []
        elif sight.final:
            last, maps = self.body.forward_intermediates(inputs, list(sight.layers))
        else:
            early = {"stop_early": True, "intermediates_only": True}
            maps = self.body.forward_intermediates(inputs, list(sight.layers), **early)
        pooled = [adaptive_avg_pool2d(each, sight.grid).flatten(1) for each in maps]
        if sight.final or not sight.layers:
            pooled.append(self.body.forward_head(last, pre_logits=True))
        return torch.cat(pooled, 1)

    def trial(self, sight: Sight) -> Tensor:
        """The features of one fixed image."""
        image = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
        try:
            with torch.no_grad():
                return self(VIEWS[sight.view](image.to(self.mean.device), None), sight)
        except (RuntimeError, AssertionError, AttributeError, IndexError) as error:
            layers = f"layers {list(sight.layers)}" if sight.layers else "features"
            raise InputError(
                f"{self.name} gives no {layers} at {self.size} pixels ({cause_of(error)}). "
                "Change the setting input_size, or layers."
            ) from error

    def accelerated(self, sight: Sight, device: torch.device, bf16: bool) -> Self:
        """A copy for long passes: batch norm folded into the convolutions, and channels last."""
        twin = copy.deepcopy(self)
        expected = twin._fold_batch_norms(sight)
        # Folding is wrong where a convolution's output also takes a shortcut past its norm.
        if (twin.trial(sight) - expected).norm() > 1e-3 * expected.norm():
            twin = copy.deepcopy(self)
        twin.to(device).body.to(torch.bfloat16 if bf16 else torch.float32)
        for module in twin.modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)
        return twin

    def _fold_batch_norms(self, sight: Sight) -> Tensor:
        """Returns the trial features from before the change."""
        names = {module: name for name, module in self.named_modules()}
        calls: list[tuple[nn.Module, Tensor, Tensor]] = []
        hooks = [
            module.register_forward_hook(lambda part, args, out: calls.append((part, args[0], out)))
            for module in names
            if isinstance(module, nn.Conv2d | nn.BatchNorm2d)
        ]
        before = self.trial(sight)
        for hook in hooks:
            hook.remove()
        makers = {id(output): part for part, _, output in calls if isinstance(part, nn.Conv2d)}
        for norm, given, _ in calls:
            if isinstance(norm, nn.BatchNorm2d) and (conv := makers.get(id(given))):
                self.set_submodule(names[conv], fuse_conv_bn_eval(conv, norm))
                # timm's norms may carry their activation.
                self.set_submodule(names[norm], getattr(norm, "act", nn.Identity()))
        return before
