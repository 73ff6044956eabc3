"""A whole `figureground` command, start-up included, with its time and peak memory."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from row import clock, peak_gib


class Finished(NamedTuple):
    seconds: float
    peak: float  # GiB
    counts: dict  # with `count`: the pictures decoded, masks made and holes filled


def run(*arguments, environment=None, cap_gib=0, count=False):
    """`cap_gib` is a limit on the memory that the command can allocate."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        own = json.dumps([str(report), cap_gib, count])
        command = [sys.executable, __file__, own, *map(str, arguments)]
        start = clock()
        subprocess.run(command, env=os.environ | (environment or {}), stdout=sys.stderr, check=True)
        return Finished(clock() - start, *json.loads(report.read_text()))


def _count_work():
    from PIL import Image

    from figureground.imaging import fill
    from figureground.masking.outliner import Outliner

    counts = Counter(decoded=0, masked=0, filled=0)

    def watch(owner, function, name, amount):
        original = getattr(owner, function)

        def counted(*arguments, **options):
            counts[name] += amount(*arguments)
            return original(*arguments, **options)

        setattr(owner, function, counted)

    watch(Image, "open", "decoded", lambda *_: 1)
    watch(Outliner, "__call__", "masked", lambda _, pictures: len(pictures))
    watch(fill, "_quilt", "filled", lambda detail, *_: len(detail))
    return counts


def _be_the_command():
    report, cap_gib, count = json.loads(sys.argv.pop(1))
    if cap_gib:
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap_gib * 2**30),) * 2)
    counts = _count_work() if count else {}
    from figureground.cli.main import main

    try:
        main()
    finally:
        Path(report).write_text(json.dumps([peak_gib(), counts]))


if __name__ == "__main__":
    _be_the_command()
