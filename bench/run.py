"""Run the benchmarks, each in a process of its own, and print one table.

    python bench/run.py [NAME ...] [--again] [--data FOLDER] [--out FOLDER] [--cpu-time]

Finished benchmarks are kept in `--out`, so the same command goes on where it stopped. The table
holds all that is there. The status is 1 if a benchmark failed or missed its target.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from row import CPU_TIME, DATA, Row, table

HERE = Path(__file__).parent
BENCHMARKS = {
    "steady": "training.py",
    "train": "whole_runs.py train",
    "accuracy": "whole_runs.py accuracy",
    "curve": "whole_runs.py curve",
    "audit": "audit.py first",
    "second-audit": "audit.py second",
    "corruptions": "corruptions.py",
    "diagvib": "diagvib.py",
    "layers": "layer_metrics.py",
    "geometry": "geometry_memory.py",
    "coco": "coco.py",
    "masks": "mask_speed.py",
    "verbs": "verbs.py",
    "factors": "factors.py",
    "many-photos": "scale.py many-photos",
    "large-photos": "scale.py large-photos",
    "many-classes": "scale.py many-classes",
    "large-data": "scale.py large-data",
    "no-bf16": "training.py --without-bf16",
    "gpu": "gpu.py",
}


def hardware():
    cpus = Path("/proc/cpuinfo")
    facts = cpus.read_text() if cpus.exists() else ""
    model = re.search(r"model name\s*: (.*)", facts)
    cores = os.environ.get("OMP_NUM_THREADS") or os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}"
        f"{' with AVX-512 bf16' * ('avx512_bf16' in facts)}, cores: {cores}, {memory:.0f} GiB, "
        f"Python {platform.python_version()}, PyTorch {version('torch')}, "
        + ("CPU time" if os.environ.get(CPU_TIME) else "wall time")
    )


def commit():
    asked = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(asked, cwd=HERE, capture_output=True, text=True).stdout.strip()


def measure(name, options):
    """Whether it ran to the end. Its rows are then kept, with the circumstances."""
    script, *arguments = BENCHMARKS[name].split()
    rows, log = options.out / f"{name}.partial", options.out / f"{name}.log"
    command = [sys.executable, HERE / script, *arguments, "--data", options.data, "--json", rows]
    print(f"{name}: ", end="", file=sys.stderr, flush=True)
    start = time.perf_counter()
    with log.open("w") as file:
        done = subprocess.run([*command, "--device", options.device], stdout=file, stderr=file)
    seconds = round(time.perf_counter() - start)
    print(f"failed; see {log}" if done.returncode else f"{seconds} s", file=sys.stderr)
    if not done.returncode:
        kept = {"hardware": f"{options.device}: {hardware()}", "commit": commit()}
        kept |= {"seconds": seconds, "rows": json.loads(rows.read_text())}
        rows.write_text(json.dumps(kept, indent=2))
        rows.replace(options.out / f"{name}.json")
    return not done.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--again", action="store_true", help="measure what is already kept, too")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--device", default="cpu", help="of all but `gpu`, which finds its own")
    parser.add_argument("--out", type=Path, help="default: runs/bench/DEVICE")
    parser.add_argument("--cpu-time", action="store_true", help="one thread, for a busy machine")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    if options.cpu_time:
        os.environ |= {CPU_TIME: "1", "OMP_NUM_THREADS": "1"}
    folder = options.device + "-time" * options.cpu_time
    options.out = options.out or HERE.parent / "runs" / "bench" / folder
    options.out.mkdir(parents=True, exist_ok=True)

    files = {name: options.out / f"{name}.json" for name in BENCHMARKS}
    waiting = [name for name in options.names or files if options.again or not files[name].exists()]
    failed = [name for name in waiting if not measure(name, options)]
    kept = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    kept = {name: result for name, result in kept.items() if name not in failed}
    rows = [Row(**row) for result in kept.values() for row in result["rows"]]
    for fact in "hardware", "commit":
        print(f"{fact.title()}: {'; '.join(dict.fromkeys(each[fact] for each in kept.values()))}")
    print(f"\n{table(rows)}")
    if absent := [name for name in BENCHMARKS if name not in kept]:
        print(f"\nNot measured: {', '.join(absent)}.")
    sys.exit(bool(failed) or any(row.outcome.startswith("NO") for row in rows))


if __name__ == "__main__":
    main()
