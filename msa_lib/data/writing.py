"""Writing a table piece by piece. No cell of it can run as a formula."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import pandas as pd

from msa_lib.data.cells import as_text, guarded
from msa_lib.data.tables import JSON_LINES
from msa_lib.errors import DataError
from msa_lib.files import replacing

SHEET_ROWS, SHEET_CELL = 1_048_576, 32_767


def write_table(pieces: Iterable[pd.DataFrame], path: Path | None) -> None:
    """In the format that the name's ending says, or else CSV. With no path, to standard output."""
    if path is None:
        return _write_separated(pieces, sys.stdout, ",")
    with replacing(path) as partial:
        if (suffix := path.suffix.lower()) == ".xlsx":
            return _write_workbook(pieces, partial)
        with partial.open("w", encoding="utf-8", newline="") as file:
            if suffix in JSON_LINES:
                return _write_json_lines(pieces, file)
            return _write_separated(pieces, file, "\t" if suffix == ".tsv" else ",")


def _write_separated(pieces: Iterable[pd.DataFrame], file: IO[str], separator: str) -> None:
    for index, piece in enumerate(pieces):
        columns = [
            column if column.dtype.kind in "iuf" else [guarded(as_text(cell)) for cell in column]
            for _, column in piece.items()
        ]
        header = False if index else [guarded(name) for name in piece.columns]
        pd.DataFrame(dict(enumerate(columns))).to_csv(
            file, sep=separator, index=False, header=header, float_format="%.7g"
        )


def _write_json_lines(pieces: Iterable[pd.DataFrame], file: IO[str]) -> None:
    options: dict[str, Any] = {"force_ascii": False, "double_precision": 15, "date_format": "iso"}
    for piece in filter(len, pieces):
        named = piece.set_axis([name or f"column {k}" for k, name in enumerate(piece, 1)], axis=1)
        named.to_json(file, orient="records", lines=True, **options)


def _write_workbook(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook, count = openpyxl.Workbook(write_only=True), 1
    sheet = workbook.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return None if pd.isna(value) else value
        if len(text := as_text(value)) > SHEET_CELL or ILLEGAL_CHARACTERS_RE.search(text):
            raise DataError(f"An xlsx cell cannot hold {text[:30]!r}. Write a CSV file.")
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"  # even if it starts with =
        return made

    try:
        for index, piece in enumerate(pieces):
            if (count := count + len(piece)) > SHEET_ROWS:
                raise DataError(f"An xlsx sheet holds {SHEET_ROWS:,} rows. Write a CSV file.")
            for values in [piece.columns] * (not index) + list(piece.itertuples(False, None)):
                sheet.append(list(map(cell, values)))
    finally:
        workbook.save(path)  # which also removes its temporary file
