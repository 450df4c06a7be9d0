"""Tables with a row to an utterance: a user's, MMSA's labels, and MOUD's transcripts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msa_lib.data.dialogues import UNLABELLED
from msa_lib.data.multimodal.reading import SPLIT_OF, Found, files_in
from msa_lib.data.multimodal.stored import FEATURES, with_stored_features
from msa_lib.data.multimodal.utterances import POLES, Utterance, Utterances
from msa_lib.data.tables import (
    Header,
    Row,
    find_header,
    label_name,
    number,
    rows_under,
    seconds,
    unguarded,
    whole_number,
)
from msa_lib.data.text_files import SPLIT_NAMES, read_text
from msa_lib.data.words import tidy
from msa_lib.errors import DataError

SUFFIXES = (".csv", ".tsv", ".txt")
_MOUD = {"#starttime", "#endtime"}
_MOUD_LABELS = {"-1": POLES[0], "1": POLES[1], "0": UNLABELLED, UNLABELLED: UNLABELLED}


class Table(NamedTuple):
    utterances: Utterances  # in the file's order
    splits: list[str]  # of each; "" where the file does not say
    rows: list[Row]


def is_header(names: set[str]) -> bool:
    return "video_id" in names and len(names - {""}) > 1


def header_of(path: Path) -> Header | None:
    if path.suffix.lower() not in SUFFIXES:
        return None
    return find_header(read_text(path), lambda names: is_header(names) or names >= _MOUD)


def is_moud(path: Path) -> bool:
    return bool((header := header_of(path)) and set(header.names) >= _MOUD)


def read_table(path: Path, with_features: bool = True) -> Table:
    text = read_text(path)
    if (header := find_header(text, is_header)) is None:
        raise DataError(f"{path} has no header row. It needs the columns video_id, text and label.")
    rows = list(rows_under(header, text, path))
    if not rows:
        raise DataError(f"{path} has no utterances.")
    places = [f"{path}, line {row.line}" for row in rows]
    clips = _clips(rows, places)
    made = [_utterance(*each) for each in zip(rows, clips, places, strict=True)]
    vectors = {
        modality: [
            [number(row.cells[name], f"{place}, {name}") for name in columns]
            for row, place in zip(rows, places, strict=True)
        ]
        for modality, columns in _feature_columns(header.names).items()
    }
    utterances = Utterances.of(made, path, vectors)
    if with_features and not vectors and (path.parent / FEATURES).is_dir():
        utterances = with_stored_features(utterances, path.parent)
    return Table(utterances, [_split(*each) for each in zip(rows, places, strict=True)], rows)


def _feature_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """Sorted by name, with numbers by value, so that the columns' order does not matter."""

    def key(name: str) -> list[str]:
        return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]

    found = {
        modality: sorted((name for name in names if name.startswith(f"{modality}_")), key=key)
        for modality in ("audio", "visual")
    }
    return {modality: columns for modality, columns in found.items() if columns}


def _clips(rows: Sequence[Row], places: Sequence[str]) -> list[int]:
    """By clip_id; else numbered in each video by start; else by line."""
    if "clip_id" in rows[0].cells:
        pairs = zip(rows, places, strict=True)
        return [whole_number(row.cells["clip_id"], f"{place}: clip_id") for row, place in pairs]
    pairs = zip(rows, places, strict=True)
    starts = [seconds(row.cells.get("start", "0"), f"{place}, start") for row, place in pairs]
    clips, counts = [0] * len(rows), Counter[str]()
    for index in np.argsort(starts, kind="stable"):
        counts[rows[index].cells["video_id"]] += 1
        clips[index] = counts[rows[index].cells["video_id"]]
    return clips


def _utterance(row: Row, clip: int, place: str) -> Utterance:
    cells = {name: unguarded(row.cells.get(name, "")) for name in ("video_id", "text", "speaker")}
    if not cells["video_id"]:
        raise DataError(f"{place}: video_id is empty.")
    label = label_name(unguarded(row.cells.get("label", ""))) or UNLABELLED
    return Utterance(cells["video_id"], clip, tidy(cells["text"]), label, speaker=cells["speaker"])


def _split(row: Row, place: str) -> str:
    name = row.cells.get("split", row.cells.get("mode", "")).lower()
    if name and name not in SPLIT_OF:
        raise DataError(f"{place}: the split must be train, validation or test, not {name[:30]!r}.")
    return SPLIT_OF.get(name, "")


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
    tables = [read_table(file, False) for file in files_in(folder).values() if header_of(file)]
    return {
        row.video: split
        for table in tables
        for row, split in zip(table.utterances.rows, table.splits, strict=True)
    }


def moud_rows(files: Iterable[Path]) -> list[tuple[Utterance, float, float]]:
    """A file to a video: start, end, text and -1, 0 or 1. The text's column has no one name."""
    found = []
    for path in files:
        header = header_of(path)
        if header is None or len(header.names) < 4:
            raise DataError(f"{path} lacks MOUD's columns: start, end, text and label.")
        for clip, row in enumerate(rows_under(header, read_text(path), path), start=1):
            place = f"{path}, line {row.line}"
            start, end, text, label = list(row.cells.values())[:4]
            if (name := label_name(label) or UNLABELLED) not in _MOUD_LABELS:
                raise DataError(f"{place}: the label must be -1, 0 or 1, not {label[:30]!r}.")
            utterance = Utterance(path.stem, clip, tidy(text), _MOUD_LABELS[name])
            found.append((utterance, number(start, place), number(end, place)))
    return found


def read_split_tables(files: Mapping[str, Path]) -> Found:
    tables = {split: read_table(file) for split, file in files.items()}
    if len(tables) == 1:
        return by_split(*tables["train"][:2])
    for split, table in tables.items():
        if others := set(table.splits) - {"", split}:
            raise DataError(f"{files[split]} is the {split} split, but has rows of {min(others)}.")
    return Found({split: table.utterances for split, table in tables.items()})
