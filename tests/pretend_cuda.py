"""A pytest plug-in under which CPU tensors keep a GPU's rules: `pytest -p pretend_cuda -m gpu`.

Tensors sent to "cuda" stay on the CPU, with a mark on their storage. Mixing them with unmarked
ones fails as it would on a card, and so does waiting for the host while a graph is recorded.
It says nothing of kernels, real graphs, compilation, memory or speed.
"""

import sys
from contextlib import nullcontext

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}
MAY_MIX = {"copy_", "__set__", "backward", "_has_compatible_shallow_copy_type", "__format__"}
MAY_MIX |= {"view_as", "expand_as", "reshape_as"}
WAITING = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "new_tensor"}
WAITING |= {"nonzero", "unique", "equal", "allclose", "bincount", "masked_select"}


def storage(tensor):
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    return tensor.untyped_storage()


def tensors_in(*values):
    return [each for each in tree_leaves(values) if isinstance(each, Tensor)]


def is_marked(tensor):
    return getattr(storage(tensor), "on_the_card", False)


def marked(result, mark=True):
    for tensor in tensors_in(result) if mark else ():
        storage(tensor).on_the_card = True
    return result


def names_cuda(device):
    return str(device).startswith("cuda")


def called_from(*functions):
    frame = sys._getframe()
    while (frame := frame.f_back) and frame.f_code.co_name not in functions:
        pass
    return frame is not None


class Card(TorchFunctionMode):
    recording = False

    def wait(self, what):
        # Fused optimisers group tensors in C++, which sees the real device.
        if self.recording and not called_from("_fused_adam", "_fused_sgd"):
            raise RuntimeError(f"{what} while a CUDA graph is being recorded")

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            return self.read(function, *args)
        if name in ("to", "cpu"):
            return self.move(function, kwargs, *args)
        if name == "cuda":
            return self.move(Tensor.to, {}, args[0], CUDA)
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        given = tensors_in(args, kwargs)
        on_card = [each for each in given if is_marked(each)]
        named = kwargs.get("device") is not None
        goes_there = names_cuda(kwargs["device"]) if named else bool(on_card)
        if goes_there and kwargs.get("generator") is not None:
            raise RuntimeError(f"{name} has a CPU's generator for a GPU's tensor")
        if named:
            if goes_there and name in ("tensor", "as_tensor") and not on_card:
                self.wait("a copy from the host")
            result = function(*args, **kwargs | ({"device": CPU} if goes_there else {}))
            shares_memory = name == "as_tensor" and goes_there != bool(on_card)
            return marked(result.clone() if shares_memory else result, goes_there)
        if not on_card or name in MAY_MIX:
            return function(*args, **kwargs)
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError("a GPU's tensor cannot become a NumPy array")
        if name in WAITING:
            self.wait(name)
        if name in ("__getitem__", "__setitem__"):
            self.check_index(*args)
        elif any(each.dim() and each.numel() and not is_marked(each) for each in given):
            raise RuntimeError(f"{name} mixes tensors of the GPU and the CPU")
        return marked(function(*args, **kwargs), not name.endswith("item__") or is_marked(args[0]))

    def read(self, getter, tensor):
        name = getter.__self__.__name__
        if name in PROPERTIES and is_marked(tensor):
            return PROPERTIES[name]
        # Autograd makes gradients out of sight. A module that is being moved moves its own.
        is_new = name == "grad" and is_marked(tensor) and not called_from("_apply")
        return marked(getter(tensor), is_new)

    def move(self, function, options, tensor, *args):
        target = options.get("device", args[0] if args else None)
        goes_there = is_marked(tensor) and function.__name__ != "cpu"
        if isinstance(target, Tensor):
            goes_there = is_marked(target)
        elif isinstance(target, str | torch.device) and (goes_there := names_cuda(target)):
            args, options = (
                (args, options | {"device": CPU})
                if "device" in options
                else ((CPU, *args[1:]), options)
            )
        result = function(tensor, *args, **options)
        if goes_there != is_marked(tensor):
            self.wait("a copy between devices")
            result = result.clone() if storage(result) is storage(tensor) else result
        return marked(result, goes_there)

    def check_index(self, tensor, index, values=None):
        indices = [each for each in tensors_in(index) if each.dim()]
        if not is_marked(tensor) and any(map(is_marked, indices)):
            raise RuntimeError("a CPU's tensor is indexed by a GPU's")
        if any(not is_marked(each) or each.dtype == torch.bool for each in indices):
            self.wait("indexing from the host, or by a mask")
        scattered = indices and isinstance(values, Tensor) and values.dim()
        if scattered and is_marked(values) != is_marked(tensor):
            raise RuntimeError("values of one device are put into a tensor of the other")


def pytest_configure():
    import timm  # noqa: F401 (what looks for a card on import must not find one)
    import torch._dynamo

    from figureground.training.graphs import EAGER_STEPS

    card, patch = Card(), pytest.MonkeyPatch()

    class Step:
        def __init__(self, update):
            self.update, self.calls = update, 0

        def __call__(self, batch):
            self.calls += 1
            with patch.context() as during:
                during.setattr(card, "recording", self.calls > EAGER_STEPS)
                return self.update(batch)

    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_capability": (9, 0),
        "mem_get_info": (2**34, 2**35),
        "device": nullcontext(),
        "get_rng_state": torch.zeros(1),
        "is_current_stream_capturing": False,
        **dict.fromkeys(("synchronize", "set_rng_state", "manual_seed_all")),
    }
    for name, answer in answers.items():
        patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    patch.setattr(torch.cuda, "default_generators", (torch.Generator(),))
    patch.setattr(
        torch.cuda, "set_sync_debug_mode", lambda mode: setattr(card, "recording", mode == "error")
    )
    check = "torch.optim.Optimizer._accelerator_graph_capture_health_check"
    patch.setattr(check, lambda _: None, raising=False)
    patch.setattr("figureground.training.trainer.GraphedStep", Step)
    patch.setattr("figureground.training.speed.has_compiler", lambda _: False)

    autocast, export = torch.autocast.__init__, torch.export.export

    def export_unwatched(*args, **kwargs):
        with patch.context() as during, torch.overrides._pop_mode_temporarily():
            during.setattr(torch.cuda, "is_available", lambda: False)
            return export(*args, **kwargs)

    patch.setattr(
        torch.autocast, "__init__", lambda own, device_type, *a, **k: autocast(own, "cpu", *a, **k)
    )
    patch.setattr(torch.export, "export", export_unwatched)
    card.__enter__()


def pytest_runtest_setup(item):
    if "compiled" in item.name:
        pytest.skip("needs a real CUDA device")
