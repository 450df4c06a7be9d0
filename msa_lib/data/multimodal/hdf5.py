"""HDF5 files: the CMU SDK's computational sequences (`.csd`), and MFN's padded arrays."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pooch

from msa_lib.data.multimodal.poria import MODALITY_OF
from msa_lib.data.multimodal.reading import (
    as_text,
    check_size,
    laid_out_as,
    sentence,
    unpadded,
    video_and_clip,
    with_label,
)
from msa_lib.data.multimodal.table import by_split, read_folds
from msa_lib.data.multimodal.utterances import Utterance, Utterances, overlap_means
from msa_lib.data.splits import Found
from msa_lib.data.text_files import SPLIT_OF, files_in
from msa_lib.errors import DataError

# What a .csd file holds, by the first of these that its name matches.
_ROLES = {
    "labels": "label",
    "unused": "phone|wordvector|glove",
    "words": "word",
    "audio": "covarep|opensmile|acoustic|audio",
    "visual": "facet|openface|visual|video",
}
_PAUSE = "sp"
# The SDK tutorial's copy of MOSI's words, in which each word is one row after its times.
_SHIFTED_WORDS = "181272eb7ea3654941b7834604d0a61314368f4085668afae9f04c42a4610dee"
_MFN_NAME = re.compile(r"(x|y|text|audio|video)_(train|valid|test)(?:_emb)?\.h5")
_MFN_WIDTHS = {"text": 300, "audio": 5, "visual": 20}  # side by side in X_train.h5


def _array(dataset: Any) -> np.ndarray:
    check_size(dataset.nbytes, f"{dataset.name} in {dataset.file.filename}")
    return dataset[()]


def read_csd(folder: Path) -> Found:
    """A segment is a row of the labels. It has the words whose middles lie within it."""
    files = _csd_files(folder)
    is_shifted = "words" in files and pooch.file_hash(str(files["words"])) == _SHIFTED_WORDS
    rows: list[Utterance] = []
    steps: dict[str, list[np.ndarray]] = {r: [] for r in files if r in ("audio", "visual")}
    with laid_out_as("the CMU SDK's .csd files", folder), ExitStack() as stack:
        opened = {role: stack.enter_context(h5py.File(file)) for role, file in files.items()}
        data = {role: next(iter(file.values()))["data"] for role, file in opened.items()}
        widths = {role: next(iter(data[role].values()))["features"].shape[1] for role in steps}
        for key in data["labels"]:
            tracks = {role: _track(group, key, widths.get(role, 1)) for role, group in data.items()}
            if is_shifted:
                tracks["words"] = tracks["words"][0][1:], tracks["words"][1][:-1]
            video, first = video_and_clip(key)
            for clip, (label, span) in enumerate(zip(*tracks["labels"], strict=True), start=first):
                words, spans = _words(*tracks["words"], span) if "words" in data else ([], [span])
                rows.append(with_label(Utterance(video, clip, sentence(words)), label))
                for role, found in steps.items():
                    found.append(overlap_means(*tracks[role], np.reshape(spans, (-1, 2))))
    utterances, folds = Utterances.of(rows, folder, sequences=steps), read_folds(folder)
    return by_split(utterances, [folds.get(row.video, "") for row in rows], "is in no fold")


def _csd_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for name, file in files_in(folder).items():
        if not name.endswith(".csd"):
            continue
        role = next((role for role, pattern in _ROLES.items() if re.search(pattern, name)), None)
        if role is None:
            raise DataError(f"{file}: its name must say labels, words, audio or visual.")
        if role in found:
            raise DataError(f"{found[role]} and {file} both hold {role}. Keep one in the folder.")
        found |= {} if role == "unused" else {role: file}
    if "labels" not in found:
        raise DataError(f"{folder} has no .csd file of labels, which also gives the segments.")
    return found


def _track(data: Any, key: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A video's features and their (start, end); none if the file lacks the video."""
    if key not in data:
        return np.empty((0, width)), np.empty((0, 2))
    return _array(data[key]["features"]), _array(data[key]["intervals"])


def _words(words: np.ndarray, spans: np.ndarray, segment: np.ndarray) -> tuple[list[str], Any]:
    middles = spans.mean(axis=1)
    inside = np.flatnonzero((segment[0] <= middles) & (middles < segment[1]))
    spoken = [index for index in inside if as_text(words[index, 0]) != _PAUSE]
    return [as_text(words[index, 0]) for index in spoken], spans[spoken]


def read_mfn(files: Mapping[str, Path]) -> Found:
    """By name: `y_SPLIT.h5`, and `X_SPLIT.h5` or a file for each modality. There are no ids."""
    arrays: dict[str, dict[str, np.ndarray]] = {}
    folder = next(iter(files.values())).parent
    with laid_out_as("MFN's HDF5 files", folder):
        for name, file in files.items():
            if match := _MFN_NAME.fullmatch(name):
                with h5py.File(file) as opened:
                    (dataset,) = opened.values()
                    arrays.setdefault(SPLIT_OF[match[2]], {})[match[1]] = _array(dataset)
        return Found({split: _mfn_split(split, part, folder) for split, part in arrays.items()})


def _mfn_split(split: str, arrays: dict[str, np.ndarray], folder: Path) -> Utterances:
    y = arrays.pop("y")
    if "x" not in arrays:
        padded = {MODALITY_OF[name]: array for name, array in arrays.items()}
    elif arrays["x"].shape[2] == sum(_MFN_WIDTHS.values()):
        parts = np.split(arrays["x"], np.cumsum(list(_MFN_WIDTHS.values()))[:-1], axis=2)
        padded = dict(zip(_MFN_WIDTHS, parts, strict=True))
    else:
        raise ValueError(f"X is {arrays['x'].shape[2]} wide, not the sum of {_MFN_WIDTHS}")
    labels = y.argmax(axis=1) if y.ndim == 2 and y.shape[1] > 1 else y
    rows = [with_label(Utterance(f"{split}-{n}", 1), k) for n, k in enumerate(labels, start=1)]
    return Utterances.of(rows, folder, sequences=unpadded(padded))
