"""The networks that `train` offers, by name."""

from pydantic import BaseModel, ConfigDict, Field

from figureground.core.errors import InputError, some_of
from figureground.data.preprocess import MAX_SIZE, Preprocess
from figureground.models.networks.base import Network
from figureground.models.networks.fused import Fused
from figureground.models.networks.mlp import MLP
from figureground.models.networks.pretrained import TimmNetwork, timm_config
from figureground.models.networks.quick import Quick
from figureground.models.networks.wide_resnet import WideResNet

__all__ = ["Architecture", "Network", "default_preprocess", "timm_name"]

OWN_NETWORKS = ("quick", "wrn-16-2", "wrn-28-2", "mlp")
SWIN_T = "swin_tiny_patch4_window7_224.ms_in1k"
DEFAULT_SIZE = 64


def timm_name(name: str) -> str | None:
    """The timm architecture behind a network's name; None for one of ours."""
    if name in OWN_NETWORKS:
        return None
    if name == "swin-t":
        return SWIN_T
    if name.startswith("timm:"):
        return name.removeprefix("timm:")
    raise InputError(
        f"There is no network {name!r}. Choose {some_of(OWN_NETWORKS)}, 'swin-t' or 'timm:NAME'."
    )


def default_preprocess(name: str, size: int | None) -> Preprocess:
    """How photographs reach this network: whole for ours, as in pretraining for timm's."""
    if (architecture := timm_name(name)) is None:
        return Preprocess(DEFAULT_SIZE if size is None else size)
    config = timm_config(architecture)
    return Preprocess(
        config.input_size[-1] if size is None else size,
        crop=min(config.crop_pct, 1.0),
        fit="both" if config.crop_mode == "squash" else "shorter",
        interpolation=config.interpolation,
    )


class Architecture(BaseModel):
    """All that is needed to build a network again."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    outputs: int = Field(ge=1)
    size: int = Field(ge=1, le=MAX_SIZE)
    grey: bool = False
    fused: bool = False
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)

    def with_own_normalisation(self) -> "Architecture":
        """The paper's networks take the data's normalisation; the others bring theirs."""
        if architecture := timm_name(self.name):
            config = timm_config(architecture)
            return self.model_copy(update={"mean": tuple(config.mean), "std": tuple(config.std)})
        if self.name == "quick":
            return self.model_copy(update={"mean": (0.5,) * 3, "std": (0.25,) * 3})
        return self

    def build(self, pretrained: bool = False) -> Network:
        """A new network, initialised from PyTorch's global random generator."""
        trunk = self._trunk(pretrained)
        return Fused(trunk, self.outputs) if self.fused else trunk

    def _trunk(self, pretrained: bool) -> Network:
        if architecture := timm_name(self.name):
            return TimmNetwork(architecture, self.outputs, pretrained)
        if self.name == "quick":
            return Quick(self.size, self.outputs)
        if self.name == "mlp":
            return MLP(self.size, 1 if self.grey else 3, self.outputs)
        return WideResNet(int(self.name.split("-")[1]), self.outputs)
