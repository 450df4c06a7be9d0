"""Utterances, and the streams of features that go with them. A missing value is NaN."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from msa_lib.data.indexing import ranges
from msa_lib.data.labels import UNLABELLED
from msa_lib.data.words import MAX_CHARACTERS
from msa_lib.errors import DataError

MODALITIES = {"t": "text", "a": "audio", "v": "visual"}
EMOTIONS = ("happy", "sad", "anger", "surprise", "disgust", "fear")  # in MOSEI's order
POLES = ("negative", "positive")  # of a score; 0 counts as positive
MAX_UTTERANCES = 5_000  # to a video


class Utterance(NamedTuple):
    video: str
    clip: int  # orders a video's utterances
    text: str = ""  # a per-word stream has a step for each of `text.split()`
    label: str = UNLABELLED
    score: float = math.nan  # a real number; the label is then its sign, or its text
    speaker: str = ""
    before: str = ""  # text that leads up to it and is no utterance: a punchline's set-up
    emotions: tuple[float, ...] = ()  # the strength of each of EMOTIONS

    @property
    def id(self) -> str:
        return f"{self.video}_{self.clip}"


def features(array: Any) -> np.ndarray:
    """A float32 copy in which whatever is not finite is missing."""
    with np.errstate(over="ignore"):
        values = np.array(array, dtype=np.float32)
    values[np.isinf(values)] = np.nan
    return values


@dataclass(frozen=True, eq=False)
class Sequences:
    """For each utterance, a step to a word or a frame."""

    values: np.ndarray  # (steps, width) end to end
    counts: np.ndarray  # (utterances,) which may be 0

    @classmethod
    def of(cls, arrays: Sequence[Any]) -> Sequences:
        filled = [array for array in arrays if len(array)]
        width = np.shape(arrays[0])[-1] if len(arrays) else 0
        values = features(np.concatenate(filled) if filled else np.empty((0, width)))
        return cls(values, np.array([len(array) for array in arrays], dtype=np.int64))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, indices: np.ndarray) -> Sequences:
        counts = self.counts[indices]
        return Sequences(self.values[ranges(self.starts[indices], counts)], counts)

    def split(self) -> list[np.ndarray]:
        return np.split(self.values, self.starts[1:])[: len(self)]

    def summary(self) -> np.ndarray:
        """(utterances, 2 width) the mean and the maximum. Some sets have had each mean removed."""
        filled = self.counts > 0
        starts, ends = self.starts[filled], (self.starts + self.counts)[filled]
        found = np.full((len(self), 2, self.values.shape[1]), np.nan, np.float32)
        found[filled, 0] = span_means(self.values, starts, ends)
        found[filled, 1] = np.fmax.reduceat(self.values, starts)
        return found.reshape(len(self), -1)


def span_means(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(spans, width) the mean of the known values in each `values[start:end]`."""
    sizes, is_known = ends - starts, ~np.isnan(values)
    inside = sparse.csr_array(
        (np.ones(sizes.sum(), np.float32), ranges(starts, sizes), np.append(0, np.cumsum(sizes))),
        shape=(len(sizes), len(values)),
    )
    with np.errstate(invalid="ignore"):
        return (inside @ np.where(is_known, values, 0)) / (inside @ is_known.astype(np.float32))


def overlap_means(frames: np.ndarray, times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(spans, width) the mean of the frames that overlap each. `times` and `spans` are (n, 2)."""
    starts = np.searchsorted(times[:, 1], spans[:, 0], side="right")
    ends = np.maximum(np.searchsorted(times[:, 0], spans[:, 1]), starts)
    first, last = starts.min(initial=len(frames)), ends.max(initial=0)
    return span_means(features(frames[first:last]), starts - first, ends - first)


@dataclass(frozen=True, eq=False)
class Utterances:
    """A modality may have vectors, sequences, both or neither."""

    rows: tuple[Utterance, ...]
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)  # (utterances, width)
    sequences: Mapping[str, Sequences] = field(default_factory=dict)
    faces: np.ndarray | None = None  # (utterances, frames, size, size) grey; black for no face

    @classmethod
    def of(
        cls,
        rows: Iterable[Utterance],
        where: object,
        vectors: Mapping[str, Any] | None = None,
        sequences: Mapping[str, Sequence[Any]] | None = None,
        faces: np.ndarray | None = None,
    ) -> Utterances:
        """The one way in for a reader: it checks the shapes, and marks what is not finite."""
        made = cls(
            tuple(rows),
            {name: features(array) for name, array in (vectors or {}).items()},
            {name: Sequences.of(arrays) for name, arrays in (sequences or {}).items()},
            faces,
        )
        made._check(where)
        return made

    def _check(self, where: object) -> None:
        streams: list[tuple[str, Any]] = [*self.vectors.items(), *self.sequences.items()]
        for name, stream in streams:
            if len(stream) != len(self) or getattr(stream, "values", stream).ndim != 2:
                raise DataError(f"{where}: the {name} features do not fit the utterances.")
        for (video, clip), count in Counter(row[:2] for row in self.rows).most_common(1):
            if count > 1:
                raise DataError(f"{where}: video {video} has clip {clip} twice.")
        longest = max((len(row.text) + len(row.before) for row in self.rows), default=0)
        if longest > MAX_CHARACTERS or max(map(len, self.videos), default=0) > MAX_UTTERANCES:
            raise DataError(
                f"{where}: the limits are {MAX_UTTERANCES:,} utterances to a video and "
                f"{MAX_CHARACTERS:,} characters to an utterance."
            )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def texts(self) -> list[str]:
        return [row.text for row in self.rows]

    @property
    def label_names(self) -> list[str]:
        return [row.label for row in self.rows]

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([row.score for row in self.rows])

    @cached_property
    def video_of(self) -> np.ndarray:
        """(utterances,) an index into `videos`."""
        return np.unique([row.video for row in self.rows], return_inverse=True)[1]

    @property
    def units(self) -> np.ndarray:
        return self.video_of

    @cached_property
    def videos(self) -> list[np.ndarray]:
        """Each one's utterances in order."""
        order = np.lexsort((np.array([row.clip for row in self.rows]), self.video_of))
        return np.split(order, np.cumsum(np.bincount(self.video_of))[:-1]) if len(self) else []

    @cached_property
    def groups(self) -> np.ndarray:
        """Videos that share a speaker are one group, which is named after the first of them."""
        speakers = [row.speaker.lower() or f"\0{row.video}" for row in self.rows]
        people = len(self.videos) + np.unique(speakers, return_inverse=True)[1]
        size = people.max(initial=0) + 1
        links = sparse.coo_array((np.ones(len(self)), (self.video_of, people)), (size, size))
        part = connected_components(links, directed=False)[1]
        first = np.unique(part[: len(self.videos)], return_index=True)[1]
        names = np.array([self.rows[self.videos[video][0]].video for video in first], dtype=object)
        return names[part[self.video_of]]

    @cached_property
    def has_words(self) -> bool:
        return any(row.text for row in self.rows)

    def spoken(self) -> list[str]:
        """For a model that reads words. A cased encoder would cut MOSI's capitals into letters."""
        if not self.has_words:
            raise DataError("The model reads words, and this data has none.")
        return [text.lower() if text.isupper() else text for text in self.texts]

    @property
    def modalities(self) -> str:
        """The letters of those that it has, such as "ta"."""
        named = {*self.vectors, *self.sequences, "text" if self.has_words else ""}
        named |= set() if self.faces is None else {"visual"}
        return "".join(letter for letter, name in MODALITIES.items() if name in named)

    def per_utterance(self, modality: str) -> np.ndarray:
        """(utterances, width)"""
        if modality in self.vectors:
            return self.vectors[modality]
        return self.per_step(modality).summary()

    def per_step(self, modality: str) -> Sequences:
        """An utterance's vector is its only step, unless it has finer ones."""
        if modality in self.sequences:
            return self.sequences[modality]
        if modality not in self.vectors:
            raise DataError(f"The model reads {modality} features, and this data has none.")
        return Sequences(self.vectors[modality], np.ones(len(self), dtype=np.int64))

    def is_per_word(self, modality: str) -> bool:
        words = [len(row.text.split()) for row in self.rows]
        return modality in self.sequences and self.sequences[modality].counts.tolist() == words

    def streams(self) -> dict[str, list[str]]:
        """For each modality, what there is of it, in words."""
        found: dict[str, list[str]] = {name: [] for name in MODALITIES.values()}
        found["text"] += ["words"] * self.has_words
        for name, vectors in self.vectors.items():
            found[name].append(f"{vectors.shape[1]:,} values an utterance")
        for name, steps in self.sequences.items():
            unit = "word" if self.is_per_word(name) else "step"
            found[name].append(f"{steps.values.shape[1]:,} values a {unit}")
        found["visual"] += ["face crops"] * (self.faces is not None)
        return found

    def take(self, indices: np.ndarray) -> Utterances:
        return Utterances(
            tuple(self.rows[index] for index in indices),
            {name: vectors[indices] for name, vectors in self.vectors.items()},
            {name: steps[indices] for name, steps in self.sequences.items()},
            None if self.faces is None else self.faces[indices],
        )

    def with_rows(self, rows: Iterable[Utterance]) -> Utterances:
        return replace(self, rows=tuple(rows))

    def fingerprint(self) -> str:
        return self._checksum

    @cached_property
    def _checksum(self) -> str:
        arrays = {f"{name} vectors": vectors for name, vectors in self.vectors.items()}
        for name, steps in self.sequences.items():
            arrays |= {f"{name} steps": steps.values, f"{name} counts": steps.counts}
        arrays |= {} if self.faces is None else {"faces": self.faces}
        digest = hashlib.sha256(json.dumps(self.rows).encode())
        for name, array in sorted(arrays.items()):
            digest.update(f"{name} {array.shape}".encode())
            digest.update(array.ravel().data)
        return digest.hexdigest()


def joined(parts: Sequence[Utterances]) -> Utterances:
    """With the streams that all the parts have."""
    first = parts[0]
    vectors = [name for name in first.vectors if all(name in p.vectors for p in parts)]
    steps = [name for name in first.sequences if all(name in p.sequences for p in parts)]
    return Utterances(
        tuple(row for part in parts for row in part.rows),
        {name: np.concatenate([part.vectors[name] for part in parts]) for name in vectors},
        {
            name: Sequences.of([x for part in parts for x in part.sequences[name].split()])
            for name in steps
        },
        None if first.faces is None else np.concatenate([np.asarray(p.faces) for p in parts]),
    )
