"""CSV tables: read as people save them, written so that text stays text in a spreadsheet."""

import csv
import io
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from figureground.core.documents import read_text
from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath

SEPARATORS = ",;\t"
MAX_TITLE_ROWS = 100
FORMULA_STARTS = ("=", "+", "-", "@")


class MissingColumns(InputError):
    """No row of the file names all the required columns."""


class Row(dict[str, str]):
    """Cells by lower-case column name. An empty cell is the empty string."""

    __slots__ = ("line",)
    line: int


def read_table(
    path: AnyPath,
    required: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    keep_case: bool = False,
) -> list[Row]:
    """The rows below the first one that names every required column.

    `aliases` maps other names to a column's own, and applies where that name is absent.
    `keep_case` leaves the names of columns that are not required as they are written.
    """
    path, aliases = Path(path).expanduser(), aliases or {}
    text = read_text(path, "CSV")
    separator, header_line, columns = _find_header(path, text, required, aliases)
    if keep_case:
        written = next(cells for n, cells in _lines(path, text, separator) if n == header_line)
        pairs = zip(columns, written, strict=False)
        columns = [name if name in required else _unguarded(cell) for name, cell in pairs]
    if repeated := [name for name in dict.fromkeys(columns) if name and columns.count(name) > 1]:
        raise InputError(f"{path} has more than one column {some_of(repeated)}. Keep one of each.")
    rows = []
    for line, cells in _lines(path, text, separator):
        if line <= header_line or not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise InputError(
                f"{path}, line {line}, has {len(cells)} cells under {len(columns)} column names. "
                f"Put double quotes around any value that contains {separator!r}."
            )
        named = itertools.zip_longest(columns, cells, fillvalue="")
        row = Row((name, _unguarded(cell)) for name, cell in named if name)
        row.line = line
        rows.append(row)
    return rows


def write_table(rows: Iterable[Mapping[str, object]]) -> str:
    """CSV text with a column for every key. None and absent keys give empty cells."""
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    if columns:
        writer.writerow(map(_guarded, columns))
        writer.writerows([_guarded(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def _lines(
    path: Path, text: str, separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it starts."""
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}, is not valid CSV ({error}). Check its double quotes."
        ) from error


def _column_names(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    names = [_unguarded(cell).lower() for cell in cells]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names


def _find_header(
    path: Path, text: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The separator, the header's line and its column names."""
    wanted = {name.lower() for name in required}
    candidates = [
        (separator, line, _column_names(cells, aliases))
        for separator in SEPARATORS
        # The opening is enough, and a wrong separator must not trip over quotes further down.
        for line, cells in itertools.islice(
            _lines(path, text[: csv.field_size_limit()], separator, strict=False), MAX_TITLE_ROWS
        )
        if any(cells)
    ]
    if not candidates:
        raise MissingColumns(f"{path} is empty. It needs the columns {some_of(required)}.")
    separator, line, names = min(
        candidates, key=lambda found: (len(wanted - set(found[2])), found[1], -len(found[2]))
    )
    if missing := [name for name in required if name.lower() not in names]:
        raise MissingColumns(
            f"{path} has no column {some_of(missing)}: line {line} holds "
            f"{some_of((name[:40] for name in names), 8)}. It needs a header row with "
            f"{some_of(required)}, separated by commas, semicolons or tabs."
        )
    return separator, line, names


def _needs_guard(text: str) -> bool:
    # Looking past apostrophes lets text that itself starts with one be read back unchanged.
    bare = text.lstrip("'")
    return bare.startswith(FORMULA_STARTS) or bare != bare.strip()


def _guarded(value: object) -> object:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    return f"'{text}" if isinstance(text, str) and _needs_guard(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell.strip()
