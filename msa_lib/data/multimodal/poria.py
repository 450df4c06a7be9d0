"""Poria's pickles: a vector to an utterance, and videos padded to one length."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from msa_lib.data.dialogue_files import IEMOCAP_LABELS
from msa_lib.data.multimodal.reading import laid_out_as
from msa_lib.data.multimodal.utterances import POLES, Utterance, Utterances
from msa_lib.data.pickles import read_pickle
from msa_lib.data.splits import Found
from msa_lib.data.text_files import files_in
from msa_lib.data.words import tidy
from msa_lib.errors import DataError

FILE_NAME = re.compile(r"(text|audio|video)_(\dway\.pickle)")
MODALITY_OF = {"text": "text", "audio": "audio", "video": "visual"}
FITTED = (
    "Poria's text and video features were fitted to the labels of his training videos, so "
    "scores on any part of those, validation included, are inflated."
)
# Where a split's features, labels and lengths are, by the size of the tuple: MOSI's and MOSEI's.
_PLACES = {7: {"train": (0, 1, 5), "test": (2, 3, 6)}, 13: {"train": (0, 1, 7), "test": (4, 5, 9)}}


def read_padded(path: Path) -> Found:
    """A folder of `text_2way.pickle` and its like; or one such file, with those beside it."""
    given = FILE_NAME.fullmatch(path.name.lower())
    files = {
        match.groups(): file
        for name, file in files_in(path.parent if given else path).items()
        if (match := FILE_NAME.fullmatch(name)) and (not given or match[2] == given[2])
    }
    if len({ending for _, ending in files}) > 1:
        raise DataError(f"{path} has pickles of two labellings. Give the path of one pickle.")
    with laid_out_as("Poria's pickles of MOSI or MOSEI", path):
        contents = {MODALITY_OF[name]: read_pickle(file) for (name, _), file in files.items()}
        first, splits = next(iter(contents.values())), {}
        for split, (x, y, n) in _PLACES[len(first)].items():
            is_real = np.arange(first[x].shape[1]) < np.array(first[n])[:, None]
            if any(not np.array_equal(other[y], first[y]) for other in contents.values()):
                raise ValueError("the modalities' labels differ")
            padded = {name: content[x] for name, content in contents.items()}
            splits[split] = _videos(split, padded, first[y], is_real, path)
    return Found(splits, (FITTED,))


def activations(content: Mapping[str, Any], path: Path) -> Found:
    """`unimodal_*.pickle`: what his first-level LSTMs gave."""
    splits = {}
    for split in ("train", "test"):
        padded = {name: content[f"{key}_{split}"] for key, name in MODALITY_OF.items()}
        is_real = np.asarray(content[f"{split}_mask"]) > 0
        splits[split] = _videos(split, padded, content[f"{split}_label"], is_real, path)
    return Found(splits, (FITTED,))


def _videos(
    split: str, padded: Mapping[str, Any], labels: Any, is_real: np.ndarray, path: Path
) -> Utterances:
    classes = np.asarray(labels)[is_real]
    classes = (classes.argmax(axis=1) if classes.ndim == 2 else classes).astype(int)
    is_binary = "3way" not in path.name.lower() and set(classes) <= {0, 1}
    rows = [
        Utterance(f"{split}-{video + 1}", int(clip) + 1, label=POLES[k] if is_binary else str(k))
        for video, clip, k in zip(*is_real.nonzero(), classes, strict=True)
    ]
    return Utterances.of(rows, path, {name: x[is_real] for name, x in padded.items()})


def iemocap(content: Any, path: Path) -> Found:
    """A speaker is a session, which starts a dialogue's name, and M or F."""
    _, speakers, labels, text, audio, visual, sentences, train, test = content
    names, splits = dict(enumerate(IEMOCAP_LABELS)), {}
    for split, keys in (("train", sorted(train)), ("test", sorted(test))):
        rows = [
            Utterance(key, clip, tidy(words), names[label], speaker=f"{key[:5]}{who}")
            for key in keys
            for clip, (words, label, who) in enumerate(
                zip(sentences[key], labels[key], speakers[key], strict=True), start=1
            )
        ]
        streams = {"text": text, "audio": audio, "visual": visual}
        vectors = {name: [x for key in keys for x in of[key]] for name, of in streams.items()}
        splits[split] = Utterances.of(rows, path, vectors)
    return Found(splits, (FITTED,))
