"""Each verb through the command and through Python, on a job and on one ten times its size.

    python bench/verbs.py [--only fix train]

The networks are small, so that they hide little of the verb's own cost. Every cache starts empty.
"""

import argparse
import os
import tempfile
from pathlib import Path

import command
from photographs import write_photographs
from row import Row, apart, clock, main

SMALL_MODEL = f"{Path(__file__).with_name('small_models.py')}:six_classes"
MOST_TIMES = 11


def photographs(options, count):
    return write_photographs(options.data, options.scratch / f"{count}", count, (160, 120))


def jobs(options, times):
    """By verb: the amount of work, the arguments and the settings."""
    data, few = photographs(options, 400 * times), photographs(options, 12 * times)
    many, device = f"{400 * times:,} photographs", {"device": options.device}
    return {
        "audit": (many, [SMALL_MODEL, data], {"size": 64} | device),
        "fix": (many, [SMALL_MODEL, data], {"size": 64, "views": 3200 * times} | device),
        "train": (many, [data], {"method": "fusion", "steps": 100 * times} | device),
        "masks": (f"{12 * times} photographs", [few / "images"], device),
        "make": (f"{30 * times} objects a class", ["scene-object"], {"per_class": 30 * times}),
    }


def in_python(verb, arguments, settings):
    import figureground

    function = getattr(figureground, verb)  # imports PyTorch, as a program has done already
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FIGUREGROUND_CACHE"] = f"{folder}/cache"
        start = clock()
        function(*arguments, **settings, out=Path(folder, out_of(verb)))
        return clock() - start


def as_command(verb, arguments, settings):
    flags = [word for name, x in settings.items() for word in (f"--{name.replace('_', '-')}", x)]
    with tempfile.TemporaryDirectory() as folder:
        words = verb, *arguments, *flags, "--out", Path(folder, out_of(verb))
        return command.run(*words, environment={"FIGUREGROUND_CACHE": f"{folder}/cache"})


def out_of(verb):
    return "model.onnx" if verb == "export" else "out"


def rows(options):
    sizes = jobs(options, 1), jobs(options, 10)
    for verb in filter(options.only.__contains__, sizes[0]):
        (amount, *small), (_, *large) = (each[verb] for each in sizes)
        before, after = (as_command(verb, *job) for job in (small, large))
        first, second = (apart(in_python, verb, *job)[0] for job in (small, large))
        note = f"in Python, {second:.1f} s against {first:.1f} s; peak from {before.peak:.2f}"
        met = after.seconds <= MOST_TIMES * before.seconds and second <= MOST_TIMES * first
        work = f"`{verb}` of ten times {amount}"
        yield Row(work, after.seconds, before.seconds, "s", None, after.peak, note, met=met)
    alone = {
        "export": ("`export` of ResNet-50 to ONNX", ["timm:resnet50.a1_in1k"], {}),
        "demo": ("`demo`", [], {"device": options.device}),
    }
    for verb in filter(options.only.__contains__, alone):
        work, *job = alone[verb]
        whole, note = as_command(verb, *job), f"in Python, {apart(in_python, verb, *job)[0]:.1f} s"
        yield Row(work, whole.seconds, None, "s", None, whole.peak, note)


if __name__ == "__main__":
    verbs = "audit", "fix", "train", "masks", "make", "export", "demo"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=verbs, default=verbs)
    main(rows, parser)
