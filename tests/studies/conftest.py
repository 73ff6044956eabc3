import pytest

TINY = """
data = "scene-object"
seeds = [0, 1]
analyses = []
measures = ["severity"]

[settings]
size = 16
per_class = 10
graded_p_co = []
test_size = 60
steps = 30
batch_size = 16

[[grid]]
method = "erm"

[[grid]]
method = "augment"
mix = [0.3, 1.0]
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Studies borrow each other's jobs through the cache."""
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("definition") / "tiny.toml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def tiny(tiny_file, tmp_path_factory):
    """The tiny study, run locally and left alone."""
    import figureground

    return figureground.study(tiny_file, out=tmp_path_factory.mktemp("tiny"), device="cpu")
