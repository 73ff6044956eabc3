"""`FILE.onnx`, run by ONNX Runtime on the CPU."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from figureground.core.errors import InputError, cause_of
from figureground.core.extras import import_extra
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier
from figureground.models.exported import KEY, Description
from figureground.models.sources.source import Source

PRECISIONS = {"tensor(float)": "float32", "tensor(float16)": "float16", "tensor(double)": "float64"}
FATAL_ONLY = 4


def open_session(model: Path | bytes) -> Any:
    runtime = import_extra("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = FATAL_ONLY
    # Idle threads that spin would take the cores from the image edits between batches.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return runtime.InferenceSession(model, options, ["CPUExecutionProvider"])


class OnnxNetwork(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        if not path.is_file():
            raise InputError(f"The model file {path} does not exist.")
        try:
            self.session = open_session(path)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{path} could not be read as ONNX ({cause_of(error)}). Export it again."
            ) from error
        inputs = self.session.get_inputs()
        shape = [side if isinstance(side, int) else None for x in inputs for side in x.shape]
        takes_images = len(inputs) == 1 and len(shape) == 4 and shape[1] in (3, None)
        if not takes_images or inputs[0].type not in PRECISIONS or shape[2] != shape[3]:
            found = ", ".join(f"{x.type} of shape {x.shape}" for x in inputs)
            raise InputError(
                f"{path} takes {found}. Export it with one input: square float images, N×3×H×W."
            )
        self.input, self.batch, self.size = inputs[0], shape[0], shape[2]
        self.outputs = [x.name for x in self.session.get_outputs() if x.type.startswith("tensor")]
        digest = hashlib.sha256(path.read_bytes())
        if (external := path.with_name(f"{path.name}.data")).is_file():
            with external.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.sha256 = digest.hexdigest()

    def get_extra_state(self) -> str:
        """Stands in the state dict for the weights."""
        return self.sha256

    def forward(self, images: Tensor) -> Tensor | dict[str, Tensor]:
        pixels = images.detach().cpu().numpy().astype(PRECISIONS[self.input.type], copy=False)
        step = self.batch or len(pixels)
        if spare := -len(pixels) % step:
            pixels = np.concatenate([pixels, pixels[-1:].repeat(spare, axis=0)])
        chunks = [
            self.session.run(self.outputs, {self.input.name: pixels[start : start + step]})
            for start in range(0, len(pixels), step)
        ]
        outputs = {}
        for name, parts in zip(self.outputs, zip(*chunks, strict=True), strict=True):
            # A squeeze() in the graph may have dropped a batch of one.
            rows = np.stack(parts) if step == 1 and parts[0].ndim < 2 else np.concatenate(parts)
            outputs[name] = torch.from_numpy(rows[: len(rows) - spare]).to(images.device)
        return outputs if len(outputs) > 1 else outputs[self.outputs[0]]


def load_onnx(path: Path, size: int | None, normalise: bool = False) -> Source | Classifier:
    """`normalise` says that the user gave a mean or a standard deviation."""
    network = OnnxNetwork(path).eval()
    if network.size is not None and size not in (None, network.size):
        raise InputError(f"{path} takes images of {network.size} pixels only. Leave out --size.")
    stored = network.session.get_modelmeta().custom_metadata_map.get(KEY)
    if stored is None:
        framing = None if network.size is None else Preprocess(network.size)
        return Source(network, path.name, framing)
    if normalise:
        raise InputError(f"{path} normalises its input itself. Leave out --mean and --std.")
    described = Description.read(stored, str(path))
    fixed = (
        []
        if described.context is None
        else [f"Its context dial is fixed at {described.context:g}."]
    )
    return Classifier(
        network,
        name=path.name,
        preprocess=described.preprocess,
        classes=described.classes,
        usual_backgrounds=described.usual_backgrounds,
        notes=fixed,
    )
