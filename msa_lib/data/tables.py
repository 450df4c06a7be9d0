"""Tables as people save them: any usual separator, any letter case, a title above the header."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from msa_lib.data import sheets
from msa_lib.data.cells import as_text
from msa_lib.data.columns import COLUMNS, Columns, missing_from, plain_name, renamed
from msa_lib.data.text_files import MAX_FILE_BYTES, MAX_STREAMED_BYTES, SPLIT_OF, read_lines
from msa_lib.errors import DataError

SEPARATORS = "\t,;|"
HEADER_LINES = 20  # the header is looked for among these
JSON_LINES, WORKBOOKS = (".jsonl", ".ndjson", ".json"), (".xlsx", ".xlsm")
_UNREAD = (".xls", ".ods", ".numbers", ".parquet")
SUFFIXES = (".csv", ".tsv", *JSON_LINES, *WORKBOOKS, *_UNREAD)  # of what can only be a table

type Source = Path | pd.DataFrame
Fits = Callable[[set[str]], bool]  # whether these are the names of a header


class Row(NamedTuple):
    source: str  # such as "reviews.csv, line"
    line: int
    cells: dict[str, str]  # by our names, without the space round them
    values: Sequence[Any]  # of every column, as they came

    @property
    def where(self) -> str:
        return f"{self.source} {self.line}"

    def filled(self, name: str) -> str:
        if not self.cells[name]:
            raise DataError(f"{self.where}: {name} is empty.")
        return self.cells[name]


@dataclass(frozen=True)
class Table:
    """It holds no rows: each call of `rows` reads them again."""

    name: str
    header: list[str]  # as written
    names: list[str]  # as we know them
    records: Callable[[], sheets.Records]
    unit: str = "line"
    is_ragged: bool = True  # whether a row may lack its last cells
    columns: Columns = field(default_factory=dict)

    def rows(self) -> Iterator[Row]:
        """Every row but the empty ones, and the header where files were put end to end."""
        width, source = len(self.header), f"{self.name}, {self.unit}"
        header = [name.strip() for name in self.header] if width > 1 else None
        for number, values in self.records():
            cells = [as_text(value).strip() for value in values]
            if not any(cells) or cells[:width] == header:
                continue
            if len(cells) != width:
                if any(cells[width:]) or (len(cells) < width and not self.is_ragged):
                    raise DataError(
                        f"{source} {number}: {len(cells)} cells under a header of {width}. "
                        "A text needs double quotes round it to hold , or ; and can hold no tab."
                    )
                cells, values = (cells + [""] * width)[:width], [*values, *[""] * width][:width]
            yield Row(source, number, dict(zip(self.names, cells, strict=True)), values)

    def needing(self, name: str, other: str = "") -> Self:
        """With the column `name`, for which `other` may stand."""
        is_chosen = name in self.columns and name in self.names
        if other and other in self.names and not is_chosen:
            if name in self.names:
                raise DataError(
                    f"{self.name} has both {name} and {other}. Choose one with `columns`, "
                    f"as in {name}={other}."
                )
            return replace(self, names=[name if n == other else n for n in self.names])
        if name not in self.names:
            raise DataError(
                f"{self.name} has no column {name}, only {_listed(self.header)}. To use one of "
                f"those, set `columns` to {name}=NAME."
            )
        return self


def name_of(source: Source) -> str:
    return str(source) if isinstance(source, Path) else "the DataFrame"


def is_tabular(source: Source) -> bool:
    """Whether it can be nothing but a table."""
    return not isinstance(source, Path) or source.suffix.lower() in SUFFIXES


def has_text(names: set[str]) -> bool:
    return "text" in names


def find_table(
    source: Source, fits: Fits, columns: Columns | None = None, limit: int = MAX_FILE_BYTES
) -> Table | None:
    """None if no line's names `fits`. Of several, the one with the most of ours is the header."""
    columns = columns or {}
    best: dict[str, tuple[tuple[int, int], Table]] = {}
    for sheet, table in _candidates(source, limit):
        written = [plain_name(name) for name in table.header]
        if fits(set(names := renamed(written, columns))):
            rank = sum(name in COLUMNS for name in set(names)), len(names)
            if sheet not in best or rank > best[sheet][0]:
                best[sheet] = rank, replace(table, names=names, columns=columns)
    if len(best) > 1:
        raise DataError(
            f"{source} has a table on each of the sheets {_listed(list(best))}. Put them on one, "
            "with a column split if they are splits."
        )
    for _, table in best.values():
        if repeated := [name for name, n in Counter(table.names).items() if name and n > 1]:
            raise DataError(f"{table.name}: two columns are named {repeated[0]!r}.")
        return table
    return None


def open_table(
    source: Source,
    fits: Fits = has_text,
    columns: Columns | None = None,
    needs: str = "a column named text",
    limit: int = MAX_FILE_BYTES,
) -> Table:
    if table := find_table(source, fits, columns, limit):
        return table
    headers = [table.header for _, table in _candidates(source, limit)]
    start = f" It starts with {_listed(max(headers[:20], key=len))}." if headers else ""
    raise DataError(
        f"{name_of(source)} has no header row with {needs}.{start} For other names, set `columns`, "
        "as in text=Review,label=Stars."
    )


def holds_table(source: Source, fits: Fits, columns: Columns | None = None) -> bool:
    """As against plain lines, or a benchmark's own format."""
    return is_tabular(source) or bool(find_table(source, fits, columns, MAX_STREAMED_BYTES))


def tables_in(files: Mapping[str, Source], columns: Columns) -> dict[str, Table] | None:
    """For a reader that has a format of its own too: None if the files are in that."""
    if columns or holds_table(files["train"], has_text):
        return {split: open_table(file, has_text, columns) for split, file in files.items()}
    return None


def check_columns(table: Table, columns: Columns) -> Table:
    if absent := missing_from([plain_name(name) for name in table.header], columns):
        raise DataError(
            f"`columns` names {absent[0]!r}, but {table.name} has {_listed(table.header)}."
        )
    return table


def split_of(row: Row, file_is: str | None = None) -> str:
    """The row's own split, or else its file's, or "". A lone file is no split's."""
    name = row.cells.get("split", "").lower()
    if name and name not in SPLIT_OF:
        raise DataError(
            f"{row.where}: the split must be train, validation or test, not {name[:30]!r}."
        )
    if name and file_is and SPLIT_OF[name] != file_is:
        raise DataError(f"{row.where}: the file is the {file_is} split, but has rows of {name}.")
    return SPLIT_OF.get(name) or file_is or ""


def rows_by_split(tables: Mapping[str, Table]) -> dict[str, list[Row]]:
    """With no split named, all is training data."""
    found: dict[str, list[Row]] = {}
    for split, table in tables.items():
        rows = list(check_columns(table, table.columns).rows())
        if not rows:
            raise DataError(f"{table.name} has no rows under its header.")
        for row in rows:
            found.setdefault(split_of(row, split if len(tables) > 1 else None), []).append(row)
    if "" in found and len(found) > 1:
        raise DataError(f"{found[''][0].where}: split is empty, where other rows have one.")
    if not found.keys() & {"", "train"}:
        raise DataError(f"{tables['train'].name} has no row whose split is train.")
    return {split or "train": rows for split, rows in found.items()}


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12]) + ", ..." * (len(names) > 12)


def _candidates(source: Source, limit: int) -> Iterator[tuple[str, Table]]:
    """Each way to read it, with the sheet that it is on."""
    if isinstance(source, pd.DataFrame):
        header = [str(name) for name in source.columns]
        records = partial(_frame_records, source)
        yield "", Table(name_of(source), header, [], records, "row")
    elif (suffix := source.suffix.lower()) in _UNREAD:
        raise DataError(f"{source}: {suffix} files are not read. Save it as xlsx or CSV.")
    elif suffix in JSON_LINES:
        yield "", _json_table(source, limit)
    elif suffix in WORKBOOKS:
        for title, top in sheets.sheet_tops(source, HEADER_LINES).items():
            for number, values in enumerate(top, start=1):
                records = partial(sheets.sheet_records, source, title, number)
                yield title, Table(str(source), _header(values), [], records, "row")
    else:
        lines = list(islice(read_lines(source, limit), HEADER_LINES))
        for number, line in enumerate(lines, start=1):
            for separator in SEPARATORS:
                header = _header(sheets.cells_of(line, separator))
                # Among plain sentences, a line that reads "Text" is not the end of a title.
                if (
                    len(header) > 1
                    or is_tabular(source)
                    or not "".join(lines[: number - 1]).strip()
                ):
                    records = partial(sheets.separated_records, source, separator, number, limit)
                    yield "", Table(str(source), header, [], records, is_ragged=separator == "\t")


def _header(values: Sequence[Any]) -> list[str]:
    names = [as_text(value) for value in values]
    return names[: max((k for k, name in enumerate(names, start=1) if name.strip()), default=0)]


def _frame_records(frame: pd.DataFrame) -> sheets.Records:
    return enumerate(frame.itertuples(index=False, name=None), start=1)


def _json_table(path: Path, limit: int) -> Table:
    """Its columns are the keys that any line has, however each line spells them."""
    keys = dict.fromkeys(key for _, content in sheets.json_objects(path, limit) for key in content)
    spellings: dict[str, str] = {}
    first = {key: spellings.setdefault(plain_name(key), key) for key in keys}

    def records() -> sheets.Records:
        for number, content in sheets.json_objects(path, limit):
            values = {first[key]: value for key, value in content.items()}
            if len(values) < len(content):
                raise DataError(f"{path}, line {number}: two keys differ only in letter case.")
            yield number, [values.get(key) for key in spellings.values()]

    return Table(str(path), list(spellings.values()), [], records)
