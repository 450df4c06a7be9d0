"""The numbered rows of a CSV, TSV, JSON Lines or xlsx file, as they are, one at a time."""

import csv
import json
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from msa_lib.data.text_files import (
    MAX_FILE_BYTES,
    MAX_LINE,
    MAX_STREAMED_BYTES,
    check_size,
    read_lines,
)
from msa_lib.errors import DataError

Records = Iterator[tuple[int, Sequence[Any]]]

MAX_CELL_LINES = 1_000  # in a quoted cell between tabs
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_CLOSING = re.compile(r'(?:[^"\t]|"")*+"(?=\t|$)')


def cells_of(line: str, separator: str) -> list[str]:
    """Of a line that may be a header, or anything else."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def separated_records(path: Path, separator: str, skip: int, limit: int) -> Records:
    lines = islice(read_lines(path, limit), skip, None)
    if separator == "\t":
        yield from _tab_records(lines, skip + 1)
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {number}: a quoted cell is faulty ({error}).") from error


def _tab_records(lines: Iterable[str], number: int) -> Records:
    """Raw text has stray quotation marks, which must not swallow the next rows. So a cell runs
    over lines only if it closes before the next tab.
    """
    unread, ahead = (line.removesuffix("\n") for line in lines), deque[str]()
    while (line := ahead.popleft() if ahead else next(unread, None)) is not None:
        first, cells = number, line.split("\t")
        while _OPEN_CELL.fullmatch(cells[-1]):
            ahead.extend(islice(unread, MAX_CELL_LINES - len(ahead)))
            ends = (
                k for k, s in enumerate(ahead) if not _OPEN_CELL.fullmatch(f'"{s}') or "\t" in s
            )
            if (last := next(ends, None)) is None or not _CLOSING.match(ahead[last]):
                break
            more = [ahead.popleft() for _ in range(last + 1)]
            cells[-1:] = "\n".join([cells[-1], *more]).split("\t")
            number += len(more)
        yield first, [_unquoted(cell) for cell in cells]
        number += 1


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell


def line_records(path: Path) -> Records:
    lines = read_lines(path, MAX_STREAMED_BYTES)
    return enumerate(([line.strip()] for line in lines), start=1)


def json_objects(path: Path, limit: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path, limit), start=1):
        if not line.strip():
            continue
        try:
            content = json.loads(line)
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise DataError(f"{path}, line {number}: JSON Lines has one whole object to a line.")
        yield number, content


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    check_size(path, MAX_FILE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, MAX_FILE_BYTES, sum(part.file_size for part in archive.infolist()))
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
            yield workbook
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise DataError(f"{path} is damaged, locked, or not an xlsx file: {error}.") from error


def _sheet_records(sheet: Any) -> Records:
    sheet.reset_dimensions()  # some programs state too few
    return enumerate(sheet.iter_rows(values_only=True), start=1)


def sheet_tops(path: Path, count: int) -> dict[str, list[Sequence[Any]]]:
    """The first rows of each sheet."""
    with _workbook(path) as workbook:
        return {
            sheet.title: [values for _, values in islice(_sheet_records(sheet), count)]
            for sheet in workbook.worksheets
        }


def sheet_records(path: Path, title: str, skip: int) -> Records:
    with _workbook(path) as workbook:
        yield from islice(_sheet_records(workbook[title]), skip, None)
