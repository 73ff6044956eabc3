"""Training on a CUDA device, against the plain loop on the same card. Unmeasured without one.

python bench/gpu.py
"""

import torch
from row import Row, main
from training import MODEL, compare
from whole_runs import plain_seconds, train

TARGETS = {"erm": 3, "augment": 6}
STEADY = "GPU: WRN-16-2 training, steady state, no host synchronisation: `{}`"
PAPER = "GPU: the paper's model of 4,000 steps, training alone"


def rows(options):
    if not torch.cuda.is_available():
        for objective, target in TARGETS.items():
            yield Row(STEADY.format(objective), None, None, "ms a step", target, None, "no GPU")
        yield Row(PAPER, None, None, "s", None, None, "no GPU; the aim is 10 s on an H100")
        return
    options.device = options.device if options.device.startswith("cuda") else "cuda"
    card = torch.cuda.get_device_name(options.device)
    for objective, target in TARGETS.items():
        yield compare(STEADY.format(objective), objective, options.device, target, f"; {card}")
    ours, _, log = train(options, "--model", MODEL, "--scale", "paper")
    note = f"{card}; the aim is 10 s on an H100; the whole command took {ours.seconds:.0f} s"
    plain = plain_seconds("erm", 4000, options)
    yield Row(PAPER, float(log[-1]["seconds"]), plain, "s", None, ours.peak, note)


if __name__ == "__main__":
    main(rows)
