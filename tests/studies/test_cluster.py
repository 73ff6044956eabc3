"""A real Ray head and workers, on 127.0.0.1."""

import secrets
import socket
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

import pytest

import figureground
from figureground import InputError

HOST = "127.0.0.1"
PATIENCE = 240  # seconds
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then keeps to the loopback address
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
}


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
def cluster(monkeypatch):
    """A head that takes no jobs."""
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # for socket paths
        monkeypatch.setenv("RAY_TMPDIR", short)
        nodes = Cluster()
        nodes.add_node(num_cpus=0, include_dashboard=False, node_ip_address=HOST)
        yield nodes
        nodes.shutdown()


def test_ray_gives_the_local_rows_though_its_worker_is_killed(tiny, tiny_file, tmp_path, cluster):
    out = tmp_path / "out"
    assert cluster.address.startswith(HOST)

    def add_worker(name):
        own_cache = {"FIGUREGROUND_CACHE": str(tmp_path / name)}  # as on another machine
        return cluster.add_node(num_cpus=1, node_ip_address=HOST, env_vars=own_cache, wait=False)

    def finished():
        return len(list(out.glob("jobs/*/model/run.json")))

    worker = add_worker("first")
    command = [sys.executable, "-m", "figureground", "study", tiny_file, "--out", out]
    with subprocess.Popen([*command, "--ray", cluster.address]) as study:
        try:
            deadline = time.monotonic() + PATIENCE
            while not finished():
                assert study.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
            cluster.worker_nodes.remove(worker)
            worker.kill_all_processes(check_alive=False, allow_graceful=False)
            time.sleep(1)
            assert finished() < len(tiny.rows)
            add_worker("second")
            assert study.wait(PATIENCE) == 0
        finally:
            study.kill()
    assert figureground.load_study(out).rows == tiny.rows


def test_a_wrong_address_is_refused_at_once(dead_address, tiny_file, tmp_path):
    for address in dead_address, "nonsense":
        with pytest.raises(InputError, match=address):
            figureground.study(tiny_file, out=tmp_path / "out", ray=address)
    assert not (tmp_path / "out").exists()
