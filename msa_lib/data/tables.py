"""Tables as people save them: any usual separator, any letter case, a title above the header."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msa_lib.errors import DataError

SEPARATORS = "\t,;"
HEADER_LINES = 20  # the header is looked for among these


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]  # in lower case, with "_" between words


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def find_header(text: str, fits: Callable[[set[str]], bool]) -> Header | None:
    """The first line whose column names `fits` accepts."""
    for number, line in enumerate(text.split("\n", HEADER_LINES)[:HEADER_LINES], start=1):
        for separator in SEPARATORS:
            cells = line.lower().split(separator)
            names = [re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip()) for cell in cells]
            if fits(set(names)):
                return Header(number, separator, names)
    return None


def rows_under(header: Header, text: str, path: Path) -> Iterator[Row]:
    """Every row that is not empty, with the space round its cells removed."""
    names = header.names
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise DataError(f"{path}, line {header.line}: two columns are named {repeated[0]!r}.")
    width = max(index for index, name in enumerate(names, start=1) if name)
    body = "".join(text.split("\n", header.line)[header.line :])
    for number, cells in _split(body, header, path):
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            continue
        # With tabs, an editor that trims lines takes the last, empty cells with it.
        if any(cells[width:]) or (len(cells) < width and header.separator != "\t"):
            raise DataError(
                f"{path}, line {number}: {len(cells)} cells under a header of {width}. "
                "A text needs double quotes round it to hold , or ; and can hold no tab."
            )
        yield Row(number, dict(zip(names[:width], cells + [""] * width, strict=False)))


def _split(body: str, header: Header, path: Path) -> Iterator[tuple[int, list[str]]]:
    number = header.line + 1
    if header.separator == "\t":
        # Raw tab-separated text has stray quotation marks, which must not swallow the next rows.
        for offset, line in enumerate(body.split("\n")):
            yield number + offset, [_unquoted(cell) for cell in line.split("\t")]
        return
    reader = csv.reader(
        io.StringIO(body), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield number, cells
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {number}: a quoted cell is faulty ({error}).") from error


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell
