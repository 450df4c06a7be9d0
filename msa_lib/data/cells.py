"""Reading one cell of a table, as people type it."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from msa_lib.errors import DataError

NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null")
_NO_NUMBER = (*NO_VALUE, "none", "inf", "-inf", "infinity", "-infinity")
_FORMULA = tuple("=+-@\t\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)


def as_text(value: Any) -> str:
    """A typed cell as a CSV file would have it. A column with a gap turns 7 into 7.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def as_number(cell: str) -> float:
    """With a decimal point or comma. NaN for anything else."""
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(plain) if _NUMBER.fullmatch(plain) else math.nan


def number(cell: str, where: str) -> float:
    """NaN for a cell that is empty, or says that it has no value."""
    value = as_number(cell)
    if math.isnan(value) and cell.lower() not in _NO_NUMBER:
        raise DataError(f"{where}: {cell[:30]!r} is not a number.")
    return value


class NumberReader:
    """Holds a file to one decimal mark: beside 2.5, the cell 1,250 could be either of two."""

    def __init__(self) -> None:
        self.marks: set[str] = set()

    def check(self, text: str, where: str) -> None:
        self.marks.update(mark for mark in ".," if mark in text)
        if len(self.marks) > 1:
            raise DataError(
                f"{where}: the numbers have both . and , in them. Use one decimal mark, and no "
                "separator of thousands."
            )

    def row(self, cells: Sequence[str], names: Sequence[str], where: str) -> np.ndarray:
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            pairs = zip(cells, names, strict=True)
            values = np.array([number(cell, f"{where}, {name}") for cell, name in pairs])
        self.check("".join(cells), where)
        return values


def seconds(cell: str, where: str) -> float:
    """From 75.5, 1:15.5 or 0:01:15.5."""
    return sum(number(part, where) * 60**k for k, part in enumerate(reversed(cell.split(":", 2))))


def whole_number(cell: str, what: str) -> int:
    whole = cell.removesuffix(".0").removesuffix(",0")  # as a column of floats is saved
    if not whole.isdecimal() or len(whole) > 18:
        raise DataError(f"{what} must be a whole number, not {cell[:30]!r}.")
    return int(whole)


def guarded(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    is_formula = cell.lstrip(" \n").startswith(_FORMULA) and math.isnan(as_number(cell))
    return f"'{cell}" if is_formula else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell
