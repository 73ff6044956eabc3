"""Whatever stops a command, nothing finished is lost and a rerun gives the same bytes."""

import os
import random
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import planted
import pytest
from faults.staging import Fault, Running, files_in, run
from safetensors.torch import load

import figureground
from figureground import InputError
from figureground.cli.interrupt import LINE
from figureground.training.checkpoint import CHECKPOINT, Checkpoints

pytestmark = pytest.mark.usefixtures("forks")

RESUMING = ("train", "fix", "masks", "study")
SEED = int(os.environ.get("FAULTS_SEED", "0"))
KILLS = 20


def in_sight(files):
    return {name: content for name, content in files.items() if "/." not in f"/{name}"}


class Watch:
    """Checks the output folder after each of a series of faults."""

    def __init__(self, command, home, whole):
        self.command, self.home, self.out, self.whole = command, home, home / "out", whole
        self.finished, self.steps = set(), {}

    def check(self):
        files = in_sight(files_in(self.out))
        finished = {name for name in files if files[name] == self.whole.get(name)}
        assert finished >= self.finished
        self.finished = finished
        for name in self.steps.keys() - files.keys():  # a checkpoint only gives way to its model
            assert re.sub(f"(unfinished/)?{CHECKPOINT}", "run.json", name) in finished
        for name in files.keys() - finished:
            self._check_progress(name, files[name])
        if self.command in ("train", "fix"):
            self._check_reader(figureground.load_model, "run.json")
        if self.command == "study":
            self._check_reader(figureground.load_study, "study.json")
        if self.command in ("masks", "make"):
            self._check_data()

    def _check_progress(self, name, content):
        if name.endswith(CHECKPOINT):
            assert load(content)
            step = Checkpoints((self.out / name).parent).read()[0].step
            assert step >= self.steps.get(name, 1)
            self.steps[name] = step
        elif name.endswith("failure.txt"):
            assert b"Cannot write" in content and b"Traceback" not in content
        else:
            assert name.endswith("log.csv") and content.endswith(b"\n")
            assert self.whole.get(name, content).startswith(content)

    def _check_reader(self, read, last):
        if last in self.finished:
            read(self.out)
        else:
            with pytest.raises(InputError):
                read(self.out)

    def _check_data(self):
        with suppress(InputError):
            if self.command == "masks":
                figureground.load_data(self.home.parent / "given/images", masks=self.out)
            else:
                figureground.load_data(self.out / "train/images")
            assert self.finished == in_sight(self.whole).keys()

    def check_end(self, done):
        assert done.status == 0, done.said
        files = files_in(self.out)
        if self.command == "study":  # a job killed as it tidied up is finished, and not revisited
            tidied = re.compile(rf"jobs/\w+/model/(\.lock|{CHECKPOINT})")
            files = {name: each for name, each in files.items() if not tidied.fullmatch(name)}
        assert files.keys() == self.whole.keys()
        assert [name for name in files if files[name] != self.whole[name]] == []


def next_kill(kills, moments, draws):
    """The first few fall while the cache fills. Later ones reach ever further into the job."""
    place, share = ("cache", 0.15) if kills < 4 else ("out", (kills + 1) / KILLS)
    return Fault("kill", place, draws.randint(1, int(share * moments[place])))


@pytest.mark.parametrize("command", RESUMING)
def test_twenty_kills(command, home, unbroken):
    whole, draws, kills = unbroken(command), random.Random(f"{SEED} {command}"), 0
    watch = Watch(command, home, whole.files)
    while kills < KILLS:
        done = run(command, home, next_kill(kills, whole.moments, draws))
        if done.status == -signal.SIGKILL:
            kills += 1
            watch.check()
        else:
            watch.check_end(done)
            shutil.rmtree(home / "out")
            watch = Watch(command, home, whole.files)
    watch.check_end(run(command, home))


@pytest.mark.parametrize("command", [*RESUMING, "audit", "make"])
def test_a_full_disk_names_the_file_and_the_remedy(command, home, unbroken):
    whole, draws = unbroken(command), random.Random(f"{SEED} {command}")
    watch, half = Watch(command, home, whole.files), whole.moments["out"] // 2
    for place, moment in (
        ("cache", 2),
        ("out", draws.randint(1, 6)),
        ("out", draws.randint(7, half)),
    ):
        done = run(command, home, Fault("full", place, moment))
        assert done.status == 2, done.said
        message = done.said.splitlines()[-1]
        assert re.fullmatch(rf"Error: Cannot write \S*{place}\S*: No space.* Free some .*", message)
        assert ("FIGUREGROUND_CACHE" in message) == (place == "cache")
        assert not list(home.rglob("*.partial"))
        watch.check()
    watch.check_end(run(command, home))


@pytest.mark.parametrize(("largest", "named"), [(1000, "cache"), (200_000, f"out/{CHECKPOINT}")])
def test_a_write_that_the_system_cuts_short(largest, named, home, unbroken):
    done = run("train", home, largest_file=largest)
    assert done.status == 2 and f"{named}: File too large. Free some space" in done.said
    assert not (home / "out").exists()
    Watch("train", home, unbroken("train").files).check_end(run("train", home))


@pytest.mark.parametrize("command", ["fix", "make"])
def test_a_broken_rerun_spares_the_finished_folder(command, home, stage, unbroken):
    whole = unbroken(command)
    shutil.copytree(stage / command, home)
    assert run(command, home, Fault("kill", "out", whole.moments["out"] // 2)).status < 0
    assert files_in(home / "out").items() >= whole.files.items()


@pytest.mark.parametrize("command", [*RESUMING, "make"])
def test_ctrl_c_gives_one_line_and_leaves_no_process(command, home, unbroken):
    whole = unbroken(command)
    done = run(command, home, Fault("ctrl-c", "out", whole.moments["out"] // 2))
    assert done.status == 130
    assert done.said.endswith(LINE) and done.said.count(LINE) == 1
    watch = Watch(command, home, whole.files)
    watch.check()
    if command in ("train", "fix"):
        assert watch.steps, "the checkpoint is gone"
    assert not list(home.rglob(".lock")) or command == "study"  # whose worker is killed


def test_ctrl_c_while_a_studys_worker_is_starting(home):
    running = Running("study", home, real_workers=True)
    worker = running.worker_after(0.2)
    worker.send_signal(signal.SIGINT)  # it may hear it long before the study does
    assert running.worker_after(0.5) == worker
    os.killpg(running.process.pid, signal.SIGINT)
    assert running.end().status == 130 and running.said.endswith(LINE)


@pytest.mark.parametrize("command", ["train", "fix", "study", "demo"])
def test_a_second_process_is_refused_the_folder(command, home):
    first = Running(command, home, Fault("pause", "out", 8)).paused()
    before = files_in(home / "out")
    for more in "", "--seed 5":
        second = run(command, home, more=more)
        assert second.status == 2 and "Another process is writing out" in second.said
    assert files_in(home / "out") == before
    first.process.kill()
    first.end()


@pytest.mark.parametrize("command", ["masks", "audit"])
def test_a_second_process_that_has_its_results_waits_its_turn(command, home, unbroken):
    first = Running(command, home, Fault("pause", "out", 8)).paused()
    second = Running(command, home, Fault("pause", "out", 1)).paused()  # on its way to the lock
    second.pipe.send(None)
    second.process.join(0.3)
    assert second.process.is_alive()
    watch = Watch(command, home, unbroken(command).files)
    assert first.resume().status == 0
    watch.check_end(second.end())


@pytest.mark.parametrize("command", ["train", "masks"])
def test_two_processes_share_a_cache(command, home, unbroken):
    whole, other = unbroken(command), home.with_name(f"{home.name}-other")
    first = Running(command, home, Fault("pause", "cache", whole.moments["cache"] // 2)).paused()
    Watch(command, other, whole.files).check_end(run(command, other, cache=home / "cache"))
    Watch(command, home, whole.files).check_end(first.resume())


def test_of_two_exports_to_one_file_the_second_is_refused(tmp_path, monkeypatch):
    traced = threading.Barrier(2)

    def serialise(classifier, *_):
        traced.wait(60)  # by now, both have found the name free
        return str(classifier.size).encode(), 0.0

    def export(size):
        with suppress(InputError):
            figureground.export(planted.object_reader(), tmp_path / "model.pt2", size=size)
            return str(size)

    monkeypatch.setattr("figureground.workflows.export.serialise", serialise)
    with ThreadPoolExecutor(2) as pool:
        winners = list(filter(None, pool.map(export, [16, 32])))
    assert [path.read_text() for path in tmp_path.iterdir()] == winners
