"""Peak memory of a study's `layers` measure on WRN-16-2 at the paper's 1,000 backgrounds.

One centre a background is all that is kept, so neither the objects on each background nor the
number of swaps adds to the peak, and the probe's images are read from disk in blocks. By default
those three are cut down, to save time; `--whole` is the protocol as it stands. Memory does not
depend on the weights, so the network is untrained.
"""

import argparse
from dataclasses import replace

from row import Row, apart, main


def measure_layers(device, whole):
    import torch

    from figureground import Preprocess
    from figureground.models.classifier import Classifier
    from figureground.models.networks.wide_resnet import WideResNet
    from figureground.recipes import build_recipe
    from figureground.studies.measures import Trained, layers

    if not whole:
        layers.OBJECTS_PER_BACKGROUND = 2
        layers.SIZES["paper"] = replace(layers.SIZES["paper"], isolated=300, tuples=100)
    benchmark, device = build_recipe("scene-object"), torch.device(device)
    network = WideResNet(16, len(benchmark.classes)).eval()
    classifier = Classifier(
        network, name="wrn-16-2", preprocess=Preprocess(64), default_layers=network.taps
    )
    found = layers.measure(Trained(classifier.to(device), None, benchmark, "paper", device))
    return [found[f"geometric_{tap}"] for tap in (1, 2, 3)]


def rows(options):
    geometric, peak = apart(measure_layers, options.device, options.whole)
    note = f"the limit; 1,000 backgrounds under {10 if options.whole else 2} objects each"
    yield Row("exact geometry on WRN-16-2: memory", peak, 2, "GiB", 1, peak, note, all(geometric))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--whole", action="store_true")
    main(rows, parser)
