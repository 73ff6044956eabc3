"""A real Ray head and workers, on 127.0.0.1."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import figureground
from figureground import InputError

HOST = "127.0.0.1"
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then keeps to the loopback address
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
}


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Node:
    def __init__(self, folder, *options):
        # With a cache and a working folder of its own, as on another machine.
        folder.mkdir()
        self.log = folder / "log"
        ray = Path(sys.executable).with_name("ray")
        common = ["--block", "--disable-usage-stats", f"--node-ip-address={HOST}"]
        common += ["--object-store-memory=100000000", "--min-worker-port=0", "--max-worker-port=0"]
        environment = os.environ | {"FIGUREGROUND_CACHE": str(folder / "cache")}
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [ray, "start", *common, *options],
                cwd=folder,
                env=environment | {"PYTHONUNBUFFERED": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def wait_until_up(self):
        while "runtime started" not in self.log.read_text():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


@pytest.fixture
def dead_address():
    with socket.socket() as held:  # ours, and not listening
        held.bind((HOST, 0))
        yield f"{HOST}:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def quiet_ray(monkeypatch, require, dead_address):
    require(find_spec("ray"), "Ray is not installed")
    for name, value in QUIET.items():  # Ray reads them on import
        monkeypatch.setenv(name, value)
    # Even with usage statistics off, a head asks cloud metadata services where it runs.
    for name in "http_proxy", "https_proxy":
        monkeypatch.setenv(name, f"http://{dead_address}")
    monkeypatch.setenv("no_proxy", f"{HOST},localhost")


@pytest.fixture
def start_node(tmp_path):
    nodes = []

    def start(*options):
        nodes.append(Node(tmp_path / f"node-{len(nodes)}", *options))
        nodes[-1].wait_until_up()
        return nodes[-1]

    yield start
    for node in reversed(nodes):
        node.kill()


def test_ray_gives_the_local_rows_though_its_worker_is_killed(
    tiny, tiny_file, tmp_path, start_node
):
    port, out = free_port(), tmp_path / "out"
    address = f"{HOST}:{port}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # for socket paths
        head = [f"--port={port}", "--include-dashboard=false", f"--temp-dir={short}"]
        start_node("--head", "--num-cpus=0", *head)
        worker = start_node(f"--address={address}", "--num-cpus=1")

        def replace_worker():
            deadline = time.monotonic() + 240
            while not list(out.glob("jobs/*/model/run.json")) and time.monotonic() < deadline:
                time.sleep(0.01)
            worker.kill()
            time.sleep(1)
            done = len(list(out.glob("jobs/*/model/run.json")))
            start_node(f"--address={address}", "--num-cpus=1")
            return done

        with ThreadPoolExecutor(1) as pool:
            done_at_the_kill = pool.submit(replace_worker)
            result = figureground.study(tiny_file, out=out, ray=address)
    assert 0 < done_at_the_kill.result() < len(tiny.rows)
    assert result.rows == tiny.rows


def test_a_wrong_address_is_refused_at_once(dead_address, tiny_file, tmp_path):
    for address in dead_address, "nonsense":
        with pytest.raises(InputError, match=address):
            figureground.study(tiny_file, out=tmp_path / "out", ray=address)
    assert not (tmp_path / "out").exists()
