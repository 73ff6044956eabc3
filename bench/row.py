"""One line of the table that `make bench` prints, and what every benchmark script shares.

A script defines `rows(options)`, which yields `Row`s, and ends with `main(rows)`.
"""

import argparse
import json
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
CPU_TIME = "BENCH_CPU_TIME"


@dataclass(frozen=True)
class Row:
    work: str
    ours: float | None  # a cost, so lower is better; None if it was not measured
    baseline: float | None  # in the same unit: the peer's cost, or a stated limit
    unit: str
    target: float | None  # the least baseline / ours that meets the goal
    peak: float | None  # our resident memory in GiB
    note: str = ""
    equal: bool = True  # whether both sides gave the same result
    met: bool | None = None  # for a goal that is not a ratio

    @property
    def ratio(self):
        return None if None in (self.ours, self.baseline) else self.baseline / self.ours

    @property
    def outcome(self):
        if self.ours is None:
            return "unmeasured"
        if not self.equal:
            return "NO: results differ"
        if self.met is None and None in (self.ratio, self.target):
            return ""
        return "yes" if (self.ratio >= self.target if self.met is None else self.met) else "NO"


def clock():
    """Wall time; or, for a busy machine, the CPU time of this process and its finished children."""
    if not os.environ.get(CPU_TIME):
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_gib():
    """Of this process. Linux's `ru_maxrss` starts from the parent's, which `VmHWM` does not."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30  # bytes on macOS
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**20


def _with_peak(function, *arguments):
    return function(*arguments), peak_gib()


def apart(function, *arguments):
    """The result and the peak GiB, from a process that inherits no allocator or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(rows):
    lines = [
        "| Work | Ours | Baseline | Ratio | Target | Met | Peak GiB | Note |",
        "|---" * 8 + "|",
    ]
    for row in rows:
        costs = ["" if c is None else f"{_figure(c)} {row.unit}" for c in (row.ours, row.baseline)]
        ratios = ["" if x is None else f"{_figure(x)}x" for x in (row.ratio, row.target)]
        peak = "" if row.peak is None else f"{row.peak:.2f}"
        lines.append(f"| {' | '.join([row.work, *costs, *ratios, row.outcome, peak, row.note])} |")
    return "\n".join(lines)


def _plain(number):
    return number.item()  # of NumPy or PyTorch


def main(rows, parser=None):
    """`parser` may hold a script's own options."""
    parser = parser or argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=DATA, help="holds photos/, eth80/ and others")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--json", type=Path, help="write the rows here, and print nothing")
    options = parser.parse_args()
    options.data = options.data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch, "work")
        options.scratch.mkdir()
        os.environ["FIGUREGROUND_CACHE"] = str(Path(scratch, "cache"))  # nothing is ready-made
        measured = list(rows(options))
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in measured], default=_plain))
    else:
        print(table(measured))
