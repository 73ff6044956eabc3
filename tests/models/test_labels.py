from pathlib import Path

import pytest
from timm.data import ImageNetInfo
from torch import nn
from torchvision.datasets.folder import find_classes
from torchvision.models import ResNet18_Weights

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier
from figureground.models.labels import match_labels


def model(classes):
    names = None if isinstance(classes, int) else classes
    network = nn.Sequential(nn.Flatten(), nn.Linear(192, len(names) if names else classes))
    return Classifier(network, name="net", preprocess=Preprocess(8), classes=names)


@pytest.fixture(scope="module", params=["timm", "torchvision", "ids"])
def imagenet(request):
    spellings = {
        "timm": ImageNetInfo().label_descriptions(),
        "torchvision": ResNet18_Weights.DEFAULT.meta["categories"],
        "ids": ImageNetInfo().label_names(),
    }
    return model(spellings[request.param])


def test_names_match_whatever_their_order_case_and_spacing():
    classifier = model(["sea lion", "Dog, hound", "cat", "Cat"])
    match = match_labels(["Cat", "HOUND", "Sea_Lion", "cat"], classifier)
    assert match.outputs == [[3], [1], [0], [2]]
    assert "by name" in match.how


def test_imagenet_models_know_names_synonyms_and_ids(imagenet):
    labels = ["n01440764", "Tinca_tinca", "flamingo", "n02085620-Chihuahua", "n02012849"]
    assert match_labels(labels, imagenet).outputs == [[0], [0], [130], [151], [134]]


def test_crane_is_ambiguous(imagenet):
    with pytest.raises(InputError, match=r"'crane' could be output 134 .* or 517"):
        match_labels(["crane"], imagenet)


def test_the_example_class_map(imagenet):
    labels = ["crayfish", "crocodile", "elephant", "emu", "flamingo", "kangaroo"]
    path = Path(__file__).parents[2] / "examples" / "caltech-animals.csv"
    expected = [[122, 123, 124], [49, 50], [101, 385, 386], [9], [130], [104]]
    assert match_labels(labels, imagenet, path).outputs == expected


def test_equal_counts_never_stand_in_for_names():
    with pytest.raises(InputError, match=r"'dogs' is not among.*did you mean 0 \(dog\)"):
        match_labels(["cat", "dogs"], model(["dog", "cat"]))


def test_unnamed_outputs_take_image_folder_order(tmp_path):
    labels = [str(number) for number in range(12)]
    for label in labels:
        (tmp_path / label).mkdir()
    _, expected = find_classes(tmp_path)
    match = match_labels(labels, model(12))
    assert match.outputs == [[expected[label]] for label in labels]
    assert "label 10 is output 2" in match.how
    assert match_labels(labels, model(12), numbered=True).outputs == [[i] for i in range(12)]


def test_unused_labels_need_no_match():
    labels = ["a", "empty", "z"]
    assert match_labels(labels, model(["z", "a"]), used=[0, 2]).outputs == [[1], [], [0]]
    assert match_labels(labels, model(3), used=[0, 2]).outputs == [[0], [1], [2]]
    assert match_labels(labels, model(2), used=[0, 2]).outputs == [[0], [], [1]]
    with pytest.raises(InputError, match=r"2 outputs.*3 labels.*--classes"):
        match_labels(labels, model(2))


def test_a_class_map_covers_what_names_do_not(tmp_path):
    path = tmp_path / "map.csv"
    path.write_text("Label;Output\nPet;cat\npet;0\nbird;owl\n")
    match = match_labels(["owl", "pet"], model(["dog", "cat", "owl"]), path)
    assert match.outputs == [[2], [0, 1]]
    assert "'bird', which the data does not have" in match.how


def test_text_means_a_name_where_classes_are_called_by_numbers():
    match = match_labels(["a", "b"], model(["1", "10", "2"]), {"a": "1", "b": [1, 2]})
    assert match.outputs == [[0], [1, 2]]


@pytest.mark.parametrize(
    ("classes", "rows", "message"),
    [
        (["dog", "cat"], "a,2", "line 2: no output 2"),
        (["dog", "cat"], "a,0\nb,kat\n", "line 3: 'kat' is not among"),
        (["dog", "cat"], "a,-1", "'-1' is not among"),
        (["1", "0"], "a,-1", "'-1' is not among"),
        (2, "a,dog", "no class names"),
        (2, "a,0", "the class map lacks 'b'"),
    ],
)
def test_a_faulty_class_map_is_explained(tmp_path, classes, rows, message):
    (tmp_path / "map.csv").write_text(f"label,output\n{rows}")
    with pytest.raises(InputError, match=message):
        match_labels(["a", "b"], model(classes), tmp_path / "map.csv")


def test_a_minus_sign_is_not_a_space():
    assert match_labels(["+1", "-1"], model(["-1", "+1", "1"])).outputs == [[1], [0]]
    with pytest.raises(InputError, match="'-1' is not among"):
        match_labels(["-1"], model(["0", "1"]))


def test_bare_numbers_are_not_taken_for_a_named_models_outputs():
    with pytest.raises(InputError, match=r"give it a \.classes list"):
        match_labels(["0", "1"], model(["cat", "dog"]), numbered=True)
