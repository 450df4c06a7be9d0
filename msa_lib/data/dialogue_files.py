"""The readers of dialogues: MELD's and EC's tables, DailyDialog's zip and IEMOCAP's pickle."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msa_lib.data.cells import whole_number
from msa_lib.data.columns import Columns
from msa_lib.data.dialogues import Dialogue, Dialogues, Turn, checked
from msa_lib.data.labels import UNLABELLED, canonical, label_name
from msa_lib.data.pickles import PICKLES, read_pickle
from msa_lib.data.splits import Found
from msa_lib.data.tables import Row, Source, Table, find_table, open_table, rows_by_split
from msa_lib.data.text_files import MAX_FILE_BYTES, check_size
from msa_lib.data.words import check_length
from msa_lib.errors import DataError

IEMOCAP_LABELS = ("happy", "sad", "neutral", "angry", "excited", "frustrated")

_SCENE = ("season", "episode", "scene_id")  # EmoryNLP's name for a dialogue
_EC_TURNS = ("turn1", "turn2", "turn3")
_PACKED = (".zip", *PICKLES)


class Read(NamedTuple):
    dialogues: Dialogues
    rows: list[Row]  # (examples,) each one's own


def _is_header(names: set[str]) -> bool:
    return names >= set(_EC_TURNS) or bool(names & {"text", "utterance"})


def _is_packed(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in _PACKED


def has_dialogues(source: Source, columns: Columns) -> bool:
    if _is_packed(source):
        return True
    table = find_table(source, _is_header, columns)
    return bool(table and {"dialogue_id", "scene_id", "turn1", "utterance"} & set(table.names))


def open_dialogues(source: Source, columns: Columns, limit: int = MAX_FILE_BYTES) -> Table:
    needs = "the columns text and dialogue_id, or turn1, turn2 and turn3"
    table = open_table(source, _is_header, columns, needs, limit)
    if set(table.names) >= set(_EC_TURNS):
        return table
    table = table.needing("text", "utterance")
    return table if set(_SCENE) <= set(table.names) else table.needing("dialogue_id")


def dialogue_of(row: Row) -> tuple[str, ...]:
    """Its dialogue's name. Each split may number its own from the start."""
    if row.cells.keys() >= set(_EC_TURNS):
        return (str(row.line),)
    keys = ("dialogue_id",) if "dialogue_id" in row.cells else _SCENE
    return (row.cells.get("split", "").lower(), *map(row.filled, keys))


def dialogues_in(rows: Sequence[Row], with_labels: bool = True) -> Read:
    def label(row: Row) -> str | None:
        name = label_name(row.cells["label"]) if with_labels else UNLABELLED
        return None if with_labels and name == UNLABELLED else name

    if rows and rows[0].cells.keys() >= set(_EC_TURNS):
        made = [_three_turns(row, label(row)) for row in rows]
        return Read(Dialogues(tuple(made), "micro_f1_emotions"), list(rows))
    dialogues, examples = [], []
    for ordered in _by_dialogue(rows):
        texts = [check_length(row.filled("text"), row.where) for row in ordered]
        pairs = zip(texts, ordered, strict=True)
        turns = [Turn(text, row.cells.get("speaker", ""), label(row)) for text, row in pairs]
        dialogues.append(checked(turns, f"{ordered[0].where}, whose dialogue is too long"))
        examples += [row for row, turn in zip(ordered, turns, strict=True) if turn.label]
    return Read(Dialogues(tuple(dialogues)), examples)


def _by_dialogue(rows: Sequence[Row]) -> list[list[Row]]:
    """MELD's layout: a row to a turn. utterance_id orders them, or else the file does."""
    found: dict[tuple[str, ...], dict[int, Row]] = {}
    for row in rows:
        turns, cell = found.setdefault(dialogue_of(row), {}), row.cells.get("utterance_id")
        place = row.line if cell is None else whole_number(cell, f"{row.where}: utterance_id")
        if place in turns:
            raise DataError(
                f"{row.where}: line {turns[place].line} is the same turn of this dialogue."
            )
        turns[place] = row
    return [[turns[place] for place in sorted(turns)] for turns in found.values()]


def _three_turns(row: Row, label: str | None) -> Dialogue:
    """EC's layout: a row to a dialogue, of which only the last turn is labelled."""
    if label is None:
        raise DataError(f"{row.where}: label is empty.")
    first, reply, last = (row.cells[name] for name in _EC_TURNS)
    return checked(
        [Turn(first, "a", None), Turn(reply, "b", None), Turn(last, "a", label)], row.where
    )


def _read_tables(files: Mapping[str, Source], columns: Columns) -> dict[str, Dialogues]:
    tables = {k: open_dialogues(f, columns).needing("label", "emotion") for k, f in files.items()}
    read = {split: dialogues_in(rows) for split, rows in rows_by_split(tables).items()}
    places: dict[str, str] = {}
    for split, (dialogues, rows) in read.items():
        if not rows:
            raise DataError(
                f"{tables.get(split, tables['train']).name} has no labelled {split} turns."
            )
        for name, row in zip(dialogues.label_names, rows, strict=True):
            places.setdefault(name, row.where)
    spelling = canonical(places)
    return {
        k: d.with_labels(spelling[name] for name in d.label_names) for k, (d, _) in read.items()
    }


def _dailydialog(path: Path) -> dict[str, Dialogues]:
    splits: dict[str, list[Dialogue]] = {"train": [], "validation": [], "test": []}
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo("data/dialogues.json")
            check_size(path, MAX_FILE_BYTES, member.file_size)
            for entry in json.loads(archive.read(member)):
                turns = [Turn(t["utterance"], t["speaker"], t["emotion"]) for t in entry["turns"]]
                splits[entry["data_split"]].append(
                    checked(turns, f"{path}, {entry['dialogue_id']}")
                )
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise DataError(f"{path} is not ConvLab's DailyDialog archive: {error}.") from error
    return {name: Dialogues(tuple(d), "micro_f1_emotions") for name, d in splits.items() if d}


def _iemocap(path: Path) -> dict[str, Dialogues]:
    content, names = read_pickle(path), dict(enumerate(IEMOCAP_LABELS))
    try:
        _, speakers, labels, _, _, _, sentences, train, test = content

        def dialogue(key: str) -> Dialogue:
            columns = zip(sentences[key], speakers[key], labels[key], strict=True)
            turns = [Turn(str(text), str(who), names[label]) for text, who, label in columns]
            return checked(turns, f"{path}, dialogue {key}")

        # Sorted, since the file holds sets, whose order changes from one process to the next.
        splits = {"train": sorted(train), "test": sorted(test)}
        return {
            name: Dialogues(tuple(map(dialogue, keys))) for name, keys in splits.items() if keys
        }
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise DataError(
            f"{path} is not laid out like Poria's IEMOCAP_features_raw.pkl: nine parts, with "
            f"labels from 0 to 5 ({error!r})."
        ) from error


def read_dialogue_files(files: Mapping[str, Source], columns: Columns) -> Found:
    source = files["train"]
    if not _is_packed(source):
        given = _read_tables(files, columns)
    elif len(files) > 1:
        raise DataError(f"{source} holds its own splits: give its path, not its folder's.")
    else:
        given = _dailydialog(source) if source.suffix.lower() == ".zip" else _iemocap(source)
    if "train" not in given:
        raise DataError(f"{source} has no dialogues to train on.")
    context = sum(len(split.turns) - len(split) for split in given.values())
    notes = (f"{context:,} turns have no label, and serve as context.",) if context else ()
    return Found({k: replace(d, metric=given["train"].metric) for k, d in given.items()}, notes)
