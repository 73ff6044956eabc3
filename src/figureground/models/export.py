"""A classifier as one file, `.onnx` or `.pt2`, that runs without figureground."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.export import Dim, ExportedProgram

from figureground.core.errors import InputError, cause_of
from figureground.core.extras import import_extra
from figureground.models.borrowing import precision_of
from figureground.models.classifier import Classifier, evaluating
from figureground.models.exported import KEY, Description
from figureground.models.sources.onnx_files import open_session
from figureground.models.tracing import quietly

TRACED_BATCH, CHECKED_BATCHES = 2, (1, 5)
TOLERANCE, HALF_PRECISION_TOLERANCE = 1e-3, 3e-2  # shares of the largest logit
LARGEST_ONNX = 2**31  # bytes, Protocol Buffers' limit
ORIGINS = ("stack_trace", "nn_module_stack", "source_fn_stack", "from_node")

Runner = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Format:
    write: Callable[[ExportedProgram, str], bytes]
    load: Callable[[bytes], Runner]
    stored: Callable[[Path], str]  # a file's description, read without running anything in it
    needs: tuple[str, ...] = ()
    largest: float = float("inf")


def _write_pt2(program: ExportedProgram, description: str) -> bytes:
    program.example_inputs = None
    file = io.BytesIO()
    torch.export.save(program, file, extra_files={KEY: description})
    return file.getvalue()


def _stored_in_pt2(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        return archive.read(next(n for n in archive.namelist() if n.endswith(KEY))).decode()


def _drop_annotations(message: Any) -> None:
    """The exporter notes on every part of the graph where in the source it came from."""
    for field, value in message.ListFields():
        if field.name in ("metadata_props", "doc_string"):
            message.ClearField(field.name)
        elif field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                _drop_annotations(part)


def _write_onnx(program: ExportedProgram, description: str) -> bytes:
    names: dict[str, Any] = {"input_names": ["images"], "output_names": ["logits"]}
    converted = torch.onnx.export(program, dynamic_shapes=({0: "batch"},), verbose=False, **names)
    assert converted is not None
    model = converted.model_proto
    _drop_annotations(model)
    model.metadata_props.add(key=KEY, value=description)
    return model.SerializeToString()


def _load_onnx(content: bytes) -> Runner:
    session = open_session(content)
    return lambda images: torch.from_numpy(session.run(None, {"images": images.numpy()})[0])


FORMATS = {
    ".onnx": Format(
        _write_onnx,
        _load_onnx,
        lambda path: open_session(path).get_modelmeta().custom_metadata_map[KEY],
        needs=("onnx", "onnxscript", "onnxruntime"),
        largest=LARGEST_ONNX,
    ),
    ".pt2": Format(
        _write_pt2, lambda content: torch.export.load(io.BytesIO(content)).module(), _stored_in_pt2
    ),
}


def format_of(path: Path) -> Format:
    if (found := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"--out must name a file that ends in .onnx or .pt2, not {path}.")
    for module in found.needs:
        import_extra(module, "onnx")
    return found


def _trace(classifier: Classifier) -> ExportedProgram:
    example = (classifier.trial_images(TRACED_BATCH),)
    program = torch.export.export(classifier, example, dynamic_shapes=({0: Dim("batch")},))
    for part in program.graph_module.modules():
        for node in part.graph.nodes if isinstance(part, torch.fx.GraphModule) else ():
            node.meta = {key: value for key, value in node.meta.items() if key not in ORIGINS}
    return program


def _largest_gap(classifier: Classifier, found: list[Tensor], expected: list[Tensor]) -> float:
    ours, theirs = torch.cat(expected), torch.cat(found)
    gap = float((ours - theirs).abs().max()) if ours.shape == theirs.shape else float("inf")
    half = precision_of(classifier.network).itemsize < 4
    allowed = (HALF_PRECISION_TOLERANCE if half else TOLERANCE) * max(float(ours.abs().max()), 0.01)
    if not gap <= allowed:
        raise InputError(
            f"The exported {classifier.name} gives logits up to {gap:.3g} away from the model's, "
            "so nothing was written. Its forward pass must not be random in eval mode, keep state "
            "or depend on the batch size. If it does none of these, try the other format."
        )
    return gap


def serialise(
    classifier: Classifier, form: Format, description: Description
) -> tuple[bytes, float]:
    """The file's contents, and how far at most its logits are from the model's on trial images."""
    if sum(weight.nbytes for weight in classifier.parameters()) >= form.largest:
        raise InputError(f"{classifier.name} is over the 2 GB of one ONNX file. Export it to .pt2.")
    plain = classifier.altered(classifier.preprocess)
    plain.channels_last = False  # The layout is the runtime's to choose.
    with evaluating(plain, torch.device("cpu")):
        trials = [plain.trial_images(count).flip(3) for count in CHECKED_BATCHES]
        expected = [plain(images) for images in trials]
        try:
            with quietly():
                content = form.write(_trace(plain), description.model_dump_json())
                found = list(map(form.load(content), trials))
        except Exception as error:
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            raise InputError(
                f"{classifier.name} could not be exported ({cause_of(cause)}). It must be an "
                "ordinary module, not TorchScript, that torch.export can trace for any batch size, "
                "without branching on its tensors' values. ONNX also needs float32 weights; if it "
                "failed, .pt2 may still work."
            ) from error
    return content, _largest_gap(classifier, found, expected)
