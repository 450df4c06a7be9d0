"""The pickles of MMSA, MulT and MultiBench, MAG-BERT, and UR-FUNNY."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from msa_lib.data.multimodal import poria
from msa_lib.data.multimodal.reading import (
    as_text,
    laid_out_as,
    sentence,
    unpadded,
    video_and_clip,
    with_label,
)
from msa_lib.data.multimodal.utterances import Utterance, Utterances
from msa_lib.data.pickles import read_pickle
from msa_lib.data.splits import Found
from msa_lib.data.text_files import SPLIT_OF, files_in
from msa_lib.data.words import tidy

UR_FUNNY_FOLDS = "data_folds.pkl"
HUMOUR = {0: "not funny", 1: "funny"}
_KEYS = {"text": "text", "audio": "audio", "visual": "vision"}


def read_pickled(path: Path) -> Found:
    """One file, whose layout is told from its content."""
    content = read_pickle(path)
    with laid_out_as("the pickles of MMSA, MulT, MAG-BERT or Poria", path):
        if not isinstance(content, dict):
            if len(content) == 9 and isinstance(content[0], dict):
                return poria.iemocap(content, path)
            return Found({"train": word_aligned(content, path)})
        if "train_mask" in content:
            return poria.activations(content, path)
        splits = {SPLIT_OF[key.lower()]: part for key, part in content.items()}
        return Found({name: _split(part, name, path) for name, part in splits.items()})


def _split(part: Any, name: str, path: Path) -> Utterances:
    if not isinstance(part, dict):
        return word_aligned(part, path)
    return _mmsa(part, path) if "raw_text" in part else _mult(part, name, path)


def word_aligned(items: Any, path: Path) -> Utterances:
    """MAG-BERT's ((words, visual, audio), label, id), or MISA's with word ids in front."""
    rows, visual, audio = [], [], []
    for inputs, label, name in items:
        words, seen, heard = inputs if len(inputs) == 3 else (inputs[3], *inputs[1:3])
        if not len(words) == len(seen) == len(heard):
            raise ValueError(f"{name} does not have one step of features for each word")
        rows.append(with_label(Utterance(*video_and_clip(name), sentence(words)), label))
        visual.append(seen)
        audio.append(heard)
    return Utterances.of(rows, path, sequences={"audio": audio, "visual": visual})


def _mmsa(part: Mapping[str, Any], path: Path) -> Utterances:
    """Its `text` is BERT's output, which is left for the words themselves."""
    columns = zip(part["id"], part["raw_text"], part["regression_labels"], strict=True)
    rows = [
        with_label(Utterance(*video_and_clip(name), tidy(as_text(text))), label)
        for name, text, label in columns
    ]
    keys = {name: key for name, key in _KEYS.items() if name != "text"}
    if "audio_lengths" not in part:
        return Utterances.of(rows, path, sequences=unpadded({n: part[k] for n, k in keys.items()}))
    sequences = {
        name: [x[:n] for x, n in zip(part[key], part[f"{key}_lengths"], strict=True)]
        for name, key in keys.items()
    }
    return Utterances.of(rows, path, sequences=sequences)


def _mult(part: Mapping[str, Any], split: str, path: Path) -> Utterances:
    labels = part["labels"]
    places = [(f"{split}-{number}", 1) for number in range(1, len(labels) + 1)]
    if "id" in part:
        places = _mult_places([[as_text(cell) for cell in np.ravel(row)] for row in part["id"]])
    rows = [with_label(Utterance(*at), label) for at, label in zip(places, labels, strict=True)]
    return Utterances.of(rows, path, sequences=unpadded({n: part[k] for n, k in _KEYS.items()}))


def _mult_places(ids: list[list[str]]) -> list[tuple[str, int]]:
    """An id is [name, start, end]. MOSI's names are `video_3`; MOSEI's name only the video."""
    parts = [name.rpartition("_") for name, *_ in ids]
    if all(video and clip.isdecimal() for video, _, clip in parts):
        return [(video, int(clip)) for video, _, clip in parts]
    if len(ids[0]) == 1:
        return [video_and_clip(name) for (name,) in ids]
    places, clips = {}, Counter[str]()
    for index in np.argsort([float(start) for _, start, _ in ids], kind="stable").tolist():
        clips[ids[index][0]] += 1
        places[index] = ids[index][0], clips[ids[index][0]]
    return [places[index] for index in range(len(ids))]


def punchline(key: Any, texts: Mapping[str, Any], label: Any) -> Utterance:
    words, set_up = texts.get("punchline_sentence", ""), texts.get("context_sentences", ())
    return Utterance(str(key), 1, tidy(words), HUMOUR[int(label)], before=tidy(" ".join(set_up)))


def read_ur_funny(folder: Path) -> Found:
    """An utterance is a punchline. Version 1 has word vectors in place of its words."""
    files = files_in(folder)
    with laid_out_as("UR-FUNNY's folder of pickles", folder):
        folds, labels = (read_pickle(files[n]) for n in (UR_FUNNY_FOLDS, "humor_label_sdk.pkl"))
        names = {"audio": "covarep_features_sdk.pkl", "visual": "openface_features_sdk.pkl"}
        streams = {
            modality: {key: x["punchline_features"] for key, x in read_pickle(files[name]).items()}
            for modality, name in names.items()
            if name in files
        }
        if "language_sdk.pkl" in files:
            language = read_pickle(files["language_sdk.pkl"])
        else:
            language = read_pickle(files["word_embedding_indexes_sdk.pkl"])
            table = np.asarray(read_pickle(files["word_embedding_list.pkl"]))
            streams["text"] = {key: table[_word_ids(entry)] for key, entry in language.items()}
        splits = {}
        for name, keys in folds.items():
            rows = [punchline(key, language[key], labels[key]) for key in keys]
            steps = {modality: [of[key] for key in keys] for modality, of in streams.items()}
            splits[SPLIT_OF[name]] = Utterances.of(rows, folder, sequences=steps)
        return Found(splits)


def _word_ids(entry: Mapping[str, Any]) -> np.ndarray:
    return np.array(entry.get("punchline_embedding_indexes", entry.get("punchline_features")), int)
