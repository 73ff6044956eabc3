"""`timm:NAME`, and the config that a live timm model carries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import nn

from figureground.core.errors import InputError, cause_of
from figureground.data.preprocess import Preprocess
from figureground.models.checkpoints import load_strictly, read_checkpoint, without_prefixes
from figureground.models.names import imagenet_info
from figureground.models.networks.pretrained import timm_config
from figureground.models.sources.source import DOWNLOAD_REMEDY, Source

TIMM_DEFAULT_CROP = 0.875
TUNED_SIZE_NOTE = (
    "The input size is that of timm's pretraining. If the model was fine-tuned at another, "
    "give --size and --crop."
)


def load_timm(name: str, weights: Path | None, size: int | None) -> Source:
    display = f"timm:{Path(name).name if name.startswith('local-dir:') else name}"
    options = _options_for(name, size, pretrained=weights is None)
    if weights is None:
        network = _create(name, pretrained=True, **options)
    else:
        state = read_checkpoint(weights)
        network = _create(name, **options)
        width = _head_width(network, without_prefixes(state, network))
        if width not in (None, network.num_classes):
            network = _create(name, num_classes=width, **options)
        load_strictly(network, state, weights, display)
    if not network.num_classes:
        raise InputError(
            f"{display} has no classifier head. Name a fine-tuned variant, or give --weights."
        )
    display = f"{display} ({weights.name})" if weights else display
    source = describe_timm(network.eval(), display, own_weights=weights is not None)
    if weights is not None and len(source.classes or ()) == network.num_classes:
        source.notes.append(
            "The checkpoint's head has the pretrained size, so unless --classes was given, "
            "its outputs were taken to be the pretrained classes."
        )
    return source


def describe_timm(network: nn.Module, name: str, own_weights: bool = False) -> Source:
    config: Any = network.pretrained_cfg
    source = Source(network, name, mean=config.get("mean"), std=config.get("std"))
    # A transformer built for another size keeps the config of the original.
    built_for = getattr(getattr(network, "patch_embed", None), "img_size", None)
    fixed = config.get("fixed_input_size") and isinstance(built_for, tuple | list)
    height, width = (fixed and built_for) or config["input_size"][-2:]
    crop, mode = config.get("crop_pct") or TIMM_DEFAULT_CROP, config.get("crop_mode")
    if height != width:
        raise InputError(f"{name} takes {height}×{width} images; only square ones are supported.")
    if crop > 1 or mode == "border":
        crop, mode = 1.0, "squash"
        source.notes.append("The model's config pads images; they were stretched to fit instead.")
    fit: Any = "both" if mode == "squash" else "shorter"
    source.preprocess = Preprocess(height, crop, fit, config.get("interpolation", "bicubic"))
    source.classes = _class_names(config)
    new_head = getattr(network, "num_classes", None) != config.get("num_classes")
    if (own_weights or new_head) and not fixed:
        source.notes.append(TUNED_SIZE_NOTE)
    return source


def _class_names(config: Mapping[str, Any]) -> list[str] | None:
    if names := config.get("label_names"):
        if isinstance(names, Mapping):
            return [names[key] for key in sorted(names, key=int)]
        return list(names)
    info = imagenet_info((config.get("num_classes") or 0) - (config.get("label_offset") or 0))
    return None if info is None else info.label_descriptions()


def _options_for(name: str, size: int | None, pretrained: bool) -> dict[str, Any]:
    if ":" in name:  # timm's own hf-hub: and local-dir: sources.
        return {}
    if "/" in name:
        remedy = name.removeprefix("timm/") if name.startswith("timm/") else f"hf-hub:{name}"
        raise InputError(f"'timm:{name}' is not a timm name. Write timm:{remedy}.")
    config = timm_config(name)
    if pretrained and not config.has_weights:
        raise InputError(f"timm has no pretrained weights for {name}. Give --weights FILE.")
    return {"img_size": size} if size is not None and config.fixed_input_size else {}


def _create(name: str, **options: Any) -> Any:
    import timm

    try:
        return timm.create_model(name, **options)
    except Exception as error:
        remedy = f"{DOWNLOAD_REMEDY} Offline, give a saved checkpoint with --weights FILE."
        if "img_size" in options:
            remedy += " The model may also not allow this --size."
        raise InputError(
            f"timm:{name} could not be loaded ({cause_of(error)}). {remedy}"
        ) from error


def _head_width(network: Any, state: Mapping[str, Any]) -> int | None:
    heads = network.pretrained_cfg.get("classifier") or ()
    keys = [f"{head}.weight" for head in ([heads] if isinstance(heads, str) else heads)]
    return next((len(state[key]) for key in keys if key in state), None)
