import sys
from functools import cache
from types import SimpleNamespace

import pytest

collect_ignore_glob = ["*"] if sys.platform == "win32" else []  # they fork


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    from faults.staging import write_inputs

    folder = tmp_path_factory.mktemp("faults")
    write_inputs(folder / "given")
    return folder


@pytest.fixture
def home(stage, tmp_path):
    return stage / tmp_path.name


@pytest.fixture(scope="session")
def forks():
    from faults.staging import start_forks

    start_forks()


@pytest.fixture(scope="session")
def unbroken(stage, forks):
    """What a command writes when nothing goes wrong, and how many moments that takes."""
    from faults.staging import files_in, run

    @cache
    def result_of(command):
        done = run(command, stage / command)
        assert done.status == 0, done.said
        return SimpleNamespace(files=files_in(stage / command / "out"), moments=done.pipe.recv())

    return result_of
