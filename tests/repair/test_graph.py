import pytest
import torch
from torch import nn

import figureground
from figureground.models.repaired_backbone import Tapped, freeze, layers_to_read
from figureground.models.repaired_graph import Graph, Program, Step


def timm_model(name, **options):
    import timm

    return timm.create_model(name, num_classes=5, **options)


def transformer():
    from transformers import ViTConfig, ViTForImageClassification

    shape = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    return ViTForImageClassification(
        ViTConfig(image_size=32, patch_size=8, num_hidden_layers=4, num_labels=5, **shape)
    )


class Awkward(nn.Module):
    """Tied weights, a bare constant, a new tensor, an infinity, a view and a softmax."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 3, 3, padding=1), nn.Conv2d(3, 3, 3, padding=1)
        self.second.weight = self.first.weight
        self.head, self.scale = nn.Linear(3 * 32 * 32, 5), torch.tensor(2.0)

    def forward(self, images):
        maps = self.second(self.first(images).relu_()) + torch.arange(32, device=images.device)
        logits = self.head(maps.view(maps.size(0), -1).clamp(max=float("inf")) / 32)
        return {"scores": (logits * self.scale).softmax(1)}


NETWORKS = {
    "resnet": lambda: timm_model("test_resnet"),
    "timm vit": lambda: timm_model("test_vit", img_size=32),
    "hugging face": transformer,
    "awkward": Awkward,
    "bfloat16": lambda: timm_model("test_resnet").bfloat16(),
}


@pytest.mark.parametrize("build", NETWORKS.values(), ids=NETWORKS)
def test_a_stored_graph_computes_what_the_network_does(build, device):
    torch.manual_seed(0)
    classifier = figureground.load_model(build(), size=32)
    layers = layers_to_read(classifier)
    graph, obstacle = freeze(classifier, layers)
    assert obstacle is None
    program = Program.model_validate_json(graph.program.model_dump_json())
    stored = Graph(program, graph.state_dict()).to(device)
    images = torch.rand(7, 3, 32, 32, device=device)
    with torch.no_grad():
        expected = Tapped(classifier.to(device), layers)(images)
        torch.testing.assert_close(stored(images), expected, atol=1e-4, rtol=1e-3)


def test_a_resnet_is_read_at_its_middle_stages():
    classifier = figureground.load_model(timm_model("resnet18"), size=32)
    assert layers_to_read(classifier) == ["layer2", "layer3", "fc:input"]


@pytest.mark.parametrize(
    "operation",
    [
        "aten.from_file.default",
        "aten.from_file.out",
        "aten.save.default",
        "aten._print.default",
        "aten._unsafe_index.Tensor",
        "aten.add.overloads",
        "prim.PythonOp.default",
        "os.path.exists",
        "attrgetter",
    ],
)
def test_only_tensor_arithmetic_is_accepted(operation):
    steps = [Step(operation=operation, args=[{"value": 0}])]
    with pytest.raises(ValueError, match="not a plain tensor operation"):
        Graph(Program(tensors=[], trainable=[], steps=steps, outputs=[1]), {})


def test_a_constant_cannot_name_a_function():
    steps = [Step(operation="aten.to.dtype", args=[{"value": 0}, {"constant": "load"}])]
    graph = Graph(Program(tensors=[], trainable=[], steps=steps, outputs=[1]), {})
    with pytest.raises(ValueError, match="not an argument"):
        graph(torch.zeros(1))
