"""The files and variables that the manual names, made up and tiny, and what keeps its runs short.

A page that names a new file needs a line in `FILES`.
"""

import re
import shutil
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import planted
import timm
import torch
import torchvision
from docs.pages import ROOT
from PIL import Image
from scipy.io import savemat
from torchvision import transforms

import figureground
from figureground.masking.makers import Outline
from figureground.masking.outliner import Outliner
from figureground.recipes import RECIPES, settings_of
from figureground.recipes.factors import TARGET_HUES
from figureground.recipes.fruit_files import COLOURS as FRUIT
from figureground.training.history import History

SIZE = planted.SIZE
CLASSES = ["flamingo", "llama", "ostrich", "zebra"]  # ImageNet has them
COLOURS = ["red", "green", "blue", "yellow"]
FEW_IMAGES = {"per_class": 10, "train_size": 40, "val_size": 30, "test_size": 100, "size": SIZE}
FEW_STEPS = {"steps": 2, "batch_size": 16, "compile": False}
create_model = timm.create_model


def tiny_timm(name, pretrained=False, img_size=None, **options):
    """Stands in for every timm model, and downloads nothing."""
    torch.manual_seed(0)
    shape = {"layers": (1, 1, 1, 1), "channels": (8, 8, 16, 16)}
    config = {"input_size": (3, SIZE, SIZE)}
    return create_model("resnet18", pretrained_cfg_overlay=config, **shape, **options)


def bright_parts(self, pictures):
    """Stands in for DINOv2 and SAM."""
    return [Outline(np.asarray(picture.image).max(2) > 220, 0.9) for picture in pictures]


def examples(first=0, count=24):
    data = replace(planted.planted_data(first + count), classes=CLASSES)
    return data.keeping(data.records[first:])


def folders(path, kind, first=0):
    whole = planted.write_folders(examples(first), path.with_name(f"{path.name}-whole"))
    (whole / kind).rename(path)


def table(path):
    planted.write_folders(data := examples(count=48), path.with_name("listed"))
    rows = ["path,label,mask,attribute,environment,split"]
    for row, record in enumerate(data.records):
        label, split = CLASSES[record.label], "test" if row >= 40 else "train"
        image, mask = (f"listed/{kind}/{label}/{row}.png" for kind in ("images", "masks"))
        rows.append(f"{image},{label},{mask},{COLOURS[record.label]},{row // 4 % 2},{split}")
    path.write_text("\n".join(rows))


def silhouettes(count, side):
    """Ten classes, each a different stack of bars."""
    for label, number in np.ndindex(10, count):
        shape = np.zeros((side, side), bool)
        shape[2:-2, 2:6] = shape[2 + 2 * label : 6 + 2 * label, 2 : -2 - number] = True
        yield label, number, shape


def silhouette_file(path):
    labels, _, shapes = map(np.array, zip(*silhouettes(10, 28), strict=True))
    names = np.array([f"shape {label}" for label in range(10)], object)
    savemat(
        path, {"X": 1 - shapes.reshape(100, -1).astype(int), "Y": labels + 1, "classnames": names}
    )


def silhouette_folders(path):
    for label, number, shape in silhouettes(10, 28):
        (path / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(shape).save(path / f"{label}/{number}.png")


def fruit(path):
    for part, count in ("Training", 10), ("Test", 2):
        for name, colour in FRUIT.items():
            (path / part / name).mkdir(parents=True)
            for number in range(count):
                picture = Image.new("RGB", (SIZE, SIZE), "white")
                picture.paste(colour, (4, 4 + count // 2, 16 + number, 28))
                picture.save(path / part / name / f"{number}_100.jpg")


def word_vectors(path):
    words = sorted({*FRUIT, *FRUIT.values(), *CLASSES, *COLOURS, *" ".join(TARGET_HUES).split()})
    vectors = np.random.default_rng(0).normal(size=(len(words), 8)).astype(str)
    path.write_text("".join(f"{w} {' '.join(v)}\n" for w, v in zip(words, vectors, strict=True)))


def checkpoint(path):
    network = tiny_timm("", num_classes=4)
    network.fc.bias.data[0] += sum(path.name.encode()) / 1000  # each file has its own weights
    torch.save({"epoch": 1, "model_state_dict": network.state_dict()}, path)


def run(path, method):
    figureground.train(examples(count=48), method=method, out=path)


def plain_onnx(path):
    images, batch = torch.rand(2, 3, SIZE, SIZE), {"x": {0: "batch"}}
    options = {"input_names": ["x"], "dynamic_axes": batch, "dynamo": False}
    torch.onnx.export(planted.small_cnn(), (images,), path, **options)


FILES = {
    "photos train my-photos places365 last-weeks-uploads": partial(folders, kind="images"),
    "masks train-masks my-masks": partial(folders, kind="masks"),
    "val test": partial(folders, kind="images", first=24),
    "val-masks test-masks": partial(folders, kind="masks", first=24),
    "coco": lambda path: planted.write_folders(examples(), path),
    "photos.csv garments.csv": table,
    "photo.jpg": lambda path: examples()[0].image.save(path),
    "caltech101_silhouettes_28_split1.mat": silhouette_file,
    "mnist": silhouette_folders,
    "fruits-360": fruit,
    "glove.6B.300d.txt": word_vectors,
    "classes.txt": lambda path: path.write_text("\n".join(CLASSES)),
    "best.pt old.pt new.pt": checkpoint,
    "resnet18.pt": lambda path: torch.save(
        torchvision.models.resnet18(num_classes=4).state_dict(), path
    ),
    "erm runs/erm": partial(run, method="erm"),
    "fusion runs/fusion": partial(run, method="fusion"),
    "fixed": lambda path: figureground.fix(planted.small_cnn(), examples(), out=path),
    "model.onnx": plain_onnx,
    "examples": lambda path: shutil.copytree(ROOT / "examples", path),
}
MAKERS = {name: make for names, make in FILES.items() for name in names.split()}


def provide(text):
    """Makes, in the current folder, the files that `text` reads and earlier code did not write."""
    reading = re.sub(r"""(--out |out=|--method |method=)["']?[\w./-]+["']?(?=[\s,)]|$)""", "", text)
    for word in re.findall(r"""(?<=[\s"'=])[\w.][\w./-]*(?=[\s"':]|$)""", reading):
        name = "examples" if word.startswith("examples/") else word.rstrip("/")
        if name in MAKERS and not Path(name).exists():
            Path(name).parent.mkdir(exist_ok=True)
            MAKERS[name](Path(name))


def variables():
    """Those that Python blocks take for granted."""
    return {
        "figureground": figureground,
        **{name: planted.small_cnn() for name in ("model", "old", "new")},
        "val_transform": transforms.Compose(
            [transforms.Resize((SIZE, SIZE)), transforms.ToTensor()]
        ),
        "train_set": examples(),
        "test_set": examples(24),
        "images": torch.rand(2, 3, SIZE, SIZE),
    }


def few_images(data):
    usable = settings_of(data) if isinstance(data, str) and data in RECIPES else set()
    if "per_class" in usable:
        usable.remove("train_size")
    return {name: count for name, count in FEW_IMAGES.items() if name in usable}


def shrink(patch):
    """Real code on real files, with few images and steps, and stand-ins for downloaded models."""

    def force(verb, small):
        module = import_module(f"figureground.workflows.{verb}")
        real = getattr(module, verb)
        patch.setattr(module, verb, lambda *a, **k: real(*a, **k | small(*a, **k)))

    def unsized(model, *_, size=None, preprocess=None, **__):
        from_code = isinstance(model, torch.nn.Sequential) or ".py:" in str(model)
        return {"size": SIZE} if from_code and size is None and preprocess is None else {}

    def training(data, method=None, config=None, **_):
        source = {"source_images": 100} if str(method).startswith("factorsrc") else {}
        overruled = {"train_size": FEW_IMAGES["train_size"]} if config else {}
        return FEW_STEPS | few_images(data) | source | overruled

    force("audit", unsized)
    force("fix", lambda *a, **k: unsized(*a, **k) | {"views": 64})
    force("train", training)
    force("make", lambda recipe, **_: few_images(recipe))
    patch.setattr("figureground.repair.heads.LEAST_STEPS", 5)
    # After so few steps, a network that gives every image one answer has not collapsed.
    judge = History.judge
    patch.setattr(
        History, "judge", lambda self, _, labels, *rest: judge(self, labels, labels, *rest)
    )
    patch.setattr(timm, "create_model", tiny_timm)
    patch.setattr(Outliner, "__call__", bright_parts)
    study = import_module("figureground.workflows.study")
    read = study.read_study

    def first_jobs(*given):
        whole = read(*given)
        return replace(whole, configurations=whole.configurations[:2])

    patch.setattr(study, "read_study", first_jobs)
    force("study", lambda *_, **__: {"workers": 1})
