"""Text, JSON, YAML, XML and TOML files: read within stated limits, and never run as code."""

import json
import re
import stat
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.core.shortages import OutOfMemory

MIB = 2**20
MAX_BYTES = {
    "JSON": 4096 * MIB,
    "CSV": 1024 * MIB,
    "XML": 1024 * MIB,
    "text": 256 * MIB,
    "YAML": MIB,
    "TOML": MIB,
}
MAX_PIPED_BYTES = 16 * MIB  # a pipe or device does not tell its size
MAX_NESTING = 100
MAX_YAML_VALUES = 1_000_000  # with aliases written out
# tomllib's time and memory grow with the square of a dotted key's length.
LONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_NESTING}}}"""
)


def read_bytes(path: Path, kind: str) -> bytes:
    """`kind` is a key of MAX_BYTES."""
    limit = MAX_BYTES[kind]
    try:
        status = path.stat()
        sized = stat.S_ISREG(status.st_mode)
        limit = limit if sized else min(limit, MAX_PIPED_BYTES)
        if status.st_size <= limit:
            with path.open("rb") as file:
                content = file.read(-1 if sized else limit + 1)
            if len(content) <= limit:
                return content
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from error
    except MemoryError as error:
        raise OutOfMemory(f"{path} does not fit in memory. Use a part of it.") from error
    size = f"{limit // 2**30} GiB" if limit >= 2**30 else f"{limit // MIB} MiB"
    raise InputError(f"{path} is over the limit of {size} for {kind} files. Use a part of it.")


def read_text(path: Path, kind: str = "text") -> str:
    try:
        text = read_bytes(path, kind).decode("utf-8-sig")
        if "\0" in text:  # as in UTF-16 without its mark, which is also valid UTF-8
            raise UnicodeError
    except UnicodeError as error:
        form = '"CSV UTF-8"' if kind == "CSV" else "UTF-8"
        raise InputError(f"{path} is not UTF-8 text. Save it as {form}.") from error
    return text


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, without the spaces around them."""
    return [text for line in read_text(path).splitlines() if (text := line.strip())]


@contextmanager
def parsing(path: Path, kind: str, remedy: str, *errors: type[Exception]) -> Iterator[None]:
    """Turns whatever a parser raises on a bad file into one message."""
    malformed: tuple[type[Exception], ...] = (ValueError, *errors)
    try:
        yield
    except InputError:
        raise
    except RecursionError as error:
        raise InputError(
            f"{path} is nested past the limit of {MAX_NESTING} levels. Check that it is the "
            "right file."
        ) from error
    except MemoryError as error:
        raise OutOfMemory(f"{path} does not fit in memory. Use a part of it.") from error
    except malformed as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path} is not valid {kind} ({cause}). {remedy}") from error


def _shallow(document: Any) -> Any:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        level = [node for node in level if isinstance(node, dict | list)]
        if not level:
            return document
        level = [x for node in level for x in (node.values() if isinstance(node, dict) else node)]
    raise RecursionError


def read_json(path: Path) -> Any:
    with parsing(path, "JSON", "It may be cut off: copy or export it again."):
        return _shallow(json.loads(read_bytes(path, "JSON")))


def read_toml(path: AnyPath) -> dict[str, Any]:
    path = Path(path).expanduser()
    remedy = "Text goes in straight quotes, and a Windows path in single ones."
    with parsing(path, "TOML", remedy):
        text = re.sub(r"\r\n?", "\n", read_text(path, "TOML"))
        if LONG_DOTTED_KEY.search(text):
            raise RecursionError
        return _shallow(tomllib.loads(text))


def read_yaml(path: Path) -> Any:
    """Lists, dicts and text only: tags are ignored, and the names `no` and `007` stay as typed."""
    import yaml

    remedy = "Indent with spaces, and put a Windows path in single quotes or none."
    with parsing(path, "YAML", remedy, yaml.YAMLError, OverflowError):
        text = read_text(path, "YAML")
        values, sizes = 0, dict[str | None, int]()
        enclosing: list[tuple[str | None, int]] = []
        for event in yaml.parse(text, yaml.BaseLoader):
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, start = enclosing.pop()
                sizes[anchor] = values - start
            elif isinstance(event, yaml.CollectionStartEvent):
                enclosing.append((event.anchor, values))
            values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if len(enclosing) > MAX_NESTING:
                raise RecursionError
            if values > MAX_YAML_VALUES:
                raise InputError(
                    f"{path} is over the limit of {MAX_YAML_VALUES:,} values once its aliases are "
                    "written out. Check that it is the right file."
                )
        return _shallow(yaml.load(text, yaml.BaseLoader))


class _ShallowTree(TreeBuilder):
    """Also drops namespaces, which no annotation format gives a meaning."""

    depth = 0

    def start(self, tag: Any, attrs: Any) -> Element:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise RecursionError
        return super().start(tag.rpartition("}")[2], attrs)

    def end(self, tag: str) -> Element:
        self.depth -= 1
        return super().end(tag.rpartition("}")[2])


def read_xml(path: Path) -> Element:
    """Entities are refused, since they can read other files or expand without bound."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    with parsing(path, "XML", "Export it again, as UTF-8.", ParseError, LookupError):
        parser = XMLParser(target=_ShallowTree())
        try:
            parser.feed(read_bytes(path, "XML").lstrip())
            return parser.close()
        except DefusedXmlException as error:
            raise InputError(
                f"{path} declares XML entities, which are never expanded. Remove its DOCTYPE."
            ) from error
