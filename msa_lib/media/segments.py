"""The table of segments: the one that a user gives, and the one that extraction writes."""

import csv
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from msa_lib.data.cells import guarded, seconds, unguarded
from msa_lib.data.labels import UNLABELLED
from msa_lib.data.multimodal import table
from msa_lib.data.multimodal.utterances import Utterance
from msa_lib.data.text_files import files_in
from msa_lib.errors import DataError
from msa_lib.files import replacing

_COLUMNS = ("video_id", "clip_id", "start", "end", "text", "label")


class Segment(NamedTuple):
    clip: int
    start: float = 0.0
    end: float = math.inf  # to the file's end
    text: str = ""  # to be transcribed, if empty
    others: Mapping[str, str] = {}  # the label, and any other cells of its row


def tables_in(source: Path, but: Path) -> list[Path]:
    """Those that lie beside the videos: one table of segments, or MOUD's transcripts."""
    files = list(files_in(source).values()) if source.is_dir() else []
    files = [file for file in files if file.resolve() != but.resolve()]
    found = [file for file in files if table.video_table(file)]
    # Passing over a table would throw away its labels and times.
    if not found and (
        others := [f for f in files if f.suffix.lower() in (".csv", ".tsv", ".xlsx")]
    ):
        raise DataError(f"{others[0]} is no table with a column video_id. Mend it, or move it.")
    if len(found) > 1 and not all(map(table.is_moud, found)):
        raise DataError(f"{found[0]} and {found[1]} both list segments. Name one with --table.")
    return found


def read_segments(files: list[Path]) -> dict[str, list[Segment]]:
    """By video."""
    found: dict[str, list[Segment]] = {}
    for path in files:
        for row, start, end, others in _rows(path):
            start, end = 0.0 if math.isnan(start) else start, math.inf if math.isnan(end) else end
            if not 0 <= start < end:
                raise DataError(f"{path}: {row.id} runs from {start:g} to {end:g} seconds.")
            found.setdefault(row.video, []).append(Segment(row.clip, start, end, row.text, others))
    for video, segments in found.items():
        if sum((each.start, each.end) == (0, math.inf) for each in segments) > 1:
            raise DataError(
                f"{files[0]}: {video} has several rows, so each needs a start and an end."
            )
    return found


def _rows(path: Path) -> Iterable[tuple[Utterance, float, float, dict[str, str]]]:
    if table.is_moud(path):
        for row, start, end in table.moud_rows([path]):
            yield row, start, end, {"label": "" if row.label == UNLABELLED else row.label}
        return
    opened = table.open_utterances(path).needing("video_id")
    for row, line in zip(table.read_table(opened).utterances.rows, opened.rows(), strict=True):
        cells = line.cells
        start, end = (seconds(cells.get(k, ""), f"{line.where}, {k}") for k in _COLUMNS[2:4])
        yield (
            row,
            start,
            end,
            {k: unguarded(v) for k, v in cells.items() if k and k not in _COLUMNS[:5]},
        )


def write_segments(path: Path, videos: Mapping[str, list[Segment]]) -> None:
    rows = [
        dict(zip(_COLUMNS, (video, *each[:4]), strict=False)) | dict(each.others)
        for video, segments in videos.items()
        for each in segments
    ]
    columns = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guarded, columns))
        writer.writerows([guarded(str(row.get(name, ""))) for name in columns] for row in rows)


def with_later_cells(asked: list[Segment], done: list[Segment]) -> list[Segment]:
    """What was typed into the output's table stays, where the given table has nothing."""
    earlier = {(each.clip, each.start): each for each in done}
    merged = []
    for each in asked:
        if (old := earlier.get((each.clip, each.start))) and each.end in (old.end, math.inf):
            filled = {name: cell for name, cell in each.others.items() if cell}
            each = old._replace(text=each.text or old.text, others={**old.others, **filled})
        merged.append(each)
    return merged
