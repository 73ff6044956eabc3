"""What a loader knows about a model, before the user's options are applied."""

from dataclasses import dataclass, field

from torch import nn

from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Channels

DOWNLOAD_REMEDY = (
    "Check the name and the network connection; a private or gated model also needs "
    "`hf auth login`."
)


@dataclass
class Source:
    """None means that the model does not say."""

    network: nn.Module
    name: str
    preprocess: Preprocess | None = None
    mean: Channels | None = None
    std: Channels | None = None
    classes: list[str] | None = None
    """The config's names. They are dropped if the head has since been resized."""
    notes: list[str] = field(default_factory=list)
    bgr: bool = False
    live: bool = False


def unwrapped(network: nn.Module) -> nn.Module:
    """The module within `torch.compile` and data-parallel wrappers, which hide its layers."""
    if isinstance(network, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(network.module)
    compiled = dict(network.named_children()).get("_orig_mod")
    return network if compiled is None else unwrapped(compiled)
