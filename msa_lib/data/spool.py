"""Taking a long table a few rows at a time, in memory that does not grow with it."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from msa_lib.data.tables import Row
from msa_lib.errors import DataError

CHUNK_ROWS, CHUNK_CELLS = 2_048, 500_000


def chunks(groups: Iterable[Sequence[Row]]) -> Iterator[list[Row]]:
    """No group is parted. There is always one chunk, if only an empty one."""
    chunk: list[Row] = []
    for group in groups:
        if chunk and (len(chunk) >= CHUNK_ROWS or len(chunk) * len(chunk[0].values) >= CHUNK_CELLS):
            yield chunk
            chunk = []
        chunk += group
    yield chunk


class Spool:
    """Rows on disk, so that those of one dialogue or video can meet wherever they are.

    It reads back only the pickles that it has just written, to a file that has no name.
    """

    def __init__(self) -> None:
        self._disk = sqlite3.connect("")
        self._disk.executescript(
            "CREATE TABLE rows (line INTEGER PRIMARY KEY, name TEXT, row BLOB);"
            "CREATE TABLE answers (line INTEGER PRIMARY KEY, answer BLOB);"
        )

    def close(self) -> None:
        self._disk.close()

    def add(self, rows: Iterable[Row], group_of: Callable[[Row], object], limit: int) -> None:
        entries = ((row.line, ascii(group_of(row)), pickle.dumps(row)) for row in rows)
        self._disk.executemany("INSERT INTO rows VALUES (?, ?, ?)", entries)
        self._disk.execute("CREATE INDEX by_group ON rows (name, line)")
        query = "SELECT min(line) FROM rows GROUP BY name HAVING count(*) > ?"
        for (line,) in self._disk.execute(query, [limit]):
            (row,) = self._disk.execute("SELECT row FROM rows WHERE line = ?", [line]).fetchone()
            raise DataError(
                f"{pickle.loads(row).where}: its dialogue or video is over the limit of "
                f"{limit:,} rows."
            )

    def groups(self) -> Iterator[list[Row]]:
        entries = self._disk.execute("SELECT name, row FROM rows ORDER BY name, line")
        for _, group in groupby(entries, lambda entry: entry[0]):
            yield [pickle.loads(row) for _, row in group]

    def keep(self, rows: Sequence[Row], answers: Iterable[Any]) -> None:
        entries = zip((row.line for row in rows), map(pickle.dumps, answers), strict=True)
        self._disk.executemany("INSERT INTO answers VALUES (?, ?)", entries)

    def answers_to(self, rows: Sequence[Row]) -> list[Any]:
        """For rows that follow each other in the table."""
        query = "SELECT answer FROM answers WHERE line BETWEEN ? AND ? ORDER BY line"
        span = (rows[0].line, rows[-1].line) if rows else (1, 0)
        return [pickle.loads(answer) for (answer,) in self._disk.execute(query, span)]
