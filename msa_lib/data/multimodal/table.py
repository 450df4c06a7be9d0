"""Tables with a row to an utterance: a user's, MMSA's labels, and MOUD's transcripts."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msa_lib.data.cells import NumberReader, number, seconds, unguarded, whole_number
from msa_lib.data.columns import Columns, feature_columns
from msa_lib.data.labels import UNLABELLED, canonical, label_name
from msa_lib.data.multimodal.stored import FEATURES, with_stored_features
from msa_lib.data.multimodal.utterances import POLES, Utterance, Utterances, features
from msa_lib.data.splits import Found
from msa_lib.data.tables import (
    Row,
    Source,
    Table,
    check_columns,
    find_table,
    is_tabular,
    open_table,
    split_of,
)
from msa_lib.data.text_files import MAX_FILE_BYTES, MAX_STREAMED_BYTES, SPLIT_NAMES, files_in
from msa_lib.data.words import check_length, tidy
from msa_lib.errors import DataError

_MOUD = {"#starttime", "#endtime"}
_MOUD_LABELS = {"-1": POLES[0], "1": POLES[1], "0": UNLABELLED, UNLABELLED: UNLABELLED}


class Read(NamedTuple):
    utterances: Utterances  # in the rows' order
    rows: list[Row]  # without their features


def is_about_videos(names: set[str]) -> bool:
    return ("video_id" in names and len(names - {""}) > 1) or bool(feature_columns(list(names)))


def is_header(names: set[str]) -> bool:
    return "text" in names or is_about_videos(names)


def video_table(source: Source, columns: Columns | None = None) -> Table | None:
    """A table with videos or features, or one of MOUD's, if it is such."""
    if not is_tabular(source) and source.suffix.lower() != ".txt":
        return None
    return find_table(
        source, lambda names: is_about_videos(names) or names >= _MOUD, columns, MAX_STREAMED_BYTES
    )


def is_moud(path: Path) -> bool:
    return bool((table := video_table(path)) and set(table.names) >= _MOUD)


def open_utterances(
    source: Source, columns: Columns | None = None, limit: int = MAX_FILE_BYTES
) -> Table:
    needs = "a column named text or video_id, or features named like audio_1"
    table = open_table(source, is_header, columns, needs, limit)
    if "mode" in table.names and "split" not in table.names and "video_id" in table.names:
        return replace(table, names=["split" if name == "mode" else name for name in table.names])
    return table


def video_of(row: Row) -> str:
    """With no such column, each row is a video of its own."""
    return unguarded(row.filled("video_id")) if "video_id" in row.cells else f"row {row.line}"


def utterances_in(rows: Iterable[Row], names: Sequence[str], folder: Path | None = None) -> Read:
    """`folder` is the table's, where `msa extract` may have left the features."""
    columns, numbers = feature_columns(names), NumberReader()
    vectors: dict[str, list[np.ndarray]] = {modality: [] for modality in columns}
    others = set(names).difference(*columns.values())
    kept = []
    for row in rows:
        for modality, each in columns.items():
            values = numbers.row([row.cells[name] for name in each], each, row.where)
            vectors[modality].append(features(values))
        kept.append(row._replace(cells={k: row.cells[k] for k in names if k in others}, values=()))
    made = list(map(_utterance, kept, _clips(kept)))
    arrays = {m: np.reshape(vectors[m], (len(kept), len(each))) for m, each in columns.items()}
    utterances = Utterances.of(made, kept[0].source.rpartition(",")[0] if kept else "", arrays)
    if kept and folder and not vectors and "video_id" in names and (folder / FEATURES).is_dir():
        utterances = with_stored_features(utterances, folder)
    return Read(utterances, kept)


def read_table(table: Table, folder: Path | None = None) -> Read:
    if next(table.rows(), None) is None:
        raise DataError(f"{table.name} has no utterances.")
    return utterances_in(table.rows(), table.names, folder)


def _clips(rows: Sequence[Row]) -> list[int]:
    """By clip_id; else numbered in each video by start; else by line."""
    if rows and {"clip_id", "video_id"} <= rows[0].cells.keys():
        seen: dict[tuple[str, int], int] = {}
        for row in rows:
            key = video_of(row), whole_number(row.cells["clip_id"], f"{row.where}: clip_id")
            if seen.setdefault(key, row.line) != row.line:
                raise DataError(f"{row.where}: video {key[0]} has clip {key[1]} twice.")
        return [clip for _, clip in seen]
    starts = [seconds(row.cells.get("start", "0"), f"{row.where}, start") for row in rows]
    clips, counts = [0] * len(rows), Counter[str]()
    for index in np.argsort(starts, kind="stable").tolist():
        counts[video_of(rows[index])] += 1
        clips[index] = counts[video_of(rows[index])]
    return clips


def _utterance(row: Row, clip: int) -> Utterance:
    text, speaker = (unguarded(row.cells.get(name, "")) for name in ("text", "speaker"))
    label = label_name(row.cells.get("label", ""))
    return Utterance(
        video_of(row), clip, tidy(check_length(text, row.where)), label, speaker=speaker
    )


def _named_by_content(utterances: Utterances) -> Utterances:
    """Rows with no video: copies share a name, so they stay in one split."""
    counts, rows = Counter[str](), []
    for index, row in enumerate(utterances.rows):
        values = b"".join(x[index].tobytes() for x in utterances.vectors.values())
        name = hashlib.sha256(row.text.lower().encode() or values).hexdigest()[:12]
        counts[name] += 1
        rows.append(row._replace(video=name, clip=counts[name]))
    return utterances.with_rows(rows)


def by_split(utterances: Utterances, splits: Sequence[str], fault: str = "has no split") -> Found:
    """With no split named, all is training data."""
    if not any(splits):
        return Found({"train": utterances})
    names = np.array(splits)
    found = {
        name: utterances.take(np.flatnonzero(names == name))
        for name in SPLIT_NAMES
        if name in splits
    }
    left = [utterances.rows[index].id for index in np.flatnonzero(names == "")]
    note = (
        f"{len(left):,} utterances were left out, such as {left[0]}, which {fault}." if left else ""
    )
    return Found(found, (note,) if left else ())


def read_folds(folder: Path) -> dict[str, str]:
    """Each video's split, from any table in the folder that has video_id and split or mode."""
    tables = [open_utterances(file) for file in files_in(folder).values() if video_table(file)]
    return {video_of(row): split_of(row) for table in tables for row in table.rows()}


def moud_rows(files: Iterable[Path]) -> list[tuple[Utterance, float, float]]:
    """A file to a video: start, end, text and -1, 0 or 1. The text's column has no one name."""
    found = []
    for path in files:
        table = video_table(path)
        if table is None or len(table.names) < 4:
            raise DataError(f"{path} lacks MOUD's columns: start, end, text and label.")
        for clip, row in enumerate(table.rows(), start=1):
            start, end, text, label = list(row.cells.values())[:4]
            if (name := label_name(label)) not in _MOUD_LABELS:
                raise DataError(f"{row.where}: the label must be -1, 0 or 1, not {label[:30]!r}.")
            utterance = Utterance(path.stem, clip, tidy(text), _MOUD_LABELS[name])
            found.append((utterance, number(start, row.where), number(end, row.where)))
    return found


def read_split_tables(files: Mapping[str, Source], columns: Columns | None = None) -> Found:
    columns = columns or {}
    tables = {k: check_columns(open_utterances(f, columns), columns) for k, f in files.items()}
    names, parts = feature_columns(tables["train"].names), {}
    places: dict[str, str] = {}
    for split, table in tables.items():
        if any(each != names.get(m, each) for m, each in feature_columns(table.names).items()):
            raise DataError(f"{table.name} and {tables['train'].name} have other feature columns.")
        folder = source.parent if isinstance(source := files[split], Path) else None
        utterances, rows = read_table(table.needing("label"), folder)
        parts[split] = utterances if "video_id" in table.names else _named_by_content(utterances)
        splits = [split_of(row, split if len(tables) > 1 else None) for row in rows]
        for name, row in zip(utterances.label_names, rows, strict=True):
            places.setdefault(name, row.where)
    canonical(places)  # a faulty label is refused here, where its row is known
    found = by_split(parts["train"], splits) if len(tables) == 1 else Found(parts)
    return found._replace(features=names)
