"""Tables as people save them: any usual separator, any letter case, a title above the header."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msa_lib.data.words import tidy
from msa_lib.errors import DataError

SEPARATORS = "\t,;"
HEADER_LINES = 20  # the header is looked for among these
_FORMULA = tuple("=+-@\t\r")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "infinity", "-infinity")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)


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


def label_name(cell: str) -> str:
    return tidy(unicodedata.normalize("NFKC", cell)).lower().removesuffix(".")


def as_number(cell: str) -> float:
    """With a decimal point or comma. NaN for anything else."""
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(plain) if _NUMBER.fullmatch(plain) else math.nan


def number(cell: str, where: str) -> float:
    """NaN for a cell that is empty, or says that it has no value."""
    value = as_number(cell)
    if math.isnan(value) and cell.lower() not in _MISSING:
        raise DataError(f"{where}: {cell[:30]!r} is not a number.")
    return value


def seconds(cell: str, where: str) -> float:
    """From 75.5, 1:15.5 or 0:01:15.5."""
    return sum(number(part, where) * 60**k for k, part in enumerate(reversed(cell.split(":", 2))))


def guarded(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    is_formula = cell.startswith(_FORMULA) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def whole_number(cell: str, what: str) -> int:
    whole = cell.removesuffix(".0").removesuffix(",0")  # as a column of floats is saved
    if not whole.isdecimal() or len(whole) > 18:
        raise DataError(f"{what} must be a whole number, not {cell[:30]!r}.")
    return int(whole)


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
