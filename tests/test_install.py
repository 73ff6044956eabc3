"""What users get from a wheel, with no checkout beside it."""

import ast
import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import figureground
from figureground import InputError
from figureground.core.extras import EXTRAS, import_extra

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/figureground"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
BROUGHT_BY_THE_USER = {"datasets"}  # imported only to read one of its own objects
WITHOUT_EXTRAS = """
import sys
from importlib.metadata import Distribution

sys.modules.update(dict.fromkeys(sys.argv[1:]))
(wheel,) = Distribution.discover(path=["site"])
main = wheel.entry_points["figureground"].load()
assert "site/figureground" in sys.modules["figureground"].__path__[0].replace("\\\\", "/")
for words in [
    "make scene-object --size 16 --per-class 10 --out data",
    "train data --steps 30 --size 16 --batch-size 16 --out run",
    "audit run data --out audit",
    "study --help",
    "export run --out run.onnx",
]:
    sys.argv = ["figureground", *words.split()]
    try:
        main()
    except SystemExit as stop:
        print("Status", stop.code)
"""


def names_in(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("wheel"))
    (path,) = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = {path for path in PACKAGE.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {path.relative_to(PACKAGE.parent).as_posix() for path in files}
    for name in "py.typed", "report/templates/audit.html", "studies/builtin/synthetic.toml":
        assert f"figureground/{name}" in packed


def test_the_wheels_command_runs_elsewhere_without_the_extras(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    absent = names_in(each for packages in EXTRAS.values() for each in packages)
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *absent, *BROUGHT_BY_THE_USER],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    statuses = [line[-1] for line in done.stdout.splitlines() if line.startswith("Status")]
    assert statuses == list("00002"), done.stderr
    assert (tmp_path / "audit/report.html").is_file() and "synthetic" in done.stdout
    assert done.stderr.splitlines()[-1].count('pip install "onnx') == 1


def test_whatever_is_imported_is_declared():
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "figureground", *BROUGHT_BY_THE_USER}
    providers, declared = packages_distributions(), names_in(PROJECT["dependencies"])
    assert "torch" in imported
    assert {name for name in imported if not names_in(providers[name]) & declared} == set()


def test_a_missing_extra_names_the_packages_that_the_project_declares(monkeypatch):
    declared = PROJECT["optional-dependencies"]
    assert {name: declared[name] for name in declared.keys() - {"all", "dev"}} == EXTRAS
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r'hdf5 extra, run: pip install "h5py>=[\d.]+"$'):
        import_extra("h5py", "hdf5")


def test_type_checkers_see_every_name_that_loads_lazily():
    tree = ast.parse((PACKAGE / "__init__.py").read_bytes())
    (hidden,) = (node for node in tree.body if isinstance(node, ast.If))
    shown = {alias.name: each.module for each in hidden.body for alias in each.names}
    assert shown == {name: f"figureground.{home}" for name, home in figureground._HOMES.items()}
    assert set(figureground.__all__) == {*shown, "InputError", "__version__"}
