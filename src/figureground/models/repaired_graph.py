"""Any network as plain data: a JSON list of PyTorch's own tensor operations, and its tensors.

Nothing here imports, evaluates or unpickles what it reads: a stored graph only does arithmetic.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor, fx, nn
from torch.export import ExportedProgram
from torch.export.graph_signature import OutputKind

ON_SIZES = ("add", "sub", "mul", "floordiv", "truediv", "mod", "neg", "getitem")
FACTORIES = {"arange", "empty", "eye", "full", "linspace", "ones", "scalar_tensor", "zeros"}
# The other private operations include some that skip their bounds checks.
PRIVATE = (
    "__and__", "__or__", "_native_", "_to_copy", "_transformer_", "_unsafe_view", "_upsample_",
    "_weight_norm",
)  # fmt: skip
REFUSED = {"backward", "from_file", "resize_", "resize_as_", "set_", "set_data"}
CHECKS = ("aten._assert", "aten.sym_constrain")
ENUMS = (torch.dtype, torch.layout, torch.memory_format)


class Step(BaseModel):
    operation: str
    args: list[Any]
    kwargs: dict[str, Any] = {}


class Program(BaseModel):
    """Values are numbered: the images, then `tensors`, then the result of each step."""

    tensors: list[str]
    trainable: list[str]
    steps: list[Step]
    outputs: list[int]


def _operation(name: str) -> Callable[..., Any]:
    if name in ON_SIZES:
        return getattr(operator, name)
    function, _, overload = name.removeprefix("aten.").partition(".")
    private = function.startswith("_") and not function.startswith(PRIVATE)
    if name.startswith("aten.") and not private and function not in REFUSED:
        found = getattr(getattr(torch.ops.aten, function, None), overload, None)
        # Those that save or print take no tensor.
        if isinstance(found, torch._ops.OpOverload) and (
            function in FACTORIES or any("Tensor" in str(a.type) for a in found._schema.arguments)
        ):
            return found
    raise ValueError(f"{name} is not a plain tensor operation")


def _encode(value: Any, numbers: Mapping[fx.Node, int]) -> Any:
    if isinstance(value, fx.Node):
        return {"value": numbers[value]}
    if isinstance(value, list | tuple):
        return [_encode(part, numbers) for part in value]
    if isinstance(value, torch.device):
        return {"device": "the images'"}
    if isinstance(value, ENUMS):
        return {"constant": str(value).removeprefix("torch.")}
    if isinstance(value, float):
        return {"float": repr(value)}  # JSON has no infinity
    if value is None or isinstance(value, int | str):
        return value
    raise ValueError(f"a {type(value).__name__} cannot be stored")


def _decode(argument: Any, values: Sequence[Any], device: torch.device) -> Any:
    match argument:
        case list():
            return [_decode(part, values, device) for part in argument]
        case {"value": int(number)}:
            return values[number]
        case {"device": _}:
            return device
        case {"float": str(text)}:
            return float(text)
        case {"constant": str(name)} if isinstance(vars(torch).get(name), ENUMS):
            return vars(torch)[name]
        case dict():
            raise ValueError(f"{argument} is not an argument")
    return argument


def _references(argument: Any) -> list[int]:
    if isinstance(argument, list):
        return [number for part in argument for number in _references(part)]
    return [argument["value"]] if isinstance(argument, dict) and "value" in argument else []


class Graph(nn.Module):
    """Runs a `Program` on a batch of any length. Its tensors keep the names that they had."""

    def __init__(self, program: Program, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.program = program
        for name in program.tensors:
            self._register(name, tensors[name].detach().clone(), name in program.trainable)
        for step in program.steps:
            _operation(step.operation)
        last_use = {
            number: place
            for place, step in enumerate(program.steps)
            for number in _references([step.args, list(step.kwargs.values())])
            if number not in program.outputs
        }
        self._spent: list[list[int]] = [[] for _ in program.steps]
        for number, place in last_use.items():
            self._spent[place].append(number)

    def _register(self, name: str, tensor: Tensor, trainable: bool) -> None:
        *path, leaf = name.split(".")
        owner: nn.Module = self
        for part in path:
            if part not in owner._modules:
                owner.add_module(part, nn.Module())
            owner = owner.get_submodule(part)
        if trainable:
            owner.register_parameter(leaf, nn.Parameter(tensor, requires_grad=False))
        else:
            owner.register_buffer(leaf, tensor)

    def forward(self, images: Tensor) -> list[Tensor]:
        own = dict(self.named_parameters()) | dict(self.named_buffers())
        values: list[Any] = [images, *(own[name] for name in self.program.tensors)]
        for step, spent in zip(self.program.steps, self._spent, strict=True):
            args = _decode(step.args, values, images.device)
            kwargs = {k: _decode(v, values, images.device) for k, v in step.kwargs.items()}
            values.append(_operation(step.operation)(*args, **kwargs))
            for number in spent:
                values[number] = None
        return [values[number] for number in self.program.outputs]


def graph_of(exported: ExportedProgram, rename: Callable[[str], str] = str) -> Graph:
    """A copy of a program with one input. Raises ValueError if it cannot be stored."""
    signature, known = exported.graph_signature, {**exported.state_dict, **exported.constants}
    if any(spec.kind != OutputKind.USER_OUTPUT for spec in signature.output_specs):
        raise ValueError("it changes its own state as it runs")
    inputs = zip(exported.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True)
    targets = {node: spec.target for node, spec in inputs}
    (images,) = (node for node, target in targets.items() if target is None)
    stored = {node: target for node, target in targets.items() if target is not None}
    numbers = {node: number for number, node in enumerate([images, *stored])}
    steps = []
    for node in exported.graph.nodes:
        if node.op in ("placeholder", "output") or str(node.target).startswith(CHECKS):
            continue
        builtin = getattr(node.target, "__module__", None) == "_operator"
        name = node.target.__name__ if builtin else str(node.target)
        if builtin and name not in ON_SIZES:  # Comparisons of sizes, which only checks read.
            continue
        kwargs = {key: _encode(value, numbers) for key, value in node.kwargs.items()}
        steps.append(Step(operation=name, args=_encode(node.args, numbers), kwargs=kwargs))
        numbers[node] = len(numbers)
    tensors: dict[str, Any] = {rename(target): known[target] for target in stored.values()}
    program = Program(
        tensors=[rename(target) for target in stored.values()],
        trainable=[rename(name) for name in signature.parameters],
        steps=steps,
        outputs=[numbers[node] for node in exported.graph.output_node().args[0]],
    )
    return Graph(program, tensors)
