"""Putting each of the catalogue's multimodal sets together from its files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from msa_lib.data.multimodal import poria
from msa_lib.data.multimodal.hdf5 import read_mfn
from msa_lib.data.multimodal.pickled import punchline
from msa_lib.data.multimodal.sources import read_split_pickles
from msa_lib.data.multimodal.table import by_split, open_utterances, read_split_tables, read_table
from msa_lib.data.multimodal.utterances import POLES, Utterances, features
from msa_lib.data.splits import Found
from msa_lib.data.tables import split_of

Files = Mapping[str, Path]

MMMO_POSITIVE = 3.5  # of ratings from 1 to 5


def _with_porias_features(files: Files, *names: str) -> tuple[Utterances, list[str], list[str]]:
    """MOSI, the standard split of each utterance, and Poria's."""
    utterances, lines = read_table(open_utterances(files["labels"]))
    ids = pd.read_csv(files["transcripts"], header=None)[0]
    rows = {
        s: pd.read_csv(files[f"rows_{s}"], header=None, usecols=[0])[0] for s in ("train", "test")
    }
    listed = pd.Index(ids[pd.concat(rows.values())])
    order = listed.get_indexer([row.id for row in utterances.rows])
    vectors = {}
    for name in names:
        parts = [
            np.loadtxt(files[f"{name}_{split}"], delimiter=",", quotechar='"') for split in rows
        ]
        vectors[poria.MODALITY_OF[name]] = features(np.concatenate(parts)[order, :-1])
    his = ["train" if place < len(rows["train"]) else "test" for place in order]
    return replace(utterances, vectors=vectors), list(map(split_of, lines)), his


def mosi(files: Files) -> Found:
    """Only Poria's audio: his other features have seen most of these test videos' labels."""
    utterances, standard, _ = _with_porias_features(files, "audio")
    return by_split(utterances, standard)


def mosi_poria(files: Files) -> Found:
    utterances, _, his = _with_porias_features(files, *poria.MODALITY_OF)
    return Found(by_split(utterances, his).splits, (poria.FITTED,))


def standard_folds(files: Files) -> dict[str, str]:
    """The split of each MOSI utterance, by id."""
    utterances, lines = read_table(open_utterances(files["labels"]))
    return {row.id: split_of(line) for row, line in zip(utterances.rows, lines, strict=True)}


def ur_funny(files: Files) -> Found:
    """Training comes in three files, whose partition is another paper's and is not used."""
    entries: dict[str, dict] = {}
    for role, file in files.items():
        entries.setdefault(role.partition("_")[0], {}).update(json.loads(file.read_bytes()))
    return Found(
        {
            split: Utterances.of([punchline(k, e, e["label"]) for k, e in found.items()], split)
            for split, found in entries.items()
        }
    )


def youtube(files: Files) -> Found:
    return read_mfn({file.name: file for file in files.values()})


def ict_mmmo(files: Files) -> Found:
    splits = {
        name: split.with_rows(
            row._replace(label=POLES[float(row.label) >= MMMO_POSITIVE]) for row in split.rows
        )
        for name, split in youtube(files).splits.items()
    }
    return Found(splits, (f"A review rated {MMMO_POSITIVE} or more of 5 counts as positive.",))


ASSEMBLERS: dict[str, Callable[[dict[str, Path]], Found]] = {
    "mosi": mosi,
    "mosi-poria": mosi_poria,
    "mosi-aligned": read_split_pickles,
    "mosi-aligned-small": read_split_pickles,
    "mosei": read_split_tables,
    "ur-funny": ur_funny,
    "ict-mmmo": ict_mmmo,
    "youtube": youtube,
}
