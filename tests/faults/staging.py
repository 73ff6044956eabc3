"""Commands in processes of their own, which meet a fault at a chosen moment.

A moment is a change to the file system, counted in the output folder or in the cache. Every
process is forked from one that has imported everything, so that it costs only its own work.
"""

import errno
import mmap
import multiprocessing
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import forkserver
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import planted
import psutil
import torch

from figureground.cli.main import main
from figureground.core import folders
from figureground.masking.makers import Outline
from figureground.masking.outliner import Outliner
from figureground.repair import finetune, heads
from figureground.studies import local
from figureground.training import checkpoint, loop
from figureground.workflows import demo

FORKS = multiprocessing.get_context("forkserver")
PLACES = ("out", "cache")
DATA = "../given/images --masks ../given/masks"
MODEL = "../given/net.py:build"
COMMANDS = {
    "train": f"train {DATA} --size 16 --steps 12 --batch-size 8 --set validations=2",
    "fix": f"fix {MODEL} {DATA} --size 16 --views 16 --finetune --steps 4 --batch-size 8",
    "masks": "masks ../given/images",
    "study": "study ../given/tiny.toml --workers 1",
    "audit": f"audit {MODEL} {DATA} --size 16",
    "make": "make color-object --size 8 --per-class 10 --train-size 20 --test-size 10",
    "demo": "demo --steps 20",
}
STUDY = """
data = "images"
seeds = [0, 1]
analyses = []
[settings]
masks = "masks"
size = 16
steps = 8
batch_size = 8
validations = 1
"""
SECONDS_TO_END = 300


def start_forks():
    FORKS.set_forkserver_preload(["faults.warm"])
    paths = str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(filter(None, paths))):
        forkserver.ensure_running()


def write_inputs(folder):
    planted.write_folders(planted.planted_data(24), folder)
    (folder / "net.py").write_text("from planted import small_cnn as build")
    (folder / "tiny.toml").write_text(STUDY)


def bright_parts(self, pictures):
    return [Outline(np.asarray(picture.image).max(2) > 220, 0.9) for picture in pictures]


def shrink(assign):
    """Stands in for the mask models, makes checkpoints frequent, and stops the logs' clock."""
    assign(Outliner, "__call__", bright_parts)
    assign(heads, "LEAST_STEPS", 4)
    assign(finetune, "VALIDATION_VIEWS", 8)
    assign(demo, "DRAWINGS", demo.DRAWINGS.model_copy(update={"per_class": 10, "size": 16}))
    assign(checkpoint, "MIN_SECONDS_APART", 0)
    assign(checkpoint, "SHARE_OF_TIME", 1e9)
    assign(folders, "SECONDS_TO_WAIT", 0.05)
    assign(loop, "LOG_EVERY", 2)
    assign(loop, "time", SimpleNamespace(monotonic=lambda: 0.0))


@dataclass(frozen=True)
class Fault:
    kind: str  # kill, ctrl-c, pause, or full: the disk, from then on
    place: str
    moment: int


class _Saboteur:
    def __init__(self, fault, pipe):
        self.fault, self.pipe, self.command = fault, pipe, os.getpid()
        self.roots = {place: Path(place).absolute() for place in PLACES}
        self.counts = np.frombuffer(mmap.mmap(-1, 16), np.int64)  # shared with a study's worker
        self.paths = {}
        sync, os.fsync = os.fsync, lambda file: self.syncing(file) or sync(file)
        sys.addaudithook(self.hear)

    def hear(self, event, arguments):
        if event == "open":
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.change(arguments[0], grows=True)
        elif event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir"):
            grows = event == "os.mkdir"
            if Path(arguments[0]).exists() != grows:  # or else the call changes nothing
                self.change(arguments[0], grows)

    def syncing(self, descriptor):
        self.change(self.latest, grows=True, descriptor=descriptor)

    def change(self, path, grows, descriptor=None):
        if isinstance(path, int):
            return
        self.latest = path = Path(os.fsdecode(path)).absolute()
        for number, place in enumerate(PLACES):
            if path.is_relative_to(self.roots[place]):
                self.counts[number] += 1
                if self.fault and self.fault.place == place:
                    self.strike(self.counts[number] - self.fault.moment, path, grows, descriptor)

    def strike(self, since, path, grows, descriptor):
        kind = self.fault.kind
        if not (since == 0 or (since > 0 and kind == "full")):
            return
        if descriptor is not None and kind in ("kill", "full"):
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
        if kind == "full" and grows:
            named = [str(path)] if descriptor is None else []  # as the system does
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), *named)
        if kind == "kill":
            os.kill(self.command, signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        if kind == "ctrl-c":
            os.killpg(self.command, signal.SIGINT)
        if kind == "pause":
            self.pipe.send("paused")
            self.pipe.recv()


def _child(words, home, fault, pipe, errors, *, largest_file=None, real_workers=False, cache=None):
    os.setsid()
    os.chdir(home)
    os.dup2(errors.fileno(), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.environ["FIGUREGROUND_CACHE"] = str(cache or home / "cache")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # only a CPU repeats a run to the byte
    signal.signal(signal.SIGINT, signal.default_int_handler)
    torch.set_num_threads(1)
    shrink(setattr)
    if not real_workers:
        forking = multiprocessing.get_context("fork")
        local.ProcessPoolExecutor = partial(local.ProcessPoolExecutor, context=forking)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    saboteur = _Saboteur(fault, pipe)
    sys.argv = ["figureground", *words]
    try:
        main()
    finally:
        pipe.send(dict(zip(PLACES, saboteur.counts.tolist(), strict=True)))


class Running:
    """A command that writes `out` in `home`, which lies beside the folder `given`."""

    def __init__(self, command, home, fault=None, more="", **options):
        home.mkdir(exist_ok=True)
        self.pipe, theirs = FORKS.Pipe()
        self.errors, their_errors = FORKS.Pipe(duplex=False)
        words = f"{COMMANDS[command]} --out out {more}".split()
        arguments = words, home, fault, theirs, their_errors
        self.process = FORKS.Process(target=_child, args=arguments, kwargs=options)
        self.process.start()
        theirs.close()
        their_errors.close()

    def paused(self):
        assert self.pipe.recv() == "paused"
        return self

    def worker_after(self, seconds):
        """A study's worker, once it has used this much processor time."""
        while True:
            assert self.process.is_alive()
            for each in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if "popen_loky" in " ".join(each.cmdline()) and each.cpu_times().user > seconds:
                        return each
            time.sleep(0.05)

    def resume(self):
        self.pipe.send(None)
        return self.end()

    def end(self):
        """Waits for the command and for all that it started, which share its standard error."""
        text, deadline = b"", time.monotonic() + SECONDS_TO_END
        while self.errors.poll(max(0, deadline - time.monotonic())):
            if not (more := os.read(self.errors.fileno(), 2**16)):
                break
            text += more
        else:
            os.killpg(self.process.pid, signal.SIGKILL)
            raise AssertionError(f"It, or a worker, never ended: {text.decode()}")
        self.process.join()
        self.status, self.said = self.process.exitcode, text.decode()
        assert "Traceback" not in self.said, self.said
        return self


def run(*arguments, **options):
    return Running(*arguments, **options).end()


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
