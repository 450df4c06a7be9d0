"""What KET is told about the training words: their links, their affect and their start vectors."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from msa_lib.data import english
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import SAMPLE, SAMPLES
from msa_lib.data.dialogues import Dialogues
from msa_lib.data.knowledge import (
    Links,
    Norms,
    affectiveness,
    bundled_links,
    read_assertions,
    read_norms,
)
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import SettingError


def vocabulary_of(train: Dialogues) -> Vocabulary:
    return Vocabulary.of(chain(*train.words))


@dataclass(frozen=True)
class Knowledge:
    links: Links
    norms: Norms

    @cached_property
    def fingerprint(self) -> str:
        parts = [sorted(self.links.items()), sorted(self.norms.items())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def coverage(self, splits: Mapping[str, Dialogues]) -> pd.DataFrame:
        """The percentage of each split's words that have a concept, and that have a rating."""
        linked, columns = {word for pair in self.links for word in pair}, {}
        for name, split in splits.items():
            counts = pd.Series(list(chain(*split.words))).value_counts()
            found = {
                "with a concept": counts.index.isin(linked),
                "with a rating": np.isfinite(affectiveness(list(counts.index), self.norms)),
            }
            columns[name] = {
                f"% of {unit} words {what}": 100 * np.average(has, weights=weights)
                for what, has in found.items()
                for unit, weights in (("distinct", None), ("running", counts))
            }
        return pd.DataFrame(columns)


def load_knowledge(
    dataset: str, train: Dialogues, conceptnet: str | None = None, vad: str | None = None
) -> Knowledge:
    """From the given files, or else the catalogue's; the sample has its own, model-written."""
    if dataset == SAMPLE:
        conceptnet = conceptnet or str(SAMPLES / "dialogues" / "assertions.tsv")
        vad = vad or str(SAMPLES / "dialogues" / "norms.tsv")
    norms = read_norms(Path(vad).expanduser() if vad else CATALOGUE["warriner"].fetch()["norms"])
    words = vocabulary_of(train).words
    if conceptnet:
        return Knowledge(read_assertions(Path(conceptnet).expanduser(), words), norms)
    return Knowledge(bundled_links(words), norms)


def start_vectors(vocabulary: Vocabulary, source: str, d: int) -> torch.Tensor:
    """(words, d) along the d main axes of the words' vectors, with entries of about unit size."""
    if not 1 <= d <= english.VECTOR_SIZE:
        raise SettingError(f"d must be from 1 to {english.VECTOR_SIZE}, not {d}.")
    full = np.stack([english.VECTORS[source](word) for word in vocabulary.words]).astype(float)
    axes = np.linalg.eigh(full.T @ full).eigenvectors[:, -d:]
    reduced = full @ axes
    reduced /= np.sqrt(np.mean(reduced**2)) or 1
    return torch.from_numpy(np.pad(reduced, ((1, 0), (0, 0)))).float()
