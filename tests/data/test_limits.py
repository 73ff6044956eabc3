"""Input past a limit is refused by a process that has too little memory to take it in."""

import json
import os
import struct
import subprocess
import sys
import zlib

import pytest
from drawn import coco, put
from PIL import Image

from figureground.core.documents import read_json, read_toml, read_xml, read_yaml
from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample
from figureground.data.read import read_data

CAPPED = """
import json, resource, sys
from figureground.core.documents import read_toml
from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample
from figureground.data.read import read_data

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**27,) * 2)
messages = {}
for name in sys.argv[1:]:
    try:
        read_toml(name) if name.endswith(".toml") else read_data(name)[0]
    except (InputError, UnreadableExample) as error:
        messages[name] = str(error)
print(json.dumps(messages))
"""


def png_header(width, height):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


def one(**entry):
    return coco(annotations=[{"id": 1, "image_id": 1, "category_id": 1, "area": 400} | entry])


def doubling(line):
    return "\n".join(line.format(n=n, before=n - 1) for n in range(1, 40))


ENTITIES = doubling('<!ENTITY e{n} "&e{before};&e{before};">')
VAST = {"id": 1, "file_name": "a.png", "width": 6 * 10**6, "height": 4 * 10**6}
REFUSED = {
    "deep.json": ('{"info":' + "[" * 10**6, "100 levels"),
    "deep-labelme.json": ('{"shapes":' + "[" * 200 + "]" * 200 + "}", "100 levels"),
    "deep.xml": ("<a>" * 10**6, "100 levels"),
    "deep.yaml": ("names: " + "[" * 10**5, "100 levels"),
    "deep.toml": ("a = " + "[" * 10**5, "100 levels"),
    "dotted.toml": ("a." * 10**5 + "a = 1", "100 levels"),
    "aliases.yaml": ("a0: &a0 [x]\n" + doubling("a{n}: &a{n} [*a{before}, *a{before}]"), "aliases"),
    "merges.yaml": (
        "a0: &a0 {x: 1}\n" + doubling("a{n}: &a{n} {{<<: [*a{before}, *a{before}]}}"),
        "aliases",
    ),
    "entities.xml": (f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><a>&e39;</a>', "entities"),
    "external.xml": ('<!DOCTYPE a [<!ENTITY e SYSTEM "a.png">]><a>&e;</a>', "entities"),
    "stated.json": (
        one(segmentation=[[0, 0, 9, 0, 9, 9]], area=1e9) | {"images": [VAST]},
        "120 megapixels",
    ),
    "runs.json": (one(segmentation={"size": [10**6] * 2, "counts": [10**12]}), "limit is 120"),
    "zigzag.json": (one(segmentation=[[0, 0, 290, 290] * 10**4]), "4,000,000 pixels long"),
    "warned/a/x.png": (png_header(12_000, 11_000), "120 megapixels"),
    "vast/a/x.png": (png_header(10**5, 10**5), "120 megapixels"),
    "allowed/a/x.png": (png_header(10_000, 10_000), "truncated"),  # so it was being decoded
}
SPARSE = {
    "big.json": (2**32, "4 GiB"),
    "big.csv": (2**30, "1 GiB"),
    "big.xml": (2**30, "1 GiB"),
    "big.yaml": (2**20, "1 MiB"),
    "big.toml": (2**20, "1 MiB"),
    "big/a/x.webp": (2**30, "1 GiB"),
    "within.json": (2**30, "does not fit in memory"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_limits_hold_under_a_memory_cap(tmp_path):
    put(tmp_path, {"a.png": None} | {name: content for name, (content, _) in REFUSED.items()})
    for name, (size, _) in SPARSE.items():
        os.truncate(put(tmp_path, {name: ""}) / name, size + 1)
    causes = {name.partition("/")[0]: cause for name, (_, cause) in (REFUSED | SPARSE).items()}
    command = [sys.executable, "-W", "ignore:Image size", "-c", CAPPED, *causes]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    messages = json.loads(done.stdout)
    assert {n: messages.get(n) for n in causes if causes[n] not in messages.get(n, "")} == {}


def test_the_command_quietens_pillow_and_the_library_leaves_it_alone(tmp_path):
    assert Image.MAX_IMAGE_PIXELS == 2**30 // 12
    put(tmp_path, {"a/x.png": png_header(10_000, 10_000), "b/y.heic": b"\0\0\0\x18ftypheic"})
    command = [sys.executable, "-m", "figureground", "train", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "truncated" in done.stderr and "Warning" not in done.stderr
    with pytest.raises(UnreadableExample, match="export the photographs as JPEG"):
        read_data(tmp_path)[1]


@pytest.mark.parametrize(
    ("read", "nest"),
    [
        (read_json, lambda n: "[" * n + "]" * n),
        (read_yaml, lambda n: "[" * n + "]" * n),
        (read_toml, lambda n: "a = " + "[" * (n - 1) + "]" * (n - 1)),
        (read_xml, lambda n: "<a>" * n + "</a>" * n),
    ],
)
def test_a_hundred_levels_are_read_and_no_more(tmp_path, read, nest):
    put(tmp_path, {"deepest": nest(100), "deeper": nest(101)})
    assert len(read(tmp_path / "deepest")) == 1
    with pytest.raises(InputError, match="100 levels"):
        read(tmp_path / "deeper")


def test_yaml_tags_run_nothing(tmp_path):
    put(tmp_path, {"d.yaml": f"names: !!python/object/apply:os.mkdir ['{tmp_path}/ran']"})
    assert read_yaml(tmp_path / "d.yaml") == {"names": [f"{tmp_path}/ran"]}
    assert not (tmp_path / "ran").exists()


def test_toml_with_any_line_ends(tmp_path):
    assert read_toml(put(tmp_path, {"c": "\ufeffa = 1\rb = 2\r\n"}) / "c") == {"a": 1, "b": 2}
