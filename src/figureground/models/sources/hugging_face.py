"""`hf:NAME`, local Hugging Face folders, and the config that a live such model carries."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from figureground.core.errors import InputError, cause_of, some_of
from figureground.core.extras import import_extra
from figureground.data.preprocess import Preprocess
from figureground.models.sources.processors import measure_framing, measure_normalisation
from figureground.models.sources.source import DOWNLOAD_REMEDY, Source


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """Its warnings are either raised here as errors, or of no concern to an audit."""
    transformers = import_extra("transformers", "hf")
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)


def load_hugging_face(location: str, needs_processor: bool) -> Source:
    folder = Path(location).expanduser()
    is_local = folder.is_dir()
    name = folder.resolve().name if is_local else f"hf:{location}"
    location = str(folder) if is_local else location
    with quiet_transformers() as transformers:
        try:
            network, loading = transformers.AutoModelForImageClassification.from_pretrained(
                location, trust_remote_code=False, output_loading_info=True
            )
        except Exception as error:
            raise _not_loaded(name, error, is_local) from error
        if missing := sorted(loading["missing_keys"]):
            raise InputError(
                f"{name} has no weights for {some_of(missing)}, so it is not a trained image "
                "classifier. Name a checkpoint that was fine-tuned for classification."
            )
        source = _named(network, name)
        try:
            processor = transformers.AutoImageProcessor.from_pretrained(
                location, trust_remote_code=False
            )
            _follow(processor, source)
        except Exception as error:
            if needs_processor:
                raise InputError(
                    f"The image processor of {name} is missing or cannot be followed "
                    f"({cause_of(error)}). Save it beside the model with save_pretrained, "
                    "or give --size, --mean and --std."
                ) from error
    network.register_forward_pre_hook(_allow_any_size, with_kwargs=True)
    return source


def describe_hugging_face(network: Any, name: str) -> Source:
    """A live model has no processor, but the one it was published with may be on this machine."""
    source = _named(network, name)
    if network.name_or_path:
        with quiet_transformers() as transformers:
            try:
                processor = transformers.AutoImageProcessor.from_pretrained(
                    network.name_or_path, trust_remote_code=False, local_files_only=True
                )
                _follow(processor, source)
            except (OSError, ValueError):
                source.notes.append("The model's image processor was not found or not followed.")
    return source


def _named(network: Any, name: str) -> Source:
    labels = network.config.id2label or {}
    names = [str(labels[index]) for index in sorted(labels)]
    named = not all(re.fullmatch(r"LABEL_\d+", label) for label in names)
    size = getattr(network.config, "image_size", None)
    preprocess = Preprocess(size) if isinstance(size, int) else None
    return Source(network, name, preprocess, classes=names if named else None)


def _follow(processor: Any, source: Source) -> None:
    source.mean, source.std, source.bgr = measure_normalisation(processor)
    source.preprocess = measure_framing(processor, source.mean, source.std, source.bgr)


def _allow_any_size(network: Any, args: Any, kwargs: Any) -> Any:
    resized = args and args[0].shape[-1] != getattr(network.config, "image_size", None)
    if resized and "interpolate_pos_encoding" in inspect.signature(network.forward).parameters:
        kwargs = {"interpolate_pos_encoding": True, **kwargs}
    return args, kwargs


def _not_loaded(name: str, error: Exception, is_local: bool) -> InputError:
    if "trust_remote_code" in str(error):
        return InputError(
            f"{name} needs its own code to load, which is never run. If you trust it, "
            "load it in a function of yours and name that as FILE.py:FUNCTION."
        )
    remedy = "It must be an image classifier, written by save_pretrained."
    if isinstance(error, OSError) and not is_local:
        remedy = f"{DOWNLOAD_REMEDY} Offline, name a folder that holds the model."
    return InputError(f"{name} could not be loaded ({cause_of(error)}). {remedy}")
