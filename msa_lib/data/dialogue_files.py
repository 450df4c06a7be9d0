"""The readers of dialogues: MELD's and EC's tables, DailyDialog's zip and IEMOCAP's pickle."""

import json
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msa_lib.data.dialogues import UNLABELLED, Dialogue, Dialogues, Turn, checked
from msa_lib.data.pickles import PICKLES, read_pickle
from msa_lib.data.splits import Splits, complete_splits
from msa_lib.data.tables import Row, find_header, label_name, rows_under, whole_number
from msa_lib.data.text_files import MAX_FILE_BYTES, read_text
from msa_lib.errors import DataError

MAX_LABELS = 100
IEMOCAP_LABELS = ("happy", "sad", "neutral", "angry", "excited", "frustrated")

_TEXT, _LABEL = ("utterance", "text"), ("emotion", "label")
_SCENE = ("season", "episode", "scene_id")  # EmoryNLP's name for a dialogue
_EC_TURNS = ("turn1", "turn2", "turn3")


class Table(NamedTuple):
    dialogues: Dialogues
    names: list[str]  # (examples,) each one's dialogue, as the file names it
    lines: list[int]  # (examples,) where each is in the file


def _is_header(names: set[str]) -> bool:
    known = names & {*_TEXT, *_LABEL, *_SCENE, "dialogue_id", "speaker"}
    return names >= set(_EC_TURNS) or (len(known) > 1 and bool(known & set(_TEXT)))


def has_dialogues(path: Path) -> bool:
    is_packed = path.suffix.lower() in (".zip", *PICKLES)
    return is_packed or find_header(read_text(path), _is_header) is not None


def read_table(path: Path, need_labels: bool = True) -> Table:
    text = read_text(path)
    header = find_header(text, _is_header)
    if header is None:
        raise DataError(
            f"{path} has no header row. It needs the columns Utterance, Dialogue_ID and Emotion, "
            "or turn1, turn2, turn3 and label."
        )
    label = _one_of(_LABEL, header.names, path) if need_labels else None
    rows = rows_under(header, text, path)
    if set(header.names) >= set(_EC_TURNS):
        table = _three_turn_table(rows, label, path)
    else:
        table = _turn_table(rows, header.names, label, path)
    if not len(table.dialogues):
        raise DataError(f"{path} has no {'labelled ' if need_labels else ''}turns.")
    return table


def _one_of(choices: tuple[str, str], names: list[str], path: Path) -> str:
    found = [name for name in choices if name in names]
    if len(found) != 1:
        raise DataError(
            f"{path} must have one column named {' or '.join(choices)}, not {len(found)}."
        )
    return found[0]


def _label(row: Row, column: str | None) -> str | None:
    if column is None:
        return UNLABELLED
    name = label_name(row.cells[column])
    return None if name in ("", UNLABELLED) else name


def _turn_table(rows: Iterable[Row], names: list[str], label: str | None, path: Path) -> Table:
    """MELD's layout: a row to a turn. Utterance_ID orders them, or else the file does."""
    text = _one_of(_TEXT, names, path)
    keys = _SCENE if "dialogue_id" not in names and set(_SCENE) <= set(names) else ("dialogue_id",)
    if keys[0] not in names:
        raise DataError(f"{path} has no column Dialogue_ID, to say which turns belong together.")
    found: dict[str, dict[float, Row]] = {}
    for row in rows:
        where = f"{path}, line {row.line}"
        if empty := [name for name in (text, *keys) if not row.cells[name]]:
            raise DataError(f"{where}: {empty[0]} is empty.")
        turns = found.setdefault("/".join(row.cells[key] for key in keys), {})
        place = whole_number(row.cells.get("utterance_id", str(row.line)), f"{where}: Utterance_ID")
        if place in turns:
            raise DataError(f"{where}: line {turns[place].line} is the same turn of this dialogue.")
        turns[place] = row
    dialogues, of_examples, lines = [], [], []
    for name, turns in found.items():
        ordered = [turns[place] for place in sorted(turns)]
        made = [
            Turn(row.cells[text], row.cells.get("speaker", ""), _label(row, label))
            for row in ordered
        ]
        dialogues.append(checked(made, f"{path}, dialogue {name}"))
        scored = [row.line for row, turn in zip(ordered, made, strict=True) if turn.label]
        lines += scored
        of_examples += [name] * len(scored)
    return Table(Dialogues(tuple(dialogues)), of_examples, lines)


def _three_turn_table(rows: Iterable[Row], label: str | None, path: Path) -> Table:
    """EC's layout: a row to a dialogue, of which only the last turn is labelled."""
    dialogues, names, lines = [], [], []
    for row in rows:
        where, emotion = f"{path}, line {row.line}", _label(row, label)
        if emotion is None:
            raise DataError(f"{where}: {label} is empty.")
        first, reply, last = (row.cells[name] for name in _EC_TURNS)
        turns = [Turn(first, "a", None), Turn(reply, "b", None), Turn(last, "a", emotion)]
        dialogues.append(checked(turns, where))
        names.append(row.cells.get("id", str(len(dialogues))))
        lines.append(row.line)
    return Table(Dialogues(tuple(dialogues), "micro_f1_emotions"), names, lines)


def _dailydialog(path: Path) -> dict[str, Dialogues]:
    splits: dict[str, list[Dialogue]] = {"train": [], "validation": [], "test": []}
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo("data/dialogues.json")
            if member.file_size > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to over {MAX_FILE_BYTES // 10**6} MB")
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


def read_dialogue_splits(files: Mapping[str, Path]) -> Splits[Dialogues]:
    source = files["train"]
    if (suffix := source.suffix.lower()) in (".zip", *PICKLES):
        if len(files) > 1:
            raise DataError(f"{source} holds its own splits: give its path, not its folder's.")
        given = _dailydialog(source) if suffix == ".zip" else _iemocap(source)
    else:
        given = {split: read_table(file).dialogues for split, file in files.items()}
    labels = set(given["train"].label_names) if "train" in given else set()
    if not 2 <= len(labels) <= MAX_LABELS:
        raise DataError(f"{source} has {len(labels)} labels. Training takes 2 to {MAX_LABELS}.")
    given = {split: replace(d, metric=given["train"].metric) for split, d in given.items()}
    splits = complete_splits(given, str(source))
    return replace(splits, notes=(*splits.notes, *_notes(splits)))


def _notes(splits: Splits[Dialogues]) -> Iterable[str]:
    for name, split in splits.by_name().items():
        if context := len(split.turns) - len(split):
            yield f"{context:,} turns of the {name} split have no label, and serve as context."
        if new := sorted(set(split.label_names) - set(splits.train.label_names)):
            yield f"Training lacks these labels of the {name} split, so none is predicted: {new}"
