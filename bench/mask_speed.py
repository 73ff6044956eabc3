"""Automatic masks against SAM 2.1 tiny's automatic generator, at its stock grid of 32 × 32 points.

    python bench/mask_speed.py [--images 4]

The generator proposes many masks and cannot say which is the object, so it is given the true mask
to choose by. `bench/masks.py` has our IoU over whole data sets.
"""

import argparse
from statistics import mean

from row import Row, apart, clock, main


def outline(generator, folder, count, device):
    """Seconds an image and the mean IoU, on images that no setting was chosen on."""
    import figureground
    from figureground.core.devices import choose_device
    from figureground.masking.makers import Picture
    from figureground.masking.proposals import BestProposal
    from figureground.masking.regions import iou
    from figureground.workflows.automatic_masks import outliner

    data = figureground.load_data(folder / "images", masks=folder / "masks")
    held_out = [row for row in range(len(data)) if row % 3]
    examples = [data[row] for row in held_out[:: len(held_out) // count][:count]]
    pictures = [Picture(each.image, each.mask if generator else None) for each in examples]
    maker = BestProposal(choose_device(device), points=2) if generator else outliner(device)
    maker(pictures[:1])  # loads the networks
    if generator:
        maker.points = 32
    start = clock()
    made = [maker([picture])[0].mask for picture in pictures]
    seconds = (clock() - start) / count
    return seconds, mean(float(iou(m, each.mask)) for m, each in zip(made, examples, strict=True))


def rows(options):
    asked = options.data / "photos", options.images, options.device
    (ours, our_iou), peak = apart(outline, False, *asked)
    (theirs, their_iou), _ = apart(outline, True, *asked)
    note = (
        f"IoU {our_iou:.3f} against {their_iou:.3f} for the best proposal of SAM 2.1 tiny's "
        f"generator, chosen by the true mask; only {options.images} images"
    )
    yield Row("automatic masks", ours, theirs, "s an image", 10, peak, note, our_iou >= their_iou)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=4)
    main(rows, parser)
